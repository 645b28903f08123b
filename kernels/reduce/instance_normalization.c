/* INSTANCE_NORMALIZATION (x, gamma, beta; epsilon) = gamma * (x - mean) / sqrt(variance + epsilon)
 * + beta, over all axes but the first and the last. gamma and beta have one value, or one for each
 * channel. */
#include "kernels/reduce/reduction.h"

enum { INPUT, GAMMA, BETA };

static nn_status prepare_instance_normalization(nn_setup *s)
{
    const nn_tensor *x = s->in[INPUT];
    NN_REQUIRE(s, x->shape.rank >= 3, "the input has rank %d, not 3 or more", x->shape.rank);
    NN_TRY(nn_require_same_type(s, x, s->out[0]));
    for (int k = GAMMA; k <= BETA; k++) {
        const char *what = k == GAMMA ? "gamma" : "beta";
        size_t count = nn_count(s->in[k]);
        NN_TRY(nn_require_type(s, s->in[k], NN_NUMBERS, what));
        NN_REQUIRE(s, count == 1 || count == nn_last_dim(x), "%s has %zu values for %zu channels",
                   what, count, nn_last_dim(x));
    }
    nn_rows *rows;
    NN_NEW(s->arena, s->error, rows, 1);
    *rows = nn_plan_rows_between(s, 1, x->shape.rank - 1);
    s->state = rows;
    return nn_set_output(s, 0, x->shape);
}

static nn_real deviation_at(const nn_call *c, size_t i, nn_real mean)
{
    return nn_sub(c->math, nn_real_at(c->in[INPUT], i), mean);
}

static void normalize_instance(const nn_call *c, size_t start, nn_real gamma, nn_real beta)
{
    const nn_rows *rows = c->state;
    const nn_math *math = c->math;
    nn_real count = nn_exact((double)rows->length);
    size_t stop = start + rows->length * rows->stride;

    nn_sum sum;
    nn_sum_start(&sum, math);
    for (size_t i = start; i < stop; i += rows->stride)
        nn_sum_add(&sum, nn_real_at(c->in[INPUT], i));
    nn_real mean = nn_div(math, nn_sum_total(&sum), count);

    nn_sum_start(&sum, math);
    for (size_t i = start; i < stop; i += rows->stride) {
        nn_real deviation = deviation_at(c, i, mean);
        nn_sum_mac(&sum, deviation, deviation);
    }
    nn_real variance = nn_div(math, nn_sum_total(&sum), count);
    nn_real sigma = nn_sqrt(math, nn_add(math, variance, nn_exact(c->params->epsilon)));

    for (size_t i = start; i < stop; i += rows->stride) {
        nn_real scaled = nn_div(math, nn_mul(math, deviation_at(c, i, mean), gamma), sigma);
        nn_store_real(math, c->out[0], i, nn_add(math, scaled, beta));
    }
}

static nn_status run_instance_normalization(const nn_call *c, size_t begin, size_t end)
{
    const nn_tensor *gamma = c->in[GAMMA], *beta = c->in[BETA];
    for (size_t r = begin; r < end; r++)
        normalize_instance(c, nn_row_start(c->state, r), nn_real_at(gamma, r % nn_count(gamma)),
                           nn_real_at(beta, r % nn_count(beta)));
    return NN_OK;
}

const nn_op nn_op_instance_normalization = {
    .name = "INSTANCE_NORMALIZATION",
    .inputs = {3, 3},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_NORMALIZATION,
    .prepare = prepare_instance_normalization,
    .run = run_instance_normalization,
};
