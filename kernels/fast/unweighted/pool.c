/* Fast kernels of the pools, of MEAN and of REDUCE_SUM. Lanes are channels, so float sums keep
 * their order.
 */
#include "kernels/spatial/pool.h"
#include "kernels/fast/unweighted/plans.h"
#include "kernels/reduce/mean.h"

/* Up to here, a count is exact in float32, and a sum of dequantized values in float64. */
enum { MOST_SUMMED_BYTES = 1 << 20, MOST_SUMMED_SHORTS = 1 << 13 };

typedef struct {
    const nn_loops *loops;
    nn_window_kind kind;
    nn_windows windows; /* what does not depend on the position */
    size_t lines;       /* of the output */
    bool is_split, has_sums;
    size_t summed_pixels; /* that the scratch memory holds */
    nn_map mean;          /* from the sums */
    bool is_real;
} window_plan;

static nn_status accept_windows(const nn_setup *s, window_plan plan, nn_fast_plan *offer)
{
    nn_windows *w = &plan.windows;
    plan.loops = nn_loops_for(offer->isa);
    plan.is_split = nn_is_worth_splitting(s);
    plan.is_real = s->lane == NN_REAL_LANE;
    plan.summed_pixels = NN_MAP_CHUNK / w->depth + 1;
    w->flip = nn_coding_of(s->in[0]).flip;
    w->y_step = w->depth * nn_types[s->in[0]->type].size;
    offer->units = plan.is_split ? plan.lines : 1;
    offer->scratch_bytes = (plan.summed_pixels * w->depth + plan.loops->lanes) * sizeof(uint32_t);
    return nn_keep_state(s, &plan, sizeof plan, offer);
}

/* Leaves in the scratch memory each channel's sum of the flipped integers. */
static const uint32_t *sum_pixels(const nn_call *c, nn_windows w)
{
    const window_plan *plan = c->fast_state;
    w.y = c->scratch;
    w.y_step = w.depth * sizeof(uint32_t);
    nn_apply_windows(plan->loops, plan->kind, &w, c->in[0],
                     w.y + w.pixels * w.y_step + plan->loops->lanes * sizeof(uint32_t));
    return c->scratch;
}

/* The integer lane rounds with the zero point in the mean. */
static void average_steps(const nn_call *c, const nn_windows *w, size_t divisor)
{
    const window_plan *plan = c->fast_state;
    double zero = c->in[0]->quant.zero_point, cells = (double)(w->rows * w->columns);
    nn_map map = plan->mean;
    map.constants.sum_divisor = (double)divisor;
    map.constants.sum_offset =
        (plan->is_real ? 0 : zero * (double)divisor) - cells * (w->flip + zero);
    nn_map_all(plan->loops, &map, sum_pixels(c, *w), sizeof(uint32_t), w->y,
               nn_types[c->out[0]->type].size, w->pixels * w->depth);
}

static bool sums_in_order(const nn_setup *s, nn_activation activation, uint64_t cells,
                          window_plan *plan)
{
    const nn_tensor *x = s->in[0];
    bool has_shorts = nn_types[x->type].size == 2;
    if (cells > (has_shorts ? MOST_SUMMED_SHORTS : MOST_SUMMED_BYTES))
        return false;
    plan->kind = NN_WINDOW_MEAN_FLOATS;
    if (x->type == NN_F32)
        return nn_computes_floats(s, activation, &plan->windows.store) && s->math->order.lanes <= 1;
    plan->kind = has_shorts ? NN_WINDOW_SUM_SHORTS : NN_WINDOW_SUM_BYTES;
    plan->has_sums = true;
    plan->mean = (nn_map){NN_MAP_MEAN_OF_STEPS, {.factor = nn_scale_of(x, 0)}};
    return nn_suits_kernel(x, NN_QUANTIZED) && s->out[0]->type == x->type &&
           (s->lane == NN_INTEGER_LANE || nn_stores_steps(s, activation, &plan->mean.constants));
}

/* ---- Pools ---- */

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
        w.pixels = alike_positions(across, pixel % width);
        if (plan->has_sums) {
            w.pixels = nn_smaller(w.pixels, plan->summed_pixels);
            average_steps(c, &w, patch.divisor);
        } else {
            nn_apply_windows(plan->loops, plan->kind, &w, c->in[0], y + end * w.y_step);
        }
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
    if (!nn_suits_kernel(x, NN_QUANTIZED) || !nn_suits_kernel(y, NN_QUANTIZED))
        return NN_OK;

    int64_t low, high;
    if (s->lane == NN_INTEGER_LANE) {
        low = s->rescale->low;
        high = s->rescale->high;
    } else if (!nn_same_quant(&x->quant, &y->quant) ||
               !nn_real_lane_range(s, s->params->activation, &low, &high)) {
        return NN_OK;
    }
    plan.kind = nn_type_in(x->type, NN_BYTES) ? NN_WINDOW_MAX_BYTES : NN_WINDOW_MAX_SHORTS;
    plan.windows.low = (uint32_t)(low - nn_types[y->type].min);
    plan.windows.high = (uint32_t)(high - nn_types[y->type].min);
    return accept_pool(s, plan, offer);
}

nn_status nn_plan_average_pool(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_geometry *g = s->state;
    window_plan plan = {0};
    if (!sums_in_order(s, s->params->activation, (uint64_t)g->rows.taps * g->columns.taps, &plan))
        return NN_OK;
    if (s->lane == NN_INTEGER_LANE)
        plan.mean.constants =
            (nn_map_constants){.store = {(float)s->rescale->low, (float)s->rescale->high},
                               .to_shorts = plan.kind == NN_WINDOW_SUM_SHORTS,
                               .ties_away = true,
                               .factor = 1,
                               .divisor = 1};
    return accept_pool(s, plan, offer);
}

/* ---- Reductions over neighbouring axes: each line is a pixel, with one row of cells ---- */

static void finish_means(const nn_call *c, const nn_windows *w, size_t first)
{
    const nn_mean_kernel *kernel = c->state;
    const uint32_t *sums = sum_pixels(c, *w);
    int64_t flips = (int64_t)(w->columns * w->flip);
    for (size_t k = 0; k < w->pixels * w->depth; k++)
        nn_store_int(c->out[0], first + k, kernel->finish(kernel, sums[k] - flips, first + k));
}

/* Along the last axis there is only one channel, so the rows go side by side. */
static void average_rows(const nn_call *c, const nn_windows *w)
{
    const window_plan *plan = c->fast_state;
    float *means = c->scratch;
    plan->loops->sum_rows((const void *)w->x, NULL, false, w->pixels, w->columns, means);
    for (size_t k = 0; k < w->pixels; k++)
        means[k] /= w->divisor;
    nn_map_floats(plan->loops, &(nn_map){NN_MAP_CLAMP, {.store = w->store}}, means, means,
                  (void *)w->y, w->pixels);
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
    if (!plan->has_sums && w.depth > 1) {
        nn_apply_windows(plan->loops, plan->kind, &w, c->in[0], w.y + w.pixels * w.y_step);
        return NN_OK;
    }
    for (size_t left = w.pixels; left > 0; left -= w.pixels, begin += w.pixels) {
        w.pixels = nn_smaller(left, plan->summed_pixels);
        if (!plan->has_sums)
            average_rows(c, &w);
        else if (plan->is_real)
            average_steps(c, &w, (size_t)((const nn_mean_kernel *)c->state)->divisor);
        else
            finish_means(c, &w, begin * w.depth);
        w.x += w.pixels * w.x_step;
        w.y += w.pixels * w.y_step;
    }
    return NN_OK;
}

nn_status nn_plan_mean(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_mean_kernel *kernel = s->state;
    const nn_axes *reduced = &kernel->plan.reduced;
    window_plan plan = {0};
    if (reduced->rank != 1 || nn_count(s->in[0]) == 0 ||
        (s->lane == NN_REAL_LANE && kernel->finish) ||
        !sums_in_order(s, NN_ACTIVATION_NONE, reduced->dim[0], &plan))
        return NN_OK;
    plan.windows.rows = 1;
    plan.windows.columns = reduced->dim[0];
    plan.windows.depth = reduced->stride[0];
    plan.windows.divisor = (float)kernel->divisor;
    plan.lines = nn_count(s->out[0]) / plan.windows.depth;
    offer->run = run_means;
    return accept_windows(s, plan, offer);
}
