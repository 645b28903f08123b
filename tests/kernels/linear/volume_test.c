/* Convolutions on three axes, and determinants. The expected values are worked out. */
#include "tests/harness.h"

#define OPERANDS .weights = 1 << 1, .bias = 1 << 2, .out_step = 0.5f

Test(conv_3d, each_axis_has_its_own_stride_dilation_and_padding)
{
    /* Planes of 1 2 / 3 4, 0 1 / 1 0 and 2 2 / -1 -1. The filter adds two planes that are 2 apart,
     * the second doubled, and the only row that it reads after the padding is the lower. */
    nn_case c = {&nn_op_conv_3d, OPERANDS,
                 .params.window = {.planes.dilation = 2, .rows = {.stride = 2, .before = 1}},
                 .in = {F32(SHAPE(1, 3, 2, 2, 1), 1, 2, 3, 4, 0, 1, 1, 0, 2, 2, -1, -1),
                        F32(SHAPE(1, 2, 1, 1, 1), 1, 2), F32(SHAPE(1), 0.5)}};
    expect_in_every_type(c, F32(SHAPE(1, 1, 2, 2, 1), 0.5, 0.5, 1.5, 2.5));
}

Test(conv_3d, groups_keep_to_their_channels)
{
    nn_case c = {&nn_op_conv_3d, OPERANDS,
                 .in = {F32(SHAPE(2, 1, 1, 2, 2), 1, 2, 3, 4, -1, -2, -3, -4),
                        F32(SHAPE(2, 1, 1, 2, 1), 1, 1, 2, -1)}};
    expect_in_every_type(c, F32(SHAPE(2, 1, 1, 1, 2), 4, 0, -4, 0));
    c.in[0] = F32(SHAPE(1, 1, 2, 2), 1, 2, 3, 4);
    expect_error(c, "rank 4, not 5");
}

Test(transpose_conv_3d, spreads_each_plane)
{
    nn_case c = {&nn_op_transpose_conv_3d, OPERANDS, .params.window.planes.stride = 2,
                 .in = {F32(SHAPE(1, 2, 1, 1, 1), 1, 3), F32(SHAPE(1, 3, 1, 1, 1), 1, 2, 4)}};
    expect_in_every_type(c, F32(SHAPE(1, 5, 1, 1, 1), 1, 2, 7, 6, 12));
    c.params.window.padding = NN_PADDING_SAME;
    c.in[3] = INTS(1, 3, 1, 1, 1);
    expect_output(c, "litert", F32(SHAPE(1, 3, 1, 1, 1), 2, 7, 6));
}

Test(determinant, a_swap_of_rows_changes_the_sign)
{
    nn_case c = {&nn_op_determinant,
                 .in = {F32(SHAPE(3, 2, 2), 0, 1, 2, 5, 3, 1, 1, 2, 1, 2, 2, 4)}};
    expect_in_every_type(c, F32(SHAPE(3), -2, 5, 0));
    c.in[0] = F32(SHAPE(1, 2), 1, 2);
    expect_error(c, "no square matrix");
}
