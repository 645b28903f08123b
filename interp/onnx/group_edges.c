/* What happens before and after a row in a quantized graph. A row that can work on integers gets
 * them. Any other gets floats, between nodes that dequantize and quantize. */
#include "interp/onnx/scales.h"

#include <math.h>

/* Whether a move of stored integers can hand their scale on to its outputs. */
static bool hands_scale_on(const nn_onnx_op *o)
{
    nn_tensor first = nn_onnx_value(o, nn_onnx_input(o, 0)).tensor;
    bool agree = (o->node->row->traits & NN_ONNX_MOVES) && nn_onnx_has_one_scale(&first);
    for (size_t k = 1; k < o->in.count; k++) {
        nn_tensor t = nn_onnx_value(o, o->in.id[k]).tensor;
        agree &= (t.type != first.type && !nn_is_quantized(&t)) || nn_onnx_same_steps(&t, &first);
    }
    return agree && !o->node->group;
}

/* The steps of all the outputs, if they have the same. */
static bool find_result_steps(nn_onnx_op *o, nn_tensor *steps)
{
    for (size_t k = 0; k < o->out.count; k++) {
        const nn_onnx_node *quantizer = o->node->group->quantizers[k];
        if (!quantizer)
            return false;
        nn_tensor result = nn_onnx_quantizer_result(o, quantizer);
        if (!nn_onnx_has_one_scale(&result) || (k > 0 && !nn_onnx_same_steps(&result, steps)))
            return false;
        *steps = result;
    }
    return o->out.count > 0;
}

static bool takes_integers(const nn_onnx_op *o, const nn_tensor *result)
{
    unsigned traits = o->node->row->traits;
    nn_tensor first = nn_onnx_value(o, nn_onnx_input(o, 0)).tensor;
    if (!nn_onnx_has_one_scale(&first) || (traits & NN_ONNX_MIXES))
        return nn_onnx_has_one_scale(&first);
    for (size_t k = 0; k < o->in.count; k++) {
        nn_tensor t = nn_onnx_value(o, o->in.id[k]).tensor;
        bool suits =
            nn_onnx_has_one_scale(&t) && (t.type == result->type || (traits & NN_ONNX_MOVES));
        if (!suits && (nn_is_float(&t) || nn_is_quantized(&t)))
            return false;
    }
    return (traits & (NN_ONNX_MOVES | NN_ONNX_QUANTIZED)) != 0;
}

static nn_activation activation_for(nn_bounds clamp)
{
    for (nn_activation a = NN_ACTIVATION_RELU; a <= NN_ACTIVATION_RELU6; a++)
        if (nn_activation_bounds(a).low == clamp.low && nn_activation_bounds(a).high == clamp.high)
            return a;
    return NN_ACTIVATION_NONE;
}

static int take_input(nn_onnx_op *o, size_t k, bool keeps_scale)
{
    int id = o->in.id[k];
    const nn_onnx_node *dequantizer = o->node->group ? o->node->group->dequantizers[k] : NULL;
    if (!dequantizer)
        return keeps_scale ? id : nn_onnx_with_quant(o, id, (nn_quant){0});
    int scaled = nn_onnx_scaled_by(o, id, dequantizer);
    return scaled != NN_OMITTED ? scaled : nn_onnx_requantize(o, id, (nn_tensor){NN_F32});
}

void nn_onnx_enter_group(nn_onnx_op *o)
{
    unsigned traits = o->node->row->traits;
    bool keeps_scales = (traits & NN_ONNX_OWN_SCALES) || hands_scale_on(o);
    for (size_t k = 0; k < o->in.count; k++)
        o->in.id[k] = take_input(o, k, keeps_scales);
    o->result = nn_onnx_value(o, nn_onnx_input(o, 0)).tensor;
    if (!o->node->group)
        return;
    o->activation = activation_for(o->node->group->clamp);
    if (keeps_scales)
        return;

    nn_tensor steps = {0};
    bool on_integers = find_result_steps(o, &steps) && takes_integers(o, &steps);
    for (size_t k = 0; k < o->in.count; k++) {
        int *id = &o->in.id[k];
        if (!on_integers)
            *id = nn_onnx_dequantize(o, *id);
        else if ((traits & NN_ONNX_MOVES) && nn_onnx_is_quantized(o, *id))
            *id = nn_onnx_requantize(o, *id, steps);
    }
    o->result = on_integers ? steps : nn_onnx_value(o, nn_onnx_input(o, 0)).tensor;
}

/* A bound that the type's range makes needless is left out. */
static int apply_bound(nn_onnx_op *o, int id, const nn_op *op, double bound)
{
    nn_tensor t = nn_onnx_value(o, id).tensor;
    nn_real stored = {0};
    t.shape = (nn_shape){0};
    t.data = &stored;
    nn_math math = nn_math_for(&o->reader->profile, NN_FORMAT_UNSET, t.type, false);
    nn_store_real(&math, &t, 0, nn_exact(bound));
    int64_t limit = op == &nn_op_maximum ? nn_types[t.type].min : nn_types[t.type].max;
    if (isinf(bound) && (bound < 0) == (op == &nn_op_maximum))
        return id;
    if (nn_is_integer(&t) && nn_int_at(&t, 0) == limit)
        return id;
    return nn_onnx_emit(o, op, NULL, NN_IDS(id, nn_onnx_constant(o, t)));
}

void nn_onnx_leave_group(nn_onnx_op *o)
{
    const nn_onnx_group *group = o->node->group;
    for (size_t k = 0; group && k < o->out.count; k++) {
        int *id = &o->out.id[k];
        if (!group->quantizers[k] || *id == NN_OMITTED)
            continue;
        if (o->activation != NN_ACTIVATION_NONE ||
            activation_for(group->clamp) == NN_ACTIVATION_NONE) {
            *id = apply_bound(o, *id, &nn_op_maximum, group->clamp.low);
            *id = apply_bound(o, *id, &nn_op_minimum, group->clamp.high);
        }
        *id = nn_onnx_requantize(o, *id, nn_onnx_quantizer_result(o, group->quantizers[k]));
    }
}
