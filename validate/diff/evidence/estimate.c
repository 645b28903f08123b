/* Runs a layer's shadow as an accuracy says, and gives its values their bounds. */
#include "base/choices.h"
#include "validate/diff/evidence/allowance.h"
#include "validate/diff/evidence/recurrent.h"

static bool is_narrow(nn_format format)
{
    return format != NN_FORMAT_UNSET && nn_fraction_bits(format) < 23;
}

static nn_real_rules rules_of(const nn_layer_call *call)
{
    return nn_family_math(call->method.profile, call->node->op->family, NN_FORMAT_UNSET, NN_F32,
                          true)
        .rules;
}

bool nn_needs_bits(const nn_layer_call *call)
{
    if (!call->node ||
        nn_storage_of(call->replay, call->position, NN_FORMAT_UNSET) <= NN_STORED_INT16)
        return false;
    nn_real_rules rules = rules_of(call);
    /* The bounds of narrow sums are statistical, and hold for errors that are small and unbiased.
     */
    return rules.adder == NN_ADDER_FPGA ||
           (is_narrow(rules.accumulator) && call->node->op->accumulator_at &&
            (nn_fraction_bits(rules.accumulator) < 10 || rules.arithmetic > NN_NEAREST_AWAY));
}

/* The accuracy, with what the profile itself says of a float layer. */
static nn_accuracy with_profile(const nn_layer_call *call, nn_accuracy accuracy)
{
    if (nn_storage_of(call->replay, call->position, NN_FORMAT_UNSET) <= NN_STORED_INT16)
        return accuracy;
    nn_real_rules rules = rules_of(call);
    const nn_format formats[] = {rules.accumulator, rules.product};
    for (size_t k = 0; k < NN_LENGTH(formats) && !accuracy.inside; k++)
        accuracy.inside = is_narrow(formats[k]) ? formats[k] : NN_FORMAT_UNSET;
    accuracy.flushes = accuracy.flushes || rules.flush_subnormals;
    return accuracy;
}

/* What an accuracy states in steps or in real units, on top of the bound. */
static void add_stated_errors(const nn_accuracy *a, nn_estimate *e)
{
    if (a->steps == 0 && a->of_multiplier == 0 && a->of_range == 0 && a->absolute == 0)
        return;
    double range = e->format ? nn_peak_of(e)
                             : (double)(nn_types[e->like.type].max - nn_types[e->like.type].min);
    double stated = a->of_range * range +
                    (e->format ? a->absolute : a->absolute / nn_scale_of(&e->like, 0) + a->steps);
    for (size_t i = 0; i < e->count;)
        for (size_t c = 0; c < e->channels; c++, i++)
            e->at[i].error +=
                stated + (e->multipliers ? a->of_multiplier * fmin(e->multipliers[c], 0.5) : 0);
    if (!a->inside)
        e->typical = (nn_typical_error){0};
}

static nn_status estimate_from_sums(const nn_layer_call *call, const nn_sums *s, nn_arena *arena,
                                    nn_estimate *e)
{
    NN_TRY(nn_estimate_from(&s->sums, &s->operands.out, &call->method, arena, call->error, e));
    nn_bounds bounds = nn_stored_bounds(&e->like, s->operands.params.activation);
    e->low = bounds.low;
    e->high = bounds.high;
    double *twice;
    e->multipliers = nn_arena_copy(arena, s->multipliers, s->channels, sizeof *s->multipliers);
    NN_TRY(nn_sum_allowances(s, arena, call->error, &twice));
    for (size_t i = 0; i < e->count;)
        for (size_t c = 0; c < s->channels; c++, i++) {
            double steps = e->at[i].value * s->multipliers[c];
            e->at[i] = (nn_real){steps + e->zero, twice[c] + nn_multiplier_error(steps, e->zero)};
        }
    return e->multipliers ? NN_OK : nn_out_of_memory(call->error);
}

static bool widens_shadow(const nn_accuracy *a)
{
    return a->inside || a->input_steps > 0 || a->of_terms > 0 || a->exponential > 0 ||
           a->quotient > 0 || a->int8_activations;
}

/* An integer kernel's own error takes the place of float32's, unless the device computes in reals.
 * Many do in 16 bits, where a rounding at the end of the range is 2^-8 steps: 16 such are kept. */
static void bound_integers(const nn_layer_call *call, const nn_variant *operands,
                           const nn_tensor *planned, bool keeps_errors, nn_estimate *e)
{
    nn_allowance kernel =
        nn_is_quantized(planned) ? nn_kernel_allowance(call, operands, planned) : (nn_allowance){0};
    bool moves = call->node->op->kind == NN_MOVES;
    bool is_wide = nn_is_quantized(planned) && nn_types[planned->type].size == 2 && !moves;
    double most = moves ? 0.25 : INFINITY, kept = keeps_errors ? INFINITY : is_wide ? 0x1p-4 : 0;
    for (size_t i = 0; i < e->count; i++) {
        double steps = nn_clamped_at(e, i) - e->zero;
        double error =
            nn_multiplier_error(steps, e->zero) + kernel.fixed + kernel.of_result * fabs(steps);
        e->at[i].error =
            fmin(error, most) + (isnan(e->at[i].error) ? 0 : fmin(e->at[i].error, kept));
    }
    if (!keeps_errors)
        e->typical = (nn_typical_error){0};
}

static void cut_multiplier(nn_estimate *e)
{
    double scale = nn_scale_of(&e->like, 0), gain = floor((float)(1 / scale)) * scale;
    for (size_t i = 0; i < e->count; i++)
        e->at[i].value = e->zero + (e->at[i].value - e->zero) * gain;
}

/* Lost digits are no sum's rounding, and do not shrink with its length. */
static void allow_for_printing(const nn_layer_call *call, int id, nn_estimate *e)
{
    for (size_t i = 0; i < e->count; i++)
        e->at[i].error += nn_print_error(call->replay, id, e->at[i].value);
    e->typical = (nn_typical_error){0};
}

/* The bound of the last then holds the errors of those before, and tells no term's magnitude. */
static bool has_several_sums(const nn_layer_call *call)
{
    size_t sums = 0;
    for (size_t n = 0; n < call->layer->node_count; n++)
        sums += call->replay->graph->nodes[call->layer->first_node + n].op->accumulator_at != NULL;
    return sums > 1;
}

/* Of such a layer's many inputs only a few are off, so its bound is no worst case. */
static bool sums_with_weights(const nn_layer_call *call)
{
    const nn_node *node = call->node;
    return node->op->family < NN_FAMILY_BATCH_MATMUL && node->in.count > 1 &&
           nn_plan_is_constant(call->replay->plan, node->in.id[1]);
}

static nn_status finish_estimate(const nn_layer_call *call, const nn_variant *seen,
                                 const nn_accuracy *accuracy, int id, nn_arena *arena,
                                 nn_estimate *e)
{
    const nn_tensor *planned = nn_call_planned(call, id);
    nn_bounds bounds = nn_stored_bounds(&e->like, seen->params.activation);
    e->low = bounds.low;
    e->high = bounds.high;
    if ((accuracy->input_steps == 0 || sums_with_weights(call)) &&
        !(accuracy->inside && has_several_sums(call)))
        e->terms =
            nn_count_terms(call->node->op, seen, call->sample ? nn_count(planned) : e->count);
    if (e->terms > 0)
        NN_TRY(nn_bound_sums(call->node->op, seen, accuracy, arena, call->error, e));
    if (accuracy->whole_multiplier && nn_is_quantized(planned))
        cut_multiplier(e);
    if (accuracy->input_steps > 0 && sums_with_weights(call))
        nn_bound_input_steps(
            call->node->op, seen,
            accuracy->input_steps * nn_scale_of(nn_call_planned(call, call->node->in.id[0]), 0), e);
    if (!e->format)
        bound_integers(call, seen, planned, widens_shadow(accuracy) || accuracy->input_block > 0,
                       e);
    if (accuracy->input_block > 0) /* a tie that tips is no sum's rounding */
        e->typical = (nn_typical_error){0};
    if (e->format && nn_has_printed_operand(call))
        allow_for_printing(call, id, e);
    if (e->format || nn_is_quantized(planned))
        add_stated_errors(accuracy, e);
    return NN_OK;
}

static bool is_one_sum(const nn_layer_call *call, const nn_accuracy *accuracy)
{
    const nn_op *op = call->node->op;
    return (accuracy->input_steps == 0 || sums_with_weights(call)) && !has_several_sums(call) &&
           (op->family <= NN_FAMILY_BATCH_MATMUL || op->family == NN_FAMILY_MEAN ||
            op->family == NN_FAMILY_SUM);
}

/* Sets the call up to compute as the accuracy says. `profile` is room for a changed one. */
static nn_input_doubt apply_accuracy(const nn_accuracy *a, nn_profile *profile, nn_layer_call *call)
{
    if (a->flushes || nn_rounds_operands(&a->operands)) {
        *profile = *call->method.profile;
        profile->real.flush_subnormals = profile->real.flush_subnormals || a->flushes;
        profile->matrix.operands =
            nn_rounds_operands(&a->operands) ? a->operands : profile->matrix.operands;
        call->method.profile = profile;
    }
    if (a->inputs || a->stores)
        call->method.precision = a->inputs ? a->inputs : a->stores;
    /* A sum's bounds are derived from those of float32, which tell its terms' magnitudes. */
    nn_format inside = a->inside && is_one_sum(call, a) ? NN_FORMAT_F32 : a->inside;
    call->method.losses =
        (nn_losses){inside, a->exponential, a->quotient, a->int8_activations, a->int8_blocks};
    bool rounds_inputs = is_narrow(inside) && nn_storage_of(call->replay, call->position,
                                                            NN_FORMAT_UNSET) <= NN_STORED_INT16;
    /* Dequantizing rounds the scale and the product. */
    return (nn_input_doubt){sums_with_weights(call) ? 0 : a->input_steps,
                            rounds_inputs ? 2 * nn_unit_roundoff(inside, NN_NEAREST_EVEN) : 0};
}

static nn_status narrow_activations(nn_format format, nn_arena *arena, nn_layer_call *call)
{
    nn_method narrow = {call->method.profile, format};
    const nn_tensor *const *given = call->inputs;
    call->inputs =
        (const nn_tensor **)nn_arena_alloc(arena, call->layer->in.count, sizeof(nn_tensor *));
    if (!call->inputs)
        return nn_out_of_memory(call->error);
    for (size_t i = 0; i < call->layer->in.count; i++)
        NN_TRY(nn_narrowed_copy(given[i], NN_AS_ACTIVATION, &narrow, &call->inputs[i], arena,
                                call->error));
    return NN_OK;
}

/* A block's largest value becomes 127. Four float32 roundings can tip one that is near a tie. */
static void round_block(const nn_tensor *x, size_t first, size_t end, nn_real *rounded)
{
    double step = 0;
    for (size_t i = first; i < end; i++)
        step = fmax(step, fabs(nn_real_at(x, i).value) / 127);
    for (size_t i = first; i < end; i++) {
        double code = step > 0 ? nn_real_at(x, i).value / step : 0;
        bool is_tied = fabs(code - floor(code) - 0.5) < 0x1p-15;
        rounded[i] = is_tied ? (nn_real){code * step, step / 2} : nn_exact(round(code) * step);
    }
}

static nn_status round_input_blocks(size_t block, nn_arena *arena, nn_layer_call *call)
{
    const nn_tensor *x = call->inputs[0];
    nn_tensor *rounded;
    NN_CHECK(call->error, x && x->shape.rank > 0, "it has no rows");
    NN_NEW(arena, call->error, rounded, 1);
    *rounded = (nn_tensor){NN_SHADOW, x->shape};
    NN_TRY(nn_tensor_alloc(rounded, arena, call->error));
    for (size_t row = 0, width = nn_last_dim(x); row < nn_count(x); row += width)
        for (size_t k = 0; k < width; k += block)
            round_block(x, row + k, row + (k + block < width ? k + block : width), rounded->data);
    call->inputs = (const nn_tensor **)nn_arena_copy(arena, (const void *)call->inputs,
                                                     call->layer->in.count, sizeof(nn_tensor *));
    if (!call->inputs)
        return nn_out_of_memory(call->error);
    call->inputs[0] = rounded;
    return NN_OK;
}

static nn_status narrow_constants(const nn_layer_call *call, nn_format format, nn_arena *arena,
                                  nn_variant *operands)
{
    nn_method narrow = {call->method.profile, format};
    for (size_t i = 0; i < call->node->in.count && i < NN_EDITABLE_INPUTS; i++) {
        const nn_tensor *copy;
        if (!operands->in[i].data || !nn_plan_is_constant(call->replay->plan, call->node->in.id[i]))
            continue;
        NN_TRY(
            nn_narrowed_copy(&operands->in[i], NN_AS_WEIGHTS, &narrow, &copy, arena, call->error));
        operands->in[i] = *copy;
    }
    return NN_OK;
}

/* A remainder may tip by a whole divisor. Beside that it has under 16 roundings of its operands. */
static double error_beside_jumps(const nn_layer_call *call, const nn_accuracy *a, nn_format stored)
{
    const nn_format formats[] = {stored, a->inside, a->inputs};
    double share = a->quotient, peak = 0;
    for (size_t k = 0; k < NN_LENGTH(formats); k++)
        share = formats[k] ? fmax(share, nn_unit_roundoff(formats[k], NN_NEAREST_EVEN)) : share;
    for (size_t k = 0; k < call->layer->in.count; k++) {
        const nn_tensor *x =
            call->inputs[k] ? call->inputs[k] : nn_call_planned(call, call->layer->in.id[k]);
        for (size_t i = 0, count = x->data ? nn_count(x) : 0; i < count; i++)
            peak = fmax(peak, fabs(nn_real_at(x, i).value));
    }
    return 16 * share * peak;
}

/* At a jump a bound reaches to the other side, but nothing in between is right. */
static void note_jumps(const nn_layer_call *call, const nn_accuracy *accuracy, nn_estimate *e)
{
    const char *name = call->node->op->name;
    e->is_whole = nn_choice_position("FLOOR|CEIL|ROUND|SIGN|FLOOR_DIV", name) >= 0;
    if (nn_choice_position("FLOOR_MOD|TRUNCATE_MOD", name) >= 0 && !nn_has_printed_operand(call))
        e->near_jump = error_beside_jumps(call, accuracy, e->format);
}

static nn_status estimate_from_shadows(const nn_layer_call *given, const nn_variant *variant,
                                       const nn_accuracy *accuracy, nn_arena *arena,
                                       nn_estimate *estimates)
{
    nn_layer_call call = *given;
    nn_profile profile;
    nn_variant seen = {0}, own = variant ? *variant : (nn_variant){0};
    nn_tensor *shadows = NULL;
    call.method = nn_call_method(given, variant, NN_SHADOWS);
    nn_method stored = call.method;
    stored.precision = accuracy->stores ? accuracy->stores : stored.precision;
    own.profile = NULL;
    own.precision = NN_FORMAT_UNSET;
    nn_input_doubt doubt = apply_accuracy(accuracy, &profile, &call);
    if (accuracy->activations)
        NN_TRY(narrow_activations(accuracy->activations, arena, &call));
    if (accuracy->input_block > 0)
        NN_TRY(round_input_blocks((size_t)accuracy->input_block, arena, &call));
    bool is_varied = variant || accuracy->constants;
    if (accuracy->constants && !variant)
        NN_TRY(nn_call_operands(&call, arena, &own));
    if (accuracy->constants)
        NN_TRY(narrow_constants(&call, accuracy->constants, arena, &own));
    if (!is_varied)
        NN_TRY(nn_shadows_by_step(&call, arena, &shadows));
    if (!shadows)
        NN_TRY(nn_call_shadows(&call, is_varied ? &own : NULL, doubt, arena, &seen, &shadows));
    for (size_t k = 0; k < call.layer->out.count; k++) {
        int id = call.layer->out.id[k];
        if (id == NN_OMITTED || !shadows[k].data)
            continue;
        NN_TRY(nn_estimate_from(&shadows[k], nn_call_planned(&call, id), &stored, arena, call.error,
                                &estimates[k]));
        if (shadows[k].type == NN_SHADOW)
            NN_TRY(finish_estimate(&call, &seen, accuracy, id, arena, &estimates[k]));
        if (!variant && estimates[k].format && nn_ids_have(call.node->out, id))
            note_jumps(&call, accuracy, &estimates[k]);
    }
    return NN_OK;
}

nn_status nn_estimate_call(const nn_layer_call *call, const nn_variant *variant,
                           const nn_accuracy *accuracy, nn_arena *arena, nn_estimate **estimates)
{
    if (!call->node)
        return nn_fail(call->error, NN_UNSUPPORTED, "it has no arithmetic of its own");
    NN_NEW(arena, call->error, *estimates, call->layer->out.count);
    nn_accuracy own = with_profile(call, *accuracy);
    nn_arena scratch = {0};
    nn_sums sums;
    bool needs_shadow = widens_shadow(&own) || own.input_block > 0 || own.whole_multiplier;
    nn_status status = needs_shadow ? NN_UNSUPPORTED : nn_call_sums(call, variant, &scratch, &sums);
    if (status == NN_OK)
        status = estimate_from_sums(call, &sums, arena, *estimates);
    nn_arena_free(&scratch);
    if (status == NN_OK)
        add_stated_errors(&own, *estimates);
    if (status == NN_OK || nn_is_fatal(status))
        return status;
    return estimate_from_shadows(call, variant, &own, arena, *estimates);
}
