/* Matrix products of dynamic range, with symmetric weights. Each row has a zero point p of its own:
 *     sum of (x - p)w = sum of xw - p * (sum of w).
 * A panel starts with each column's sum. */
#include "kernels/fast/weighted/dynamic_range.h"
#include "kernels/fast/weighted/gemm.h"
#include "kernels/fast/weighted/plans.h"

/* They end the staged memory, for which each row brings one of each. */
typedef struct {
    uint32_t *negated_zeros;
    float *factors;
} row_notes;

static row_notes notes_of(const nn_gemm *gemm, const nn_piece *piece)
{
    size_t rows = gemm->block_rows + NN_TILE_ROWS;
    void *factors = piece->staged + gemm->staged_bytes - rows * sizeof(float);
    return (row_notes){(uint32_t *)factors - rows, factors};
}

typedef struct {
    const nn_microkernels *kernels;
    nn_recoding recoding;
} item_staging;

static void recode_item(const nn_call *c, const nn_runs *runs)
{
    const item_staging *item = c->fast_state;
    item->kernels->recode_bytes(runs, item->recoding);
}

static void stage_items(const nn_call *c, const nn_piece *block)
{
    const nn_gemm *gemm = c->fast_state;
    const nn_microkernels *kernels = &gemm->weighted.kernels;
    const nn_panel_sums *where = &block->where;
    row_notes notes = notes_of(gemm, block);
    size_t size = nn_word_input_size(gemm), row_bytes = nn_terms_of(block->matrix) * size;
    uint8_t flip = kernels->has_signed_words ? 0 : 128;
    item_staging item = {kernels};
    nn_call of_item = *c;
    of_item.fast_state = &item;
    for (size_t first = 0, end = 0; first < where->rows; first = end) {
        const nn_dynamic_scale *scale = nn_scale_behind(c, where->y_first + end * where->y_stride);
        do {
            notes.factors[end] = scale->scale;
            notes.negated_zeros[end++] = (uint32_t) - (scale->zero_point + flip);
        } while (end < where->rows &&
                 nn_scale_behind(c, where->y_first + end * where->y_stride) == scale);
        item.recoding = (nn_recoding){flip, (uint8_t)scale->zero_point ^ flip};
        nn_staging how = {size, size == 1 ? item.recoding.zero : 0, recode_item};
        nn_stage_rows(&of_item, block->matrix, &how, block->first_row + first, end - first,
                      block->staged + first * row_bytes);
    }
}

static void multiply_items(const nn_call *c, const nn_piece *piece)
{
    const nn_gemm *gemm = c->fast_state;
    row_notes notes = notes_of(gemm, piece);
    nn_panel panel = nn_word_panel_of(gemm, piece);
    nn_panel_sums sums = piece->where;
    sums.sums = panel.y;
    panel.column_terms = (const void *)piece->panel;
    panel.weights = panel.column_terms + nn_round_up(panel.columns, gemm->lanes);
    for (size_t row = 0; row < piece->where.rows; row += NN_CHUNK_ROWS) {
        panel.rows = sums.rows = nn_smaller(NN_CHUNK_ROWS, piece->where.rows - row);
        panel.x = piece->staged + row * panel.x_stride;
        panel.row_terms = notes.negated_zeros + row;
        sums.y_first = piece->where.y_first + row * sums.y_stride;
        gemm->weighted.kernels.multiply_words(&panel);
        nn_finish_dynamic_range(c, &sums, notes.factors + row);
    }
}

nn_status nn_plan_gemm_dynamic_range(const nn_setup *s, nn_fast_plan *offer)
{
    static const nn_gemm_steps steps = {nn_pack_with_sums, stage_items, multiply_items};
    nn_gemm gemm;
    nn_call c;
    if (!nn_start_gemm(s, offer, &c, &gemm) || !nn_suits_dynamic_range(s, &gemm.weighted) ||
        !nn_are_symmetric_bytes(s->in[NN_LINEAR_WEIGHTS]))
        return NN_OK;
    NN_TRY(nn_plan_dynamic_range(s, &gemm.weighted, offer));
    size_t terms = gemm.all.most_terms;
    gemm.weighted.packs_late = false;
    gemm.steps = &steps;
    gemm.lanes = gemm.weighted.kernels.lanes;
    gemm.column_bytes = sizeof(uint32_t) + nn_round_up(terms, NN_WORD_BYTES);
    gemm.row_bytes = terms * nn_word_input_size(&gemm) + sizeof(uint32_t) + sizeof(float);
    gemm.sums_bytes = NN_WORD_SUMS_BYTES;
    return nn_accept_gemm(s, &c, &gemm, offer);
}
