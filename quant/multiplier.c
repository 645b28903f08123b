#include "quant/multiplier.h"

#include <math.h>
#include <stdbool.h>

/* Results stop here, so that adding a zero point or a rounding term cannot overflow. */
#define CEILING (INT64_C(1) << 61)

double nn_derive(nn_derivation derivation, float a, float b, float c)
{
    float product = a * b;
    switch (derivation) {
    case NN_DERIVE_FLOAT64: return (double)a * (double)b / (double)c;
    case NN_DERIVE_FLOAT32: return (double)(product / c);
    default: return (double)product / (double)c;
    }
}

nn_multiplier nn_multiplier_of(double real, nn_rule rule, int bits)
{
    nn_multiplier m = {.rule = rule, .bits = bits > 0 ? bits : 32};
    if (!isfinite(real))
        return m;
    m.real = real;

    int exponent;
    int64_t mantissa = (int64_t)round(frexp(real, &exponent) * 0x1p31);
    if (mantissa == INT64_C(1) << 31) {
        mantissa /= 2;
        exponent++;
    }
    if (mantissa == 0 || exponent < -31)
        return m;

    int dropped = 32 - m.bits;
    int64_t largest = (INT64_C(1) << (m.bits - 1)) - 1;
    mantissa = nn_shift_floor(mantissa + ((INT64_C(1) << dropped) >> 1), dropped);
    m.mantissa = (int32_t)(mantissa < largest ? mantissa : largest);
    m.exponent = exponent;
    return m;
}

/* A product split at a binary point: its floor, and where the rest lies in [0, 1). */
typedef struct {
    int64_t floor;
    bool half, more; /* the first bit after the point, and whether any later one is set */
} quotient;

static int64_t shift_left_saturating(int64_t value, int n)
{
    if (value == 0)
        return 0;
    if (n >= 61 || value >= CEILING >> n || value <= -(CEILING >> n))
        return value < 0 ? -CEILING : CEILING;
    return value * (INT64_C(1) << n);
}

static quotient split(int64_t value, int shift)
{
    if (shift <= 0)
        return (quotient){shift_left_saturating(value, -shift), false, false};
    uint64_t below_half = shift > 64 ? UINT64_MAX : (UINT64_C(1) << (shift - 1)) - 1;
    return (quotient){nn_shift_floor(value, shift), (nn_shift_floor(value, shift - 1) & 1) != 0,
                      ((uint64_t)value & below_half) != 0};
}

/* a * mantissa / 2^shift, exactly, though the product may need 95 bits. */
static quotient divide_product(int64_t a, int32_t mantissa, int shift)
{
    if (a >= INT32_MIN && a <= INT32_MAX)
        return split(a * mantissa, shift);

    int64_t low = (a & UINT32_MAX) * mantissa;
    int64_t high = nn_shift_floor(a, 32) * mantissa + nn_shift_floor(low, 32);
    low &= UINT32_MAX;
    if (shift > 32) {
        quotient q = split(high, shift - 32);
        q.more = q.more || low != 0;
        return q;
    }
    quotient q = split(low, shift);
    int64_t whole = shift_left_saturating(high, 32 - shift);
    q.floor = whole == CEILING || whole == -CEILING ? whole : whole + q.floor;
    return q;
}

static int64_t round_once(quotient q, nn_rule rule)
{
    switch (rule) {
    case NN_RULE_SINGLE_EVEN: return q.floor + (q.half && (q.more || (q.floor & 1)));
    case NN_RULE_SINGLE_AWAY: return q.floor + (q.half && (q.more || q.floor >= 0));
    case NN_RULE_FLOOR: return q.floor;
    case NN_RULE_TRUNCATE: return q.floor + (q.floor < 0 && (q.half || q.more));
    default: return q.floor + q.half;
    }
}

static int64_t round_twice(int64_t a, const nn_multiplier *m)
{
    int left = m->exponent > 0 ? m->exponent : 0, right = left - m->exponent;
    int64_t high = round_once(divide_product(a, m->mantissa, m->bits - 1 - left), NN_RULE_SINGLE);
    high = nn_clamp_int(high, INT32_MIN, INT32_MAX);
    if (m->rule == NN_RULE_DOUBLE)
        return nn_shift_away(high, right);
    return round_once(split(high, right), NN_RULE_SINGLE);
}

/* rint would follow the host's rounding mode. */
static double nearest_even(double value)
{
    double away = round(value);
    return fabs(away - value) == 0.5 ? 2 * round(value / 2) : away;
}

int64_t nn_scale(int64_t a, const nn_multiplier *m)
{
    double product;
    switch (m->rule) {
    case NN_RULE_DOUBLE:
    case NN_RULE_DOUBLE_UP: return round_twice(a, m);
    case NN_RULE_FLOAT32: product = nearest_even((double)((float)a * (float)m->real)); break;
    case NN_RULE_FLOAT64: product = round((double)a * m->real); break;
    default: return round_once(divide_product(a, m->mantissa, m->bits - 1 - m->exponent), m->rule);
    }
    return nn_clamp_int(nn_to_int(product), -CEILING, CEILING);
}
