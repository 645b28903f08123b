#include "validate/diff/estimate.h"

#include <math.h>

typedef struct {
    const nn_node *node;
    const nn_variant *variant; /* to put in the node's place, or NULL */
    nn_variant *seen;          /* receives what the node was run with */
    bool unclamps, stops;
} node_visit;

static bool activation_clamps(nn_activation activation)
{
    return isfinite(nn_activation_bounds(activation).low);
}

static nn_status visit_node(void *context, nn_params *params, const nn_tensor **in, nn_tensor **out,
                            nn_error *error)
{
    node_visit *v = context;
    if (v->variant)
        *params = v->variant->params;
    *v->seen = (nn_variant){.params = *params};
    for (size_t i = 0; i < v->node->in.count && i < NN_EDITABLE_INPUTS; i++) {
        if (v->variant && in[i] && in[i]->data)
            in[i] = v->variant->in[i].data ? &v->variant->in[i] : NULL;
        if (in[i])
            v->seen->in[i] = *in[i];
    }
    if (v->node->out.count > 0 && out[0])
        v->seen->out = (nn_tensor){.type = out[0]->type, .quant = out[0]->quant};
    if (v->unclamps && activation_clamps(params->activation))
        params->activation = NN_ACTIVATION_NONE;
    if (!v->stops)
        return NN_OK;
    v->stops = false;
    return nn_fail(error, NN_UNSUPPORTED, "only the operands were wanted");
}

static nn_status visit_site(const nn_site *site, const nn_method *method, node_visit *visit,
                            nn_step *step, nn_arena *arena, nn_tensor **outputs)
{
    NN_NEW(arena, site->error, *outputs, site->layer->out.count);
    nn_node_edit edit = {site->node, visit_node, visit, step};
    visit->node = site->node;
    return nn_run_edited_layer(site->runner, site->position, site->inputs, *outputs, method, &edit,
                               arena, site->error);
}

static nn_method method_under(const nn_site *site, const nn_variant *variant, nn_goal goal)
{
    nn_method method = site->method;
    method.goal = goal;
    if (variant && variant->profile)
        method.profile = variant->profile;
    if (variant && variant->precision)
        method.precision = variant->precision;
    return method;
}

/* Whether the main node writes the layer's output, with no other node after it. */
static bool writes_output(const nn_site *site)
{
    return site->layer->out.count == 1 && site->node->out.count == 1 &&
           site->node->out.id[0] == site->layer->out.id[0];
}

static nn_status require_node(const nn_site *site)
{
    if (site->node && site->node->op->kind != NN_CONTROLS)
        return NN_OK;
    return nn_fail(site->error, NN_UNSUPPORTED, "it has no arithmetic of its own");
}

nn_status nn_site_operands(const nn_site *site, nn_arena *arena, nn_variant *operands)
{
    NN_TRY(require_node(site));
    node_visit visit = {.seen = operands, .stops = true};
    nn_tensor *outputs;
    nn_status status = visit_site(site, &site->method, &visit, NULL, arena, &outputs);
    if (!visit.stops)
        return NN_OK;
    return status != NN_OK ? status : nn_fail(site->error, NN_UNSUPPORTED, "it was not run");
}

nn_status nn_site_run(const nn_site *site, const nn_variant *variant, nn_arena *arena,
                      nn_tensor **outputs)
{
    NN_TRY(require_node(site));
    nn_variant seen;
    node_visit visit = {.variant = variant, .seen = &seen};
    nn_method method = method_under(site, variant, NN_RESULTS);
    return visit_site(site, &method, &visit, NULL, arena, outputs);
}

static const nn_tensor *planned_tensor(const nn_site *site, int id)
{
    return nn_plan_tensor(nn_runner_plan(site->runner), id);
}

static bool has_exact_sums(const nn_site *site, const nn_variant *variant)
{
    if (!site->node || !site->node->op->accumulator_at || !writes_output(site))
        return false;
    for (size_t i = 0; i < site->layer->in.count; i++)
        if (site->inputs[i] && site->inputs[i]->type == NN_SHADOW)
            return false;
    if (variant && (variant->in[0].type == NN_SHADOW || variant->in[1].type == NN_SHADOW))
        return false;
    return nn_is_quantized(planned_tensor(site, site->node->in.id[0])) &&
           nn_is_quantized(planned_tensor(site, site->node->out.id[0]));
}

nn_status nn_site_sums(const nn_site *site, const nn_variant *variant, nn_arena *arena,
                       nn_sums *sums)
{
    if (!has_exact_sums(site, variant))
        return nn_fail(site->error, NN_UNSUPPORTED, "it has no integer accumulators");
    /* The reference derives its multipliers in float64, and its sums are as wide as any. */
    nn_profile reference = nn_profile_at(0);
    nn_method method = site->method;
    method.profile = &reference;
    method.goal = NN_ACCUMULATORS;
    node_visit visit = {.variant = variant, .seen = &sums->operands};
    nn_step step = {0};
    nn_tensor *outputs;
    NN_TRY(visit_site(site, &method, &visit, &step, arena, &outputs));
    if (!step.rescale || outputs[0].type != NN_I64)
        return nn_fail(site->error, NN_UNSUPPORTED, "it has no integer accumulators");

    sums->op = site->node->op;
    sums->sums = outputs[0];
    sums->channels = nn_last_dim(&outputs[0]);
    NN_NEW(arena, site->error, sums->multipliers, sums->channels);
    for (size_t c = 0; c < sums->channels; c++)
        sums->multipliers[c] = step.rescale->multipliers[step.rescale->channels > 1 ? c : 0].real;
    return NN_OK;
}

nn_bounds nn_stored_bounds(const nn_tensor *tensor, nn_activation activation)
{
    nn_bounds bounds = nn_activation_bounds(activation);
    if (!nn_is_integer(tensor))
        return bounds;
    double scale = nn_scale_of(tensor, 0), zero = nn_zero_point_of(tensor, 0);
    double min = (double)nn_types[tensor->type].min, max = (double)nn_types[tensor->type].max;
    return (nn_bounds){fmin(fmax(bounds.low / scale + zero, min), max),
                       fmax(fmin(bounds.high / scale + zero, max), min)};
}

static void clamp_estimate(nn_estimate *e, nn_activation activation)
{
    nn_bounds bounds = nn_stored_bounds(&e->like, activation);
    e->low = bounds.low;
    e->high = bounds.high;
}

static nn_format stored_format(nn_type type, const nn_method *method)
{
    switch (type) {
    case NN_F16: return NN_FORMAT_F16;
    case NN_BF16: return NN_FORMAT_BF16;
    case NN_F64: return NN_FORMAT_F64;
    case NN_F32: break;
    default: return NN_FORMAT_UNSET;
    }
    return nn_precision_of(method);
}

static nn_status start_estimate(const nn_tensor *like, const nn_shape *shape,
                                const nn_method *method, nn_arena *arena, nn_error *error,
                                nn_estimate *e)
{
    *e = (nn_estimate){.like = {like->type, *shape, like->quant},
                       .zero = nn_is_integer(like) ? nn_zero_point_of(like, 0) : 0,
                       .format = stored_format(like->type, method),
                       .rounding = method->profile->real.results,
                       .coarse_limit = 0.9};
    e->count = nn_types[like->type].size > 0 ? nn_count(&e->like) : 0;
    e->channels = e->count > 0 ? nn_last_dim(&e->like) : 1;
    clamp_estimate(e, NN_ACTIVATION_NONE);
    e->at = nn_arena_alloc_raw(arena, e->count, sizeof *e->at);
    return e->at ? NN_OK : nn_out_of_memory(error);
}

nn_status nn_estimate_from(const nn_tensor *values, const nn_tensor *like, const nn_method *method,
                           nn_arena *arena, nn_error *error, nn_estimate *e)
{
    NN_TRY(start_estimate(like, &values->shape, method, arena, error, e));
    bool in_steps = nn_is_integer(like);
    for (size_t i = 0; i < e->count; i++) {
        if (values->type != NN_SHADOW) {
            e->at[i] = nn_exact(nn_stored_at(values, i));
            continue;
        }
        e->at[i] = ((const nn_real *)values->data)[i];
        if (in_steps) {
            size_t channel = nn_channel_of(&e->like, i);
            double steps = e->at[i].value / nn_scale_of(like, channel);
            double zero = nn_zero_point_of(like, channel);
            e->at[i] = (nn_real){steps + zero, nn_multiplier_error(steps, zero)};
        }
    }
    return NN_OK;
}

static nn_status estimate_from_sums(const nn_site *site, const nn_sums *s, nn_arena *arena,
                                    nn_estimate *e)
{
    NN_TRY(start_estimate(&s->operands.out, &s->sums.shape, &site->method, arena, site->error, e));
    clamp_estimate(e, s->operands.params.activation);
    e->multipliers = s->multipliers;
    double *twice;
    NN_NEW(arena, site->error, twice, s->channels);
    for (size_t c = 0; c < s->channels; c++)
        twice[c] = nn_second_rounding(s->multipliers[c]);
    const int64_t *sums = s->sums.data;
    for (size_t i = 0; i < e->count;)
        for (size_t c = 0; c < s->channels; c++, i++) {
            double steps = (double)sums[i] * s->multipliers[c];
            e->at[i] = (nn_real){steps + e->zero, twice[c] + nn_multiplier_error(steps, e->zero)};
        }
    return NN_OK;
}

static void count_terms(const nn_op *op, const nn_variant *operands, nn_estimate *e)
{
    const nn_tensor *x = &operands->in[0];
    nn_strip strip;
    if (e->format && nn_weights_of_channel(op, &operands->in[1], 0, &strip, &e->terms))
        e->quantizes_input = nn_is_integer(&operands->in[1]);
    if (!e->format || e->count == 0 || x->shape.rank < 1)
        return;
    if (op->family == NN_FAMILY_MEAN || op->family == NN_FAMILY_SUM) {
        e->terms = nn_count(x) / e->count;
    } else if (op->family == NN_FAMILY_BATCH_MATMUL && x->shape.rank >= 2) {
        e->terms = x->shape.dim[x->shape.rank - (operands->params.linear.transpose_x ? 2 : 1)];
        e->quantizes_input = nn_is_integer(&operands->in[1]);
    }
}

nn_status nn_site_estimate(const nn_site *site, const nn_variant *variant, nn_arena *arena,
                           nn_estimate **estimates)
{
    NN_TRY(require_node(site));
    NN_NEW(arena, site->error, *estimates, site->layer->out.count);
    nn_sums sums;
    nn_status status = nn_site_sums(site, variant, arena, &sums);
    if (status == NN_OK)
        return estimate_from_sums(site, &sums, arena, *estimates);
    if (status == NN_NO_MEMORY)
        return status;

    /* Clamping comes last, so that a hypothesis can move the values and keep the bounds. */
    nn_variant seen;
    node_visit visit = {.variant = variant, .seen = &seen};
    visit.unclamps = writes_output(site) && site->node->op->family != NN_FAMILY_RECURRENT;
    nn_method method = method_under(site, variant, NN_SHADOWS);
    nn_tensor *shadows;
    NN_TRY(visit_site(site, &method, &visit, NULL, arena, &shadows));
    for (size_t k = 0; k < site->layer->out.count; k++) {
        int id = site->layer->out.id[k];
        nn_estimate *e = &(*estimates)[k];
        if (id == NN_OMITTED || !shadows[k].data)
            continue;
        NN_TRY(nn_estimate_from(&shadows[k], planned_tensor(site, id), &method, arena, site->error,
                                e));
        if (visit.unclamps)
            clamp_estimate(e, seen.params.activation);
        count_terms(site->node->op, &seen, e);
        if (nn_is_quantized(&e->like) && shadows[k].type == NN_SHADOW)
            nn_allow_for_kernels(site, &seen, e);
    }
    return NN_OK;
}
