/* SQRT (x), RSQRT (x) = 1 / sqrt(x) and SQUARE (x). Quantized roots take a negative x for 0. */
#include "kernels/elementwise/unary.h"
#include "quant/fixed_point.h"

static nn_real real_sqrt(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)params;
    nn_real root = nn_sqrt(math, x);
    /* Vector kernels refine an estimate, which is not correctly rounded. */
    return nn_widen(math, root, NN_FUNCTION_ROUNDINGS, root.value);
}

/* LiteRT truncates here, where every other kernel rounds. */
static int64_t truncated_sqrt(const nn_unary_kernel *k, int64_t x)
{
    return x > 0 ? nn_steps_away(truncf(sqrtf(k->x_scale * (float)x) / k->y_scale)) : 0;
}

static nn_status plan_sqrt(nn_setup *s, nn_unary_kernel *k)
{
    (void)s;
    k->map = truncated_sqrt;
    return NN_OK;
}

const nn_op nn_op_sqrt = {
    .name = "SQRT",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "LiteRT's kernel, which truncates, in int8 and int16; otherwise the real "
                      "result, rounded once",
    NN_UNARY(real_sqrt, .quantized = NN_SIGNED_QUANTIZED, .plan = plan_sqrt),
};

static nn_real real_rsqrt(const nn_math *math, const nn_params *params, nn_real x)
{
    return nn_div(math, nn_exact(1), real_sqrt(math, params, x));
}

static int64_t fixed_rsqrt(const nn_unary_kernel *k, int64_t x)
{
    if (x <= 0)
        return INT32_MAX;
    nn_multiplier inverse_root = nn_shifted(nn_fixed_inverse_sqrt(x), 20);
    return nn_scale(nn_scale(1, &inverse_root), &k->main);
}

static nn_status plan_rsqrt(nn_setup *s, nn_unary_kernel *k)
{
    if (k->type == NN_I16)
        return nn_unary_plan_table(s, k);
    double ratio = 1.0 / (sqrtf(k->x_scale) * k->y_scale);
    k->main = nn_shifted(nn_dialect_ratio(nn_dialect_for(s), ratio), -20);
    k->map = fixed_rsqrt;
    return NN_OK;
}

const nn_op nn_op_rsqrt = {
    .name = "RSQRT",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "LiteRT's kernel in int8 and int16; otherwise the real result, rounded once",
    NN_UNARY(real_rsqrt, .quantized = NN_SIGNED_QUANTIZED, .plan = plan_rsqrt),
};

static nn_real real_square(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)params;
    return nn_mul(math, x, x);
}

static int64_t plain_square(const nn_unary_kernel *k, int64_t x)
{
    return nn_wrap_to(k->type, nn_wrapping_mul(x, x));
}

const nn_op nn_op_square = {
    .name = "SQUARE",
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the real result, rounded once",
    NN_UNARY(real_square, plain_square),
};
