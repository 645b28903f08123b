#include "tests/harness.h"

#define AS_LAYER .weights = NN_BIT(1), .bias = NN_BIT(2)
#define NINE F32(SHAPE(1, 3, 3, 1), 1, 2, 3, 4, 5, 6, 7, 8, 9)

Test(conv_2d, in_every_type)
{
    nn_case c = {&nn_op_conv_2d,
                 .in = {NINE, F32(SHAPE(2, 2, 2, 1), 1, 0, 0, 1, 0, 1, -2, 0), F32(SHAPE(2), 1, 3)},
                 AS_LAYER};
    expect_in_every_type(c, F32(SHAPE(1, 2, 2, 2), 7, -3, 9, -4, 13, -6, 15, -7));
    c.params.activation = NN_ACTIVATION_RELU6;
    expect_in_every_type(c, F32(SHAPE(1, 2, 2, 2), 6, 0, 6, 0, 6, 0, 6, 0));
}

Test(conv_2d, same_padding_puts_the_odd_cell_on_its_side)
{
    nn_case c = {&nn_op_conv_2d, .params.window.padding = NN_PADDING_SAME,
                 .in = {F32(SHAPE(1, 1, 3, 1), 1, 2, 3), F32(SHAPE(1, 1, 2, 1), 1, 2)}, AS_LAYER};
    expect_in_every_type(c, F32(SHAPE(1, 1, 3, 1), 5, 8, 3));
    c.params.window.padding = NN_PADDING_SAME_LOWER;
    expect_in_every_type(c, F32(SHAPE(1, 1, 3, 1), 2, 5, 8));
}

Test(conv_2d, dilates_and_strides_over_explicit_padding)
{
    nn_window_axis axis = {.stride = 2, .dilation = 2, .before = 2};
    nn_case c = {&nn_op_conv_2d, .params.window = {.rows = axis, .columns = axis},
                 .in = {NINE, F32(SHAPE(1, 2, 2, 1), 1000, 100, 10, 1)}};
    expect_output(c, "litert", F32(SHAPE(1, 2, 2, 1), 1, 13, 107, 1379));
}

Test(conv_2d, groups_follow_from_the_filter)
{
    nn_case c = {&nn_op_conv_2d,
                 .in = {F32(SHAPE(1, 1, 1, 4), 1, 2, 3, 4), F32(SHAPE(2, 1, 1, 2), 10, 1, 10, 1)}};
    expect_output(c, "litert", F32(SHAPE(1, 1, 1, 2), 12, 34));
    c.params.linear.groups = 1;
    expect_error(c, "the input has 4 channels, but the filter takes 1 x 2");
}

Test(conv_2d, profile_orders_the_sum)
{
    /* By tap, 1e8 swallows the first 1. By channel, it is cancelled before either arrives. */
    nn_case c = {&nn_op_conv_2d, .in = {F32(SHAPE(1, 1, 2, 2), 1e8, 1, -1e8, 1),
                                        filled(NN_F32, SHAPE(1, 1, 2, 2), 1)}};
    expect_output(c, "litert", F32(SHAPE(1, 1, 1, 1), 1));
    nn_profile *profile = test_profile("litert");
    profile->order.channels_outermost = true;
    expect_under(c, profile, 0, OUTPUTS(F32(SHAPE(1, 1, 1, 1), 2)));
}

Test(conv_2d, padding_takes_up_lanes)
{
    /* In pairs, (pad + 1) + (1e8 - 1e8) is 1, while (1 + 1e8) - 1e8 is 0. */
    nn_case c = {
        &nn_op_conv_2d, .params.window.columns.before = 1,
        .in = {F32(SHAPE(1, 1, 3, 1), 1, 1e8, -1e8), filled(NN_F32, SHAPE(1, 1, 4, 1), 1)}};
    nn_profile *profile = test_profile("litert");
    profile->order.lanes = 2;
    expect_under(c, profile, 0, OUTPUTS(F32(SHAPE(1, 1, 1, 1), 1)));
    c.op = &nn_op_depthwise_conv_2d;
    expect_under(c, profile, 0, OUTPUTS(F32(SHAPE(1, 1, 1, 1), 1)));
}

Test(conv_2d, each_channel_has_its_scale_and_the_bias_scale_plays_no_part)
{
    nn_case c = {&nn_op_conv_2d,
                 .in = {I8(SHAPE(1, 1, 1, 1), QUANT(1, 2), 10),
                        I8(SHAPE(3, 1, 1, 1), PER_CHANNEL(0, 0.5, 2, 0), 1, 1, 1),
                        TENSOR(NN_I32, SHAPE(3), QUANT(1000, 0), 4, 4, 4)},
                 .out_quant = QUANT(1, -1)};
    expect_output(c, "litert", I8(SHAPE(1, 1, 1, 3), c.out_quant, 5, 23, -1));
    cr_expect(shadow_at(c, "litert", 1).value == 24);
}

Test(conv_2d, dialects_round_their_own_way)
{
    /* The real results are 1.25, -1.5 and 2.5. */
    nn_case c = {&nn_op_conv_2d, .in = {I8(SHAPE(1, 1, 3, 1), QUANT(0.5F, 0), 5, -6, 10),
                                        I8(SHAPE(1, 1, 1, 1), QUANT(0.5F, 0), 1)}};
    expect_output(c, "litert", I8(SHAPE(1, 1, 3, 1), QUANT(1, 0), 2, -2, 3));
    expect_output(c, "litert-optimized", I8(SHAPE(1, 1, 3, 1), QUANT(1, 0), 2, -1, 3));
    expect_output(c, "single-rounding", I8(SHAPE(1, 1, 3, 1), QUANT(1, 0), 1, -1, 3));
    expect_output(c, "xnnpack", I8(SHAPE(1, 1, 3, 1), QUANT(1, 0), 1, -2, 2));
}

Test(conv_2d, the_bias_type_picks_the_16_bit_arithmetic)
{
    /* The real results are 1.25 and -1.5. */
    nn_case c = {&nn_op_conv_2d,
                 .in = {I16(SHAPE(1, 1, 2, 1), QUANT(0.5F, 0), 5, -6),
                        I8(SHAPE(1, 1, 1, 1), QUANT(0.5F, 0), 1), I64(SHAPE(1), 0)}};
    expect_output(c, "litert", I16(SHAPE(1, 1, 2, 1), QUANT(1, 0), 1, -1));
    c.in[2] = I32(SHAPE(1), 0);
    expect_output(c, "litert", I16(SHAPE(1, 1, 2, 1), QUANT(1, 0), 2, -2));
    expect_output(c, "xnnpack", I16(SHAPE(1, 1, 2, 1), QUANT(1, 0), 2, -1));
}

Test(conv_2d, refuses_what_does_not_fit)
{
    nn_case c = {&nn_op_conv_2d, .in = {NINE, filled(NN_F32, SHAPE(1, 4, 1, 1), 1)}};
    expect_error(c, "a window of 4 cells does not fit into 3");
    c.in[1] = filled(NN_F32, SHAPE(1, 1, 1, 2), 1);
    expect_error(c, "the input has 1 channels, but the filter takes 2");
    c.in[1] = filled(NN_F32, SHAPE(1, 1, 1), 1);
    expect_error(c, "the filter has rank 3");
    c.in[1] = filled(NN_F32, SHAPE(1, 1, 1, 1), 1);
    c.params.window.rows.stride = -1;
    expect_error(c, "the stride -1 is negative");
    c.params.window.rows = (nn_window_axis){.before = INT32_MAX, .after = INT32_MAX};
    expect_error(c, "is too large");
    c.params.window.rows = (nn_window_axis){0};
    c.in[2] = F32(SHAPE(2), 0, 0);
    expect_error(c, "2 biases for 1 output channels");
}

Test(depthwise_conv_2d, in_every_type)
{
    nn_case c = {&nn_op_depthwise_conv_2d,
                 .in = {F32(SHAPE(1, 1, 2, 2), 1, 2, 3, 4),
                        F32(SHAPE(1, 1, 2, 4), 1, 2, 1, -1, 1, 0, 2, -1),
                        F32(SHAPE(4), 0, 1, 2, 3)},
                 AS_LAYER};
    expect_in_every_type(c, F32(SHAPE(1, 1, 1, 4), 4, 3, 12, -3));
    c.params.linear.depth_multiplier = 3;
    expect_error(c, "the filter has 4 channels, not 3 for each of the input's 2");
}

Test(depthwise_conv_2d, optimized_kernel_rounds_leftover_channels_as_the_reference)
{
    nn_case c = {&nn_op_depthwise_conv_2d,
                 .in = {I8(SHAPE(1, 1, 1, 1), QUANT(0.5F, 0), -6), /* -1.5 in every channel */
                        I8(SHAPE(1, 1, 1, 9), QUANT(0.5F, 0), 1, 1, 1, 1, 1, 1, 1, 1, 1)}};
    expect_output(c, "litert-optimized",
                  I8(SHAPE(1, 1, 1, 9), QUANT(1, 0), -1, -1, -1, -1, -1, -1, -1, -1, -2));
}

Test(transpose_conv_2d, in_every_type)
{
    nn_case c = {
        &nn_op_transpose_conv_2d, .params.window.columns.stride = 2,
        .in = {F32(SHAPE(1, 1, 2, 1), 1, 2), F32(SHAPE(1, 1, 3, 1), 1, 2, 3), F32(SHAPE(1), 1)},
        AS_LAYER};
    expect_in_every_type(c, F32(SHAPE(1, 1, 5, 1), 2, 3, 6, 5, 7));
}

Test(transpose_conv_2d, the_output_shape_fixes_same_padding)
{
    nn_case c = {&nn_op_transpose_conv_2d, .params.window = {NN_PADDING_SAME, .columns.stride = 2},
                 .in = {F32(SHAPE(1, 1, 2, 1), 1, 2), F32(SHAPE(1, 1, 3, 1), 1, 2, 3), OMITTED,
                        INTS(1, 1, 4, 1)}};
    expect_output(c, "litert", F32(SHAPE(1, 1, 4, 1), 1, 2, 5, 4));
    c.in[3] = INTS(1, 1, 3, 1);
    expect_output(c, "litert", F32(SHAPE(1, 1, 3, 1), 2, 5, 4));
    c.in[3] = INTS(1, 1, -3, 1);
    expect_error(c, "the output would have -3 cells");
}

Test(transpose_conv_2d, dilates_groups_and_extends)
{
    nn_case c = {&nn_op_transpose_conv_2d, .params.window.columns = {.dilation = 2, .after = -1},
                 .in = {F32(SHAPE(1, 1, 1, 2), 1, 10), F32(SHAPE(2, 1, 2, 1), 1, 2, 3, 4)}};
    expect_output(c, "litert", F32(SHAPE(1, 1, 4, 2), 1, 30, 0, 0, 2, 40, 0, 0));
}

Test(transpose_conv_2d, optimized_uint8_kernel_rounds_leftover_values_as_the_reference)
{
    nn_tensor x = filled(NN_U8, SHAPE(1, 1, 17, 1), 4), y = filled(NN_U8, x.shape, 9);
    x.quant = QUANT(0.5F, 10); /* -1.5 everywhere */
    y.quant = QUANT(1, 10);
    ((uint8_t *)y.data)[16] = 8;
    nn_case c = {&nn_op_transpose_conv_2d, .in = {x, U8(SHAPE(1, 1, 1, 1), QUANT(0.5F, 0), 1)}};
    expect_output(c, "litert-optimized", y);
}

Test(transpose_conv_2d, xnnpack_leaves_same_padding_with_gaps_to_the_builtin_kernel)
{
    nn_case c = {&nn_op_transpose_conv_2d, .params.window.columns.stride = 2, /* 1.25 */
                 .in = {I8(SHAPE(1, 1, 1, 1), QUANT(0.5F, 0), 5),
                        I8(SHAPE(1, 1, 1, 1), QUANT(0.5F, 0), 1), OMITTED, INTS(1, 1, 1, 1)}};
    expect_output(c, "xnnpack", I8(SHAPE(1, 1, 1, 1), QUANT(1, 0), 1));
    c.params.window.padding = NN_PADDING_SAME;
    expect_output(c, "xnnpack", I8(SHAPE(1, 1, 1, 1), QUANT(1, 0), 2));
}

Test(conv_2d, grouped_ones_have_no_optimized_kernel)
{
    nn_case c = {&nn_op_conv_2d, /* -1.5 */
                 .in = {I8(SHAPE(1, 1, 1, 2), QUANT(0.5F, 0), -6, -6),
                        I8(SHAPE(2, 1, 1, 1), QUANT(0.5F, 0), 1, 1)}};
    expect_output(c, "litert-optimized", I8(SHAPE(1, 1, 1, 2), QUANT(1, 0), -2, -2));
}
