/* Operations that change a part of each row or sequence.
 *
 *   TRILU (x, k?)                  keeps what is on and below diagonal k of each matrix, or with
 *                                  `upper` on and above it; the rest becomes 0
 *   REVERSE_SEQUENCE (x, lengths, batch axis?)  reverses the start of each sequence; `axis` is that
 *                                  of time. Unless one is given, the batch is the other of 0 and 1
 */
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

/* The lengths and the steps of the two axes, in blocks of `inner` elements. */
typedef struct {
    size_t steps, time_stride, batch_stride, inner;
} sequence_plan;

static nn_status prepare_reverse_sequence(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    int64_t time = s->params->axis, batch = 1 - time;
    if (s->in[2])
        NN_TRY(nn_read_exactly(s, s->in[2], 1, "the batch axis", &batch));
    NN_REQUIRE(s, time >= 0 && time < x->rank && batch >= 0 && batch < x->rank && time != batch,
               "axis %d of %s cannot be that of time, with axis %" PRId64 " as the batch",
               s->params->axis, nn_shape_text(x).text, batch);
    NN_TRY(nn_require_same_type(s, s->in[0], s->out[0]));
    NN_TRY(nn_require_type(s, s->in[1], NN_INTEGERS, "the lengths"));
    NN_TRY(nn_require_shape(s, s->in[1], NN_SHAPE(x->dim[batch]), "the lengths"));

    int end = (int)(time > batch ? time : batch) + 1;
    sequence_plan *p;
    NN_NEW(s->arena, s->error, p, 1);
    *p = (sequence_plan){x->dim[time], nn_span(x, (int)time + 1, end),
                         nn_span(x, (int)batch + 1, end), nn_span(x, end, x->rank)};
    s->state = p;
    s->units = nn_span(x, 0, end);
    return nn_set_output(s, 0, *x);
}

static nn_status run_reverse_sequence(const nn_call *c, size_t begin, size_t end)
{
    const sequence_plan *p = c->state;
    for (size_t i = begin; i < end; i++) {
        int64_t length = nn_int_at(c->in[1], i / p->batch_stride % nn_count(c->in[1]));
        NN_REQUIRE(c, length >= 0 && length <= (int64_t)p->steps,
                   "a length is %" PRId64 ", and there are %zu steps", length, p->steps);
        size_t step = i / p->time_stride % p->steps;
        size_t source = step < (size_t)length ? (size_t)length - 1 - step : step;
        size_t from = i - step * p->time_stride + source * p->time_stride;
        nn_move(c->math, c->out[0], i * p->inner, c->in[0], from * p->inner, p->inner);
    }
    return NN_OK;
}

const nn_op nn_op_reverse_sequence = {
    .name = "REVERSE_SEQUENCE",
    .inputs = {2, 3},
    .prepare = prepare_reverse_sequence,
    .run = run_reverse_sequence,
    NN_MOVES_CODES,
};
