/* Operations that set values apart, with another between them.
 *
 *   DILATE (x, steps, value)           neighbours along axis d come to lie steps[d] apart
 *   MATRIX_DIAG (diagonal)             square matrices with real 0 elsewhere
 *   MATRIX_SET_DIAG (x, diagonal)      x elsewhere
 *   ONE_HOT (indices, depth, on, off)  a new axis `axis`, which is `on` at the index */
#include "kernels/move/operands.h"

/* A plan whose first box fills the output from an input, or with zeros. */
static nn_status start_with(nn_setup *s, nn_shape y, nn_box_source source, size_t input,
                            nn_box_plan **plan)
{
    NN_TRY(nn_set_output(s, 0, y));
    NN_TRY(nn_start_boxes(s, plan));
    (*plan)->ordered = true;
    nn_box background = nn_box_of(&y, &y, &y);
    background.source = source;
    background.input = input;
    return nn_add_box(s, *plan, &background);
}

static nn_status prepare_dilate(nn_setup *s)
{
    enum { INPUT, STEPS, VALUE };
    const nn_shape *x = &s->in[INPUT]->shape;
    nn_shape steps, y = *x;
    nn_box_plan *plan;
    NN_REQUIRE(s, nn_count(s->in[VALUE]) == 1, "%zu values to fill with, not 1",
               nn_count(s->in[VALUE]));
    NN_TRY(nn_read_shape(s, s->in[STEPS], &steps));
    NN_REQUIRE(s, steps.rank == x->rank, "%d dilations for %d axes", steps.rank, x->rank);
    for (int d = 0; d < x->rank; d++) {
        NN_REQUIRE(s, steps.dim[d] > 0, "the dilation of axis %d is 0", d);
        if (x->dim[d] > 1) {
            NN_TRY(nn_multiply_dims(s, x->dim[d] - 1, steps.dim[d], &y.dim[d]));
            y.dim[d]++;
        }
    }
    NN_TRY(start_with(s, y, NN_FROM_VALUE, VALUE, &plan));
    nn_box box = nn_box_of(x, x, &y);
    for (int d = 0; d < x->rank; d++)
        box.loop[d].to *= x->dim[d] > 1 ? (ptrdiff_t)steps.dim[d] : 1;
    return nn_add_box(s, plan, &box);
}

static nn_status add_diagonal(nn_setup *s, nn_box_plan *plan, size_t input)
{
    const nn_shape *y = &s->out[0]->shape;
    size_t length = nn_last_dim(s->in[input]);
    nn_box box = {.input = input};
    nn_add_loop(&box, nn_span(y, 0, y->rank - 2), (ptrdiff_t)length,
                (ptrdiff_t)nn_span(y, y->rank - 2, y->rank));
    nn_add_loop(&box, length, 1, (ptrdiff_t)y->dim[y->rank - 1] + 1);
    return nn_add_box(s, plan, &box);
}

static nn_status prepare_matrix_diag(nn_setup *s)
{
    nn_shape y = s->in[0]->shape;
    nn_box_plan *plan;
    NN_REQUIRE(s, y.rank > 0, "the diagonal is a scalar");
    NN_TRY(nn_append_dim(s, &y, nn_last_dim(s->in[0])));
    NN_TRY(start_with(s, y, NN_FROM_ZERO, 0, &plan));
    return add_diagonal(s, plan, 0);
}

static nn_status prepare_matrix_set_diag(nn_setup *s)
{
    nn_shape diagonal = s->in[0]->shape;
    nn_box_plan *plan;
    NN_REQUIRE(s, diagonal.rank >= 2, "the input has rank %d, not 2 or more", diagonal.rank);
    size_t columns = diagonal.dim[--diagonal.rank], *length = &diagonal.dim[diagonal.rank - 1];
    *length = columns < *length ? columns : *length;
    NN_TRY(nn_require_shape(s, s->in[1], diagonal, "the diagonal"));
    NN_TRY(start_with(s, s->in[0]->shape, NN_FROM_INPUT, 0, &plan));
    return add_diagonal(s, plan, 1);
}

const nn_op nn_op_dilate = {
    .name = "DILATE",
    .inputs = {3, 3},
    .prepare = prepare_dilate,
    NN_MOVES_BOXES,
};

const nn_op nn_op_matrix_diag = {
    .name = "MATRIX_DIAG",
    .prepare = prepare_matrix_diag,
    NN_MOVES_BOXES,
};

const nn_op nn_op_matrix_set_diag = {
    .name = "MATRIX_SET_DIAG",
    .inputs = {2, 2},
    .prepare = prepare_matrix_set_diag,
    NN_MOVES_BOXES,
};

enum { HOT_INDICES, HOT_DEPTH, HOT_ON, HOT_OFF };

static nn_status prepare_one_hot(nn_setup *s)
{
    nn_shape y = s->in[HOT_INDICES]->shape;
    int64_t depth;
    int axis;
    NN_TRY(nn_require_type(s, s->in[HOT_INDICES], NN_INTEGERS, "the indices"));
    for (size_t k = HOT_ON; k <= HOT_OFF; k++) {
        NN_REQUIRE(s, nn_count(s->in[k]) == 1, "input %zu is not a single value", k);
        NN_TRY(nn_require_same_type(s, s->in[k], s->out[0]));
    }
    NN_TRY(nn_read_exactly(s, s->in[HOT_DEPTH], 1, "the depth", &depth));
    NN_REQUIRE(s, depth >= 0 && depth <= NN_MAX_EXTENT, "the depth is %lld", (long long)depth);
    NN_TRY(nn_append_dim(s, &y, 0));
    NN_TRY(nn_resolve_axis(s, s->params->axis, y.rank, &axis));
    for (int d = y.rank - 1; d > axis; d--)
        y.dim[d] = y.dim[d - 1];
    y.dim[axis] = (size_t)depth;
    NN_TRY(nn_set_output(s, 0, y));
    s->units = nn_count(s->out[0]);
    return NN_OK;
}

static nn_status run_one_hot(const nn_call *c, size_t begin, size_t end)
{
    const nn_shape *y = &c->out[0]->shape;
    int axis = c->params->axis < 0 ? c->params->axis + y->rank : c->params->axis;
    size_t inner = nn_span(y, axis + 1, y->rank), depth = y->dim[axis];
    for (size_t i = begin; i < end; i++) {
        int64_t index = nn_int_at(c->in[HOT_INDICES], i / inner / depth * inner + i % inner);
        bool is_hot = index == (int64_t)(i / inner % depth);
        nn_move(c->math, c->out[0], i, c->in[is_hot ? HOT_ON : HOT_OFF], 0, 1);
    }
    return NN_OK;
}

const nn_op nn_op_one_hot = {
    .name = "ONE_HOT",
    .inputs = {4, 4},
    .typed_input = HOT_ON,
    .prepare = prepare_one_hot,
    .run = run_one_hot,
    NN_MOVES_CODES,
};
