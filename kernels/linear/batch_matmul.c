/* BATCH_MATMUL: (x [...,M,K], w [...,K,N], bias [N]?) gives [...,M,N]; the leading axes broadcast.
 * `transpose_x` and `transpose_w` say that an operand is stored with its last two axes swapped.
 * Products are summed along K. */
#include "kernels/linear/linear.h"

static nn_status plan_matmul(nn_setup *s, nn_linear_plan *plan)
{
    const nn_linear_params *params = &s->params->linear;
    const nn_shape *x = &s->in[NN_LINEAR_X]->shape, *w = &s->in[NN_LINEAR_WEIGHTS]->shape;
    NN_REQUIRE(s, x->rank >= 2 && w->rank >= 2, "the operands have ranks %d and %d, not 2 or more",
               x->rank, w->rank);

    size_t rows = x->dim[x->rank - (params->transpose_x ? 1 : 2)];
    size_t w_depth = w->dim[w->rank - (params->transpose_w ? 1 : 2)];
    plan->depth = x->dim[x->rank - (params->transpose_x ? 2 : 1)];
    NN_REQUIRE(s, plan->depth == w_depth, "rows of %zu cannot multiply columns of %zu", plan->depth,
               w_depth);
    plan->channel_axis = w->rank - (params->transpose_w ? 2 : 1);
    plan->channels = w->dim[plan->channel_axis];

    plan->x_batches = *x;
    plan->x_batches.rank -= 2;
    plan->w_batches = *w;
    plan->w_batches.rank -= 2;
    NN_TRY(nn_broadcast(s, &plan->x_batches, &plan->w_batches, &plan->y_batches));
    nn_shape y = plan->y_batches;
    y.dim[y.rank++] = rows;
    y.dim[y.rank++] = plan->channels;

    plan->items = nn_span(&y, 0, y.rank - 1);
    plan->item_size = plan->depth;
    plan->input_rounding = params->asymmetric_inputs ? NN_INPUT_ASYMMETRIC : NN_INPUT_SYMMETRIC;
    return nn_set_output(s, 0, y);
}

static size_t matrix_rows(const nn_call *c)
{
    return c->out[0]->shape.dim[c->out[0]->shape.rank - 2];
}

/* The row of x behind a row of the output, counted over all its matrices. */
static nn_strip matmul_row(const nn_call *c, size_t line)
{
    const nn_linear_plan *plan = c->state;
    size_t rows = matrix_rows(c), row = line % rows;
    size_t matrix = nn_broadcast_index(&plan->x_batches, &plan->y_batches, line / rows);
    size_t first = matrix * rows * plan->depth;
    if (c->params->linear.transpose_x)
        return (nn_strip){c->in[NN_LINEAR_X], first + row, rows};
    return (nn_strip){c->in[NN_LINEAR_X], first + row * plan->depth, 1};
}

static void matmul_products(const nn_call *c, size_t i, const nn_products *p)
{
    const nn_linear_plan *plan = c->state;
    size_t line = i / plan->channels, column = i % plan->channels, depth = plan->depth;
    size_t matrix = nn_broadcast_index(&plan->w_batches, &plan->y_batches, line / matrix_rows(c));
    size_t first = matrix * depth * plan->channels;

    nn_strip row = matmul_row(c, line);
    if (c->params->linear.transpose_w)
        nn_products_dot(p, row.first, row.stride, first + column * depth, 1, depth);
    else
        nn_products_dot(p, row.first, row.stride, first + column, plan->channels, depth);
}

static const nn_linear_form matmul_form = {plan_matmul, matmul_products, matmul_row};

const nn_op nn_op_batch_matmul = {
    .name = "BATCH_MATMUL",
    .inputs = {.min = 2, .max = 3},
    .types = NN_FLOATS | NN_QUANTIZED | NN_BIT(NN_I32),
    .family = NN_FAMILY_BATCH_MATMUL,
    .detail = &matmul_form,
    NN_LINEAR_KERNELS,
};

const nn_op nn_op_batch_matmul_hybrid = {
    .name = "BATCH_MATMUL_HYBRID",
    .inputs = {.min = 2, .max = 3},
    .family = NN_FAMILY_BATCH_MATMUL,
    .detail = &matmul_form,
    NN_HYBRID_KERNELS,
};
