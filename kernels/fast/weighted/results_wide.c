/* Results of integer sums that need more than 32 bits, or that no microkernel rescales. */
#include "kernels/fast/weighted/results.h"

#include <math.h>

/* nn_scale, with the cases in line that 16-bit activations and unscaled sums take. */
NN_INLINE int64_t scaled_sum(int64_t sum, const nn_multiplier *m, nn_rule rule)
{
    int shift = m->bits - 1 - m->exponent;
    bool is_small = sum > -(INT64_C(1) << 45) && sum < INT64_C(1) << 45;
    if (is_small && rule == NN_RULE_SINGLE && m->bits <= 16 && shift > 0)
        return nn_shift_floor(sum * m->mantissa + (INT64_C(1) << (shift - 1)), shift);
    return is_small && rule == NN_RULE_FLOAT64 && m->real == 1 ? sum : nn_scale(sum, m);
}

static void store_int16_rounded_once(const nn_call *c, const int64_t *sums,
                                     const nn_panel_sums *where, size_t column,
                                     const nn_multiplier *m)
{
    int64_t low = nn_clamp_int(c->rescale->low, INT16_MIN, INT16_MAX),
            zero = c->rescale->zero_point;
    int64_t high = nn_clamp_int(c->rescale->high, INT16_MIN, INT16_MAX);
    int16_t *y = (int16_t *)c->out[0]->data + where->y_first + column;
    /* Copies, which the call on the rare path cannot change, so they stay in registers. */
    const nn_multiplier multiplier = *m;
    const size_t rows = where->rows, stride = where->y_stride;
    for (size_t row = 0; row < rows; row++)
        y[row * stride] = (int16_t)nn_clamp_int(
            scaled_sum(sums[row], &multiplier, NN_RULE_SINGLE) + zero, low, high);
}

void nn_store_sums(const nn_call *c, const int64_t *sums, const nn_panel_sums *where, size_t column)
{
    const nn_weighted *plan = c->fast_state;
    const nn_rescaler *r = c->rescale;
    const nn_multiplier *m = &r->multipliers[(where->channel + column) % r->channels];
    if (c->out[0]->type == NN_I16 && m->rule == NN_RULE_SINGLE) {
        store_int16_rounded_once(c, sums, where, column, m);
    } else {
        for (size_t row = 0; row < where->rows; row++) {
            int64_t value = sums[row];
            if (plan->goal != NN_ACCUMULATORS)
                value =
                    nn_clamp_int(scaled_sum(value, m, m->rule) + r->zero_point, r->low, r->high);
            nn_store_int(c->out[0], where->y_first + row * where->y_stride + column, value);
        }
    }
}

enum { WIDE_BLOCK = 8 }; /* a fixed length, which compilers vectorize */

/* Columns that become int16 by a float32 product, as in ONNX. The limits are less the zero point.
 */
typedef struct {
    double biases[WIDE_BLOCK];
    float factors[WIDE_BLOCK];
    float low, high;
    int32_t zero;
} float32_columns;

/* False unless the sums with their biases are exact as doubles, and every product is a number. */
static bool find_float32_columns(const nn_call *c, size_t channel, float32_columns *columns)
{
    const nn_tensor *bias = c->in[NN_LINEAR_BIAS];
    const nn_rescaler *r = c->rescale;
    if (c->out[0]->type != NN_I16 || r->low > r->high || r->low < INT16_MIN ||
        r->high > INT16_MAX || r->zero_point < INT16_MIN || r->zero_point > INT16_MAX)
        return false;
    columns->zero = r->zero_point;
    columns->low = (float)(r->low - r->zero_point);
    columns->high = (float)(r->high - r->zero_point);
    for (size_t i = 0; i < WIDE_BLOCK; i++) {
        const nn_multiplier *m = &r->multipliers[r->channels > 1 ? (channel + i) % r->channels : 0];
        columns->biases[i] = bias ? (double)nn_int_at(bias, channel + i) : 0;
        if (m->rule != NN_RULE_FLOAT32 || !(fabs(m->real) < 0x1p64) ||
            fabs(columns->biases[i]) > 0x1p52)
            return false;
        columns->factors[i] = (float)m->real;
    }
    return true;
}

static void store_float32_row(int16_t *restrict y, const double *restrict totals,
                              const float32_columns *restrict columns)
{
    const float low = columns->low, high = columns->high;
    for (size_t i = 0; i < WIDE_BLOCK; i++) {
        float product = (float)(totals[i] + columns->biases[i]) * columns->factors[i];
        product = product > low ? product : low;
        product = product < high ? product : high;
        float whole = product + 0x1.8p23F; /* whose last place is 1 */
        y[i] = (int16_t)((int32_t)whole - 0xc00000 + columns->zero);
    }
}

void nn_finish_wide_integers(const nn_call *c, const double *totals, const nn_panel_sums *p)
{
    const nn_linear_plan *linear = c->state;
    const nn_tensor *bias = c->in[NN_LINEAR_BIAS];
    int bits = nn_int_sum_start(c->profile, linear->sum_type, 0).bits;
    size_t column = 0;
    float32_columns block;
    for (; bits == 64 && column + WIDE_BLOCK <= p->columns &&
           find_float32_columns(c, p->channel + column, &block);
         column += WIDE_BLOCK)
        for (size_t row = 0; row < p->rows; row++)
            store_float32_row((int16_t *)c->out[0]->data + p->y_first + row * p->y_stride + column,
                              totals + row * NN_WIDEST_PANEL + column, &block);

    int64_t sums[NN_CHUNK_ROWS];
    for (; column < p->columns; column++) {
        uint64_t start = bias ? (uint64_t)nn_int_at(bias, p->channel + column) : 0;
        for (size_t row = 0; row < p->rows; row++) {
            uint64_t total = (uint64_t)(int64_t)totals[row * NN_WIDEST_PANEL + column];
            sums[row] = nn_wrap((int64_t)(start + total), bits);
        }
        nn_store_sums(c, sums, p, column);
    }
}
