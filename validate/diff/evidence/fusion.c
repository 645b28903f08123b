#include "validate/diff/evidence/fusion.h"

void nn_lift_saturation(const nn_layer_call *call, nn_estimate *e)
{
    if (!nn_is_quantized(&e->like) || e->like.quant.channels > 0)
        return;
    nn_bounds real = nn_activation_bounds(call->node->params.activation);
    e->low = real.low / e->like.quant.scale + e->zero;
    e->high = real.high / e->like.quant.scale + e->zero;
}

static bool is_rounded_result(const nn_replay *replay, int id)
{
    if (id == NN_OMITTED || nn_plan_is_constant(replay->plan, id))
        return false;
    const nn_value *value = &replay->graph->values[id];
    return value->layer >= 0 && (nn_is_quantized(&value->tensor) || nn_is_float(&value->tensor));
}

size_t nn_list_fusions(const nn_replay *replay, const nn_layer *layer, nn_fusion *ways)
{
    int choices[NN_MOST_FUSIONS / 2] = {NN_ALL_INPUTS};
    size_t found = 0, count = 0;
    for (size_t i = 0; i < layer->in.count && found + 1 < NN_LENGTH(choices); i++)
        if (is_rounded_result(replay, layer->in.id[i]))
            choices[++found] = (int)i;
    for (size_t k = 0; k < (found < 2 ? found : found + 1); k++) {
        ways[count++] = (nn_fusion){choices[k], false};
        ways[count++] = (nn_fusion){choices[k], true};
    }
    return count;
}

/* Whether that changed a value. */
static bool saturate(const nn_tensor *like, nn_tensor *unrounded)
{
    if (!nn_is_quantized(like) || like->quant.channels > 0)
        return false;
    double low = (double)(nn_types[like->type].min - like->quant.zero_point) * like->quant.scale;
    double high = (double)(nn_types[like->type].max - like->quant.zero_point) * like->quant.scale;
    nn_real *values = unrounded->data;
    bool changes = false;
    for (size_t i = 0, count = nn_count(unrounded); i < count; i++)
        if (values[i].value < low || values[i].value > high) {
            values[i].value = values[i].value < low ? low : high;
            changes = true;
        }
    return changes;
}

/* A back end that computes in float16 holds the value in that, in place of the integer. */
static void allow_for_float16(const nn_layer_call *call, const nn_tensor *like,
                              nn_tensor *unrounded)
{
    if (!nn_is_quantized(like) || nn_precision_of(&call->method) != NN_FORMAT_F16)
        return;
    nn_real *values = unrounded->data;
    for (size_t i = 0, count = nn_count(unrounded); i < count; i++)
        values[i].error = 0x1p-10 * fabs(values[i].value);
}

nn_status nn_fuse_inputs(const nn_layer_call *call, nn_fusion how, nn_arena *arena,
                         nn_layer_call *fused)
{
    size_t count = call->layer->in.count;
    bool differs = false;
    *fused = *call;
    fused->inputs = (const nn_tensor **)nn_arena_copy(arena, (const void *)call->inputs, count,
                                                      sizeof(nn_tensor *));
    if (!fused->inputs)
        return nn_out_of_memory(call->error);
    for (size_t i = 0; i < count; i++) {
        int id = call->layer->in.id[i];
        if ((how.input != NN_ALL_INPUTS && how.input != (int)i) ||
            !is_rounded_result(call->replay, id))
            continue;
        const nn_tensor *like = nn_plan_tensor(call->replay->plan, id);
        nn_tensor *unrounded;
        NN_NEW(arena, call->error, unrounded, 1);
        nn_status status = nn_unrounded_value(call->replay, id, arena, unrounded);
        if (nn_is_fatal(status))
            return status;
        if (status != NN_OK)
            continue;
        differs |= !how.saturates || saturate(like, unrounded);
        allow_for_float16(call, like, unrounded);
        fused->inputs[i] = unrounded;
    }
    return differs ? NN_OK : nn_fail(call->error, NN_UNSUPPORTED, "it has no such input");
}
