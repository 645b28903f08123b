/* Giving values scales, and taking them away. */
#include "interp/onnx/scales.h"

#include <math.h>

static bool are_usable_scales(const nn_tensor *scales)
{
    if (scales->type != NN_F32 || scales->shape.rank > 1 || nn_count(scales) == 0)
        return false;
    for (size_t c = 0; c < nn_count(scales); c++)
        if (!(nn_real_at(scales, c).value > 0) || isinf(nn_real_at(scales, c).value))
            return false;
    return true;
}

static nn_status read_channels(nn_onnx_op *o, const nn_tensor *scales, const nn_tensor *zeros,
                               nn_quant *quant)
{
    float *copy;
    int32_t *zero_points;
    quant->channels = nn_count(scales);
    NN_NEW(o->builder->arena, o->error, copy, quant->channels);
    NN_NEW(o->builder->arena, o->error, zero_points, quant->channels);
    quant->scales = copy;
    for (size_t c = 0; c < quant->channels; c++) {
        copy[c] = (float)nn_real_at(scales, c).value;
        zero_points[c] = zeros ? (int32_t)nn_int_at(zeros, c) : 0;
        if (zero_points[c] != quant->zero_point)
            quant->zero_points = zero_points;
    }
    return NN_OK;
}

bool nn_onnx_read_quant(nn_onnx_op *o, int scale, int zero_point, int axis, nn_quant *quant)
{
    nn_tensor scales, zeros;
    bool has_zeros = zero_point != NN_OMITTED;
    if (!nn_onnx_known(o, scale, &scales) || !are_usable_scales(&scales))
        return false;
    if (has_zeros &&
        (!nn_onnx_known(o, zero_point, &zeros) || nn_onnx_value(o, zero_point).small_float ||
         !nn_type_in(zeros.type, NN_QUANTIZED | NN_BIT(NN_I32)) ||
         nn_count(&zeros) != nn_count(&scales)))
        return false;
    *quant = (nn_quant){.scale = (float)nn_real_at(&scales, 0).value,
                        .zero_point = has_zeros ? (int32_t)nn_int_at(&zeros, 0) : 0};
    if (nn_count(&scales) == 1)
        return true;
    quant->axis = axis;
    return nn_onnx_note(o, read_channels(o, &scales, has_zeros ? &zeros : NULL, quant)) == NN_OK;
}

int nn_onnx_with_quant(nn_onnx_op *o, int id, nn_quant quant)
{
    nn_value value = nn_onnx_value(o, id);
    if (id == NN_OMITTED || nn_same_quant(&value.tensor.quant, &quant))
        return id;
    if (value.small_float)
        nn_onnx_fail(o, NN_UNSUPPORTED, "nnref needs a zero point to dequantize these floats");
    if (!nn_type_in(value.tensor.type, NN_QUANTIZED | NN_INTEGERS))
        nn_onnx_fail(o, NN_INVALID, "an input with a scale is %s, not an integer",
                     nn_types[value.tensor.type].name);
    if (quant.channels > 0)
        id = nn_onnx_channels_first(o, id);
    if (o->status != NN_OK)
        return NN_OMITTED;

    /* An input or an initializer gets its scale from its first reader. */
    if (nn_onnx_is_unread_source(o, id)) {
        nn_built_value(o->builder, id)->tensor.quant = quant;
        return id;
    }
    value = nn_onnx_value(o, id);
    value.tensor.quant = quant;
    if (value.role == NN_CONSTANT)
        return nn_onnx_derive_constant(o, id, value.tensor);
    return nn_onnx_in_layout_of(
        o, nn_onnx_emit_like(o, value.tensor, &nn_op_cast, NULL, NN_IDS(id)), id);
}

static int operand_id(const nn_onnx_node *node, size_t k)
{
    return k < node->in.count && node->in.at[k] ? node->in.at[k]->id : NN_OMITTED;
}

int nn_onnx_scaled_by(nn_onnx_op *o, int id, const nn_onnx_node *dequantizer)
{
    const nn_onnx_attribute *given = nn_onnx_find_attribute(dequantizer, "axis");
    int64_t axis = given && given->kind == ONNX_KIND_INT ? given->ints[0] : 1;
    axis += axis < 0 && nn_onnx_rank(o, id) > 0 ? nn_onnx_rank(o, id) : 0;
    nn_quant quant;
    if (!nn_onnx_read_quant(o, operand_id(dequantizer, 1), operand_id(dequantizer, 2),
                            (int)nn_clamp_int(axis, 0, NN_MAX_RANK), &quant) ||
        (quant.channels > 0 && axis < 0))
        return NN_OMITTED;
    return nn_onnx_with_quant(o, id, quant);
}

int nn_onnx_dequantize(nn_onnx_op *o, int id)
{
    if (!nn_onnx_is_quantized(o, id))
        return id;
    return nn_onnx_in_layout_of(o, nn_onnx_emit_as(o, NN_F32, &nn_op_dequantize, NULL, NN_IDS(id)),
                                id);
}

int nn_onnx_requantize(nn_onnx_op *o, int id, nn_tensor steps)
{
    nn_tensor t = nn_onnx_value(o, id).tensor;
    if (nn_onnx_same_steps(&t, &steps))
        return id;
    const nn_op *op = nn_is_quantized(&steps) ? &nn_op_quantize : &nn_op_cast;
    return nn_onnx_in_layout_of(o, nn_onnx_emit_like(o, steps, op, NULL, NN_IDS(id)), id);
}

nn_tensor nn_onnx_quantizer_result(nn_onnx_op *o, const nn_onnx_node *quantizer)
{
    const nn_onnx_attribute *to = nn_onnx_find_attribute(quantizer, "to");
    if (to && to->kind == ONNX_KIND_INT)
        return (nn_tensor){nn_onnx_type_of(to->ints[0])};
    int zero_point = operand_id(quantizer, 2);
    const nn_onnx_attribute *code = nn_onnx_find_attribute(quantizer, "output_dtype");
    nn_tensor result = {zero_point != NN_OMITTED ? nn_onnx_type(o, zero_point)
                        : code && code->ints[0]  ? nn_onnx_type_of(code->ints[0])
                                                 : NN_U8};
    nn_onnx_read_quant(o, operand_id(quantizer, 1), zero_point, 0, &result.quant);
    return result;
}

bool nn_onnx_is_unread_source(const nn_onnx_op *o, int id)
{
    const nn_onnx_tensor *source = NULL;
    for (size_t k = 0; k < o->node->in.count; k++) {
        const nn_onnx_tensor *t = nn_onnx_layer_input(o->node, k);
        if (t && t->id == id && source)
            return false;
        source = t && t->id == id ? t : source;
    }
    return source && !source->was_read && !source->is_output && !nn_onnx_is_quantized(o, id) &&
           (source->origin == NN_ONNX_INPUT || nn_onnx_value(o, id).role == NN_CONSTANT);
}
