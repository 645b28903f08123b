/* Bugs in a layer's last step: its clamp, its rounding and its output scale. */
#include "validate/diff/explain/causes/candidate.h"

void nn_propose_activation_dropped(nn_search *q)
{
    static const char *const names[] = {NULL, "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGMOID"};
    nn_variant variant = q->operands;
    nn_activation activation = variant.params.activation;
    if (activation == NN_ACTIVATION_NONE || q->op->family == NN_FAMILY_RECURRENT)
        return;
    variant.params.activation = NN_ACTIVATION_NONE;
    nn_test_variant(q, &variant, "skips its fused %s", names[activation]);
    variant.params.activation = NN_ACTIVATION_RELU;
    if (activation == NN_ACTIVATION_RELU6)
        nn_test_variant(q, &variant, "skips the upper bound of its fused RELU6");
}

/* Nearest rounding of these values is the truncation of the estimate's. */
static nn_estimate *truncated(nn_search *q, const nn_estimate *estimate, bool toward_zero)
{
    nn_estimate *e = nn_draft(q, estimate);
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

void nn_propose_rounding_truncated(nn_search *q)
{
    if (q->op->kind == NN_MOVES || q->compares_bits ||
        !(nn_is_quantized(&q->sound->like) || q->sound->format == NN_FORMAT_F16))
        return;
    nn_test_estimate(q, truncated(q, q->sound, false), "rounds down instead of to the nearest");
    nn_test_estimate(q, truncated(q, q->sound, true),
                     "rounds toward zero instead of to the nearest");
}

void nn_propose_reduced_precision(nn_search *q)
{
    nn_variant variant = q->operands;
    variant.precision = q->actual ? nn_shown_format(q->actual) : NN_FORMAT_UNSET;
    if (variant.precision && variant.precision != q->sound->format)
        nn_test_variant(q, &variant, "computes in %s, which is not the declared precision",
                        nn_format_name(variant.precision));
}

/* Their order is not known, so only the size and the evenness of the errors tell. Far smaller ones,
 * or ones in a few values, would fit the bounds too. */
void nn_propose_narrow_sums(nn_search *q)
{
    static const nn_format formats[] = {NN_FORMAT_F16, NN_FORMAT_BF16};
    for (size_t k = 0;
         k < NN_LENGTH(formats) && q->is_direct && q->sound->format && nn_is_exact(q->accuracy);
         k++) {
        nn_accuracy narrow = *q->accuracy;
        narrow.inside = formats[k];
        narrow.channel_spread = 2;
        narrow.gain = 4 * nn_unit_roundoff(formats[k], NN_NEAREST_EVEN);
        narrow.bias = 0.25;
        /* A result that went through such a register has no more digits than that. */
        nn_format shown = q->actual->type == NN_F32 ? nn_shown_format(q->actual) : q->sound->format;
        if (shown && nn_fraction_bits(shown) <= nn_fraction_bits(formats[k]) && q->sound->terms > 0)
            nn_test_noise(q, &narrow, "kept its sums in %s", k == 0 ? "float16" : "bfloat16");
    }
}

void nn_propose_bfloat16_truncation(nn_search *q)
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
        nn_test_estimate(q, truncated(q, e, true),
                         "truncates its result to bfloat16 instead of rounding it");
        nn_test_estimate(q, truncated(q, e, false),
                         "rounds its result down to bfloat16, not to the nearest");
    }
    variant.precision = NN_FORMAT_BF16;
    profile.real.inputs = profile.real.weights = NN_TOWARD_ZERO;
    nn_estimate *e = nn_recompute(q, &variant);
    nn_test_estimate(q, e, "truncates its operands to bfloat16 instead of rounding them");
    nn_test_estimate(q, truncated(q, e, true),
                     "truncates its operands and its result to bfloat16 instead of rounding them");
}

void nn_propose_float16_overflow(nn_search *q)
{
    double largest = nn_largest_finite(NN_FORMAT_F16);
    nn_estimate *e = q->actual && q->sound->format ? nn_draft(q, q->sound) : NULL;
    size_t overflowed = 0;
    for (size_t i = 0; e && i < e->count; i++) {
        double y = nn_stored_at(q->actual, i);
        /* A sum can overflow on its way to a small result. Its bound tells its terms' magnitudes.
         */
        double reach = e->terms > 0 ? nn_magnitude_at(e, i) : 0;
        if ((isfinite(y) && fabs(y) != largest) || !nn_is_outside(e, i, y) ||
            fmax(reach, fabs(e->at[i].value)) <= largest)
            continue;
        e->at[i].error = INFINITY;
        overflowed++;
    }
    if (overflowed > 0)
        nn_test_estimate(q, e, "overflows float16, whose largest value is 65,504, in %s values",
                         nn_grouped(overflowed).text);
}

void nn_propose_output_scale(nn_search *q)
{
    bool is_real = (q->sound->format || nn_is_quantized(&q->sound->like)) && q->sound->count >= 8;
    double gain = is_real ? nn_fit_blend(q, NULL, q->sound) : NAN;
    if (!(gain > 0x1p-10))
        return;
    nn_estimate *e = nn_draft_blend(q, NULL, q->sound, gain);
    if (q->sound->format) {
        nn_test_estimate(q, e, "scales its output by %s", nn_told_apart(gain, 1).first);
        return;
    }
    double scale = nn_scale_of(&q->sound->like, 0);
    nn_number_pair scales = nn_told_apart(scale / gain, scale);
    nn_test_estimate(q, e, "stores its output with scale %s instead of %s", scales.first,
                     scales.second);
    /* The activation's bounds may have moved with the scale. */
    nn_tensor rescaled = q->sound->like;
    rescaled.quant.scale = (float)(scale / gain);
    nn_bounds bounds = nn_stored_bounds(&rescaled, q->operands.params.activation);
    if (!e || (bounds.low == e->low && bounds.high == e->high))
        return;
    e->low = bounds.low;
    e->high = bounds.high;
    nn_test_estimate(q, e, "stores its output with scale %s instead of %s", scales.first,
                     scales.second);
}
