/* RESIZE_BILINEAR: (x, size?), with `resize_mode`. Each output blends the four cells around its
 * position, and the edge cells extend outward. The integer kernels blend stored values and never
 * rescale. Back ends differ in how they work out positions and weights: see nn_blend_method. */
#include "kernels/spatial/resize.h"

#include <math.h>

static nn_blend_method blend_method_for(const nn_setup *s)
{
    nn_type type = s->in[0]->type;
    if (s->lane != NN_INTEGER_LANE)
        return s->math->mode == NN_MATH_SHADOW || s->math->mode == NN_MATH_FLOAT64
                   ? NN_BLEND_EXACT
                   : NN_BLEND_FLOAT32;
    if (type != NN_I8 && type != NN_U8)
        return NN_BLEND_10_BITS;
    switch (nn_dialect_for(s)->algorithm) {
    case NN_ALGORITHM_XNNPACK: return NN_BLEND_11_BITS;
    case NN_ALGORITHM_NNAPI: return NN_BLEND_FLOAT32;
    case NN_ALGORITHM_OPTIMIZED: return type == NN_U8 ? NN_BLEND_FLOAT32_AREA : NN_BLEND_10_BITS;
    default: return type == NN_U8 ? NN_BLEND_FLOAT32 : NN_BLEND_10_BITS;
    }
}

static nn_status prepare_bilinear(nn_setup *s)
{
    nn_resize_mode mode = s->params->spatial.resize_mode;
    NN_REQUIRE(s, mode != NN_RESIZE_BOTH, "align_corners and half_pixel_centers are both set");
    NN_TRY(nn_prepare_resize(s));

    nn_bilinear_plan *plan = NULL;
    NN_NEW(s->arena, s->error, plan, 1);
    plan->method = blend_method_for(s);
    plan->rows = nn_stretch_of(mode, &s->in[0]->shape, &s->out[0]->shape, 1);
    plan->columns = nn_stretch_of(mode, &s->in[0]->shape, &s->out[0]->shape, 2);
    s->state = plan;
    return NN_OK;
}

static double blend_position(nn_blend_method method, nn_resize_axis stretch, size_t i)
{
    double last = (double)(stretch.cells - 1), half = stretch.centred ? 0.5 : 0;
    float ratio = (float)stretch.from / (float)stretch.to;
    switch (method) {
    case NN_BLEND_EXACT: {
        double position = ((double)i + half) * (double)stretch.from / (double)stretch.to - half;
        return fmin(fmax(position, 0), last);
    }
    case NN_BLEND_10_BITS: {
        int64_t step =
            (1024 * (int64_t)stretch.from + (int64_t)stretch.to / 2) / (int64_t)stretch.to;
        int64_t position = (int64_t)i * step + (stretch.centred ? step / 2 - 512 : 0);
        /* The rounded step drifts. LiteRT follows it past the last cell, into the next row. */
        return fmin((double)position / 1024, last);
    }
    case NN_BLEND_11_BITS: {
        float offset = stretch.centred ? 0.5F * ratio - 0.5F : 0;
        return fmin(fmax((float)i * ratio + offset, 0), last);
    }
    default: return ((float)i + (float)half) * ratio - (float)half;
    }
}

nn_blend nn_blend_at(nn_blend_method method, nn_resize_axis stretch, size_t i)
{
    double position = blend_position(method, stretch, i);
    int64_t last = (int64_t)stretch.cells - 1;
    int64_t low = nn_clamp_int(nn_to_int(floor(position)), 0, last);
    int64_t high = nn_clamp_int(nn_to_int(ceil(position)), 0, last);
    double weight = position - (double)low;
    if (method == NN_BLEND_11_BITS)
        weight = nearbyint(2048 * weight) / 2048;
    return (nn_blend){(size_t)low, (size_t)high, weight};
}

/* The four cells of one output and their weights, in the order of the sum. */
typedef struct {
    size_t cell[4];
    double row_weight[4], column_weight[4];
} blend_corners;

static blend_corners corners_at(const nn_call *c, size_t i)
{
    const nn_bilinear_plan *plan = c->state;
    nn_pixel at = nn_pixel_at(&c->out[0]->shape, i);
    nn_blend rows = nn_blend_at(plan->method, plan->rows, at.row);
    nn_blend columns = nn_blend_at(plan->method, plan->columns, at.column);
    bool along_rows = plan->method == NN_BLEND_FLOAT32_AREA;

    blend_corners corners;
    for (int k = 0; k < 4; k++) {
        bool lower = along_rows ? k / 2 : k % 2, right = along_rows ? k % 2 : k / 2;
        at.row = lower ? rows.high : rows.low;
        at.column = right ? columns.high : columns.low;
        corners.cell[k] = nn_pixel_index(&c->in[0]->shape, at);
        corners.row_weight[k] = lower ? rows.weight : 1 - rows.weight;
        corners.column_weight[k] = right ? columns.weight : 1 - columns.weight;
    }
    return corners;
}

/* The cells that a position could reach when it is rounded, as a blend without a weight. */
static nn_blend blend_reach(nn_resize_axis stretch, size_t i, double unit)
{
    double position = blend_position(NN_BLEND_EXACT, stretch, i);
    double slip = fmin(4 * unit * (double)stretch.cells, 1);
    int64_t last = (int64_t)stretch.cells - 1;
    return (nn_blend){(size_t)nn_clamp_int(nn_to_int(floor(position - slip)), 0, last),
                      (size_t)nn_clamp_int(nn_to_int(ceil(position + slip)), 0, last), 0};
}

/* Back ends round the positions, and so the weights, which grows with the image. */
static nn_real allow_for_positions(const nn_call *c, size_t i, nn_real y)
{
    const nn_bilinear_plan *plan = c->state;
    nn_pixel at = nn_pixel_at(&c->out[0]->shape, i);
    nn_blend rows = blend_reach(plan->rows, at.row, c->math->unit);
    nn_blend columns = blend_reach(plan->columns, at.column, c->math->unit);

    double largest = 0, low = HUGE_VAL, high = -HUGE_VAL,
           reach = (double)(rows.high + columns.high + 2);
    for (at.row = rows.low; at.row <= rows.high; at.row++)
        for (at.column = columns.low; at.column <= columns.high; at.column++) {
            nn_real x = nn_real_at(c->in[0], nn_pixel_index(&c->in[0]->shape, at));
            largest = fmax(largest, fabs(x.value));
            low = fmin(low, x.value);
            high = fmax(high, x.value);
        }
    /* Three roundings make a position, and only the differences between its cells feel them. */
    if (nn_has_likely_bounds(c->math))
        return nn_widen(c->math, y, 3 * reach, high - low);
    return nn_widen(c->math, y, 4 * (double)(plan->rows.cells + plan->columns.cells), largest);
}

static nn_real bilinear_real(const nn_call *c, size_t i)
{
    const nn_bilinear_plan *plan = c->state;
    blend_corners corners = corners_at(c, i);
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    for (int k = 0; k < 4; k++) {
        double row = corners.row_weight[k], column = corners.column_weight[k];
        if (plan->method != NN_BLEND_EXACT) {
            row = (float)row;
            column = (float)column;
        }
        nn_real x = nn_real_at(c->in[0], corners.cell[k]);
        nn_sum_mac(&sum, nn_mul(c->math, x, nn_exact(row)), nn_exact(column));
    }
    nn_real y = nn_sum_total(&sum);
    return c->math->mode == NN_MATH_SHADOW ? allow_for_positions(c, i, y) : y;
}

static int64_t bilinear_int(const nn_call *c, size_t i)
{
    const nn_bilinear_plan *plan = c->state;
    blend_corners corners = corners_at(c, i);

    /* 16-bit values times two 11-bit weights are exact in float64. */
    if (plan->method == NN_BLEND_10_BITS || plan->method == NN_BLEND_11_BITS) {
        double sum = 0;
        for (int k = 0; k < 4; k++)
            sum += (double)nn_int_at(c->in[0], corners.cell[k]) * corners.row_weight[k] *
                   corners.column_weight[k];
        return nn_to_int(plan->method == NN_BLEND_10_BITS ? round(sum) : floor(sum + 0.5));
    }

    float sum = 0;
    for (int k = 0; k < 4; k++) {
        float x = (float)nn_int_at(c->in[0], corners.cell[k]);
        float row = (float)corners.row_weight[k], column = (float)corners.column_weight[k];
        sum += plan->method == NN_BLEND_FLOAT32_AREA ? x * (row * column) : x * row * column;
    }
    return nn_to_int(sum + 0.5F);
}

const nn_op nn_op_resize_bilinear = {
    .name = "RESIZE_BILINEAR",
    .inputs = {.min = 1, .max = 2},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_RESIZE,
    .prepare = prepare_bilinear,
    .real_at = bilinear_real,
    .int_at = bilinear_int,
};
