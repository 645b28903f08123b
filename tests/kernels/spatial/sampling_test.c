/* Operations that read between cells. The expected values are worked out. */
#include "tests/harness.h"

#include <math.h>

#define LINE F32(SHAPE(1, 4, 1), 1, 2, 4, 8)

static nn_case sampling(nn_sampling method, nn_outside outside, nn_tensor grid)
{
    return (nn_case){&nn_op_grid_sample, .params.spatial.grid_sample = {method, outside},
                     .in = {LINE, grid}};
}

Test(grid_sample, each_padding_has_its_own_values_outside)
{
    nn_tensor grid = F32(SHAPE(1, 3, 1), 0, 1, -1.75); /* the cells 1.5, 3.5 and -2 */
    nn_shape y = SHAPE(1, 3, 1);
    expect_in_every_type(sampling(NN_SAMPLE_LINEAR, NN_OUTSIDE_ZEROS, grid), F32(y, 3, 4, 0));
    expect_in_every_type(sampling(NN_SAMPLE_LINEAR, NN_OUTSIDE_BORDER, grid), F32(y, 3, 8, 1));
    expect_in_every_type(sampling(NN_SAMPLE_LINEAR, NN_OUTSIDE_REFLECTION, grid), F32(y, 3, 8, 2));
    expect_output(sampling(NN_SAMPLE_NEAREST, NN_OUTSIDE_ZEROS, grid), "litert", F32(y, 4, 0, 0));
}

Test(grid_sample, the_cubic_weighs_four_cells)
{
    expect_output(sampling(NN_SAMPLE_CUBIC, NN_OUTSIDE_ZEROS, F32(SHAPE(1, 1, 1), 0)), "litert",
                  F32(SHAPE(1, 1, 1), (19 * (2 + 4) - 3 * (1 + 8)) / 32.0));
}

Test(grid_sample, the_grid_names_the_last_axis_first)
{
    nn_case c = {&nn_op_grid_sample,
                 .params.spatial.grid_sample = {NN_SAMPLE_LINEAR, .aligns_corners = true},
                 .in = {F32(SHAPE(1, 2, 2, 1), 1, 2, 3, 4), F32(SHAPE(1, 1, 1, 2), 1, -1)}};
    expect_output(c, "litert", F32(SHAPE(1, 1, 1, 1), 2));
}

Test(grid_sample, the_bound_reaches_the_other_cell_only_at_a_tie)
{
    nn_case c = sampling(NN_SAMPLE_NEAREST, NN_OUTSIDE_ZEROS, F32(SHAPE(1, 2, 1), 0, 0.125));
    cr_expect(shadow_at(c, "litert", 0).error >= 2);
    cr_expect(shadow_at(c, "litert", 1).error < 1e-5);
}

Test(grid_sample, any_coordinate_is_safe)
{
    nn_tensor grid = F32(SHAPE(1, 3, 1), 1e30, -INFINITY, NAN);
    expect_output(sampling(NN_SAMPLE_CUBIC, NN_OUTSIDE_BORDER, grid), "litert",
                  F32(SHAPE(1, 3, 1), 8, 1, NAN));
    cr_expect(
        isinf(shadow_at(sampling(NN_SAMPLE_CUBIC, NN_OUTSIDE_REFLECTION, F32(SHAPE(1, 1, 1), 1e12)),
                        "litert", 0)
                  .error));
}

Test(affine_grid, maps_the_centres_or_the_corners)
{
    nn_case c = {&nn_op_affine_grid,
                 .in = {F32(SHAPE(1, 2, 3), 2, 0, 1, 1, 3, 0), I64(SHAPE(4), 1, 7, 1, 2)}};
    expect_in_every_type(c, F32(SHAPE(1, 1, 2, 2), 0, -0.5, 2, 0.5));
    c.params.spatial.grid_sample.aligns_corners = true;
    expect_output(c, "litert", F32(SHAPE(1, 1, 2, 2), -1, -4, 3, -2));
}

Test(deform_conv, each_tap_has_an_offset_and_a_mask)
{
    /* Position 0 reads the cells 0.5 and 3, and position 1 the cells -1 and 3.5. */
    nn_case c = {&nn_op_deform_conv, .params.window.columns.stride = 2,
                 .in = {LINE, F32(SHAPE(1, 2, 1), 2, 1), F32(SHAPE(1), 1),
                        F32(SHAPE(1, 2, 2), 0.5, 2, -3, 0.5)}};
    expect_in_every_type(c, F32(SHAPE(1, 2, 1), 12, 5));
    c.in[4] = F32(SHAPE(1, 2, 2), 1, 0.5, 1, 0);
    expect_in_every_type(c, F32(SHAPE(1, 2, 1), 8, 1));
    c.in[3] = F32(SHAPE(1, 2, 1), 0, 0);
    expect_error(c, "offset");
}
