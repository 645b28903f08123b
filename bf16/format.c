#include "bf16/format.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

enum { F64_FRACTION_BITS = 52, F64_BIAS = 1023 };
#define F64_FRACTION_MASK ((UINT64_C(1) << F64_FRACTION_BITS) - 1)
#define F64_EXPONENT_MASK (UINT64_C(0x7ff) << F64_FRACTION_BITS)

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double power_of_two(int n)
{
    return n > -F64_BIAS ? double_of((uint64_t)(n + F64_BIAS) << F64_FRACTION_BITS) : ldexp(1, n);
}

static int exponent_bias(nn_format format)
{
    return 1 - nn_least_exponent(format);
}

static int max_exponent(nn_format format)
{
    return exponent_bias(format) + !nn_has_infinity(format);
}

static bool has_nan(nn_format format)
{
    return !((int)format & NN_NO_NAN);
}

double nn_unit_roundoff(nn_format format, nn_rounding rounding)
{
    bool is_nearest = rounding == NN_NEAREST_EVEN || rounding == NN_NEAREST_AWAY;
    return power_of_two(-nn_fraction_bits(format) - (is_nearest ? 1 : 0));
}

double nn_smallest_normal(nn_format format)
{
    return power_of_two(nn_least_exponent(format));
}

double nn_largest_finite(nn_format format)
{
    int last_is_nan = !nn_has_infinity(format) && has_nan(format);
    return (2 - power_of_two(last_is_nan - nn_fraction_bits(format))) *
           power_of_two(max_exponent(format));
}

static double past_the_range(nn_format format)
{
    return nn_has_infinity(format) ? (double)INFINITY
           : has_nan(format)       ? (double)NAN
                                   : nn_largest_finite(format);
}

/* Whether a magnitude of `kept` whole units and `rest` goes up to the next unit. */
static bool rounds_up(nn_rounding rounding, bool negative, uint64_t kept, uint64_t rest,
                      uint64_t half)
{
    switch (rounding) {
    case NN_NEAREST_EVEN: return rest > half || (rest == half && (kept & 1));
    case NN_NEAREST_AWAY: return rest >= half;
    case NN_DOWNWARD: return negative && rest > 0;
    case NN_TO_ODD: return rest > 0 && !(kept & 1);
    default: return false;
    }
}

double nn_round(double value, nn_format format, nn_rounding rounding)
{
    uint64_t bits = bits_of(value), significand = bits & F64_FRACTION_MASK;
    if (format == NN_FORMAT_F64)
        return value;
    if ((bits & F64_EXPONENT_MASK) == F64_EXPONENT_MASK)
        return significand ? value : copysign(past_the_range(format), value);

    int exponent = (int)((bits & F64_EXPONENT_MASK) >> F64_FRACTION_BITS) - F64_BIAS;
    if (exponent == -F64_BIAS)
        exponent++;
    else
        significand |= F64_FRACTION_MASK + 1;

    /* Subnormals all share the last place of the smallest normal number. */
    int last_place = (exponent > nn_least_exponent(format) ? exponent : nn_least_exponent(format)) -
                     nn_fraction_bits(format);
    int dropped = last_place - (exponent - F64_FRACTION_BITS);
    dropped = dropped < 62 ? dropped : 62;

    bool negative = bits >> 63;
    uint64_t unit = UINT64_C(1) << dropped, kept = significand >> dropped;
    if (dropped > 0 && rounds_up(rounding, negative, kept, significand & (unit - 1), unit / 2))
        kept++;

    double magnitude = (double)(int64_t)kept * power_of_two(last_place);
    if (exponent >= max_exponent(format) && magnitude > nn_largest_finite(format)) {
        bool stops = rounding == NN_TOWARD_ZERO || (rounding == NN_DOWNWARD && !negative);
        magnitude = stops ? nn_largest_finite(format) : past_the_range(format);
    }
    return negative ? -magnitude : magnitude;
}

double nn_round_to_whole(double value, nn_rounding rounding)
{
    double away = round(value), cut = trunc(value);
    switch (rounding) {
    case NN_NEAREST_EVEN: return fabs(away - value) == 0.5 ? 2 * round(value / 2) : away;
    case NN_NEAREST_AWAY: return away;
    case NN_DOWNWARD: return floor(value);
    case NN_TO_ODD: return cut == value ? cut : 2 * floor(value / 2) + 1;
    default: return cut;
    }
}

double nn_add_to_odd(double a, double b)
{
    double sum = a + b, b_part = sum - a;
    double lost = (a - (sum - b_part)) + (b - b_part);
    uint64_t bits = bits_of(sum);
    if (!isfinite(sum) || lost == 0 || (bits & 1))
        return sum;
    return double_of((lost > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

static inline double value_of_word(uint32_t word, nn_format format)
{
    int fraction_bits = nn_fraction_bits(format), all_ones = (1 << nn_exponent_bits(format)) - 1;
    uint64_t sign = (uint64_t)(word >> (fraction_bits + nn_exponent_bits(format))) << 63;
    uint64_t fraction = word & ((1U << fraction_bits) - 1);
    int field = (int)(word >> fraction_bits) & all_ones;

    if (field == 0) {
        double unit = power_of_two(nn_least_exponent(format) - fraction_bits);
        return double_of(sign | bits_of((double)(int64_t)fraction * unit));
    }
    bool is_special = field == all_ones && has_nan(format) &&
                      (nn_has_infinity(format) || fraction == (1U << fraction_bits) - 1);
    int exponent = is_special ? 0x7ff : field - exponent_bias(format) + F64_BIAS;
    return double_of(sign | (uint64_t)exponent << F64_FRACTION_BITS |
                     fraction << (F64_FRACTION_BITS - fraction_bits));
}

static inline uint32_t word_of_value(double value, nn_format format)
{
    int fraction_bits = nn_fraction_bits(format), all_ones = (1 << nn_exponent_bits(format)) - 1;
    uint64_t bits = bits_of(value);
    uint32_t sign = (uint32_t)(bits >> 63) << (fraction_bits + nn_exponent_bits(format));
    uint32_t fraction =
        (uint32_t)((bits & F64_FRACTION_MASK) >> (F64_FRACTION_BITS - fraction_bits));
    int exponent = (int)((bits & F64_EXPONENT_MASK) >> F64_FRACTION_BITS) - F64_BIAS;

    if (exponent < nn_least_exponent(format))
        return sign |
               (uint32_t)(fabs(value) * power_of_two(fraction_bits - nn_least_exponent(format)));
    if (exponent <= max_exponent(format))
        return sign | (uint32_t)(exponent + exponent_bias(format)) << fraction_bits | fraction;
    if (!nn_has_infinity(format))
        fraction = (1U << fraction_bits) - 1;
    else if (!isnan(value))
        fraction = 0;
    else if (fraction == 0) /* the payload was all in the dropped bits */
        fraction = 1U << (fraction_bits - 1);
    return sign | (uint32_t)all_ones << fraction_bits | fraction;
}

double nn_f32_value(uint32_t word)
{
    return value_of_word(word, NN_FORMAT_F32);
}

double nn_f16_value(uint16_t word)
{
    return value_of_word(word, NN_FORMAT_F16);
}

double nn_bf16_value(uint16_t word)
{
    return value_of_word(word, NN_FORMAT_BF16);
}

uint32_t nn_f32_word(double value)
{
    return word_of_value(value, NN_FORMAT_F32);
}

uint16_t nn_f16_word(double value)
{
    return (uint16_t)word_of_value(value, NN_FORMAT_F16);
}

uint16_t nn_bf16_word(double value)
{
    return (uint16_t)word_of_value(value, NN_FORMAT_BF16);
}

double nn_value_of_word(uint32_t word, nn_format format)
{
    return value_of_word(word, format);
}

uint32_t nn_word_of_value(double value, nn_format format)
{
    return word_of_value(value, format);
}
