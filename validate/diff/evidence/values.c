/* An estimate's values, one by one. */
#include "validate/diff/evidence/values.h"

#include <string.h>

nn_bounds nn_stored_bounds(const nn_tensor *tensor, nn_activation activation)
{
    nn_bounds bounds = nn_activation_bounds(activation);
    if (!nn_is_integer(tensor))
        return bounds;
    double scale = nn_scale_of(tensor, 0), zero = nn_zero_point_of(tensor, 0);
    double min = (double)nn_types[tensor->type].min, max = (double)nn_types[tensor->type].max;
    return (nn_bounds){fmin(fmax(bounds.low / scale + zero, min), max),
                       fmax(fmin(bounds.high / scale + zero, max), min)};
}

static nn_format stored_format(nn_type type, const nn_method *method)
{
    switch (type) {
    case NN_F16: return NN_FORMAT_F16;
    case NN_BF16: return NN_FORMAT_BF16;
    case NN_F64: return NN_FORMAT_F64;
    case NN_F32: return nn_precision_of(method);
    default: return NN_FORMAT_UNSET;
    }
}

static void convert_to_steps(nn_estimate *e)
{
    for (size_t i = 0; i < e->count; i++) {
        size_t channel = nn_channel_of(&e->like, i);
        double scale = nn_scale_of(&e->like, channel);
        e->at[i] = (nn_real){e->at[i].value / scale + nn_zero_point_of(&e->like, channel),
                             e->at[i].error / scale};
    }
}

nn_status nn_estimate_from(const nn_tensor *values, const nn_tensor *like, const nn_method *method,
                           nn_arena *arena, nn_error *error, nn_estimate *e)
{
    nn_bounds bounds = nn_stored_bounds(like, NN_ACTIVATION_NONE);
    *e = (nn_estimate){.like = {like->type, values->shape, like->quant},
                       .low = bounds.low,
                       .high = bounds.high,
                       .zero = nn_is_integer(like) ? nn_zero_point_of(like, 0) : 0,
                       .format = stored_format(like->type, method),
                       .rounding = method->profile->real.results};
    e->count = nn_types[like->type].size > 0 ? nn_count(&e->like) : 0;
    e->channels = e->count > 0 ? nn_last_dim(&e->like) : 1;
    if (values->type == NN_SHADOW) {
        e->at = values->data;
        if (nn_is_integer(like))
            convert_to_steps(e);
        return NN_OK;
    }
    e->at = nn_arena_alloc_raw(arena, e->count, sizeof *e->at);
    for (size_t i = 0; e->at && i < e->count; i++)
        e->at[i] = nn_exact(nn_stored_at(values, i));
    return e->at ? NN_OK : nn_out_of_memory(error);
}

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

static double excess_of_special(const nn_estimate *e, size_t i, double expected, double actual)
{
    if (isnan(expected)) /* a clamp may swallow it */
        return isnan(actual) || (isfinite(actual) && (actual == e->low || actual == e->high))
                   ? 0
                   : INFINITY;
    /* Where float16 runs out and the model's own float32 does not, that is a finding. */
    bool has_own_range = e->like.type != NN_F32 || nn_exponent_bits(e->format) >= 8;
    bool overflows = fabs(expected) + e->at[i].error >= nn_largest_finite(e->format);
    return has_own_range && overflows && !isfinite(actual) && !(actual * expected < 0) ? 0
                                                                                       : INFINITY;
}

double nn_excess(const nn_estimate *e, size_t i, double actual)
{
    double expected = nn_clamped_at(e, i);
    if (actual == expected)
        return 0;
    if (!e->format) /* no format says what code NaN gets */
        return isnan(expected) ? 0 : fmax(fabs(actual - expected) - 0.5, 0);
    if (!isfinite(expected) || !isfinite(actual))
        return excess_of_special(e, i, expected, actual);
    if (fabs(actual) < 0x1p-148 && fabs(expected) - e->at[i].error < nn_smallest_normal(e->format))
        return 0; /* flushed */
    /* XNNPACK's sigmoid flushes two of its intermediate values. */
    if (fabs(actual - expected) < 0x1p-125 && e->format != NN_FORMAT_F64)
        return 0;
    /* What the device rounded may lie in a higher binade than the exact result. */
    double rounded = fmax(fabs(expected), fmin(fabs(actual), fabs(expected) + e->at[i].error));
    return fmax(fabs(actual - expected) - nn_last_rounding(e, rounded), 0);
}

bool nn_is_outside_slow(const nn_estimate *e, size_t i, double actual)
{
    double gap = fabs(actual - e->at[i].value);
    if ((e->is_whole && isfinite(actual) && actual != floor(actual)) ||
        (e->near_jump > 0 && isfinite(e->at[i].error) && gap > e->near_jump &&
         gap < e->at[i].error - e->near_jump))
        return true;
    /* The bound of a result that is not finite says nothing. */
    double bound = isfinite(e->at[i].value) && !isnan(e->at[i].error) ? e->at[i].error : 0;
    /* A clamp comes after the error, and takes it up. A device's bound may be part of a step off.
     */
    double overshoot = bound > 0 ? fabs(e->at[i].value - nn_clamped_at(e, i)) : 0;
    if (overshoot > 0)
        bound = fmax(bound - overshoot, fmin(bound, e->format ? 0 : 0.45));
    return nn_excess(e, i, actual) > bound;
}

double nn_typical_at(const nn_estimate *e, size_t i)
{
    const nn_typical_error *t = &e->typical;
    if (t->of_bound == 0 && t->of_result == 0 && !t->by_channel)
        return e->at[i].error;
    return (t->by_row ? t->by_row[i / e->channels] : t->of_bound) * e->at[i].error +
           t->of_result * fabs(e->at[i].value - e->zero) +
           (t->by_channel ? t->by_channel[i % e->channels] : 0);
}

double nn_peak_of(const nn_estimate *e)
{
    double peak = 0;
    for (size_t i = 0; i < e->count; i++) {
        double size = fabs(nn_clamped_at(e, i) - e->zero);
        peak = size > peak && isfinite(size) ? size : peak;
    }
    return peak;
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
