#include "kernels/linear/convolution.h"

nn_status nn_plan_filter(nn_setup *s, int rank, nn_linear_plan *plan)
{
    const nn_shape *x = &s->in[NN_LINEAR_X]->shape, *w = &s->in[NN_LINEAR_WEIGHTS]->shape;
    NN_REQUIRE(s, x->rank == rank, "the input has rank %d, not %d", x->rank, rank);
    NN_REQUIRE(s, w->rank == rank, "the filter has rank %d, not %d", w->rank, rank);

    size_t inputs = x->dim[rank - 1];
    plan->channels = w->dim[0];
    plan->depth = w->dim[rank - 1];
    NN_REQUIRE(s, plan->depth > 0 && inputs > 0 && inputs % plan->depth == 0,
               "the input has %zu channels, but the filter takes %zu", inputs, plan->depth);
    plan->groups = inputs / plan->depth;
    int stated = s->params->linear.groups;
    NN_REQUIRE(s, stated == 0 || (size_t)stated == plan->groups,
               "the input has %zu channels, but the filter takes %d x %zu", inputs, stated,
               plan->depth);
    NN_REQUIRE(s, plan->channels % plan->groups == 0, "%zu output channels do not form %zu groups",
               plan->channels, plan->groups);

    plan->items = x->dim[0];
    plan->item_size = nn_span(x, 1, rank);
    plan->input_rounding = NN_INPUT_ASYMMETRIC;
    plan->scales_in_turn = true;
    return NN_OK;
}

nn_status nn_plan_sliding(nn_setup *s, nn_linear_plan *plan)
{
    const nn_shape *x = &s->in[NN_LINEAR_X]->shape, *w = &s->in[NN_LINEAR_WEIGHTS]->shape;
    nn_geometry *g = &plan->geometry;
    NN_TRY(nn_geometry_of(&s->params->window, x, w->dim[1], w->dim[2], g, s->error));
    return nn_set_output(
        s, 0, NN_SHAPE(x->dim[0], g->rows.positions, g->columns.positions, plan->channels));
}

void nn_plane_products(const nn_products *p, const nn_geometry *geometry, nn_pixel at,
                       size_t w_first, size_t w_stride)
{
    const nn_shape *x = &p->x->shape;
    nn_taps rows = nn_taps_at(&geometry->rows, at.row);
    nn_taps columns = nn_taps_at(&geometry->columns, at.column);
    size_t width = geometry->columns.taps, done = 0;

    at.column = columns.cell;
    for (size_t r = 0; r < rows.count; r++) {
        size_t tap = (rows.first + r) * width + columns.first;
        at.row = rows.cell + r * geometry->rows.dilation;
        nn_products_skip(p, tap - done);
        nn_products_dot(p, nn_pixel_index(x, at), geometry->columns.dilation * x->dim[3],
                        w_first + tap * w_stride, w_stride, columns.count);
        done = tap + columns.count;
    }
    nn_products_skip(p, geometry->rows.taps * width - done);
}
