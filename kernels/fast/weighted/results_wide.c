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
    return largest + (double)terms * UINT16_MAX * (nn_types[s->in[NN_LINEAR_WEIGHTS]->type].size == 1 ? UINT8_MAX : UINT16_MAX);
}

bool nn_suits_longs(const nn_setup *s, const nn_weighted *plan, size_t terms)
{
    const nn_tensor *x = s->in[NN_LINEAR_X], *w = s->in[NN_LINEAR_WEIGHTS];
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS];
    const nn_linear_plan *linear = s->state;
    if (s->lane != NN_INTEGER_LANE || plan->goal != NN_RESULTS || (bias && !bias->data) ||
        !nn_suits_kernel(x, NN_QUANTIZED & ~NN_BYTES) || !(nn_is_centred_within_bytes(w) || nn_suits_kernel(w, NN_QUANTIZED)) ||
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

typedef int64_t chunk_of_longs[NN_CHUNK_ROWS][NN_WIDEST_PANEL];

/* Step by step over all rows, so that no load waits for the stores just before it. */
static void store_longs(const nn_call *c, chunk_of_longs sums, const nn_panel_sums *p)
{
    const nn_weighted *plan = c->fast_state;
    const nn_rescaler *r = c->rescale;
    const nn_long_store store = nn_saturating_store(c->out[0]->type, r->zero_point, r->low, r->high);
    size_t size = nn_types[store.type].size;
    for (size_t row = 0; row < p->rows; row++)
        plan->loops->scale_longs(&plan->scaling, p->channel, sums[row], p->columns);
    for (size_t row = 0; row < p->rows; row++)
        plan->loops->store_longs(&store, sums[row],
                                 (char *)c->out[0]->data + (p->y_first + row * p->y_stride) * size, p->columns);
}

void nn_finish_longs(const nn_call *c, const nn_panel_sums *p, const int32_t *high)
{
    const nn_weighted *plan = c->fast_state;
    _Alignas(NN_WIDEST_VECTOR) chunk_of_longs sums;
    for (size_t row = 0, at = 0; row < p->rows; row++, at += NN_WIDEST_PANEL)
        plan->loops->join_sums(p->sums + at, high ? high + at : NULL, plan->biases + p->channel, sums[row], p->columns);
    store_longs(c, sums, p);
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
    const int64_t *biases = ((const nn_weighted *)c->fast_state)->biases;
    if (biases) {
        _Alignas(NN_WIDEST_VECTOR) chunk_of_longs longs;
        for (size_t row = 0; row < p->rows; row++)
            for (size_t column = 0; column < p->columns; column++)
                longs[row][column] = (int64_t)totals[row * NN_WIDEST_PANEL + column] + biases[p->channel + column];
        store_longs(c, longs, p);
        return;
    }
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
