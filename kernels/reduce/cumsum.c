/* CUMSUM (x, axis?; axis, exclusive, reverse): running sums, where the input overrides the
 * parameter. An exclusive sum leaves out its own element. */
#include "kernels/move/operands.h"
#include "kernels/reduce/reduction.h"

static nn_status prepare_cumsum(nn_setup *s)
{
    int axis;
    nn_rows *rows;
    NN_TRY(nn_require_same_type(s, s->in[0], s->out[0]));
    NN_TRY(nn_read_one_axis(s, s->in[1], s->in[0]->shape.rank, &axis));
    NN_NEW(s->arena, s->error, rows, 1);
    *rows = nn_plan_rows_between(s, axis, axis + 1);
    s->state = rows;
    if (!nn_is_plain(s->in[0]) || !nn_is_plain(s->out[0]))
        s->lane = NN_REAL_LANE;
    return nn_set_output(s, 0, s->in[0]->shape);
}

static size_t nth_of_row(const nn_call *c, size_t row, size_t n)
{
    const nn_rows *rows = c->state;
    return nn_row_start(rows, row) +
           (c->params->reduce.reverse ? rows->length - 1 - n : n) * rows->stride;
}

static nn_status run_real_cumsum(const nn_call *c, size_t begin, size_t end)
{
    const nn_rows *rows = c->state;
    for (size_t r = begin; r < end; r++) {
        nn_real total = nn_exact(0);
        double magnitude = 0;
        for (size_t n = 0; n < rows->length; n++) {
            size_t i = nth_of_row(c, r, n);
            nn_real x = nn_real_at(c->in[0], i);
            /* The bound has to hold for a back end that sums in a tree. */
            if (c->params->reduce.exclusive)
                nn_store_real(c->math, c->out[0], i,
                              nn_widen(c->math, total, (double)n, magnitude));
            total = nn_add(c->math, total, x);
            magnitude += fabs(x.value);
            if (!c->params->reduce.exclusive)
                nn_store_real(c->math, c->out[0], i,
                              nn_widen(c->math, total, (double)n, magnitude));
        }
    }
    return NN_OK;
}

static nn_status run_integer_cumsum(const nn_call *c, size_t begin, size_t end)
{
    const nn_rows *rows = c->state;
    for (size_t r = begin; r < end; r++) {
        int64_t total = 0;
        for (size_t n = 0; n < rows->length; n++) {
            size_t i = nth_of_row(c, r, n);
            int64_t before = total;
            total = nn_wrap_to(c->out[0]->type, nn_wrapping_add(total, nn_int_at(c->in[0], i)));
            nn_store_int(c->out[0], i, c->params->reduce.exclusive ? before : total);
        }
    }
    return NN_OK;
}

const nn_op nn_op_cumsum = {
    .name = "CUMSUM",
    .inputs = {1, 2},
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the real result, rounded once",
    .prepare = prepare_cumsum,
    .run = run_real_cumsum,
    .int_run = run_integer_cumsum,
};
