/* Operations that repeat their input.
 *
 *   TILE (x, multiples)      the whole tensor, that many times along each axis
 *   BROADCAST_TO (x, shape)  aligned at the last axis; a dimension of 1 stretches
 *   FILL (value, shape)      one value everywhere */
#include "kernels/move/operands.h"

static nn_status prepare_tile(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    nn_shape multiples, shape = *x;
    NN_TRY(nn_read_shape(s, s->in[1], &multiples));
    NN_REQUIRE(s, multiples.rank == x->rank, "%d multiples for %d axes", multiples.rank, x->rank);
    nn_box box = {0};
    for (int d = 0; d < x->rank; d++) {
        NN_TRY(nn_multiply_dims(s, x->dim[d], multiples.dim[d], &shape.dim[d]));
        nn_add_loop(&box, multiples.dim[d], 0, 0);
        nn_add_loop(&box, x->dim[d], nn_step_along(x, d), 0);
    }
    NN_TRY(nn_set_output(s, 0, shape));
    nn_write_in_order(&box);
    return nn_plan_box(s, &box);
}

static nn_status prepare_broadcast_to(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    nn_shape wanted, shape;
    NN_TRY(nn_read_shape(s, s->in[1], &wanted));
    NN_TRY(nn_broadcast(s, x, &wanted, &shape));
    NN_REQUIRE(s, s->params->move.ones_stretch || nn_same_shape(&shape, &wanted),
               "%s cannot be broadcast to %s", nn_shape_text(x).text, nn_shape_text(&wanted).text);
    NN_TRY(nn_set_output(s, 0, shape));

    nn_box box = nn_box_of(&shape, &shape, &shape);
    for (int d = 0; d < shape.rank; d++) {
        int axis = d - (shape.rank - x->rank);
        box.loop[d].from = axis >= 0 && x->dim[axis] > 1 ? nn_step_along(x, axis) : 0;
    }
    return nn_plan_box(s, &box);
}

static nn_status prepare_fill(nn_setup *s)
{
    nn_shape shape;
    NN_REQUIRE(s, nn_count(s->in[0]) == 1, "%zu values to fill with, not 1", nn_count(s->in[0]));
    NN_TRY(nn_read_shape(s, s->in[1], &shape));
    NN_TRY(nn_set_output(s, 0, shape));
    nn_box box = nn_box_of(&shape, &shape, &shape);
    box.source = NN_FROM_VALUE;
    return nn_plan_box(s, &box);
}

const nn_op nn_op_tile = {
    .name = "TILE",
    .inputs = {.min = 2, .max = 2},
    .prepare = prepare_tile,
    NN_MOVES_BOXES,
};

const nn_op nn_op_broadcast_to = {
    .name = "BROADCAST_TO",
    .inputs = {.min = 2, .max = 2},
    .prepare = prepare_broadcast_to,
    NN_MOVES_BOXES,
};

const nn_op nn_op_fill = {
    .name = "FILL",
    .inputs = {.min = 2, .max = 2},
    .prepare = prepare_fill,
    NN_MOVES_BOXES,
};
