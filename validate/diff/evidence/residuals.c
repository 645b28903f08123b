#include "validate/diff/evidence/residuals.h"

#include <string.h>

/* Standard errors that chance does not reach: once in 3 million tests, or for the worst of a few
 * thousand channels once in 100,000. */
enum { CHANCE = 5, CHANCE_IN_CHANNELS = 6 };

double nn_noise_at(uint64_t seed, uint64_t i)
{
    uint64_t z = (seed * 0x632be59bd9b4e019U + i + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-52 - 1;
}

/* A tensor, or else a decoy. */
typedef struct {
    const nn_estimate *e;
    const nn_tensor *tensor;
    nn_decoy decoy;
    double low, high; /* of the right values */
} subject;

static double value_of(const subject *s, size_t i)
{
    const nn_estimate *e = s->e;
    if (s->tensor)
        return nn_stored_at(s->tensor, i);
    double value = e->zero;
    if (s->decoy == NN_NOISE)
        value = s->low + (s->high - s->low) * (nn_noise_at(1, i) + 1) / 2;
    else if (s->decoy == NN_SHIFTED)
        value = nn_clamped_at(e, (i + 1) % e->count);
    else if (s->decoy == NN_AMPLIFIED)
        value = nn_clamped(e, e->zero + (1 + NN_DECOY_GAIN) * (e->at[i].value - e->zero));
    return e->format ? value : nearbyint(value);
}

/* Of errors r at results x. */
typedef struct {
    double count, r, x, rr, rx, xx, spread, unit;
} moments;

static void add_moments(moments *m, const moments *more)
{
    *m = (moments){m->count + more->count,   m->r + more->r,      m->x + more->x,
                   m->rr + more->rr,         m->rx + more->rx,    m->xx + more->xx,
                   m->spread + more->spread, m->unit + more->unit};
}

/* `grain` is the square of the least error that there can be, so that a few equal errors do not
 * pass for a certain one. */
static nn_residuals beyond_chance(const moments *m, double grain, double chance)
{
    nn_residuals r = {0};
    if (m->count < 1)
        return r;
    r.spread = sqrt(m->spread / m->count) / (1 + chance / sqrt(2 * m->count));
    if (m->count < 8)
        return r;
    double deviation = sqrt((fmax(m->rr - m->r * m->r / m->count, 0) + grain) / m->count);
    r.bias = fmax(fabs(m->r) - chance * deviation * sqrt(m->count), 0) / m->unit;
    double xx = m->xx - m->x * m->x / m->count, rx = m->rx - m->r * m->x / m->count;
    /* Over a few steps, the rounding's own sawtooth is a slope. So is a rounding that leans away
     * from zero, as HTP's does by up to 0.03 steps. */
    double lean = sqrt(grain * m->count) / 32;
    if (xx > 0x1p-20 * m->xx && xx > 64 * grain * m->count)
        r.gain = fmax(fabs(rx) / xx - (chance * deviation + lean) / sqrt(xx), 0);
    return r;
}

/* Flat areas repeat one value and with it one error, which must count once. */
typedef struct {
    unsigned char *seen;
    int bits;
} value_set;

static bool is_new_value(value_set *set, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    size_t hash = (size_t)((bits ^ bits >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - set->bits));
    bool is_new = !(set->seen[hash / 8] >> hash % 8 & 1);
    set->seen[hash / 8] |= (unsigned char)(1 << hash % 8);
    return is_new;
}

static void add_value(const subject *s, size_t i, value_set *set, moments *m)
{
    const nn_estimate *e = s->e;
    double v = e->at[i].value, y = value_of(s, i), typical = nn_typical_at(e, i);
    if (!(v > e->low && v < e->high && isfinite(y) && isfinite(typical)))
        return;
    /* A tie may go either way, and the QUANTIZE of a picture can consist of nothing else. */
    if ((!e->format && fabs(v - floor(v) - 0.5) < 0.01) || !is_new_value(set, v))
        return;
    /* Against the nearest code, so that right rounding adds no noise. */
    double r = y - (e->format ? v : nearbyint(v)), x = v - e->zero;
    /* In a narrow sum, a rounded bias or weight moves a whole channel. */
    double unit = e->format ? typical + nn_last_rounding(e, fabs(v))
                            : 1 + (e->typical.of_bound > 0 ? typical : 0);
    double excess = typical > 0 ? nn_excess(e, i, y) / typical : 0;
    add_moments(m, &(moments){1, r, x, r * r, r * x, x * x, excess * excess, unit});
}

static nn_status measure_together(const subject *s, nn_arena *arena, nn_error *error,
                                  nn_residuals *r)
{
    const nn_estimate *e = s->e;
    value_set set = {.bits = 10};
    moments all = {0}, *channels;
    while (set.bits < 26 && (size_t)1 << set.bits < 8 * e->count)
        set.bits++;
    NN_NEW(arena, error, set.seen, (size_t)1 << (set.bits - 3));
    NN_NEW(arena, error, channels, e->channels);
    for (size_t i = 0; i < e->count;)
        for (size_t c = 0; c < e->channels; c++, i++)
            add_value(s, i, &set, &channels[c]);

    double grain = e->format ? 0 : 1;
    for (size_t c = 0; c < e->channels; c++) {
        nn_residuals own = beyond_chance(&channels[c], grain, CHANCE_IN_CHANNELS);
        r->channel_spread = fmax(r->channel_spread, own.spread);
        r->channel_bias = fmax(r->channel_bias, own.bias);
        r->channel_gain = fmax(r->channel_gain, own.gain);
        add_moments(&all, &channels[c]);
    }
    nn_residuals whole = beyond_chance(&all, grain, CHANCE);
    r->spread = whole.spread;
    r->bias = whole.bias;
    r->gain = whole.gain;
    return NN_OK;
}

static nn_status measure_if_limited(const subject *s, const nn_accuracy *a, nn_error *error,
                                    nn_residuals *r)
{
    bool limits_means = a->bias > 0 || a->channel_bias > 0 || a->gain > 0 || a->channel_gain > 0;
    if (r->outside > 0 ||
        !(limits_means || a->spread > 0 || a->channel_spread > 0 || s->e->terms > 0))
        return NN_OK;
    nn_arena arena = {0};
    nn_status status = measure_together(s, &arena, error, r);
    nn_arena_free(&arena);
    return status;
}

static void measure_reals(const nn_estimate *e, const nn_tensor *actual, nn_evidence *out)
{
    nn_evidence m = *out;
    double peak = 0;
    for (size_t i = 0; i < e->count; i++) {
        double y = nn_stored_at(actual, i), expected = nn_clamped_at(e, i),
               gap = fabs(y - expected);
        double allowed = nn_last_rounding(e, fabs(expected)) + e->at[i].error;
        m.undefined += isnan(expected) ? 1U : 0U;
        if (isfinite(expected)) {
            peak = fabs(expected) > peak ? fabs(expected) : peak;
            m.resolution.max = allowed > m.resolution.max ? allowed : m.resolution.max;
        }
        if ((e->is_whole || e->near_jump > 0 ||
             !(gap <= allowed && e->at[i].value == expected && isfinite(expected))) &&
            y != expected && nn_is_outside(e, i, y)) {
            m.dump.outside++;
            gap = isnan(gap) ? INFINITY : gap;
        } else if (!isfinite(gap) || isinf(e->at[i].error)) {
            continue;
        }
        m.squares += gap * gap;
        if (gap > m.largest.max) {
            m.largest.max = gap;
            m.worst = i;
        }
    }
    if (e->format && peak > 0) {
        m.largest.max /= peak;
        m.resolution.max /= peak;
    }
    *out = m;
}

/* The same for integers, which need far fewer tests. */
static void measure_codes(const nn_estimate *e, const nn_tensor *actual, nn_evidence *out)
{
    nn_evidence m = *out;
    for (size_t i = 0; i < e->count; i++) {
        double y = (double)nn_int_at(actual, i), error = e->at[i].error;
        double gap = fabs(y - nn_clamped_at(e, i));
        if (isnan(gap)) {
            m.undefined++;
            continue;
        }
        m.resolution.max = 0.5 + error > m.resolution.max ? 0.5 + error : m.resolution.max;
        bool is_outside = nn_is_outside(e, i, y);
        m.dump.outside += is_outside;
        if (isinf(error) && !is_outside)
            continue;
        m.squares += gap * gap;
        if (gap > m.largest.max) {
            m.largest.max = gap;
            m.worst = i;
        }
    }
    *out = m;
}

nn_status nn_measure_residuals(const nn_estimate *e, const nn_tensor *actual,
                               const nn_accuracy *wanted, nn_error *error, nn_evidence *evidence)
{
    nn_distance none = {.is_known = true, .in_steps = !e->format};
    nn_evidence m = {.count = e->count, .largest = none, .resolution = none};
    if (nn_count(actual) != e->count) {
        *evidence =
            (nn_evidence){.count = e->count, .dump.outside = e->count + 1, .squares = INFINITY};
        return NN_OK;
    }
    if (!e->format && nn_is_integer(actual))
        measure_codes(e, actual, &m);
    else
        measure_reals(e, actual, &m);
    *evidence = m;
    return measure_if_limited(&(subject){e, actual}, wanted, error, &evidence->dump);
}

/* It stops at the first value that is outside, since one is enough. */
static void scan_decoy(const subject *s, bool *counts, size_t *outside)
{
    const nn_estimate *e = s->e;
    for (size_t i = 0; i < e->count && *outside == 0; i++) {
        double y = value_of(s, i), expected = nn_clamped_at(e, i);
        if (!isfinite(expected))
            continue;
        /* The decoy is rounded too, so it must be off by more than a whole last place and a half.
         */
        *counts = *counts || nn_excess(e, i, y) > 2 * nn_last_rounding(e, fabs(expected));
        *outside += nn_is_outside(e, i, y);
    }
    *counts = *counts || *outside > 0;
}

nn_status nn_measure_decoys(const nn_estimate *e, const nn_accuracy *wanted, nn_error *error,
                            nn_evidence *evidence)
{
    subject s = {e, .low = INFINITY, .high = -INFINITY};
    for (size_t i = 0; i < e->count; i++) {
        double value = nn_clamped_at(e, i);
        s.low = value < s.low && isfinite(value) ? value : s.low;
        s.high = value > s.high && isfinite(value) ? value : s.high;
    }
    for (s.decoy = 0; s.decoy < NN_DECOY_COUNT; s.decoy++) {
        nn_residuals *r = &evidence->decoys[s.decoy].residuals;
        scan_decoy(&s, &evidence->decoys[s.decoy].counts, &r->outside);
        if (evidence->decoys[s.decoy].counts)
            NN_TRY(measure_if_limited(&s, wanted, error, r));
    }
    return NN_OK;
}

void nn_join_evidence(nn_evidence *all, const nn_evidence *more)
{
    nn_residuals *a = &all->dump;
    const nn_residuals *b = &more->dump;
    if (all->count == 0 || (a->outside == 0 && (b->outside > 0 || b->spread > a->spread))) {
        all->output = more->output;
        all->worst = more->worst;
    }
    *a = (nn_residuals){a->outside + b->outside,
                        fmax(a->spread, b->spread),
                        fmax(a->channel_spread, b->channel_spread),
                        fmax(a->bias, b->bias),
                        fmax(a->channel_bias, b->channel_bias),
                        fmax(a->gain, b->gain),
                        fmax(a->channel_gain, b->channel_gain)};
    /* Of each decoy, the output that it is hardest to tell in. */
    for (size_t k = 0; k < NN_DECOY_COUNT; k++)
        if (more->decoys[k].counts &&
            (!all->decoys[k].counts || all->decoys[k].residuals.outside > 0))
            all->decoys[k] = more->decoys[k];
    all->count += more->count;
    all->undefined += more->undefined;
    all->squares += more->squares;
    nn_raise_distance(&all->largest, more->largest);
    nn_raise_distance(&all->resolution, more->resolution);
}
