/* Cutting out a part.
 *
 *   SLICE (x, begin, size)                        a size of -1 runs to the end
 *   STRIDED_SLICE (x, begin, end, strides?, axes?)  NumPy's x[begin:end:strides]
 *
 * STRIDED_SLICE's entries apply to the leading axes, or to those in `axes`, and the other axes
 * stay whole. The masks in `slice` make an entry :, ..., None or a plain index. */
#include "kernels/move/operands.h"

#include <inttypes.h>

enum { INPUT, BEGIN, END, STRIDES, AXES, SIZE = END };
enum { MAX_ENTRIES = 32 };

static nn_status prepare_slice(nn_setup *s)
{
    const nn_shape *x = &s->in[INPUT]->shape;
    int64_t begin[NN_MAX_RANK], size[NN_MAX_RANK];
    NN_TRY(nn_read_exactly(s, s->in[BEGIN], (size_t)x->rank, "begin", begin));
    NN_TRY(nn_read_exactly(s, s->in[SIZE], (size_t)x->rank, "size", size));

    nn_shape shape = *x;
    ptrdiff_t first = 0;
    for (int d = 0; d < x->rank; d++) {
        int64_t dim = (int64_t)x->dim[d];
        NN_REQUIRE(s,
                   begin[d] >= 0 && begin[d] <= dim && size[d] >= -1 && size[d] <= dim - begin[d],
                   "a slice of %" PRId64 " from %" PRId64 " does not fit axis %d, of size %zu",
                   size[d], begin[d], d, x->dim[d]);
        shape.dim[d] = (size_t)(size[d] == -1 ? dim - begin[d] : size[d]);
        first += shape.dim[d] ? (ptrdiff_t)begin[d] * nn_step_along(x, d) : 0;
    }
    NN_TRY(nn_set_output(s, 0, shape));
    nn_box box = nn_box_of(&shape, x, &shape);
    box.from = first;
    return nn_plan_box(s, &box);
}

typedef struct {
    size_t count;
    int64_t begin[MAX_ENTRIES], end[MAX_ENTRIES], stride[MAX_ENTRIES];
} entries;

/* The result so far. The box has a loop for each input axis that has been dealt with. */
typedef struct {
    nn_shape shape;
    nn_box box;
} cut;

/* Turns entries for the listed axes into an entry for every axis. */
static nn_status spread_over_axes(nn_setup *s, entries *e)
{
    int rank = s->in[INPUT]->shape.rank;
    int64_t axes[MAX_ENTRIES];
    NN_TRY(nn_read_exactly(s, s->in[AXES], e->count, "the list of axes", axes));
    entries listed = *e;
    e->count = (size_t)rank;
    for (int d = 0; d < rank; d++) {
        e->begin[d] = 0;
        e->end[d] = INT64_MAX;
        e->stride[d] = 1;
    }
    for (size_t k = 0; k < listed.count; k++) {
        int axis;
        NN_TRY(nn_resolve_axis(s, axes[k], rank, &axis));
        e->begin[axis] = listed.begin[k];
        e->end[axis] = listed.end[k];
        e->stride[axis] = listed.stride[k];
    }
    return NN_OK;
}

static nn_status read_entries(nn_setup *s, entries *e)
{
    NN_TRY(nn_read_ints(s, s->in[BEGIN], e->begin, MAX_ENTRIES, &e->count));
    NN_TRY(nn_read_exactly(s, s->in[END], e->count, "end", e->end));
    for (size_t k = 0; k < e->count; k++)
        e->stride[k] = 1;
    if (s->in[STRIDES])
        NN_TRY(nn_read_exactly(s, s->in[STRIDES], e->count, "strides", e->stride));
    return s->in[AXES] ? spread_over_axes(s, e) : NN_OK;
}

static int64_t bounded(int64_t value)
{
    return nn_clamp_int(value, -NN_MAX_EXTENT, NN_MAX_EXTENT);
}

/* Where a bound lies on an axis. Going backwards, the place past the end is -1. */
static int64_t position_of(int64_t bound, int64_t size, bool rises)
{
    int64_t position = bound < 0 ? bound + size : bound;
    return rises ? nn_clamp_int(position, 0, size) : nn_clamp_int(position, -1, size - 1);
}

static void take(const nn_shape *x, nn_box *box, int64_t first, int64_t count, int64_t stride)
{
    ptrdiff_t step = nn_step_along(x, box->depth);
    box->from += count > 0 ? (ptrdiff_t)first * step : 0;
    nn_add_loop(box, (size_t)count, count > 1 ? (ptrdiff_t)stride * step : 0, 0);
}

static nn_status take_entry(nn_setup *s, const entries *e, size_t k, cut *result)
{
    const nn_shape *x = &s->in[INPUT]->shape;
    const nn_slice_params *p = &s->params->move.slice;
    int axis = result->box.depth;
    NN_REQUIRE(s, axis < x->rank, "the slice has more entries than %s has axes",
               nn_shape_text(x).text);
    int64_t size = (int64_t)x->dim[axis], stride = bounded(e->stride[k]);
    NN_REQUIRE(s, stride != 0, "the stride of axis %d is 0", axis);

    bool rises = stride > 0, is_open = (p->open_begin & NN_BIT(k)) != 0;
    int64_t far = rises ? NN_MAX_EXTENT : -NN_MAX_EXTENT;
    int64_t first = position_of(is_open ? -far : e->begin[k], size, rises);
    int64_t end = bounded(e->end[k]) + (p->end_is_offset ? first : 0);
    end = position_of(p->open_end & NN_BIT(k) ? far : end, size, rises);
    int64_t length = rises ? end - first : first - end;
    int64_t count = length > 0 ? (length - 1) / (rises ? stride : -stride) + 1 : 0;

    if (!(p->shrink & NN_BIT(k))) {
        take(x, &result->box, first, count, stride);
        return nn_append_dim(s, &result->shape, (size_t)count);
    }
    if (p->strict_shrink)
        NN_REQUIRE(s, rises && count == 1,
                   "axis %d is dropped, so its slice must rise and have "
                   "length 1",
                   axis);
    else
        NN_REQUIRE(s, is_open ? size > 0 : e->begin[k] >= -size && e->begin[k] < size,
                   "index %" PRId64 " is outside axis %d, of size %zu", e->begin[k], axis,
                   x->dim[axis]);
    take(x, &result->box, first, 1, 1);
    return NN_OK;
}

static nn_status take_whole_axes(nn_setup *s, int end, cut *result)
{
    const nn_shape *x = &s->in[INPUT]->shape;
    for (int axis = result->box.depth; axis < end; axis++) {
        take(x, &result->box, 0, (int64_t)x->dim[axis], 1);
        NN_TRY(nn_append_dim(s, &result->shape, x->dim[axis]));
    }
    return NN_OK;
}

/* An ellipsis at entry k covers what the later entries leave. */
static nn_status take_ellipsis(nn_setup *s, const entries *e, size_t k, cut *result)
{
    const nn_slice_params *p = &s->params->move.slice;
    int end = s->in[INPUT]->shape.rank;
    for (size_t later = k + 1; later < e->count; later++) {
        NN_REQUIRE(s, !(p->ellipsis & NN_BIT(later)), "the slice has more than one ellipsis");
        end -= !(p->new_axis & NN_BIT(later));
    }
    return take_whole_axes(s, end, result);
}

static nn_status prepare_strided_slice(nn_setup *s)
{
    const nn_slice_params *p = &s->params->move.slice;
    entries e;
    cut result = {0};
    NN_TRY(read_entries(s, &e));
    for (size_t k = 0; k < e.count; k++)
        if (p->ellipsis & NN_BIT(k))
            NN_TRY(take_ellipsis(s, &e, k, &result));
        else if (p->new_axis & NN_BIT(k))
            NN_TRY(nn_append_dim(s, &result.shape, 1));
        else
            NN_TRY(take_entry(s, &e, k, &result));
    NN_TRY(take_whole_axes(s, s->in[INPUT]->shape.rank, &result));
    NN_TRY(nn_set_output(s, 0, result.shape));
    nn_write_in_order(&result.box);
    return nn_plan_box(s, &result.box);
}

const nn_op nn_op_slice = {
    .name = "SLICE",
    .inputs = {.min = 3, .max = 3},
    .prepare = prepare_slice,
    NN_MOVES_BOXES,
};

const nn_op nn_op_strided_slice = {
    .name = "STRIDED_SLICE",
    .inputs = {.min = 3, .max = 5},
    .prepare = prepare_strided_slice,
    NN_MOVES_BOXES,
};
