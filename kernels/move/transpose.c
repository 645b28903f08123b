/* Operations that put the same elements in another order.
 *
 *   TRANSPOSE (x, order?)  axis d of the result is axis order[d] of x; by default they are reversed
 *   REVERSE (x, axes)      runs backwards along those axes
 *   CHANNEL_SHUFFLE (x)    y[k * groups + j] = x[j * (size / groups) + k] along `axis`
 *   DEPTH_TO_SPACE (x)     y[n, h * block + i, w * block + j, c] = x[n, h, w, (i, j, c)]
 *   SPACE_TO_DEPTH (x)     its inverse */
#include "kernels/move/operands.h"

static nn_status plan_in_order(nn_setup *s, nn_shape shape, nn_box *box)
{
    NN_TRY(nn_set_output(s, 0, shape));
    nn_write_in_order(box);
    return nn_plan_box(s, box);
}

static nn_status prepare_transpose(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    int64_t order[NN_MAX_RANK];
    for (int d = 0; d < x->rank; d++)
        order[d] = x->rank - 1 - d;
    if (s->in[1])
        NN_TRY(nn_read_exactly(s, s->in[1], (size_t)x->rank, "the permutation", order));

    nn_shape shape = *x;
    nn_box box = {0};
    uint32_t seen = 0;
    for (int d = 0; d < x->rank; d++) {
        int axis;
        NN_TRY(nn_resolve_axis(s, order[d], x->rank, &axis));
        NN_REQUIRE(s, !(seen & NN_BIT(axis)), "the permutation has axis %d twice", axis);
        seen |= NN_BIT(axis);
        shape.dim[d] = x->dim[axis];
        nn_add_loop(&box, x->dim[axis], nn_step_along(x, axis), 0);
    }
    return plan_in_order(s, shape, &box);
}

static nn_status prepare_reverse(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    uint32_t axes;
    NN_TRY(nn_read_axis_set(s, s->in[1], x->rank, &axes));
    nn_box box = nn_box_of(x, x, x);
    for (int d = 0; d < x->rank; d++)
        if (axes & NN_BIT(d)) {
            box.from += ((ptrdiff_t)x->dim[d] - 1) * box.loop[d].from;
            box.loop[d].from = -box.loop[d].from;
        }
    return plan_in_order(s, *x, &box);
}

static nn_status prepare_channel_shuffle(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    int axis, groups = s->params->move.groups;
    NN_TRY(nn_resolve_axis(s, s->params->axis, x->rank, &axis));
    NN_REQUIRE(s, groups > 0 && x->dim[axis] % (size_t)groups == 0,
               "%zu channels do not form %d groups", x->dim[axis], groups);
    size_t members = x->dim[axis] / (size_t)groups;
    ptrdiff_t step = nn_step_along(x, axis);

    nn_box box = {0};
    nn_add_loop(&box, nn_span(x, 0, axis), nn_step_along(x, axis - 1), 0);
    nn_add_loop(&box, members, step, 0);
    nn_add_loop(&box, (size_t)groups, step * (ptrdiff_t)members, 0);
    nn_add_loop(&box, (size_t)step, 1, 0);
    return plan_in_order(s, *x, &box);
}

enum { BATCH, HEIGHT, WIDTH, DEPTH };

/* The box that reads the deep image and writes the wide one. */
static nn_box unfolding_box(const nn_move_params *p, const nn_shape *deep, const nn_shape *wide)
{
    size_t block = (size_t)p->block, channels = wide->dim[DEPTH];
    ptrdiff_t column = p->channels_outermost ? 1 : (ptrdiff_t)channels;
    ptrdiff_t channel = p->channels_outermost ? (ptrdiff_t)(block * block) : 1;
    nn_box box = {0};
    nn_add_loop(&box, nn_span(deep, BATCH, WIDTH), nn_step_along(deep, HEIGHT), 0);
    nn_add_loop(&box, block, column * p->block, 0);
    nn_add_loop(&box, deep->dim[WIDTH], nn_step_along(deep, WIDTH), 0);
    nn_add_loop(&box, block, column, 0);
    nn_add_loop(&box, channels, channel, 0);
    nn_write_in_order(&box);
    return box;
}

static nn_status read_block(nn_setup *s, size_t *block, size_t *area)
{
    NN_TRY(nn_require_rank(s, s->in[0], 4, "the input"));
    NN_REQUIRE(s, s->params->move.block > 0, "the block size is %d", s->params->move.block);
    *block = (size_t)s->params->move.block;
    return nn_multiply_dims(s, *block, *block, area);
}

static nn_status prepare_depth_to_space(nn_setup *s)
{
    nn_shape deep = s->in[0]->shape, wide = deep;
    size_t block, area;
    NN_TRY(read_block(s, &block, &area));
    NN_REQUIRE(s, deep.dim[DEPTH] % area == 0, "a depth of %zu does not form blocks of %zu x %zu",
               deep.dim[DEPTH], block, block);
    for (int d = HEIGHT; d <= WIDTH; d++)
        NN_TRY(nn_multiply_dims(s, deep.dim[d], block, &wide.dim[d]));
    wide.dim[DEPTH] /= area;
    NN_TRY(nn_set_output(s, 0, wide));
    nn_box box = unfolding_box(&s->params->move, &deep, &wide);
    return nn_plan_box(s, &box);
}

static nn_status prepare_space_to_depth(nn_setup *s)
{
    nn_shape wide = s->in[0]->shape, deep = wide;
    size_t block, area;
    NN_TRY(read_block(s, &block, &area));
    for (int d = HEIGHT; d <= WIDTH; d++) {
        NN_REQUIRE(s, wide.dim[d] % block == 0, "a side of %zu does not form blocks of %zu",
                   wide.dim[d], block);
        deep.dim[d] /= block;
    }
    NN_TRY(nn_multiply_dims(s, wide.dim[DEPTH], area, &deep.dim[DEPTH]));
    NN_TRY(nn_set_output(s, 0, deep));
    nn_box box = unfolding_box(&s->params->move, &deep, &wide);
    nn_invert_box(&box);
    return nn_plan_box(s, &box);
}

const nn_op nn_op_transpose = {
    .name = "TRANSPOSE",
    .inputs = {.min = 1, .max = 2},
    .prepare = prepare_transpose,
    NN_MOVES_BOXES,
};

const nn_op nn_op_reverse = {
    .name = "REVERSE",
    .inputs = {.min = 2, .max = 2},
    .prepare = prepare_reverse,
    NN_MOVES_BOXES,
};

const nn_op nn_op_channel_shuffle = {
    .name = "CHANNEL_SHUFFLE",
    .prepare = prepare_channel_shuffle,
    NN_MOVES_BOXES,
};

const nn_op nn_op_depth_to_space = {
    .name = "DEPTH_TO_SPACE",
    .prepare = prepare_depth_to_space,
    NN_MOVES_BOXES,
};

const nn_op nn_op_space_to_depth = {
    .name = "SPACE_TO_DEPTH",
    .prepare = prepare_space_to_depth,
    NN_MOVES_BOXES,
};
