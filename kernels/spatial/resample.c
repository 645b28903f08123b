/* RESAMPLE (x, scales?, sizes?, region?), with `resample`: ONNX's Resize, for any rank.
 *
 * Scales or sizes have an entry for each of `axes`. The region has their starts and then their
 * ends, as fractions. Each output is a sum of cells times the product of one weight for each axis.
 */
#include "kernels/lanes.h"

enum { RESAMPLE_X, RESAMPLE_SCALES, RESAMPLE_SIZES, RESAMPLE_REGION };

typedef struct {
    double cells, size, scale, start, end;
} resampled_axis;

typedef struct {
    resampled_axis axis[NN_MAX_RANK];
} resample_plan;

static size_t entries_of(const nn_tensor *t)
{
    return t ? nn_count(t) : 0;
}

static resampled_axis *listed_axis(const nn_setup *s, resample_plan *plan, size_t k)
{
    const nn_resample_params *p = &s->params->spatial.resample;
    return &plan->axis[p->axis_count > 0 ? p->axes[k] : k];
}

static void keep_aspect(const nn_setup *s, resample_plan *plan, size_t count)
{
    bool within = s->params->spatial.resample.aspect == NN_ASPECT_WITHIN;
    double scale = listed_axis(s, plan, 0)->scale;
    for (size_t k = 1; k < count; k++)
        scale = (within ? fmin : fmax)(scale, listed_axis(s, plan, k)->scale);
    for (size_t k = 0; k < count; k++) {
        resampled_axis *axis = listed_axis(s, plan, k);
        axis->scale = scale;
        axis->size = floor(scale * axis->cells + 0.5);
    }
}

static nn_status read_resampling(nn_setup *s, resample_plan *plan, size_t count)
{
    const nn_resample_params *p = &s->params->spatial.resample;
    const nn_tensor *region = s->in[RESAMPLE_REGION];
    bool has_sizes = entries_of(s->in[RESAMPLE_SIZES]) > 0;
    const nn_tensor *given = s->in[has_sizes ? RESAMPLE_SIZES : RESAMPLE_SCALES];
    NN_REQUIRE(s, entries_of(given) == count, "it has %zu %s for %zu axes", entries_of(given),
               has_sizes ? "sizes" : "scales", count);
    NN_TRY(nn_need_data(s, given));
    if (p->grid == NN_GRID_REGION) {
        NN_REQUIRE(s, entries_of(region) == 2 * count, "its region has %zu values, not %zu",
                   entries_of(region), 2 * count);
        NN_TRY(nn_need_data(s, region));
    }
    for (size_t k = 0; k < count; k++) {
        resampled_axis *axis = listed_axis(s, plan, k);
        double value = nn_real_at(given, k).value;
        axis->size = has_sizes ? value : floorf((float)axis->cells * (float)value);
        axis->scale = !has_sizes ? value : axis->cells > 0 ? value / axis->cells : 1;
        if (p->grid == NN_GRID_REGION) {
            axis->start = nn_real_at(region, k).value;
            axis->end = nn_real_at(region, count + k).value;
        }
    }
    if (has_sizes && p->aspect != NN_ASPECT_FREE)
        keep_aspect(s, plan, count);
    return NN_OK;
}

static nn_status prepare_resample(nn_setup *s)
{
    const nn_resample_params *p = &s->params->spatial.resample;
    nn_shape shape = s->in[RESAMPLE_X]->shape;
    resample_plan *plan;
    NN_NEW(s->arena, s->error, plan, 1);
    s->state = plan;
    NN_REQUIRE(s, p->axis_count <= (size_t)shape.rank, "it lists more axes than the input has");
    for (size_t k = 0; k < p->axis_count; k++)
        NN_REQUIRE(s, p->axes[k] < shape.rank, "the input has no axis %d", p->axes[k]);
    for (int d = 0; d < shape.rank; d++)
        plan->axis[d] = (resampled_axis){(double)shape.dim[d], (double)shape.dim[d], 1, 0, 1};
    NN_TRY(read_resampling(s, plan, p->axis_count > 0 ? p->axis_count : (size_t)shape.rank));

    for (int d = 0; d < shape.rank; d++) {
        const resampled_axis *axis = &plan->axis[d];
        NN_REQUIRE(s,
                   axis->size >= 0 && axis->size <= INT32_MAX && axis->cells <= INT32_MAX &&
                       (axis->cells > 0 || axis->size == 0),
                   "an axis of %g cells cannot be resized to %g", axis->cells, axis->size);
        shape.dim[d] = (size_t)axis->size;
    }
    return nn_set_output(s, 0, shape);
}

static double source_position(nn_grid grid, const resampled_axis *a, double i)
{
    double centred = (i + 0.5) / a->scale - 0.5, width = a->cells * a->scale;
    switch (grid) {
    case NN_GRID_PYTORCH_HALF_PIXEL: return a->size > 1 ? centred : 0;
    case NN_GRID_HALF_PIXEL_SYMMETRIC: return centred + a->cells / 2 * (1 - a->size / width);
    case NN_GRID_ALIGN_CORNERS: return a->size > 1 ? i * (a->cells - 1) / (a->size - 1) : 0;
    case NN_GRID_ASYMMETRIC: return i / a->scale;
    case NN_GRID_CENTRES: return centred + 0.5;
    case NN_GRID_REGION:
        return (a->cells - 1) * (a->size > 1 ? a->start + i * (a->end - a->start) / (a->size - 1)
                                             : (a->start + a->end) / 2);
    default: return centred;
    }
}

/* Through float32, so that the error of a scale such as 1/3 does not decide a tie. */
static double nearest_cell(nn_pick pick, double scale, double position)
{
    position = (float)position;
    switch (pick) {
    case NN_PICK_HALF_UP: return floor(position + 0.5);
    case NN_PICK_FLOOR: return floor(position);
    case NN_PICK_CEILING: return ceil(position);
    case NN_PICK_BY_SCALE: return scale < 1 ? ceil(position) : floor(position);
    default: return ceil(position - 0.5);
    }
}

static double filter_weight(const nn_resample_params *p, double distance)
{
    double t = fabs(distance), a = p->cubic_a;
    if (p->method == NN_SAMPLE_LINEAR)
        return fmax(1 - t, 0);
    if (t <= 1)
        return ((a + 2) * t - (a + 3)) * t * t + 1;
    return t < 2 ? ((a * t - 5 * a) * t + 8 * a) * t - 4 * a : 0;
}

typedef struct {
    const nn_call *call;
    double position[NN_MAX_RANK];
    nn_sum sum;
    double peak;
} resampling;

static double tap_weight(const resampling *r, int d, int64_t cell, double stretch)
{
    const nn_resample_params *p = &r->call->params->spatial.resample;
    bool is_outside = cell < 0 || cell >= (int64_t)r->call->in[RESAMPLE_X]->shape.dim[d];
    if (is_outside && p->excludes_outside)
        return 0;
    return filter_weight(p, ((double)cell - r->position[d]) * stretch);
}

/* Adds the cells along axis d and those after it. `index` counts along the axes before it. */
static void add_cells(resampling *r, int d, size_t index, double weight)
{
    const nn_tensor *x = r->call->in[RESAMPLE_X];
    if (d == x->shape.rank) {
        nn_real cell = nn_real_at(x, index);
        r->peak = fmax(r->peak, fabs(cell.value));
        nn_sum_mac(&r->sum, cell, nn_exact(weight));
        return;
    }
    const nn_resample_params *p = &r->call->params->spatial.resample;
    const resample_plan *plan = r->call->state;
    double stretch = p->antialiases ? fmin(plan->axis[d].scale, 1) : 1, total = 0;
    double reach = (p->method == NN_SAMPLE_LINEAR ? 1 : 2) / stretch;
    int64_t first = nn_to_int(floor(r->position[d] - reach)) + 1;
    int64_t end = nn_to_int(ceil(r->position[d] + reach)), last = (int64_t)x->shape.dim[d] - 1;
    for (int64_t cell = first; cell < end; cell++)
        total += tap_weight(r, d, cell, stretch);
    for (int64_t cell = first; cell < end; cell++) {
        double share = tap_weight(r, d, cell, stretch);
        if (share != 0)
            add_cells(r, d + 1, index * x->shape.dim[d] + (size_t)nn_clamp_int(cell, 0, last),
                      weight * share / total);
    }
}

static nn_real resample_at(const nn_call *c, size_t i)
{
    const nn_resample_params *p = &c->params->spatial.resample;
    const resample_plan *plan = c->state;
    const nn_shape *shape = &c->out[0]->shape;
    resampling r = {.call = c};
    double reach = 1;
    for (int d = shape->rank; d-- > 0; i /= shape->dim[d]) {
        const resampled_axis *axis = &plan->axis[d];
        double at = (double)(i % shape->dim[d]);
        bool stays = axis->scale == 1 && axis->start == 0 && axis->end == 1;
        r.position[d] = stays ? at : source_position(p->grid, axis, at);
        if (p->grid == NN_GRID_REGION && !(r.position[d] >= 0 && r.position[d] <= axis->cells - 1))
            return nn_exact(p->outside_value);
        reach += stays ? 0 : fabs(r.position[d]) + 1;
    }
    if (p->method == NN_SAMPLE_NEAREST) {
        size_t index = 0;
        for (int d = 0; d < shape->rank; d++) {
            double cell = nearest_cell(p->pick, plan->axis[d].scale, r.position[d]);
            index = index * (size_t)plan->axis[d].cells +
                    (size_t)fmin(fmax(cell, 0), plan->axis[d].cells - 1);
        }
        return nn_real_at(c->in[RESAMPLE_X], index);
    }
    nn_sum_start(&r.sum, c->math);
    add_cells(&r, 0, 0, 1);
    /* A back end's rounded positions shift the weights. */
    return nn_widen(c->math, nn_sum_total(&r.sum), 8 * reach, r.peak);
}

const nn_op nn_op_resample = {
    .name = "RESAMPLE",
    .inputs = {.min = 1, .max = 4},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_RESIZE,
    .prepare = prepare_resample,
    .real_at = resample_at,
};
