#include "kernels/fast/recurrent/matrix.h"

#include "kernels/fast/weighted/dynamic_range.h"
#include "kernels/scratch.h"

bool nn_can_pack(nn_weight_rows w, bool as_bytes)
{
    for (size_t k = 0; k < w.count; k++) {
        const nn_tensor *t = w.tensors[k];
        if (!t->data || t->shape.rank < 2 ||
            !nn_type_in(t->type, as_bytes ? NN_BYTES : NN_BIT(NN_F32)))
            return false;
    }
    return true;
}

static size_t vector_panel(const nn_vector_matrix *m)
{
    return m->kernels.lanes * m->kernels.vectors;
}

static size_t bytes_per_output(const nn_vector_matrix *m)
{
    return m->totals ? nn_round_up(m->terms, NN_WORD_BYTES) : m->terms * sizeof(float);
}

static void pack_output(const nn_vector_matrix *m, size_t output, const nn_tensor *t, size_t row)
{
    size_t column = output % vector_panel(m), first = output - column, group = m->kernels.group;
    size_t width = nn_round_up(nn_smaller(vector_panel(m), m->outputs - first), m->kernels.lanes);
    void *panel = m->packed + first * bytes_per_output(m);
    if (!m->totals) {
        for (size_t term = 0; term < m->terms; term++)
            ((float *)panel)[term * width + column] =
                ((const float *)t->data)[row * m->terms + term];
        return;
    }
    const int8_t *weights = (const int8_t *)t->data + row * m->terms;
    for (size_t term = 0; term < m->terms; term++) {
        ((int8_t *)panel)[(term & ~(group - 1)) * width + column * group + (term & (group - 1))] =
            weights[term];
        m->totals[output] = (uint32_t)(m->totals[output] + (int64_t)weights[term]);
    }
    m->scales[output] = nn_scale_of(t, row);
}

nn_status nn_pack_matrix(const nn_setup *s, nn_isa isa, nn_weight_rows w, nn_vector_matrix *m)
{
    *m = (nn_vector_matrix){nn_microkernels_for(isa), nn_loops_for(isa), w.count * w.rows,
                            nn_last_dim(w.tensors[0])};
    size_t padded = nn_round_up(m->outputs, m->kernels.lanes);
    if (w.tensors[0]->type != NN_F32) {
        NN_NEW(s->arena, s->error, m->totals, padded);
        NN_NEW(s->arena, s->error, m->scales, padded);
    }
    if (!(m->packed = nn_arena_alloc(s->arena, padded, bytes_per_output(m))))
        return nn_out_of_memory(s->error);
    for (size_t output = 0; output < m->outputs; output++)
        pack_output(m, output, w.tensors[output / w.rows], w.first_row + output % w.rows);
    return NN_OK;
}

static size_t sums_room(const nn_vector_matrix *m)
{
    return nn_round_up(m->outputs, NN_WIDEST_PANEL) * sizeof(int32_t);
}

static size_t staged_room(const nn_vector_matrix *m)
{
    return nn_round_up(m->terms * sizeof(int16_t) + NN_SLACK_BYTES, NN_ALIGNMENT);
}

size_t nn_spare_bytes_for(const nn_vector_matrix *m)
{
    return m->totals ? sums_room(m) + staged_room(m) + m->terms : 0;
}

static void multiply_panels(const nn_vector_matrix *m, nn_panel panel,
                            void (*microkernel)(const nn_panel *))
{
    const float *bias = panel.bias;
    char *y = panel.y;
    for (size_t first = 0; first < m->outputs; first += panel.columns) {
        panel.columns = nn_smaller(vector_panel(m), m->outputs - first);
        panel.weights = m->packed + first * bytes_per_output(m);
        panel.ahead = (uintptr_t)panel.weights + panel.columns * bytes_per_output(m);
        panel.bias = bias ? bias + first : NULL;
        panel.column_terms = m->totals ? m->totals + first : NULL;
        panel.y = y + first * NN_WORD_BYTES;
        microkernel(&panel);
    }
}

const int32_t *nn_weigh_bytes(const nn_vector_matrix *m, const int8_t *x, int32_t zero, void *spare)
{
    const nn_microkernels *kernels = &m->kernels;
    uint8_t flip = kernels->has_signed_words ? 0 : 128;
    uint32_t negated_zero = 0 - (uint32_t)zero - (kernels->group == NN_WORD_BYTES ? flip : 0);
    void *staged = (char *)spare + sums_room(m);
    if (m->terms > 0)
        kernels->recode_bytes(&(nn_runs){staged, x, .length = m->terms, .count = 1},
                              (nn_recoding){flip, flip});
    multiply_panels(m,
                    (nn_panel){.rows = 1,
                               .steps = (m->terms + kernels->group - 1) / kernels->group,
                               .x = staged,
                               .y = spare,
                               .row_terms = &negated_zero},
                    kernels->multiply_words);
    return spare;
}

static void weigh_rounded(const nn_call *c, const nn_vector_matrix *m, const float *x, void *spare,
                          float *y)
{
    int8_t *bytes = (int8_t *)spare + sums_room(m) + staged_room(m);
    nn_bounds range = m->loops->find_range(x, m->terms);
    nn_dynamic_scale scale = nn_dynamic_scale_for(
        range.low, range.high, c->params->recurrent.vector_rounding == NN_VECTORS_SYMMETRIC);
    nn_round_to_bytes(m->loops, scale, true, x, bytes, m->terms);
    m->loops->scale_sums(
        &(nn_scaled_sums){.sums = nn_weigh_bytes(m, bytes, scale.zero_point, spare),
                          .scales = m->scales,
                          .factors = &scale.scale,
                          .store = NN_AS_THEY_ARE,
                          .y = y,
                          .rows = 1,
                          .columns = m->outputs});
}

void nn_weigh_floats(const nn_call *c, const nn_vector_matrix *m, nn_float_rows x,
                     const float *bias, void *spare, float *y)
{
    for (size_t row = 0; m->totals && row < x.count; row++)
        weigh_rounded(c, m, x.first + row * x.stride, spare, y + row * m->outputs);
    if (!m->totals)
        multiply_panels(m,
                        (nn_panel){.rows = x.count,
                                   .steps = m->terms,
                                   .x = x.first,
                                   .x_stride = x.stride * sizeof(float),
                                   .bias = bias,
                                   .y = y,
                                   .y_stride = m->outputs,
                                   .fuses = c->math->mode == NN_MATH_FUSED,
                                   .low = -INFINITY,
                                   .high = INFINITY},
                        m->kernels.multiply_floats);
}
