/* Series after an exact range reduction. From <math.h> come only functions whose results are exact,
 * such as frexp and floor. Every result is within 5 last places of float64. */
#include "bf16/elementary.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define PI 3.14159265358979323846
#define TWO_OVER_ROOT_PI 1.12837916709551257390
#define ROOT_HALF 0.70710678118654752440
/* The first has 32 bits, so its product with an exponent is exact. */
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33

static const double inverse_factorial[] = {1,
                                           1,
                                           1.0 / 2,
                                           1.0 / 6,
                                           1.0 / 24,
                                           1.0 / 120,
                                           1.0 / 720,
                                           1.0 / 5040,
                                           1.0 / 40320,
                                           1.0 / 362880,
                                           1.0 / 3628800,
                                           1.0 / 39916800,
                                           1.0 / 479001600,
                                           1.0 / 6227020800,
                                           1.0 / 87178291200,
                                           1.0 / 1307674368000,
                                           1.0 / 20922789888000,
                                           1.0 / 355687428096000,
                                           1.0 / 6402373705728000,
                                           1 / 121645100408832000.0};

/* The sum of z^k / (first + k * step)! for k from 0 to `last`. */
static double factorial_series(double z, int first, int step, int last)
{
    double sum = 0;
    for (int k = last; k >= 0; k--)
        sum = sum * z + inverse_factorial[first + k * step];
    return sum;
}

/* ---- Numbers of twice the precision, as unevaluated sums ---- */

typedef struct {
    double high, low;
} wide_real;

static wide_real wide_sum(double a, double b)
{
    double sum = a + b, b_part = sum - a;
    return (wide_real){sum, (a - (sum - b_part)) + (b - b_part)};
}

static double upper_half(double a)
{
    double spread = a * (0x1p27 + 1);
    return spread - (spread - a);
}

/* Dekker's product, for magnitudes far from overflow. */
static wide_real wide_product(double a, double b)
{
    double a1 = upper_half(a), a0 = a - a1, b1 = upper_half(b), b0 = b - b1, product = a * b;
    return (wide_real){product, ((a1 * b1 - product) + a1 * b0 + a0 * b1) + a0 * b0};
}

static wide_real wide_times(wide_real a, wide_real b)
{
    wide_real product = wide_product(a.high, b.high);
    return wide_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

static wide_real wide_plus(wide_real a, wide_real b)
{
    wide_real sum = wide_sum(a.high, b.high);
    return wide_sum(sum.high, sum.low + (a.low + b.low));
}

/* ---- Exponentials ---- */

static double wide_exp(wide_real x)
{
    if (isnan(x.high))
        return x.high;
    if (x.high > 710)
        return INFINITY;
    if (x.high < -746)
        return 0;
    int k = (int)(x.high * (1 / (LN2_HIGH + LN2_LOW)) + (x.high < 0 ? -0.5 : 0.5));
    double r = (x.high - k * LN2_HIGH) + (x.low - k * LN2_LOW);
    return ldexp(1 + (r + r * r * factorial_series(r, 2, 1, 11)), k);
}

double nn_exp64(double x)
{
    return wide_exp((wide_real){x, 0});
}

double nn_expm1_64(double x)
{
    if (x == 0)
        return x;
    return fabs(x) < 1 ? x + x * x * factorial_series(x, 2, 1, 17) : nn_exp64(x) - 1;
}

double nn_tanh64(double x)
{
    if (fabs(x) > 20)
        return copysign(1, x);
    double grown = nn_expm1_64(2 * fabs(x));
    return copysign(grown / (grown + 2), x);
}

/* ---- Logarithms and powers ---- */

/* log x to about 64 bits, for a finite x > 0. With x = m * 2^e and s = (m - 1) / (m + 1),
 * log m = 2 s + 2 s^3 / 3 + 2 s^5 / 5 + ... */
static wide_real wide_log(double x)
{
    int e;
    double m = frexp(x, &e);
    if (m < ROOT_HALF) {
        m *= 2;
        e--;
    }
    wide_real divisor = wide_sum(m, 1), s = {(m - 1) / divisor.high, 0};
    wide_real back = wide_times(s, divisor);
    s.low = ((m - 1 - back.high) - back.low) / divisor.high;

    wide_real square = wide_times(s, s);
    double tail = 0;
    for (int n = 27; n >= 5; n -= 2)
        tail = (tail + 2.0 / n) * square.high;
    wide_real factor = wide_sum(2.0 / 3, tail);
    factor.low += 0x1.5555555555555p-55; /* what 2.0 / 3 lacks */
    wide_real log_m =
        wide_plus((wide_real){2 * s.high, 2 * s.low}, wide_times(wide_times(square, s), factor));
    return wide_plus(wide_sum(e * LN2_HIGH, e * LN2_LOW), log_m);
}

double nn_log64(double x)
{
    if (x == 0)
        return -INFINITY;
    if (x < 0)
        return NAN;
    return isfinite(x) ? wide_log(x).high : x;
}

double nn_log1p64(double x)
{
    if (fabs(x) < 0x1p-54)
        return x;
    if (x <= -1 || !isfinite(x))
        return nn_log64(1 + x);
    wide_real sum = wide_sum(1, x), logarithm = wide_log(sum.high);
    return logarithm.high + (logarithm.low + sum.low / sum.high);
}

static double power_of_magnitude(double base, double exponent)
{
    if (base == 1)
        return 1;
    if (base == 0 || isinf(base) || fabs(exponent) > 0x1p70)
        return (base > 1) == (exponent > 0) ? INFINITY : 0;
    return wide_exp(wide_times(wide_log(base), (wide_real){exponent, 0}));
}

double nn_pow64(double base, double exponent)
{
    if (exponent == 0 || base == 1)
        return 1;
    if (isnan(base) || isnan(exponent))
        return base + exponent;
    /* Small whole powers are common, and must be exact where they can be. */
    if (exponent == 1)
        return base;
    if (exponent == 2)
        return base * base;
    bool whole = floor(exponent) == exponent;
    if (base < 0 && isfinite(base) && !whole)
        return NAN;
    bool odd = whole && floor(exponent / 2) != exponent / 2;
    double magnitude = power_of_magnitude(fabs(base), exponent);
    return odd ? copysign(magnitude, base) : magnitude;
}

/* ---- Sine and cosine ---- */

/* The binary digits of 2 / pi, after 64 zeros. */
static const uint32_t two_over_pi[] = {
    0,          0,          0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041,
    0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e,
    0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b,
    0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d,
    0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b6bab};

static uint32_t digits_from(int bit)
{
    uint64_t pair = (uint64_t)two_over_pi[bit / 32] << 32 | two_over_pi[bit / 32 + 1];
    return (uint32_t)(pair >> (32 - bit % 32));
}

/* Payne and Hanek's reduction of a finite x > pi / 4: x = (quadrant + 4 n) * pi / 2 + the result.
 * Only 192 digits of 2 / pi matter, since earlier ones give whole turns. */
static double reduce_angle(double x, unsigned *quadrant)
{
    enum { LIMBS = 6 };
    int e;
    uint64_t m = (uint64_t)(frexp(x, &e) * 0x1p53);
    uint32_t turns[LIMBS] = {0}; /* the fraction of a turn, least significant limb first */
    for (int half = 0; half < 2; half++) {
        uint64_t factor = (uint32_t)(m >> (32 * half)), carry = 0;
        for (int i = 0; i + half < LIMBS; i++) {
            carry += factor * digits_from(64 + (e - 53) - 2 + 32 * (LIMBS - 1 - i));
            carry += turns[i + half];
            turns[i + half] = (uint32_t)carry;
            carry >>= 32;
        }
    }
    bool past_half = turns[LIMBS - 1] >> 29 & 1;
    *quadrant = (turns[LIMBS - 1] >> 30) + past_half;
    double fraction = 0;
    for (int i = 0; i < LIMBS; i++) {
        uint32_t limb = past_half ? ~turns[i] : turns[i];
        fraction = fraction * 0x1p-32 + (i == LIMBS - 1 ? limb & 0x3fffffff : limb);
    }
    return (past_half ? -fraction : fraction) * (0x1p-31 * PI);
}

/* sin(x + quarters * pi / 2), for x >= 0. */
static double turned_sine(double x, unsigned quarters)
{
    if (!isfinite(x))
        return x - x;
    unsigned quadrant = 0;
    double r = x > PI / 4 ? reduce_angle(x, &quadrant) : x, z = -r * r;
    quadrant += quarters;
    double value = quadrant & 1 ? 1 + z * factorial_series(z, 2, 2, 8)
                                : r + r * z * factorial_series(z, 3, 2, 8);
    return quadrant & 2 ? -value : value;
}

double nn_sin64(double x)
{
    return turned_sine(fabs(x), signbit(x) ? 2 : 0);
}

double nn_cos64(double x)
{
    return turned_sine(fabs(x), 1);
}

/* ---- The error function ---- */

/* Taylor's series, for |x| < 1. */
static double erf_near_zero(double x)
{
    double sum = 0;
    for (int n = 19; n >= 0; n--)
        sum = sum * -(x * x) + inverse_factorial[n] / (2 * n + 1);
    return TWO_OVER_ROOT_PI * sum * x;
}

/* For x >= 0.5: the trapezoidal rule, in steps of 1/2, on
 * erfc x = x / pi * exp(-x^2) * integral of exp(-t^2) / (t^2 + x^2), less the poles' share. */
static double erfc_tail(double x)
{
    static const double gaussian[] = {
        0.7788007830714049,     0.36787944117144233,    0.10539922456186433,
        0.01831563888873418,    0.0019304541362277093,  0.00012340980408667956,
        4.785117392129009e-06,  1.1253517471925912e-07, 1.6052280551856116e-09,
        1.3887943864964021e-11, 7.287724095819692e-14,  2.3195228302435696e-16,
        4.4777324417183015e-19}; /* exp(-(n / 2)^2), from n = 1 */
    if (x > 28)
        return 0;
    double sum = 0;
    for (int n = 13; n >= 1; n--)
        sum += gaussian[n - 1] / (n * n / 4.0 + x * x);
    double poles = x < 2 * PI ? 2 / nn_expm1_64(4 * PI * x) : 0;
    return (x * sum + 0.5 / x) / PI * wide_exp(wide_product(-x, x)) - poles;
}

double nn_erf64(double x)
{
    return fabs(x) < 1 ? erf_near_zero(x) : copysign(1 - erfc_tail(fabs(x)), x);
}

double nn_erfc64(double x)
{
    if (fabs(x) < 0.5)
        return 1 - erf_near_zero(x);
    return x < 0 ? 2 - erfc_tail(-x) : erfc_tail(x);
}
