/* LAYER_NORMALIZATION (x, gamma?, beta?; axis, epsilon) -> y, mean?, inverse?, where a row runs
 * from the axis to the end of the shape:
 *
 *   inverse = 1 / sqrt(mean of (x - mean)^2 + epsilon)
 *   y = (x - mean) * inverse * gamma + beta
 *
 * gamma and beta broadcast to x. RMS_NORMALIZATION is the same with a mean of 0. */
#include "kernels/ops.h"
#include "kernels/reduce/reduction.h"

enum { INPUT, GAMMA, BETA };
enum { RESULT, MEAN, INVERSE };

typedef struct {
    size_t length;
    bool is_row[BETA + 1]; /* the operand has one value for each element of a row */
} row_plan;

static nn_status plan_factor(nn_setup *s, int k, int axis, row_plan *plan)
{
    const nn_tensor *t = s->in[k];
    const nn_shape *x = &s->in[INPUT]->shape;
    const char *what = k == GAMMA ? "gamma" : "beta";
    nn_shape both;
    NN_TRY(nn_require_type(s, t, NN_NUMBERS, what));
    NN_TRY(nn_broadcast(s, x, &t->shape, &both));
    NN_REQUIRE(s, nn_same_shape(&both, x), "%s is %s, and the input only %s", what,
               nn_shape_text(&t->shape).text, nn_shape_text(x).text);
    plan->is_row[k] = t->shape.rank <= x->rank - axis && nn_count(t) == plan->length;
    return NN_OK;
}

static nn_status prepare_normalization(nn_setup *s)
{
    nn_shape x = s->in[INPUT]->shape;
    int axis;
    row_plan *plan;
    NN_TRY(nn_resolve_axis(s, s->params->axis, x.rank, &axis));
    NN_NEW(s->arena, s->error, plan, 1);
    plan->length = nn_plan_rows_between(s, axis, x.rank).length;
    s->state = plan;
    NN_REQUIRE(s, plan->length > 0, "the rows of %s are empty", nn_shape_text(&x).text);
    for (int k = GAMMA; k <= BETA; k++)
        if (s->in[k])
            NN_TRY(plan_factor(s, k, axis, plan));
    NN_TRY(nn_set_output(s, RESULT, x));
    for (int d = axis; d < x.rank; d++)
        x.dim[d] = 1;
    NN_TRY(nn_set_output(s, MEAN, x));
    return nn_set_output(s, INVERSE, x);
}

static nn_real mean_of(const nn_call *c, size_t first, size_t length)
{
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    for (size_t i = first; i < first + length; i++)
        nn_sum_add(&sum, nn_real_at(c->in[INPUT], i));
    return nn_div(c->math, nn_sum_total(&sum), nn_exact((double)length));
}

static nn_real inverse_of(const nn_call *c, size_t first, size_t length, nn_real mean)
{
    const nn_math *math = c->math;
    nn_sum sum;
    nn_sum_start(&sum, math);
    for (size_t i = first; i < first + length; i++) {
        nn_real deviation = nn_sub(math, nn_real_at(c->in[INPUT], i), mean);
        nn_sum_mac(&sum, deviation, deviation);
    }
    nn_real variance = nn_div(math, nn_sum_total(&sum), nn_exact((double)length));
    /* Back ends subtract the mean's square from the mean square, or estimate the inverse root. */
    variance = nn_widen(math, variance, 3 * ((double)length + 2), mean.value * mean.value);
    nn_real root = nn_sqrt(math, nn_add(math, variance, nn_exact(c->params->epsilon)));
    return nn_div(math, nn_exact(1), nn_widen(math, root, NN_FUNCTION_ROUNDINGS, root.value));
}

static nn_real factor_at(const nn_call *c, int k, size_t first, size_t i)
{
    const row_plan *plan = c->state;
    const nn_tensor *t = c->in[k];
    return nn_real_at(t, plan->is_row[k] ? i - first
                                         : nn_broadcast_index(&t->shape, &c->in[INPUT]->shape, i));
}

static nn_status run_normalization(const nn_call *c, size_t begin, size_t end)
{
    const nn_math *math = c->math;
    size_t length = ((const row_plan *)c->state)->length;
    for (size_t r = begin, first = r * length; r < end; r++, first += length) {
        nn_real mean = c->op == &nn_op_rms_normalization ? nn_exact(0) : mean_of(c, first, length);
        nn_real inverse = inverse_of(c, first, length, mean);
        for (size_t i = first; i < first + length; i++) {
            nn_real y = nn_mul(math, nn_sub(math, nn_real_at(c->in[INPUT], i), mean), inverse);
            if (c->in[GAMMA])
                y = nn_mul(math, y, factor_at(c, GAMMA, first, i));
            if (c->in[BETA])
                y = nn_add(math, y, factor_at(c, BETA, first, i));
            nn_store_real(math, c->out[RESULT], i, y);
        }
        if (c->out[MEAN])
            nn_store_real(math, c->out[MEAN], r, mean);
        if (c->out[INVERSE])
            nn_store_real(math, c->out[INVERSE], r, inverse);
    }
    return NN_OK;
}

#define NORMALIZATION(label)                                                                       \
    {                                                                                              \
        .name = (label), .inputs = {1, 3}, .outputs = {1, 3}, .types = NN_FLOATS | NN_QUANTIZED,   \
        .family = NN_FAMILY_NORMALIZATION, .prepare = prepare_normalization,                       \
        .run = run_normalization                                                                   \
    }

const nn_op nn_op_layer_normalization = NORMALIZATION("LAYER_NORMALIZATION");
const nn_op nn_op_rms_normalization = NORMALIZATION("RMS_NORMALIZATION");
