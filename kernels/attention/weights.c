/* ATTENTION_WEIGHTS (scores) is a softmax along the last axis, in which a row of nothing but minus
 * infinity gives zeros. As ONNX has it, a 16-bit result is worked out in its own type. */
#include "kernels/attention/weights.h"

#include "kernels/factors.h"
#include "kernels/scratch.h"

#include <math.h>

static nn_real held_as(nn_type type, nn_real x)
{
    if (type == NN_F16 || type == NN_BF16)
        x.value =
            nn_round(x.value, type == NN_F16 ? NN_FORMAT_F16 : NN_FORMAT_BF16, NN_NEAREST_EVEN);
    return x;
}

static nn_real exponential_of(const nn_math *math, nn_type type, nn_real score, double peak)
{
    nn_real z = held_as(type, nn_sub(math, score, nn_exact(peak)));
    /* A masked key counts 0 for certain, however loose the bound on its exponent. */
    bool is_masked = z.value < -1000 && !(z.error > -z.value / 4);
    return held_as(type, nn_exp(math, is_masked ? nn_exact(-1000) : z));
}

void nn_weigh_keys(const nn_math *math, nn_type type, nn_real *scores, size_t count,
                   const nn_real *sink)
{
    double peak = sink ? sink->value : -HUGE_VAL;
    bool sees_none = true;
    for (size_t key = 0; key < count; key++) {
        peak = fmax(peak, scores[key].value);
        sees_none &= scores[key].value == -HUGE_VAL;
    }
    nn_sum sum;
    nn_sum_start(&sum, math);
    for (size_t key = 0; key < count; key++) {
        scores[key] = exponential_of(math, type, scores[key], peak);
        nn_sum_add(&sum, scores[key]);
    }
    if (sink)
        nn_sum_add(&sum, exponential_of(math, type, *sink, peak));
    nn_real total = held_as(type, nn_sum_total(&sum));
    for (size_t key = 0; key < count; key++)
        scores[key] = sees_none ? nn_exact(0) : nn_div(math, scores[key], total);
    nn_round_reals(math, &(nn_operands){math->engine.probabilities}, scores, count);
}

static nn_status prepare_weights(nn_setup *s)
{
    const nn_tensor *scores = s->in[0];
    NN_TRY(nn_require_type(s, s->out[0], NN_FLOATS, "the output"));
    s->units = nn_count(scores) > 0 ? nn_count(scores) / nn_last_dim(scores) : 0;
    NN_TRY(nn_reserve(s, s->units > 0 ? nn_last_dim(scores) : 0, sizeof(nn_real)));
    return nn_set_output(s, 0, scores->shape);
}

static nn_status run_weights(const nn_call *c, size_t begin, size_t end)
{
    nn_real *row = c->scratch;
    size_t keys = nn_last_dim(c->in[0]);
    for (size_t first = begin * keys; first < end * keys; first += keys) {
        for (size_t key = 0; key < keys; key++)
            row[key] = nn_real_at(c->in[0], first + key);
        nn_weigh_keys(c->math, c->out[0]->type, row, keys, NULL);
        for (size_t key = 0; key < keys; key++)
            nn_store_real(c->math, c->out[0], first + key, row[key]);
    }
    return NN_OK;
}

const nn_op nn_op_attention_weights = {
    .name = "ATTENTION_WEIGHTS",
    .types = NN_FLOATS,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_weights,
    .run = run_weights,
};
