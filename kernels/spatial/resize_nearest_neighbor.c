/* RESIZE_NEAREST_NEIGHBOR: (x, size?), with `resize_mode`. Output i copies the cell
 * floor(i * ratio), or floor((i + 0.5) * ratio) with half-pixel centres, worked out in float32.
 * Aligned corners round to the nearest cell instead. */
#include "kernels/spatial/resize.h"

#include <math.h>

typedef struct {
    nn_resize_axis rows, columns;
    bool rounds, fixed_point;
} nearest_plan;

static nn_status prepare_nearest(nn_setup *s)
{
    NN_TRY(nn_prepare_resize(s));
    const nn_shape *in = &s->in[0]->shape, *out = &s->out[0]->shape;
    nn_resize_mode mode = s->params->spatial.resize_mode;
    nn_type type = s->in[0]->type;
    nn_algorithm algorithm = nn_dialect_for(s)->algorithm;

    nearest_plan *plan = NULL;
    NN_NEW(s->arena, s->error, plan, 1);
    plan->rows = nn_stretch_of(mode, in, out, 1);
    plan->columns = nn_stretch_of(mode, in, out, 2);
    plan->rounds = mode == NN_RESIZE_ALIGN_CORNERS || mode == NN_RESIZE_BOTH;
    /* LiteRT's optimized 8-bit kernel steps in 16.16 fixed point, and can pick the next cell. */
    plan->fixed_point = mode == NN_RESIZE_PLAIN && (type == NN_I8 || type == NN_U8) &&
                        (algorithm == NN_ALGORITHM_OPTIMIZED || algorithm == NN_ALGORITHM_XNNPACK);
    s->state = plan;
    s->units = out->dim[3] > 0 ? out->dim[0] * out->dim[1] : 0;
    return NN_OK;
}

static size_t nearest_cell(const nearest_plan *plan, nn_resize_axis stretch, size_t i)
{
    int64_t cell = 0;
    if (plan->fixed_point) {
        cell = (int64_t)i * ((int64_t)stretch.from * 65536 / (int64_t)stretch.to + 1) / 65536;
    } else {
        float ratio = (float)stretch.from / (float)stretch.to;
        float position = ((float)i + (stretch.centred ? 0.5F : 0)) * ratio;
        cell = nn_to_int(plan->rounds ? roundf(position) : position);
    }
    return (size_t)nn_clamp_int(cell, 0, (int64_t)stretch.cells - 1);
}

static nn_status run_nearest(const nn_call *c, size_t begin, size_t end)
{
    const nearest_plan *plan = c->state;
    const nn_tensor *x = c->in[0];
    nn_tensor *y = c->out[0];
    size_t height = y->shape.dim[1], width = y->shape.dim[2], depth = y->shape.dim[3];

    for (size_t line = begin; line < end; line++) {
        nn_pixel from = {.batch = line / height,
                         .row = nearest_cell(plan, plan->rows, line % height)};
        for (size_t column = 0; column < width; column++) {
            from.column = nearest_cell(plan, plan->columns, column);
            nn_move(c->math, y, (line * width + column) * depth, x, nn_pixel_index(&x->shape, from),
                    depth);
        }
    }
    return NN_OK;
}

const nn_op nn_op_resize_nearest_neighbor = {
    .name = "RESIZE_NEAREST_NEIGHBOR",
    .kind = NN_MOVES,
    .inputs = {.min = 1, .max = 2},
    .types = NN_NUMBERS,
    .family = NN_FAMILY_RESIZE,
    .prepare = prepare_nearest,
    .run = run_nearest,
};
