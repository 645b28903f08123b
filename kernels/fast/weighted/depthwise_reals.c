/* Depthwise convolutions in float32 and float64. They leave padding out, as the plain kernel does,
 * and so go by stretches of pixels that have the same taps on the image. */
#include "kernels/fast/weighted/depthwise.h"
#include "kernels/fast/weighted/plans.h"

#include <math.h>
#include <string.h>

bool nn_start_depthwise(const nn_setup *s, nn_fast_plan *offer, nn_call *c, nn_depthwise *plan)
{
    const nn_linear_plan *linear = s->state;
    const nn_geometry *g = &linear->geometry;
    size_t results = nn_count(s->out[0]), lines = nn_span(&s->out[0]->shape, 0, 2);
    *plan = (nn_depthwise){
        .window = *g, .channels = linear->channels, .taps = g->rows.taps * g->columns.taps};
    if (!nn_start_weighted(s, offer, c, &plan->weighted) || linear->groups != linear->channels ||
        results == 0 || nn_count(s->in[NN_LINEAR_X]) == 0 || plan->taps > UINT16_MAX)
        return false;
    bool is_shared =
        results / plan->weighted.kernels.lanes >= NN_LEAST_SHARED_WORK / (plan->taps + 4);
    plan->lines_per_unit = is_shared ? 1 : lines;
    offer->units = lines / plan->lines_per_unit;
    return true;
}

void nn_for_each_stretch(const nn_call *c, size_t begin, size_t end, size_t size,
                         void (*convolve)(const nn_call *, const nn_depthwise_stretch *))
{
    const nn_depthwise *plan = c->fast_state;
    const nn_slide *down = &plan->window.rows, *across = &plan->window.columns;
    size_t pixel = plan->channels * size;
    nn_depthwise_stretch stretch = {c->scratch, .x_stride = across->stride * pixel};
    for (size_t line = begin * plan->lines_per_unit; line < end * plan->lines_per_unit; line++) {
        nn_taps rows = nn_line_taps(plan, line), columns;
        for (size_t position = 0; position < across->positions; position += stretch.pixels) {
            stretch.pixels = nn_stretch_at(across, position, across->positions, &columns);
            stretch.tap_count = rows.count * columns.count;
            stretch.y_first = (line * across->positions + position) * plan->channels;
            nn_tap *tap = c->scratch;
            for (size_t r = 0; r < rows.count; r++) {
                size_t cell = (rows.cell + r * down->dilation) * across->cells + columns.cell;
                size_t weight = (rows.first + r) * across->taps + columns.first;
                for (size_t k = 0; k < columns.count; k++)
                    *tap++ = (nn_tap){(cell + k * across->dilation) * pixel, (weight + k) * pixel};
            }
            convolve(c, &stretch);
        }
    }
}

static void convolve_floats(const nn_call *c, const nn_depthwise_stretch *stretch)
{
    const nn_depthwise *plan = c->fast_state;
    const nn_microkernels *kernels = &plan->weighted.kernels;
    size_t width = kernels->lanes * kernels->vectors;
    size_t chunk = plan->channels > width ? 2 * NN_TILE_ROWS : stretch->pixels;
    nn_panel panel = {.columns = plan->channels,
                      .steps = stretch->tap_count,
                      .x_stride = stretch->x_stride,
                      .weights = c->in[NN_LINEAR_WEIGHTS]->data,
                      .taps = stretch->taps,
                      .y_stride = plan->channels};
    for (size_t pixel = 0; pixel < stretch->pixels; pixel += chunk) {
        panel.rows = nn_smaller(chunk, stretch->pixels - pixel);
        panel.x = (const char *)c->in[NN_LINEAR_X]->data + pixel * stretch->x_stride;
        panel.y = (float *)c->out[0]->data + stretch->y_first + pixel * plan->channels;
        nn_finish_floats(c, kernels->depthwise_floats, &panel, 0);
    }
}

static nn_status run_depthwise_floats(const nn_call *c, size_t begin, size_t end)
{
    nn_for_each_stretch(c, begin, end, sizeof(float), convolve_floats);
    return NN_OK;
}

nn_status nn_plan_depthwise_floats(const nn_setup *s, nn_fast_plan *offer)
{
    nn_depthwise plan;
    nn_call c;
    if (!nn_start_depthwise(s, offer, &c, &plan) || !nn_suits_floats(s))
        return NN_OK;
    offer->run = run_depthwise_floats;
    offer->scratch_bytes = plan.taps * sizeof(nn_tap);
    offer->state = nn_arena_copy(s->arena, &plan, 1, sizeof plan);
    return offer->state ? NN_OK : nn_out_of_memory(s->error);
}

typedef struct {
    nn_depthwise depthwise;
    double *weights;
    size_t taps_bytes; /* of the scratch, before a chunk */
} double_depthwise;

typedef double double_chunk[NN_CHUNK_ROWS * NN_WIDEST_PANEL];
typedef struct {
    double_chunk inputs, totals, magnitudes, errors;
} double_chunks;

/* In pairs, which compilers vectorize; an odd last column is worked out and dropped. */
NN_INLINE void add_wide_products(double *restrict sums, const double *restrict x,
                                 const double *restrict w, const nn_panel_sums *p, bool magnitudes)
{
    for (size_t first = 0; first < p->rows * NN_WIDEST_PANEL; first += NN_WIDEST_PANEL)
        for (size_t column = 0; column < p->columns; column += 2)
            for (size_t k = column; k < column + 2; k++)
                sums[first + k] += magnitudes ? fabs(x[first + k] * w[k]) : x[first + k] * w[k];
}

static void convolve_double_chunk(const nn_call *c, const nn_depthwise_stretch *stretch,
                                  size_t pixel, const nn_panel_sums *p)
{
    const double_depthwise *plan = c->fast_state;
    const nn_tensor *x = c->in[NN_LINEAR_X];
    double_chunks *k = (void *)((char *)c->scratch + plan->taps_bytes);
    size_t bytes = p->rows * NN_WIDEST_PANEL * sizeof(double), terms[NN_CHUNK_ROWS];
    bool is_shadow = c->out[0]->type == NN_SHADOW, has_errors = x->type == NN_SHADOW;
    nn_double_sums sums = {memset(k->totals, 0, bytes),
                           is_shadow ? memset(k->magnitudes, 0, bytes) : NULL,
                           has_errors ? memset(k->errors, 0, bytes) : NULL};
    nn_runs runs = {k->inputs, NULL, NN_WIDEST_PANEL, stretch->x_stride, p->columns, p->rows};
    for (const nn_tap *tap = stretch->taps; tap < stretch->taps + stretch->tap_count; tap++) {
        const double *w = plan->weights + tap->weights + p->channel;
        size_t first = tap->x + pixel * stretch->x_stride + p->channel;
        runs.from = (const char *)x->data + first * nn_types[x->type].size;
        nn_widen_values(c, &runs);
        add_wide_products(k->totals, k->inputs, w, p, false);
        if (is_shadow)
            add_wide_products(k->magnitudes, k->inputs, w, p, true);
        if (has_errors) {
            nn_widen_errors(c, &runs);
            add_wide_products(k->errors, k->inputs, w, p, true);
        }
    }
    for (size_t row = 0; row < p->rows; row++)
        terms[row] = plan->depthwise.taps;
    nn_finish_doubles(c, &sums, p, terms);
}

static void convolve_doubles(const nn_call *c, const nn_depthwise_stretch *stretch)
{
    const nn_depthwise *plan = c->fast_state;
    nn_panel_sums p = {.y_stride = plan->channels};
    for (size_t pixel = 0; pixel < stretch->pixels; pixel += 2 * NN_TILE_ROWS) {
        p.rows = nn_smaller(2 * NN_TILE_ROWS, stretch->pixels - pixel);
        for (p.channel = 0; p.channel < plan->channels; p.channel += NN_WIDEST_PANEL) {
            p.columns = nn_smaller(NN_WIDEST_PANEL, plan->channels - p.channel);
            p.y_first = stretch->y_first + pixel * plan->channels + p.channel;
            convolve_double_chunk(c, stretch, pixel, &p);
        }
    }
}

static nn_status run_depthwise_doubles(const nn_call *c, size_t begin, size_t end)
{
    const double_depthwise *plan = c->fast_state;
    memset((char *)c->scratch + plan->taps_bytes, 0, sizeof(double_chunk));
    nn_for_each_stretch(c, begin, end, 1, convolve_doubles);
    return NN_OK;
}

nn_status nn_plan_depthwise_doubles(const nn_setup *s, nn_fast_plan *offer)
{
    double_depthwise plan;
    nn_call c;
    if (!nn_start_depthwise(s, offer, &c, &plan.depthwise) || plan.depthwise.weighted.packs_late ||
        !nn_suits_doubles(s, plan.depthwise.taps))
        return NN_OK;
    size_t count = nn_count(s->in[NN_LINEAR_WEIGHTS]);
    NN_NEW(s->arena, s->error, plan.weights, count + 1);
    for (size_t i = 0; i < count; i++)
        plan.weights[i] = nn_wide_weight(&c, i);
    plan.taps_bytes = nn_round_up(plan.depthwise.taps * sizeof(nn_tap), NN_ALIGNMENT);
    offer->run = run_depthwise_doubles;
    offer->scratch_bytes = plan.taps_bytes + sizeof(double_chunks);
    offer->state = nn_arena_copy(s->arena, &plan, 1, sizeof plan);
    return offer->state ? NN_OK : nn_out_of_memory(s->error);
}
