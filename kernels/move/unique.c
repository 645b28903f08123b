/* UNIQUE (x; axis, sorts) gives the slices along the axis that differ, ascending or in the order in
 * which they first appear. Three more outputs are optional: where each first appears, which of them
 * each slice of x is, and how often each appears. All NaNs are one value, the largest. */
#include "kernels/lanes.h"
#include "kernels/move/operands.h"
#include "kernels/scratch.h"

#include <stdlib.h>

enum { VALUES, FIRSTS, INVERSE, COUNTS };

typedef struct {
    int axis;
    size_t outer, slices, inner;
} slicing;

typedef struct {
    const nn_call *call;
    size_t index;
} slice;

static nn_status prepare_unique(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    slicing *p;
    NN_NEW(s->arena, s->error, p, 1);
    NN_TRY(nn_resolve_axis(s, s->params->axis, x->rank, &p->axis));
    NN_TRY(nn_require_same_type(s, s->in[0], s->out[VALUES]));
    *p = (slicing){p->axis, nn_span(x, 0, p->axis), x->dim[p->axis],
                   nn_span(x, p->axis + 1, x->rank)};
    s->state = p;
    for (size_t k = FIRSTS; k <= COUNTS; k++) {
        NN_TRY(nn_require_type(s, s->out[k], NN_INTEGERS, "an output of indices"));
        NN_TRY(nn_set_output(s, k, NN_SHAPE(p->slices)));
    }
    NN_TRY(nn_reserve(s, p->slices, sizeof(slice)));
    for (int k = 0; k < 3; k++)
        NN_TRY(nn_reserve(s, p->slices, sizeof(size_t)));
    return nn_set_output(s, VALUES, *x);
}

static int compare_elements(const nn_tensor *x, size_t i, size_t j)
{
    if (x->type == NN_I64 || x->type == NN_U64)
        return (nn_int_at(x, i) > nn_int_at(x, j)) - (nn_int_at(x, i) < nn_int_at(x, j));
    double a = nn_real_at(x, i).value, b = nn_real_at(x, j).value;
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

static int compare_values(const slice *a, const slice *b)
{
    const slicing *p = a->call->state;
    int order = 0;
    for (size_t k = 0; order == 0 && k < p->outer * p->inner; k++) {
        size_t first = k / p->inner * p->slices * p->inner + k % p->inner;
        order = compare_elements(a->call->in[0], first + a->index * p->inner,
                                 first + b->index * p->inner);
    }
    return order;
}

static int compare_slices(const void *left, const void *right)
{
    const slice *a = left, *b = right;
    int order = compare_values(a, b);
    return order != 0 ? order : (a->index > b->index) - (a->index < b->index);
}

static void write_unique(const nn_call *c, size_t index, size_t place, size_t total, size_t count)
{
    const slicing *p = c->state;
    for (size_t k = 0; k < p->outer; k++)
        nn_move(c->math, c->out[VALUES], (k * total + place) * p->inner, c->in[0],
                (k * p->slices + index) * p->inner, p->inner);
    if (c->out[FIRSTS])
        nn_store_int(c->out[FIRSTS], place, (int64_t)index);
    if (c->out[COUNTS])
        nn_store_int(c->out[COUNTS], place, (int64_t)count);
}

static nn_status run_unique(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    const slicing *p = c->state;
    void *spare = c->scratch;
    slice *sorted = nn_carve(&spare, p->slices, sizeof *sorted);
    /* By a slice's index: its first equal; and for such a first, its count and its place. */
    size_t *first = nn_carve(&spare, p->slices, sizeof *first);
    size_t *count = nn_carve(&spare, p->slices, sizeof *count);
    size_t *place = nn_carve(&spare, p->slices, sizeof *place);
    for (size_t n = 0; n < p->slices; n++) {
        sorted[n] = (slice){c, n};
        count[n] = 0;
    }
    if (p->slices > 0)
        qsort(sorted, p->slices, sizeof *sorted, compare_slices);

    size_t total = 0;
    for (size_t n = 0; n < p->slices; n++) {
        bool repeats = n > 0 && compare_values(&sorted[n - 1], &sorted[n]) == 0;
        first[sorted[n].index] = repeats ? first[sorted[n - 1].index] : sorted[n].index;
        count[first[sorted[n].index]]++;
        total += !repeats;
    }
    for (size_t n = 0, next = 0; n < p->slices; n++) {
        size_t index = c->params->move.sorts ? sorted[n].index : n;
        if (count[index] > 0) {
            place[index] = next++;
            write_unique(c, index, place[index], total, count[index]);
        }
        if (c->out[INVERSE])
            nn_store_int(c->out[INVERSE], index, (int64_t)place[first[index]]);
    }
    c->out[VALUES]->shape.dim[p->axis] = total;
    for (size_t k = FIRSTS; k <= COUNTS; k++)
        if (c->out[k] && k != INVERSE)
            c->out[k]->shape.dim[0] = total;
    return NN_OK;
}

const nn_op nn_op_unique = {
    .name = "UNIQUE",
    .kind = NN_DECIDES,
    .outputs = {1, 4},
    .types = NN_ANY_TYPE,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "copies the codes, whatever the output's scale; padding is the zero point",
    .shrinks_outputs = true,
    .prepare = prepare_unique,
    .run = run_unique,
};
