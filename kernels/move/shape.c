/* SHAPE (x): the dimensions of x. RANK (x): their number, as a scalar.
 * BROADCAST_ARGS (a, b): the shape to which those two shapes broadcast. */
#include "kernels/move/operands.h"

static nn_status describe(nn_setup *s, nn_shape shape)
{
    NN_TRY(nn_require_type(s, s->out[0], NN_INTEGERS, "the output"));
    return nn_set_output(s, 0, shape);
}

static nn_status prepare_shape(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    for (int d = 0; d < x->rank; d++)
        NN_REQUIRE(s, s->out[0]->type != NN_I32 || x->dim[d] <= INT32_MAX,
                   "a dimension of %zu does not fit int32", x->dim[d]);
    return describe(s, NN_SHAPE((size_t)x->rank));
}

static nn_status prepare_rank(nn_setup *s)
{
    return describe(s, (nn_shape){0});
}

static nn_real dimension_at(const nn_call *c, size_t i)
{
    return nn_exact((double)c->in[0]->shape.dim[i]);
}

static nn_real rank_at(const nn_call *c, size_t i)
{
    (void)i;
    return nn_exact(c->in[0]->shape.rank);
}

const nn_op nn_op_shape = {
    .name = "SHAPE",
    .kind = NN_MOVES,
    .family = NN_FAMILY_OTHER,
    .types = NN_ANY_TYPE,
    .quantized_note = "reads no values",
    .reads_only_shapes = true,
    .prepare = prepare_shape,
    .real_at = dimension_at,
};

const nn_op nn_op_rank = {
    .name = "RANK",
    .kind = NN_MOVES,
    .family = NN_FAMILY_OTHER,
    .types = NN_ANY_TYPE,
    .quantized_note = "reads no values",
    .reads_only_shapes = true,
    .prepare = prepare_rank,
    .real_at = rank_at,
};

static nn_status prepare_broadcast_args(nn_setup *s)
{
    nn_shape a, b, *both;
    NN_NEW(s->arena, s->error, both, 1);
    NN_TRY(nn_read_shape(s, s->in[0], &a));
    NN_TRY(nn_read_shape(s, s->in[1], &b));
    NN_TRY(nn_broadcast(s, &a, &b, both));
    s->state = both;
    return describe(s, NN_SHAPE((size_t)both->rank));
}

static nn_real broadcast_dimension_at(const nn_call *c, size_t i)
{
    const nn_shape *both = c->state;
    return nn_exact((double)both->dim[i]);
}

const nn_op nn_op_broadcast_args = {
    .name = "BROADCAST_ARGS",
    .kind = NN_MOVES,
    .family = NN_FAMILY_OTHER,
    .inputs = {2, 2},
    .types = NN_BIT(NN_I32) | NN_BIT(NN_I64),
    .prepare = prepare_broadcast_args,
    .real_at = broadcast_dimension_at,
};
