#include "tests/harness.h"

#define SQUARE .params.window = {NN_PADDING_SAME, {.size = 2}, {.size = 2}}
#define PAIRS .params.window = {.rows.size = 1, .columns = {.size = 2, .stride = 2}}

Test(average_pool_2d, padding_counts_only_on_request)
{
    nn_case c = {&nn_op_average_pool_2d, SQUARE, .in = {F32(SHAPE(1, 2, 2, 1), 1, 2, 3, 6)}};
    expect_in_every_type(c, F32(SHAPE(1, 2, 2, 1), 3, 4, 4.5, 6));
    c.params.spatial.counts_padding = true;
    expect_in_every_type(c, F32(SHAPE(1, 2, 2, 1), 3, 2, 2.25, 1.5));
}

Test(average_pool_2d, ties_go_away_from_stored_zero)
{
    nn_case c = {&nn_op_average_pool_2d, PAIRS,
                 .in = {I8(SHAPE(1, 1, 8, 1), QUANT(1, 50), -1, -2, 1, 2, 0, -1, 0, 1)}};
    expect_output(c, "litert", I8(SHAPE(1, 1, 4, 1), QUANT(1, 50), -2, 2, -1, 1));
    c.in[0] = U8(SHAPE(1, 1, 2, 1), QUANT(1, 128), 127, 126);
    expect_output(c, "litert", U8(SHAPE(1, 1, 1, 1), QUANT(1, 128), 127));
}

Test(average_pool_2d, a_last_window_may_hang_over_the_padding)
{
    nn_case c = {&nn_op_average_pool_2d, PAIRS, .in = {F32(SHAPE(1, 1, 3, 1), 1, 3, 8)}};
    expect_output(c, "litert", F32(SHAPE(1, 1, 1, 1), 2));
    c.params.window.rounds_up = c.params.spatial.counts_padding = true;
    expect_output(c, "litert", F32(SHAPE(1, 1, 2, 1), 2, 8));
    c.params.window.columns.after = 2; /* a third window would start in the padding */
    expect_output(c, "litert", F32(SHAPE(1, 1, 2, 1), 2, 4));
}

Test(average_pool_2d, a_huge_window_costs_only_its_cells)
{
    nn_case c = {&nn_op_average_pool_2d,
                 .params.window = {NN_PADDING_SAME, {.size = INT32_MAX}, {.size = INT32_MAX}},
                 .in = {U8(SHAPE(1, 1, 2, 1), QUANT(1, 200), 10, 20)}};
    expect_output(c, "litert", U8(SHAPE(1, 1, 2, 1), QUANT(1, 200), 15, 15));
    c.params.spatial.counts_padding = true;
    expect_output(c, "litert", U8(SHAPE(1, 1, 2, 1), QUANT(1, 200), 200, 200));
}

Test(max_pool_2d, padding_is_no_value)
{
    nn_case c = {&nn_op_max_pool_2d, SQUARE, .in = {F32(SHAPE(1, 2, 2, 1), -1, -2, -3, -4)}};
    expect_in_every_type(c, F32(SHAPE(1, 2, 2, 1), -1, -2, -3, -4));
    c.params.activation = NN_ACTIVATION_RELU1;
    expect_in_every_type(c, F32(SHAPE(1, 2, 2, 1), -1, -1, -1, -1));
}

Test(max_pool_2d, dilates_and_keeps_channels_apart)
{
    nn_case c = {&nn_op_max_pool_2d,
                 .params.window = {.rows = {.size = 2, .dilation = 2}, .columns.size = 1},
                 .in = {F32(SHAPE(1, 3, 1, 2), 1, 4, 9, 9, 2, 3)}};
    expect_output(c, "litert", F32(SHAPE(1, 1, 1, 2), 2, 4));
}

Test(l2_pool_2d, in_every_type)
{
    nn_case c = {&nn_op_l2_pool_2d, PAIRS, .in = {F32(SHAPE(1, 1, 4, 1), 1, -7, 2, 2)}};
    expect_in_every_type(c, F32(SHAPE(1, 1, 2, 1), 5, 2));
}

Test(max_pool_2d, refuses_what_does_not_fit)
{
    nn_case c = {&nn_op_max_pool_2d, .in = {F32(SHAPE(1, 1, 1, 1), 1)}};
    expect_error(c, "the window of 0 x 0 is empty");
    c.params.window = (nn_window){.rows.size = 1, .columns = {.size = 1, .before = -1}};
    expect_error(c, "the padding (-1, 0) is negative");
    c.in[0] = F32(SHAPE(1, 1), 1);
    expect_error(c, "the input has rank 2, not 4");
}

Test(max_pool_2d, xnnpack_rounds_the_clamp_to_even)
{
    nn_case c = {&nn_op_max_pool_2d, PAIRS, /* 6 is the code 4.5 */
                 .in = {I8(SHAPE(1, 1, 2, 1), QUANT(4, 3), 0, 100)}};
    c.params.activation = NN_ACTIVATION_RELU6;
    expect_output(c, "litert", I8(SHAPE(1, 1, 1, 1), QUANT(4, 3), 5));
    expect_output(c, "xnnpack", I8(SHAPE(1, 1, 1, 1), QUANT(4, 3), 4));
}
