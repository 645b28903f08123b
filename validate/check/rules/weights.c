/* Rules on the weights of convolutions and FULLY_CONNECTED. */
#include "validate/check/rule.h"

enum { FEW_CODES = 8 };

static bool has_tflite_int8_weights(const nn_checker *c, const nn_layer_view *v)
{
    return v->channel && v->weights->type == NN_I8 && nn_is_tflite(c);
}

static nn_status weight_zero_point(nn_checker *c, const nn_layer_view *v)
{
    if (!has_tflite_int8_weights(c, v))
        return NN_OK;
    size_t count = v->weights->quant.channels > 0 ? v->weights->quant.channels : 1;
    for (size_t k = 0; k < count; k++)
        if (nn_zero_point_of(v->weights, k) != 0)
            return nn_find(c, v, v->weights_id, "the int8 weights have a zero point of %d",
                           (int)nn_zero_point_of(v->weights, k));
    return NN_OK;
}

const nn_check_rule nn_check_weight_zero_point = {
    "weight-zero-point",
    NN_SEVERITY_ERROR,
    .condition = "The int8 weights of a .tflite convolution or FULLY_CONNECTED have a zero point "
                 "other than 0.",
    .harm = "TFLite's specification fixes it at 0, so kernels may ignore it. NNAPI's per-channel "
            "type cannot carry one.",
    .fix = "Quantize the weights symmetrically.",
    .layer = weight_zero_point,
};

static nn_status weight_minus_128(nn_checker *c, const nn_layer_view *v)
{
    if (!has_tflite_int8_weights(c, v))
        return NN_OK;
    size_t found = 0, count = nn_count(v->weights);
    for (size_t i = 0; i < count; i++)
        found += nn_int_at(v->weights, i) == INT8_MIN;
    return found ? nn_find(c, v, v->weights_id, "%zu of %zu weights are -128", found, count)
                 : NN_OK;
}

const nn_check_rule nn_check_weight_minus_128 = {
    "weight-minus-128",
    NN_SEVERITY_WARNING,
    .condition = "The int8 weights of a .tflite convolution or FULLY_CONNECTED contain -128.",
    .harm = "TFLite's specification allows -127 to 127, and kernels may rely on it.",
    .fix = "Quantize the weights to the narrow range.",
    .layer = weight_minus_128,
};

static nn_status hybrid_depthwise_scale(nn_checker *c, const nn_layer_view *v)
{
    if (!has_tflite_int8_weights(c, v) || !nn_layer_is(v, "DEPTHWISE_CONV_2D") || !v->x ||
        !nn_is_float(v->x) || v->weights->quant.channels > 1 || v->channels == 1)
        return NN_OK;
    return nn_find(
        c, v, v->weights_id,
        "the activations are float, and the int8 weights have one scale for %zu channels",
        v->channels);
}

static nn_status repeat_scale(nn_checker *c, const nn_layer_view *v)
{
    nn_tensor weights = *v->weights;
    float *scales;
    NN_NEW(&c->arena, c->error, scales, v->channels);
    for (size_t k = 0; k < v->channels; k++)
        scales[k] = nn_scale_of(v->weights, 0);
    weights.quant =
        (nn_quant){scales[0], v->weights->quant.zero_point, v->channels, v->channel_axis, scales};
    weights.data = NULL;
    return nn_add_repair(c, v, NN_REPAIR_CONSTANT, v->weights_id, weights);
}

const nn_check_rule nn_check_hybrid_depthwise_scale = {
    "hybrid-depthwise-scale",
    NN_SEVERITY_ERROR,
    .condition = "A .tflite DEPTHWISE_CONV_2D has float activations, and int8 weights with one "
                 "scale for several channels.",
    .harm = "LiteRT's kernel takes a scale for each channel from that list of one, so only channel "
            "0 is right.",
    .fix = "Give each channel a copy of the scale.",
    .layer = hybrid_depthwise_scale,
    .repair = repeat_scale,
};

typedef struct {
    size_t count, first;
} tally;

static tally count_channels(const nn_layer_view *v, bool (*test)(const nn_channel_weights *))
{
    tally found = {0};
    for (size_t k = v->channel ? v->channels : 0; k-- > 0;)
        if (test(&v->channel[k]))
            found = (tally){found.count + 1, k};
    return found;
}

static bool is_narrow(const nn_channel_weights *w)
{
    return w->high < FEW_CODES && w->low > -FEW_CODES;
}

static nn_status weight_range(nn_checker *c, const nn_layer_view *v)
{
    tally narrow = count_channels(v, is_narrow);
    if (narrow.count == 0 || narrow.count * 10 < v->channels || v->weights->quant.channels > 0 ||
        c->g->graph->values[v->weights_id].stored_bits == 4)
        return NN_OK;
    return nn_find(c, v, v->weights_id,
                   "the weights share one scale, and %zu of %zu channels stay within %d codes of "
                   "zero",
                   narrow.count, v->channels, FEW_CODES - 1);
}

const nn_check_rule nn_check_weight_range = {
    "weight-range",
    NN_SEVERITY_NOTE,
    .condition = "The weights have one scale, and in 10% of the channels or more none is 8 codes "
                 "from the zero point.",
    .harm = "Those channels keep 4 bits or fewer.",
    .fix = "Quantize per channel, or equalize the channels' ranges.",
    .layer = weight_range,
};

static bool is_empty(const nn_channel_weights *w)
{
    return w->low == 0 && w->high == 0;
}

static nn_status zero_channel(nn_checker *c, const nn_layer_view *v)
{
    tally empty = count_channels(v, is_empty);
    if (empty.count == 0)
        return NN_OK;
    return nn_find(c, v, v->weights_id,
                   "every weight is zero in %zu of %zu channels, first in channel %zu", empty.count,
                   v->channels, empty.first);
}

const nn_check_rule nn_check_zero_channel = {
    "zero-channel",
    NN_SEVERITY_NOTE,
    .condition = "Every quantized weight of a channel equals the zero point.",
    .harm = "The channel gives only its bias. It is the usual source of zero and tiny scales.",
    .fix = "Prune the channel.",
    .layer = zero_channel,
};

static nn_status fc_per_channel(nn_checker *c, const nn_layer_view *v)
{
    if (!nn_layer_is(v, "FULLY_CONNECTED") || !v->weights || v->weights->quant.channels <= 1)
        return NN_OK;
    return nn_refuse(c, v, v->weights_id, "the weights have %zu scales",
                     v->weights->quant.channels);
}

const nn_check_rule nn_check_fc_per_channel = {
    "fc-per-channel",
    NN_SEVERITY_ERROR,
    NN_FOR_SOME_TARGETS,
    .condition = "FULLY_CONNECTED's weights have more than one scale.",
    .harm = "NNAPI and Vela 3 refuse the layer, and older TFLite Micro gives wrong results.",
    .fix = "Set the converter's _experimental_disable_per_channel_quantization_for_dense_layers.",
    .layer = fc_per_channel,
};

static bool leaves_int8(const nn_channel_weights *w)
{
    return w->low < INT8_MIN || w->high > INT8_MAX;
}

static nn_status htp_wide_weights(nn_checker *c, const nn_layer_view *v)
{
    enum { SHOWN = 8 };
    tally wide = count_channels(v, leaves_int8);
    if (wide.count == 0 || v->weights->type != NN_U8)
        return NN_OK;
    const char *list = "";
    double low = 0, high = 0;
    for (size_t k = 0, shown = 0; list && k < v->channels; k++) {
        low = fmin(low, v->channel[k].low);
        high = fmax(high, v->channel[k].high);
        if (leaves_int8(&v->channel[k]) && shown++ < SHOWN)
            list = nn_arena_format(&c->arena, "%s%s%zu", list, *list ? ", " : "", k);
    }
    if (!list)
        return nn_out_of_memory(c->error);
    return nn_find(c, v, v->weights_id,
                   "less their zero point the weights span %g to %g, and leave int8 in %zu of %zu "
                   "channels: %s%s",
                   low, high, wide.count, v->channels, list, wide.count > SHOWN ? ", ..." : "");
}

const nn_check_rule nn_check_htp_wide_weights = {
    "htp-wide-weights",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "A channel's uint8 weights, less their zero point, leave -128 to 127.",
    .harm = "On Qualcomm's HTP emulation such channels lose accuracy: by up to 9.8 steps in "
            "MobileNet V2.",
    .fix = "Quantize the weights symmetrically, as int8.",
    .layer = htp_wide_weights,
};
