/* Matrix products in float64. The shadow takes up to three: of the values, of their magnitudes,
 * and of the input's error bounds by the weights' magnitudes. Each has a plane of staged rows. */
#include "kernels/fast/weighted/gemm.h"
#include "kernels/fast/weighted/plans.h"

#include <math.h>

enum { VALUE_PLANE, MAGNITUDE_PLANE, ERROR_PLANE, MOST_PLANES };

static size_t plane_count(const nn_call *c)
{
    if (c->out[0]->type != NN_SHADOW)
        return 1;
    return c->in[NN_LINEAR_X]->type == NN_SHADOW ? MOST_PLANES : ERROR_PLANE;
}

static double *plane_of(const nn_gemm *gemm, const nn_piece *piece, size_t plane)
{
    return (double *)(void *)piece->staged +
           plane * (gemm->block_rows + NN_TILE_ROWS) * gemm->all.most_terms;
}

static bool has_scales_by_column(const nn_tensor *w, const nn_matrix *m)
{
    return nn_is_quantized(w) &&
           (w->quant.channels == 0 ||
            (w->quant.axis == 0 && m->w.column == nn_span(&w->shape, 1, w->shape.rank)));
}

/* The real values, without a division for each weight to find its channel. */
static void pack_scaled(const nn_tensor *w, const nn_piece *piece, size_t width)
{
    double zeros[NN_WIDEST_PANEL], scales[NN_WIDEST_PANEL], *to = (double *)(void *)piece->panel;
    const size_t columns = piece->where.columns, stride = piece->matrix->w.column;
    for (size_t term = 0; term < nn_terms_of(piece->matrix); term++) {
        size_t first = nn_weight_index(piece, term), column = 0;
        for (size_t n = 0; term == 0 && n < columns; n++) {
            size_t channel = nn_channel_of(w, first + n * stride);
            zeros[n] = nn_zero_point_of(w, channel);
            scales[n] = nn_scale_of(w, channel);
        }
        for (; column < columns; column++)
            *to++ =
                ((double)nn_int_at(w, first + column * stride) - zeros[column]) * scales[column];
        for (; column < width; column++)
            *to++ = 0;
    }
}

static void pack_doubles(const nn_call *c, const nn_piece *piece, size_t width)
{
    const nn_tensor *w = c->in[NN_LINEAR_WEIGHTS];
    if (c->out[0]->type == NN_SHADOW && has_scales_by_column(w, piece->matrix)) {
        pack_scaled(w, piece, width);
        return;
    }
    /* Attention's products pack these in every run. */
    bool are_shorts =
        c->out[0]->type != NN_SHADOW && nn_types[w->type].size == 2 && w->quant.channels == 0;
    int32_t flip = w->type == NN_I16 ? 0x8000 : 0,
            zero = are_shorts ? w->quant.zero_point + flip : 0;
    double *to = (double *)(void *)piece->panel;
    for (size_t term = 0; term < nn_terms_of(piece->matrix); term++) {
        size_t i = nn_weight_index(piece, term), column = 0;
        for (; column < piece->where.columns; column++, i += piece->matrix->w.column)
            *to++ =
                are_shorts ? (((const uint16_t *)w->data)[i] ^ flip) - zero : nn_wide_weight(c, i);
        for (; column < width; column++)
            *to++ = 0;
    }
}

static void stage_doubles(const nn_call *c, const nn_piece *block)
{
    static const nn_staging of_values = {sizeof(double), 0, nn_widen_values};
    static const nn_staging of_errors = {sizeof(double), 0, nn_widen_errors};
    const nn_matrix *m = block->matrix;
    double *values = plane_of(c->fast_state, block, VALUE_PLANE);
    size_t rows = block->where.rows, planes = plane_count(c);
    nn_stage_rows(c, m, &of_values, block->first_row, rows, values);
    if (planes > MAGNITUDE_PLANE) {
        double *magnitudes = plane_of(c->fast_state, block, MAGNITUDE_PLANE);
        for (size_t i = 0, count = rows * nn_terms_of(m); i < count; i++)
            magnitudes[i] = fabs(values[i]);
    }
    if (planes > ERROR_PLANE)
        nn_stage_rows(c, m, &of_errors, block->first_row, rows,
                      plane_of(c->fast_state, block, ERROR_PLANE));
}

/* Padding counts as terms, but a transposed convolution has none. */
static size_t terms_in_row(const nn_call *c, const nn_matrix *m, size_t row)
{
    const nn_slide *down = &m->window.rows, *across = &m->window.columns;
    if (c->op->family != NN_FAMILY_TRANSPOSE_CONV)
        return nn_terms_of(m);
    return nn_taps_at(down, row / across->positions % down->positions).count *
           nn_taps_at(across, row % across->positions).count * m->depth;
}

static void multiply_double_chunk(const nn_call *c, const nn_piece *piece, size_t first)
{
    const nn_gemm *gemm = c->fast_state;
    nn_panel panel = nn_panel_of(gemm, piece, sizeof(double));
    nn_panel_sums where = piece->where;
    where.rows = panel.rows = nn_smaller(NN_CHUNK_ROWS, where.rows - first);
    where.y_first += first * where.y_stride;
    double *sums[MOST_PLANES] = {0};
    for (size_t plane = 0; plane < plane_count(c); plane++) {
        sums[plane] = (double *)(void *)piece->sums + plane * NN_CHUNK_ROWS * NN_WIDEST_PANEL;
        panel.x = plane_of(gemm, piece, plane) + first * panel.steps;
        panel.y = sums[plane];
        panel.takes_magnitudes = plane != VALUE_PLANE;
        gemm->weighted.kernels.multiply_doubles(&panel);
    }
    size_t terms[NN_CHUNK_ROWS];
    for (size_t row = 0; row < panel.rows; row++)
        terms[row] = terms_in_row(c, piece->matrix, piece->first_row + first + row);
    nn_finish_doubles(c, &(nn_double_sums){sums[0], sums[1], sums[2]}, &where, terms);
}

static void multiply_double_piece(const nn_call *c, const nn_piece *piece)
{
    for (size_t first = 0; first < piece->where.rows; first += NN_CHUNK_ROWS)
        multiply_double_chunk(c, piece, first);
}

nn_status nn_plan_gemm_doubles(const nn_setup *s, nn_fast_plan *offer)
{
    static const nn_gemm_steps steps = {pack_doubles, stage_doubles, multiply_double_piece};
    nn_gemm gemm;
    nn_call c;
    if (!nn_start_gemm(s, offer, &c, &gemm) || !nn_suits_doubles(s, gemm.all.most_terms))
        return NN_OK;
    NN_TRY(nn_plan_wide_rescaler(s, gemm.all.most_terms, &gemm.weighted));
    gemm.steps = &steps;
    gemm.lanes = gemm.weighted.kernels.double_lanes;
    gemm.column_bytes = gemm.all.most_terms * sizeof(double);
    gemm.row_bytes = plane_count(&c) * gemm.column_bytes;
    gemm.sums_bytes = plane_count(&c) * sizeof(double[NN_CHUNK_ROWS][NN_WIDEST_PANEL]);
    return nn_accept_gemm(s, &c, &gemm, offer);
}
