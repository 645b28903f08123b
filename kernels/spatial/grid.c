/* Sampling grids. A grid [N, positions..., axes] holds coordinates with the last axis first, where
 * -1 and 1 are the input's edges, or with `aligns_corners` the centres of its outermost cells.
 *
 *   GRID_SAMPLE (x [N, cells..., C], grid; grid_sample)    gives [N, positions..., C]
 *   AFFINE_GRID (theta [N, axes, axes + 1], size; likewise)  gives the grid of an affine map, for a
 *                                                           result of the size [N, C, positions...]
 */
#include "kernels/move/operands.h"
#include "kernels/spatial/interpolation.h"

/* A cubic sample reads 4 cells to the power of this. */
enum { MOST_SAMPLED_AXES = 4 };

static nn_status prepare_grid_sample(nn_setup *s)
{
    const nn_tensor *x = s->in[0], *grid = s->in[1];
    int axes = x->shape.rank - 2;
    NN_REQUIRE(s, axes >= 1 && axes <= MOST_SAMPLED_AXES, "it has %d spatial axes, not 1 to %d",
               axes, MOST_SAMPLED_AXES);
    NN_TRY(nn_require_same_type(s, x, s->out[0]));
    NN_TRY(nn_require_type(s, grid, NN_FLOATS | NN_QUANTIZED, "the grid"));
    NN_REQUIRE(s,
               grid->shape.rank == x->shape.rank && grid->shape.dim[0] == x->shape.dim[0] &&
                   nn_last_dim(grid) == (size_t)axes,
               "a grid of %s does not suit %zu items with %d spatial axes",
               nn_shape_text(&grid->shape).text, x->shape.dim[0], axes);
    nn_shape y = grid->shape;
    y.dim[axes + 1] = nn_last_dim(x);
    s->units = nn_span(&y, 0, axes + 1);
    return nn_set_output(s, 0, y);
}

static nn_real coordinate_of(const nn_call *c, nn_real normalized, size_t cells)
{
    nn_real shifted = nn_add(c->math, normalized, nn_exact(1));
    if (c->params->spatial.grid_sample.aligns_corners)
        return nn_mul(c->math, shifted, nn_exact(((double)cells - 1) / 2));
    return nn_sub(c->math, nn_mul(c->math, shifted, nn_exact((double)cells / 2)), nn_exact(0.5));
}

static nn_status run_grid_sample(const nn_call *c, size_t begin, size_t end)
{
    const nn_tensor *x = c->in[0], *grid = c->in[1];
    int axes = x->shape.rank - 2;
    size_t channels = nn_last_dim(x), positions = nn_span(&grid->shape, 1, axes + 1);
    for (size_t p = begin; p < end; p++) {
        nn_neighbours along[MOST_SAMPLED_AXES];
        for (int d = 0; d < axes; d++) {
            nn_real given = nn_real_at(grid, (p + 1) * (size_t)axes - 1 - (size_t)d);
            along[d] = nn_neighbours_of(c->math, &c->params->spatial.grid_sample, &x->shape, 1 + d,
                                        coordinate_of(c, given, x->shape.dim[1 + d]));
        }
        size_t item = p / positions * nn_span(&x->shape, 1, x->shape.rank);
        for (size_t k = 0; k < channels; k++)
            nn_store_real(c->math, c->out[0], p * channels + k,
                          nn_interpolate(c->math, x, item + k, along, axes));
    }
    return NN_OK;
}

const nn_op nn_op_grid_sample = {
    .name = "GRID_SAMPLE",
    .inputs = {2, 2},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_grid_sample,
    .run = run_grid_sample,
};

static nn_status prepare_affine_grid(nn_setup *s)
{
    nn_shape size;
    NN_TRY(nn_require_same_type(s, s->in[0], s->out[0]));
    NN_TRY(nn_read_shape(s, s->in[1], &size));
    NN_REQUIRE(s, size.rank >= 3, "the size %s has no spatial axes", nn_shape_text(&size).text);
    size_t axes = (size_t)size.rank - 2;
    NN_TRY(nn_require_shape(s, s->in[0], NN_SHAPE(size.dim[0], axes, axes + 1), "theta"));
    nn_shape y = size;
    for (size_t d = 1; d <= axes; d++)
        y.dim[d] = size.dim[d + 1];
    y.dim[axes + 1] = axes;
    return nn_set_output(s, 0, y);
}

static nn_real affine_grid_at(const nn_call *c, size_t i)
{
    const nn_shape *y = &c->out[0]->shape;
    size_t axes = nn_last_dim(c->out[0]), rest = i / axes;
    size_t row = (i / nn_span(y, 1, y->rank) * axes + i % axes) * (axes + 1);
    nn_sum sum;
    nn_sum_start(&sum, c->math);
    for (size_t k = 0; k < axes; k++) {
        size_t cells = y->dim[axes - k];
        double span = (double)cells - c->params->spatial.grid_sample.aligns_corners;
        double at = span > 0 ? (2 * (double)(rest % cells) + 1 - (double)cells) / span : -1;
        /* Back ends step there from -1, by a rounded step. */
        nn_sum_mac(&sum, nn_real_at(c->in[0], row + k), nn_widen(c->math, nn_exact(at), 4, 2));
        rest /= cells;
    }
    nn_sum_add(&sum, nn_real_at(c->in[0], row + axes));
    return nn_sum_total(&sum);
}

const nn_op nn_op_affine_grid = {
    .name = "AFFINE_GRID",
    .inputs = {2, 2},
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_affine_grid,
    .real_at = affine_grid_at,
};
