/* For a function of one input, the dump is a plot of the device's function. If that is a curve near
 * the true one, it comes from a table or a polynomial. */
#include "base/choices.h"
#include "validate/diff/explain/causes/candidate.h"

#include <stdlib.h>

#define CURVES "LOGISTIC|TANH|GELU|ERF|ELU|SOFTPLUS|HARD_SWISH|EXP|LOG|SQRT|RSQRT|SIN|COS|ATAN"

typedef struct {
    double input, error, allowed;
    bool is_wrong;
} plot_point;

static int by_input(const void *a, const void *b)
{
    double x = ((const plot_point *)a)->input, y = ((const plot_point *)b)->input;
    return (x > y) - (x < y);
}

/* Null if a value is not finite, which no table gives. */
static plot_point *plot_errors(nn_search *q)
{
    const nn_estimate *e = q->sound;
    plot_point *points = nn_arena_alloc_raw(q->arena, e->count, sizeof *points);
    for (size_t i = 0; points && i < e->count; i++) {
        double y = nn_stored_at(q->actual, i);
        points[i] = (plot_point){nn_operand_at(q, &q->operands.in[0], i), y - nn_clamped_at(e, i),
                                 nn_last_rounding(e, fabs(y)) + e->at[i].error, q->is_wrong[i]};
        if (!isfinite(points[i].error) || !isfinite(points[i].input))
            return NULL;
    }
    if (points)
        qsort(points, e->count, sizeof *points, by_input);
    return points;
}

/* Whether a point's error is the one that its neighbours predict. Equal inputs must agree exactly.
 */
static bool follows_neighbours(const plot_point *p, double largest)
{
    for (int side = -1; side <= 1; side += 2)
        if (p[side].input == p->input)
            return p[side].error == p->error;
    double share = (p->input - p[-1].input) / (p[1].input - p[-1].input);
    double predicted = p[-1].error + share * (p[1].error - p[-1].error);
    return fabs(p->error - predicted) <= fmin(2 * p->allowed, largest / 4) + largest / 8;
}

void nn_propose_approximation(nn_search *q)
{
    enum { FEWEST_WRONG = 16 };
    const nn_estimate *e = q->sound;
    if (!q->is_direct || q->wrong_count < FEWEST_WRONG ||
        nn_count(&q->operands.in[0]) != e->count || nn_choice_position(CURVES, q->op->name) < 0)
        return;
    const plot_point *points = plot_errors(q), *first = NULL, *last = NULL;
    size_t predicted = 0, tried = 0;
    for (size_t i = 0; points && i < e->count; i++) {
        if (!points[i].is_wrong)
            continue;
        first = first ? first : &points[i];
        last = &points[i];
        tried += i > 0 && i + 1 < e->count;
        predicted += i > 0 && i + 1 < e->count && follows_neighbours(&points[i], q->largest_error);
    }
    /* The corners of a table, and its sparse ends, are not predicted. */
    if (!first || 10 * predicted < 9 * tried)
        return;
    /* Far from the true curve it is another function, unless only one short stretch is. */
    bool is_one_stretch = (size_t)(last - first) < q->wrong_count && q->wrong_count <= e->count / 8;
    if (q->largest_error > nn_peak_of(e) / 8 && !is_one_stretch)
        return;
    nn_claim(
        q,
        "has a table or a polynomial that is off for inputs from %.4g to %.4g, by up to %.2g%s; "
        "of the %s wrong values, %s follow from those at the neighbouring inputs",
        first->input, last->input, nn_two_digits_above(q->largest_error), e->format ? "" : " steps",
        nn_grouped(q->wrong_count).text, nn_grouped(predicted).text);
}
