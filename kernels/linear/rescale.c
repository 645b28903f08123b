/* Which multipliers turn a weighted operation's integer sums into outputs. */
#include "kernels/linear/linear.h"

static bool has_16_bit_input(const nn_setup *s)
{
    return nn_types[s->in[NN_LINEAR_X]->type].size == 2;
}

/* LiteRT runs 16-bit activations through its int8 arithmetic when the bias is int32. */
static bool sums_in_32_bits(const nn_setup *s)
{
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS];
    if (bias)
        return bias->type != NN_I64;
    if (s->params->linear.declares_int32_bias)
        return true;
    nn_algorithm algorithm = nn_dialect_for(s)->algorithm;
    return s->op->family == NN_FAMILY_FULLY_CONNECTED &&
           (algorithm == NN_ALGORITHM_OPTIMIZED || algorithm == NN_ALGORITHM_XNNPACK);
}

static bool xnnpack_declines(const nn_setup *s, const nn_linear_plan *plan)
{
    const nn_tensor *x = s->in[NN_LINEAR_X], *w = s->in[NN_LINEAR_WEIGHTS];
    if (has_16_bit_input(s) || nn_xnnpack_declines_gaps(s, plan))
        return true;
    if (s->op->family == NN_FAMILY_BATCH_MATMUL)
        return w->quant.zero_point != 0;
    return s->op->family == NN_FAMILY_DEPTHWISE_CONV && x->type == NN_U8 && w->quant.axis == 3;
}

/* LiteRT's optimized kernel, which runs what the XNNPACK delegate leaves. */
static nn_dialect undelegated_dialect(const nn_setup *s)
{
    nn_family family = s->op->family;
    bool is_uint8 = s->in[NN_LINEAR_X]->type == NN_U8;
    bool rounds_up = family != NN_FAMILY_BATCH_MATMUL && family != NN_FAMILY_DEPTHWISE_CONV;
    return (nn_dialect){.algorithm = NN_ALGORITHM_OPTIMIZED,
                        .rule = rounds_up ? NN_RULE_DOUBLE_UP : NN_RULE_DOUBLE,
                        .group = family == NN_FAMILY_TRANSPOSE_CONV && !is_uint8 ? 8 : 0};
}

static nn_dialect linear_dialect(const nn_setup *s, const nn_linear_plan *plan)
{
    nn_type sum_type = plan->sum_type;
    nn_dialect dialect = *nn_dialect_of(s->profile, s->op->family, sum_type);
    if (dialect.algorithm == NN_ALGORITHM_XNNPACK && nn_types[sum_type].size == 1 &&
        xnnpack_declines(s, plan))
        dialect = undelegated_dialect(s);
    /* LiteRT has only the reference kernel for a grouped convolution. */
    if (dialect.algorithm == NN_ALGORITHM_OPTIMIZED && dialect.rule == NN_RULE_DOUBLE_UP &&
        s->op->family == NN_FAMILY_CONV && plan->groups > 1)
        dialect.rule = NN_RULE_DOUBLE;
    if (dialect.derivation == NN_DERIVE_FLOAT32_PRODUCT_PER_TENSOR)
        dialect.derivation = s->in[NN_LINEAR_WEIGHTS]->quant.channels > 1
                                 ? NN_DERIVE_FLOAT64
                                 : NN_DERIVE_FLOAT32_PRODUCT;
    return dialect;
}

nn_status nn_plan_linear_rescale(nn_setup *s, nn_linear_plan *plan)
{
    const nn_tensor *x = s->in[NN_LINEAR_X], *w = s->in[NN_LINEAR_WEIGHTS], *y = s->out[0];
    plan->sum_type = has_16_bit_input(s) && sums_in_32_bits(s) ? NN_I8 : x->type;

    s->units = nn_count(y);

    nn_rescaler *rescaler = NULL;
    if (nn_type_in(y->type, NN_INTEGERS) && !nn_is_quantized(y)) {
        NN_TRY(nn_new_rescaler(s, 1, &rescaler));
        rescaler->multipliers[0] = nn_multiplier_of(1, NN_RULE_FLOAT64, 0);
        return NN_OK;
    }
    NN_TRY(nn_require_quantized(s, x, "the input"));
    NN_TRY(nn_require_type(s, w, NN_QUANTIZED, "the weight tensor"));
    NN_REQUIRE(s, nn_is_quantized(y), "the output has no scale");

    nn_dialect dialect = linear_dialect(s, plan);
    /* This kernel rescales the flat tensor in vectors of 16. */
    if (s->op->family == NN_FAMILY_TRANSPOSE_CONV && x->type == NN_U8 &&
        dialect.algorithm == NN_ALGORITHM_OPTIMIZED && dialect.rule == NN_RULE_DOUBLE_UP)
        plan->leftovers = nn_count(y) % 16;

    size_t grouped = plan->channels;
    if (dialect.group > 0)
        grouped -= plan->channels % (size_t)dialect.group;
    bool uniform = (w->quant.channels <= 1 && grouped == plan->channels) || nn_count(y) == 0;
    size_t count = uniform ? 1 : plan->channels;

    NN_TRY(nn_new_rescaler(s, count, &rescaler));
    nn_activation_range(&dialect, s->params->activation, y, &rescaler->low, &rescaler->high);
    for (size_t channel = 0; channel < count; channel++) {
        if (channel == grouped)
            dialect.rule = NN_RULE_DOUBLE;
        rescaler->multipliers[channel] = nn_dialect_multiplier(
            &dialect, x->quant.scale, nn_weight_scale(w, channel), y->quant.scale);
    }
    return NN_OK;
}
