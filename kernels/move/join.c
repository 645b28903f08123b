/* Joining tensors along `axis`, and cutting one into parts.
 *
 *   CONCATENATION (x...)           quantized inputs have the output's scale and zero point
 *   PACK (x...)                    stacks equal shapes along a new axis
 *   UNPACK (x) -> y...             its inverse
 *   SPLIT (x, axis?) -> y...       into equal parts
 *   SPLIT_V (x, sizes, axis?) -> y...  one size may be -1, for whatever is left */
#include "kernels/move/join.h"
#include "kernels/move/operands.h"

#include <inttypes.h>

/* The box that writes a whole input to positions first to first + size - 1 of an axis. */
static nn_box slab_box(const nn_shape *whole, int axis, size_t first, size_t size)
{
    size_t inner = nn_span(whole, axis + 1, whole->rank);
    nn_box box = {.to = (ptrdiff_t)(first * inner)};
    nn_add_loop(&box, nn_span(whole, 0, axis), (ptrdiff_t)(size * inner),
                nn_step_along(whole, axis - 1));
    nn_add_loop(&box, size * inner, 1, 1);
    return box;
}

nn_status nn_shape_concatenation(nn_setup *s, int *axis)
{
    nn_shape whole = s->in[0]->shape;
    NN_TRY(nn_resolve_axis(s, s->params->axis, whole.rank, axis));
    for (size_t k = 1; k < s->in_count; k++) {
        nn_shape part = s->in[k]->shape;
        size_t size = part.dim[*axis];
        part.dim[*axis] = whole.dim[*axis];
        NN_REQUIRE(s, nn_same_shape(&part, &whole), "%s and %s cannot be joined along axis %d",
                   nn_shape_text(&s->in[0]->shape).text, nn_shape_text(&s->in[k]->shape).text,
                   *axis);
        whole.dim[*axis] += size;
        NN_REQUIRE(s, whole.dim[*axis] <= NN_MAX_EXTENT, "the joined axis is too long");
    }
    return nn_set_output(s, 0, whole);
}

bool nn_join_rescales(const nn_tensor *x, const nn_tensor *y)
{
    return nn_type_in(x->type, NN_QUANTIZED) && x->type == y->type &&
           (nn_scale_of(x, 0) != nn_scale_of(y, 0) || x->quant.zero_point != y->quant.zero_point);
}

/* Each input takes up its own size along the axis, or one position if the axis is new. */
static nn_status plan_join(nn_setup *s, int axis, bool is_new_axis)
{
    nn_box_plan *plan;
    NN_TRY(nn_start_boxes(s, &plan));
    for (size_t k = 0, first = 0; k < s->in_count; k++) {
        NN_REQUIRE(s, !nn_join_rescales(s->in[k], s->out[0]),
                   "input %zu and the output differ in scale or zero point", k);
        size_t size = is_new_axis ? 1 : s->in[k]->shape.dim[axis];
        nn_box box = slab_box(&s->out[0]->shape, axis, first, size);
        box.input = k;
        NN_TRY(nn_add_box(s, plan, &box));
        first += size;
    }
    return NN_OK;
}

static nn_status prepare_concatenation(nn_setup *s)
{
    int axis;
    NN_REQUIRE(s, s->params->activation == NN_ACTIVATION_NONE,
               "only CONCATENATION_RESCALED has an activation");
    NN_TRY(nn_shape_concatenation(s, &axis));
    return plan_join(s, axis, false);
}

static nn_status prepare_pack(nn_setup *s)
{
    const nn_shape *part = &s->in[0]->shape;
    for (size_t k = 1; k < s->in_count; k++)
        NN_REQUIRE(s, nn_same_shape(&s->in[k]->shape, part), "%s and %s cannot be stacked",
                   nn_shape_text(part).text, nn_shape_text(&s->in[k]->shape).text);
    int axis;
    NN_TRY(nn_resolve_axis(s, s->params->axis, part->rank + 1, &axis));
    nn_shape whole = {0};
    for (int d = 0; d <= part->rank; d++)
        NN_TRY(nn_append_dim(s, &whole, d == axis ? s->in_count : part->dim[d - (d > axis)]));
    NN_TRY(nn_set_output(s, 0, whole));
    return plan_join(s, axis, true);
}

/* The parts have the listed sizes. `rest` stands in for -1, and for all if there is no list. */
static nn_status plan_split(nn_setup *s, int axis, const int64_t *sizes, size_t rest,
                            bool drops_axis)
{
    const nn_shape *whole = &s->in[0]->shape;
    nn_box_plan *plan;
    NN_TRY(nn_start_boxes(s, &plan));
    for (size_t k = 0, first = 0; k < s->out_count; k++) {
        size_t size = sizes && sizes[k] >= 0 ? (size_t)sizes[k] : rest;
        nn_shape part = {0};
        for (int d = 0; d < whole->rank; d++)
            if (d != axis || !drops_axis)
                part.dim[part.rank++] = d == axis ? size : whole->dim[d];
        NN_TRY(nn_set_output(s, k, part));

        nn_box box = slab_box(whole, axis, first, size);
        box.input = k;
        nn_invert_box(&box);
        NN_TRY(nn_add_box(s, plan, &box));
        first += size;
    }
    return NN_OK;
}

static nn_status prepare_unpack(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    int axis;
    NN_TRY(nn_resolve_axis(s, s->params->axis, x->rank, &axis));
    NN_REQUIRE(s, x->dim[axis] == s->out_count, "%zu outputs for an axis of size %zu", s->out_count,
               x->dim[axis]);
    return plan_split(s, axis, NULL, 1, true);
}

static nn_status prepare_split(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    int axis;
    NN_TRY(nn_read_one_axis(s, s->in[1], x->rank, &axis));
    NN_REQUIRE(s, x->dim[axis] % s->out_count == 0, "a size of %zu does not form %zu equal parts",
               x->dim[axis], s->out_count);
    return plan_split(s, axis, NULL, x->dim[axis] / s->out_count, false);
}

static nn_status prepare_split_v(nn_setup *s)
{
    const nn_shape *x = &s->in[0]->shape;
    int axis;
    int64_t *sizes;
    NN_TRY(nn_read_one_axis(s, s->in[2], x->rank, &axis));
    NN_NEW(s->arena, s->error, sizes, s->out_count);
    NN_TRY(nn_read_exactly(s, s->in[1], s->out_count, "the list of sizes", sizes));

    size_t rest = x->dim[axis], open = 0;
    for (size_t k = 0; k < s->out_count; k++) {
        NN_REQUIRE(s, sizes[k] >= -1 && sizes[k] <= (int64_t)rest,
                   "a part of size %" PRId64 " does not fit an axis of size %zu", sizes[k],
                   x->dim[axis]);
        if (sizes[k] == -1)
            open++;
        else
            rest -= (size_t)sizes[k];
    }
    NN_REQUIRE(s, open <= 1, "more than one size is -1");
    NN_REQUIRE(s, open == 1 || rest == 0, "the sizes add up to %zu, not %zu", x->dim[axis] - rest,
               x->dim[axis]);
    return plan_split(s, axis, sizes, rest, false);
}

const nn_op nn_op_concatenation = {
    .name = "CONCATENATION",
    .inputs = {.min = 1, .max = NN_VARIADIC},
    .prepare = prepare_concatenation,
    NN_MOVES_BOXES,
};

const nn_op nn_op_pack = {
    .name = "PACK",
    .inputs = {.min = 1, .max = NN_VARIADIC},
    .prepare = prepare_pack,
    NN_MOVES_BOXES,
};

const nn_op nn_op_unpack = {
    .name = "UNPACK",
    .outputs = {.min = 1, .max = NN_VARIADIC},
    .prepare = prepare_unpack,
    NN_MOVES_BOXES,
};

const nn_op nn_op_split = {
    .name = "SPLIT",
    .inputs = {.min = 1, .max = 2},
    .outputs = {.min = 1, .max = NN_VARIADIC},
    .prepare = prepare_split,
    NN_MOVES_BOXES,
};

const nn_op nn_op_split_v = {
    .name = "SPLIT_V",
    .inputs = {.min = 2, .max = 3},
    .outputs = {.min = 1, .max = NN_VARIADIC},
    .prepare = prepare_split_v,
    NN_MOVES_BOXES,
};
