/* The first look at a span: does a profile give its very bits, and what else can it be held to? */
#include "validate/diff/evidence/allowance.h"
#include "validate/diff/evidence/bits.h"
#include "validate/diff/evidence/evidence.h"
#include "validate/diff/evidence/fixed_point.h"

static bool is_all_finite(const nn_tensor *t)
{
    for (size_t i = 0, count = t && t->type == NN_F32 ? nn_count(t) : 0; i < count; i++)
        if (!isfinite(((const float *)t->data)[i]))
            return false;
    return true;
}

/* Float16 arithmetic overflows in the same way, but the user's model is float32 and does not. */
static nn_status find_overflow(nn_layer_span *span, const nn_layer_call *call, nn_arena *arena,
                               bool *overflows)
{
    if (nn_precision_of(&call->method) != NN_FORMAT_F16)
        return NN_OK;
    for (size_t i = 0; i < call->layer->out.count && !*overflows; i++) {
        if (is_all_finite(nn_span_actual(span, i)))
            continue;
        nn_layer_span wide = *span;
        nn_pass in_float32, in_float16;
        wide.precision = NN_FORMAT_F32;
        NN_TRY(nn_span_run(&wide, call->method.profile, arena, &in_float32));
        NN_TRY(nn_span_run(span, call->method.profile, arena, &in_float16));
        *overflows = is_all_finite(&in_float32.outputs[span->count - 1][i]) &&
                     !is_all_finite(&in_float16.outputs[span->count - 1][i]);
        span->output = i;
    }
    return NN_OK;
}

static size_t count_nan(const nn_tensor *t)
{
    size_t found = 0;
    for (size_t i = 0, count = t && nn_is_float(t) ? nn_count(t) : 0; i < count; i++)
        found += isnan(nn_real_at(t, i).value) ? 1U : 0U;
    return found;
}

/* To the FPGA's adder every word is a number, so a sum that looks like NaN is tested by its bits.
 */
static bool sums_any_words(const nn_layer_span *span, const nn_layer_call *call)
{
    return (span->matched & 1) && span->count == 1 && call->node &&
           call->node->op->family <= NN_FAMILY_BATCH_MATMUL && call->node->op->accumulator_at &&
           call->method.profile->real.adder == NN_ADDER_FPGA;
}

/* A clamp or a rounding to integers swallows NaN, so the results alone do not tell. */
static bool reads_mostly_nan(const nn_layer_span *span)
{
    for (size_t k = 0; k < span->count; k++)
        for (size_t i = 0; i < nn_span_layer(span, k)->in.count; i++) {
            const nn_tensor *input = nn_held(span->replay, nn_span_layer(span, k)->in.id[i]);
            if (input && 2 * count_nan(input) > nn_count(input))
                return true;
        }
    return false;
}

static double equal_share(const nn_tensor *result, const nn_tensor *actual)
{
    double equal = 0, counted = 0;
    for (size_t i = 0, count = nn_count(actual); i < count && count == nn_count(result); i++) {
        double value = nn_real_at(result, i).value;
        counted += value != 0;
        equal += value != 0 && value == nn_real_at(actual, i).value;
    }
    return counted > 0 ? equal / counted : 0;
}

static size_t count_other_codes(const nn_tensor *result, const nn_tensor *actual)
{
    size_t other = 0, count = nn_count(actual);
    if (!nn_is_integer(actual) || count != nn_count(result))
        return count;
    for (size_t i = 0; i < count; i++)
        other += nn_int_at(result, i) != nn_int_at(actual, i);
    return other;
}

/* Runs the last layer under profile 0, and notes how it compares. */
static nn_status compare_results(nn_layer_span *span, nn_pass *pass, nn_arena *arena,
                                 nn_first_look *look)
{
    size_t last = span->count - 1;
    NN_TRY(nn_pass_run(span, pass, last, span->count, &span->replay->profiles[0], arena));
    span->tested |= 1;
    span->matched |= 1;
    for (size_t i = nn_span_last(span)->out.count; i-- > 0;) {
        const nn_tensor *actual = nn_span_actual(span, i), *result = &pass->outputs[last][i];
        if (!actual)
            continue;
        nn_raise_distance(&look->from_profile, nn_distance_between(result, actual));
        if (!nn_same_bits(result, actual) &&
            !(span->replay->profiles[0].fixed.is_on && nn_are_same_fixed(result, actual))) {
            span->matched &= ~1U;
            span->output = i;
            look->differing += count_other_codes(result, actual);
            look->equal_share = span->hidden_roundings > 0 ? equal_share(result, actual) : 0;
        }
    }
    return NN_OK;
}

static bool is_constant(const nn_tensor *t)
{
    for (size_t i = 1, count = nn_count(t); i < count; i++)
        if (nn_stored_at(t, i) != nn_stored_at(t, 0))
            return false;
    return true;
}

/* A test that allows less than a last place rejects any decoy that counts. */
static void reject_decoys(const nn_layer_span *span, nn_evidence *evidence)
{
    const nn_tensor *actual = nn_span_actual(span, span->output);
    evidence->count = nn_count(actual);
    evidence->undefined = count_nan(actual);
    for (size_t k = 0; k < NN_DECOY_COUNT; k++) {
        evidence->decoys[k].counts = k != NN_NOISE || !is_constant(actual);
        evidence->decoys[k].residuals = (nn_residuals){.outside = 1};
    }
}

/* The resolution of a span that a profile reproduces: what else would have passed. */
static nn_status resolve_match(const nn_layer_span *span, const nn_layer_call *call,
                               nn_arena *arena, nn_first_look *look)
{
    const nn_tensor *actual = nn_span_actual(span, span->output);
    bool is_bounded =
        look->comparison == NN_HAS_BOUNDS && nn_layer_rounds(span->replay, call->position);
    double unit = 2 * nn_unit_roundoff(nn_precision_of(&call->method), NN_NEAREST_EVEN);
    nn_evidence bounded;
    nn_variant operands;
    look->evidence.resolution =
        (nn_distance){true, nn_is_integer(actual), nn_is_integer(actual) ? 0.5 : unit};
    if (is_bounded && nn_is_quantized(actual) &&
        nn_call_operands(call, arena, &operands) == NN_OK) {
        nn_allowance kernel = nn_kernel_allowance(call, &operands, actual);
        double range = (double)(nn_types[actual->type].max - nn_types[actual->type].min);
        look->evidence.resolution.max +=
            kernel.fixed + kernel.of_result * range + nn_multiplier_error(range, range);
    } else if (is_bounded && nn_is_float(actual) &&
               nn_evidence_under(span, (nn_candidate){&(nn_accuracy){0}}, &bounded) == NN_OK) {
        look->evidence.resolution = bounded.resolution;
        look->evidence.largest = bounded.largest;
    }
    if (is_bounded && !(span->matched & 1) && !look->evidence.largest.is_known &&
        nn_evidence_under(span, (nn_candidate){&(nn_accuracy){0}}, &bounded) == NN_OK)
        look->evidence.largest = bounded.largest;
    reject_decoys(span, &look->evidence);
    return NN_OK;
}

static nn_status look_at_products(nn_layer_span *span, const nn_screened *products,
                                  nn_first_look *look)
{
    bool found;
    look->accumulator_bits = products->bits;
    look->evidence = products->evidence;
    reject_decoys(span, &look->evidence);
    NN_TRY(nn_span_matches(span, 0, products, &found));
    /* Asked now, while it is cheap. */
    NN_TRY(nn_span_find_profile(span, span->replay->refuted, products, &found));
    /* Every sound profile stays inside the bounds, and a value outside them refutes them all. */
    if (!found && look->evidence.dump.outside > 0)
        NN_TRY(nn_span_find_profile(span, 0, products, &found));
    if (span->matched)
        look->evidence.dump = (nn_residuals){0};
    return NN_OK;
}

static nn_status look_at_inexact(nn_layer_span *span, const nn_layer_call *call,
                                 const nn_tensor *results, nn_arena *arena, nn_first_look *look)
{
    bool found;
    if (look->comparison == NN_HAS_BOUNDS || look->comparison == NN_HAS_RESULTS) {
        NN_TRY(nn_compare_picks(span, call, results, arena, &look->picks));
        look->comparison = look->picks != NN_NO_PICKS ? NN_HAS_PICKS : look->comparison;
    }
    if (look->comparison == NN_HAS_PICKS) {
        NN_TRY(resolve_match(span, call, arena, look));
        look->evidence.dump.outside = look->picks == NN_OTHER_PICKS;
        return NN_OK;
    }
    if (look->comparison == NN_HAS_BOUNDS) {
        nn_status status =
            nn_evidence_under(span, (nn_candidate){&(nn_accuracy){0}}, &look->evidence);
        if (nn_is_fatal(status))
            return status;
        look->comparison = status == NN_OK ? NN_HAS_BOUNDS : NN_HAS_RESULTS;
    }
    if (look->comparison == NN_HAS_BOUNDS && look->evidence.dump.outside == 0) {
        span->output = look->evidence.output;
        return NN_OK;
    }
    /* On so many weights, the profiles that other layers have refuted are not worth a run each. */
    bool is_packed = nn_packed_weights(span->replay->graph, call->node) != NULL;
    NN_TRY(nn_span_find_profile(span, is_packed ? span->replay->refuted : 0, NULL, &found));
    if (found) {
        look->evidence.dump = (nn_residuals){0};
        return resolve_match(span, call, arena, look);
    }
    span->output = look->comparison == NN_HAS_BOUNDS ? look->evidence.output : span->output;
    look->evidence.dump.outside += look->comparison != NN_HAS_BOUNDS;
    return NN_OK;
}

/* Formats that give every bit may still overflow, or have been inferred on poor grounds. */
static nn_status doubt_fixed_point(nn_layer_span *span, nn_arena *arena, nn_evidence *evidence)
{
    const char *const *doubts = span->replay->fixed_doubts;
    nn_fixed_overflow overflow;
    if (doubts && doubts[span->layers[span->count - 1]]) {
        evidence->doubt = doubts[span->layers[span->count - 1]];
        return NN_OK;
    }
    nn_status status = nn_find_fixed_overflow(span, arena, &overflow);
    evidence->overflows = status == NN_OK && overflow.changed > 0;
    if (evidence->overflows)
        evidence->largest = nn_distance_between(&overflow.unlimited, nn_span_actual(span, 0));
    return nn_is_fatal(status) ? status : NN_OK;
}

static nn_status look_in(nn_layer_span *span, nn_arena *arena, nn_first_look *look)
{
    nn_pass pass;
    nn_layer_call call;
    nn_screened products;
    bool found = true;
    NN_TRY(nn_span_call(span, arena, &pass, &call));
    look->comparison = span->hidden_roundings > 0 ? NN_HAS_SPREAD
                       : nn_needs_bits(&call)     ? NN_HAS_BITS
                                                  : NN_HAS_BOUNDS;
    if (span->hidden_roundings == 0 && nn_span_actual(span, 0) &&
        nn_screen_products(&call, nn_span_actual(span, 0), arena, &products) == NN_OK)
        return look_at_products(span, &products, look);

    NN_TRY(compare_results(span, &pass, arena, look));
    if (!span->matched)
        NN_TRY(nn_span_find_profile(span, span->replay->refuted, NULL, &found));
    NN_TRY(found ? resolve_match(span, &call, arena, look)
                 : look_at_inexact(span, &call, pass.outputs[span->count - 1], arena, look));
    if (reads_mostly_nan(span))
        look->evidence.undefined = look->evidence.count;
    else if (sums_any_words(span, &call))
        look->evidence.undefined = 0;
    if (call.method.fixed && (span->matched & 1) && nn_span_actual(span, 0))
        return doubt_fixed_point(span, arena, &look->evidence);
    return find_overflow(span, &call, arena, &look->evidence.overflows);
}

nn_status nn_look_at(nn_layer_span *span, nn_first_look *look)
{
    nn_replay *replay = span->replay;
    const nn_ids *out = &nn_span_last(span)->out;
    *look = (nn_first_look){NN_HAS_NOTHING};
    for (size_t i = out->count; i-- > 0;)
        if (nn_span_actual(span, i) && look->evidence.unwritten == 0) {
            span->output = i;
            look->evidence.unwritten = replay->dump->tensors[out->id[i]].unwritten_count;
        }
    if (span->gap || look->evidence.unwritten > 0)
        return NN_OK;
    nn_arena arena = {0};
    nn_status status = look_in(span, &arena, look);
    nn_arena_free(&arena);
    if (status == NN_OK || nn_is_fatal(status))
        return status;
    *look = (nn_first_look){NN_HAS_NOTHING};
    span->gap = nn_arena_format(replay->arena, "it cannot be run on the dump's tensors: %s",
                                replay->error->message);
    return span->gap ? NN_OK : nn_out_of_memory(replay->error);
}
