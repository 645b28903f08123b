#include "kernels/real.h"

#include "bf16/elementary.h"
#include "bf16/fpga.h"

#include <math.h>

static nn_math_mode mode_of(const nn_real_rules *rules, nn_type type)
{
    if (type == NN_F64 || !nn_type_in(type, NN_FLOATS))
        return NN_MATH_FLOAT64;
    if (rules->adder == NN_ADDER_FPGA)
        return NN_MATH_FPGA;
    if (rules->accumulator != NN_FORMAT_F32 || rules->arithmetic != NN_NEAREST_EVEN ||
        rules->flush_subnormals || rules->reciprocal_bits != 0 || rules->root_bits != 0)
        return NN_MATH_CUSTOM;
    return rules->product == NN_FORMAT_F32   ? NN_MATH_FLOAT32
           : rules->product == NN_FORMAT_F64 ? NN_MATH_FUSED
                                             : NN_MATH_CUSTOM;
}

static nn_math math_with(const nn_profile *profile, nn_family_formats own, nn_format precision,
                         nn_type type, bool shadow)
{
    nn_math math = {
        .rules = profile->real, .order = profile->order, .quantizing = profile->integer.rounding};
    nn_real_rules *rules = &math.rules;
    if (own.product != NN_FORMAT_UNSET)
        rules->product = own.product;
    if (own.accumulator != NN_FORMAT_UNSET)
        rules->accumulator = own.accumulator;
    math.mode = shadow ? NN_MATH_SHADOW : mode_of(rules, type);
    if (precision != NN_FORMAT_UNSET)
        rules->precision = precision;
    if (type == NN_F64)
        rules->product = rules->accumulator = NN_FORMAT_F64;
    math.unit = fmax(nn_unit_roundoff(rules->product, rules->arithmetic),
                     nn_unit_roundoff(rules->accumulator, rules->arithmetic));
    math.floor = fmax(nn_smallest_normal(rules->product), nn_smallest_normal(rules->accumulator));
    return math;
}

nn_math nn_math_for(const nn_profile *profile, nn_format precision, nn_type type, bool shadow)
{
    return math_with(profile, (nn_family_formats){0}, precision, type, shadow);
}

void nn_compute_in(nn_math *math, nn_format format)
{
    math->rules.product = math->rules.accumulator = format;
    math->mode = mode_of(&math->rules, NN_F32);
}

nn_math nn_family_math(const nn_profile *profile, nn_family family, nn_format precision,
                       nn_type type, bool shadow)
{
    return math_with(profile, profile->by_family[family], precision, type, shadow);
}

void nn_use_fixed_point(nn_math *math, const nn_fixed_layer *formats, nn_family family,
                        bool is_midway)
{
    bool accumulates = family <= NN_FAMILY_BATCH_MATMUL || family == NN_FAMILY_MEAN ||
                       family == NN_FAMILY_SUM || family == NN_FAMILY_AVERAGE_POOL;
    math->mode = NN_MATH_FLOAT64;
    math->is_fixed = true;
    math->order = (nn_sum_order){.bias_first = true};
    /* Rounded to odd, a value that float32 cannot hold is still cast rightly later on. */
    math->rules.precision = NN_FORMAT_F32;
    math->rules.results = NN_TO_ODD;
    math->rules.flush_subnormals = false;
    if (accumulates)
        math->fixed_sum = formats->role[NN_FIXED_ACCUMULATOR];
    if (family == NN_FAMILY_SIGMOID)
        math->table = formats->table;
    if (family == NN_FAMILY_SOFTMAX && formats->softmax[NN_SOFTMAX_EXP].width != 0)
        math->softmax_tables = formats;
    if (!is_midway)
        math->fixed_result = formats->role[NN_FIXED_RESULT];
}

void nn_allow_losses(nn_math *math, nn_losses losses)
{
    math->losses = losses;
    if (!losses.inside || math->rules.accumulator == NN_FORMAT_F64)
        return;
    math->unit = nn_unit_roundoff(losses.inside, math->rules.arithmetic);
    math->floor = nn_smallest_normal(losses.inside);
    if (nn_has_likely_bounds(math) && !math->rules.flush_subnormals)
        math->floor *= math->unit;
}

static double flushed(const nn_math *math, double value, nn_format format)
{
    bool vanishes = math->rules.flush_subnormals && fabs(value) < nn_smallest_normal(format);
    return vanishes ? copysign(0, value) : value;
}

static double rounded_to(const nn_math *math, double value, nn_format format)
{
    return flushed(math, nn_round(value, format, math->rules.arithmetic), format);
}

/* Rounds an operation's result; or, in the shadow, adds that rounding to the error it inherits. */
static nn_real result(const nn_math *math, double value, double inherited)
{
    switch (math->mode) {
    case NN_MATH_FLOAT32:
    case NN_MATH_FUSED: return nn_exact((double)(float)value);
    case NN_MATH_FLOAT64: return nn_exact(value);
    case NN_MATH_SHADOW:
        return (nn_real){value, inherited + math->unit * (fabs(value) + inherited) + math->floor};
    default: return nn_exact(rounded_to(math, value, math->rules.accumulator));
    }
}

static uint16_t fpga_word(double value)
{
    return nn_bf16_word(nn_round(value, NN_FORMAT_BF16, NN_TOWARD_ZERO));
}

nn_real nn_add(const nn_math *math, nn_real a, nn_real b)
{
    if (math->mode == NN_MATH_FPGA)
        return nn_exact(nn_bf16_value(nn_fpga_add(fpga_word(a.value), fpga_word(b.value))));
    if (math->mode == NN_MATH_FUSED)
        return result(math, nn_add_to_odd(a.value, b.value), 0);
    nn_format format = math->rules.accumulator;
    if (math->mode == NN_MATH_CUSTOM && format != NN_FORMAT_F64)
        return result(
            math, nn_add_to_odd(flushed(math, a.value, format), flushed(math, b.value, format)), 0);
    return result(math, a.value + b.value, a.error + b.error);
}

nn_real nn_sub(const nn_math *math, nn_real a, nn_real b)
{
    /* The FPGA would read a negated zero as a number. */
    if (math->mode == NN_MATH_FPGA && fpga_word(b.value) == 0)
        return a;
    return nn_add(math, a, nn_neg(b));
}

double nn_product(const nn_math *math, double a, double b)
{
    nn_format format = math->rules.accumulator;
    switch (math->mode) {
    case NN_MATH_FLOAT32: return (double)(float)(a * b);
    case NN_MATH_FPGA: return nn_bf16_value(nn_fpga_multiply(fpga_word(a), fpga_word(b)));
    case NN_MATH_CUSTOM:
        return rounded_to(math, flushed(math, a, format) * flushed(math, b, format),
                          math->rules.product);
    default: return a * b;
    }
}

nn_real nn_mul(const nn_math *math, nn_real a, nn_real b)
{
    if (math->mode == NN_MATH_FPGA)
        return nn_exact(nn_product(math, a.value, b.value));
    if (math->mode == NN_MATH_CUSTOM)
        return result(math, nn_product(math, a.value, b.value), 0);
    double inherited = 0;
    if (a.error > 0 || b.error > 0)
        inherited = fabs(a.value) * b.error + fabs(b.value) * a.error + a.error * b.error;
    return result(math, a.value * b.value, inherited);
}

static double with_bits(double value, int bits)
{
    return nn_round(value, (nn_format)NN_FORMAT(NN_MAX_EXPONENT_BITS, bits - 1), NN_NEAREST_EVEN);
}

nn_real nn_div(const nn_math *math, nn_real a, nn_real b)
{
    /* An accumulator is divided as an integer is. */
    if (math->fixed_sum.width > 0) {
        int places = nn_fixed_fraction_bits(&math->fixed_sum);
        return nn_exact(ldexp(trunc(ldexp(a.value, places) / b.value), -places));
    }
    if (math->mode == NN_MATH_CUSTOM && math->rules.reciprocal_bits > 0)
        return result(math, a.value * with_bits(1 / b.value, math->rules.reciprocal_bits), 0);
    double value = a.value / b.value, inherited = 0, least_divisor = fabs(b.value) - b.error;
    if (a.error > 0 || b.error > 0)
        inherited =
            least_divisor > 0 ? (a.error + fabs(value) * b.error) / least_divisor : HUGE_VAL;
    /* Back ends multiply by a rounded reciprocal. */
    inherited += math->losses.quotient > 0 ? math->losses.quotient * fabs(value) : 0;
    return nn_widen(math, result(math, value, inherited), 1, value);
}

nn_real nn_sqrt(const nn_math *math, nn_real x)
{
    double value = sqrt(x.value), inherited = 0;
    if (math->mode == NN_MATH_CUSTOM && math->rules.root_bits > 0)
        value = with_bits(value, math->rules.root_bits);
    if (x.error > 0)
        inherited = fmax(value - sqrt(fmax(x.value - x.error, 0)), sqrt(x.value + x.error) - value);
    inherited += math->losses.quotient > 0 ? math->losses.quotient * value : 0;
    return result(math, value, inherited);
}

nn_real nn_neg(nn_real x)
{
    return (nn_real){-x.value, x.error};
}

nn_real nn_abs(nn_real x)
{
    return (nn_real){fabs(x.value), x.error};
}

nn_real nn_max(nn_real a, nn_real b)
{
    bool b_wins = a.value < b.value || (isnan(b.value) && !isnan(a.value));
    nn_real larger = b_wins ? b : a, smaller = b_wins ? a : b;
    if (smaller.error > larger.error)
        larger.error = fmax(larger.error, smaller.value + smaller.error - larger.value);
    return larger;
}

nn_real nn_min(nn_real a, nn_real b)
{
    return nn_neg(nn_max(nn_neg(a), nn_neg(b)));
}

nn_real nn_clamp(nn_real x, double low, double high)
{
    if (x.value < low)
        return (nn_real){low, x.error > low - x.value ? x.error - (low - x.value) : 0};
    if (x.value > high)
        return (nn_real){high, x.error > x.value - high ? x.error - (x.value - high) : 0};
    return x;
}

nn_real nn_function(const nn_math *math, nn_real x, double value, double slope)
{
    enum { ROUNDINGS_IN_10_PLACES = 20 };
    double moved = x.error + math->unit * fabs(x.value);
    double inherited = moved > 0 && slope != 0 ? fabs(slope) * moved : 0;
    /* A 16-bit function is worked out more finely and rounded, or has Vulkan's 3 last places. */
    double roundings = nn_has_likely_bounds(math) ? 6 : ROUNDINGS_IN_10_PLACES;
    return nn_widen(math, result(math, value, inherited), roundings - 1, value);
}

nn_real nn_widen(const nn_math *math, nn_real x, double roundings, double magnitude)
{
    if (math->mode == NN_MATH_SHADOW)
        x.error += roundings * math->unit * fabs(magnitude);
    return x;
}

nn_real nn_exp(const nn_math *math, nn_real x)
{
    double value = nn_exp64(x.value);
    nn_real y = nn_function(math, x, value, x.error > 0 ? nn_exp64(x.value + x.error) : value);
    /* A table for softmax ends at -10, as LiteRT's does, and holds that value or 0 beyond. Masked
     * inputs are 0 for certain. */
    if (math->losses.exponential > 0)
        y.error +=
            math->losses.exponential * value + (x.value < -10 && x.value > -1000 ? 4.54e-5 : 0);
    return y;
}

nn_real nn_log(const nn_math *math, nn_real x)
{
    return nn_function(math, x, nn_log64(x.value), 1 / fmax(x.value - x.error, 0));
}

/* The slopes below are the steepest within the argument's bound. */

nn_real nn_tanh(const nn_math *math, nn_real x)
{
    double value = nn_tanh64(x.value);
    double nearest = x.error > 0 ? nn_tanh64(fmax(fabs(x.value) - x.error, 0)) : value;
    return nn_function(math, x, value, 1 - nearest * nearest);
}

static double logistic64(double x)
{
    double tail = nn_exp64(-fabs(x));
    return (x < 0 ? tail : 1) / (1 + tail);
}

nn_real nn_logistic(const nn_math *math, nn_real x)
{
    double value = logistic64(x.value);
    double nearest = x.error > 0 ? logistic64(-fmax(fabs(x.value) - x.error, 0)) : value;
    return nn_function(math, x, value, nearest * (1 - nearest));
}

nn_bounds nn_activation_bounds(nn_activation activation)
{
    switch (activation) {
    case NN_ACTIVATION_RELU: return (nn_bounds){0, HUGE_VAL};
    case NN_ACTIVATION_RELU1: return (nn_bounds){-1, 1};
    case NN_ACTIVATION_RELU6: return (nn_bounds){0, 6};
    default: return (nn_bounds){-HUGE_VAL, HUGE_VAL};
    }
}

nn_real nn_activate(const nn_math *math, nn_real x, nn_activation activation)
{
    if (activation == NN_ACTIVATION_TANH)
        return nn_tanh(math, x);
    if (activation == NN_ACTIVATION_SIGMOID)
        return nn_logistic(math, x);
    nn_bounds bounds = nn_activation_bounds(activation);
    return nn_clamp(x, bounds.low, bounds.high);
}
