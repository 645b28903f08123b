/* The right values in other places. */
#include "validate/diff/explain/causes/candidate.h"

#include <stdlib.h>

typedef struct {
    size_t inner, length; /* of the axis */
    size_t shift;
    bool reverses;
} rearrangement;

static size_t source_of(const rearrangement *r, size_t i)
{
    size_t at = i / r->inner % r->length;
    size_t from = r->reverses ? r->length - 1 - at : (at + r->length - r->shift) % r->length;
    return i - at * r->inner + from * r->inner;
}

static void test_rearrangement(nn_search *q, const rearrangement *r, const char *noun)
{
    for (size_t i = 0; i < q->sound->count; i++)
        if (nn_is_outside(q->sound, source_of(r, i), nn_stored_at(q->actual, i)))
            return;
    nn_estimate *e = nn_draft_of(q, q->sound);
    for (size_t i = 0; e && i < e->count; i++)
        e->at[i] = q->sound->at[source_of(r, i)];
    if (r->reverses)
        nn_test_estimate(q, e, "writes its %ss in reverse order", noun);
    else
        nn_test_estimate(q, e, "writes each %s %zu further on, wrapping round after %zu", noun,
                         r->shift, r->length);
}

static int by_value(const void *a, const void *b)
{
    double x = ((const nn_real *)a)->value, y = ((const nn_real *)b)->value;
    return (x > y) - (x < y);
}

enum { BINS = 256 };

/* Values beyond the range get a bin of their own on each side. */
static size_t bin_of(double value, nn_bounds range)
{
    double place = (value - range.low) / (range.high - range.low) * (BINS - 1);
    return value < range.low ? 0 : value > range.high ? BINS + 1 : 1 + (size_t)(place + 0.5);
}

/* Cheaper than sorting: below any level, as many values are dumped as belong there. */
static bool may_be_exchanged(const nn_search *q)
{
    const nn_estimate *e = q->sound;
    nn_bounds range = {INFINITY, -INFINITY};
    double allowed = 0, moved = 0;
    for (size_t i = 0; i < e->count; i++) {
        if (!q->is_wrong[i])
            continue;
        double y = nn_stored_at(q->actual, i), v = nn_clamped_at(e, i);
        range.low = y < range.low ? y : range.low;
        range.high = y > range.high ? y : range.high;
        moved += fabs(y - v);
        allowed += nn_last_rounding(e, fabs(v)) + e->at[i].error;
    }
    /* Small errors sort into place whatever their cause. */
    if (!isfinite(moved + allowed + 1 / (range.high - range.low)) || moved <= 16 * allowed)
        return false;
    long at_most[BINS + 2] = {0}, at_least[BINS + 2] = {0}, spare = 0, excess = 0;
    for (size_t i = 0; i < e->count; i++) {
        if (!q->is_wrong[i])
            continue;
        double y = nn_stored_at(q->actual, i), v = nn_clamped_at(e, i);
        double room = nn_last_rounding(e, fabs(v)) + e->at[i].error;
        size_t bin = bin_of(y, range);
        at_most[bin]--;
        at_most[bin_of(e->format ? v - room : ceil(v - room), range)]++;
        at_least[bin]++;
        at_least[bin_of(e->format ? v + room : floor(v + room), range)]--;
    }
    for (size_t bin = 0; bin < BINS + 2 && spare >= 0 && excess >= 0; bin++) {
        spare += at_most[bin];
        excess += at_least[bin];
    }
    return spare >= 0 && excess >= 0;
}

/* Whether the wrong values, sorted, are the right ones of their places, sorted. */
static bool are_exchanged(nn_search *q)
{
    nn_estimate e = *q->sound;
    nn_real *given = nn_arena_alloc(q->arena, q->wrong_count, sizeof *given);
    e.at = nn_arena_alloc(q->arena, q->wrong_count, sizeof *e.at);
    e.count = 0;

    for (size_t i = 0; given && e.at && i < q->sound->count; i++) {
        if (!q->is_wrong[i])
            continue;
        given[e.count].value = nn_stored_at(q->actual, i);
        e.at[e.count] = (nn_real){nn_clamped_at(q->sound, i), q->sound->at[i].error};

        e.count++;
    }
    if (e.count == 0)
        return false;
    qsort(given, e.count, sizeof *given, by_value);
    qsort(e.at, e.count, sizeof *e.at, by_value);
    for (size_t k = 0; k < e.count; k++) {
        /* Values within their bounds of each other may have sorted either way. */
        e.at[k].error = fmax(e.at[k].error, fmax(e.at[k > 0 ? k - 1 : 0].error,
                                                 e.at[k + 1 < e.count ? k + 1 : k].error));
        if (nn_is_outside(&e, k, given[k].value))
            return false;
    }
    return true;
}

void nn_propose_reordered(nn_search *q)
{
    enum { FEWEST_WRONG = 8, MOST_SHIFTS = 64 };
    const nn_shape *shape = &q->sound->like.shape;
    if (!q->is_direct || q->wrong_count < FEWEST_WRONG)
        return;
    for (int axis = -1; axis < shape->rank; axis++) {
        rearrangement r = {1, q->sound->count, .reverses = true};
        const char *noun = axis < 0 ? "element" : q->axis_names[axis];
        if (axis >= 0)
            r = (rearrangement){nn_span(shape, axis + 1, shape->rank), shape->dim[axis],
                                .reverses = true};
        if (r.length < 2)
            continue;
        test_rearrangement(q, &r, noun);
        r.reverses = false;
        for (size_t k = 1; k < r.length && k <= 2 * MOST_SHIFTS && !nn_search_is_over(q); k++) {
            r.shift = k % 2 ? (k + 1) / 2 : r.length - k / 2;
            test_rearrangement(q, &r, noun);
        }
    }
    if (!nn_search_is_over(q) && may_be_exchanged(q) && are_exchanged(q))
        nn_claim(q,
                 "has the right values in other places: sorted, its %s wrong values are those that "
                 "belong there, within their bounds",
                 nn_grouped(q->wrong_count).text);
}
