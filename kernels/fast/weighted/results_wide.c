/* Results of integer sums that need more than 32 bits, or that no microkernel rescales. */
#include "kernels/fast/unweighted/plans.h"
#include "kernels/fast/weighted/results.h"

#include <math.h>

static double largest_long(const nn_setup *s, size_t terms)
{
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS];
    double largest = 0;
    for (size_t i = 0, count = bias ? nn_count(bias) : 0; i < count; i++)
        largest = fmax(largest, fabs((double)nn_int_at(bias, i)));
    return largest + (double)terms * UINT16_MAX * UINT8_MAX;
}

bool nn_suits_longs(const nn_setup *s, const nn_weighted *plan, size_t terms)
{
    const nn_tensor *x = s->in[NN_LINEAR_X], *w = s->in[NN_LINEAR_WEIGHTS];
    const nn_linear_plan *linear = s->state;
    if (s->lane != NN_INTEGER_LANE || plan->goal != NN_RESULTS || plan->packs_late ||
        !nn_suits_kernel(x, NN_QUANTIZED & ~NN_BYTES) || !nn_is_centred_within_bytes(w) ||
        !nn_suits_doubles(s, terms) || s->rescale->low > s->rescale->high ||
        !nn_type_in(s->out[0]->type, NN_QUANTIZED))
        return false;
    int bits = nn_int_sum_start(s->profile, linear->sum_type, 0).bits;
    return largest_long(s, terms) < ldexp(1, (bits < 62 ? bits : 62) - 1);
}

nn_status nn_plan_longs(const nn_setup *s, size_t terms, nn_weighted *plan)
{
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS];
    size_t channels = nn_last_dim(s->out[0]);
    NN_NEW(s->arena, s->error, plan->biases, channels + NN_LONG_RUN);
    for (size_t i = 0; bias && i < channels; i++)
        plan->biases[i] = nn_int_at(bias, i);
    return nn_plan_scaling(s, s->rescale->multipliers, s->rescale->channels, largest_long(s, terms),
                           &plan->scaling);
}

void nn_finish_longs(const nn_call *c, const nn_panel_sums *p, const int32_t *high)
{
    const nn_weighted *plan = c->fast_state;
    const nn_loops *loops = plan->loops;
    const nn_rescaler *r = c->rescale;
    const nn_long_store store = nn_saturating_store(c->out[0]->type, r->zero_point, r->low, r->high);
    _Alignas(NN_WIDEST_VECTOR) int64_t sums[NN_CHUNK_ROWS][NN_WIDEST_PANEL];
    /* Step by step over all rows, so that no load waits for the stores just before it. */
    for (size_t row = 0, at = 0; row < p->rows; row++, at += NN_WIDEST_PANEL)
        loops->join_sums(p->sums + at, high ? high + at : NULL, plan->biases + p->channel, sums[row],
                         p->columns);
    for (size_t row = 0; row < p->rows; row++)
        loops->scale_longs(&plan->scaling, p->channel, sums[row], p->columns);
    for (size_t row = 0; row < p->rows; row++)
        loops->store_longs(&store, sums[row],
                           (char *)c->out[0]->data +
                               (p->y_first + row * p->y_stride) * nn_types[store.type].size,
                           p->columns);
}

void nn_store_sums(const nn_call *c, const int64_t *sums, const nn_panel_sums *where, size_t column)
{
    const nn_weighted *plan = c->fast_state;
    const nn_rescaler *r = c->rescale;
    const nn_multiplier *m = &r->multipliers[(where->channel + column) % r->channels];
    bool is_unscaled = m->rule == NN_RULE_FLOAT64 && m->real == 1;
    for (size_t row = 0; row < where->rows; row++) {
        int64_t value = sums[row];
        bool stays = is_unscaled && value > -(INT64_C(1) << 45) && value < INT64_C(1) << 45;
        if (plan->goal != NN_ACCUMULATORS)
            value = nn_clamp_int((stays ? value : nn_scale(value, m)) + r->zero_point, r->low, r->high);
        nn_store_int(c->out[0], where->y_first + row * where->y_stride + column, value);
    }
}

void nn_finish_wide_integers(const nn_call *c, const double *totals, const nn_panel_sums *p)
{
    const nn_linear_plan *linear = c->state;
    const nn_tensor *bias = c->in[NN_LINEAR_BIAS];
    int bits = nn_int_sum_start(c->profile, linear->sum_type, 0).bits;
    int64_t sums[NN_CHUNK_ROWS];
    for (size_t column = 0; column < p->columns; column++) {
        uint64_t start = bias ? (uint64_t)nn_int_at(bias, p->channel + column) : 0;
        for (size_t row = 0; row < p->rows; row++) {
            uint64_t total = (uint64_t)(int64_t)totals[row * NN_WIDEST_PANEL + column];
            sums[row] = nn_wrap((int64_t)(start + total), bits);
        }
        nn_store_sums(c, sums, p, column);
    }
}
