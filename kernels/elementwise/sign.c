/* ABS, NEG and LOGICAL_NOT (x). */
#include "kernels/elementwise/unary.h"

#define SIGNED_NUMBERS (NN_FLOATS | NN_QUANTIZED | NN_BIT(NN_I32) | NN_BIT(NN_I64))

static nn_real real_neg(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)math, (void)params;
    return nn_neg(x);
}

static int64_t plain_neg(const nn_unary_kernel *k, int64_t x)
{
    return nn_wrap_to(k->type, nn_wrapping_sub(0, x));
}

const nn_op nn_op_neg = {
    .name = "NEG",
    .types = SIGNED_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the real result, rounded once; LiteRT negates the stored value",
    NN_UNARY(real_neg, plain_neg),
};

static nn_real real_abs(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)math, (void)params;
    return nn_abs(x);
}

static int64_t plain_abs(const nn_unary_kernel *k, int64_t x)
{
    return x < 0 ? plain_neg(k, x) : x;
}

static int64_t rescaled_abs(const nn_unary_kernel *k, int64_t x)
{
    return nn_scale(x < 0 ? -x : x, &k->main);
}

static nn_status plan_abs(nn_setup *s, nn_unary_kernel *k)
{
    k->main = nn_dialect_multiplier(nn_dialect_for(s), k->x_scale, 1, k->y_scale);
    k->map = rescaled_abs;
    return NN_OK;
}

const nn_op nn_op_abs = {
    .name = "ABS",
    .types = SIGNED_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "LiteRT's kernel in int8 and int16; otherwise the real result, rounded once",
    NN_UNARY(real_abs, plain_abs, .quantized = NN_SIGNED_QUANTIZED, .plan = plan_abs),
};

static nn_real real_not(const nn_math *math, const nn_params *params, nn_real x)
{
    (void)math, (void)params;
    return nn_exact(x.value == 0);
}

const nn_op nn_op_logical_not = {
    .name = "LOGICAL_NOT",
    .kind = NN_MOVES,
    .types = NN_BIT(NN_BOOL),
    .family = NN_FAMILY_OTHER,
    NN_REAL_UNARY(real_not),
};
