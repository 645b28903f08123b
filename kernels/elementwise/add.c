/* ADD, SUB (a, b; activation) and SQUARED_DIFFERENCE (a, b).
 * The integer kernels widen both inputs, bring them to twice the larger scale, combine them there
 * and rescale the result. */
#include "kernels/elementwise/binary.h"
#include "kernels/ops.h"

static int64_t aligned_sum(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    int64_t widen = (int64_t)1 << k->shift;
    return k->a_factor * nn_scale(a * widen, &k->a) + k->b_factor * nn_scale(b * widen, &k->b);
}

static int64_t rescaled_sum(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    return nn_scale(aligned_sum(k, a, b), &k->y);
}

/* Returns the common scale. */
static double plan_alignment(const nn_setup *s, nn_binary_kernel *k, int shift, int b_sign)
{
    double sa = nn_scale_of(s->in[0], 0), sb = nn_scale_of(s->in[1], 0), twice = 2 * fmax(sa, sb);
    const nn_dialect *dialect = nn_dialect_for(s);
    k->a = nn_dialect_ratio(dialect, sa / twice);
    k->b = nn_dialect_ratio(dialect, sb / twice);
    k->a_factor = 1;
    k->b_factor = b_sign;
    k->shift = shift;
    return ldexp(twice, -shift);
}

/* LiteRT's optimized kernels drop the bits that an input's shift loses: after the multiplication in
 * uint8 and where one input is a repeated scalar, otherwise before it. */
static int64_t shifted_last(const nn_binary_kernel *k, int64_t x, const nn_multiplier *m)
{
    int32_t wide = (int32_t)(x * ((int64_t)1 << k->shift));
    return nn_shift_floor(nn_high_multiply(wide, m->mantissa), -m->exponent);
}

static int64_t shifted_first(const nn_binary_kernel *k, int64_t x, const nn_multiplier *m)
{
    int64_t wide = x * ((int64_t)1 << k->shift);
    return nn_high_multiply((int32_t)nn_shift_floor(wide, -m->exponent), m->mantissa);
}

static int64_t sum_shifted_last(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    return nn_scale(shifted_last(k, a, &k->a) + shifted_last(k, b, &k->b), &k->y);
}

static int64_t sum_shifted_first(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    return nn_scale(shifted_first(k, a, &k->a) + shifted_first(k, b, &k->b), &k->y);
}

/* The 8-bit vector loops also take an input that is repeated along a single run of axes. */
static bool suits_vectors(const nn_broadcaster *walk)
{
    int repeats[2] = {0};
    for (int d = 0; d < walk->rank; d++)
        for (int k = 0; k < 2; k++)
            repeats[k] += walk->stride[k][d] == 0;
    return repeats[0] <= 1 && repeats[1] <= 1;
}

static int64_t weighted_sum(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    int64_t half = (int64_t)1 << (k->shift - 1);
    return nn_shift_floor(a * k->a_factor + b * k->b_factor + half, k->shift);
}

/* XNNPACK gives each input a 21-bit weight, and rounds once. */
static bool plan_xnnpack_sum(const nn_setup *s, nn_binary_kernel *k, int b_sign)
{
    float sy = nn_scale_of(s->out[0], 0);
    float p = nn_scale_of(s->in[0], 0) / sy, q = nn_scale_of(s->in[1], 0) / sy;
    if (fminf(p, q) < 0x1p-10F || fmaxf(p, q) >= 256)
        return false;
    k->shift = 20 - ilogbf(fmaxf(p, q));
    k->a_factor = nn_steps_even(ldexp(p, k->shift));
    k->b_factor = b_sign * nn_steps_even(ldexp(q, k->shift));
    k->combine = weighted_sum;
    return true;
}

static int64_t shifted_sum(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    return nn_shift_away(a, -k->a.exponent) + k->b_factor * nn_shift_away(b, -k->b.exponent);
}

/* One input has the output's scale, and the other is shifted right. */
static bool plan_shifted_sum(const nn_setup *s, nn_binary_kernel *k, int b_sign)
{
    int a, b, y;
    if (!nn_is_power_of_two(nn_scale_of(s->in[0], 0), &a) ||
        !nn_is_power_of_two(nn_scale_of(s->in[1], 0), &b) ||
        !nn_is_power_of_two(nn_scale_of(s->out[0], 0), &y) || (a > b ? a : b) != y)
        return false;
    k->a.exponent = a - y;
    k->b.exponent = b - y;
    k->b_factor = b_sign;
    k->combine = shifted_sum;
    return true;
}

static void plan_sum(const nn_setup *s, nn_binary_kernel *k)
{
    const nn_tensor *a = s->in[0];
    const nn_dialect *dialect = nn_dialect_for(s);
    int b_sign = s->op == &nn_op_sub ? -1 : 1;
    bool wide = a->type == NN_I16;
    if (wide && (k->a_zero || k->b_zero))
        return;
    if (wide && s->params->elementwise.shifts_int16 && plan_shifted_sum(s, k, b_sign))
        return;
    if (nn_is_xnnpack(dialect, a) && plan_xnnpack_sum(s, k, b_sign))
        return;

    double common = plan_alignment(s, k, wide ? 15 : 20, b_sign);
    k->y = nn_dialect_ratio(dialect, common / nn_scale_of(s->out[0], 0));
    k->combine = rescaled_sum;
    if (nn_is_optimized(dialect) && b_sign > 0 && k->a.bits == 32 &&
        (nn_same_shape(&a->shape, &s->in[1]->shape) || (!wide && suits_vectors(&k->walk)))) {
        bool by_eights = a->type == NN_U8 || (k->walk.stride[0][0] != k->walk.stride[1][0]);
        k->vector_combine = by_eights ? sum_shifted_last : sum_shifted_first;
        k->vector_count = k->walk.dim[0] - k->walk.dim[0] % (by_eights ? 8 : 16);
    }
}

static nn_real real_sum(const nn_call *c, nn_real a, nn_real b)
{
    return nn_add(c->math, a, b);
}

static int64_t plain_sum(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    (void)k;
    return nn_wrapping_add(a, b);
}

const nn_op nn_op_add = {
    .name = "ADD",
    .types = NN_NUMBERS,
    .family = NN_FAMILY_ADD,
    NN_BINARY(real_sum, plain_sum, .quantized = NN_LITERT_QUANTIZED, .plan = plan_sum),
};

static nn_real real_difference(const nn_call *c, nn_real a, nn_real b)
{
    return nn_sub(c->math, a, b);
}

static int64_t plain_difference(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    (void)k;
    return nn_wrapping_sub(a, b);
}

const nn_op nn_op_sub = {
    .name = "SUB",
    .types = NN_NUMBERS,
    .family = NN_FAMILY_ADD,
    NN_BINARY(real_difference, plain_difference, .quantized = NN_LITERT_QUANTIZED,
              .plan = plan_sum),
};

static nn_real real_squared_difference(const nn_call *c, nn_real a, nn_real b)
{
    nn_real difference = nn_sub(c->math, a, b);
    return nn_mul(c->math, difference, difference);
}

static int64_t plain_squared_difference(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    int64_t difference = plain_difference(k, a, b);
    return nn_wrapping_mul(difference, difference);
}

static int64_t rescaled_squared_difference(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    int64_t difference = aligned_sum(k, a, b);
    return nn_scale(difference * difference, &k->y);
}

static void plan_squared_difference(const nn_setup *s, nn_binary_kernel *k)
{
    double common = plan_alignment(s, k, 7, -1);
    k->y = nn_dialect_ratio(nn_dialect_for(s), common * common / nn_scale_of(s->out[0], 0));
    k->combine = rescaled_squared_difference;
}

const nn_op nn_op_squared_difference = {
    .name = "SQUARED_DIFFERENCE",
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "LiteRT's kernel in int8; otherwise the real result, rounded once",
    NN_BINARY(real_squared_difference, plain_squared_difference, .quantized = NN_BIT(NN_I8),
              .plan = plan_squared_difference),
};
