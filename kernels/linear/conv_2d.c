/* CONV_2D: (x [N,H,W,C], filter [O,kh,kw,C/groups], bias [O]?), with `window` and `activation`.
 * The j-th O/groups outputs read the j-th C/groups inputs. Products are summed by row, column and
 * channel, or by channel, row and column if the profile has the channels outermost. */
#include "kernels/linear/convolution.h"
#include "kernels/linear/winograd.h"

static bool scales_differ(const nn_tensor *w)
{
    for (size_t channel = 1; channel < w->quant.channels; channel++)
        if (w->quant.scales[channel] != w->quant.scales[0])
            return true;
    return false;
}

static nn_status plan_conv(nn_setup *s, nn_linear_plan *plan)
{
    NN_TRY(nn_plan_filter(s, 4, plan));
    /* LiteRT picks its dynamic-range kernel by the values of the scales, not by their number. */
    if (plan->groups == 1 && !scales_differ(s->in[NN_LINEAR_WEIGHTS])) {
        plan->input_rounding = NN_INPUT_SYMMETRIC;
        plan->scales_in_turn = false;
    }
    return nn_plan_sliding(s, plan);
}

static void products_by_tap(const nn_products *p, const nn_linear_plan *plan, nn_pixel at,
                            size_t filter)
{
    const nn_geometry *g = &plan->geometry;
    nn_taps rows = nn_taps_at(&g->rows, at.row), columns = nn_taps_at(&g->columns, at.column);
    size_t width = g->columns.taps, depth = plan->depth, done = 0;
    size_t adjacent = plan->groups == 1 && g->columns.dilation == 1 ? columns.count : 1;

    for (size_t r = 0; r < rows.count; r++)
        for (size_t k = 0; k < columns.count; k += adjacent) {
            size_t tap = (rows.first + r) * width + columns.first + k;
            at.row = rows.cell + r * g->rows.dilation;
            at.column = columns.cell + k * g->columns.dilation;
            nn_products_skip(p, (tap - done) * depth);
            nn_products_dot(p, nn_pixel_index(&p->x->shape, at), 1, filter + tap * depth, 1,
                            adjacent * depth);
            done = tap + adjacent;
        }
    nn_products_skip(p, (g->rows.taps * width - done) * depth);
}

static void conv_products(const nn_call *c, size_t i, const nn_products *p)
{
    const nn_linear_plan *plan = c->state;
    nn_pixel at = nn_pixel_at(&c->out[0]->shape, i);
    size_t filter = at.channel * nn_span(&p->w->shape, 1, 4);
    at.channel = nn_group_start(plan, at.channel);

    if (!c->profile->order.channels_outermost) {
        products_by_tap(p, plan, at, filter);
        return;
    }
    for (size_t k = 0; k < plan->depth; k++, at.channel++)
        nn_plane_products(p, &plan->geometry, at, filter + k, plan->depth);
}

static nn_status prepare_conv(nn_setup *s)
{
    NN_TRY(nn_prepare_linear(s));
    nn_offer_winograd(s);
    return NN_OK;
}

static const nn_linear_form conv_form = {plan_conv, conv_products};

const nn_op nn_op_conv_2d = {
    .name = "CONV_2D",
    .inputs = {.min = 2, .max = 3},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_CONV,
    .detail = &conv_form,
    .prepare = prepare_conv,
    NN_LINEAR_LANES,
};

const nn_op nn_op_conv_2d_hybrid = {
    .name = "CONV_2D_HYBRID",
    .inputs = {.min = 2, .max = 3},
    .family = NN_FAMILY_CONV,
    .detail = &conv_form,
    NN_HYBRID_KERNELS,
};
