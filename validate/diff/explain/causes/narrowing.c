/* A back end that takes only int8 weights has to round a uint8 channel anew if, less its zero
 * point, it leaves -128 to 127. How it rounds is not known, so the error is only bounded. */
#include "validate/diff/explain/causes/candidate.h"

#include <stdio.h>
#include <string.h>

enum { INPUT, WEIGHTS, BIAS };
enum { LISTED = 8 };

/* Also of a product with one matrix, as ONNX's MatMul is. */
static bool weights_of_channel(const nn_search *q, size_t channel, nn_strip *strip, size_t *count)
{
    const nn_tensor *weights = &q->operands.in[WEIGHTS];
    if (q->op->family != NN_FAMILY_BATCH_MATMUL)
        return nn_weights_of_channel(q->op, weights, channel, strip, count);
    if (weights->shape.rank != 2 || q->operands.params.linear.transpose_w)
        return false;
    *strip = (nn_strip){weights, channel, weights->shape.dim[1]};
    *count = weights->shape.dim[0];
    return channel < weights->shape.dim[1];
}

/* The old codes that one step of the narrowed channel spans; 0 if it fits as it is. */
static double narrowed_step(const nn_search *q, size_t channel)
{
    const nn_tensor *weights = &q->operands.in[WEIGHTS];
    nn_strip strip;
    size_t count;
    if (!weights_of_channel(q, channel, &strip, &count))
        return 0;
    double low = 0, high = 0;
    for (size_t k = 0; k < count; k++) {
        size_t i = strip.first + k * strip.stride;
        double code =
            nn_stored_at(weights, i) - nn_zero_point_of(weights, nn_channel_of(weights, i));
        low = fmin(low, code);
        high = fmax(high, code);
    }
    return low < INT8_MIN || high > INT8_MAX ? fmax(-low, high) / INT8_MAX : 0;
}

/* The layer on its input's magnitudes with every weight 1: the most that a code in each can do. */
static const nn_estimate *reach_of_one_code(nn_search *q)
{
    const nn_tensor *input = &q->operands.in[INPUT];
    nn_variant variant = q->operands;
    nn_tensor *magnitudes = &variant.in[INPUT], *ones = &variant.in[WEIGHTS];
    if (!nn_search_alloc(q, magnitudes) || !nn_search_alloc(q, ones))
        return NULL;
    magnitudes->quant.zero_point = (int32_t)nn_types[input->type].min;
    for (size_t i = 0, count = nn_count(input); i < count; i++) {
        int64_t code = nn_int_at(input, i) - input->quant.zero_point;
        nn_store_int(magnitudes, i, (code < 0 ? -code : code) + magnitudes->quant.zero_point);
    }
    memset(ones->data, 1, nn_count(ones));
    ones->quant.zero_point = 0;
    ones->quant.zero_points = NULL;
    variant.in[BIAS].data = NULL;
    return nn_recompute(q, &variant);
}

/* Frees a narrowed channel that is within what rounding its weights and its bias adds to its
 * bounds. Returns its largest error if that is beyond them, or else 0. */
static double free_channel(const nn_search *q, const nn_estimate *reach, size_t channel,
                           nn_estimate *e)
{
    double step = narrowed_step(q, channel), multiplier = e->multipliers[channel], worst = 0;
    bool is_off = false;
    for (size_t i = channel; step > 0 && i < e->count; i += e->channels) {
        double error = fabs(nn_stored_at(q->actual, i) - nn_clamped_at(e, i));
        is_off = is_off || error > 0.5 + e->at[i].error;
        if (error >
            0.5 + e->at[i].error + step / 2 * (reach->at[i].value - reach->zero + multiplier))
            return 0;
        worst = fmax(worst, error);
    }
    for (size_t i = channel; step > 0 && i < e->count; i += e->channels)
        e->at[i].error = INFINITY;
    return is_off ? worst : 0;
}

static bool has_sound_channels(const nn_search *q)
{
    for (size_t i = 0; i < q->sound->count; i++)
        if (nn_is_outside(q->sound, i, nn_stored_at(q->actual, i)) &&
            narrowed_step(q, i % q->sound->channels) == 0)
            return false;
    return true;
}

void nn_propose_weights_narrowed(nn_search *q)
{
    if (!q->is_direct || !q->sound->multipliers || q->operands.in[WEIGHTS].type != NN_U8)
        return;
    if (q->is_screening) { /* how far a channel is off shows only in all its values */
        q->has_survivor = has_sound_channels(q);
        return;
    }
    const nn_estimate *reach = reach_of_one_code(q);
    nn_estimate *e = nn_draft_of(q, q->sound);
    if (!reach || !e || reach->count != e->count)
        return;
    char list[LISTED * 24 + 32] = "";
    size_t count = 0, used = 0;
    double worst = 0;
    for (size_t c = 0; c < e->channels; c++) {
        double error = free_channel(q, reach, c, e);
        worst = fmax(worst, error);
        if (error > 0 && count++ < LISTED)
            used += (size_t)snprintf(list + used, sizeof list - used, "%s%zu", used ? ", " : "", c);
    }
    if (count > LISTED)
        snprintf(list + used, sizeof list - used, " and %zu more", count - LISTED);
    /* The sound channels are the evidence. */
    if (count > 0 && 2 * count <= e->channels)
        nn_test_estimate(
            q, e,
            "narrows its uint8 weights to int8, which puts channel%s %s off by up to %.3g steps",
            count > 1 ? "s" : "", list, worst);
}
