/* Matrix products of bytes. With x recoded and w as int8, and their zero points p and z,
 *     sum of (x - p)(w - z) = sum of xw - z * (sum of x) - sum of p(w - z).
 * A panel starts with each column's bias less the last sum, and its -z. Unless every z is 0, a
 * vector of ones follows the last panel, to sum x with. */
#include "kernels/fast/weighted/gemm.h"
#include "kernels/fast/weighted/plans.h"

#include <string.h>

enum { COLUMN_HEADER_BYTES = 2 * sizeof(uint32_t) };

static int32_t signed_zero_point(const nn_tensor *w, size_t channel)
{
    return nn_zero_point_of(w, w->quant.channels > 1 ? channel : 0) - (w->type == NN_U8 ? 128 : 0);
}

bool nn_are_symmetric_bytes(const nn_tensor *w)
{
    for (size_t channel = 0; channel == 0 || channel < w->quant.channels; channel++)
        if (signed_zero_point(w, channel) != 0)
            return false;
    return true;
}

static int8_t *ones_of(const nn_gemm *gemm, const nn_piece *piece)
{
    return (int8_t *)piece->weights + gemm->matrix_bytes - gemm->lanes * gemm->column_bytes;
}

nn_panel nn_word_panel_of(const nn_gemm *gemm, const nn_piece *piece)
{
    nn_panel panel = nn_panel_of(gemm, piece, nn_word_input_size(gemm));
    panel.steps = gemm->weighted.kernels.group == 2 ? (panel.steps + 1) / 2 : (panel.steps + 3) / 4;
    return panel;
}

static void pack_ones(const nn_gemm *gemm, const nn_piece *piece)
{
    size_t terms = nn_terms_of(piece->matrix), group = gemm->weighted.kernels.group;
    size_t step = gemm->lanes * group;
    int8_t *ones = memset(ones_of(gemm, piece), 1, terms / group * step);
    for (size_t i = 0; terms % group != 0 && i < step; i++)
        ones[terms / group * step + i] = (int8_t)(i % group < terms % group);
}

void nn_pack_bytes(const nn_call *c, const nn_piece *piece, size_t width, unsigned char *to)
{
    const nn_weighted *plan = c->fast_state;
    uint8_t flip = c->in[NN_LINEAR_WEIGHTS]->type == NN_U8 ? 128 : 0;
    nn_pack_words(c, piece, width, plan->kernels.group, 1, flip, to);
}

const uint32_t *nn_sums_of_padding(const nn_gemm *gemm, const nn_piece *piece, const void *weights,
                                   uint8_t padding)
{
    nn_panel panel = nn_word_panel_of(gemm, piece);
    memset(piece->staged, padding, panel.steps * NN_WORD_BYTES);
    panel.rows = 1;
    panel.weights = weights;
    gemm->weighted.kernels.multiply_words(&panel);
    return panel.y;
}

void nn_pack_with_sums(const nn_call *c, const nn_piece *piece, size_t width)
{
    const nn_gemm *gemm = c->fast_state;
    unsigned char *weights = piece->panel + width * sizeof(uint32_t);
    nn_pack_bytes(c, piece, width, weights);
    memset(piece->panel, 0, width * sizeof(uint32_t));
    if (gemm->weighted.kernels.group == NN_WORD_BYTES)
        memcpy(piece->panel, nn_sums_of_padding(gemm, piece, weights, 1), width * sizeof(uint32_t));
}

static void pack_byte_panel(const nn_call *c, const nn_piece *piece, size_t width)
{
    const nn_gemm *gemm = c->fast_state;
    const nn_weighted *plan = &gemm->weighted;
    const nn_tensor *w = c->in[NN_LINEAR_WEIGHTS], *bias = c->in[NN_LINEAR_BIAS];
    unsigned char *weights = piece->panel + width * COLUMN_HEADER_BYTES;
    nn_pack_bytes(c, piece, width, weights);
    if (gemm->extra_columns > 0)
        pack_ones(gemm, piece);

    const uint32_t *of_padding = nn_sums_of_padding(gemm, piece, weights, plan->padding);
    uint32_t *header = memset(piece->panel, 0, width * COLUMN_HEADER_BYTES);
    uint32_t p = plan->kernels.has_signed_words ? (uint32_t)(int8_t)plan->padding : plan->padding;
    for (size_t column = 0; column < piece->where.columns; column++) {
        size_t channel = piece->where.channel + column;
        uint32_t z = (uint32_t)signed_zero_point(w, channel);
        header[column] = (uint32_t)(bias ? nn_int_at(bias, channel) : 0) - of_padding[column] +
                         p * z * (uint32_t)nn_terms_of(piece->matrix);
        header[width + column] = 0 - z;
    }
}

static void recode_byte_runs(const nn_call *c, const nn_runs *runs)
{
    const nn_weighted *plan = c->fast_state;
    plan->kernels.recode_bytes(runs, plan->recoding);
}

/* They end the staged memory, for which each row brings a word. */
static uint32_t *row_sums_of(const nn_gemm *gemm, const nn_piece *piece)
{
    return (uint32_t *)(void *)(piece->staged + gemm->staged_bytes) -
           (gemm->block_rows + NN_TILE_ROWS);
}

static void stage_bytes(const nn_call *c, const nn_piece *block)
{
    const nn_gemm *gemm = c->fast_state;
    nn_staging how = {nn_word_input_size(gemm), gemm->weighted.padding, recode_byte_runs};
    nn_stage_rows(c, block->matrix, &how, block->first_row, block->where.rows, block->staged);
    if (gemm->extra_columns == 0)
        return;

    nn_panel panel = nn_word_panel_of(gemm, block);
    panel.weights = ones_of(gemm, block);
    panel.columns = 1;
    for (size_t first = 0; first < block->where.rows; first += NN_CHUNK_ROWS) {
        panel.rows = nn_smaller(NN_CHUNK_ROWS, block->where.rows - first);
        panel.x = block->staged + first * panel.x_stride;
        gemm->weighted.kernels.multiply_words(&panel);
        for (size_t row = 0; row < panel.rows; row++)
            row_sums_of(gemm, block)[first + row] = ((uint32_t *)panel.y)[row * NN_WIDEST_PANEL];
    }
}

static void multiply_byte_piece(const nn_call *c, const nn_piece *piece)
{
    const nn_gemm *gemm = c->fast_state;
    size_t width = (piece->where.columns + gemm->lanes - 1) & ~(gemm->lanes - 1);
    nn_panel panel = nn_word_panel_of(gemm, piece);
    panel.bias = piece->panel;
    panel.weights = piece->panel + width * COLUMN_HEADER_BYTES;
    if (gemm->extra_columns > 0) {
        panel.row_terms = row_sums_of(gemm, piece);
        panel.column_terms = (const uint32_t *)panel.bias + width;
    }
    nn_finish_words(c, gemm->weighted.kernels.multiply_words, &panel, &piece->where);
}

nn_status nn_plan_gemm_words(const nn_setup *s, nn_fast_plan *offer)
{
    static const nn_gemm_steps steps = {pack_byte_panel, stage_bytes, multiply_byte_piece};
    nn_gemm gemm;
    nn_call c;
    if (!nn_start_gemm(s, offer, &c, &gemm) || !nn_suits_words(s, gemm.all.most_terms))
        return NN_OK;
    size_t terms = gemm.all.most_terms, channels = nn_last_dim(s->out[0]);
    NN_TRY(nn_plan_words(s, terms, channels, &gemm.weighted));
    gemm.steps = &steps;
    gemm.lanes = gemm.weighted.kernels.lanes;
    gemm.column_bytes = COLUMN_HEADER_BYTES + nn_round_up(terms, NN_WORD_BYTES);
    gemm.row_bytes = terms * nn_word_input_size(&gemm) + sizeof(uint32_t);
    gemm.sums_bytes = NN_WORD_SUMS_BYTES;
    gemm.extra_columns = nn_are_symmetric_bytes(s->in[NN_LINEAR_WEIGHTS]) ? 0 : gemm.lanes;
    return nn_accept_gemm(s, &c, &gemm, offer);
}
