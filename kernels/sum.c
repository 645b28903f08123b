#include "kernels/sum.h"

#include "bf16/elementary.h"
#include "kernels/packed.h"

#include <math.h>

_Static_assert((int)NN_MAX_BLOCK_TERMS <= (int)NN_MAX_LANES, "a block waits in the lanes");

static double plus(const nn_sum *sum, double a, double b)
{
    return nn_add(sum->math, nn_exact(a), nn_exact(b)).value;
}

static size_t lane_count(const nn_sum *sum)
{
    int lanes = sum->math->order.lanes;
    return lanes > 1 && sum->math->mode != NN_MATH_SHADOW ? (size_t)lanes : 1;
}

static void clear_lanes(nn_sum *sum)
{
    for (size_t k = 0; k < lane_count(sum); k++)
        sum->lane[k] = 0;
    sum->filled = 0;
}

static void join_lanes(nn_sum *sum)
{
    size_t count = lane_count(sum);
    if (sum->math->order.tree) {
        for (size_t gap = 1; gap < count; gap *= 2)
            for (size_t k = 0; k + gap < count; k += 2 * gap)
                sum->lane[k] = plus(sum, sum->lane[k], sum->lane[k + gap]);
    } else {
        for (size_t k = 1; k < count; k++)
            sum->lane[0] = plus(sum, sum->lane[0], sum->lane[k]);
    }
    sum->total = plus(sum, sum->total, sum->lane[0]);
    clear_lanes(sum);
}

void nn_sum_start(nn_sum *sum, const nn_math *math)
{
    sum->math = math;
    sum->total = sum->magnitude = sum->inherited_error = 0;
    sum->terms = 0;
    sum->bias_is_due = false;
    sum->engine = NULL;
    clear_lanes(sum);
}

void nn_sum_start_products(nn_sum *sum, const nn_math *math)
{
    nn_sum_start(sum, math);
    sum->engine = nn_engine_adds(math) ? &math->engine : NULL;
    sum->earlier_parts = 0;
    sum->part_terms = 0;
}

static bool adds_blocks(const nn_sum *sum)
{
    return sum->engine && sum->engine->block.terms > 0;
}

/* Adds the products that still wait in a block or in the lanes. */
static void drain(nn_sum *sum)
{
    if (adds_blocks(sum)) {
        if (sum->filled > 0)
            sum->total = nn_add_block(&sum->engine->block, sum->total, sum->lane, sum->partner,
                                      (int)sum->filled);
        sum->filled = 0;
    } else if (lane_count(sum) > 1 && (sum->filled > 0 || sum->math->order.lane_accumulators)) {
        join_lanes(sum);
    }
}

static void close_part(nn_sum *sum)
{
    drain(sum);
    double part = nn_round(sum->total, sum->engine->split.partial, sum->math->rules.arithmetic);
    sum->earlier_parts = plus(sum, sum->earlier_parts, part);
    sum->total = 0;
    sum->part_terms = 0;
}

static void add_to_total(nn_sum *sum, nn_real term)
{
    sum->terms++;
    const nn_fixed_format *fixed = &sum->math->fixed_sum;
    if (fixed->width > 0) {
        sum->total = nn_to_fixed(sum->total + nn_to_fixed(term.value, fixed), fixed);
        return;
    }
    if (sum->math->mode != NN_MATH_SHADOW) {
        sum->total = plus(sum, sum->total, term.value);
        return;
    }
    /* A narrow sum drops small terms whole, and those errors do not cancel. */
    if (nn_has_likely_bounds(sum->math) && fabs(term.value) < sum->math->unit * fabs(sum->total))
        sum->inherited_error += fabs(term.value);
    sum->total += term.value;
    sum->magnitude += fabs(term.value);
    sum->inherited_error += term.error;
}

void nn_sum_bias(nn_sum *sum, nn_real bias)
{
    sum->bias = bias;
    sum->bias_is_due = !sum->math->order.bias_first;
    if (!sum->bias_is_due)
        add_to_total(sum, bias);
}

void nn_sum_add(nn_sum *sum, nn_real term)
{
    size_t lanes = lane_count(sum);
    if (lanes == 1) {
        add_to_total(sum, term);
    } else if (sum->math->order.lane_accumulators) {
        sum->lane[sum->filled] = plus(sum, sum->lane[sum->filled], term.value);
        sum->filled = (sum->filled + 1) % lanes;
    } else {
        sum->lane[sum->filled++] = term.value;
        if (sum->filled == lanes)
            join_lanes(sum);
    }
}

static inline double product_error(nn_real a, nn_real b)
{
    return a.error > 0 || b.error > 0
               ? fabs(a.value) * b.error + fabs(b.value) * a.error + a.error * b.error
               : 0;
}

static inline void multiply_on_engine(nn_sum *sum, double a, double b)
{
    if (adds_blocks(sum)) {
        sum->lane[sum->filled] = a;
        sum->partner[sum->filled++] = b;
        if (sum->filled == (size_t)sum->engine->block.terms)
            drain(sum);
    } else {
        nn_sum_add(sum, nn_exact(nn_product(sum->math, a, b)));
    }
    if (++sum->part_terms == (size_t)sum->engine->split.terms)
        close_part(sum);
}

void nn_sum_mac(nn_sum *sum, nn_real a, nn_real b)
{
    if (sum->engine)
        multiply_on_engine(sum, a.value, b.value);
    else
        nn_sum_add(sum, (nn_real){nn_product(sum->math, a.value, b.value), product_error(a, b)});
}

static const float *floats_of(nn_strip strip)
{
    return (const float *)strip.tensor->data + strip.first;
}

static void dot_in_float32(nn_sum *sum, nn_strip a, nn_strip b, size_t count)
{
    const float *x = floats_of(a), *y = floats_of(b);
    float total = (float)sum->total;
    for (size_t k = 0; k < count; k++)
        total += x[k * a.stride] * y[k * b.stride];
    sum->total = (double)total;
}

static void dot_in_shadow(nn_sum *sum, nn_strip a, nn_strip b, size_t count)
{
    const float *x = floats_of(a), *y = floats_of(b);
    double total = sum->total, magnitude = sum->magnitude;
    for (size_t k = 0; k < count; k++) {
        double product = (double)x[k * a.stride] * (double)y[k * b.stride];
        total += product;
        magnitude += fabs(product);
    }
    sum->total = total;
    sum->magnitude = magnitude;
    sum->terms += count;
}

enum { READ_AT_ONCE = 64 };

/* Values of any type, with the switch on it outside the loop. */
static void read_strip(nn_strip strip, size_t done, size_t count, nn_real *values)
{
    const nn_tensor *t = strip.tensor;
    size_t first = strip.first + done * strip.stride;
    bool has_one_scale =
        t->quant.channels == 0 ||
        (t->quant.axis == 0 &&
         nn_channel_of(t, first) == nn_channel_of(t, first + (count - 1) * strip.stride));
    if (t->type == NN_SHADOW) {
        for (size_t k = 0; k < count; k++)
            values[k] = ((const nn_real *)t->data)[first + k * strip.stride];
    } else if (nn_is_integer(t) && has_one_scale) {
        size_t channel = nn_channel_of(t, first);
        double scale = nn_scale_of(t, channel), zero = nn_zero_point_of(t, channel);
        for (size_t k = 0; k < count; k++)
            values[k] = nn_exact(((double)nn_int_at(t, first + k * strip.stride) - zero) * scale);
    } else {
        for (size_t k = 0; k < count; k++)
            values[k] = nn_real_at(t, first + k * strip.stride);
    }
}

/* An ONNX layer dequantizes its own weights, which leaves them with a bound too. */
static void dot_of_shadows(nn_sum *sum, nn_strip a, nn_strip b, size_t count)
{
    double total = sum->total, magnitude = sum->magnitude, error = sum->inherited_error;
    for (size_t done = 0; done < count; done += READ_AT_ONCE) {
        nn_real xs[READ_AT_ONCE], ys[READ_AT_ONCE];
        size_t size = count - done < READ_AT_ONCE ? count - done : READ_AT_ONCE;
        read_strip(a, done, size, xs);
        read_strip(b, done, size, ys);
        for (size_t k = 0; k < size; k++) {
            total += xs[k].value * ys[k].value;
            magnitude += fabs(xs[k].value * ys[k].value);
            error += product_error(xs[k], ys[k]);
        }
    }
    sum->total = total;
    sum->magnitude = magnitude;
    sum->inherited_error = error;
    sum->terms += count;
}

static void dot_of_unpacked(nn_sum *sum, nn_strip a, nn_strip b, size_t count)
{
    bool is_simple =
        count > 0 && a.tensor->type == NN_F32 && b.tensor->type == NN_F32 && lane_count(sum) == 1;
    if (is_simple && sum->engine) {
        const float *x = floats_of(a), *y = floats_of(b);
        for (size_t k = 0; k < count; k++)
            multiply_on_engine(sum, x[k * a.stride], y[k * b.stride]);
    } else if (is_simple && sum->math->mode == NN_MATH_FLOAT32) {
        dot_in_float32(sum, a, b, count);
    } else if (is_simple && sum->math->mode == NN_MATH_SHADOW) {
        dot_in_shadow(sum, a, b, count);
    } else if (sum->math->mode == NN_MATH_SHADOW && !sum->engine) {
        dot_of_shadows(sum, a, b, count);
    } else {
        for (size_t k = 0; k < count; k++)
            nn_sum_mac(sum, nn_real_at(a.tensor, a.first + k * a.stride),
                       nn_real_at(b.tensor, b.first + k * b.stride));
    }
}

void nn_sum_settle(nn_sum *sum)
{
    sum->total = isnan(sum->total) ? NAN : sum->total;
    sum->inherited_error = !isfinite(sum->magnitude)     ? 0
                           : isnan(sum->inherited_error) ? NAN
                                                         : sum->inherited_error;
    sum->magnitude = isnan(sum->magnitude) ? NAN : sum->magnitude;
}

static void dot_of_packed(nn_sum *sum, nn_strip a, nn_strip b, size_t count)
{
    float weights[READ_AT_ONCE];
    const nn_tensor part = {NN_F32, .data = weights};
    for (size_t done = 0; done < count; done += READ_AT_ONCE) {
        size_t size = count - done < READ_AT_ONCE ? count - done : READ_AT_ONCE;
        nn_unpack_weights(b.tensor->data, b.first + done, size, weights);
        dot_of_unpacked(sum, (nn_strip){a.tensor, a.first + done * a.stride, a.stride},
                        (nn_strip){&part, 0, 1}, size);
    }
    if (sum->math->mode == NN_MATH_SHADOW)
        nn_sum_settle(sum);
}

void nn_sum_dot(nn_sum *sum, nn_strip a, nn_strip b, size_t count)
{
    if (b.tensor->type == NN_PACKED && b.stride == 1)
        dot_of_packed(sum, a, b, count);
    else
        dot_of_unpacked(sum, a, b, count);
}

void nn_sum_skip(nn_sum *sum, size_t count)
{
    size_t lanes = lane_count(sum);
    sum->terms += count;
    for (size_t k = 0; sum->engine && k < count; k++)
        multiply_on_engine(sum, 0, 0);
    if (lanes == 1 || sum->engine)
        return;
    size_t position = sum->filled + count;
    if (position >= lanes && !sum->math->order.lane_accumulators)
        join_lanes(sum);
    sum->filled = position % lanes;
}

double nn_sum_bound(const nn_math *math, size_t terms, double magnitude)
{
    /* (1 + u)^n - 1 is below exp(n * u) - 1, and that is below x * (1 + x) for a small x. */
    double x = ((double)terms + 1) * math->unit;
    /* With terms of one sign the deviation is a quarter of the root, and this is 8 of those. */
    if (nn_has_likely_bounds(math))
        x = fmin(x, 2 * sqrt((double)terms) * math->unit);
    double growth = x < 0.01 ? x * (1 + x) : nn_expm1_64(fmin(x, 700));
    return growth * magnitude + (double)terms * math->floor;
}

nn_real nn_sum_total(nn_sum *sum)
{
    drain(sum);
    if (sum->engine && sum->engine->split.terms > 0) {
        close_part(sum);
        sum->total = sum->earlier_parts;
    }
    /* A fused sum can underflow to -0, which padding would change. So it counts as +0. */
    if (sum->math->mode == NN_MATH_FUSED)
        sum->total += 0.0;
    if (sum->bias_is_due)
        add_to_total(sum, sum->bias);
    sum->bias_is_due = false;
    if (sum->math->mode != NN_MATH_SHADOW)
        return nn_exact(sum->total);
    double bound = nn_sum_bound(sum->math, sum->terms, sum->magnitude + sum->inherited_error);
    return (nn_real){sum->total, bound + sum->inherited_error};
}
