#include "validate/diff/evidence/call.h"

#include <math.h>
#include <string.h>

typedef struct {
    const nn_layer_call *call;
    const nn_variant *variant; /* to put in the node's place, or NULL */
    nn_variant *seen;          /* receives what the node was run with */
    const nn_input_doubt *doubt;
    bool unclamps, stops;
    nn_arena *arena;
} node_visit;

const nn_tensor *nn_call_planned(const nn_layer_call *call, int id)
{
    return nn_plan_tensor(call->replay->plan, id);
}

static bool is_activation(const nn_layer_call *call, int id)
{
    return id != NN_OMITTED && !nn_plan_is_constant(call->replay->plan, id);
}

/* The node may read a layer's input through other nodes, and then it could be any of them. */
static double doubt_about(const node_visit *v, int id, double value)
{
    const nn_ids in = v->call->layer->in;
    bool is_own = nn_ids_have(in, id);
    double most = 0;
    for (size_t i = 0; i < in.count; i++) {
        if (!is_activation(v->call, in.id[i]) || (is_own && in.id[i] != id))
            continue;
        const nn_tensor *like = nn_call_planned(v->call, in.id[i]);
        most = fmax(most, nn_is_quantized(like) ? v->doubt->steps * nn_scale_of(like, 0)
                                                : nn_print_error(v->call->replay, in.id[i], value));
    }
    return most + (isfinite(value) ? v->doubt->share * fabs(value) : 0);
}

static nn_status blur_input(const node_visit *v, int id, const nn_tensor **input, nn_error *error)
{
    const nn_tensor *x = *input;
    if (!is_activation(v->call, id) || !x->data || doubt_about(v, id, 1) == 0 ||
        !(nn_is_float(x) || nn_is_quantized(x) || x->type == NN_SHADOW))
        return NN_OK;
    nn_tensor *blurred;
    NN_NEW(v->arena, error, blurred, 1);
    *blurred = (nn_tensor){NN_SHADOW, x->shape};
    NN_TRY(nn_tensor_alloc(blurred, v->arena, error));
    for (size_t i = 0, count = nn_count(x); i < count; i++) {
        nn_real value = nn_real_at(x, i);
        value.error += doubt_about(v, id, value.value);
        ((nn_real *)blurred->data)[i] = value;
    }
    *input = blurred;
    return NN_OK;
}

static bool stands_for_own(const nn_variant *variant, size_t i, const nn_tensor *own)
{
    const void *unchanged = i == 0                   ? variant->unrounded
                            : own->type == NN_PACKED ? variant->unpacked
                                                     : NULL;
    return unchanged && variant->in[i].data == unchanged &&
           nn_same_shape(&variant->in[i].shape, &own->shape);
}

static nn_status visit_node(void *context, nn_params *params, const nn_tensor **in, nn_tensor **out,
                            nn_error *error)
{
    node_visit *v = context;
    const nn_node *node = v->call->node;
    if (v->variant)
        *params = v->variant->params;
    *v->seen = (nn_variant){.params = *params};
    for (size_t i = 0; i < node->in.count && i < NN_EDITABLE_INPUTS; i++) {
        if (v->variant && in[i] && in[i]->data && !stands_for_own(v->variant, i, in[i]))
            in[i] = v->variant->in[i].data ? &v->variant->in[i] : NULL;
        if (in[i])
            v->seen->in[i] = *in[i];
    }
    for (size_t i = 0; v->doubt && i < node->in.count; i++)
        if (in[i])
            NN_TRY(blur_input(v, node->in.id[i], &in[i], error));
    if (node->out.count > 0 && out[0])
        v->seen->out = (nn_tensor){.type = out[0]->type, .quant = out[0]->quant};
    if (v->unclamps && isfinite(nn_activation_bounds(params->activation).low))
        params->activation = NN_ACTIVATION_NONE;
    if (!v->stops)
        return NN_OK;
    v->stops = false;
    return nn_fail(error, NN_UNSUPPORTED, "only the operands were wanted");
}

/* Whether the main node writes the layer's output, with no other node after it. */
static bool writes_output(const nn_layer_call *call)
{
    return call->layer->out.count == 1 && call->node->out.count == 1 &&
           call->node->out.id[0] == call->layer->out.id[0];
}

static nn_status visit_call(const nn_method *method, node_visit *visit, nn_step *step,
                            nn_tensor **outputs)
{
    const nn_layer_call *call = visit->call;
    const nn_row_sample *sample = call->sample && call->sample->count > 0 ? call->sample : NULL;
    if (!call->node || call->node->op->kind == NN_CONTROLS)
        return nn_fail(call->error, NN_UNSUPPORTED, "it has no arithmetic of its own");
    NN_NEW(visit->arena, call->error, *outputs, call->layer->out.count);
    nn_node_edit edit = {call->node, visit_node, visit, step};
    edit.op = visit->variant ? visit->variant->op : NULL;
    if (sample && writes_output(call))
        edit.rows = (nn_wanted_rows){sample->rows, sample->count};
    NN_TRY(nn_replay_state(call->replay, call->position));
    NN_TRY(nn_run_edited_layer(call->replay->runner, call->position, call->inputs, *outputs, method,
                               &edit, visit->arena, call->error));
    if (!sample || edit.rows.count > 0)
        return NN_OK;
    nn_tensor whole = **outputs;
    return nn_take_rows(&whole, sample, visit->arena, call->error, *outputs);
}

nn_method nn_call_method(const nn_layer_call *call, const nn_variant *variant, nn_goal goal)
{
    nn_method method = call->method;
    method.goal = goal;
    if (variant && variant->profile)
        method.profile = variant->profile;
    if (variant && variant->precision)
        method.precision = variant->precision;
    return method;
}

nn_status nn_call_operands(const nn_layer_call *call, nn_arena *arena, nn_variant *operands)
{
    node_visit visit = {call, .seen = operands, .stops = true, .arena = arena};
    nn_tensor *outputs;
    nn_status status = visit_call(&call->method, &visit, NULL, &outputs);
    if (!visit.stops)
        return NN_OK;
    return status != NN_OK ? status : nn_fail(call->error, NN_UNSUPPORTED, "it was not run");
}

nn_status nn_call_run(const nn_layer_call *call, const nn_variant *variant, nn_arena *arena,
                      nn_tensor **outputs)
{
    nn_variant seen;
    node_visit visit = {call, variant, &seen, .arena = arena};
    nn_method method = nn_call_method(call, variant, NN_RESULTS);
    return visit_call(&method, &visit, NULL, outputs);
}

nn_status nn_call_shadows(const nn_layer_call *call, const nn_variant *variant,
                          nn_input_doubt doubt, nn_arena *arena, nn_variant *seen,
                          nn_tensor **shadows)
{
    /* Clamping comes last, so that a cause can move the values and keep the bounds. */
    node_visit visit = {call, variant, seen, &doubt, .arena = arena};
    visit.unclamps =
        call->node && writes_output(call) && call->node->op->family != NN_FAMILY_RECURRENT;
    nn_method method = nn_call_method(call, variant, NN_SHADOWS);
    NN_TRY(visit_call(&method, &visit, NULL, shadows));
    if (!visit.unclamps)
        seen->params.activation = NN_ACTIVATION_NONE;
    return NN_OK;
}

static bool has_exact_sums(const nn_layer_call *call, const nn_variant *variant)
{
    if (!call->node || !call->node->op->accumulator_at || !writes_output(call))
        return false;
    for (size_t i = 0; i < call->layer->in.count; i++)
        if (call->inputs[i] && call->inputs[i]->type == NN_SHADOW)
            return false;
    if (variant && (variant->in[0].type == NN_SHADOW || variant->in[1].type == NN_SHADOW))
        return false;
    return nn_is_quantized(nn_call_planned(call, call->node->in.id[0])) &&
           nn_is_quantized(nn_call_planned(call, call->node->out.id[0]));
}

nn_status nn_call_sums(const nn_layer_call *call, const nn_variant *variant, nn_arena *arena,
                       nn_sums *sums)
{
    if (!has_exact_sums(call, variant))
        return nn_fail(call->error, NN_UNSUPPORTED, "it has no integer accumulators");
    /* The reference derives its multipliers in float64, and its sums are as wide as any. */
    nn_profile reference = nn_profile_at(0);
    nn_method method = call->method;
    method.profile = &reference;
    method.goal = NN_ACCUMULATORS;
    node_visit visit = {call, variant, &sums->operands, .arena = arena};
    nn_step step = {0};
    nn_tensor *outputs;
    NN_TRY(visit_call(&method, &visit, &step, &outputs));
    if (!step.rescale || outputs[0].type != NN_I64)
        return nn_fail(call->error, NN_UNSUPPORTED, "it has no integer accumulators");

    sums->op = call->node->op;
    sums->sums = outputs[0];
    sums->channels = nn_last_dim(&outputs[0]);
    NN_NEW(arena, call->error, sums->multipliers, sums->channels);
    for (size_t c = 0; c < sums->channels; c++)
        sums->multipliers[c] = step.rescale->multipliers[step.rescale->channels > 1 ? c : 0].real;
    return NN_OK;
}

nn_storage nn_storage_of(const nn_replay *replay, size_t position, nn_format precision)
{
    const nn_layer *layer = &replay->graph->layers[position];
    const int ends[] = {layer->out.count > 0 ? layer->out.id[0] : NN_OMITTED,
                        layer->in.count > 0 ? layer->in.id[0] : NN_OMITTED};
    for (size_t k = 0; k < NN_LENGTH(ends); k++) {
        const nn_tensor *t = ends[k] == NN_OMITTED ? NULL : nn_plan_tensor(replay->plan, ends[k]);
        if (t && nn_is_quantized(t))
            return nn_types[t->type].size == 1 ? NN_STORED_INT8 : NN_STORED_INT16;
    }
    nn_type type = ends[0] == NN_OMITTED ? NN_OPAQUE : nn_plan_tensor(replay->plan, ends[0])->type;
    if (type == NN_F16 || (type == NN_F32 && precision == NN_FORMAT_F16))
        return NN_STORED_F16;
    if (type == NN_BF16 || (type == NN_F32 && precision == NN_FORMAT_BF16))
        return NN_STORED_BF16;
    return NN_STORED_F32;
}

bool nn_has_printed_operand(const nn_layer_call *call)
{
    bool found = false;
    for (size_t i = 0; i < call->layer->in.count; i++)
        found = found || nn_print_error(call->replay, call->layer->in.id[i], 1) > 0;
    for (size_t i = 0; i < call->layer->out.count; i++)
        found = found || nn_print_error(call->replay, call->layer->out.id[i], 1) > 0;
    return found;
}

static void add_row(nn_row_sample *sample, size_t row)
{
    size_t k = 0;
    while (k < sample->count && sample->rows[k] < row)
        k++;
    if (k < sample->count && sample->rows[k] == row)
        return;
    memmove(&sample->rows[k + 1], &sample->rows[k], (sample->count++ - k) * sizeof row);
    sample->rows[k] = row;
}

nn_row_sample nn_sample_rows(const nn_tensor *output, size_t values, const size_t *wanted,
                             size_t wanted_count)
{
    nn_row_sample sample = {0};
    size_t length = nn_last_dim(output), rows = length > 0 ? nn_count(output) / length : 0;
    size_t count = length > 0 ? values / length + 2 : 0;
    count = count < NN_MOST_SAMPLED_ROWS ? count : NN_MOST_SAMPLED_ROWS;
    if (rows <= 2 * count || output->quant.channels > 0)
        return sample;
    size_t taken = wanted_count < count / 2 ? wanted_count : count / 2, spread = count - taken;
    for (size_t k = 0; k < taken; k++)
        add_row(&sample, wanted[k * wanted_count / taken] / length);
    /* Golden-ratio strides, which fall in step with no width of an image. */
    for (size_t k = 1; k <= spread; k++)
        add_row(&sample, (size_t)(fmod((double)k * 0.6180339887498949, 1) * (double)rows));
    return sample;
}

nn_status nn_take_rows(const nn_tensor *whole, const nn_row_sample *sample, nn_arena *arena,
                       nn_error *error, nn_tensor *rows)
{
    *rows = *whole;
    if (!sample || sample->count == 0)
        return NN_OK;
    return nn_gather_rows(whole, (nn_wanted_rows){sample->rows, sample->count}, rows, arena, error);
}
