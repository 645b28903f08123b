/* A few weights with other values, as after a flipped bit. Each spoils one channel, by its own
 * input times its error. They are solved for on every second value, and must predict the others. */
#include "validate/diff/explain/causes/terms.h"

#include <stdio.h>
#include <string.h>

enum { MOST_IN_A_CHANNEL = 4, MOST_FITTED = 2048, VALUES_FOR_EACH = 8 };

typedef struct {
    nn_search *q;
    const nn_terms *terms;
    size_t channel, rows;
    size_t found, at[MOST_IN_A_CHANNEL];
    double change[MOST_IN_A_CHANNEL];
} channel_fit;

static size_t element_of(const channel_fit *f, size_t row)
{
    return row * f->q->sound->channels + f->channel;
}

/* What the weights found so far add to an element. */
static double change_at(const channel_fit *f, size_t i)
{
    double change = 0;
    for (size_t n = 0; n < f->found; n++)
        change += f->change[n] * nn_term_input(f->terms, i, f->at[n]);
    return change;
}

static size_t fitted_stride(const channel_fit *f)
{
    return 2 * (f->rows / (2 * MOST_FITTED) + 1);
}

/* The change of term k that best fits what is left, and the squares that it removes. */
static double project(const channel_fit *f, size_t k, double *removed)
{
    const nn_estimate *e = f->q->sound;
    double products = 0, squares = 0;
    for (size_t row = 0; row < f->rows; row += fitted_stride(f)) {
        size_t i = element_of(f, row);
        double y = nn_stored_at(f->q->actual, i), x = nn_term_input(f->terms, i, k);
        /* Each value counts by its precision, which in floats varies widely. */
        double unit = nn_last_rounding(e, fabs(y)) + e->at[i].error;
        if (!nn_is_unclamped(e, y))
            continue;
        products += x * (y - e->at[i].value - change_at(f, i)) / (unit * unit);
        squares += x * x / (unit * unit);
    }
    *removed = squares > 0 ? products * products / squares : 0;
    return squares > 0 ? products / squares : 0;
}

/* Narrows the changes of term k that would leave every value of the channel within its bounds. */
static bool find_room(const channel_fit *f, size_t k, double *low, double *high)
{
    const nn_estimate *e = f->q->sound;
    *low = -INFINITY;
    *high = INFINITY;
    for (size_t row = 0; row < f->rows && *low <= *high; row++) {
        size_t i = element_of(f, row);
        nn_bounds gap = nn_room_at(e, i, nn_stored_at(f->q->actual, i));
        double x = nn_term_input(f->terms, i, k), done = change_at(f, i);
        if (x == 0 && (done < gap.low || done > gap.high))
            return false;
        *low = x != 0 ? fmax(*low, ((x > 0 ? gap.low : gap.high) - done) / x) : *low;
        *high = x != 0 ? fmin(*high, ((x > 0 ? gap.high : gap.low) - done) / x) : *high;
    }
    return *low <= *high && isfinite(*low) && isfinite(*high);
}

/* An error below the rounding hides from least squares, but it still leaves one term alone room. */
static bool find_only_term(channel_fit *f)
{
    size_t found = 0;
    for (size_t k = 0; k < f->terms->count && found < 2; k++) {
        double low, high;
        if (!find_room(f, k, &low, &high))
            continue;
        f->at[0] = k;
        f->change[0] = (low + high) / 2;
        found++;
    }
    f->found = found == 1;
    return found == 1;
}

static bool settle_last(channel_fit *f)
{
    double low, high;
    if (!find_room(f, f->at[f->found - 1], &low, &high))
        return false;
    f->change[f->found - 1] += (low + high) / 2;
    return true;
}

/* Orthogonal matching pursuit, with the least squares done one term at a time. */
static bool pursue_terms(channel_fit *f)
{
    enum { SWEEPS = 64 };
    while (f->found < MOST_IN_A_CHANNEL && f->rows >= 2 * VALUES_FOR_EACH * (f->found + 1)) {
        double most = 0, removed;
        size_t best = 0;
        for (size_t k = 0; k < f->terms->count; k++) {
            project(f, k, &removed);
            best = removed > most ? k : best;
            most = fmax(most, removed);
        }
        f->at[f->found] = best;
        f->change[f->found++] = 0;
        for (size_t turn = 0; turn < (f->found > 1 ? SWEEPS : 1) * f->found; turn++)
            f->change[turn % f->found] += project(f, f->at[turn % f->found], &removed);
        if (settle_last(f))
            return true;
    }
    return false;
}

static nn_wrong_weight stored_weight(const channel_fit *f, size_t n)
{
    const nn_tensor *w = &f->q->operands.in[1];
    size_t c = nn_channel_of(w, nn_term_weight_index(f->terms, f->channel, f->at[n]));
    double own = nn_term_weight(f->terms, f->channel, f->at[n]),
           scale = nn_is_integer(w) ? nn_scale_of(w, c) : 1;
    double zero = nn_is_integer(w) ? nn_zero_point_of(w, c) : 0,
           other = (own + f->change[n]) / scale + zero;
    return (nn_wrong_weight){f->channel, f->at[n], own / scale + zero,
                             nn_is_integer(w) ? round(other * 10) / 10 : other};
}

static void test_weights(nn_search *q, const nn_estimate *e, const nn_wrong_weight *weights,
                         size_t count)
{
    char list[240] = "";
    for (size_t n = 0, used = 0; n < count && n < 3; n++, used = strlen(list)) {
        nn_number_pair values = nn_told_apart(weights[n].used, weights[n].right);
        snprintf(list + used, sizeof list - used,
                 "%sterm %zu of channel %zu as about %s instead of %s", used ? "; " : "",
                 weights[n].term, weights[n].channel, values.first, values.second);
    }
    double before = q->best;
    nn_test_estimate(q, e, "has %zu wrong weight%s (%s%s)", count, count == 1 ? "" : "s", list,
                     count > 3 ? "; ..." : "");
    if (q->best < before) {
        q->diagnosis->weights_cause = q->cause;
        q->diagnosis->weight_count = count;
        memcpy(q->diagnosis->weights, weights, count * sizeof *weights);
    }
}

void nn_propose_wrong_weight(nn_search *q)
{
    nn_terms terms;
    nn_extent channels;
    if (!nn_open_terms(q, &terms) || q->wrong_count < 4 || !nn_is_constant_operand(q, 1) ||
        !nn_find_extent(&q->sound->like.shape, q->sound->like.shape.rank - 1, q->is_wrong, q->arena,
                        &channels) ||
        channels.hit > NN_MOST_WRONG_WEIGHTS ||
        (channels.hit > 1 && 2 * channels.hit > channels.length) ||
        q->sound->count < 2 * VALUES_FOR_EACH * channels.length)
        return;
    nn_estimate *e = nn_draft_of(q, q->sound);
    nn_wrong_weight weights[NN_MOST_WRONG_WEIGHTS];
    size_t count = 0;
    for (size_t c = 0; e && c < channels.length; c++) {
        channel_fit f = {q, &terms, c, e->count / e->channels};
        if (!channels.is_hit[c])
            continue;
        if ((!find_only_term(&f) && !pursue_terms(&f)) || count + f.found > NN_LENGTH(weights))
            return;
        for (size_t row = 0; row < f.rows; row++)
            e->at[element_of(&f, row)].value += change_at(&f, element_of(&f, row));
        for (size_t n = 0; n < f.found; n++)
            weights[count++] = stored_weight(&f, n);
    }
    test_weights(q, e, weights, count);
}
