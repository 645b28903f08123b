/* Fast kernels of SOFTMAX, LOG_SOFTMAX and ATTENTION_WEIGHTS. */
#include "kernels/reduce/softmax.h"
#include "bf16/elementary.h"
#include "kernels/fast/unweighted/rows.h"
#include "quant/fixed_point.h"

/* Long rows go one at a time, which saves spreading each row's peak and sum. */
static void share_out(const nn_row_group *g, float beta)
{
    enum { SHORTEST_ALONE = 64 };
    if (beta != 1 || g->length < SHORTEST_ALONE) {
        nn_sum_exponentials(g, beta);
        nn_combine_by_row(g, NN_MAP_DIV, g->work[1], g->of_row[1], g->work[2], g->y);
        return;
    }
    nn_map power = {NN_MAP_CURVE, {NN_AS_THEY_ARE, .curve = NN_CURVE_EXP}};
    nn_map share = {NN_MAP_DIV_BY_DIVISOR, {g->store}};
    float *powers = g->work[1];
    g->loops->find_peaks(g->x, g->rows, g->length, false, g->of_row[0]);
    for (size_t row = 0, at = 0; row < g->rows; row++, at += g->length) {
        power.constants.offset = g->of_row[0][row];
        nn_map_floats(g->loops, &power, g->x + at, g->x + at, powers + at, g->length);
    }
    g->loops->sum_rows(powers, NULL, false, g->rows, g->length, g->of_row[1]);
    for (size_t row = 0, at = 0; row < g->rows; row++, at += g->length) {
        share.constants.divisor = g->of_row[1][row];
        nn_map_floats(g->loops, &share, powers + at, powers + at, g->y + at, g->length);
    }
}

static void softmax(const nn_row_group *g)
{
    share_out(g, g->call->params->beta);
}

static bool sees_no_key(const float *scores, size_t count)
{
    while (count > 0 && scores[count - 1] == -INFINITY)
        count--;
    return count == 0;
}

static void attention_weights(const nn_row_group *g)
{
    share_out(g, 1);
    for (size_t row = 0; row < g->rows; row++)
        if (isnan(g->of_row[1][row]) && sees_no_key(g->x + row * g->length, g->length))
            memset(g->y + row * g->length, 0, g->length * sizeof *g->y);
}

/* A sum below 2 has only one peak. */
static float sum_without_peak(const nn_row_group *g, size_t row)
{
    float sum = 0;
    for (size_t i = row * g->length; i < (row + 1) * g->length; i++)
        sum += g->x[i] == g->of_row[0][row] ? 0 : g->work[1][i];
    return sum;
}

static void log_softmax(const nn_row_group *g)
{
    float *totals = g->of_row[1];
    nn_sum_exponentials(g, g->call->params->beta);
    for (size_t row = 0; row < g->rows; row++)
        totals[row] = (float)(g->call->params->reduce.keeps_small_logs && totals[row] < 2
                                  ? nn_log1p64(sum_without_peak(g, row))
                                  : nn_log64(totals[row]));
    nn_combine_by_row(g, NN_MAP_SUB, g->work[0], totals, g->work[2], g->y);
}

nn_status nn_plan_float_softmax(const nn_setup *s, nn_fast_plan *offer)
{
    if (s->op == &nn_op_attention_weights && !s->math->engine.probabilities)
        return nn_accept_rows(s, (nn_rows){s->units, nn_last_dim(s->in[0]), 1}, attention_weights,
                              offer);
    if ((s->op != &nn_op_softmax && s->op != &nn_op_log_softmax) || s->params->beta < 0)
        return NN_OK;
    return nn_accept_rows(s, ((const nn_softmax_kernel *)s->state)->rows,
                          s->op == &nn_op_softmax ? softmax : log_softmax, offer);
}

/* ---- From bytes to bytes, in fixed point ---- */

static void byte_softmax_row(const nn_softmax_kernel *k, const uint8_t *x, uint8_t flip, uint8_t *y,
                             uint8_t y_flip)
{
    const size_t end = k->rows.length * k->rows.stride, stride = k->rows.stride;
    int peak = 0;
    for (size_t i = 0; i < end; i += stride)
        peak = (x[i] ^ flip) > peak ? x[i] ^ flip : peak;
    int64_t total = 0;
    for (size_t i = 0; i < end; i += stride)
        total += ((int64_t)k->exponential[peak - (x[i] ^ flip)] + (1 << 11)) >> 12;
    /* Nothing is negative, so each rounding is an addition and a shift. */
    int shift = nn_bit_length((uint64_t)total) + 3;
    uint64_t reciprocal = (uint64_t)nn_fixed_reciprocal(total);
    for (size_t i = 0; i < end; i += stride) {
        uint64_t share =
            (reciprocal * (uint64_t)k->exponential[peak - (x[i] ^ flip)] + (1U << 30)) >> 31;
        uint64_t steps = (share + (UINT64_C(1) << (shift - 1))) >> shift;
        y[i] = (uint8_t)(steps < UINT8_MAX ? steps : UINT8_MAX) ^ y_flip;
    }
}

static nn_status run_byte_softmax(const nn_call *c, size_t begin, size_t end)
{
    const nn_softmax_kernel *k = c->state;
    for (size_t row = begin; row < end; row++) {
        size_t start = nn_row_start(&k->rows, row);
        byte_softmax_row(k, (const uint8_t *)c->in[0]->data + start, nn_flip_of(c->in[0]),
                         (uint8_t *)c->out[0]->data + start, nn_flip_of(c->out[0]));
    }
    return NN_OK;
}

nn_status nn_plan_byte_softmax(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_softmax_kernel *k = s->state;
    if (k->integer_row && k->exponential[0] > 0 && nn_type_in(s->out[0]->type, NN_BYTES) &&
        k->rows.length <= INT32_MAX) {
        offer->run = run_byte_softmax;
        offer->units = s->units;
    }
    return NN_OK;
}
