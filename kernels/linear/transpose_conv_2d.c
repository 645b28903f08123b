/* TRANSPOSE_CONV_2D: (x [N,H,W,C], filter [O,kh,kw,C/groups], bias [O]?, output shape [4]?), with
 * `window` and `activation`. x[n,y,x,c] * filter[o,i,j,c] goes to the output's cell
 * (y * stride + i * dilation - before, likewise for x). Only the shape's height and width count.
 * Products are summed in the order of the inputs, as a kernel that scatters them would. */
#include "kernels/linear/convolution.h"

enum { TRANSPOSED_SHAPE = 3 };

static nn_status plan_transposed(nn_setup *s, nn_linear_plan *plan)
{
    const nn_shape *x = &s->in[NN_LINEAR_X]->shape, *w = &s->in[NN_LINEAR_WEIGHTS]->shape;
    const nn_tensor *shape = s->in[TRANSPOSED_SHAPE];
    NN_TRY(nn_plan_filter(s, 4, plan));

    int64_t dims[4] = {0};
    const int64_t *size = NULL;
    if (shape) {
        size_t count = nn_count(shape);
        NN_REQUIRE(s, count == 4, "the output shape has %zu values, not 4", count);
        NN_TRY(nn_read_ints(s, shape, dims, 4, &count));
        size = s->params->linear.shape_is_nchw ? &dims[2] : &dims[1];
    }
    nn_geometry *g = &plan->geometry;
    NN_TRY(
        nn_transposed_geometry_of(&s->params->window, x, w->dim[1], w->dim[2], size, g, s->error));
    return nn_set_output(s, 0,
                         NN_SHAPE(x->dim[0], g->rows.cells, g->columns.cells, plan->channels));
}

/* Adds the products of `count` adjacent channels, at each input pixel that reaches `to`. */
static void gather_products(const nn_products *p, const nn_linear_plan *plan, nn_pixel to,
                            size_t first, size_t count)
{
    const nn_geometry *g = &plan->geometry;
    nn_pixel from = {.batch = to.batch, .channel = nn_group_start(plan, to.channel) + first};
    nn_pixel tap = {.batch = to.channel, .channel = first};

    for (tap.row = g->rows.taps; tap.row-- > 0;) {
        if (!nn_source_of(&g->rows, to.row, tap.row, &from.row))
            continue;
        for (tap.column = g->columns.taps; tap.column-- > 0;)
            if (nn_source_of(&g->columns, to.column, tap.column, &from.column))
                nn_products_dot(p, nn_pixel_index(&p->x->shape, from), 1,
                                nn_pixel_index(&p->w->shape, tap), 1, count);
    }
}

static void transposed_products(const nn_call *c, size_t i, const nn_products *p)
{
    const nn_linear_plan *plan = c->state;
    nn_pixel to = nn_pixel_at(&c->out[0]->shape, i);
    size_t together = c->profile->order.channels_outermost ? 1 : plan->depth;
    for (size_t first = 0; first < plan->depth; first += together)
        gather_products(p, plan, to, first, together);
}

static nn_status run_transposed_ints(const nn_call *c, size_t begin, size_t end)
{
    const nn_linear_plan *plan = c->state;
    size_t first_leftover = nn_count(c->out[0]) - plan->leftovers;
    for (size_t i = begin; i < end; i++) {
        nn_rescaler rescaler = *c->rescale;
        nn_multiplier multiplier = rescaler.multipliers[i % rescaler.channels];
        if (i >= first_leftover)
            multiplier.rule = NN_RULE_DOUBLE;
        rescaler.multipliers = &multiplier;
        nn_store_int(c->out[0], i, nn_rescale(&rescaler, 0, nn_linear_accumulator_at(c, i)));
    }
    return NN_OK;
}

static const nn_linear_form transposed_form = {plan_transposed, transposed_products};

const nn_op nn_op_transpose_conv_2d = {
    .name = "TRANSPOSE_CONV_2D",
    .inputs = {.min = 2, .max = 4},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_TRANSPOSE_CONV,
    .detail = &transposed_form,
    .int_run = run_transposed_ints,
    NN_LINEAR_KERNELS,
};

const nn_op nn_op_transpose_conv_2d_hybrid = {
    .name = "TRANSPOSE_CONV_2D_HYBRID",
    .inputs = {.min = 2, .max = 4},
    .family = NN_FAMILY_TRANSPOSE_CONV,
    .detail = &transposed_form,
    NN_HYBRID_KERNELS,
};
