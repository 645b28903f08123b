/* Bugs in a layer's last step: its clamp, its rounding and its output scale. */
#include "base/choices.h"
#include "validate/diff/explain/causes/candidate.h"

/* A clamp that is a layer of its own, as in ONNX. Devices fuse it into the one before. */
static void test_lone_clamp(nn_search *q)
{
    const char *name = q->call.layer->source_op;
    const nn_tensor *x = &q->operands.in[0];
    if (!name || nn_choice_position("Relu|Clip|RELU|RELU6|RELU_N1_TO_1|RELU_0_TO_1", name) < 0 ||
        !x->data || nn_count(x) != q->whole->count || !q->call.inputs[0])
        return;
    /* The second node of a Clip reads what the first has clamped. */
    if (nn_is_float(q->call.inputs[0]) && nn_same_shape(&q->call.inputs[0]->shape, &x->shape))
        x = q->call.inputs[0];
    for (int keeps_lower = 0; keeps_lower < 2; keeps_lower++) {
        nn_estimate *e = nn_draft_of(q, q->sound);
        for (size_t i = 0; e && i < e->count; i++) {
            double input = nn_operand_at(q, x, nn_whole_index(q, i));
            input = e->format ? input : input / nn_scale_of(&e->like, 0) + e->zero;
            e->at[i].value = keeps_lower ? fmax(input, e->at[i].value) : input;
        }
        nn_test_estimate(q, e, keeps_lower ? "skips the upper bound of its %s" : "skips its %s",
                         name);
    }
}

void nn_propose_activation_dropped(nn_search *q)
{
    static const char *const names[] = {NULL, "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGMOID"};
    nn_variant variant = q->operands;
    nn_activation activation = variant.params.activation;
    test_lone_clamp(q);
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
    nn_estimate *e = nn_draft_of(q, estimate);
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

static void test_output_gain(nn_search *q, double gain)
{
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

/* The sound estimate, clamped where the dump ends. */
static const nn_estimate *within_dumped_range(nn_search *q)
{
    nn_estimate *e = nn_keep(q, q->sound);
    nn_bounds range = {INFINITY, -INFINITY};
    if (!e)
        return NULL;
    for (size_t i = 0; i < e->count; i++) {
        double y = nn_stored_at(q->actual, i);
        range = (nn_bounds){fmin(range.low, y), fmax(range.high, y)};
    }
    e->low = range.low;
    e->high = range.high;
    return e;
}

void nn_propose_output_scale(nn_search *q)
{
    bool is_quantized = nn_is_quantized(&q->sound->like);
    nn_activation activation = q->operands.params.activation;
    if (!(q->sound->format || is_quantized) || q->sound->count < 8)
        return;
    test_output_gain(q, nn_fit_blend(q, NULL, q->sound));
    /* Values at a bound that has moved with the scale would spoil the fit. */
    if (is_quantized && q->is_direct &&
        (activation == NN_ACTIVATION_RELU6 || activation == NN_ACTIVATION_RELU1))
        test_output_gain(q, nn_fit_blend(q, NULL, within_dumped_range(q)));
}

/* The scale and the zero point together, as when a softmax is stored in its usual encoding. */
void nn_propose_output_encoding(nn_search *q)
{
    const nn_estimate *sound = q->sound;
    nn_correlation c = {0};
    for (size_t i = 0; q->is_direct && nn_is_quantized(&sound->like) && i < sound->count; i++)
        if (nn_is_unclamped(sound, nn_stored_at(q->actual, i)))
            nn_correlate(&c, sound->at[i].value - sound->zero, nn_stored_at(q->actual, i));
    if (c.count < 16 || !(nn_correlation_of(&c) > 0.99))
        return;
    double slope = (c.count * c.xy - c.x * c.y) / (c.count * c.xx - c.x * c.x);
    double zero = round((c.y - slope * c.x) / c.count), scale = nn_scale_of(&sound->like, 0);
    nn_estimate *moved = zero != sound->zero ? nn_keep(q, sound) : NULL;
    if (!moved)
        return;
    for (size_t i = 0; i < moved->count; i++)
        moved->at[i].value += zero - sound->zero;
    moved->zero = zero;
    double gain = nn_fit_blend(q, NULL, moved);
    nn_number_pair scales = nn_told_apart(scale / gain, scale);
    nn_test_estimate(q, gain != 1 ? nn_draft_blend(q, NULL, moved, gain) : NULL,
                     "stores its output with scale %s and zero point %.0f instead of %s and %.0f",
                     scales.first, zero, scales.second, sound->zero);
}
