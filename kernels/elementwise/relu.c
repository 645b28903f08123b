/* RELU, RELU1 (-1 to 1), RELU6 and RELU_0_TO_1 clamp x.
 * LEAKY_RELU (x; alpha) is x where x >= 0, else alpha * x. */
#include "kernels/elementwise/unary.h"

static int64_t bound_in_steps(const nn_unary_kernel *k, float bound)
{
    int64_t steps = nn_steps_away(k->sample(k, bound) / k->y_scale);
    return nn_clamp_int(steps + k->y_zero, k->low, k->high);
}

/* The function's values at the two infinities are its bounds. */
static nn_status plan_clamp(nn_setup *s, nn_unary_kernel *k)
{
    k->main = nn_dialect_multiplier(nn_dialect_for(s), k->x_scale, 1, k->y_scale);
    k->low = bound_in_steps(k, -INFINITY);
    k->high = bound_in_steps(k, INFINITY);
    k->map = nn_unary_rescale;
    return NN_OK;
}

#define CLAMP(record, label, low, high)                                                            \
    static nn_real real_##record(const nn_math *math, const nn_params *params, nn_real x)          \
    {                                                                                              \
        (void)math, (void)params;                                                                  \
        return nn_clamp(x, low, high);                                                             \
    }                                                                                              \
    const nn_op nn_op_##record = {                                                                 \
        .name = (label),                                                                           \
        .types = NN_FLOATS | NN_QUANTIZED | NN_BIT(NN_I32),                                        \
        .family = NN_FAMILY_RELU,                                                                  \
        NN_UNARY(real_##record, .quantized = NN_LITERT_QUANTIZED, .plan = plan_clamp),             \
    }

CLAMP(relu, "RELU", 0, INFINITY);
CLAMP(relu1, "RELU1", -1, 1);
CLAMP(relu6, "RELU6", 0, 6);
CLAMP(relu_0_to_1, "RELU_0_TO_1", 0, 1);

static nn_real real_leaky_relu(const nn_math *math, const nn_params *params, nn_real x)
{
    return nn_leak(math, x, nn_exact(params->alpha));
}

static int64_t leak_by_magnitude(const nn_unary_kernel *k, int64_t x)
{
    if (x >= 0)
        return nn_scale(x, &k->main);
    return -nn_scale(x, &k->other);
}

static int64_t leak_by_slope(const nn_unary_kernel *k, int64_t x)
{
    return nn_scale(x, x >= 0 ? &k->main : &k->other);
}

static nn_status plan_leaky_relu(nn_setup *s, nn_unary_kernel *k)
{
    nn_dialect dialect = *nn_dialect_for(s);
    float alpha = s->params->alpha, ratio = k->x_scale / k->y_scale;
    k->map = leak_by_slope;
    if (nn_is_xnnpack(&dialect, s->in[0]) && nn_xnnpack_short_multiplier(ratio, &k->main) &&
        nn_xnnpack_short_multiplier(ratio * alpha, &k->other))
        return NN_OK;
    if (dialect.algorithm == NN_ALGORITHM_XNNPACK)
        dialect = (nn_dialect){0};

    /* Older kernels put a negative slope's sign in the multiplier, which sends ties the other way.
     */
    if (alpha < 0 && dialect.algorithm != NN_ALGORITHM_LEGACY &&
        dialect.algorithm != NN_ALGORITHM_MICRO) {
        alpha = -alpha;
        k->map = leak_by_magnitude;
    }
    k->main = nn_dialect_multiplier(&dialect, k->x_scale, 1, k->y_scale);
    k->other = nn_dialect_multiplier(&dialect, k->x_scale, alpha, k->y_scale);
    return NN_OK;
}

const nn_op nn_op_leaky_relu = {
    .name = "LEAKY_RELU",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_LEAKY_RELU,
    NN_UNARY(real_leaky_relu, .quantized = NN_LITERT_QUANTIZED, .plan = plan_leaky_relu),
};
