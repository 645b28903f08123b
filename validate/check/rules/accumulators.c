/* Rules on biases, accumulators and the multipliers that rescale them. */
#include "validate/check/rule.h"

/* Where NNAPI's CPU code gives up. A scale one last place off is 1.2e-7 away at most. */
static const double bias_tolerance = 1e-6;

static double product_scale(const nn_layer_view *v, size_t channel)
{
    return v->x->quant.scale * nn_stated_scale(v->weights, channel);
}

static nn_status bias_scale(nn_checker *c, const nn_layer_view *v)
{
    const nn_tensor *bias = v->bias;
    if (!v->is_scaled || !bias || !nn_type_in(bias->type, NN_INTEGERS) ||
        (bias->quant.channels != 0 && bias->quant.channels != v->channels))
        return NN_OK;
    if (c->model->source == NN_SOURCE_ONNX && !nn_is_quantized(bias))
        return NN_OK; /* a QLinear operator's bias has the right scale by definition */
    size_t wrong = 0, worst = 0;
    double worst_gap = 0;
    bool only_zeros = nn_has_plain_bias(v);
    for (size_t k = 0; k < v->channels; k++) {
        double stated = nn_stated_scale(bias, k), wanted = product_scale(v, k);
        double gap = fabs(stated - wanted);
        /* A float32 scale holds a subnormal product only to its last place. */
        if (!nn_is_sound_scale(wanted) ||
            (nn_is_quantized(bias) && !nn_is_sound_scale(stated)) /* zero-scale has it */ ||
            gap <= bias_tolerance * fmin(stated, wanted) || stated == (float)fmin(wanted, 1e38))
            continue;
        wrong++;
        only_zeros = only_zeros && nn_centred_at(bias, k) == 0;
        if (gap / wanted > worst_gap) {
            worst_gap = gap / wanted;
            worst = k;
        }
    }
    if (wrong == 0)
        return NN_OK;
    /* Zero is zero at any scale, so only a back end that tests the scale minds. */
    bool is_tested = c->target && nn_words_have(c->target->rules, "feature-level");
    if (only_zeros)
        return nn_find_as(c, is_tested ? NN_SEVERITY_WARNING : NN_SEVERITY_NOTE, v, v->bias_id,
                          "the bias scale is off in %zu of %zu channels, whose biases are all 0, "
                          "so no result changes",
                          wrong, v->channels);
    return nn_find(c, v, v->bias_id,
                   "the bias scale is off in %zu of %zu channels, by up to %.3g%%: channel %zu has "
                   "%.7g, where input scale x weight scale is %.7g",
                   wrong, v->channels, 100 * worst_gap, worst, nn_stated_scale(bias, worst),
                   product_scale(v, worst));
}

const nn_check_rule nn_check_bias_scale = {
    "bias-scale",
    NN_SEVERITY_ERROR,
    .condition = "An int32 or int64 bias's scale differs from input scale x weight scale by more "
                 "than one part in a million, in any channel. Where those biases are 0, it is a "
                 "note, and for NNAPI a warning.",
    .harm = "NNAPI refuses the layer. TFLite ignores the bias's own scale and some NPUs use it, so "
            "they disagree.",
    .fix = "Requantize the bias at input scale x weight scale.",
    .layer = bias_scale,
    .repair = nn_repair_bias_scale,
};

static nn_status bias_saturated(nn_checker *c, const nn_layer_view *v)
{
    if (!v->bias || !v->bias->data || v->bias->type != NN_I32)
        return NN_OK;
    size_t count = nn_count(v->bias), clipped = 0, first = 0;
    for (size_t k = count; k-- > 0;)
        if (nn_int_at(v->bias, k) >= INT32_MAX || nn_int_at(v->bias, k) <= -INT32_MAX) {
            clipped++;
            first = k;
        }
    if (clipped == 0)
        return NN_OK;
    return nn_find(c, v, v->bias_id, "%zu of %zu biases are at int32's limit: channel %zu has %lld",
                   clipped, count, first, (long long)nn_int_at(v->bias, first));
}

const nn_check_rule nn_check_bias_saturated = {
    "bias-saturated",
    NN_SEVERITY_ERROR,
    .condition = "An int32 bias has a magnitude of 2^31 - 1 or more.",
    .harm = "Tiny weights made the bias's scale so small that the bias was clipped.",
    .fix = "Raise that channel's weight scale.",
    .layer = bias_saturated,
};

static nn_status accumulator_overflow(nn_checker *c, const nn_layer_view *v)
{
    if (!v->is_scaled || !v->channel)
        return NN_OK;
    const nn_type_info *type = &nn_types[v->x->type];
    if (v->bias && c->model->source != NN_SOURCE_ONNX ? v->bias->type == NN_I64 : type->size > 1)
        return NN_OK; /* such layers sum in 64 bits */
    double x_low = (double)type->min - v->x->quant.zero_point;
    double x_high = (double)type->max - v->x->quant.zero_point;
    bool has_bias = v->bias && nn_has_plain_bias(v);
    size_t risky = 0, worst = 0;
    double farthest = 0;
    for (size_t k = 0; k < v->channels; k++) {
        const nn_channel_weights *w = &v->channel[k];
        double bias = has_bias ? (double)nn_int_at(v->bias, k) : 0;
        double high = bias + w->positive_sum * x_high + w->negative_sum * x_low;
        double low = bias + w->positive_sum * x_low + w->negative_sum * x_high;
        if (high <= INT32_MAX && low >= INT32_MIN)
            continue;
        risky++;
        if (fmax(high, -low) > fabs(farthest)) {
            farthest = high > -low ? high : low;
            worst = k;
        }
    }
    if (risky == 0)
        return NN_OK;
    return nn_find(c, v, NN_OMITTED,
                   "the sum can leave int32 in %zu of %zu channels: channel %zu can reach %.0f",
                   risky, v->channels, worst, farthest);
}

const nn_check_rule nn_check_accumulator_overflow = {
    "accumulator-overflow",
    NN_SEVERITY_WARNING,
    .condition = "For some channel and input, the bias plus the sum of products leaves int32.",
    .harm = "Back ends then wrap, saturate or widen, each with another result.",
    .fix = "Raise the weight scale, or split the layer.",
    .layer = accumulator_overflow,
};

static nn_status multiplier_range(nn_checker *c, const nn_layer_view *v)
{
    if (!v->is_scaled || !nn_has_one_scale(v->y))
        return NN_OK;
    size_t outside = 0, first = 0;
    for (size_t k = v->channels; k-- > 0;) {
        double multiplier = product_scale(v, k) / v->y->quant.scale;
        if (nn_is_sound_scale(multiplier) && (multiplier >= 1 || multiplier < 0x1p-32)) {
            outside++;
            first = k;
        }
    }
    if (outside == 0)
        return NN_OK;
    return nn_find(
        c, v, NN_OMITTED,
        "the multiplier is outside 2^-32 to 1 in %zu of %zu channels: channel %zu has %g", outside,
        v->channels, first, product_scale(v, first) / v->y->quant.scale);
}

const nn_check_rule nn_check_multiplier_range = {
    "multiplier-range",
    NN_SEVERITY_NOTE,
    .condition = "Input scale x weight scale / output scale is 1 or more, or below 2^-32, in any "
                 "channel.",
    .harm = "Ethos-N does not accept it, and NNAPI takes 1 or more only from feature level 3.",
    .fix = "Recalibrate, and prune empty channels.",
    .layer = multiplier_range,
};

static nn_status fc_no_bias(nn_checker *c, const nn_layer_view *v)
{
    if (!v->weights || v->bias)
        return NN_OK;
    if (nn_layer_is(v, "FULLY_CONNECTED"))
        return nn_find(c, v, NN_OMITTED, "there is no bias for the %zu units", v->channels);
    if (nn_layer_is(v, "CONV_2D"))
        return nn_refuse(c, v, NN_OMITTED, "there is no bias for the %zu channels", v->channels);
    return NN_OK;
}

const nn_check_rule nn_check_fc_no_bias = {
    "fc-no-bias",
    NN_SEVERITY_WARNING,
    NN_FOR_SOME_TARGETS,
    .condition = "FULLY_CONNECTED or CONV_2D has no bias.",
    .harm =
        "NNAPI requires one. TFLite's delegate adds it for FULLY_CONNECTED, and refuses CONV_2D.",
    .fix = "Add a bias of zeros at input scale x weight scale.",
    .layer = fc_no_bias,
    .repair = nn_repair_missing_bias,
};
