/* LOCAL_RESPONSE_NORMALIZATION (x; axis, before, after, bias, alpha, beta)
 * = x * (bias + alpha * sum of x^2)^-beta, over a window that is cut at the row's ends. */
#include "bf16/elementary.h"
#include "kernels/reduce/reduction.h"

static nn_status prepare_local_response(nn_setup *s)
{
    const nn_reduce_params *window = &s->params->reduce;
    NN_REQUIRE(s, window->before >= 0 && window->after >= 0, "the radius is negative");
    NN_TRY(nn_require_same_type(s, s->in[0], s->out[0]));
    nn_rows *rows;
    NN_NEW(s->arena, s->error, rows, 1);
    s->state = rows;
    return nn_plan_rows(s, rows);
}

static nn_real local_response_at(const nn_call *c, size_t i)
{
    const nn_rows *rows = c->state;
    const nn_params *p = c->params;
    size_t position = i / rows->stride % rows->length, rest = rows->length - 1 - position;
    size_t before = (size_t)p->reduce.before < position ? (size_t)p->reduce.before : position;
    size_t after = (size_t)p->reduce.after < rest ? (size_t)p->reduce.after : rest;

    nn_strip window = {c->in[0], i - before * rows->stride, rows->stride};
    nn_sum squares;
    nn_sum_start(&squares, c->math);
    nn_sum_dot(&squares, window, window, before + 1 + after);
    nn_real base = nn_add(c->math, nn_exact(p->reduce.bias),
                          nn_mul(c->math, nn_exact(p->alpha), nn_sum_total(&squares)));
    double power = nn_pow64(base.value, -p->beta);
    nn_real factor = nn_function(c->math, base, power, -p->beta * power / base.value);
    return nn_mul(c->math, nn_real_at(c->in[0], i), factor);
}

const nn_op nn_op_local_response_normalization = {
    .name = "LOCAL_RESPONSE_NORMALIZATION",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_NORMALIZATION,
    .prepare = prepare_local_response,
    .real_at = local_response_at,
};
