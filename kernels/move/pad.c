/* Padding. `pads` is [rank, 2]: how much goes before and after each axis.
 *
 *   PAD (x, pads, value?)  with the value, or with real 0, which is the output's zero point
 *   MIRROR_PAD (x, pads)   with the input's own elements, as `border` says */
#include "kernels/move/join.h"
#include "kernels/move/operands.h"

#include <inttypes.h>

enum { INPUT, PADS, VALUE };
enum { BEFORE, AFTER };

/* Where the part of the input that is kept lies in the output. */
typedef struct {
    nn_shape kept;
    size_t pad[NN_MAX_RANK][2];
    ptrdiff_t cropped; /* the input's first element that is kept */
} frame;

/* Crops that overlap keep nothing, and what they take too much comes off the other side's pad. */
static nn_status frame_axis(nn_setup *s, const int64_t *pads, int d, frame *f)
{
    const nn_shape *x = &s->in[INPUT]->shape;
    int64_t least = s->params->move.negative_pads ? -NN_MAX_EXTENT : 0, size = (int64_t)x->dim[d];
    int64_t kept = size;
    for (int side = BEFORE; side <= AFTER; side++) {
        NN_REQUIRE(s, pads[side] >= least && pads[side] <= NN_MAX_EXTENT,
                   "axis %d cannot be padded by %" PRId64, d, pads[side]);
        f->pad[d][side] = pads[side] > 0 ? (size_t)pads[side] : 0;
        kept += pads[side] < 0 ? pads[side] : 0;
    }
    int64_t total = size + pads[BEFORE] + pads[AFTER];
    NN_REQUIRE(s, total >= 0, "axis %d cannot be padded by %" PRId64 " and %" PRId64, d,
               pads[BEFORE], pads[AFTER]);
    f->kept.dim[d] = kept > 0 ? (size_t)kept : 0;
    if (kept < 0)
        f->pad[d][pads[BEFORE] > 0 ? BEFORE : AFTER] = (size_t)total;
    else if (kept > 0 && pads[BEFORE] < 0)
        f->cropped -= (ptrdiff_t)pads[BEFORE] * nn_step_along(x, d);
    return NN_OK;
}

static nn_status read_frame(nn_setup *s, frame *f)
{
    nn_shape shape = s->in[INPUT]->shape;
    int64_t pads[2 * NN_MAX_RANK];
    NN_TRY(nn_read_exactly(s, s->in[PADS], 2 * (size_t)shape.rank, "the padding", pads));
    *f = (frame){.kept = shape};
    for (int d = 0; d < shape.rank; d++) {
        NN_TRY(frame_axis(s, pads + 2 * (ptrdiff_t)d, d, f));
        shape.dim[d] = f->pad[d][BEFORE] + f->kept.dim[d] + f->pad[d][AFTER];
    }
    return nn_set_output(s, 0, shape);
}

/* A box over the output that covers the kept part of the first `axes` axes, and the rest whole. */
static nn_box inner_box(const nn_shape *y, const frame *f, int axes)
{
    nn_box box = nn_box_of(y, y, y);
    for (int d = 0; d < axes; d++) {
        box.loop[d].count = f->kept.dim[d];
        box.to += (ptrdiff_t)f->pad[d][BEFORE] * box.loop[d].to;
    }
    return box;
}

static nn_status add_interior(nn_setup *s, nn_box_plan *plan, const frame *f)
{
    const nn_shape *x = &s->in[INPUT]->shape;
    nn_box box = inner_box(&s->out[0]->shape, f, x->rank);
    box.from = f->cropped;
    for (int d = 0; d < x->rank; d++)
        box.loop[d].from = nn_step_along(x, d);
    return nn_add_box(s, plan, &box);
}

/* One side of an axis. It takes in the corners that it shares with later axes. */
static nn_box border_box(const nn_shape *y, const frame *f, int axis, int side)
{
    nn_box box = inner_box(y, f, axis);
    box.loop[axis].count = f->pad[axis][side];
    if (side == AFTER)
        box.to += (ptrdiff_t)(y->dim[axis] - f->pad[axis][AFTER]) * box.loop[axis].to;
    return box;
}

static nn_status prepare_pad(nn_setup *s)
{
    const nn_tensor *value = s->in[VALUE], *y = s->out[0];
    NN_REQUIRE(s, !value || nn_count(value) == 1, "%zu values to pad with, not 1", nn_count(value));
    NN_REQUIRE(s, !value || !nn_is_quantized(value) || !nn_join_rescales(value, y),
               "the padding value and the output differ in scale or zero point");
    frame f;
    nn_box_plan *plan;
    NN_TRY(read_frame(s, &f));
    NN_TRY(nn_start_boxes(s, &plan));
    for (int d = 0; d < y->shape.rank; d++)
        for (int side = BEFORE; side <= AFTER; side++) {
            nn_box box = border_box(&y->shape, &f, d, side);
            box.source = value ? NN_FROM_VALUE : NN_FROM_ZERO;
            box.input = value ? VALUE : INPUT;
            NN_TRY(nn_add_box(s, plan, &box));
        }
    return add_interior(s, plan, &f);
}

static size_t widest_border(nn_border border, size_t size)
{
    if (size == 0)
        return 0;
    return border == NN_BORDER_EDGE ? SIZE_MAX : size - (border == NN_BORDER_REFLECT);
}

/* Points a border at the elements of the output that it repeats. */
static void aim_border(nn_box *box, nn_border border, const frame *f, int axis, int side)
{
    ptrdiff_t pad = (ptrdiff_t)f->pad[axis][side], size = (ptrdiff_t)f->kept.dim[axis];
    ptrdiff_t step = box->loop[axis].to, skip = border == NN_BORDER_REFLECT, distance;
    if (border == NN_BORDER_WRAP) {
        distance = side == BEFORE ? size : -size;
    } else if (border == NN_BORDER_EDGE) {
        distance = side == BEFORE ? pad : -1;
        box->loop[axis].from = 0;
    } else {
        distance = side == BEFORE ? 2 * pad - 1 + skip : -1 - skip;
        box->loop[axis].from = -step;
    }
    box->source = NN_FROM_OUTPUT;
    box->from = box->to + distance * step;
}

static nn_status prepare_mirror_pad(nn_setup *s)
{
    nn_border border = s->params->move.border;
    frame f;
    nn_box_plan *plan;
    NN_TRY(read_frame(s, &f));
    NN_TRY(nn_start_boxes(s, &plan));
    plan->ordered = true;
    NN_TRY(add_interior(s, plan, &f));
    /* Last axis first, so that each border finds the corners' sources already written. */
    for (int d = f.kept.rank - 1; d >= 0; d--)
        for (int side = BEFORE; side <= AFTER; side++) {
            NN_REQUIRE(s, f.pad[d][side] <= widest_border(border, f.kept.dim[d]),
                       "axis %d, of size %zu, is too short to mirror %zu elements", d,
                       f.kept.dim[d], f.pad[d][side]);
            nn_box box = border_box(&s->out[0]->shape, &f, d, side);
            aim_border(&box, border, &f, d, side);
            NN_TRY(nn_add_box(s, plan, &box));
        }
    return NN_OK;
}

const nn_op nn_op_pad = {
    .name = "PAD",
    .inputs = {.min = 2, .max = 3},
    .prepare = prepare_pad,
    NN_MOVES_BOXES,
};

const nn_op nn_op_mirror_pad = {
    .name = "MIRROR_PAD",
    .inputs = {.min = 2, .max = 2},
    .prepare = prepare_mirror_pad,
    NN_MOVES_BOXES,
};
