#include "kernels/fast/weighted/matrices.h"

#include <string.h>

enum { LONGEST_PHASED_STRIDE = 16 };

static nn_slide unpadded_slide(size_t cells, size_t taps)
{
    return (nn_slide){cells, cells - taps + 1, taps, .stride = 1, .dilation = 1};
}

static nn_matrix dense_matrix(size_t rows, size_t depth, size_t columns)
{
    return (nn_matrix){.window = {unpadded_slide(1, 1), unpadded_slide(rows, 1)},
                       .images = 1,
                       .depth = depth,
                       .x = {0, rows * depth, rows * depth, depth},
                       .y = {0, rows * columns, rows * columns, columns},
                       .w = {.column = depth, .depth = 1}};
}

/* Matrices that meet the same weights are one tall one. */
static bool batches_join(const nn_call *c)
{
    const nn_linear_plan *plan = c->state;
    return !c->params->linear.transpose_x &&
           nn_span(&plan->w_batches, 0, plan->w_batches.rank) == 1;
}

static nn_matrix batch_matrix(const nn_call *c, size_t index)
{
    const nn_linear_plan *plan = c->state;
    const nn_shape *y = &c->out[0]->shape;
    size_t rows = nn_span(y, batches_join(c) ? 0 : y->rank - 2, y->rank - 1), depth = plan->depth;
    nn_matrix m = dense_matrix(rows, depth, plan->channels);
    m.weight_set = nn_broadcast_index(&plan->w_batches, &plan->y_batches, index);
    m.x.first = nn_broadcast_index(&plan->x_batches, &plan->y_batches, index) * m.x.image;
    m.y.first = index * m.y.image;
    m.w.first = m.weight_set * depth * plan->channels;
    if (!c->params->linear.transpose_w) {
        m.w.column = 1;
        m.w.depth = plan->channels;
    }
    /* A transposed x is an image of `depth` lines under a window of its full height. */
    if (c->params->linear.transpose_x) {
        m.window.rows = unpadded_slide(depth, depth);
        m.depth = m.x.pixel = 1;
        m.x.line = rows;
        m.w.tap_row = m.w.depth;
    }
    return m;
}

static nn_matrix group_matrix(const nn_call *c, size_t group)
{
    const nn_linear_plan *plan = c->state;
    const nn_shape *x = &c->in[NN_LINEAR_X]->shape, *y = &c->out[0]->shape;
    const nn_shape *w = &c->in[NN_LINEAR_WEIGHTS]->shape;
    size_t channel = plan->groups > 1 ? group * (plan->channels / plan->groups) : 0;
    size_t filter = plan->channel_axis == 0 ? nn_span(w, 1, 4) : 1;
    return (nn_matrix){.window = plan->geometry,
                       .images = x->dim[0],
                       .depth = plan->depth,
                       .channel = channel,
                       .weight_set = group,
                       .x = {group * plan->depth, nn_span(x, 1, 4), nn_span(x, 2, 4), x->dim[3]},
                       .y = {channel, nn_span(y, 1, 4), nn_span(y, 2, 4), y->dim[3]},
                       .w = {channel * filter, filter, nn_span(w, 2, 4), w->dim[3], 1}};
}

/* The cells phase, phase + stride, ... of a transposed axis are an ordinary convolution, with
 * every `period`-th tap in reverse. */
static void turn_into_phase(nn_slide *slide, size_t phase, size_t *w_first, size_t *w_stride)
{
    int64_t stride = (int64_t)slide->stride, dilation = (int64_t)slide->dilation, period = 1;
    while (period * dilation % stride != 0)
        period++;
    int64_t taps = (int64_t)slide->taps, last = taps - 1, start = (int64_t)phase + slide->before;
    while (last >= 0 && last >= taps - period && (start - last * dilation) % stride != 0)
        last--;
    bool has_taps = last >= 0 && last >= taps - period;

    *slide = (nn_slide){.cells = slide->positions,
                        .positions = (slide->cells + slide->stride - 1 - phase) / slide->stride,
                        .taps = has_taps ? (size_t)(last / period + 1) : 0,
                        .stride = 1,
                        .dilation = (size_t)(period * dilation / stride),
                        .before = (last * dilation - start) / stride};
    *w_first += (size_t)last * *w_stride;
    *w_stride *= (size_t)-period;
}

static nn_matrix phase_matrix(const nn_call *c, size_t index)
{
    const nn_linear_plan *plan = c->state;
    size_t down = plan->geometry.rows.stride, across = plan->geometry.columns.stride;
    size_t row = index / across % down, column = index % across;
    nn_matrix m = group_matrix(c, index / (down * across));
    turn_into_phase(&m.window.rows, row, &m.w.first, &m.w.tap_row);
    turn_into_phase(&m.window.columns, column, &m.w.first, &m.w.tap_column);
    m.weight_set = index;
    m.y.first += row * m.y.line + column * m.y.pixel;
    m.y.line *= down;
    m.y.pixel *= across;
    return m;
}

nn_matrix nn_matrix_at(const nn_call *c, size_t index)
{
    const nn_linear_plan *plan = c->state;
    switch (c->op->family) {
    case NN_FAMILY_FULLY_CONNECTED: return dense_matrix(plan->items, plan->depth, plan->channels);
    case NN_FAMILY_BATCH_MATMUL: return batch_matrix(c, index);
    case NN_FAMILY_TRANSPOSE_CONV: return phase_matrix(c, index);
    default: return group_matrix(c, index);
    }
}

nn_matrix nn_matrix_of_weights(const nn_call *c, size_t weight_set)
{
    const nn_linear_plan *plan = c->state;
    if (c->op->family != NN_FAMILY_BATCH_MATMUL)
        return nn_matrix_at(c, weight_set);
    nn_matrix m = batch_matrix(c, 0);
    m.w.first = weight_set * plan->depth * plan->channels;
    return m;
}

static bool slides_off(const nn_slide *slide)
{
    return slide->positions > 0 && (nn_taps_at(slide, 0).count < slide->taps ||
                                    nn_taps_at(slide, slide->positions - 1).count < slide->taps);
}

bool nn_matrices_of(const nn_call *c, nn_matrices *all)
{
    const nn_linear_plan *plan = c->state;
    const nn_geometry *g = &plan->geometry;
    size_t groups = plan->groups > 0 ? plan->groups : 1, phases = 1;
    if (nn_count(c->in[NN_LINEAR_X]) == 0 || nn_count(c->out[0]) == 0)
        return false;
    if (c->op->family == NN_FAMILY_TRANSPOSE_CONV) {
        if (g->rows.stride > LONGEST_PHASED_STRIDE || g->columns.stride > LONGEST_PHASED_STRIDE)
            return false;
        phases = g->rows.stride * g->columns.stride;
    }
    *all = (nn_matrices){groups * phases, groups * phases, plan->channels / groups};
    if (c->op->family == NN_FAMILY_BATCH_MATMUL) {
        all->count = batches_join(c) ? 1 : nn_span(&plan->y_batches, 0, plan->y_batches.rank);
        all->weight_sets = nn_span(&plan->w_batches, 0, plan->w_batches.rank);
    }
    for (size_t phase = 0; phase < phases; phase++) {
        nn_matrix m = nn_matrix_at(c, phase);
        all->most_rows = nn_rows_of(&m) > all->most_rows ? nn_rows_of(&m) : all->most_rows;
        all->most_terms = nn_terms_of(&m) > all->most_terms ? nn_terms_of(&m) : all->most_terms;
        all->has_padding |= slides_off(&m.window.rows) || slides_off(&m.window.columns);
    }
    return true;
}

static bool visits_each_cell(const nn_slide *slide)
{
    return slide->taps == 1 && slide->stride == 1 && slide->before == 0 &&
           slide->positions == slide->cells;
}

bool nn_is_pointwise(const nn_matrix *m)
{
    return visits_each_cell(&m->window.rows) && visits_each_cell(&m->window.columns);
}

size_t nn_stretch_at(const nn_slide *slide, size_t position, size_t end, nn_taps *taps)
{
    *taps = nn_taps_at(slide, position);
    if (taps->count < slide->taps)
        return 1;
    size_t room = slide->cells - 1 - (taps->cell + (taps->count - 1) * slide->dilation);
    size_t count = room / slide->stride + 1;
    return count < end - position ? count : end - position;
}

static const void *input_address(const nn_call *c, size_t i)
{
    const nn_tensor *x = c->in[NN_LINEAR_X];
    return (const char *)x->data + i * nn_types[x->type].size;
}

/* `runs` has the first row's place, and the strides and the number of the rows. */
static void stage_stretch(const nn_call *c, const nn_matrix *m, const nn_staging *how, size_t image,
                          nn_taps rows, nn_taps columns, nn_runs runs)
{
    const nn_slide *down = &m->window.rows, *across = &m->window.columns;
    unsigned char *to = runs.to;
    if (rows.count < down->taps || columns.count < across->taps)
        memset(to, how->padding, runs.count * runs.to_stride * how->size);
    size_t adjacent = across->dilation == 1 && m->x.pixel == m->depth ? columns.count : 1;
    runs.length = adjacent * m->depth;
    for (size_t r = 0; r < rows.count; r++) {
        size_t line = image + (rows.cell + r * down->dilation) * m->x.line;
        for (size_t k = 0; k < columns.count; k += adjacent) {
            size_t tap = (rows.first + r) * across->taps + columns.first + k;
            runs.to = to + tap * m->depth * how->size;
            runs.from = input_address(c, line + (columns.cell + k * across->dilation) * m->x.pixel);
            how->copy(c, &runs);
        }
    }
}

void nn_stage_rows(const nn_call *c, const nn_matrix *m, const nn_staging *how, size_t first,
                   size_t count, void *to)
{
    const nn_slide *down = &m->window.rows, *across = &m->window.columns;
    size_t terms = nn_terms_of(m);
    if (terms == 0)
        return;
    if (nn_is_pointwise(m)) {
        size_t joined = m->x.pixel == terms ? count : 1;
        how->copy(c, &(nn_runs){to, input_address(c, m->x.first + first * m->x.pixel), terms,
                                m->x.pixel, joined * terms, count / joined});
        return;
    }
    nn_runs runs = {.to = to, .to_stride = terms, .from_stride = across->stride * m->x.pixel};
    size_t line = first / across->positions, position = first % across->positions;
    for (; count > 0; line++, position = 0) {
        size_t image = m->x.first + line / down->positions * m->x.image;
        size_t end = position + count < across->positions ? position + count : across->positions;
        nn_taps rows = nn_taps_at(down, line % down->positions), columns;
        for (count -= end - position; position < end; position += runs.count) {
            runs.count = nn_stretch_at(across, position, end, &columns);
            stage_stretch(c, m, how, image, rows, columns, runs);
            runs.to = (char *)runs.to + runs.count * terms * how->size;
        }
    }
}
