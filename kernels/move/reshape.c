/* Operations that keep the elements in their order.
 *
 *   COPY (x)
 *   RESHAPE (x, shape)     one entry may be -1, for whatever is left
 *   SQUEEZE (x, axes?)     drops those axes; if none is listed, every axis of size 1
 *   EXPAND_DIMS (x, axes)  inserts axes of size 1 at those positions of the result */
#include "kernels/move/operands.h"

#include <inttypes.h>

static nn_status plan_copy(nn_setup *s, nn_shape shape)
{
    nn_box box = {0};
    nn_add_loop(&box, nn_count(s->in[0]), 1, 1);
    NN_TRY(nn_set_output(s, 0, shape));
    return nn_plan_box(s, &box);
}

static nn_status prepare_copy(nn_setup *s)
{
    return plan_copy(s, s->in[0]->shape);
}

/* Reads the new shape with 1 in place of -1, whose position goes to `open`. */
static nn_status read_new_shape(nn_setup *s, nn_shape *shape, int *open)
{
    const nn_shape *x = &s->in[0]->shape;
    int64_t dims[NN_MAX_RANK];
    size_t rank;
    NN_TRY(nn_read_ints(s, s->in[1], dims, NN_MAX_RANK, &rank));
    *shape = (nn_shape){.rank = (int)rank};
    for (int d = 0; d < shape->rank; d++) {
        if (dims[d] == -1) {
            NN_REQUIRE(s, *open < 0, "the new shape has more than one -1");
            *open = d;
            dims[d] = 1;
        } else if (dims[d] == 0 && s->params->move.zero_keeps_dim) {
            NN_REQUIRE(s, d < x->rank, "the input has no dimension %d to keep", d);
            dims[d] = (int64_t)x->dim[d];
        }
        NN_REQUIRE(s, dims[d] >= 0 && dims[d] <= NN_MAX_EXTENT, "%" PRId64 " cannot be a size",
                   dims[d]);
        shape->dim[d] = (size_t)dims[d];
    }
    NN_REQUIRE(s, nn_shape_fits(shape), "the shape %s is too large", nn_shape_text(shape).text);
    return NN_OK;
}

static size_t span_without_zeros(const nn_shape *shape)
{
    size_t count = 1;
    for (int d = 0; d < shape->rank; d++)
        count *= shape->dim[d] ? shape->dim[d] : 1;
    return count;
}

static nn_status prepare_reshape(nn_setup *s)
{
    const nn_tensor *x = s->in[0];
    nn_shape shape;
    int open = -1;
    NN_TRY(read_new_shape(s, &shape, &open));
    if (open >= 0) {
        /* Beside a 0 any size would fit. As in TensorFlow, the other dimensions then decide. */
        bool is_empty = nn_span(&shape, 0, shape.rank) == 0;
        size_t count = is_empty ? span_without_zeros(&x->shape) : nn_count(x);
        shape.dim[open] = count / span_without_zeros(&shape);
    }
    NN_REQUIRE(s, nn_span(&shape, 0, shape.rank) == nn_count(x), "%s cannot be reshaped to %s",
               nn_shape_text(&x->shape).text, nn_shape_text(&shape).text);
    return plan_copy(s, shape);
}

static nn_status prepare_squeeze(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    uint32_t axes;
    NN_TRY(nn_read_axis_set(s, s->in[1], x->rank, &axes));
    nn_shape shape = {0};
    for (int d = 0; d < x->rank; d++) {
        bool is_dropped = axes ? (axes & NN_BIT(d)) != 0 : x->dim[d] == 1;
        NN_REQUIRE(s, !is_dropped || x->dim[d] == 1, "axis %d has size %zu, not 1", d, x->dim[d]);
        if (!is_dropped)
            shape.dim[shape.rank++] = x->dim[d];
    }
    return plan_copy(s, shape);
}

static nn_status prepare_expand_dims(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    nn_shape shape = *x;
    for (size_t k = 0; k < nn_count(s->in[1]); k++)
        NN_TRY(nn_append_dim(s, &shape, 1));
    uint32_t axes;
    NN_TRY(nn_read_axis_set(s, s->in[1], shape.rank, &axes));
    for (int d = 0, kept = 0; d < shape.rank; d++) {
        bool is_new = (axes & NN_BIT(d)) != 0;
        NN_REQUIRE(s, is_new || kept < x->rank, "an axis is listed twice");
        shape.dim[d] = is_new ? 1 : x->dim[kept++];
    }
    return plan_copy(s, shape);
}

const nn_op nn_op_copy = {.name = "COPY", .prepare = prepare_copy, NN_MOVES_BOXES};

const nn_op nn_op_reshape = {
    .name = "RESHAPE",
    .inputs = {.min = 2, .max = 2},
    .prepare = prepare_reshape,
    NN_MOVES_BOXES,
};

const nn_op nn_op_squeeze = {
    .name = "SQUEEZE",
    .inputs = {.min = 1, .max = 2},
    .prepare = prepare_squeeze,
    NN_MOVES_BOXES,
};

const nn_op nn_op_expand_dims = {
    .name = "EXPAND_DIMS",
    .inputs = {.min = 2, .max = 2},
    .prepare = prepare_expand_dims,
    NN_MOVES_BOXES,
};
