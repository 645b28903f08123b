/* Operations that change a part of each row or sequence.
 *
 *   TRILU (x, k?)                  keeps what is on and below diagonal k of each matrix, or with
 *                                  `upper` on and above it; the rest becomes 0
 *   REVERSE_SEQUENCE (x, lengths)  reverses the start of each sequence; `axis` is that of time, 0
 *                                  or 1, and the other is the batch */
#include "kernels/move/operands.h"

#include <inttypes.h>

static nn_status prepare_trilu(nn_setup *s)
{
    const nn_tensor *x = s->in[0], *k = s->in[1];
    NN_REQUIRE(s, x->shape.rank >= 2, "the input has rank %d, not 2 or more", x->shape.rank);
    NN_TRY(nn_require_same_type(s, x, s->out[0]));
    NN_TRY(nn_require_type(s, k, NN_INTEGERS, "the diagonal"));
    NN_REQUIRE(s, !k || nn_count(k) == 1, "the diagonal is not a single value");
    s->units = nn_span(&x->shape, 0, x->shape.rank - 1);
    return nn_set_output(s, 0, x->shape);
}

static nn_status run_trilu(const nn_call *c, size_t begin, size_t end)
{
    const nn_tensor *x = c->in[0];
    size_t rows = x->shape.dim[x->shape.rank - 2], width = nn_last_dim(x);
    int64_t k = c->in[1] ? nn_clamp_int(nn_int_at(c->in[1], 0), -NN_MAX_EXTENT, NN_MAX_EXTENT) : 0;
    bool upper = c->params->move.upper;
    for (size_t r = begin; r < end; r++) {
        size_t left = (size_t)nn_clamp_int((int64_t)(r % rows) + k + !upper, 0, (int64_t)width);
        nn_move(c->math, c->out[0], r * width, x, r * width, width);
        nn_store_zeros(c->out[0], r * width + (upper ? 0 : left), upper ? left : width - left);
    }
    return NN_OK;
}

const nn_op nn_op_trilu = {
    .name = "TRILU",
    .inputs = {1, 2},
    .prepare = prepare_trilu,
    .run = run_trilu,
    NN_MOVES_CODES,
};

static nn_status prepare_reverse_sequence(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    int axis = s->params->axis;
    NN_REQUIRE(s, x->rank >= 2 && (axis == 0 || axis == 1), "axis %d of %s cannot be that of time",
               axis, nn_shape_text(x).text);
    NN_TRY(nn_require_same_type(s, s->in[0], s->out[0]));
    NN_TRY(nn_require_type(s, s->in[1], NN_INTEGERS, "the lengths"));
    NN_TRY(nn_require_shape(s, s->in[1], NN_SHAPE(x->dim[1 - axis]), "the lengths"));
    s->units = nn_span(x, 0, 2);
    return nn_set_output(s, 0, *x);
}

static nn_status run_reverse_sequence(const nn_call *c, size_t begin, size_t end)
{
    const nn_shape *x = &c->in[0]->shape;
    size_t inner = nn_span(x, 2, x->rank);
    int axis = c->params->axis;
    for (size_t i = begin; i < end; i++) {
        size_t at[2] = {i / x->dim[1], i % x->dim[1]};
        int64_t length = nn_int_at(c->in[1], at[1 - axis]);
        NN_REQUIRE(c, length >= 0 && length <= (int64_t)x->dim[axis],
                   "a length is %" PRId64 ", and there are %zu steps", length, x->dim[axis]);
        if (at[axis] < (size_t)length)
            at[axis] = (size_t)length - 1 - at[axis];
        nn_move(c->math, c->out[0], i * inner, c->in[0], (at[0] * x->dim[1] + at[1]) * inner,
                inner);
    }
    return NN_OK;
}

const nn_op nn_op_reverse_sequence = {
    .name = "REVERSE_SEQUENCE",
    .inputs = {2, 2},
    .prepare = prepare_reverse_sequence,
    .run = run_reverse_sequence,
    NN_MOVES_CODES,
};
