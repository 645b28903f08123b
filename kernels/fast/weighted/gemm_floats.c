/* Matrix products in float32. */
#include "kernels/fast/weighted/gemm.h"
#include "kernels/fast/weighted/plans.h"

#include <string.h>

static void pack_floats(const nn_call *c, const nn_piece *piece, size_t width)
{
    nn_pack_words(c, piece, width, 1, sizeof(float), 0, piece->panel);
}

static void copy_float_runs(const nn_call *c, const nn_runs *runs)
{
    const nn_weighted *plan = c->fast_state;
    plan->kernels.copy_floats(runs);
}

static void stage_floats(const nn_call *c, const nn_piece *block)
{
    static const nn_staging how = {sizeof(float), 0, copy_float_runs};
    if (!nn_is_pointwise(block->matrix))
        nn_stage_rows(c, block->matrix, &how, block->first_row, block->where.rows, block->staged);
}

static void multiply_float_piece(const nn_call *c, const nn_piece *piece)
{
    const nn_gemm *gemm = c->fast_state;
    const nn_matrix *m = piece->matrix;
    nn_panel panel = nn_panel_of(gemm, piece, sizeof(float));
    if (nn_is_pointwise(m)) {
        panel.x = (float *)c->in[NN_LINEAR_X]->data + m->x.first + piece->first_row * m->x.pixel;
        panel.x_stride = m->x.pixel * sizeof(float);
    }
    panel.y = (float *)c->out[0]->data + piece->where.y_first;
    panel.y_stride = piece->where.y_stride;
    nn_finish_floats(c, gemm->weighted.kernels.multiply_floats, &panel, piece->where.channel);
}

/* The top bit is set if any exponent is all ones. */
NN_INLINE uint32_t carried_exponents(const float *values, size_t count)
{
    uint32_t carried = 0, word;
    for (size_t i = 0; i < count; i++) {
        memcpy(&word, values + i, sizeof word);
        carried |= (word & 0x7f800000U) + 0x00800000U;
    }
    return carried;
}

static bool is_known_finite(const nn_tensor *t)
{
    enum { BLOCK = 256 }; /* a fixed length, which compilers vectorize */
    const float *values = t->data;
    size_t left = nn_count(t);
    if (!values)
        return false;
    uint32_t carried = 0;
    for (; left >= BLOCK; left -= BLOCK, values += BLOCK)
        carried |= carried_exponents(values, BLOCK);
    return (carried | carried_exponents(values, left)) >> 31 == 0;
}

nn_status nn_plan_gemm_floats(const nn_setup *s, nn_fast_plan *offer)
{
    static const nn_gemm_steps steps = {pack_floats, stage_floats, multiply_float_piece};
    nn_gemm gemm;
    nn_call c;
    if (!nn_start_gemm(s, offer, &c, &gemm) || !nn_suits_floats(s))
        return NN_OK;
    /* Padding adds 0 * w, which is nothing only for a finite w. */
    if (gemm.all.has_padding && !is_known_finite(s->in[NN_LINEAR_WEIGHTS]))
        return NN_OK;
    gemm.weighted.packs_late = !s->in[NN_LINEAR_WEIGHTS]->data;
    gemm.steps = &steps;
    gemm.lanes = gemm.weighted.kernels.lanes;
    gemm.column_bytes = gemm.row_bytes = gemm.all.most_terms * sizeof(float);
    return nn_accept_gemm(s, &c, &gemm, offer);
}
