#include "quant/fixed_point.h"

#include <math.h>

enum { SQRT_HALF = 1518500250 }; /* in Q0.31, as are the constants below */

static int32_t saturate(int64_t a)
{
    return (int32_t)nn_clamp_int(a, INT32_MIN, INT32_MAX);
}

static int32_t times(int64_t a, int64_t b)
{
    return nn_high_multiply(saturate(a), saturate(b));
}

int nn_bit_length(uint64_t a)
{
    int bits = 0;
    for (int step = 32; step > 0; step /= 2) {
        if (a >> step) {
            a >>= step;
            bits += step;
        }
    }
    return bits + (int)a;
}

/* A positive a, shifted to have this many bits. */
static int64_t with_length(int64_t a, int bits)
{
    int excess = nn_bit_length((uint64_t)a) - bits;
    return excess > 0 ? a >> excess : a << -excess;
}

/* For t in [-1/4, 0): Taylor's series of degree 4 around -1/8. */
static int32_t exp_near_zero(int64_t t)
{
    enum { THIRD = 715827883, EXP_MINUS_EIGHTH = 1895147668 };
    int64_t x = t + (1 << 28), x2 = times(x, x), x3 = times(x2, x), x4 = times(x2, x2);
    int64_t curve = nn_shift_away(times(nn_shift_away(x4, 2) + x3, THIRD) + x2, 1);
    return saturate((int64_t)EXP_MINUS_EIGHTH + times(EXP_MINUS_EIGHTH, x + curve));
}

int32_t nn_fixed_exp(int32_t a, int fraction_bits)
{
    /* exp(-1/4), exp(-1/2), ... exp(-16) */
    static const int32_t factor[] = {1672461947, 1302514674, 790015084, 290630308,
                                     39332535,   720401,     242};
    if (a >= 0)
        return INT32_MAX;
    int64_t quarter = (int64_t)1 << (fraction_bits - 2);
    int64_t rest = (int64_t)((uint64_t)a % (uint64_t)quarter) - quarter;
    int64_t quarters = (rest - a) / quarter;
    int32_t result = exp_near_zero(rest * ((int64_t)1 << (31 - fraction_bits)));
    for (int bit = 0; bit < 7; bit++)
        if (quarters >> bit & 1)
            result = times(result, factor[bit]);
    return quarters >> 7 ? 0 : result;
}

/* 2 / (1 + a) in Q2.29, for a in [0, 1): three Newton steps from 48/17 - 32/17 * (1 + a) / 2. */
static int64_t twice_inverse(int64_t a)
{
    int64_t half = (a + ((int64_t)1 << 31)) / 2, r = 1515870810 + (int64_t)times(half, -1010580540);
    for (int step = 0; step < 3; step++)
        r += saturate(4 * (int64_t)times(r, (1 << 29) - (int64_t)times(half, r)));
    return r;
}

static int32_t inverse_of_one_plus(int64_t a)
{
    return saturate(2 * twice_inverse(a));
}

int32_t nn_fixed_reciprocal(int64_t a)
{
    return inverse_of_one_plus(with_length(a, 32) - ((int64_t)1 << 31));
}

nn_multiplier nn_fixed_inverse_sqrt(int64_t a)
{
    nn_multiplier result = {.real = 1, .mantissa = INT32_MAX, .bits = 32, .rule = NN_RULE_DOUBLE};
    if (a <= 1)
        return result;
    result.real = 1 / sqrt((double)a);
    int shift = 11;
    for (; a >= 1 << 29; shift++)
        a /= 4;
    for (; a < 1 << 27; shift--)
        a *= 4;
    int64_t half = nn_shift_away(a / 2, 1), r = 1 << 28;
    for (int step = 0; step < 5; step++) {
        int32_t cube = saturate(64 * (int64_t)times(times(r, r), r));
        r = saturate(8 * ((int64_t)times(3 << 27, r) - times(half, cube)));
    }
    int64_t mantissa = times(r, SQRT_HALF);
    result.mantissa = saturate(shift < 0 ? mantissa << -shift : mantissa);
    result.exponent = shift < 0 ? 0 : -shift;
    return result;
}

/* log(r / c) for r in [sqrt(1/2), 1) and c = 2^(-1/4), as a rational function; in Q6.25. */
static int32_t log_near_one(int64_t r)
{
    enum { CENTRE = 1805811301, N3 = 117049297, D0 = 1057819769, D2 = 127690142, F1 = 638450708 };
    int64_t mean = (r + CENTRE + 1) / 2, q = 2 * (r - CENTRE), q2 = times(q, q);
    int64_t numerator = (int64_t)times(q, r) + times(times(q, q2), N3);
    int64_t denominator = (int64_t)times(mean, D0 + q + times(D2, q2)) + times(F1, q);
    return times(nn_shift_away(numerator, 6), inverse_of_one_plus(denominator));
}

int32_t nn_fixed_log(int64_t a)
{
    enum { LOG_2 = 1488522236 };
    /* a = r * 2^(quarters / 4) / c. Of the two ways to normalize, one lands in r's range. */
    int64_t r = with_length(a, 31), quarters = 4 * (nn_bit_length((uint64_t)a) - 19) - 1;
    int64_t lowered = times(r, SQRT_HALF);
    if (lowered < 1 << 30) {
        r = 2 * lowered;
        quarters -= 2;
    }
    return saturate(2 * ((int64_t)times(quarters * (1 << 23), LOG_2) + log_near_one(r)));
}

int32_t nn_fixed_logistic(int32_t a)
{
    if (a == 0)
        return 1 << 30;
    int32_t upper = inverse_of_one_plus(nn_fixed_exp(a > 0 ? -a : a, 27));
    return a > 0 ? upper : INT32_MAX - upper;
}

int32_t nn_fixed_tanh(int32_t a)
{
    if (a == 0)
        return 0;
    int32_t upper = saturate(4 * (twice_inverse(nn_fixed_exp(a > 0 ? -a : a, 26)) - (1 << 29)));
    return a > 0 ? upper : -upper;
}
