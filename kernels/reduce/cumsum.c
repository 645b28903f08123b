/* CUMSUM (x, axis?; axis, exclusive, reverse): running sums, where the input overrides the
 * parameter. An exclusive sum leaves out its own element. CUMPROD gives running products, and
 * LOG_CUMSUM_EXP the logarithms of the running sums of exp(x). */
#include "bf16/elementary.h"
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

static nn_real log_of_sum(const nn_math *math, nn_real a, nn_real b)
{
    nn_real larger = nn_max(a, b);
    if (!isfinite(larger.value))
        return nn_exact(larger.value);
    double value = larger.value + nn_log1p64(nn_exp64(-fabs(a.value - b.value)));
    /* A step is an exponential, a sum and a logarithm. The two slopes add up to 1. */
    nn_real sum = nn_widen(math, (nn_real){value, fmax(a.error, b.error)}, 2, value);
    return nn_widen(math, sum, 2 * NN_FUNCTION_ROUNDINGS, 1);
}

/* For the operations whose bound holds in any order as it is. */
static void run_real_scan(const nn_call *c, size_t row, double start,
                          nn_real (*step)(const nn_math *, nn_real, nn_real))
{
    const nn_rows *rows = c->state;
    nn_real total = nn_exact(start);
    for (size_t n = 0; n < rows->length; n++) {
        size_t i = nth_of_row(c, row, n);
        nn_real before = total;
        total = step(c->math, total, nn_real_at(c->in[0], i));
        nn_store_real(c->math, c->out[0], i, c->params->reduce.exclusive ? before : total);
    }
}

static nn_status run_real_cumprod(const nn_call *c, size_t begin, size_t end)
{
    for (size_t r = begin; r < end; r++)
        run_real_scan(c, r, 1, nn_mul);
    return NN_OK;
}

static nn_status run_log_cumsum_exp(const nn_call *c, size_t begin, size_t end)
{
    for (size_t r = begin; r < end; r++)
        run_real_scan(c, r, -INFINITY, log_of_sum);
    return NN_OK;
}

static void run_integer_scan(const nn_call *c, size_t row, int64_t total,
                             int64_t (*step)(int64_t, int64_t))
{
    const nn_rows *rows = c->state;
    for (size_t n = 0; n < rows->length; n++) {
        size_t i = nth_of_row(c, row, n);
        int64_t before = total;
        total = nn_wrap_to(c->out[0]->type, step(total, nn_int_at(c->in[0], i)));
        nn_store_int(c->out[0], i, c->params->reduce.exclusive ? before : total);
    }
}

static nn_status run_integer_cumsum(const nn_call *c, size_t begin, size_t end)
{
    for (size_t r = begin; r < end; r++)
        run_integer_scan(c, r, 0, nn_wrapping_add);
    return NN_OK;
}

static nn_status run_integer_cumprod(const nn_call *c, size_t begin, size_t end)
{
    for (size_t r = begin; r < end; r++)
        run_integer_scan(c, r, 1, nn_wrapping_mul);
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

const nn_op nn_op_cumprod = {
    .name = "CUMPROD",
    .inputs = {1, 2},
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "the real result, rounded once",
    .prepare = prepare_cumsum,
    .run = run_real_cumprod,
    .int_run = run_integer_cumprod,
};

const nn_op nn_op_log_cumsum_exp = {
    .name = "LOG_CUMSUM_EXP",
    .inputs = {1, 2},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_cumsum,
    .run = run_log_cumsum_exp,
};
