/* A constant that is added to all values, or to those of some channels, rows or positions. */
#include "validate/diff/explain/causes/candidate.h"

#include <stdio.h>
#include <string.h>

/* A constant has to predict this many values, which must themselves vary. */
enum { FEWEST_VALUES = 8 };

/* The values that share a constant. */
typedef struct {
    nn_bounds room, results;
    double errors, unit;
    size_t count;
    bool is_wrong;
} group;

static const group no_values = {{-INFINITY, INFINITY}, {INFINITY, -INFINITY}};

static bool join_group(const nn_search *q, size_t i, group *g)
{
    const nn_estimate *e = q->sound;
    double y = nn_stored_at(q->actual, i), v = e->at[i].value;
    nn_bounds room = nn_room_at(e, i, y);
    g->room = (nn_bounds){fmax(g->room.low, room.low), fmin(g->room.high, room.high)};
    g->is_wrong = g->is_wrong || q->is_wrong[i];
    if (nn_is_unclamped(e, y)) {
        g->results = (nn_bounds){fmin(g->results.low, v), fmax(g->results.high, v)};
        g->errors += y - v;
        g->unit = fmax(g->unit, nn_last_rounding(e, fabs(y)) + e->at[i].error);
        g->count++;
    }
    return isfinite(y - v) && g->room.low <= g->room.high;
}

static bool is_telling(const group *g)
{
    return g->count >= FEWEST_VALUES && g->results.high - g->results.low > 8 * g->unit;
}

static double constant_of(const nn_search *q, const group *g)
{
    double mean = g->count > 0 ? g->errors / (double)g->count : 0,
           best = fmin(fmax(mean, g->room.low), g->room.high);
    /* Any further from the mean, and the errors that are left would lean to one side. */
    double slack = q->sound->format ? (g->room.high - g->room.low) / 16 : INFINITY;
    return nn_is_exact(q->accuracy) ? nn_roundest(best, fmax(g->room.low, best - slack),
                                                  fmin(g->room.high, best + slack))
                                    : best;
}

/* One constant, wherever each of the first `axes` extents has a wrong value. */
static void test_one_constant(nn_search *q, const nn_extent *extents, int axes)
{
    group g = no_values;
    nn_estimate *e = NULL;
    for (int turn = 0; turn < 2; turn++) {
        for (size_t i = 0; i < q->sound->count; i++) {
            int axis = 0;
            while (axis < axes && nn_is_in_extent(&extents[axis], i))
                axis++;
            if (axis == axes && e)
                e->at[i].value += constant_of(q, &g);
            else if (axis == axes && !join_group(q, i, &g))
                return;
        }
        if (!e && (!is_telling(&g) || !(e = nn_draft_of(q, q->sound))))
            return;
    }
    char where[256] = "";
    for (int axis = 0; axis < axes; axis++) {
        size_t used = strlen(where);
        if (extents[axis].hit == extents[axis].length || used + 8 > sizeof where)
            continue;
        used += (size_t)snprintf(where + used, sizeof where - used, "%s", used ? ", " : " in ");
        nn_describe_extent(&extents[axis], q->axis_names[axis], where + used, sizeof where - used);
    }
    nn_test_estimate(q, e, "adds %+.4g%s to its results%s", constant_of(q, &g),
                     e->format ? "" : " steps", where);
}

/* A constant of its own at each position of an axis. Where bounds are wide, most have some. */
static void test_constants_along(nn_search *q, const nn_extent *extent, const char *noun)
{
    group *groups = nn_arena_alloc_raw(q->arena, extent->length, sizeof *groups);
    if (!groups || extent->length < 2)
        return;
    for (size_t k = 0; k < extent->length; k++)
        groups[k] = no_values;
    for (size_t i = 0; i < q->sound->count; i++)
        if (!join_group(q, i, &groups[i / extent->inner % extent->length]))
            return;
    size_t telling = 0;
    double largest = 0;
    for (size_t k = 0; k < extent->length; k++) {
        telling += groups[k].is_wrong && is_telling(&groups[k]);
        groups[k].errors =
            groups[k].is_wrong || !nn_is_exact(q->accuracy) ? constant_of(q, &groups[k]) : 0;
        largest = fmax(largest, fabs(groups[k].errors));
    }
    nn_estimate *e =
        2 * telling > extent->hit && isfinite(largest) ? nn_draft_of(q, q->sound) : NULL;
    for (size_t i = 0; e && i < e->count; i++)
        e->at[i].value += groups[i / extent->inner % extent->length].errors;
    nn_test_estimate(q, e,
                     "adds a constant of its own in each %s, of up to %.2g%s; %zu of %zu have "
                     "values beyond their bounds",
                     noun, nn_two_digits_above(largest), q->sound->format ? "" : " steps",
                     extent->hit, extent->length);
}

void nn_propose_offset(nn_search *q)
{
    const nn_shape *shape = &q->sound->like.shape;
    nn_extent extents[NN_MAX_RANK];
    if (!q->is_direct || !(q->sound->format || nn_is_quantized(&q->sound->like)))
        return;
    test_one_constant(q, NULL, 0);
    for (int axis = 0; axis < shape->rank; axis++)
        if (nn_search_is_over(q) ||
            !nn_find_extent(shape, axis, q->is_wrong, q->arena, &extents[axis]))
            return;
    test_one_constant(q, extents, shape->rank);
    for (int axis = shape->rank; axis-- > 0 && !nn_search_is_over(q);)
        test_constants_along(q, &extents[axis], q->axis_names[axis]);
}
