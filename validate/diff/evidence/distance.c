#include "validate/diff/evidence/distance.h"

#include <math.h>
#include <string.h>

void nn_correlate(nn_correlation *s, double x, double y)
{
    *s = (nn_correlation){s->count + 1,  s->x + x,      s->y + y,
                          s->xx + x * x, s->yy + y * y, s->xy + x * y};
}

double nn_correlation_of(const nn_correlation *s)
{
    double spreads = (s->count * s->xx - s->x * s->x) * (s->count * s->yy - s->y * s->y);
    return spreads > 0 ? (s->count * s->xy - s->x * s->y) / sqrt(spreads) : NAN;
}

bool nn_same_bits(const nn_tensor *a, const nn_tensor *b)
{
    return a->type == b->type && nn_count(a) == nn_count(b) &&
           (nn_bytes(a) == 0 || (a->data && b->data && memcmp(a->data, b->data, nn_bytes(a)) == 0));
}

/* Apart from the rest, so that it is vectorized: these tensors are most of a large dump. */
static int widest_byte_gap(const uint8_t *a, const uint8_t *b, size_t count, uint8_t sign)
{
    enum { BLOCK = 64 };
    uint8_t widest[BLOCK] = {0}, result = 0;
    for (size_t done = 0; done < count; done += BLOCK) {
        uint8_t x[BLOCK] = {0}, y[BLOCK] = {0};
        size_t size = count - done < BLOCK ? count - done : BLOCK;
        memcpy(x, a + done, size);
        memcpy(y, b + done, size);
        for (size_t i = 0; i < BLOCK; i++) {
            uint8_t p = x[i] ^ sign, q = y[i] ^ sign, gap = (uint8_t)(p > q ? p - q : q - p);
            widest[i] = gap > widest[i] ? gap : widest[i];
        }
    }
    for (size_t i = 0; i < BLOCK; i++)
        result = widest[i] > result ? widest[i] : result;
    return result;
}

nn_distance nn_distance_between(const nn_tensor *expected, const nn_tensor *actual)
{
    size_t count = nn_count(expected);
    if (count != nn_count(actual) || expected->type != actual->type || !expected->data ||
        !nn_type_in(actual->type, NN_ANY_TYPE))
        return (nn_distance){0};
    nn_distance distance = {.is_known = true, .in_steps = nn_is_integer(expected)};
    if (nn_same_bits(expected, actual))
        return distance;
    if (nn_types[actual->type].size == 1) {
        distance.max =
            widest_byte_gap(expected->data, actual->data, count, actual->type == NN_I8 ? 0x80 : 0);
        return distance;
    }
    double peak = 0;
    const float *x = expected->type == NN_F32 ? expected->data : NULL, *y = actual->data;
    for (size_t i = 0; i < count; i++) {
        double a = x ? x[i] : nn_stored_at(expected, i), b = x ? y[i] : nn_stored_at(actual, i);
        if (fabs(a - b) <= distance.max && fabs(a) <= peak)
            continue;
        double gap = a == b || (isnan(a) && isnan(b)) ? 0 : isnan(a - b) ? INFINITY : fabs(a - b);
        distance.max = gap > distance.max ? gap : distance.max;
        peak = isfinite(a) && fabs(a) > peak ? fabs(a) : peak;
    }
    if (!distance.in_steps && peak > 0)
        distance.max /= peak;
    return distance;
}

void nn_raise_distance(nn_distance *distance, nn_distance other)
{
    if (!other.is_known)
        return;
    bool is_larger = distance->in_steps == other.in_steps
                         ? other.max > distance->max
                         : other.max > 0 && (other.in_steps || distance->max == 0);
    if (!distance->is_known || is_larger)
        *distance = other;
}

double nn_noise_ratio(const nn_tensor *expected, const nn_tensor *actual)
{
    double signal = 0, noise = 0;
    if (nn_count(expected) != nn_count(actual))
        return INFINITY;
    for (size_t i = 0, count = nn_count(expected); i < count; i++) {
        double a = nn_real_at(expected, i).value, b = nn_real_at(actual, i).value;
        signal += isfinite(a) ? a * a : 0;
        if (a != b && !(isnan(a) && isnan(b)))
            noise += isfinite(a - b) ? (a - b) * (a - b) : INFINITY;
    }
    return noise > 0 ? noise / signal : 0;
}
