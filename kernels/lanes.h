/* What element-wise operations and reductions share: the choice of an integer kernel, and
 * scalar arithmetic. */
#ifndef NN_KERNELS_LANES_H
#define NN_KERNELS_LANES_H

#include "kernels/kernel.h"

#include <math.h>

#define NN_BYTES (NN_BIT(NN_I8) | NN_BIT(NN_U8))
#define NN_LITERT_QUANTIZED (NN_BYTES | NN_BIT(NN_I16))
#define NN_SIGNED_QUANTIZED (NN_BIT(NN_I8) | NN_BIT(NN_I16))

/* The 10 last places that the shadow allows any function, for nn_widen. */
enum { NN_FUNCTION_ROUNDINGS = 20 };

/* Whole numbers that stand for themselves. The scale of a 32-bit bias does not count. */
static inline bool nn_is_plain(const nn_tensor *t)
{
    return nn_is_integer(t) && !(nn_is_quantized(t) && nn_type_in(t->type, NN_QUANTIZED));
}

/* Whether an integer kernel for these types can take the tensor. The real lane serves the rest. */
static inline bool nn_suits_kernel(const nn_tensor *t, unsigned types)
{
    int64_t zero = t->quant.zero_point;
    float scale = nn_scale_of(t, 0);
    return nn_type_in(t->type, types) && t->quant.channels <= 1 && scale > 0 && isfinite(scale) &&
           zero >= nn_types[t->type].min && zero <= nn_types[t->type].max;
}

/* Whether the tensor has the scale that a kernel prescribes, to within 0.1%. */
static inline bool nn_has_steps(const nn_tensor *t, double scale, int64_t zero_point)
{
    return t->quant.channels <= 1 && fabs(nn_scale_of(t, 0) - scale) <= scale / 1000 &&
           t->quant.zero_point == zero_point;
}

/* LiteRT takes a scale for a power of two if its logarithm is within 0.001 of a whole number. */
static inline bool nn_is_power_of_two(float scale, int *exponent)
{
    double ratio = frexp(scale * 1.5, exponent) / 0.75;
    --*exponent;
    return ratio > 0.99930709 && ratio < 1.00069339;
}

/* What a register of the type is left with. The upper half of uint64 becomes INT64_MAX, which the
 * driver refuses. */
static inline int64_t nn_wrap_to(nn_type type, int64_t value)
{
    const nn_type_info *info = &nn_types[type];
    if (type == NN_U64 && value < 0)
        return INT64_MAX;
    if (type == NN_BOOL || info->size == 8)
        return value;
    return info->min < 0 ? nn_wrap(value, 8 * (int)info->size)
                         : (int64_t)((uint64_t)value & (uint64_t)info->max);
}

/* Two's complement arithmetic, which is defined on overflow. */
static inline int64_t nn_signed(uint64_t bits)
{
    return bits > INT64_MAX ? -(int64_t)~bits - 1 : (int64_t)bits;
}

static inline int64_t nn_wrapping_add(int64_t a, int64_t b)
{
    return nn_signed((uint64_t)a + (uint64_t)b);
}

static inline int64_t nn_wrapping_sub(int64_t a, int64_t b)
{
    return nn_signed((uint64_t)a - (uint64_t)b);
}

static inline int64_t nn_wrapping_mul(int64_t a, int64_t b)
{
    return nn_signed((uint64_t)a * (uint64_t)b);
}

/* Rounds to a count of steps. It saturates early enough for a zero point to be added. */
static inline int64_t nn_steps_away(double value)
{
    return nn_clamp_int(nn_to_int(round(value)), -((int64_t)1 << 62), (int64_t)1 << 62);
}

/* Unlike rint, this does not depend on the rounding mode. */
static inline double nn_round_even(double value)
{
    return fabs(value - trunc(value)) == 0.5 ? 2 * round(value / 2) : round(value);
}

static inline int64_t nn_steps_even(double value)
{
    return nn_steps_away(nn_round_even(value));
}

/* A rising step function of x, with every step that x's bound reaches in its own bound. */
static inline nn_real nn_stepwise(double (*step)(double), nn_real x)
{
    double value = step(x.value);
    if (x.error == 0 || !isfinite(value))
        return nn_exact(value);
    return (nn_real){value, fmax(step(x.value + x.error) - value, value - step(x.value - x.error))};
}

/* x where x >= 0, else slope * x. */
static inline nn_real nn_leak(const nn_math *math, nn_real x, nn_real slope)
{
    if (x.value >= x.error)
        return x;
    nn_real below = nn_mul(math, x, slope);
    if (x.value < -x.error)
        return below;
    /* A back end may have seen either sign. */
    return (nn_real){x.value >= 0 ? x.value : below.value, fmax(x.error, below.error)};
}

/* Whether LiteRT's optimized kernel runs, unless the XNNPACK delegate takes the operation. */
static inline bool nn_is_optimized(const nn_dialect *dialect)
{
    return dialect->algorithm == NN_ALGORITHM_OPTIMIZED ||
           dialect->algorithm == NN_ALGORITHM_XNNPACK;
}

static inline bool nn_is_xnnpack(const nn_dialect *dialect, const nn_tensor *x)
{
    return dialect->algorithm == NN_ALGORITHM_XNNPACK && nn_type_in(x->type, NN_BYTES);
}

/* For steps that keep double rounding whatever the dialect. */
static inline nn_multiplier nn_double_rounding(double real)
{
    return nn_multiplier_of(real, NN_RULE_DOUBLE, 0);
}

/* The multiplier for a ratio that is not derived as a * b / c. */
static inline nn_multiplier nn_dialect_ratio(const nn_dialect *dialect, double real)
{
    return nn_multiplier_of(real, dialect->rule, dialect->multiplier_bits);
}

/* The multiplier times 2^n. */
static inline nn_multiplier nn_shifted(nn_multiplier multiplier, int n)
{
    multiplier.real = ldexp(multiplier.real, n);
    multiplier.exponent += n;
    return multiplier;
}

#endif
