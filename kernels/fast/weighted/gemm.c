#include "kernels/fast/weighted/gemm.h"

enum {
    NEAR_CACHE_BYTES = 12 << 10, /* shares of the first two caches, for a block of rows */
    FAR_CACHE_BYTES = 256 << 10,
    MOST_BLOCK_ROWS = 10 * NN_CHUNK_ROWS,
    MOST_PARTS = 1 << 10,
    MOST_BYTES_PER_WEIGHT = 64, /* once packed, and beyond SPARE_BYTES */
    SPARE_BYTES = 16 << 20,
};

bool nn_start_gemm(const nn_setup *s, const nn_fast_plan *offer, nn_call *c, nn_gemm *gemm)
{
    *gemm = (nn_gemm){0};
    return nn_start_weighted(s, offer, c, &gemm->weighted) && nn_matrices_of(c, &gemm->all) &&
           gemm->all.most_terms < SIZE_MAX / 64 / MOST_BLOCK_ROWS;
}

static size_t panel_width(const nn_gemm *gemm)
{
    return gemm->lanes * gemm->weighted.kernels.vectors;
}

nn_panel nn_panel_of(const nn_gemm *gemm, const nn_piece *piece, size_t element_size)
{
    size_t terms = nn_terms_of(piece->matrix);
    return (nn_panel){.rows = piece->where.rows,
                      .columns = piece->where.columns,
                      .steps = terms,
                      .x = piece->staged,
                      .x_stride = terms * element_size,
                      .weights = piece->panel,
                      .y = piece->sums,
                      .y_stride = NN_WIDEST_PANEL,
                      .ahead = (uintptr_t)piece->panel + panel_width(gemm) * gemm->column_bytes};
}

static void move_to_column(const nn_gemm *gemm, nn_piece *piece, size_t column)
{
    piece->first_column = column;
    piece->where.channel = piece->matrix->channel + column;
    piece->where.columns = nn_smaller(panel_width(gemm), gemm->all.columns - column);
    piece->panel = piece->weights + column * gemm->column_bytes;
}

static void pack_columns(const nn_call *c, nn_piece piece, size_t begin, size_t end)
{
    const nn_gemm *gemm = c->fast_state;
    for (size_t column = begin; column < end; column += panel_width(gemm)) {
        move_to_column(gemm, &piece, column);
        gemm->steps->pack(c, &piece, nn_round_up(piece.where.columns, gemm->lanes));
    }
}

static void multiply_block(const nn_call *c, nn_piece block, size_t begin, size_t end)
{
    const nn_gemm *gemm = c->fast_state;
    gemm->steps->stage(c, &block);
    size_t y_first = block.where.y_first;
    for (size_t column = begin; column < end; column += panel_width(gemm)) {
        move_to_column(gemm, &block, column);
        block.where.y_first = y_first + column;
        gemm->steps->multiply(c, &block);
    }
}

typedef struct {
    size_t begin, end;
} gemm_range;

/* A block's outputs are evenly spaced, so that of a phase ends with its line. */
static void multiply_rows(const nn_call *c, nn_piece block, gemm_range rows, gemm_range columns)
{
    const nn_gemm *gemm = c->fast_state;
    const nn_matrix *m = block.matrix;
    size_t across = m->window.columns.positions, down = m->window.rows.positions;
    bool is_even = m->y.line == across * m->y.pixel && m->y.image == down * m->y.line;
    block.where.y_stride = m->y.pixel;
    for (size_t row = rows.begin; row < rows.end; row += block.where.rows) {
        size_t left = rows.end - row;
        block.first_row = row;
        block.where.rows = left <= gemm->block_rows + NN_TILE_ROWS ? left : gemm->block_rows;
        block.where.y_first = m->y.first + row * m->y.pixel;
        if (!is_even) {
            size_t line = row / across, position = row % across;
            block.where.rows = nn_smaller(block.where.rows, across - position);
            block.where.y_first = m->y.first + line / down * m->y.image + line % down * m->y.line +
                                  position * m->y.pixel;
        }
        multiply_block(c, block, columns.begin, columns.end);
    }
}

/* Parts `first` up to `end` of `count` things, which go in steps of `step`. */
static gemm_range share_of(const nn_gemm *gemm, size_t count, size_t step, size_t first, size_t end)
{
    uint64_t steps = (count + step - 1) / step;
    return (gemm_range){(size_t)(steps * first / gemm->parts) * step,
                        nn_smaller((size_t)(steps * end / gemm->parts) * step, count)};
}

static nn_piece piece_in(const nn_gemm *gemm, unsigned char *scratch, const nn_matrix *m)
{
    return (nn_piece){.matrix = m,
                      .sums = scratch,
                      .staged = scratch + gemm->sums_bytes,
                      .weights = gemm->packed ? gemm->packed + m->weight_set * gemm->matrix_bytes
                                              : scratch + gemm->sums_bytes + gemm->staged_bytes};
}

static nn_status run_gemm(const nn_call *c, size_t begin, size_t end)
{
    const nn_gemm *gemm = c->fast_state;
    for (size_t index = begin / gemm->parts; index * gemm->parts < end; index++) {
        size_t start = index * gemm->parts, first = begin > start ? begin - start : 0;
        size_t last = nn_smaller(end - start, gemm->parts);
        nn_matrix m = nn_matrix_at(c, index);
        gemm_range rows = {0, nn_rows_of(&m)}, columns = {0, gemm->all.columns};
        if (gemm->parts_are_columns)
            columns = share_of(gemm, columns.end, panel_width(gemm), first, last);
        else
            rows = share_of(gemm, rows.end, NN_TILE_ROWS, first, last);

        nn_piece piece = piece_in(gemm, c->scratch, &m);
        if (!gemm->packed)
            pack_columns(c, piece, columns.begin, columns.end);
        multiply_rows(c, piece, rows, columns);
    }
    return NN_OK;
}

/* Weights that fit the second cache can be read again for every few rows, which then stay in the
 * first. Larger ones should be read as seldom as the second cache's room for rows allows. */
static size_t choose_block_rows(const nn_gemm *gemm)
{
    bool are_far = gemm->matrix_bytes > FAR_CACHE_BYTES;
    size_t rows = (are_far ? FAR_CACHE_BYTES : NEAR_CACHE_BYTES) / (gemm->row_bytes + 1);
    size_t least = are_far ? 2 * NN_CHUNK_ROWS : NN_CHUNK_ROWS;
    rows = rows < least ? least : rows / NN_CHUNK_ROWS * NN_CHUNK_ROWS;
    return nn_smaller(nn_smaller(rows, MOST_BLOCK_ROWS), gemm->all.most_rows);
}

/* Threads split whichever operand is larger, and each reads all of the other. */
static void choose_parts(nn_gemm *gemm)
{
    const nn_matrices *all = &gemm->all;
    size_t panels = (all->columns + panel_width(gemm) - 1) / panel_width(gemm);
    size_t tiles = (all->most_rows + NN_TILE_ROWS - 1) / NN_TILE_ROWS;
    double work =
        (double)all->most_rows * (double)gemm->matrix_bytes / (double)(gemm->lanes * NN_WORD_BYTES);
    gemm->parts_are_columns = all->most_rows < all->columns && (panels >= 4 || tiles < 4);
    gemm->parts = nn_smaller(gemm->parts_are_columns ? panels : tiles, MOST_PARTS);
    if (work < NN_LEAST_SHARED_WORK)
        gemm->parts = 1;
}

static nn_status pack_now(const nn_setup *s, const nn_call *c, nn_gemm *gemm)
{
    nn_arena temporary = {.allocator = s->arena->allocator};
    gemm->packed = nn_arena_alloc_raw(s->arena, gemm->all.weight_sets, gemm->matrix_bytes);
    size_t bytes = gemm->sums_bytes + gemm->row_bytes + NN_SLACK_BYTES;
    unsigned char *scratch = gemm->packed ? nn_arena_alloc_raw(&temporary, bytes, 1) : NULL;
    for (size_t set = 0; scratch && set < gemm->all.weight_sets; set++) {
        nn_matrix m = nn_matrix_of_weights(c, set);
        m.weight_set = set;
        pack_columns(c, piece_in(gemm, scratch, &m), 0, gemm->all.columns);
    }
    nn_arena_free(&temporary);
    return scratch ? NN_OK : nn_out_of_memory(s->error);
}

nn_status nn_accept_gemm(const nn_setup *s, nn_call *c, const nn_gemm *given, nn_fast_plan *offer)
{
    size_t columns = nn_round_up(given->all.columns, given->lanes) + given->extra_columns;
    double bytes = (double)given->all.weight_sets * (double)columns * (double)given->column_bytes;
    double most = (double)nn_count(s->in[NN_LINEAR_WEIGHTS]) * MOST_BYTES_PER_WEIGHT + SPARE_BYTES;
    if (bytes > most || bytes > (double)(SIZE_MAX / 8))
        return NN_OK;
    nn_gemm *gemm = nn_arena_copy(s->arena, given, 1, sizeof *gemm);
    if (!gemm)
        return nn_out_of_memory(s->error);
    c->fast_state = gemm;
    gemm->matrix_bytes = columns * gemm->column_bytes;
    gemm->block_rows = choose_block_rows(gemm);
    gemm->staged_bytes = nn_round_up(
        (gemm->block_rows + NN_TILE_ROWS) * gemm->row_bytes + NN_SLACK_BYTES, NN_ALIGNMENT);
    choose_parts(gemm);
    if (!gemm->weighted.packs_late)
        NN_TRY(pack_now(s, c, gemm));

    offer->run = run_gemm;
    offer->copied_inputs = gemm->packed ? NN_BIT(NN_LINEAR_WEIGHTS) : 0;
    offer->state = gemm;
    offer->units = gemm->all.count * gemm->parts;
    offer->scratch_bytes =
        gemm->sums_bytes + gemm->staged_bytes + (gemm->packed ? 0 : gemm->matrix_bytes);
    return NN_OK;
}
