/* Results of integer sums that need more than 32 bits, or that no microkernel rescales. */
#include "kernels/fast/unweighted/plans.h"
#include "kernels/fast/weighted/results.h"

#include <math.h>

static double largest_wide_sum(const nn_setup *s, size_t terms)
{
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS];
    double largest = 0,
           weight = nn_is_centred_within_bytes(s->in[NN_LINEAR_WEIGHTS]) ? 0x1p8 : 0x1p17;
    for (size_t i = 0, count = bias ? nn_count(bias) : 0; i < count; i++)
        largest = fmax(largest, fabs((double)nn_int_at(bias, i)));
    return largest + (double)terms * 0x1p16 * weight;
}

/* NaN unless doubles give its results. A mantissa's products must be exact. */
static double wide_factor(const nn_multiplier *m, double largest)
{
    if (m->rule == NN_RULE_FLOAT32 || m->rule == NN_RULE_FLOAT64)
        return fabs(m->real) < 0x1p64 ? m->real : NAN;
    bool rounds_once = m->rule == NN_RULE_SINGLE || m->rule == NN_RULE_SINGLE_AWAY;
    return rounds_once && largest * fabs((double)m->mantissa) < 0x1p52 && m->exponent < 64
               ? ldexp(m->mantissa, m->exponent + 1 - m->bits)
               : NAN;
}

nn_status nn_plan_wide_rescaler(const nn_setup *s, size_t terms, nn_weighted *plan)
{
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS], *y = s->out[0];
    const nn_linear_plan *linear = s->state;
    const nn_rescaler *r = s->rescale;
    if (s->lane != NN_INTEGER_LANE || plan->goal != NN_RESULTS || (bias && !bias->data) ||
        !nn_suits_kernel(s->in[NN_LINEAR_X], NN_QUANTIZED) || !nn_suits_kernel(y, NN_QUANTIZED) ||
        r->low > r->high)
        return NN_OK;
    int bits = nn_int_sum_start(s->profile, linear->sum_type, 0).bits;
    double largest = largest_wide_sum(s, terms), *biases, *factors;
    if (largest >= ldexp(1, (bits < 53 ? bits : 53) - 1))
        return NN_OK;
    NN_NEW(s->arena, s->error, biases, linear->channels);
    NN_NEW(s->arena, s->error, factors, linear->channels);
    nn_rule rule = r->multipliers->rule;
    for (size_t i = 0; i < linear->channels; i++) {
        const nn_multiplier *m = &r->multipliers[i % r->channels];
        biases[i] = bias ? (double)nn_int_at(bias, i) : 0;
        factors[i] = wide_factor(m, largest);
        if (isnan(factors[i]) || m->rule != rule)
            return NN_OK;
    }
    nn_long_store range = nn_saturating_store(y->type, r->zero_point, r->low, r->high);
    plan->wide = (nn_wide_rescaler){biases,
                                    factors,
                                    rule == NN_RULE_FLOAT32  ? NN_PRODUCT_IN_FLOAT32
                                    : rule == NN_RULE_SINGLE ? NN_PRODUCT_TIES_UP
                                                             : NN_PRODUCT_TIES_AWAY,
                                    {.store = {(float)range.low, (float)range.high},
                                     .y_zero = (uint32_t)r->zero_point,
                                     .to_shorts = nn_types[y->type].size == 2}};
    return NN_OK;
}

void nn_rescale_wide(const nn_call *c, const nn_panel_sums *p, const int32_t *high,
                     const double *totals)
{
    const nn_weighted *plan = c->fast_state;
    const nn_tensor *y = c->out[0];
    nn_wide_sums sums = {plan->wide,
                         totals,
                         p->sums,
                         high,
                         (char *)y->data + p->y_first * nn_types[y->type].size,
                         p->rows,
                         p->columns,
                         NN_WIDEST_PANEL,
                         p->y_stride};
    sums.rescaler.biases += p->channel;
    sums.rescaler.factors += p->channel;
    plan->loops->rescale_wide(&sums);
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
            value =
                nn_clamp_int((stays ? value : nn_scale(value, m)) + r->zero_point, r->low, r->high);
        nn_store_int(c->out[0], where->y_first + row * where->y_stride + column, value);
    }
}

void nn_finish_wide_integers(const nn_call *c, const double *totals, const nn_panel_sums *p)
{
    const nn_linear_plan *linear = c->state;
    const nn_tensor *bias = c->in[NN_LINEAR_BIAS];
    if (((const nn_weighted *)c->fast_state)->wide.factors) {
        nn_rescale_wide(c, p, NULL, totals);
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
