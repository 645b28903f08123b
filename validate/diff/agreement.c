/* A dumped tensor against an estimate. */
#include "validate/diff/estimate.h"

#include <math.h>
#include <string.h>

double nn_last_rounding(const nn_estimate *e, double magnitude)
{
    if (!e->format)
        return 0.5;
    uint64_t bits;
    double binade = fmax(magnitude, nn_smallest_normal(e->format));
    memcpy(&bits, &binade, sizeof bits);
    bits &= UINT64_C(0x7ff) << 52;
    memcpy(&binade, &bits, sizeof bits);
    /* Some back ends widen a 16-bit result to float32 with its lowest bit set. */
    double widening = nn_fraction_bits(e->format) < 23 ? 0x1p-22 : 0;
    return binade * (nn_unit_roundoff(e->format, e->rounding) + widening);
}

/* How far a float is off beyond its last rounding; infinite where nothing can excuse it. */
static double float_excess(const nn_estimate *e, size_t i, double actual)
{
    double expected = nn_clamped_at(e, i);
    if (actual == expected)
        return 0;
    if (isnan(expected)) /* a clamp may swallow it */
        return isnan(actual) || (isfinite(actual) && (actual == e->low || actual == e->high))
                   ? 0
                   : INFINITY;
    if (!isfinite(expected) || !isfinite(actual)) {
        /* Where float16 runs out and the model's own float32 does not, that is a finding. */
        bool has_own_range = e->like.type != NN_F32 || nn_exponent_bits(e->format) >= 8;
        bool overflows = fabs(expected) + e->at[i].error >= nn_largest_finite(e->format);
        return has_own_range && overflows && !isfinite(actual) && !(actual * expected < 0)
                   ? 0
                   : INFINITY;
    }
    if (fabs(actual) < 0x1p-148 && fabs(expected) < nn_smallest_normal(e->format))
        return 0; /* flushed */
    double excess = fabs(actual - expected) - nn_last_rounding(e, fabs(expected));
    return excess > 0 ? excess : 0;
}

bool nn_is_outside(const nn_estimate *e, size_t i, double actual)
{
    if (!e->format)
        return fabs(actual - nn_clamped_at(e, i)) > 0.5 + e->at[i].error;
    /* The bound of a result that is not finite says nothing. */
    double bound = isfinite(e->at[i].value) && !isnan(e->at[i].error) ? e->at[i].error : 0;
    return float_excess(e, i, actual) > bound;
}

double nn_sum_noise(const nn_estimate *e, const nn_tensor *actual, double *bias)
{
    double squares = 0, sum = 0, counted = 0;
    for (size_t i = 0; i < e->count; i++) {
        double y = nn_stored_at(actual, i), r = e->at[i].value, bound = e->at[i].error;
        if (!(bound > 0 && isfinite(bound) && r > e->low && r < e->high && isfinite(y)))
            continue;
        double error = float_excess(e, i, y) / bound * (double)(e->terms + 2);
        squares += error * error;
        sum += (y < r) == (r < 0) ? error : -error;
        counted++;
    }
    *bias = counted > 0 ? fabs(sum / counted) : 0;
    return counted > 0 ? sqrt(squares / counted) : 0;
}

/* The worst-case bound is loose, so the errors must also be as small and as even as rounding's. */
static bool has_legal_noise(const nn_estimate *e, const nn_tensor *actual,
                            const nn_tensor *yardstick)
{
    double terms = (double)e->terms + 1, bias, noise = nn_sum_noise(e, actual, &bias);
    /* Flat areas repeat one error, so only channels count as independent. */
    double chance = 1 / sqrt((double)e->channels);
    double noise_limit = sqrt(1.6 * terms) * (1 + 3 * chance) * (e->quantizes_input ? 2 : 1);
    double bias_limit = e->quantizes_input || e->rounding != NN_NEAREST_EVEN
                            ? INFINITY
                            : 1 + (0.25 + 4 * chance) * sqrt(terms);
    if (noise <= noise_limit && bias <= bias_limit)
        return true;
    /* Equal terms round the same way at every step, in any back end. */
    double own_bias = 0, own_noise = yardstick ? nn_sum_noise(e, yardstick, &own_bias) : 0;
    return noise <= noise_limit + 2 * own_noise && bias <= bias_limit + 2 * own_bias;
}

/* Both means of the error, over distinct values that are neither clamped nor at a tie. */
static bool has_coarse_means(const nn_estimate *e, const nn_tensor *actual)
{
    enum { HASH_BITS = 16 };
    unsigned char seen[(1 << HASH_BITS) / 8] = {0};
    double sum = 0, outward = 0, counted = 0;
    for (size_t i = 0; i < e->count; i++) {
        double v = e->at[i].value;
        if (!(v > e->low && v < e->high) || isinf(e->at[i].error) ||
            fabs(v - floor(v) - 0.5) < 0.01)
            continue;
        uint64_t bits;
        memcpy(&bits, &v, sizeof bits);
        size_t hash =
            (size_t)((bits ^ bits >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HASH_BITS));
        if (seen[hash / 8] >> hash % 8 & 1)
            continue;
        seen[hash / 8] |= (unsigned char)(1 << hash % 8);
        double error = nn_stored_at(actual, i) - v;
        sum += error;
        outward += v < e->zero ? -error : error;
        counted++;
    }
    return fmax(fabs(sum), fabs(outward)) <= 0.25 * counted + 5 * 0.29 * sqrt(counted);
}

static double coarse_limit_at(const nn_estimate *e, size_t i)
{
    return e->coarse_limit + (e->multipliers ? fmin(e->multipliers[i % e->channels], 0.5) : 0);
}

nn_agreement nn_agree(const nn_estimate *e, const nn_tensor *actual, const nn_tensor *yardstick)
{
    nn_agreement a = {.distance = {.is_known = true, .in_steps = !e->format}};
    if (nn_count(actual) != e->count)
        return (nn_agreement){.outside = e->count, .squares = INFINITY};
    double peak = 0;
    bool is_near = nn_is_quantized(&e->like);
    for (size_t i = 0; i < e->count; i++) {
        double y = nn_stored_at(actual, i), expected = nn_clamped_at(e, i);
        double error = fabs(y - expected);
        if (isfinite(expected) && fabs(expected) > peak)
            peak = fabs(expected);
        if (nn_is_outside(e, i, y)) {
            a.outside++;
            is_near = is_near && error <= coarse_limit_at(e, i);
            error = isnan(error) ? INFINITY : error;
        } else if (!isfinite(error) || isinf(e->at[i].error)) {
            continue;
        }
        a.squares += error * error;
        if (error > a.distance.max)
            a.distance.max = error;
    }
    if (e->format && peak > 0)
        a.distance.max /= peak;
    a.is_legal = a.outside == 0 && (e->terms == 0 || has_legal_noise(e, actual, yardstick));
    a.is_coarse = a.is_legal || (is_near && (e->may_be_biased || has_coarse_means(e, actual)));
    return a;
}

bool nn_is_vacuous(const nn_estimate *e)
{
    double peak = 0, tightening = e->terms > 0 ? sqrt((double)e->terms) : 1;
    size_t finite = 0, loose = 0;
    for (size_t i = 0; i < e->count; i++)
        if (isfinite(e->at[i].value))
            peak = fmax(peak, fabs(e->at[i].value));
    for (size_t i = 0; i < e->count; i++) {
        finite += isfinite(e->at[i].value) != 0;
        loose += isfinite(e->at[i].value) && !(e->at[i].error <= tightening * peak / 8);
    }
    return e->format && peak > 0 && loose > finite / 4;
}

bool nn_needs_bits(const nn_site *site, const nn_estimate *e)
{
    const nn_real_rules *rules = &site->method.profile->real;
    double unit = rules->accumulator ? nn_unit_roundoff(rules->accumulator, rules->arithmetic) : 0;
    return e->format && (rules->adder == NN_ADDER_FPGA || (double)e->terms * unit > 0.5);
}

nn_status nn_estimate_round(const nn_estimate *e, nn_arena *arena, nn_error *error,
                            nn_tensor *rounded)
{
    nn_profile reference = nn_profile_at(0);
    nn_math math = nn_math_for(&reference, NN_FORMAT_F32, e->like.type, false);
    *rounded = e->like;
    NN_TRY(nn_tensor_alloc(rounded, arena, error));
    for (size_t i = 0; i < e->count; i++) {
        double value = nn_clamped_at(e, i);
        if (e->format)
            nn_store_real(&math, rounded, i, nn_exact(nn_round(value, e->format, e->rounding)));
        else
            nn_store_int(rounded, i, nn_to_int(nearbyint(value)));
    }
    return NN_OK;
}

nn_status nn_estimate_unrounded(const nn_estimate *e, nn_arena *arena, nn_error *error,
                                nn_tensor *unrounded)
{
    if (!e->format && !nn_is_quantized(&e->like))
        return nn_estimate_round(e, arena, error, unrounded);
    *unrounded = (nn_tensor){NN_SHADOW, e->like.shape};
    NN_TRY(nn_tensor_alloc(unrounded, arena, error));
    nn_real *values = unrounded->data;
    for (size_t i = 0; i < e->count; i++) {
        size_t c = nn_channel_of(&e->like, i);
        values[i].value = nn_clamped_at(e, i);
        if (!e->format)
            values[i].value =
                (values[i].value - nn_zero_point_of(&e->like, c)) * nn_scale_of(&e->like, c);
    }
    return NN_OK;
}
