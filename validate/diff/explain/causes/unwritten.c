/* Parts of an output that a back end never computed. */
#include "validate/diff/explain/causes/candidate.h"

static const size_t lane_counts[] = {4, 8, 16, 32, 64};

/* The first channel after the last whole vector, or 0 if there is no such tail. */
static size_t tail_start(const nn_estimate *e, size_t k)
{
    size_t start = e->channels / lane_counts[k] * lane_counts[k];
    bool is_repeat = k > 0 && start == e->channels / lane_counts[k - 1] * lane_counts[k - 1];
    return start < e->channels && !is_repeat ? start : 0;
}

static nn_estimate *unclamped_copy(nn_search *q)
{
    nn_estimate *e = nn_draft_of(q, q->sound);
    for (size_t i = 0; e && i < e->count; i++)
        e->at[i].value = nn_clamped_at(q->sound, i);
    if (e) {
        e->low = -INFINITY;
        e->high = INFINITY;
        e->terms = 0;
    }
    return e;
}

void nn_propose_zeroed_tail(nn_search *q)
{
    for (size_t k = 0; k < NN_LENGTH(lane_counts); k++) {
        size_t start = tail_start(q->sound, k);
        nn_estimate *e = start > 0 ? unclamped_copy(q) : NULL;
        for (size_t i = 0; e && i < e->count; i++)
            if (i % e->channels >= start)
                e->at[i] = nn_exact(0);
        nn_test_estimate(
            q, e,
            "computes whole vectors of %zu channels only, and leaves 0 in channels %zu to %zu",
            lane_counts[k], start, q->sound->channels - 1);
    }
}

/* Whether the channel's values are mostly wrong, and tell nothing of the right ones. */
static bool is_garbage(const nn_search *q, size_t channel)
{
    const nn_estimate *e = q->sound;
    nn_correlation c = {0};
    double wrong = 0;
    for (size_t i = channel; i < e->count; i += e->channels) {
        wrong += nn_is_outside(e, i, nn_stored_at(q->actual, i));
        nn_correlate(&c, nn_clamped_at(e, i), nn_stored_at(q->actual, i));
    }
    return wrong >= 0.75 * c.count - 1 && !(fabs(nn_correlation_of(&c)) > 0.05 + 4 / sqrt(c.count));
}

void nn_propose_garbage_tail(nn_search *q)
{
    for (size_t k = 0; q->actual && k < NN_LENGTH(lane_counts); k++) {
        size_t start = tail_start(q->sound, k), wrong = 0, count = 0;
        for (size_t c = start; start > 0 && c < q->sound->channels; c++)
            start = is_garbage(q, c) ? start : 0;
        nn_estimate *e = start > 0 ? nn_draft_of(q, q->sound) : NULL;
        for (size_t i = 0; e && i < e->count; i++)
            if (i % e->channels >= start) {
                wrong += nn_is_outside(e, i, nn_stored_at(q->actual, i));
                count++;
                e->at[i].error = INFINITY;
            }
        if (wrong >= 2 && 4 * wrong >= 3 * count)
            nn_test_estimate(
                q, e,
                "computes whole vectors of %zu channels only, and leaves garbage in channels "
                "%zu to %zu",
                lane_counts[k], start, q->sound->channels - 1);
    }
}

static bool is_same_value(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

/* Any bug that drives a layer into its clamp leaves this value throughout. */
static bool is_a_clamp(const nn_estimate *e, double fill)
{
    bool is_a_relus = e->format && (fabs(fill) == 1 || fill == 6);
    return fill != 0 && isfinite(fill) && (is_a_relus || fill == e->low || fill == e->high);
}

/* One stretch of memory that holds a single value, around the worst error. */
void nn_propose_unwritten(nn_search *q)
{
    const nn_estimate *sound = q->sound;
    size_t worst = 0, wrong = 0;
    double largest = 0;
    if (!q->actual)
        return;
    for (size_t i = 0; i < sound->count && !isnan(largest); i++) {
        double error = fabs(nn_stored_at(q->actual, i) - nn_clamped_at(sound, i));
        worst = !(error <= largest) ? i : worst;
        largest = !(error <= largest) ? error : largest;
    }
    double fill = nn_stored_at(q->actual, worst);
    size_t first = worst, last = worst;
    while (first > 0 && is_same_value(nn_stored_at(q->actual, first - 1), fill))
        first--;
    while (last + 1 < sound->count && is_same_value(nn_stored_at(q->actual, last + 1), fill))
        last++;
    if (last - first + 1 == sound->count && is_a_clamp(sound, fill))
        return;
    for (size_t i = first; i <= last; i++)
        wrong += nn_is_outside(sound, i, fill);
    nn_estimate *e =
        wrong >= 4 && (!q->is_direct || wrong >= q->wrong_count) ? unclamped_copy(q) : NULL;
    for (size_t i = first; e && i <= last; i++)
        e->at[i] = nn_exact(fill);
    nn_test_estimate(q, e, "leaves elements %s to %s unwritten, all holding %g",
                     nn_grouped(first).text, nn_grouped(last).text, fill);
}
