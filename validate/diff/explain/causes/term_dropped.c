/* Terms that are left out of a sum: the last of a tile, a tap, a channel, a halo row. */
#include "validate/diff/explain/causes/terms.h"

#include <stdio.h>

/* Runs of `length` terms from `first`, every `period` terms. */
typedef struct {
    size_t first, length, period;
} term_set;

enum { PROBES = 24, LONGEST_TAIL = 64 };

/* A few wrong values with all their terms. */
typedef struct {
    const nn_terms *terms;
    double *products; /* by probe, the running sums of its terms */
    double errors[PROBES];
    size_t count;
    term_set best;
    double left; /* the squares that `best` leaves */
} probes;

static void try_set(probes *p, term_set set)
{
    size_t terms = p->terms->count;
    double left = 0;
    if (set.length == 0 || set.length >= set.period)
        return;
    for (size_t n = 0; n < p->count && left < p->left; n++) {
        const double *sums = p->products + n * (terms + 1);
        double error = p->errors[n];
        for (size_t k = set.first; k + set.length <= terms; k += set.period)
            error += sums[k + set.length] - sums[k];
        left += error * error;
    }
    if (left < 0.999 * p->left) {
        p->left = left;
        p->best = set;
    }
}

static void try_sets(probes *p)
{
    const nn_terms *t = p->terms;
    size_t count = t->count, line = t->has_window ? t->geometry.columns.taps * t->depth : count;
    for (size_t k = 0; k < count; k++)
        try_set(p, (term_set){k, 1, count});
    for (size_t length = 2; length < count && length <= LONGEST_TAIL; length++) {
        try_set(p, (term_set){count - length, length, count});
        try_set(p, (term_set){0, length, count});
    }
    for (size_t tile = 128; tile < count; tile *= 2)
        try_set(p, (term_set){count - count % tile, count % tile, count});
    try_set(p, (term_set){count / 2, count - count / 2, count});
    for (size_t tile = 4; tile <= 256 && tile < count; tile *= 2)
        try_set(p, (term_set){tile - 1, 1, tile});
    for (size_t k = 0; k < count && t->depth < count; k += t->depth) {
        try_set(p, (term_set){k, t->depth, count});
        try_set(p, (term_set){k, k % line == 0 ? line : 0, count});
        try_set(p, (term_set){k, k < line ? t->depth : 0, line});
    }
    for (size_t c = 0; c < t->depth && t->depth < count; c++) {
        try_set(p, (term_set){c, 1, t->depth});
        try_set(p, (term_set){c, t->depth - c <= LONGEST_TAIL ? t->depth - c : 0, t->depth});
    }
}

/* Only values that no clamp has touched show their whole error. */
static bool take_probes(nn_search *q, probes *p)
{
    const nn_estimate *e = q->sound;
    size_t terms = p->terms->count, seen = 0, stride = q->wrong_count / (2 * PROBES) + 1;
    p->products = nn_arena_alloc_raw(q->arena, PROBES, (terms + 1) * sizeof *p->products);
    for (size_t i = 0; p->products && i < e->count && p->count < PROBES; i++) {
        if (!q->is_wrong[i] || seen++ % stride != 0)
            continue;
        double y = nn_stored_at(q->actual, i), *sums = p->products + p->count * (terms + 1);
        if (!nn_is_unclamped(e, y))
            continue;
        p->errors[p->count++] = y - e->at[i].value;
        p->left += (y - e->at[i].value) * (y - e->at[i].value);
        sums[0] = 0;
        for (size_t k = 0; k < terms; k++)
            sums[k + 1] = sums[k] + nn_term_input(p->terms, i, k) * nn_term_weight(p->terms, i, k);
    }
    return p->count >= 8 && isfinite(p->left);
}

static void describe_set(const nn_terms *t, term_set s, char *text, size_t size)
{
    size_t columns = t->geometry.columns.taps, line = columns * t->depth, tap = s.first / t->depth;
    bool has_taps = t->has_window && t->depth < t->count, is_once = s.period == t->count;
    if (has_taps && is_once && s.length == line && s.first % line == 0)
        snprintf(text, size, "row %zu of its kernel", s.first / line);
    else if (has_taps && s.length == t->depth && s.first % t->depth == 0 && s.period == line &&
             !is_once)
        snprintf(text, size, "column %zu of its kernel", tap);
    else if (has_taps && is_once && s.length == t->depth && s.first % t->depth == 0)
        snprintf(text, size, "the tap in row %zu, column %zu of its kernel", tap / columns,
                 tap % columns);
    else if (has_taps && s.period == t->depth)
        snprintf(text, size, s.length > 1 ? "input channels %zu and later" : "input channel %zu",
                 s.first);
    else if (!is_once)
        snprintf(text, size, "the last term of every %zu", s.period);
    else if (s.first + s.length == t->count)
        snprintf(text, size, "the last %zu of its %zu terms", s.length, t->count);
    else
        snprintf(text, size, "%zu of its %zu terms, from number %zu,", s.length, t->count, s.first);
}

/* `axis` is -1 for everywhere, or the one along which only the wrong positions lack the terms. */
static void test_set(nn_search *q, const nn_terms *t, term_set set, int axis)
{
    nn_extent extent = {0};
    char what[96], where[128] = "";
    if (axis >= 0 &&
        (!nn_find_extent(&q->sound->like.shape, axis, q->is_wrong, q->arena, &extent) ||
         2 * extent.hit > extent.length))
        return;
    nn_estimate *e = nn_draft_of(q, q->sound);
    double narrowing = e && e->format ? 2 * nn_unit_roundoff(e->format, NN_NEAREST_EVEN) : 0;
    for (size_t i = 0; e && i < e->count; i++) {
        for (size_t first = set.first;
             first + set.length <= t->count && (axis < 0 || nn_is_in_extent(&extent, i));
             first += set.period)
            for (size_t k = first; k < first + set.length; k++) {
                double product = nn_term_input(t, i, k) * nn_term_weight(t, i, k);
                e->at[i].value -= product;
                e->at[i].error += q->call.layer->node_count > 1 ? narrowing * fabs(product) : 0;
            }
        /* Most sets that fit the probes fail at once elsewhere. */
        if (nn_is_outside(e, i, nn_stored_at(q->actual, i)))
            return;
    }
    describe_set(t, set, what, sizeof what);
    if (axis >= 0)
        nn_describe_extent(&extent, q->axis_names[axis], where, sizeof where);
    nn_test_estimate(q, e, "leaves %s out of its sums%s%s", what, axis >= 0 ? " in " : "", where);
}

void nn_propose_term_dropped(nn_search *q)
{
    nn_terms terms;
    probes p = {&terms};
    if (!nn_open_terms(q, &terms) || terms.count < 2 || !take_probes(q, &p))
        return;
    double before = p.left;
    try_sets(&p);
    for (int axis = -1;
         p.left < 0.9 * before && axis < q->sound->like.shape.rank && !nn_search_is_over(q); axis++)
        test_set(q, &terms, p.best, axis);
}
