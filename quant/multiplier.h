/* Scaling an integer by a real number, in each way that back ends do it.
 * The two-letter names are those of docs/numerics.md. */
#ifndef NN_QUANT_MULTIPLIER_H
#define NN_QUANT_MULTIPLIER_H

#include <stdint.h>

typedef enum {
    NN_RULE_DOUBLE,      /* DR: rounds the product ties up, then the shift ties away from zero */
    NN_RULE_DOUBLE_UP,   /* DU: the same with both ties up */
    NN_RULE_SINGLE,      /* SR: one rounding, ties up. With a 16-bit multiplier it is SH */
    NN_RULE_FLOAT32,     /* FP: a float32 product, ties to even */
    NN_RULE_FLOAT64,     /* FD: a float64 product, ties away from zero */
    NN_RULE_SINGLE_EVEN, /* one rounding, ties to even */
    NN_RULE_SINGLE_AWAY, /* one rounding, ties away from zero */
    NN_RULE_FLOOR,       /* a plain arithmetic shift */
    NN_RULE_TRUNCATE,    /* toward zero */
    NN_RULE_COUNT
} nn_rule;

/* How a * b / c is worked out from three float32 scales. */
typedef enum {
    NN_DERIVE_FLOAT64,                    /* Md */
    NN_DERIVE_FLOAT32_PRODUCT,            /* Mp */
    NN_DERIVE_FLOAT32,                    /* Mf */
    NN_DERIVE_FLOAT32_PRODUCT_PER_TENSOR, /* Mp, but Md for per-channel weights */
    NN_DERIVE_COUNT
} nn_derivation;

/* real is about mantissa * 2^(exponent - (bits - 1)). */
typedef struct {
    double real;
    int32_t mantissa;
    int exponent;
    int bits; /* of the mantissa, with its sign: 2 to 32 */
    nn_rule rule;
} nn_multiplier;

double nn_derive(nn_derivation derivation, float a, float b, float c);

/* Q(real). A `bits` of 0 means 32. A real that is not finite gives a multiplier of 0. */
nn_multiplier nn_multiplier_of(double real, nn_rule rule, int bits);

/* a * real under the multiplier's rule. It saturates instead of overflowing. */
int64_t nn_scale(int64_t a, const nn_multiplier *multiplier);

static inline int64_t nn_clamp_int(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : value > high ? high : value;
}

/* floor(a / 2^n), for any n >= 0. */
static inline int64_t nn_shift_floor(int64_t a, int n)
{
    if (n > 62)
        return a < 0 ? -1 : 0;
    return a < 0 ? ~(~a >> n) : a >> n;
}

/* R(a, n): a / 2^n to the nearest, ties away from zero; |a| < 2^62. */
static inline int64_t nn_shift_away(int64_t a, int n)
{
    if (n <= 0)
        return a;
    int64_t magnitude = (nn_shift_floor(a < 0 ? -a : a, n - 1) + 1) >> 1;
    return a < 0 ? -magnitude : magnitude;
}

/* H(a, b): the rounded high half of a doubled product of two int32 values. */
static inline int32_t nn_high_multiply(int32_t a, int32_t b)
{
    int64_t high = nn_shift_floor((int64_t)a * b + (1 << 30), 31);
    return (int32_t)nn_clamp_int(high, INT32_MIN, INT32_MAX);
}

/* The value that a two's complement register of `bits` bits, 1 to 64, is left with. */
static inline int64_t nn_wrap(int64_t value, int bits)
{
    uint64_t sign = (uint64_t)1 << (bits - 1);
    uint64_t low = (uint64_t)value & (sign - 1);
    return (uint64_t)value & sign ? -(int64_t)(sign - 1 - low) - 1 : (int64_t)low;
}

/* A conversion that is defined for every value: it truncates and saturates, and NaN gives 0. */
static inline int64_t nn_to_int(double value)
{
    if (value >= 0x1p63)
        return INT64_MAX;
    if (value <= -0x1p63)
        return INT64_MIN;
    return value == value ? (int64_t)value : 0;
}

#endif
