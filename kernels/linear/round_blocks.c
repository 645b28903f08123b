/* ROUND_BLOCKS (x; block, bits, alpha) rounds each `block` values to signed integers of that many
 * bits under one scale, and gives their real values. The scale is the least power of two at which
 * the block's peak is within the largest integer plus alpha. Ties go to even. */
#include "bf16/elementary.h"
#include "kernels/lanes.h"

#define LOG_TWO 0.69314718055994530942

static nn_status prepare_round_blocks(nn_setup *s)
{
    const nn_linear_params *p = &s->params->linear;
    size_t count = nn_count(s->in[0]);
    NN_REQUIRE(s, p->bits >= 2 && p->bits <= 16 && s->params->alpha >= 0,
               "it cannot round to %d bits with %g to spare", p->bits, (double)s->params->alpha);
    NN_REQUIRE(s, p->block > 0 && count % (size_t)p->block == 0,
               "%zu values do not form blocks of %d", count, p->block);
    NN_TRY(nn_require_same_type(s, s->in[0], s->out[0]));
    s->units = count / (size_t)p->block;
    return nn_set_output(s, 0, s->in[0]->shape);
}

/* The ratio and its logarithm are rounded to float32, as in LiteRT. */
static double scale_for(double peak, float reach)
{
    float ratio = (float)peak / reach;
    if (!(ratio > 0) || isinf(ratio))
        return isinf(ratio) ? ratio : 1;
    return ldexp(1, (int)ceilf((float)(nn_log64(ratio) / LOG_TWO)));
}

static void round_block(const nn_call *c, size_t first, size_t end)
{
    double highest = ldexp(1, c->params->linear.bits - 1) - 1, peak = 0, doubt = 0;
    for (size_t i = first; i < end; i++) {
        nn_real x = nn_real_at(c->in[0], i);
        peak = fmax(peak, fabs(x.value));
        doubt = fmax(doubt, x.error);
    }
    float reach = (float)highest + c->params->alpha;
    double scale = scale_for(peak, reach);
    bool is_settled = doubt == 0 || (scale_for(peak - doubt, reach) == scale &&
                                     scale_for(peak + doubt, reach) == scale);
    for (size_t i = first; i < end; i++) {
        nn_real x = nn_real_at(c->in[0], i);
        nn_real steps = nn_stepwise(nn_round_even, (nn_real){x.value / scale, x.error / scale});
        steps = nn_clamp(steps, -highest - 1, highest);
        nn_real y = {steps.value * scale, steps.error * scale};
        /* Under another scale, rounding and the clamp take up to 1/2 + alpha of its steps. */
        if (!is_settled)
            y.error = fabs(y.value - x.value) + x.error +
                      (0.5 + c->params->alpha) * scale_for(peak + doubt, reach);
        nn_store_real(c->math, c->out[0], i, y);
    }
}

static nn_status run_round_blocks(const nn_call *c, size_t begin, size_t end)
{
    size_t block = (size_t)c->params->linear.block;
    for (size_t b = begin; b < end; b++)
        round_block(c, b * block, (b + 1) * block);
    return NN_OK;
}

const nn_op nn_op_round_blocks = {
    .name = "ROUND_BLOCKS",
    .types = NN_FLOATS,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_round_blocks,
    .run = run_round_blocks,
};
