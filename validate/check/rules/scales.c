/* Rules on one tensor's scales and zero points. */
#include "validate/check/rule.h"

#include <string.h>

static const char *role_of(const nn_layer_view *v, int id)
{
    if (id == v->weights_id)
        return "the weights";
    if (id == v->bias_id)
        return "the bias";
    return nn_ids_have(v->layer->out, id) ? "the output" : "an input";
}

static size_t scale_count(const nn_tensor *t)
{
    return t->quant.channels > 0 ? t->quant.channels : 1;
}

static bool has_scaled_operand(const nn_checker *c, nn_ids ids)
{
    for (size_t k = 0; k < ids.count; k++)
        if (ids.id[k] != NN_OMITTED && nn_is_quantized(c->g->tensors[ids.id[k]]))
            return true;
    return false;
}

/* A tensor without a scale may hold plain integers, so only the layer can tell. */
static bool needs_scale(const nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_tensor *t = c->g->tensors[id];
    if (nn_is_quantized(t))
        return true;
    if (!nn_type_in(t->type, NN_QUANTIZED) || !nn_layer_computes(v) || nn_layer_is(v, "CAST"))
        return false;
    if (!nn_is_tflite(c) && v->y && nn_type_in(v->y->type, NN_INTEGERS))
        return false; /* ONNX's ConvInteger and MatMulInteger have zero points alone */
    return t->quant.zero_point != 0 || v->weights || nn_layer_is(v, "QUANTIZE DEQUANTIZE") ||
           has_scaled_operand(c, v->in) || has_scaled_operand(c, v->out);
}

static nn_status find_bad_scales(nn_checker *c, const nn_layer_view *v, int id)
{
    if (id == NN_OMITTED || c->g->marked[id] || !needs_scale(c, v, id))
        return NN_OK;
    if (id == v->bias_id && c->g->marked[v->weights_id])
        return NN_OK; /* it follows from the weights' */
    const nn_tensor *t = c->g->tensors[id];
    size_t bad = 0, first = 0;
    for (size_t k = scale_count(t); k-- > 0;)
        if (!nn_is_sound_scale(nn_stated_scale(t, k))) {
            bad++;
            first = k;
        }
    if (bad == 0)
        return NN_OK;
    /* Shared weights are found at each layer, since each has its own bias to repair. */
    c->g->marked[id] = true;
    if (t->quant.channels == 0)
        return nn_find(c, v, id, "the scale of %s is %g", role_of(v, id), t->quant.scale);
    return nn_find(c, v, id, "%zu of the %zu scales of %s cannot be used: channel %zu has %g", bad,
                   t->quant.channels, role_of(v, id), first, nn_stated_scale(t, first));
}

/* In ONNX a scale is an operand, and an unusable one is attached to no tensor. Blocks of 4-bit
 * weights have negative and zero scales by design. */
static nn_status find_bad_scale_operands(nn_checker *c, const nn_layer_view *v, bool *found)
{
    const char *op = v->layer->source_op;
    nn_ids in = v->layer->in;
    bool converts = nn_words_have("QuantizeLinear DequantizeLinear", op);
    if ((!converts && strncmp(op, "QLinear", 7) != 0 && strcmp(op, "QGemm") != 0) ||
        in.count == 0 || (in.id[0] != NN_OMITTED && c->g->graph->values[in.id[0]].stored_bits == 4))
        return NN_OK;
    for (size_t k = converts; k < in.count; k++) {
        const nn_tensor *t = in.id[k] == NN_OMITTED ? NULL : c->g->tensors[in.id[k]];
        size_t count = t && t->data && nn_is_float(t) ? nn_count(t) : 0, i = 0;
        while (i < count && nn_is_sound_scale(nn_real_at(t, i).value))
            i++;
        if (i == count)
            continue;
        *found = true;
        return nn_find(c, v, in.id[k], "the scale \"%.80s\" cannot be used: channel %zu has %g",
                       c->g->graph->values[in.id[k]].name, i, nn_real_at(t, i).value);
    }
    return NN_OK;
}

static nn_status zero_scale(nn_checker *c, const nn_layer_view *v)
{
    bool found = false;
    if (c->model->source == NN_SOURCE_ONNX)
        NN_TRY(find_bad_scale_operands(c, v, &found));
    if (found)
        return NN_OK;
    if (v->weights)
        c->g->marked[v->weights_id] = false;
    for (size_t k = 0; k < v->in.count; k++)
        NN_TRY(find_bad_scales(c, v, v->in.id[k]));
    for (size_t k = 0; k < v->out.count; k++)
        NN_TRY(find_bad_scales(c, v, v->out.id[k]));
    return NN_OK;
}

const nn_check_rule nn_check_zero_scale = {
    "zero-scale",
    NN_SEVERITY_ERROR,
    .condition = "A scale of a quantized tensor, in any channel, is 0, negative, NaN or infinite.",
    .harm = "NNAPI rejects the operand, and requantizing divides by it.",
    .fix = "For a channel whose weights are all zero, set any positive scale and requantize its "
           "bias. Otherwise recalibrate.",
    .layer = zero_scale,
    .repair = nn_repair_zero_scale,
};

/* TFLite makes one exception: a SOFTMAX from 8 bits to int16 must start at -32768. */
static bool is_symmetric_int16(const nn_checker *c, const nn_layer_view *v, int id)
{
    bool widens = id == v->y_id && nn_layer_is(v, "SOFTMAX") && v->x && v->x->type != NN_I16;
    return c->g->tensors[id]->type == NN_I16 && nn_is_tflite(c) && !c->g->constant[id] && !widens;
}

static nn_status zero_point_range(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_tensor *t = c->g->tensors[id];
    if (!nn_is_quantized(t))
        return NN_OK;
    const nn_type_info *type = &nn_types[t->type];
    bool must_be_zero =
        (id == v->bias_id && nn_type_in(t->type, NN_INTEGERS)) || is_symmetric_int16(c, v, id);
    for (size_t k = 0; k < scale_count(t); k++) {
        int zero = (int)nn_zero_point_of(t, k);
        if (zero < type->min || zero > type->max)
            return nn_find(c, v, id, "the zero point of %s is %d, outside %s's %lld to %lld",
                           role_of(v, id), zero, type->name, (long long)type->min,
                           (long long)type->max);
        if (must_be_zero && zero != 0)
            return nn_find(c, v, id, "the zero point of %s is %d, and in %s it must be 0",
                           role_of(v, id), zero, type->name);
    }
    return NN_OK;
}

const nn_check_rule nn_check_zero_point_range = {
    "zero-point-range",
    NN_SEVERITY_ERROR,
    .condition = "A zero point lies outside its tensor's type, or is not 0 on an integer bias or "
                 "on a .tflite file's int16 activation (but for an 8-bit SOFTMAX's).",
    .harm = "Runtimes reject it. Where real 0 has no code, padding is wrong.",
    .fix = "Requantize with 0 inside the range.",
    .tensor = zero_point_range,
};

static nn_status channel_params(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_tensor *t = c->g->tensors[id];
    if (!nn_is_quantized(t) || t->quant.channels <= 1)
        return NN_OK;
    if (!nn_quant_fits(t))
        return nn_find(c, v, id, "there are %zu scales along axis %d of %s, whose shape is %s",
                       t->quant.channels, t->quant.axis, role_of(v, id),
                       nn_shape_text(&t->shape).text);
    /* Weights that arrive at run time may have a scale for each channel too. */
    bool is_weights =
        id == v->weights_id || id == v->bias_id || (id == v->x_id && nn_layer_is(v, "DEQUANTIZE"));
    if (!c->g->constant[id] && !is_weights)
        return nn_find(c, v, id, "%s is an activation with %zu scales", role_of(v, id),
                       t->quant.channels);
    if (id == v->weights_id && nn_is_tflite(c) && t->quant.axis != v->channel_axis)
        return nn_find(c, v, id, "the weights' scales run along axis %d, not along axis %d",
                       t->quant.axis, v->channel_axis);
    return NN_OK;
}

const nn_check_rule nn_check_channel_params = {
    "channel-params",
    NN_SEVERITY_ERROR,
    .condition = "The number of scales is neither 1 nor the size of their axis; or a .tflite "
                 "file's weights have them along another axis than the output channels; or an "
                 "activation has several.",
    .harm = "Runtimes reject it, or apply the scales to the wrong channels.",
    .fix = "Export the model again.",
    .tensor = channel_params,
};

static nn_status scale_not_pow2(nn_checker *c, const nn_layer_view *v, int id)
{
    const nn_tensor *t = c->g->tensors[id];
    int middle = t->type == NN_U8 ? 128 : 0, exponent;
    for (size_t k = 0; nn_is_quantized(t) && k < scale_count(t); k++) {
        if (frexp(nn_stated_scale(t, k), &exponent) != 0.5)
            return nn_find(c, v, id, "the scale of %s is %.9g, which is no power of two",
                           role_of(v, id), nn_stated_scale(t, k));
        if (nn_zero_point_of(t, k) != middle)
            return nn_find(c, v, id, "the zero point of %s is %d, not %d", role_of(v, id),
                           (int)nn_zero_point_of(t, k), middle);
    }
    return NN_OK;
}

const nn_check_rule nn_check_scale_not_pow2 = {
    "scale-not-pow2",
    NN_SEVERITY_ERROR,
    NN_FOR_SOME_TARGETS,
    .condition = "A scale is not a power of two, or a zero point is not 0 (128 in uint8).",
    .harm = "The target's scheme is symmetric, and rescales by shifting.",
    .fix = "Quantize with XINT8, or target A8W8.",
    .tensor = scale_not_pow2,
};
