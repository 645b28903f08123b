/* SOFTMAX (x; axis, beta) = exp(z) / sum of exp(z), with z = beta * (x - the row's largest x), and
 * LOG_SOFTMAX = z - log(sum of exp(z)). */
#include "kernels/reduce/softmax.h"

#include "bf16/elementary.h"
#include "kernels/ops.h"

static nn_status prepare_softmax(nn_setup *s)
{
    const nn_tensor *x = s->in[0], *y = s->out[0];
    float beta = s->params->beta;
    NN_REQUIRE(s, isfinite(beta), "beta is %g", (double)beta);
    if (nn_is_integer(x))
        NN_TRY(nn_require_type(s, y, NN_QUANTIZED, "the output"));
    else
        NN_TRY(nn_require_same_type(s, x, y));

    nn_softmax_kernel *k;
    NN_NEW(s->arena, s->error, k, 1);
    NN_TRY(nn_plan_rows(s, &k->rows));
    s->state = k;
    if (s->lane == NN_INTEGER_LANE && beta > 0 && nn_suits_kernel(x, NN_LITERT_QUANTIZED))
        (s->op == &nn_op_softmax ? nn_plan_integer_softmax : nn_plan_integer_log_softmax)(s, k);
    if (!k->integer_row) {
        s->lane = NN_REAL_LANE;
        s->scratch_bytes = k->rows.count > 0 ? k->rows.length * sizeof(nn_real) : 0;
    }
    return NN_OK;
}

/* The value that makes every exponent at most 0. Any shift is right, so it carries no error. */
static nn_real real_peak(const nn_call *c, const nn_rows *rows, size_t start)
{
    double peak = nn_real_at(c->in[0], start).value;
    for (size_t n = 1; n < rows->length; n++) {
        double x = nn_real_at(c->in[0], start + n * rows->stride).value;
        if (c->params->beta < 0 ? x < peak : x > peak)
            peak = x;
    }
    return nn_exact(peak);
}

static nn_real exponent_at(const nn_call *c, size_t i, nn_real peak)
{
    nn_real distance = nn_sub(c->math, nn_real_at(c->in[0], i), peak);
    return c->params->beta == 1 ? distance : nn_mul(c->math, distance, nn_exact(c->params->beta));
}

/* Leaves the exponentials in the scratch memory, and returns their sum. */
static nn_real sum_exponentials(const nn_call *c, const nn_rows *rows, size_t start, nn_real peak)
{
    nn_real *exponential = c->scratch;
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    for (size_t n = 0; n < rows->length; n++) {
        nn_real z = exponent_at(c, start + n * rows->stride, peak);
        /* A masked input is 0 for certain, however loose the bound on its exponent. */
        exponential[n] =
            nn_exp(c->math, z.value < -1000 && !(z.error > -z.value / 4) ? nn_exact(-1000) : z);
        nn_sum_add(&sum, exponential[n]);
    }
    return nn_sum_total(&sum);
}

/* hls4ml works the entries out in float32. */
static void softmax_by_tables(const nn_call *c, const nn_rows *rows, size_t start)
{
    const nn_fixed_format *cast = c->math->softmax_tables->softmax;
    const nn_fixed_format *accumulator = &c->math->softmax_tables->role[NN_FIXED_ACCUMULATOR];
    nn_real *exponential = c->scratch, peak = real_peak(c, rows, start);
    double sum = 0;
    for (size_t n = 0; n < rows->length; n++) {
        double distance = -exponent_at(c, start + n * rows->stride, peak).value;
        float entry = (float)nn_exp64(-nn_to_fixed(distance, &cast[NN_SOFTMAX_DISTANCE]));
        exponential[n].value = nn_to_fixed(nn_to_fixed(entry, &cast[NN_SOFTMAX_EXP]), accumulator);
        sum = nn_to_fixed(sum + exponential[n].value, accumulator);
    }
    sum = nn_to_fixed(nn_to_fixed(sum, &cast[NN_SOFTMAX_SUM]), &cast[NN_SOFTMAX_DIVISOR]);
    double inverse = nn_to_fixed(1 / (float)sum, &cast[NN_SOFTMAX_INVERSE]);
    for (size_t n = 0; n < rows->length; n++)
        nn_store_real(c->math, c->out[0], start + n * rows->stride,
                      nn_exact(exponential[n].value * inverse));
}

static nn_status run_real_softmax(const nn_call *c, size_t begin, size_t end)
{
    const nn_rows *rows = &((const nn_softmax_kernel *)c->state)->rows;
    const nn_real *exponential = c->scratch;
    for (size_t r = begin; r < end; r++) {
        size_t start = nn_row_start(rows, r);
        if (c->math->softmax_tables) {
            softmax_by_tables(c, rows, start);
            continue;
        }
        nn_real total = sum_exponentials(c, rows, start, real_peak(c, rows, start));
        for (size_t n = 0; n < rows->length; n++)
            nn_store_real(c->math, c->out[0], start + n * rows->stride,
                          nn_div(c->math, exponential[n], total));
    }
    return NN_OK;
}

/* The shadow allows for the plain sum, which loses more. */
static nn_real log_of_sum(const nn_call *c, const nn_rows *rows, size_t start, nn_real peak)
{
    nn_real total = sum_exponentials(c, rows, start, peak);
    if (!c->params->reduce.keeps_small_logs || !(total.value < 2))
        return nn_log(c->math, total);
    const nn_real *exponential = c->scratch;
    nn_sum others;
    nn_sum_start(&others, c->math);
    for (size_t n = 0, peaks = 0; n < rows->length; n++)
        if (nn_real_at(c->in[0], start + n * rows->stride).value != peak.value || peaks++ > 0)
            nn_sum_add(&others, exponential[n]);
    return nn_function(c->math, total, nn_log1p64(nn_sum_total(&others).value),
                       1 / fmax(total.value - total.error, 0));
}

static nn_status run_real_log_softmax(const nn_call *c, size_t begin, size_t end)
{
    const nn_rows *rows = &((const nn_softmax_kernel *)c->state)->rows;
    for (size_t r = begin; r < end; r++) {
        size_t start = nn_row_start(rows, r);
        nn_real peak = real_peak(c, rows, start);
        nn_real log_total = log_of_sum(c, rows, start, peak);
        for (size_t n = 0, i = start; n < rows->length; n++, i += rows->stride)
            nn_store_real(c->math, c->out[0], i,
                          nn_sub(c->math, exponent_at(c, i, peak), log_total));
    }
    return NN_OK;
}

static nn_status run_integer_softmax(const nn_call *c, size_t begin, size_t end)
{
    const nn_softmax_kernel *k = c->state;
    for (size_t r = begin; r < end; r++) {
        size_t start = nn_row_start(&k->rows, r);
        int64_t peak = INT64_MIN;
        for (size_t n = 0; n < k->rows.length; n++)
            peak = nn_clamp_int(nn_int_at(c->in[0], start + n * k->rows.stride), peak, INT64_MAX);
        k->integer_row(c, start, peak);
    }
    return NN_OK;
}

const nn_op nn_op_softmax = {
    .name = "SOFTMAX",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_SOFTMAX,
    .quantized_note = "LiteRT's kernel for the output scales that it prescribes, and for rows of "
                      "any length; otherwise the real result, rounded once",
    .prepare = prepare_softmax,
    .run = run_real_softmax,
    .int_run = run_integer_softmax,
};

const nn_op nn_op_log_softmax = {
    .name = "LOG_SOFTMAX",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_SOFTMAX,
    .quantized_note = "LiteRT's kernel in 8 bits with an output scale of 1/16; otherwise the real "
                      "result, rounded once",
    .prepare = prepare_softmax,
    .run = run_real_log_softmax,
    .int_run = run_integer_softmax,
};
