/* FULLY_CONNECTED: (x, weights [U,K], bias [U]?), with `keep_dims` and `activation`.
 * x is read as rows of K. The output is [rows,U], or with `keep_dims` x's shape ending in U.
 * Products are summed in the order of a row. */
#include "kernels/linear/linear.h"

static nn_status plan_fully_connected(nn_setup *s, nn_linear_plan *plan)
{
    const nn_tensor *x = s->in[NN_LINEAR_X], *w = s->in[NN_LINEAR_WEIGHTS];
    NN_REQUIRE(s, w->shape.rank == 2, "the weights have rank %d, not 2", w->shape.rank);
    size_t units = w->shape.dim[0], depth = w->shape.dim[1];
    size_t rows = depth > 0 ? nn_count(x) / depth : nn_span(&x->shape, 0, x->shape.rank - 1);
    NN_REQUIRE(s, rows * depth == nn_count(x), "%zu inputs do not form rows of %zu", nn_count(x),
               depth);

    nn_shape y = s->params->keep_dims ? x->shape : NN_SHAPE(rows, depth);
    NN_REQUIRE(s, y.rank > 0 && y.dim[y.rank - 1] == depth,
               "the input is %s, but the weights take rows of %zu", nn_shape_text(&y).text, depth);
    y.dim[y.rank - 1] = units;

    *plan = (nn_linear_plan){.channels = units,
                             .depth = depth,
                             .items = rows,
                             .item_size = depth,
                             .input_rounding = s->params->linear.asymmetric_inputs
                                                   ? NN_INPUT_ASYMMETRIC
                                                   : NN_INPUT_SYMMETRIC};
    return nn_set_output(s, 0, y);
}

static void fully_connected_products(const nn_call *c, size_t i, const nn_products *p)
{
    const nn_linear_plan *plan = c->state;
    size_t row = i / plan->channels, unit = i % plan->channels;
    nn_products_dot(p, row * plan->depth, 1, unit * plan->depth, 1, plan->depth);
}

static const nn_linear_form fully_connected_form = {plan_fully_connected, fully_connected_products};

const nn_op nn_op_fully_connected = {
    .name = "FULLY_CONNECTED",
    .inputs = {.min = 2, .max = 3},
    .types = NN_FLOATS | NN_QUANTIZED,
    .packed_inputs = NN_BIT(NN_LINEAR_WEIGHTS),
    .family = NN_FAMILY_FULLY_CONNECTED,
    .detail = &fully_connected_form,
    NN_LINEAR_KERNELS,
};

const nn_op nn_op_fully_connected_hybrid = {
    .name = "FULLY_CONNECTED_HYBRID",
    .inputs = {.min = 2, .max = 3},
    .family = NN_FAMILY_FULLY_CONNECTED,
    .detail = &fully_connected_form,
    NN_HYBRID_KERNELS,
};
