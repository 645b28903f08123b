/* DEPTHWISE_CONV_2D: (x [N,H,W,C], filter [1,kh,kw,C*m], bias [C*m]?), with `window` and
 * `activation`. Output channel c*m + j reads input channel c. Products are summed row by row. */
#include "kernels/linear/convolution.h"

static nn_status plan_depthwise(nn_setup *s, nn_linear_plan *plan)
{
    const nn_shape *x = &s->in[NN_LINEAR_X]->shape, *w = &s->in[NN_LINEAR_WEIGHTS]->shape;
    NN_REQUIRE(s, x->rank == 4, "the input has rank %d, not 4", x->rank);
    NN_REQUIRE(s, w->rank == 4 && w->dim[0] == 1, "the filter is %s, not [1,height,width,channels]",
               nn_shape_text(w).text);
    NN_REQUIRE(s, x->dim[3] > 0 && w->dim[3] % x->dim[3] == 0,
               "the filter's %zu channels are no multiple of the input's %zu", w->dim[3],
               x->dim[3]);
    int stated = s->params->linear.depth_multiplier;
    NN_REQUIRE(s, stated == 0 || (size_t)stated == w->dim[3] / x->dim[3],
               "the filter has %zu channels, not %d for each of the input's %zu", w->dim[3], stated,
               x->dim[3]);

    *plan = (nn_linear_plan){.channels = w->dim[3],
                             .channel_axis = 3,
                             .depth = 1,
                             .groups = x->dim[3],
                             .items = x->dim[0],
                             .item_size = nn_span(x, 1, 4),
                             .input_rounding = NN_INPUT_ASYMMETRIC};
    return nn_plan_sliding(s, plan);
}

static void depthwise_products(const nn_call *c, size_t i, const nn_products *p)
{
    const nn_linear_plan *plan = c->state;
    nn_pixel at = nn_pixel_at(&c->out[0]->shape, i);
    size_t channel = at.channel;
    at.channel = nn_group_start(plan, channel);
    nn_plane_products(p, &plan->geometry, at, channel, plan->channels);
}

static const nn_linear_form depthwise_form = {plan_depthwise, depthwise_products};

const nn_op nn_op_depthwise_conv_2d = {
    .name = "DEPTHWISE_CONV_2D",
    .inputs = {.min = 2, .max = 3},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_DEPTHWISE_CONV,
    .detail = &depthwise_form,
    NN_LINEAR_KERNELS,
};

const nn_op nn_op_depthwise_conv_2d_hybrid = {
    .name = "DEPTHWISE_CONV_2D_HYBRID",
    .inputs = {.min = 2, .max = 3},
    .family = NN_FAMILY_DEPTHWISE_CONV,
    .detail = &depthwise_form,
    NN_HYBRID_KERNELS,
};
