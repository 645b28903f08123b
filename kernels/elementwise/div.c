/* DIV (a, b; activation), FLOOR_DIV and FLOOR_MOD (a, b), whose remainder has the sign of b.
 * That of TRUNCATE_MOD has the sign of a.
 * A plain integer divisor of 0 is an error; a quantized one saturates the result. */
#include "kernels/elementwise/binary.h"
#include "quant/fixed_point.h"

static nn_real real_quotient(const nn_call *c, nn_real a, nn_real b)
{
    return nn_div(c->math, a, b);
}

static int64_t plain_remainder(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    (void)k;
    int64_t remainder = b == 0 || b == -1 ? 0 : a % b;
    return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

static int64_t truncated_quotient(int64_t a, int64_t b)
{
    return b == 0 || b == -1 ? nn_wrapping_mul(a, b) : a / b;
}

static int64_t plain_floored_quotient(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    return truncated_quotient(a, b) - ((a < 0) != (b < 0) && plain_remainder(k, a, b) != 0);
}

static int64_t plain_quotient(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    return k->floors ? plain_floored_quotient(k, a, b) : truncated_quotient(a, b);
}

/* The dividend, shifted to fill 32 bits, times a fixed-point reciprocal. */
static int64_t rescaled_quotient(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    if (a == 0 || b == 0)
        return a * INT32_MAX;
    if (b < 0) {
        a = -a;
        b = -b;
    }
    int headroom = 31 - nn_bit_length((uint64_t)(a < 0 ? ~a : a));
    int32_t quotient =
        nn_high_multiply((int32_t)(a * ((int64_t)1 << headroom)), nn_fixed_reciprocal(b));
    nn_multiplier rest = nn_shifted(k->y, 1 - nn_bit_length((uint64_t)b) - headroom);
    return nn_scale(quotient, &rest);
}

static void plan_quotient(const nn_setup *s, nn_binary_kernel *k)
{
    double divisor = (double)nn_scale_of(s->in[1], 0) * nn_scale_of(s->out[0], 0);
    k->y = nn_dialect_ratio(nn_dialect_for(s), nn_scale_of(s->in[0], 0) / divisor);
    k->combine = rescaled_quotient;
}

const nn_op nn_op_div = {
    .name = "DIV",
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    NN_BINARY(real_quotient, plain_quotient, .divides = true, .quantized = NN_LITERT_QUANTIZED,
              .plan = plan_quotient),
};

static nn_real real_floored_quotient(const nn_call *c, nn_real a, nn_real b)
{
    return nn_stepwise(floor, nn_div(c->math, a, b));
}

const nn_op nn_op_floor_div = {
    .name = "FLOOR_DIV",
    .kind = NN_DECIDES,
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the real result, rounded once",
    NN_BINARY(real_floored_quotient, plain_floored_quotient, .divides = true),
};

static nn_real real_remainder(const nn_call *c, nn_real a, nn_real b)
{
    nn_real remainder = nn_exact(fmod(a.value, b.value));
    if (remainder.value != 0 && (remainder.value < 0) != (b.value < 0))
        remainder = nn_add(c->math, remainder, b);
    /* A back end may compute a - floor(a / b) * b, whose quotient can tip over a whole number. */
    nn_real times = real_floored_quotient(c, a, b);
    if (c->math->mode == NN_MATH_SHADOW)
        remainder.error += a.error + nn_mul(c->math, times, b).error;
    return remainder;
}

const nn_op nn_op_floor_mod = {
    .name = "FLOOR_MOD",
    .kind = NN_DECIDES,
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the real result, rounded once",
    NN_BINARY(real_remainder, plain_remainder, .divides = true),
};

static int64_t plain_truncated_remainder(const nn_binary_kernel *k, int64_t a, int64_t b)
{
    (void)k;
    return b == 0 || b == -1 ? 0 : a % b;
}

static nn_real real_truncated_remainder(const nn_call *c, nn_real a, nn_real b)
{
    nn_real size = real_remainder(c, nn_abs(a), nn_abs(b));
    return signbit(a.value) ? nn_neg(size) : size;
}

const nn_op nn_op_truncate_mod = {
    .name = "TRUNCATE_MOD",
    .kind = NN_DECIDES,
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the real result, rounded once",
    NN_BINARY(real_truncated_remainder, plain_truncated_remainder, .divides = true),
};
