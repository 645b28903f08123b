/* Depthwise convolutions whose products are made in 32 bits: those of dynamic range, and those of
 * 16-bit inputs. */
#include "kernels/fast/unweighted/plans.h"
#include "kernels/fast/weighted/depthwise.h"
#include "kernels/fast/weighted/dynamic_range.h"
#include "kernels/fast/weighted/plans.h"

typedef struct {
    nn_depthwise depthwise;
    int32_t *weights;  /* centred */
    size_t taps_bytes; /* of the scratch, before the sums */
} integer_depthwise;

static void convolve_integers(const nn_call *c, const nn_depthwise_stretch *stretch)
{
    const integer_depthwise *plan = c->fast_state;
    const nn_tensor *x = c->in[NN_LINEAR_X];
    const nn_dynamic_scale *scale = c->shared ? nn_scale_behind(c, stretch->y_first) : NULL;
    size_t size = nn_types[x->type].size, channels = plan->depthwise.channels;
    uint32_t flip = (uint32_t)-nn_types[x->type].min;
    float factors[NN_CHUNK_ROWS];
    for (size_t row = 0; scale && row < NN_CHUNK_ROWS; row++)
        factors[row] = scale->scale;
    nn_depthwise_steps steps = {.taps = stretch->taps,
                                .tap_count = stretch->tap_count,
                                .x_stride = stretch->x_stride * size,
                                .from_shorts = size == 2,
                                .flip = flip,
                                .zero = flip +
                                        (uint32_t)(scale ? scale->zero_point : x->quant.zero_point),
                                .sums = (void *)((char *)c->scratch + plan->taps_bytes),
                                .sums_stride = NN_WIDEST_PANEL};
    nn_panel_sums p = {steps.sums, .y_stride = channels};
    for (size_t pixel = 0; pixel < stretch->pixels; pixel += NN_CHUNK_ROWS) {
        steps.pixels = p.rows = nn_smaller(NN_CHUNK_ROWS, stretch->pixels - pixel);
        for (p.channel = 0; p.channel < channels; p.channel += NN_WIDEST_PANEL) {
            steps.columns = p.columns = nn_smaller(NN_WIDEST_PANEL, channels - p.channel);
            steps.x = (const unsigned char *)x->data + pixel * steps.x_stride + p.channel * size;
            steps.weights = (const unsigned char *)(plan->weights + p.channel);
            p.y_first = stretch->y_first + pixel * channels + p.channel;
            plan->depthwise.weighted.loops->weigh_steps(&steps);
            if (scale)
                nn_finish_dynamic_range(c, &p, factors);
            else
                nn_rescale_wide(c, &p, NULL, NULL);
        }
    }
}

static nn_status run_depthwise_integers(const nn_call *c, size_t begin, size_t end)
{
    nn_for_each_stretch(c, begin, end, 1, convolve_integers);
    return NN_OK;
}

static nn_status accept_depthwise_integers(const nn_setup *s, integer_depthwise *plan,
                                           nn_fast_plan *offer)
{
    const nn_tensor *w = s->in[NN_LINEAR_WEIGHTS];
    NN_NEW(s->arena, s->error, plan->weights, nn_count(w));
    for (size_t i = 0, count = nn_count(w); i < count; i++)
        plan->weights[i] = (int32_t)nn_centred_at(w, i);
    plan->taps_bytes = nn_round_up(plan->depthwise.taps * sizeof(nn_tap), NN_ALIGNMENT);
    offer->run = run_depthwise_integers;
    offer->scratch_bytes = plan->taps_bytes + NN_WORD_SUMS_BYTES;
    return nn_keep_state(s, plan, sizeof *plan, offer);
}

nn_status nn_plan_depthwise_dynamic_range(const nn_setup *s, nn_fast_plan *offer)
{
    integer_depthwise plan;
    nn_call c;
    if (!nn_start_depthwise(s, offer, &c, &plan.depthwise) ||
        !nn_suits_dynamic_range(s, &plan.depthwise.weighted))
        return NN_OK;
    NN_TRY(nn_plan_dynamic_range(s, &plan.depthwise.weighted, offer));
    return accept_depthwise_integers(s, &plan, offer);
}

nn_status nn_plan_depthwise_shorts(const nn_setup *s, nn_fast_plan *offer)
{
    enum { MOST_TAPS = INT32_MAX / UINT16_MAX / UINT8_MAX };
    integer_depthwise plan;
    nn_call c;
    if (!nn_start_depthwise(s, offer, &c, &plan.depthwise) || plan.depthwise.taps > MOST_TAPS ||
        plan.depthwise.weighted.packs_late ||
        !nn_is_centred_within_bytes(s->in[NN_LINEAR_WEIGHTS]) ||
        nn_types[s->in[NN_LINEAR_X]->type].size != 2 || !nn_suits_doubles(s, plan.depthwise.taps))
        return NN_OK;
    NN_TRY(nn_plan_wide_rescaler(s, plan.depthwise.taps, &plan.depthwise.weighted));
    return plan.depthwise.weighted.wide.factors ? accept_depthwise_integers(s, &plan, offer)
                                                : NN_OK;
}
