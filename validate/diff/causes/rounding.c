/* Bugs in a layer's last step: its clamp, its rounding and its output scale. */
#include "validate/diff/inquiry.h"

#include <math.h>

void nn_propose_activation_dropped(nn_inquiry *q)
{
    static const char *const names[] = {NULL, "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGMOID"};
    nn_variant variant = q->operands;
    nn_activation activation = variant.params.activation;
    if (activation == NN_ACTIVATION_NONE || q->op->family == NN_FAMILY_RECURRENT)
        return;
    variant.params.activation = NN_ACTIVATION_NONE;
    nn_weigh_variant(q, &variant, "skips its fused %s", names[activation]);
    variant.params.activation = NN_ACTIVATION_RELU;
    if (activation == NN_ACTIVATION_RELU6)
        nn_weigh_variant(q, &variant, "skips the upper bound of its fused RELU6");
}

/* Nearest rounding of these values is the truncation of the estimate's. */
static nn_estimate *truncated(nn_inquiry *q, const nn_estimate *estimate, bool toward_zero)
{
    nn_estimate *e = nn_copy_estimate(q, estimate);
    for (size_t i = 0; e && i < e->count; i++) {
        double value = e->at[i].value;
        double half = nn_last_rounding(e, fabs(value)) * (1 - 0x1p-20);
        if (isfinite(value) && (value != 0 || !e->format))
            e->at[i].value += toward_zero && value < e->zero ? half : -half;
        /* Below a power of two the last places are finer. */
        if (nn_last_rounding(e, fabs(e->at[i].value)) < half)
            e->at[i].error += half / 2;
    }
    return e;
}

void nn_propose_rounding_truncated(nn_inquiry *q)
{
    if (q->op->kind == NN_MOVES || q->compares_bits ||
        !(nn_is_quantized(&q->sound->like) || q->sound->format == NN_FORMAT_F16))
        return;
    nn_weigh(q, truncated(q, q->sound, false), "rounds down instead of to the nearest");
    nn_weigh(q, truncated(q, q->sound, true), "rounds toward zero instead of to the nearest");
}

void nn_propose_reduced_precision(nn_inquiry *q)
{
    nn_variant variant = q->operands;
    variant.precision = q->actual ? nn_shown_format(q->actual) : NN_FORMAT_UNSET;
    if (variant.precision && variant.precision != q->sound->format)
        nn_weigh_variant(q, &variant, "computes in %s, which is not the declared precision",
                         nn_format_name(variant.precision));
}

void nn_propose_bfloat16_truncation(nn_inquiry *q)
{
    bool is_bfloat16 = q->sound->format == NN_FORMAT_BF16 ||
                       (q->actual && nn_shown_format(q->actual) == NN_FORMAT_BF16);
    if (!is_bfloat16 || q->compares_bits)
        return;
    nn_profile profile = *q->profile;
    nn_variant variant = q->operands;
    variant.profile = &profile;
    for (int wide = 0; wide < 2; wide++) {
        variant.precision = wide ? NN_FORMAT_F32 : NN_FORMAT_BF16;
        nn_estimate *e = nn_recompute(q, &variant);
        if (e)
            e->format = NN_FORMAT_BF16;
        nn_weigh(q, truncated(q, e, true),
                 "truncates its result to bfloat16 instead of rounding it");
        nn_weigh(q, truncated(q, e, false),
                 "rounds its result down to bfloat16, not to the nearest");
    }
    variant.precision = NN_FORMAT_BF16;
    profile.real.inputs = profile.real.weights = NN_TOWARD_ZERO;
    nn_estimate *e = nn_recompute(q, &variant);
    nn_weigh(q, e, "truncates its operands to bfloat16 instead of rounding them");
    nn_weigh(q, truncated(q, e, true),
             "truncates its operands and its result to bfloat16 instead of rounding them");
}

void nn_propose_float16_overflow(nn_inquiry *q)
{
    double largest = nn_largest_finite(NN_FORMAT_F16);
    nn_estimate *e = q->actual && q->sound->format ? nn_copy_estimate(q, q->sound) : NULL;
    size_t overflowed = 0;
    for (size_t i = 0; e && i < e->count; i++) {
        double y = nn_stored_at(q->actual, i);
        /* A sum can overflow on its way to a small result. Its bound tells its terms' magnitudes.
         */
        double reach = e->terms > 0 ? e->at[i].error * 0x1p24 / (double)(e->terms + 1) : 0;
        if ((isfinite(y) && fabs(y) != largest) || !nn_is_outside(e, i, y) ||
            fmax(reach, fabs(e->at[i].value)) <= largest)
            continue;
        e->at[i].error = INFINITY;
        overflowed++;
    }
    if (overflowed > 0)
        nn_weigh(q, e, "overflows float16, whose largest value is 65,504, in %s values",
                 nn_grouped(overflowed).text);
}

void nn_propose_output_scale(nn_inquiry *q)
{
    bool is_real = (q->sound->format || nn_is_quantized(&q->sound->like)) && q->sound->count >= 8;
    nn_estimate *nothing = is_real ? nn_copy_estimate(q, q->sound) : NULL;
    for (size_t i = 0; nothing && i < nothing->count; i++)
        nothing->at[i].value = nothing->zero;
    double gain = nn_fit_blend(q, nothing, q->sound);
    if (!(gain > 0x1p-10))
        return;
    nn_estimate *e = nn_blend_estimates(q, nothing, q->sound, gain);
    if (q->sound->format) {
        nn_weigh(q, e, "scales its output by %.5g", gain);
        return;
    }
    double scale = nn_scale_of(&q->sound->like, 0);
    nn_weigh(q, e, "stores its output with scale %.5g instead of %.5g", scale / gain, scale);
    /* The activation's bounds may have moved with the scale. */
    nn_tensor rescaled = q->sound->like;
    rescaled.quant.scale = (float)(scale / gain);
    nn_bounds bounds = nn_stored_bounds(&rescaled, q->operands.params.activation);
    if (!e || (bounds.low == e->low && bounds.high == e->high))
        return;
    e->low = bounds.low;
    e->high = bounds.high;
    nn_weigh(q, e, "stores its output with scale %.5g instead of %.5g", scale / gain, scale);
}
