/* Matrix products of 16-bit inputs and symmetric 8-bit weights, as two products of bytes: a sum is
 * 256 times that over the inputs' high bytes, plus that over their low bytes. Each half has a plane
 * of staged rows. A panel starts with each column's sum, for what the zero points add.
 *
 * ONNX's MatMulInteger gets bytes less a zero point. So where all inputs lie within 256 of each
 * other, they are counted from the least, and have no high half. */
#include "kernels/fast/weighted/gemm.h"
#include "kernels/fast/weighted/plans.h"

#include <string.h>

enum { LOW_HALF, HIGH_HALF, HALVES };
enum { SPLIT_BLOCK = 16 }; /* a fixed length, which compilers vectorize */
enum { MOST_SPLIT_TERMS = INT32_MAX / (255 * 128) };

/* The shared memory. */
typedef struct {
    uint16_t least; /* as its bits */
    int halves;
} split_coding;

static inline uint8_t half_of(uint16_t x, uint16_t least, int half)
{
    return (uint8_t)((uint16_t)(x - least) >> (8 * half));
}

static void choose_coding(nn_call *c)
{
    const nn_tensor *x = c->in[NN_LINEAR_X];
    const int16_t *values = x->data, zero = (int16_t)x->quant.zero_point;
    split_coding *coding = c->shared;
    *coding = (split_coding){(uint16_t)nn_types[x->type].min, HALVES};
    if (x->type != NN_I16 || c->out[0]->type != NN_I32)
        return;
    int16_t lows[SPLIT_BLOCK], highs[SPLIT_BLOCK], low = zero, high = zero;
    size_t count = nn_count(x), done = 0;
    for (size_t i = 0; i < SPLIT_BLOCK; i++)
        lows[i] = highs[i] = zero;
    for (; done + SPLIT_BLOCK <= count; done += SPLIT_BLOCK)
        for (size_t i = 0; i < SPLIT_BLOCK; i++) {
            lows[i] = (int16_t)(values[done + i] < lows[i] ? values[done + i] : lows[i]);
            highs[i] = (int16_t)(values[done + i] > highs[i] ? values[done + i] : highs[i]);
        }
    for (size_t i = 0; i < SPLIT_BLOCK; i++) {
        int rest = done + i < count ? values[done + i] : zero;
        low = (int16_t)nn_clamp_int(rest, INT16_MIN, lows[i] < low ? lows[i] : low);
        high = (int16_t)nn_clamp_int(rest, highs[i] > high ? highs[i] : high, INT16_MAX);
    }
    if (high - low <= UINT8_MAX)
        *coding = (split_coding){(uint16_t)low, 1};
}

static nn_recoding recoding_of_half(const nn_call *c, int half)
{
    const nn_weighted *plan = c->fast_state;
    uint16_t zero = (uint16_t)c->in[NN_LINEAR_X]->quant.zero_point;
    uint8_t flip = plan->kernels.has_signed_words ? 128 : 0;
    return (nn_recoding){flip,
                         half_of(zero, ((const split_coding *)c->shared)->least, half) ^ flip};
}

static uint8_t padding_of_half(const nn_call *c, int half)
{
    const nn_weighted *plan = c->fast_state;
    return plan->kernels.group == NN_WORD_BYTES ? recoding_of_half(c, half).zero : 0;
}

NN_INLINE void halves_to_bytes(uint8_t *restrict to, const uint16_t *restrict from, size_t count,
                               uint16_t least, int half, uint8_t flip)
{
    for (; count >= SPLIT_BLOCK; count -= SPLIT_BLOCK, to += SPLIT_BLOCK, from += SPLIT_BLOCK)
        for (size_t i = 0; i < SPLIT_BLOCK; i++)
            to[i] = half_of(from[i], least, half) ^ flip;
    for (size_t i = 0; i < count; i++)
        to[i] = half_of(from[i], least, half) ^ flip;
}

NN_INLINE void halves_to_pairs(int16_t *restrict to, const uint16_t *restrict from, size_t count,
                               uint16_t least, int half, uint8_t zero)
{
    for (; count >= SPLIT_BLOCK; count -= SPLIT_BLOCK, to += SPLIT_BLOCK, from += SPLIT_BLOCK)
        for (size_t i = 0; i < SPLIT_BLOCK; i++)
            to[i] = (int16_t)(half_of(from[i], least, half) - zero);
    for (size_t i = 0; i < count; i++)
        to[i] = (int16_t)(half_of(from[i], least, half) - zero);
}

NN_INLINE void copy_halves(const nn_call *c, const nn_runs *given, int half)
{
    const nn_runs runs = *given;
    nn_recoding recoding = recoding_of_half(c, half);
    uint16_t least = ((const split_coding *)c->shared)->least;
    bool to_bytes = nn_word_input_size(c->fast_state) == 1;
    for (size_t n = 0; n < runs.count; n++) {
        const uint16_t *from = (const uint16_t *)runs.from + n * runs.from_stride;
        size_t at = n * runs.to_stride;
        if (to_bytes)
            halves_to_bytes((uint8_t *)runs.to + at, from, runs.length, least, half, recoding.flip);
        else
            halves_to_pairs((int16_t *)runs.to + at, from, runs.length, least, half,
                            recoding.zero ^ recoding.flip);
    }
}

static void copy_low_halves(const nn_call *c, const nn_runs *runs)
{
    copy_halves(c, runs, LOW_HALF);
}

static void copy_high_halves(const nn_call *c, const nn_runs *runs)
{
    copy_halves(c, runs, HIGH_HALF);
}

static unsigned char *plane_of_half(const nn_gemm *gemm, const nn_piece *piece, int half)
{
    return piece->staged +
           (size_t)half * (gemm->block_rows + NN_TILE_ROWS) * (gemm->row_bytes / HALVES);
}

static void stage_halves(const nn_call *c, const nn_piece *block)
{
    for (int half = 0; half < ((const split_coding *)c->shared)->halves; half++) {
        nn_staging how = {nn_word_input_size(c->fast_state), padding_of_half(c, half),
                          half == LOW_HALF ? copy_low_halves : copy_high_halves};
        nn_stage_rows(c, block->matrix, &how, block->first_row, block->where.rows,
                      plane_of_half(c->fast_state, block, half));
    }
}

static void join_halves(double *restrict totals, const int32_t *restrict low,
                        const int32_t *restrict high, size_t count)
{
    for (size_t first = 0; first < count; first += 4)
        for (size_t i = 0; i < 4; i++)
            totals[first + i] = 256.0 * high[first + i] + low[first + i];
}

typedef struct {
    int32_t halves[HALVES][NN_CHUNK_ROWS][NN_WIDEST_PANEL];
    double totals[NN_CHUNK_ROWS][NN_WIDEST_PANEL];
} split_sums;

static void finish_halves(const nn_call *c, split_sums *sums, nn_panel_sums where)
{
    const nn_weighted *plan = c->fast_state;
    const nn_linear_plan *linear = c->state;
    bool has_high = ((const split_coding *)c->shared)->halves == HALVES;
    where.sums = sums->halves[LOW_HALF][0];
    if (!has_high && plan->goal == NN_RESULTS && !c->in[NN_LINEAR_BIAS] && nn_keeps_sums(c) &&
        nn_int_sum_start(c->profile, linear->sum_type, 0).bits >= 32) {
        nn_copy_sums(c, &where);
    } else if (plan->wide.factors) {
        nn_rescale_wide(c, &where, has_high ? sums->halves[HIGH_HALF][0] : NULL, NULL);
    } else {
        if (!has_high)
            memset(sums->halves[HIGH_HALF], 0, where.rows * sizeof sums->halves[HIGH_HALF][0]);
        for (size_t row = 0; row < where.rows; row++)
            join_halves(sums->totals[row], sums->halves[LOW_HALF][row],
                        sums->halves[HIGH_HALF][row], where.columns);
        nn_finish_wide_integers(c, sums->totals[0], &where);
    }
}

static void multiply_halves(const nn_call *c, const nn_piece *piece)
{
    const nn_gemm *gemm = c->fast_state;
    split_sums *sums = (split_sums *)(void *)piece->sums;
    const uint32_t *totals = (const void *)piece->panel;
    size_t width = nn_round_up(piece->where.columns, gemm->lanes);
    int halves = ((const split_coding *)c->shared)->halves;
    uint32_t starts[HALVES][NN_WIDEST_PANEL];
    for (int half = 0; half < halves; half++) {
        uint8_t padding = padding_of_half(c, half);
        int32_t zero = gemm->weighted.kernels.has_signed_words ? (int8_t)padding : padding;
        for (size_t column = 0; column < width; column++)
            starts[half][column] = totals[column] * (uint32_t)-zero;
    }
    nn_panel panel = nn_word_panel_of(gemm, piece);
    nn_panel_sums where = piece->where;
    panel.weights = totals + width;
    for (size_t first = 0; first < piece->where.rows; first += NN_CHUNK_ROWS) {
        where.rows = panel.rows = nn_smaller(NN_CHUNK_ROWS, piece->where.rows - first);
        where.y_first = piece->where.y_first + first * where.y_stride;
        for (int half = 0; half < halves; half++) {
            panel.x = plane_of_half(gemm, piece, half) + first * panel.x_stride;
            panel.bias = starts[half];
            panel.y = sums->halves[half];
            gemm->weighted.kernels.multiply_words(&panel);
        }
        finish_halves(c, sums, where);
    }
}

static bool suits_halves(const nn_setup *s, size_t terms)
{
    const nn_tensor *x = s->in[NN_LINEAR_X], *w = s->in[NN_LINEAR_WEIGHTS];
    if (s->lane != NN_INTEGER_LANE || (x->type != NN_I16 && x->type != NN_U16) ||
        (w->type != NN_I8 && w->type != NN_U8) || x->quant.channels > 1 ||
        x->quant.zero_point < nn_types[x->type].min || x->quant.zero_point > nn_types[x->type].max)
        return false;
    return terms <= MOST_SPLIT_TERMS && nn_suits_doubles(s, terms) && nn_are_symmetric_bytes(w);
}

nn_status nn_plan_gemm_split(const nn_setup *s, nn_fast_plan *offer)
{
    static const nn_gemm_steps steps = {nn_pack_with_sums, stage_halves, multiply_halves};
    nn_gemm gemm;
    nn_call c;
    if (!nn_start_gemm(s, offer, &c, &gemm) || !suits_halves(s, gemm.all.most_terms))
        return NN_OK;
    size_t terms = nn_round_up(gemm.all.most_terms, NN_WORD_BYTES);
    NN_TRY(nn_plan_wide_rescaler(s, gemm.all.most_terms, &gemm.weighted));
    gemm.steps = &steps;
    gemm.lanes = gemm.weighted.kernels.lanes;
    gemm.column_bytes = sizeof(uint32_t) + terms;
    gemm.row_bytes = HALVES * terms * nn_word_input_size(&gemm);
    gemm.sums_bytes = sizeof(split_sums);
    offer->stages = (nn_fast_stages){choose_coding, .shared_bytes = sizeof(split_coding)};
    return nn_accept_gemm(s, &c, &gemm, offer);
}
