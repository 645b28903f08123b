/* Matrix products of int16 inputs and symmetric 8-bit weights, as two products of bytes: a sum is
 * 256 times that over the inputs' high bytes, plus that over their low bytes. Each half has a plane
 * of staged rows. A panel starts with what each half's zero point adds to each column, negated. */
#include "kernels/fast/weighted/gemm.h"
#include "kernels/fast/weighted/plans.h"

#include <string.h>

enum { LOW_HALF, HIGH_HALF, HALVES };
enum { SPLIT_BLOCK = 16 }; /* a fixed length, which compilers vectorize */
enum { MOST_SPLIT_TERMS = INT32_MAX / (255 * 128) };

/* A half of x + 32768, so from 0 to 255. */
static inline uint8_t half_of(int16_t x, int half)
{
    return (uint8_t)(((uint16_t)x ^ 0x8000U) >> (8 * half));
}

static nn_recoding recoding_of_half(const nn_call *c, int half)
{
    const nn_weighted *plan = c->fast_state;
    uint8_t flip = plan->kernels.has_signed_words ? 128 : 0;
    return (nn_recoding){flip, half_of((int16_t)c->in[NN_LINEAR_X]->quant.zero_point, half) ^ flip};
}

static uint8_t padding_of_half(const nn_call *c, int half)
{
    const nn_weighted *plan = c->fast_state;
    return plan->kernels.group == NN_WORD_BYTES ? recoding_of_half(c, half).zero : 0;
}

NN_INLINE void halves_to_bytes(uint8_t *restrict to, const int16_t *restrict from, size_t count,
                               int half, uint8_t flip)
{
    for (; count >= SPLIT_BLOCK; count -= SPLIT_BLOCK, to += SPLIT_BLOCK, from += SPLIT_BLOCK)
        for (size_t i = 0; i < SPLIT_BLOCK; i++)
            to[i] = half_of(from[i], half) ^ flip;
    for (size_t i = 0; i < count; i++)
        to[i] = half_of(from[i], half) ^ flip;
}

NN_INLINE void halves_to_pairs(int16_t *restrict to, const int16_t *restrict from, size_t count,
                               int half, uint8_t zero)
{
    for (; count >= SPLIT_BLOCK; count -= SPLIT_BLOCK, to += SPLIT_BLOCK, from += SPLIT_BLOCK)
        for (size_t i = 0; i < SPLIT_BLOCK; i++)
            to[i] = (int16_t)(half_of(from[i], half) - zero);
    for (size_t i = 0; i < count; i++)
        to[i] = (int16_t)(half_of(from[i], half) - zero);
}

NN_INLINE void copy_halves(const nn_call *c, const nn_runs *given, int half)
{
    const nn_runs runs = *given;
    nn_recoding recoding = recoding_of_half(c, half);
    bool to_bytes = nn_word_input_size(c->fast_state) == 1;
    for (size_t n = 0; n < runs.count; n++) {
        const int16_t *from = (const int16_t *)runs.from + n * runs.from_stride;
        size_t at = n * runs.to_stride;
        if (to_bytes)
            halves_to_bytes((uint8_t *)runs.to + at, from, runs.length, half, recoding.flip);
        else
            halves_to_pairs((int16_t *)runs.to + at, from, runs.length, half,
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
    for (int half = 0; half < HALVES; half++) {
        nn_staging how = {nn_word_input_size(c->fast_state), padding_of_half(c, half),
                          half == LOW_HALF ? copy_low_halves : copy_high_halves};
        nn_stage_rows(c, block->matrix, &how, block->first_row, block->where.rows,
                      plane_of_half(c->fast_state, block, half));
    }
}

static void pack_for_halves(const nn_call *c, const nn_piece *piece, size_t width)
{
    const nn_gemm *gemm = c->fast_state;
    uint32_t *header = memset(piece->panel, 0, HALVES * width * sizeof *header);
    unsigned char *weights = (unsigned char *)(header + HALVES * width);
    nn_pack_bytes(c, piece, width, weights);
    for (int half = 0; half < HALVES; half++, header += width) {
        const uint32_t *sums = nn_sums_of_padding(gemm, piece, weights, padding_of_half(c, half));
        for (size_t column = 0; column < piece->where.columns; column++)
            header[column] = 0 - sums[column];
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

static void multiply_halves(const nn_call *c, const nn_piece *piece)
{
    const nn_gemm *gemm = c->fast_state;
    split_sums *sums = (split_sums *)(void *)piece->sums;
    size_t width = nn_round_up(piece->where.columns, gemm->lanes);
    const uint32_t *header = (const uint32_t *)(void *)piece->panel;
    nn_panel panel = nn_word_panel_of(gemm, piece);
    nn_panel_sums where = piece->where;
    panel.weights = header + HALVES * width;
    for (size_t first = 0; first < piece->where.rows; first += NN_CHUNK_ROWS) {
        where.rows = panel.rows = nn_smaller(NN_CHUNK_ROWS, piece->where.rows - first);
        where.y_first = piece->where.y_first + first * where.y_stride;
        for (int half = 0; half < HALVES; half++) {
            panel.x = plane_of_half(gemm, piece, half) + first * panel.x_stride;
            panel.bias = header + (size_t)half * width;
            panel.y = sums->halves[half];
            gemm->weighted.kernels.multiply_words(&panel);
        }
        if (gemm->weighted.biases) {
            where.sums = sums->halves[LOW_HALF][0];
            nn_finish_longs(c, &where, sums->halves[HIGH_HALF][0]);
            continue;
        }
        for (size_t row = 0; row < where.rows; row++)
            join_halves(sums->totals[row], sums->halves[LOW_HALF][row],
                        sums->halves[HIGH_HALF][row], where.columns);
        nn_finish_wide_integers(c, sums->totals[0], &where);
    }
}

static bool suits_halves(const nn_setup *s, size_t terms)
{
    const nn_tensor *x = s->in[NN_LINEAR_X], *w = s->in[NN_LINEAR_WEIGHTS];
    if (s->lane != NN_INTEGER_LANE || x->type != NN_I16 || (w->type != NN_I8 && w->type != NN_U8) ||
        x->quant.channels > 1 || x->quant.zero_point > INT16_MAX)
        return false;
    return terms <= MOST_SPLIT_TERMS && nn_suits_doubles(s, terms) && nn_are_symmetric_bytes(w);
}

nn_status nn_plan_gemm_split(const nn_setup *s, nn_fast_plan *offer)
{
    static const nn_gemm_steps steps = {pack_for_halves, stage_halves, multiply_halves};
    nn_gemm gemm;
    nn_call c;
    if (!nn_start_gemm(s, offer, &c, &gemm) || !suits_halves(s, gemm.all.most_terms))
        return NN_OK;
    size_t terms = nn_round_up(gemm.all.most_terms, NN_WORD_BYTES);
    if (nn_suits_longs(s, &gemm.weighted, gemm.all.most_terms))
        NN_TRY(nn_plan_longs(s, gemm.all.most_terms, &gemm.weighted));
    gemm.steps = &steps;
    gemm.lanes = gemm.weighted.kernels.lanes;
    gemm.column_bytes = HALVES * sizeof(uint32_t) + terms;
    gemm.row_bytes = HALVES * terms * nn_word_input_size(&gemm);
    gemm.sums_bytes = sizeof(split_sums);
    return nn_accept_gemm(s, &c, &gemm, offer);
}
