/* MUL (a, b; activation) and PRELU (x, slope): x where x >= 0, else slope * x. */
#include "kernels/elementwise/binary.h"

static nn_real real_product(const nn_call *c, nn_real a, nn_real b)
{
    return nn_mul(c->math, a, b);
}

static int64_t plain_product(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    (void)k;
    return nn_wrapping_mul(a, b);
}

static int64_t rescaled_product(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    return nn_scale(a * b, &k->y);
}

static void plan_product(const nn_setup *s, nn_binary_kernel *k)
{
    const nn_dialect *dialect = nn_dialect_for(s);
    float sa = nn_scale_of(s->in[0], 0), sb = nn_scale_of(s->in[1], 0);
    float sy = nn_scale_of(s->out[0], 0);
    k->y = nn_dialect_multiplier(dialect, sa, sb, sy);
    bool delegated = nn_is_xnnpack(dialect, s->in[0]) && k->y.real >= 0x1p-16 && k->y.real < 256;
    if (dialect->algorithm == NN_ALGORITHM_XNNPACK && !delegated)
        k->y = nn_double_rounding(nn_derive(NN_DERIVE_FLOAT64, sa, sb, sy));
    k->combine = rescaled_product;
}

const nn_op nn_op_mul = {
    .name = "MUL",
    .types = NN_NUMBERS,
    .family = NN_FAMILY_MUL,
    NN_BINARY(real_product, plain_product, .quantized = NN_LITERT_QUANTIZED, .plan = plan_product),
};

static nn_real real_prelu(const nn_call *c, nn_real x, nn_real slope)
{
    return nn_leak(c->math, x, slope);
}

static int64_t rescaled_prelu(const nn_binary_kernel *k, int64_t x, int64_t slope)
{
    return x >= 0 ? nn_scale(x, &k->a) : nn_scale(x * slope, &k->y);
}

static void plan_prelu(const nn_setup *s, nn_binary_kernel *k)
{
    const nn_dialect *dialect = nn_dialect_for(s);
    float sx = nn_scale_of(s->in[0], 0), sy = nn_scale_of(s->out[0], 0);
    k->a = nn_dialect_multiplier(dialect, sx, 1, sy);
    k->y = nn_dialect_multiplier(dialect, sx, nn_scale_of(s->in[1], 0), sy);
    k->combine = rescaled_prelu;
}

const nn_op nn_op_prelu = {
    .name = "PRELU",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_PRELU,
    NN_BINARY(real_prelu, .quantized = NN_LITERT_QUANTIZED, .plan = plan_prelu,
              .mixes_types = true),
};
