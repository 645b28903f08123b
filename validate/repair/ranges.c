#include "validate/repair/ranges.h"

#include "interp/requantize.h"
#include "validate/compare/compare.h"

#include <string.h>

/* A bin is a float's exponent and the first four bits of its fraction, from 2^-24 on. */
enum { BIN_SHIFT = 19, FIRST_BIN = (127 - 24) << 4 };

static const double enough_values = 5e4;

/* Later values will pass the extremes of a few. A normal tail falls by e in each 1/z^2 of the
 * extreme at z deviations, and z^2 is about 2 ln(count) - 3. The expected error of clipping and of
 * 8-bit rounding is then least with that much more room for each factor of e that `count` is short.
 * Real tails are taken to be no thinner than a tenth. */
static double room_after(double count)
{
    double tail = fmax(0.1, 1 / fmax(4, 2 * log(count) - 3));
    return count >= 1 ? 1 + tail * fmax(0, log(enough_values / count)) : 1;
}

static size_t bin_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    int bin = (int)(bits >> BIN_SHIFT & 0xfff) - FIRST_BIN;
    return (size_t)(bin < 0              ? 0
                    : bin < NN_HALF_BINS ? bin
                                         : NN_HALF_BINS - 1) +
           (bits >> 31) * NN_HALF_BINS;
}

static double middle_of(size_t bin)
{
    uint32_t bits = (uint32_t)(bin % NN_HALF_BINS + FIRST_BIN) << BIN_SHIFT | 1U << (BIN_SHIFT - 1);
    float value;
    memcpy(&value, &bits, sizeof value);
    return bin < NN_HALF_BINS ? value : -value;
}

void nn_forget_inputs(nn_study *s)
{
    for (size_t id = 0; id < s->graph->value_count; id++) {
        nn_seen *seen = &s->values[id].seen;
        seen->count = 0;
        for (size_t c = 0; c < seen->channels; c++)
            seen->sums[c] = seen->lows[c] = seen->highs[c] = 0;
        if (seen->bins)
            memset(seen->bins, 0, NN_BINS * sizeof *seen->bins);
    }
}

/* A last axis whose length varies holds no channels. */
static nn_status make_room(nn_study *s, nn_seen *seen, size_t channels)
{
    if (!seen->bins) {
        seen->channels = channels;
        NN_NEW(s->arena, s->error, seen->lows, channels);
        NN_NEW(s->arena, s->error, seen->highs, channels);
        NN_NEW(s->arena, s->error, seen->sums, channels);
        NN_NEW(s->arena, s->error, seen->bins, NN_BINS);
    }
    for (; seen->channels != channels && seen->channels > 1; seen->channels--) {
        seen->lows[0] = fminf(seen->lows[0], seen->lows[seen->channels - 1]);
        seen->highs[0] = fmaxf(seen->highs[0], seen->highs[seen->channels - 1]);
        channels = 0;
    }
    return NN_OK;
}

static nn_status observe_value(nn_study *s, int id, const float *factors, const nn_runner *floating,
                               nn_arena *scratch)
{
    nn_studied_value *v = &s->values[id];
    const nn_tensor *given = nn_runner_tensor(floating, v->floating);
    nn_tensor reals, t;
    if (!given->data || !nn_is_float(given) || nn_count(given) == 0)
        return NN_OK;
    NN_TRY(nn_real_copy(given, NN_F32, &reals, scratch, s->error));
    NN_TRY(nn_in_layout_of(&nn_plan_graph(s->plans.floating)->values[v->floating],
                           &s->graph->values[id], &reals, &t, scratch, s->error));
    NN_TRY(make_room(s, &v->seen, nn_last_dim(&t)));
    nn_seen seen = v->seen;
    float edge = v->may_be_masked ? (float)NN_MASK_EDGE : -INFINITY;
    const float *values = t.data;
    for (size_t row = 0, count = nn_count(&t); row < count; row += seen.channels)
        for (size_t c = 0; c < seen.channels; c++) {
            float value = values[row + c];
            if (!(value > edge && value < INFINITY))
                continue;
            seen.lows[c] = value < seen.lows[c] ? value : seen.lows[c];
            seen.highs[c] = value > seen.highs[c] ? value : seen.highs[c];
            seen.sums[c] += value;
            seen.bins[bin_of(factors ? value * factors[c] : value)]++;
        }
    v->seen.count += (double)nn_count(&t);
    return NN_OK;
}

static bool meets_weights(const nn_study *s, int id)
{
    nn_layer_list readers = nn_readers_of(&s->index, id);
    for (size_t i = 0; i < readers.count; i++)
        if (s->layers[readers.at[i]].weights)
            return true;
    return false;
}

nn_status nn_observe_input(nn_study *s, const nn_recipe *recipe, const nn_runner *floating,
                           nn_arena *scratch)
{
    for (int id = 0; (size_t)id < s->graph->value_count; id++)
        if (s->values[id].floating >= 0 && (s->values[id].is_coded || meets_weights(s, id)))
            NN_TRY(observe_value(s, id, recipe->values[id].factors, floating, scratch));
    return NN_OK;
}

nn_tensor nn_steps_for(const nn_study *s, nn_type type, nn_bounds range, bool is_symmetric)
{
    double min = (double)nn_types[type].min, max = (double)nn_types[type].max,
           centre = (min + max + 1) / 2;
    double low = fmin(range.low, 0), high = fmax(range.high, 0);
    double scale = is_symmetric ? fmax(-low, high) / (max - centre) : (high - low) / (max - min);
    scale = scale > 0x1p-100 ? fmin(scale, 0x1p120) : 1;
    if (s->has_powers_of_two)
        scale = exp2(ceil(log2(scale)));
    double zero = is_symmetric ? centre : fmin(max, round(min - low / scale));
    return (nn_tensor){type, .quant = {(float)scale, (int32_t)zero}};
}

/* .tflite files have no zero point in 16 bits. */
static nn_tensor own_steps_for(const nn_study *s, int id, nn_bounds range)
{
    nn_type type = nn_old_steps(s, id)->type;
    return nn_steps_for(s, type, range, s->is_symmetric || (type == NN_I16 && !s->is_onnx));
}

nn_tensor nn_chosen_steps(const nn_study *s, const nn_recipe *recipe, int id)
{
    nn_bounds range = recipe->values[id].range;
    const nn_tensor *old = nn_old_steps(s, id);
    return nn_has_width(range) ? own_steps_for(s, id, range)
                               : (nn_tensor){old->type, .quant = old->quant};
}

nn_bounds nn_span_of(const nn_tensor *t)
{
    return (nn_bounds){((double)nn_types[t->type].min - t->quant.zero_point) * t->quant.scale,
                       ((double)nn_types[t->type].max - t->quant.zero_point) * t->quant.scale};
}

nn_bounds nn_extremes(const nn_study *s, const nn_recipe *recipe, const nn_ties *ties, int id,
                      double headroom)
{
    nn_bounds reached = {0, 0};
    double most_squares = 0;
    for (int v = ties->first[id]; v >= 0; v = ties->next[v]) {
        const nn_seen *seen = &s->values[v].seen;
        const float *factors = recipe->values[v].factors;
        double squares = 0;
        for (size_t c = 0; c < seen->channels; c++) {
            double factor = factors ? factors[c] : 1,
                   peak = factor * fmaxf(-seen->lows[c], seen->highs[c]);
            reached.low = fmin(reached.low, factor * seen->lows[c]);
            reached.high = fmax(reached.high, factor * seen->highs[c]);
            squares += peak * peak * seen->count / (double)seen->channels;
        }
        most_squares = fmax(most_squares, squares);
    }
    /* Narrow channels say little about the extreme, and count for less. */
    double peak = fmax(-reached.low, reached.high);
    headroom *= peak > 0 ? room_after(most_squares / (peak * peak)) : 1;
    nn_bounds range = {reached.low * headroom, reached.high * headroom};
    for (int v = ties->first[id]; v >= 0; v = ties->next[v]) {
        nn_bounds clamp = s->values[v].clamp;
        range.low = clamp.low <= reached.low ? fmax(range.low, clamp.low) : range.low;
        range.high = clamp.high >= reached.high ? fmin(range.high, clamp.high) : range.high;
    }
    return range;
}

static double squared_error(const double *bins, const nn_tensor *steps)
{
    nn_bounds span = nn_span_of(steps);
    double sum = 0, rounding = (double)steps->quant.scale * steps->quant.scale / 12;
    for (size_t b = 0; b < NN_BINS; b++) {
        if (bins[b] == 0)
            continue;
        double x = middle_of(b), beyond = x > span.high  ? x - span.high
                                          : x < span.low ? span.low - x
                                                         : 0;
        sum += bins[b] * (beyond * beyond + (x * x < rounding ? x * x : rounding));
    }
    return sum;
}

/* Shrinks each end in turn, down to an eighth. */
static nn_bounds least_error(const nn_study *s, int id, const double *bins, nn_bounds extremes)
{
    enum { STEPS_IN_OCTAVE = 8, ROUNDS = 3 };
    nn_bounds best = extremes;
    double least = INFINITY;
    for (int round = 0; round < ROUNDS; round++)
        for (int k = 0; k <= 3 * STEPS_IN_OCTAVE; k++) {
            double share = exp2(-(double)k / STEPS_IN_OCTAVE);
            nn_bounds tried = {round == 1 || s->is_symmetric ? extremes.low * share : best.low,
                               round != 1 || s->is_symmetric ? extremes.high * share : best.high};
            nn_tensor steps = own_steps_for(s, id, tried);
            double error = squared_error(bins, &steps);
            best = error < least ? tried : best;
            least = fmin(least, error);
        }
    return best;
}

/* The magnitude that `beyond` values of one sign pass. */
static double magnitude_passed_by(const double *half, double beyond)
{
    size_t b = NN_HALF_BINS - 1;
    for (; b > 0 && beyond >= half[b]; b--)
        beyond -= half[b];
    return b > 0 ? middle_of(b) * (1 + 1.0 / 32) : 0;
}

nn_bounds nn_calibrate(const nn_study *s, const nn_recipe *recipe, const nn_ties *ties, int id,
                       nn_remedy remedy)
{
    const double clipped_share = 1e-5; /* the 99.999th percentile */
    nn_bounds extremes = nn_extremes(s, recipe, ties, id, 1);
    if (remedy == NN_REMEDY_RANGE_EXTREMES || !nn_has_width(extremes))
        return extremes;
    double bins[NN_BINS] = {0}, count = 0;
    for (int v = ties->first[id]; v >= 0; v = ties->next[v]) {
        count += s->values[v].seen.count;
        for (size_t b = 0; s->values[v].seen.bins && b < NN_BINS; b++)
            bins[b] += s->values[v].seen.bins[b];
    }
    if (count < enough_values)
        return extremes;
    if (remedy == NN_REMEDY_RANGE_LEAST_ERROR)
        return least_error(s, id, bins, extremes);
    return (nn_bounds){
        fmax(extremes.low, -magnitude_passed_by(bins + NN_HALF_BINS, count * clipped_share)),
        fmin(extremes.high, magnitude_passed_by(bins, count * clipped_share))};
}

bool nn_is_tied_to_pinned(const nn_study *s, const nn_ties *ties, int id)
{
    for (int v = ties->first[id]; v >= 0; v = ties->next[v])
        if (s->values[v].is_pinned)
            return true;
    return false;
}

bool nn_is_tied_to_mask(const nn_study *s, const nn_ties *ties, int id)
{
    for (int v = ties->first[id]; v >= 0; v = ties->next[v])
        if (s->values[v].is_masked)
            return true;
    return false;
}

bool nn_set_range(const nn_study *s, nn_recipe *recipe, const nn_ties *ties, int id,
                  nn_bounds range)
{
    if (!nn_is_coded(s, id) || !nn_has_width(range) || nn_is_tied_to_pinned(s, ties, id))
        return false;
    nn_tensor before = nn_chosen_steps(s, recipe, id), after = own_steps_for(s, id, range);
    for (int v = ties->first[id]; v >= 0; v = ties->next[v])
        recipe->values[v].range = range;
    return !nn_same_steps(&before, &after);
}

double nn_rounding_noise(const nn_study *s, const nn_recipe *recipe, int id)
{
    const nn_seen *seen = &s->values[id].seen;
    const float *factors = recipe->values[id].factors;
    if (!nn_is_coded(s, id) || seen->count == 0)
        return 0;
    double squares = 0;
    for (size_t c = 0; c < seen->channels; c++)
        squares += factors ? (double)factors[c] * factors[c] : 1;
    nn_tensor steps = nn_chosen_steps(s, recipe, id);
    return squared_error(seen->bins, &steps) / seen->count / (squares / (double)seen->channels);
}
