/* ROI_ALIGN and ROI_POOLING: x [images, height, width, channels], boxes [boxes, 4] in image pixels,
 * each box's image number -> [boxes, bins y, bins x, channels].
 *
 * A box is divided by the strides and cut into bins. ROI_ALIGN averages bilinear samples that are
 * spread evenly over a bin, with no half-pixel shift. ROI_POOLING rounds the corners to cells, both
 * of which count, and takes the largest value in the cells that a bin touches, or 0 if it has none.
 *
 * With `box_scale`, boxes may reach outside. A sample more than a cell outside then counts as 0.
 */
#include "kernels/detection/corners.h"

#include <math.h>

enum { INPUT, BOXES, IMAGE_NUMBERS };
enum { MOST_SAMPLES = 1024 };

/* One box, in cells of its image's map. */
typedef struct {
    const nn_call *call;
    nn_corners box;
    size_t size[2], channels;
    size_t first; /* the image's first element */
} region;

static nn_status prepare(nn_setup *s)
{
    const nn_detection_params *params = &s->params->detection;
    const nn_tensor *x = s->in[INPUT];
    NN_TRY(nn_require_rank(s, x, 4, "the input"));
    NN_REQUIRE(s, x->shape.dim[1] > 0 && x->shape.dim[2] > 0, "the input %s has no cells",
               nn_shape_text(&x->shape).text);
    s->units = nn_first_dim(s->in[BOXES]);
    NN_TRY(nn_require_numbers(s, s->in[BOXES], NN_SHAPE(s->units, 4), "the boxes"));
    NN_TRY(nn_require_image_numbers(s, s->in[IMAGE_NUMBERS], s->units));
    for (int axis = 0; axis < 2; axis++) {
        NN_REQUIRE(s, params->bins[axis] > 0, "the output has %d bins", params->bins[axis]);
        NN_REQUIRE(s, params->stride[axis] > 0 || params->box_scale != 0, "the stride is %g",
                   params->stride[axis]);
        NN_REQUIRE(s, params->samples[axis] >= 0, "a bin has %d samples", params->samples[axis]);
        if (params->samples[axis] > MOST_SAMPLES)
            return nn_fail(s->error, NN_LIMIT,
                           "a bin has %d samples along an axis; the limit is %d",
                           params->samples[axis], MOST_SAMPLES);
    }
    return nn_set_output(s, 0,
                         NN_SHAPE(s->units, (size_t)params->bins[NN_Y], (size_t)params->bins[NN_X],
                                  x->shape.dim[3]));
}

static nn_status scale_box(const nn_call *c, size_t index, nn_corners *box)
{
    const nn_detection_params *params = &c->params->detection;
    nn_real scale = nn_exact(params->box_scale), shift = nn_exact(params->half_pixel ? 0.5 : 0);
    *box = nn_corners_at(c->in[BOXES], index);
    for (int axis = 0; axis < 2; axis++) {
        box->low[axis] = nn_sub(c->math, nn_mul(c->math, box->low[axis], scale), shift);
        box->high[axis] = nn_sub(c->math, nn_mul(c->math, box->high[axis], scale), shift);
        double cells = box->high[axis].value - box->low[axis].value;
        NN_REQUIRE(c, fabs(cells) <= (double)params->bins[axis] * MOST_SAMPLES,
                   "box %zu spans %g cells", index, cells);
    }
    return NN_OK;
}

static nn_status read_region(const nn_call *c, size_t index, region *r)
{
    const size_t *dim = c->in[INPUT]->shape.dim;
    size_t image;
    NN_TRY(nn_read_image_number(c, c->in[IMAGE_NUMBERS], index, dim[0], &image));
    *r = (region){c, .size = {dim[2], dim[1]}, dim[3], image * dim[1] * dim[2] * dim[3]};
    if (c->params->detection.box_scale != 0)
        return scale_box(c, index, &r->box);
    NN_TRY(nn_read_corners(c, c->in[BOXES], index, &r->box));
    for (int axis = 0; axis < 2; axis++) {
        nn_real stride = nn_exact(c->params->detection.stride[axis]);
        nn_real low = nn_div(c->math, r->box.low[axis], stride);
        nn_real high = nn_div(c->math, r->box.high[axis], stride);
        NN_REQUIRE(c,
                   low.value >= 0 && low.value <= high.value && high.value <= (double)r->size[axis],
                   "box %zu spans cells %g to %g in %c, but the input has %zu", index, low.value,
                   high.value, "xy"[axis], r -> size[axis]);
        r->box.low[axis] = low;
        r->box.high[axis] = high;
    }
    return NN_OK;
}

static nn_real cell_at(const region *r, size_t x, size_t y, size_t channel)
{
    return nn_real_at(r->call->in[INPUT],
                      r->first + (y * r->size[NN_X] + x) * r->channels + channel);
}

/* One bin's samples along one axis. */
typedef struct {
    nn_real start, spacing;
    size_t count, size;
    bool may_leave;
} sample_line;

/* The two cells around a sample. */
typedef struct {
    size_t cell[2];
    nn_real weight[2];
} blend;

static sample_line line_of(const region *r, int axis, size_t bin)
{
    const nn_math *math = r->call->math;
    const nn_detection_params *params = &r->call->params->detection;
    nn_real extent = nn_box_extent(math, &r->box, axis);
    if (!params->half_pixel)
        extent = nn_max(extent, nn_exact(1));
    bool may_leave = params->box_scale != 0;
    int64_t most = may_leave ? MOST_SAMPLES : (int64_t)r->size[axis];
    nn_real side = nn_div(math, extent, nn_exact(params->bins[axis]));
    size_t count = params->samples[axis] > 0
                       ? (size_t)params->samples[axis]
                       : (size_t)nn_clamp_int(nn_to_int(ceil(side.value)), !may_leave, most);
    return (sample_line){nn_add(math, r->box.low[axis], nn_mul(math, side, nn_exact((double)bin))),
                         nn_div(math, side, nn_exact((double)count)), count, r->size[axis],
                         may_leave};
}

static blend blend_at(const nn_math *math, const sample_line *line, size_t sample)
{
    nn_real offset = nn_mul(math, line->spacing, nn_exact((double)sample + 0.5));
    nn_real position = nn_add(math, line->start, offset);
    size_t last = line->size - 1;
    if (line->may_leave && (position.value < -1 || position.value > (double)line->size))
        return (blend){0};
    if (line->may_leave)
        position = nn_clamp(position, 0, HUGE_VAL);
    if (!(position.value >= 0 && position.value < (double)last))
        return (blend){{last, last}, {{1, position.error}, {0, position.error}}};
    size_t cell = (size_t)position.value;
    nn_real fraction = nn_sub(math, position, nn_exact((double)cell));
    return (blend){{cell, cell + 1}, {nn_sub(math, nn_exact(1), fraction), fraction}};
}

static nn_real aligned_bin(const region *r, const size_t *bin, size_t channel)
{
    const nn_math *math = r->call->math;
    sample_line across = line_of(r, NN_X, bin[NN_X]), down = line_of(r, NN_Y, bin[NN_Y]);
    if (across.count == 0 || down.count == 0)
        return nn_exact(0);
    nn_real largest = nn_exact(-HUGE_VAL);
    nn_sum sum;
    nn_sum_start(&sum, math);
    for (size_t row = 0; row < down.count; row++) {
        blend y = blend_at(math, &down, row);
        for (size_t column = 0; column < across.count; column++) {
            blend x = blend_at(math, &across, column);
            for (int corner = 0; corner < 4; corner++) {
                nn_real weight = nn_mul(math, x.weight[corner % 2], y.weight[corner / 2]);
                nn_real cell = cell_at(r, x.cell[corner % 2], y.cell[corner / 2], channel);
                if (r->call->params->detection.takes_largest)
                    largest = nn_max(largest, nn_mul(math, weight, cell));
                else
                    nn_sum_mac(&sum, weight, cell);
            }
        }
    }
    if (r->call->params->detection.takes_largest)
        return largest;
    return nn_div(math, nn_sum_total(&sum), nn_exact((double)across.count * (double)down.count));
}

/* ONNX Runtime and torchvision round a bin's side to float32, which can add a cell to it. */
static double bin_edge(const region *r, int axis, double cells, size_t bin)
{
    const nn_detection_params *params = &r->call->params->detection;
    if (params->box_scale == 0)
        return cells * (double)bin / params->bins[axis];
    float side = (float)(cells / params->bins[axis]);
    return (float)((double)bin * side);
}

static nn_real pooled_bin(const region *r, const size_t *bin, size_t channel)
{
    size_t first[2], end[2];
    for (int axis = 0; axis < 2; axis++) {
        double start = round(r->box.low[axis].value), size = (double)r->size[axis];
        double cells = fmax(round(r->box.high[axis].value) - start + 1, 1);
        first[axis] =
            (size_t)fmin(fmax(start + floor(bin_edge(r, axis, cells, bin[axis])), 0), size);
        end[axis] =
            (size_t)fmin(fmax(start + ceil(bin_edge(r, axis, cells, bin[axis] + 1)), 0), size);
        if (first[axis] >= end[axis])
            return nn_exact(0);
    }
    nn_real largest = cell_at(r, first[NN_X], first[NN_Y], channel);
    for (size_t y = first[NN_Y]; y < end[NN_Y]; y++)
        for (size_t x = first[NN_X]; x < end[NN_X]; x++)
            largest = nn_max(largest, cell_at(r, x, y, channel));
    return largest;
}

static nn_status run_boxes(const nn_call *c, size_t begin, size_t end,
                           nn_real (*bin_at)(const region *, const size_t *, size_t))
{
    const nn_shape *y = &c->out[0]->shape;
    size_t per_box = nn_span(y, 1, 4);
    for (size_t index = begin; index < end; index++) {
        region r;
        NN_TRY(read_region(c, index, &r));
        for (size_t i = 0; i < per_box; i++) {
            size_t place = i / r.channels, bin[2] = {place % y->dim[2], place / y->dim[2]};
            nn_store_real(c->math, c->out[0], index * per_box + i, bin_at(&r, bin, i % r.channels));
        }
    }
    return NN_OK;
}

static nn_status run_align(const nn_call *c, size_t begin, size_t end)
{
    return run_boxes(c, begin, end, aligned_bin);
}

static nn_status run_pooling(const nn_call *c, size_t begin, size_t end)
{
    return run_boxes(c, begin, end, pooled_bin);
}

const nn_op nn_op_roi_align = {
    .name = "ROI_ALIGN",
    .inputs = {3, 3},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare,
    .run = run_align,
};

const nn_op nn_op_roi_pooling = {
    .name = "ROI_POOLING",
    .kind = NN_DECIDES,
    .inputs = {3, 3},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare,
    .run = run_pooling,
};
