/* Operations that sort real values into levels.
 *
 * FAKE_QUANT (x; alpha, beta, levels) rounds x to that many even levels from alpha to beta, which
 * are first moved so that 0 is one of them.
 *
 * BUCKETIZE (x, boundaries) counts the boundaries, which must rise, that are not above x.
 *
 * ALLOW_STEP (x; alpha, beta) copies a quantized tensor that lies inside a layer. Its shadow allows
 * for a back end that stores it, from alpha to beta and within a step, and for one that does not.
 */
#include "kernels/elementwise/unary.h"

static nn_status prepare_fake_quant(nn_setup *s)
{
    const nn_params *p = s->params;
    NN_REQUIRE(s, p->elementwise.levels >= 2 && p->alpha < p->beta && isfinite(p->beta - p->alpha),
               "there are no %d levels from %g to %g", p->elementwise.levels, (double)p->alpha,
               (double)p->beta);
    return nn_unary_prepare(s);
}

static nn_real real_fake_quant(const nn_math *math, const nn_params *params, nn_real x)
{
    float last = (float)(params->elementwise.levels - 1);
    float step = (params->beta - params->alpha) / last;
    float zero = roundf(fminf(fmaxf(-params->alpha / step, 0), last));
    nn_real low = nn_exact(-zero * step);
    x = nn_sub(math, nn_clamp(x, low.value, (last - zero) * step), low);
    /* Back ends may divide by the step, and differ in how they break a tie. */
    nn_real steps = nn_mul(math, x, nn_widen(math, nn_exact(1 / step), 2, 1 / step));
    return nn_add(math, nn_mul(math, nn_stepwise(round, steps), nn_exact(step)), low);
}

const nn_op nn_op_fake_quant = {
    .name = "FAKE_QUANT",
    .kind = NN_DECIDES,
    .types = NN_FLOATS,
    .family = NN_FAMILY_OTHER,
    .detail = &(const nn_unary){real_fake_quant},
    .prepare = prepare_fake_quant,
    .run = nn_unary_run,
};

static nn_status prepare_bucketize(nn_setup *s)
{
    const nn_tensor *boundaries = s->in[1];
    NN_TRY(nn_require_type(s, s->out[0], NN_INTEGERS, "the output"));
    NN_TRY(nn_need_data(s, boundaries));
    for (size_t k = 1; k < nn_count(boundaries); k++)
        NN_REQUIRE(s, nn_real_at(boundaries, k - 1).value <= nn_real_at(boundaries, k).value,
                   "its boundaries do not rise");
    return nn_set_output(s, 0, s->in[0]->shape);
}

static nn_real bucket_at(const nn_call *c, size_t i)
{
    double x = nn_real_at(c->in[0], i).value;
    size_t low = 0, high = nn_count(c->in[1]);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (x < nn_real_at(c->in[1], middle).value)
            high = middle;
        else
            low = middle + 1;
    }
    return nn_exact((double)low);
}

const nn_op nn_op_bucketize = {
    .name = "BUCKETIZE",
    .kind = NN_DECIDES,
    .inputs = {2, 2},
    .types = NN_NUMBERS,
    .family = NN_FAMILY_OTHER,
    .quantized_note = "compares the real values",
    .prepare = prepare_bucketize,
    .real_at = bucket_at,
};

static nn_status prepare_allow_step(nn_setup *s)
{
    NN_TRY(nn_require_same_type(s, s->in[0], s->out[0]));
    s->units = nn_count(s->in[0]);
    return nn_set_output(s, 0, s->in[0]->shape);
}

static nn_status run_allow_step(const nn_call *c, size_t begin, size_t end)
{
    if (c->in[0]->type != NN_SHADOW) {
        nn_move(c->math, c->out[0], begin, c->in[0], begin, end - begin);
        return NN_OK;
    }
    for (size_t i = begin; i < end; i++) {
        nn_real x = nn_real_at(c->in[0], i);
        double stored = nn_clamp(x, c->params->alpha, c->params->beta).value;
        x.error += fabs(x.value - stored) + c->out[0]->quant.scale;
        nn_store_real(c->math, c->out[0], i, (nn_real){stored, x.error});
    }
    return NN_OK;
}

const nn_op nn_op_allow_step = {
    .name = "ALLOW_STEP",
    .kind = NN_MOVES,
    .types = NN_QUANTIZED,
    .quantized_note = "copies the codes, whatever the output's scale; padding is the zero point",
    .prepare = prepare_allow_step,
    .run = run_allow_step,
};
