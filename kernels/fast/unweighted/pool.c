/* Fast kernels of the pools, of MEAN and of REDUCE_SUM. Lanes are channels, so float sums keep
 * their order.
 */
#include "kernels/spatial/pool.h"
#include "kernels/fast/unweighted/plans.h"
#include "kernels/reduce/mean.h"

/* Up to here, a count is exact in float32, and a sum of dequantized bytes in float64. */
enum { MOST_SUMMED_CELLS = 1 << 20 };

typedef struct {
    const nn_loops *loops;
    nn_window_kind kind;
    nn_windows windows; /* what does not depend on the position */
    size_t lines;       /* of the output */
    bool is_split, is_real;
} window_plan;

static nn_status accept_windows(const nn_setup *s, window_plan plan, nn_fast_plan *offer)
{
    size_t size = nn_types[s->in[0]->type].size;
    plan.loops = nn_loops_for(offer->isa);
    plan.is_split = nn_is_worth_splitting(s);
    plan.is_real = s->lane == NN_REAL_LANE;
    plan.windows.flip = nn_flip_of(s->in[0]);
    plan.windows.y_step = plan.windows.depth * size;
    offer->units = plan.is_split ? plan.lines : 1;
    offer->scratch_bytes = 0;
    if (plan.kind == NN_WINDOW_SUM_BYTES)
        offer->scratch_bytes = (plan.windows.depth + plan.loops->lanes) * sizeof(uint32_t);
    offer->state = nn_arena_copy(s->arena, &plan, 1, sizeof plan);
    return offer->state ? NN_OK : nn_out_of_memory(s->error);
}

/* Leaves the sums of one pixel's channels in the scratch memory, and returns what has to be added
 * to each for the sum of the stored values. */
static int64_t sum_pixel(const nn_call *c, nn_windows w)
{
    const window_plan *plan = c->fast_state;
    w.pixels = 1;
    w.y = c->scratch;
    nn_apply_windows(plan->loops, plan->kind, &w, c->in[0],
                     w.y + (w.depth + plan->loops->lanes) * sizeof(uint32_t));
    return -(int64_t)(w.rows * w.columns * w.flip);
}

static nn_real real_quotient(const nn_call *c, int64_t centred_sum, size_t divisor)
{
    return nn_exact((double)centred_sum * nn_scale_of(c->in[0], 0) / (double)divisor);
}

static bool sums_in_order(const nn_setup *s, nn_activation activation, window_plan *plan)
{
    plan->kind = s->in[0]->type == NN_F32 ? NN_WINDOW_MEAN_FLOATS : NN_WINDOW_SUM_BYTES;
    if (plan->kind == NN_WINDOW_MEAN_FLOATS)
        return nn_computes_floats(s, activation, &plan->windows.store) && s->math->order.lanes <= 1;
    return nn_suits_kernel(s->in[0], NN_BYTES) && nn_type_in(s->out[0]->type, NN_BYTES);
}

/* ---- Pools ---- */

static void average_bytes(const nn_call *c, const nn_windows *w, size_t first, size_t divisor)
{
    const window_plan *plan = c->fast_state;
    const uint32_t *sums = c->scratch;
    int32_t zero = c->in[0]->quant.zero_point;
    int64_t offset = sum_pixel(c, *w) - (int64_t)(w->rows * w->columns) * zero;
    for (size_t k = 0; k < w->depth; k++) {
        if (plan->is_real)
            nn_store_real(c->math, c->out[0], first + k,
                          nn_activate(c->math, real_quotient(c, sums[k] + offset, divisor),
                                      c->params->activation));
        else
            nn_store_int(c->out[0], first + k, nn_pool_average(c, sums[k] + offset, divisor));
    }
}

/* How many positions from this one on have their whole window on the image; at least 1. */
static size_t alike_positions(const nn_slide *slide, size_t position)
{
    if (nn_taps_at(slide, position).count < slide->taps)
        return 1;
    size_t last_start = slide->cells + (size_t)slide->before - (slide->taps - 1) * slide->dilation;
    size_t end = (last_start - 1) / slide->stride + 1;
    return (end < slide->positions ? end : slide->positions) - position;
}

static nn_status run_pool(const nn_call *c, size_t begin, size_t end)
{
    const window_plan *plan = c->fast_state;
    const nn_slide *across = &((const nn_geometry *)c->state)->columns;
    size_t size = nn_types[c->in[0]->type].size, width = across->positions;
    unsigned char *y = c->out[0]->data;
    nn_windows w = plan->windows;
    end = (plan->is_split ? end : plan->lines) * width;
    for (size_t pixel = begin * width; pixel < end; pixel += w.pixels) {
        nn_pool_patch patch = nn_pool_patch_at(c, pixel * w.depth);
        w.x = (const unsigned char *)c->in[0]->data + patch.first * size;
        w.y = y + pixel * w.y_step;
        w.x_step = across->stride * w.y_step;
        w.rows = patch.rows;
        w.columns = patch.columns;
        w.row_step = patch.row_step * size;
        w.column_step = patch.column_step * size;
        w.divisor = (float)patch.divisor;
        w.pixels = plan->kind == NN_WINDOW_SUM_BYTES ? 1 : alike_positions(across, pixel % width);
        if (plan->kind == NN_WINDOW_SUM_BYTES)
            average_bytes(c, &w, pixel * w.depth, patch.divisor);
        else
            nn_apply_windows(plan->loops, plan->kind, &w, c->in[0], y + end * w.y_step);
    }
    return NN_OK;
}

static nn_status accept_pool(const nn_setup *s, window_plan plan, nn_fast_plan *offer)
{
    const nn_shape *y = &s->out[0]->shape;
    if (nn_count(s->in[0]) == 0)
        return NN_OK;
    plan.lines = y->dim[0] * y->dim[1];
    plan.windows.depth = y->dim[3];
    offer->run = run_pool;
    return accept_windows(s, plan, offer);
}

nn_status nn_plan_max_pool(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_tensor *x = s->in[0], *y = s->out[0];
    window_plan plan = {.kind = NN_WINDOW_MAX_FLOATS};
    if (nn_computes_floats(s, s->params->activation, &plan.windows.store))
        return accept_pool(s, plan, offer);
    if (!nn_suits_kernel(x, NN_BYTES) || !nn_suits_kernel(y, NN_BYTES))
        return NN_OK;

    int64_t low, high;
    if (s->lane == NN_INTEGER_LANE) {
        low = s->rescale->low;
        high = s->rescale->high;
    } else if (!nn_same_quant(&x->quant, &y->quant) || !nn_real_lane_range(s, &low, &high)) {
        return NN_OK;
    }
    plan.kind = NN_WINDOW_MAX_BYTES;
    plan.windows.low = (uint8_t)(low + nn_flip_of(y));
    plan.windows.high = (uint8_t)(high + nn_flip_of(y));
    return accept_pool(s, plan, offer);
}

nn_status nn_plan_average_pool(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_geometry *g = s->state;
    window_plan plan = {0};
    if ((uint64_t)g->rows.taps * g->columns.taps > MOST_SUMMED_CELLS ||
        !sums_in_order(s, s->params->activation, &plan))
        return NN_OK;
    return accept_pool(s, plan, offer);
}

/* ---- Reductions over neighbouring axes: each line is a pixel, with one row of cells ---- */

static void finish_means(const nn_call *c, const nn_windows *w, size_t first)
{
    const window_plan *plan = c->fast_state;
    const nn_mean_kernel *kernel = c->state;
    const uint32_t *sums = c->scratch;
    int64_t offset = sum_pixel(c, *w), zeros = (int64_t)w->columns * c->in[0]->quant.zero_point;
    for (size_t k = 0; k < w->depth; k++) {
        int64_t sum = sums[k] + offset;
        if (plan->is_real)
            nn_store_real(c->math, c->out[0], first + k,
                          real_quotient(c, sum - zeros, (size_t)kernel->divisor));
        else
            nn_store_int(c->out[0], first + k, kernel->finish(kernel, sum, first + k));
    }
}

static nn_status run_means(const nn_call *c, size_t begin, size_t end)
{
    const window_plan *plan = c->fast_state;
    nn_windows w = plan->windows;
    w.pixels = (plan->is_split ? end : plan->lines) - begin;
    w.column_step = w.y_step;
    w.x_step = w.columns * w.column_step;
    w.x = (const unsigned char *)c->in[0]->data + begin * w.x_step;
    w.y = (unsigned char *)c->out[0]->data + begin * w.y_step;
    if (plan->kind == NN_WINDOW_MEAN_FLOATS)
        nn_apply_windows(plan->loops, plan->kind, &w, c->in[0], w.y + w.pixels * w.y_step);
    else
        for (size_t k = 0; k < w.pixels; k++, w.x += w.x_step)
            finish_means(c, &w, (begin + k) * w.depth);
    return NN_OK;
}

nn_status nn_plan_mean(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_mean_kernel *kernel = s->state;
    const nn_axes *reduced = &kernel->plan.reduced;
    window_plan plan = {0};
    if (reduced->rank != 1 || nn_count(s->in[0]) == 0 || reduced->dim[0] > MOST_SUMMED_CELLS ||
        (s->lane == NN_REAL_LANE && kernel->finish) || !sums_in_order(s, NN_ACTIVATION_NONE, &plan))
        return NN_OK;
    plan.windows.rows = 1;
    plan.windows.columns = reduced->dim[0];
    plan.windows.depth = reduced->stride[0];
    plan.windows.divisor = (float)kernel->divisor;
    plan.lines = nn_count(s->out[0]) / plan.windows.depth;
    offer->run = run_means;
    return accept_windows(s, plan, offer);
}
