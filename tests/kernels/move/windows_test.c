/* Windows whose corners come from data, and operations that set values apart. The expected values
 * are worked out from StableHLO's and TensorFlow's definitions. */
#include "tests/harness.h"

#define GRID F32(SHAPE(3, 3), 1, 2, 3, 4, 5, 6, 7, 8, 0)

Test(dynamic_update_slice, the_corner_moves_until_the_update_fits)
{
    nn_case c = {&nn_op_dynamic_update_slice, .in = {GRID, F32(SHAPE(1, 2), 9, 10), INTS(-4, 2)}};
    expect_in_every_type(c, F32(SHAPE(3, 3), 1, 9, 10, 4, 5, 6, 7, 8, 0));
    c.in[1] = F32(SHAPE(1, 4), 1, 1, 1, 1);
    expect_error(c, "does not fit");
}

Test(gather_windows, a_window_stays_inside)
{
    /* Corners are (column, row). Each window is 1 x 2, and runs along the result's first axis. */
    nn_case c = {&nn_op_gather_windows,
                 .params = {.axis = 1, .move = {.window_axes = 1, .flat_axes = 1}},
                 .in = {GRID, I32(SHAPE(2, 2), 0, 1, 5, 2), INTS(1, 0), INTS(1, 2)}};
    expect_in_every_type(c, F32(SHAPE(2, 2), 4, 8, 5, 0));
    c.params.move.window_axes = 3;
    expect_error(c, "do not suit");
    c.in[2] = INTS(1, 2);
    expect_error(c, "no axis 2");
}

Test(scatter_windows, what_falls_outside_is_dropped)
{
    nn_case c = {
        &nn_op_scatter_windows, .params = {.axis = 1, .move.window_axes = 2},
        .in = {F32(SHAPE(4), 1, 0, 0, 2), INTS(3, 2), INTS(0), F32(SHAPE(2, 2), 5, 6, 7, 8)}};
    expect_in_every_type(c, F32(SHAPE(4), 1, 0, 7, 8));
    c.op = &nn_op_scatter_windows_reducing;
    expect_in_every_type(c, F32(SHAPE(4), 1, 0, 7, 15));
    c.in[1] = I64(SHAPE(2), -0x1p63, 0x1p62);
    expect_output(c, "litert", c.in[0]);
}

Test(scatter_reducing, a_sum_of_booleans_is_their_or)
{
    nn_tensor x = BOOLS(SHAPE(3), 1, 0, 0), updates = BOOLS(SHAPE(2), 1, 1);
    nn_case c = {&nn_op_scatter_elements_reducing, .in = {x, INTS(0, 1), updates}};
    expect_output(c, "litert", BOOLS(SHAPE(3), 1, 1, 0));
    c = (nn_case){&nn_op_scatter_nd_reducing, .in = {x, I32(SHAPE(2, 1), 0, 1), updates}};
    expect_output(c, "litert", BOOLS(SHAPE(3), 1, 1, 0));
}

Test(dilate, puts_the_value_between_neighbours)
{
    nn_case c = {&nn_op_dilate, .in = {F32(SHAPE(1, 3), 1, 0, 3), INTS(5, 2), F32(SCALAR, 9)}};
    expect_in_every_type(c, F32(SHAPE(1, 5), 1, 9, 0, 9, 3));
    c.in[1] = INTS(1, 0);
    expect_error(c, "is 0");
}

Test(matrix_diag, makes_or_replaces_a_diagonal)
{
    nn_case c = {&nn_op_matrix_diag, .in = {F32(SHAPE(2, 2), 1, 2, 3, 4)}};
    expect_in_every_type(c, F32(SHAPE(2, 2, 2), 1, 0, 0, 2, 3, 0, 0, 4));
    c = (nn_case){&nn_op_matrix_set_diag,
                  .in = {F32(SHAPE(3, 2), 1, 2, 3, 4, 5, 6), F32(SHAPE(2), 0, 9)}};
    expect_in_every_type(c, F32(SHAPE(3, 2), 0, 2, 3, 9, 5, 6));
}

Test(one_hot, an_index_out_of_range_is_all_off)
{
    nn_case c = {&nn_op_one_hot,
                 .in = {INTS(1, -1, 0), I32(SCALAR, 2), F32(SCALAR, 5), F32(SCALAR, 0)}};
    expect_in_every_type(c, F32(SHAPE(2, 3), 0, 0, 5, 5, 0, 0));
    c.params.axis = -1;
    expect_output(c, "litert", F32(SHAPE(3, 2), 0, 5, 0, 0, 5, 0));
}

Test(reverse_sequence, takes_any_two_axes)
{
    nn_case c = {&nn_op_reverse_sequence, .params.axis = 2,
                 .in = {F32(SHAPE(2, 1, 3), 1, 2, 3, 4, 5, 6), INTS(2, 3), INTS(0)}};
    expect_output(c, "litert", F32(SHAPE(2, 1, 3), 2, 1, 3, 6, 5, 4));
}

Test(broadcast_args, aligns_the_last_axes)
{
    nn_case c = {&nn_op_broadcast_args, .in = {F32(SHAPE(3), 4, 1, 3), F32(SHAPE(2), 5, 1)}};
    expect_in_every_type(c, F32(SHAPE(3), 4, 5, 3));
}

Test(range, may_count_in_float32)
{
    nn_case c = {&nn_op_range, .params.move.counts_in_float32 = true,
                 .in = {F32(SCALAR, 0), F32(SCALAR, 0.3), F32(SCALAR, 0.1)}};
    expect_output(c, "litert", F32(SHAPE(3), 0, 0.1, 0.2));
}
