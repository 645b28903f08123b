/* Picking by index. The first `batch_dims` axes of the data and of the indices are shared. An index
 * out of range fails the run.
 *
 *   GATHER (x, indices)     the indices' shape replaces `axis`
 *   GATHER_ND (x, indices)  each row of indices is a position on the leading axes of x */
#include "kernels/move/gather.h"
#include "kernels/move/operands.h"

#include <inttypes.h>

enum { INPUT, INDICES };

static nn_status shape_output(nn_setup *s, int batch_dims, int index_rank,
                              const nn_gather_layout *l)
{
    const nn_shape *x = &s->in[INPUT]->shape, *indices = &s->in[INDICES]->shape;
    nn_shape shape = *x;
    shape.rank = l->first_axis;
    for (int d = 0; d < index_rank; d++)
        if (d >= batch_dims)
            NN_TRY(nn_append_dim(s, &shape, indices->dim[d]));
        else
            NN_REQUIRE(s, indices->dim[d] == x->dim[d],
                       "%s and its indices %s differ in batch axis %d", nn_shape_text(x).text,
                       nn_shape_text(indices).text, d);
    for (int d = l->end_axis; d < x->rank; d++)
        NN_TRY(nn_append_dim(s, &shape, x->dim[d]));
    return nn_set_output(s, 0, shape);
}

/* `index_rank` is that of the indices without the axis, if any, that holds a position. */
static nn_status plan(nn_setup *s, int batch_dims, int index_rank, int first_axis, int end_axis)
{
    const nn_shape *x = &s->in[INPUT]->shape, *indices = &s->in[INDICES]->shape;
    NN_TRY(nn_require_type(s, s->in[INDICES], NN_INTEGERS | NN_BIT(NN_I16), "the indices"));
    nn_gather_layout *l;
    NN_NEW(s->arena, s->error, l, 1);
    *l = (nn_gather_layout){nn_span(x, batch_dims, first_axis),
                            nn_span(indices, batch_dims, index_rank), nn_span(x, end_axis, x->rank),
                            first_axis, end_axis};
    NN_TRY(shape_output(s, batch_dims, index_rank, l));
    s->state = l;
    s->units = nn_count(s->out[0]) ? nn_count(s->out[0]) / l->inner : 0;
    return NN_OK;
}

nn_status nn_plan_gather(nn_setup *s, int axis, int batch_dims)
{
    return plan(s, batch_dims, s->in[INDICES]->shape.rank, axis, axis + 1);
}

static nn_status prepare_gather(nn_setup *s)
{
    int axis, given = s->params->move.batch_dims, index_rank = s->in[INDICES]->shape.rank;
    int batch_dims = given < 0 ? given + index_rank : given;
    NN_TRY(nn_require_same_type(s, s->in[INPUT], s->out[0]));
    NN_TRY(nn_resolve_axis(s, s->params->axis, s->in[INPUT]->shape.rank, &axis));
    NN_REQUIRE(s, batch_dims >= 0 && batch_dims <= axis && batch_dims <= index_rank,
               "%d batch axes do not fit axis %d and indices of rank %d", given, axis, index_rank);
    return nn_plan_gather(s, axis, batch_dims);
}

static nn_status prepare_gather_nd(nn_setup *s)
{
    const nn_tensor *x = s->in[INPUT], *indices = s->in[INDICES];
    int batch_dims = s->params->move.batch_dims, index_rank = indices->shape.rank - 1;
    size_t length = nn_last_dim(indices);
    NN_TRY(nn_require_same_type(s, x, s->out[0]));
    NN_REQUIRE(s,
               batch_dims >= 0 && batch_dims <= index_rank && batch_dims <= x->shape.rank &&
                   length <= (size_t)(x->shape.rank - batch_dims),
               "indices %s with %d batch axes are not positions in %s",
               nn_shape_text(&indices->shape).text, batch_dims, nn_shape_text(&x->shape).text);
    return plan(s, batch_dims, index_rank, batch_dims, batch_dims + (int)length);
}

/* Extends `position` over the indexed axes, with the indices from number `next` on. */
static nn_status locate(const nn_call *c, size_t next, size_t *position)
{
    const nn_gather_layout *l = c->state;
    for (int d = l->first_axis; d < l->end_axis; d++, next++) {
        size_t size = c->in[INPUT]->shape.dim[d];
        int64_t given = nn_int_at(c->in[INDICES], next);
        int64_t index =
            given < 0 && c->params->move.negative_indices ? given + (int64_t)size : given;
        NN_REQUIRE(c, index >= 0 && index < (int64_t)size,
                   "index %" PRId64 " is outside axis %d, of size %zu", given, d, size);
        *position = *position * size + (size_t)index;
    }
    return NN_OK;
}

nn_status nn_run_gather(const nn_call *c, size_t begin, size_t end)
{
    const nn_gather_layout *l = c->state;
    size_t length = (size_t)(l->end_axis - l->first_axis);
    for (size_t i = begin; i < end;) {
        size_t slab = i / l->picks, first_pick = slab / l->outer * l->picks;
        for (size_t pick = i % l->picks; pick < l->picks && i < end; pick++, i++) {
            size_t position = slab;
            NN_TRY(locate(c, (first_pick + pick) * length, &position));
            nn_move(c->math, c->out[0], i * l->inner, c->in[INPUT], position * l->inner, l->inner);
        }
    }
    return NN_OK;
}

const nn_op nn_op_gather = {
    .name = "GATHER",
    .inputs = {.min = 2, .max = 2},
    .prepare = prepare_gather,
    .run = nn_run_gather,
    NN_MOVES_CODES,
};

const nn_op nn_op_gather_nd = {
    .name = "GATHER_ND",
    .inputs = {.min = 2, .max = 2},
    .prepare = prepare_gather_nd,
    .run = nn_run_gather,
    NN_MOVES_CODES,
};
