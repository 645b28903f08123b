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
    nn_estimate *e = nn_draft(q, q->sound);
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

/* Whether the wrong values, sorted, are the right ones of their places, sorted. */
static bool are_exchanged(nn_search *q)
{
    nn_estimate e = *q->sound;
    nn_real *given = nn_arena_alloc(q->arena, q->wrong_count, sizeof *given);
    e.at = nn_arena_alloc(q->arena, q->wrong_count, sizeof *e.at);
    e.count = 0;
    double balance = 0, allowed = 0, moved = 0;
    for (size_t i = 0; given && e.at && i < q->sound->count; i++) {
        if (!q->is_wrong[i])
            continue;
        given[e.count].value = nn_stored_at(q->actual, i);
        e.at[e.count] = (nn_real){nn_clamped_at(q->sound, i), q->sound->at[i].error};
        balance += given[e.count].value - e.at[e.count].value;
        moved += fabs(given[e.count].value - e.at[e.count].value);
        allowed += nn_last_rounding(&e, fabs(given[e.count].value)) + e.at[e.count].error;
        e.count++;
    }
    /* Small errors sort into place whatever their cause. */
    if (e.count == 0 || !(fabs(balance) <= allowed) || !(moved > 16 * allowed))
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
    if (!nn_search_is_over(q) && are_exchanged(q))
        nn_claim(q,
                 "has the right values in other places: sorted, its %s wrong values are those that "
                 "belong there, within their bounds",
                 nn_grouped(q->wrong_count).text);
}
