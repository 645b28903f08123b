/* Reductions by `combiner` over other groups than whole axes.
 *
 * REDUCE_SEGMENTS (x, ids, count?): the ids cover the leading axes of x, and output j joins the
 * slices whose id is j. A negative id drops its slice. Without a count, the highest id is the last.
 *
 * REDUCE_WINDOW (x, start, sizes, strides, dilations) joins the start and each window of x. */
#include "kernels/move/fold.h"
#include "kernels/move/operands.h"
#include "kernels/scratch.h"

enum { INPUT, IDS, COUNT };
enum { START = 1, SIZES, STRIDES, DILATIONS };

static nn_status count_segments(nn_setup *s, int64_t *count)
{
    if (s->in[COUNT])
        return nn_read_exactly(s, s->in[COUNT], 1, "the number of segments", count);
    NN_TRY(nn_need_data(s, s->in[IDS]));
    *count = 0;
    for (size_t k = 0, total = nn_count(s->in[IDS]); k < total; k++)
        if (nn_int_at(s->in[IDS], k) >= *count)
            *count = nn_clamp_int(nn_int_at(s->in[IDS], k), 0, NN_MAX_EXTENT) + 1;
    return NN_OK;
}

static nn_status prepare_segments(nn_setup *s)
{
    const nn_shape *x = &s->in[INPUT]->shape, *ids = &s->in[IDS]->shape;
    nn_shape leading = *x;
    leading.rank = ids->rank < x->rank ? ids->rank : x->rank;
    int64_t count;
    NN_TRY(nn_require_same_type(s, s->in[INPUT], s->out[0]));
    NN_TRY(nn_require_type(s, s->in[IDS], NN_INTEGERS, "the ids"));
    NN_TRY(nn_require_shape(s, s->in[IDS], leading, "the list of ids"));
    NN_TRY(count_segments(s, &count));
    NN_REQUIRE(s, count >= 0 && count <= NN_MAX_EXTENT, "there cannot be %lld segments",
               (long long)count);
    nn_shape y = NN_SHAPE((size_t)count);
    for (int d = ids->rank; d < x->rank; d++)
        NN_TRY(nn_append_dim(s, &y, x->dim[d]));
    NN_TRY(nn_reserve(s, (size_t)count + nn_count(s->in[IDS]), sizeof(size_t)));
    return nn_set_output(s, 0, y);
}

static nn_status run_segments(const nn_call *c, size_t begin, size_t end)
{
    (void)begin, (void)end;
    const nn_shape *y = &c->out[0]->shape;
    size_t slices = nn_count(c->in[IDS]), inner = nn_span(y, 1, y->rank);
    /* Each segment's slices as a chain, which ends with `slices`. */
    size_t *first = c->scratch, *next = first + y->dim[0];
    for (size_t j = 0; j < y->dim[0]; j++)
        first[j] = slices;
    for (size_t k = slices; k-- > 0;) {
        int64_t id = nn_int_at(c->in[IDS], k);
        NN_REQUIRE(c, id < (int64_t)y->dim[0], "an id is %lld, and there are %zu segments",
                   (long long)id, y->dim[0]);
        if (id >= 0) {
            next[k] = first[id];
            first[id] = k;
        }
    }
    for (size_t i = 0; i < y->dim[0] * inner; i++) {
        nn_fold fold;
        nn_fold_start(&fold, c);
        for (size_t k = first[i / inner]; k < slices; k = next[k])
            nn_fold_take(&fold, c->in[INPUT], k * inner + i % inner);
        nn_fold_store(&fold, i);
    }
    return NN_OK;
}

const nn_op nn_op_reduce_segments = {
    .name = "REDUCE_SEGMENTS",
    .inputs = {2, 3},
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_segments,
    .run = run_segments,
};

typedef struct {
    nn_shape sizes, strides, dilations;
} window_plan;

static nn_status prepare_reduce_window(nn_setup *s)
{
    nn_shape y = s->in[INPUT]->shape;
    window_plan *p;
    NN_NEW(s->arena, s->error, p, 1);
    NN_TRY(nn_require_same_type(s, s->in[INPUT], s->in[START]));
    NN_TRY(nn_require_same_type(s, s->in[INPUT], s->out[0]));
    NN_REQUIRE(s, nn_count(s->in[START]) == 1, "the start is not a single value");
    NN_TRY(nn_read_shape(s, s->in[SIZES], &p->sizes));
    NN_TRY(nn_read_shape(s, s->in[STRIDES], &p->strides));
    NN_TRY(nn_read_shape(s, s->in[DILATIONS], &p->dilations));
    NN_REQUIRE(s,
               p->sizes.rank == y.rank && p->strides.rank == y.rank && p->dilations.rank == y.rank,
               "its window does not have %d axes", y.rank);
    for (int d = 0; d < y.rank; d++) {
        size_t reach;
        NN_REQUIRE(s, p->sizes.dim[d] > 0 && p->strides.dim[d] > 0 && p->dilations.dim[d] > 0,
                   "its window has a size, stride or dilation of 0 on axis %d", d);
        NN_TRY(nn_multiply_dims(s, p->sizes.dim[d] - 1, p->dilations.dim[d], &reach));
        y.dim[d] = reach < y.dim[d] ? (y.dim[d] - reach - 1) / p->strides.dim[d] + 1 : 0;
    }
    s->state = p;
    s->units = nn_span(&y, 0, y.rank);
    return nn_set_output(s, 0, y);
}

/* The place in x of element i of a box of this shape, whose neighbours lie `steps` apart. */
static size_t place_in(const nn_shape *x, const nn_shape *box, const nn_shape *steps, size_t i)
{
    size_t place = 0, stride = 1;
    for (int d = x->rank - 1; d >= 0; d--) {
        place += i % box->dim[d] * steps->dim[d] * stride;
        i /= box->dim[d];
        stride *= x->dim[d];
    }
    return place;
}

static nn_status run_reduce_window(const nn_call *c, size_t begin, size_t end)
{
    const window_plan *p = c->state;
    const nn_shape *x = &c->in[INPUT]->shape;
    size_t taps = nn_span(&p->sizes, 0, x->rank);
    for (size_t i = begin; i < end; i++) {
        size_t corner = place_in(x, &c->out[0]->shape, &p->strides, i);
        nn_fold fold;
        nn_fold_start(&fold, c);
        nn_fold_take(&fold, c->in[START], 0);
        for (size_t tap = 0; tap < taps; tap++)
            nn_fold_take(&fold, c->in[INPUT], corner + place_in(x, &p->sizes, &p->dilations, tap));
        nn_fold_store(&fold, i);
    }
    return NN_OK;
}

const nn_op nn_op_reduce_window = {
    .name = "REDUCE_WINDOW",
    .inputs = {5, 5},
    .types = NN_ANY_TYPE,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_reduce_window,
    .run = run_reduce_window,
};
