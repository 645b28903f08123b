#include "tests/harness.h"

Test(fully_connected, in_every_type)
{
    nn_case c = {&nn_op_fully_connected,
                 .in = {F32(SHAPE(1, 2, 2), 1, 2, 3, 4), F32(SHAPE(3, 2), 1, 0, 1, 1, -2, 1),
                        F32(SHAPE(3), 0.5, 0, 1)},
                 .weights = NN_BIT(1), .bias = NN_BIT(2)};
    expect_in_every_type(c, F32(SHAPE(2, 3), 1.5, 3, 1, 3.5, 7, -1));
    c.params.keep_dims = true;
    expect_in_every_type(c, F32(SHAPE(1, 2, 3), 1.5, 3, 1, 3.5, 7, -1));
}

Test(fully_connected, profile_decides_the_rounding)
{
    nn_case c = {
        &nn_op_fully_connected, /* 1.25 and -1.5 */
        .in = {I8(SHAPE(2, 1), QUANT(0.5F, -3), 2, -9), I8(SHAPE(1, 1), QUANT(0.5F, 0), 1)}};
    expect_output(c, "litert", I8(SHAPE(2, 1), QUANT(1, 0), 1, -2));
    expect_output(c, "tflite-2.19", I8(SHAPE(2, 1), QUANT(1, 0), 2, -2));
    expect_output(c, "single-rounding", I8(SHAPE(2, 1), QUANT(1, 0), 1, -1));
}

Test(fully_connected, fma_rounds_each_step_once)
{
    /* The second product is 1 + 2^-11 + 2^-24, whose last term float32 lacks. */
    nn_case c = {&nn_op_fully_connected,
                 .in = {F32(SHAPE(1, 2), -1, 1 + 0x1p-12), F32(SHAPE(1, 2), 1, 1 + 0x1p-12)}};
    expect_output(c, "litert", F32(SHAPE(1, 1), 0x1p-11));
    expect_output(c, "fma", F32(SHAPE(1, 1), 0x1p-11 + 0x1p-24));
}

Test(fully_connected, bf16_accumulator_stalls_at_256)
{
    nn_tensor ones = filled(NN_BF16, SHAPE(1, 512), 1);
    nn_case c = {&nn_op_fully_connected, .in = {ones, ones}};
    expect_output(c, "litert", filled(NN_BF16, SHAPE(1, 1), 512));
    expect_output(c, "fpga-bf16", filled(NN_BF16, SHAPE(1, 1), 256));
}

Test(fully_connected, shadow_covers_cancellation)
{
    nn_case c = {&nn_op_fully_connected,
                 .in = {F32(SHAPE(1, 3), 1e8, 1, -1e8), F32(SHAPE(1, 3), 1, 1, 1)}};
    expect_output(c, "litert", F32(SHAPE(1, 1), 0));
    nn_real truth = shadow_at(c, "litert", 0);
    cr_expect(truth.value == 1 && truth.error >= 1);
}

Test(fully_connected, a_zero_weight_scale_gives_the_zero_point)
{
    nn_case c = {&nn_op_fully_connected,
                 .in = {I8(SHAPE(1, 1), QUANT(1, 0), 5), I8(SHAPE(1, 1), PLAIN, 3)}};
    c.in[1].quant.has_zero_scale = true;
    expect_output(c, "litert", I8(SHAPE(1, 1), QUANT(1, 7), 7));
}

Test(fully_connected, scales_along_the_depth_are_computed_in_reals)
{
    nn_case c = {&nn_op_fully_connected,
                 .in = {I8(SHAPE(1, 2), QUANT(1, 0), 1, 1),
                        I8(SHAPE(2, 2), PER_CHANNEL(1, 1, 10), 1, 2, 3, 4)}};
    expect_output(c, "litert", I8(SHAPE(1, 2), QUANT(1, 0), 21, 43));
}

Test(fully_connected, refuses_ragged_input)
{
    nn_case c = {&nn_op_fully_connected, .in = {F32(SHAPE(3), 1, 2, 3), F32(SHAPE(1, 2), 1, 1)}};
    expect_error(c, "3 inputs do not form rows of 2");
    c.in[0] = F32(SHAPE(4), 1, 2, 3, 4);
    c.params.keep_dims = true;
    expect_error(c, "the input is [4], but the weights take rows of 2");
}

Test(batch_matmul, in_every_type)
{
    nn_case c = {&nn_op_batch_matmul,
                 .in = {F32(SHAPE(2, 1, 2), 1, 2, 3, 4), F32(SHAPE(2, 3), 1, 0, -1, 1, 2, 1)}};
    expect_in_every_type(c, F32(SHAPE(2, 1, 3), 3, 4, 1, 7, 8, 1));
}

Test(batch_matmul, transposes_either_operand)
{
    nn_case c = {&nn_op_batch_matmul, .params.linear.transpose_x = true,
                 .in = {F32(SHAPE(2, 2), 1, 2, 3, 4), F32(SHAPE(2, 2), 1, 10, 100, 1000)}};
    expect_output(c, "litert", F32(SHAPE(2, 2), 301, 3010, 402, 4020));
    c.params.linear.transpose_w = true;
    expect_output(c, "litert", F32(SHAPE(2, 2), 31, 3100, 42, 4200));
}

Test(batch_matmul, broadcasts_both_ways)
{
    nn_case c = {&nn_op_batch_matmul,
                 .in = {F32(SHAPE(2, 1, 1, 1), 1, 2), F32(SHAPE(3, 1, 1), 1, 10, 100)}};
    expect_output(c, "litert", F32(SHAPE(2, 3, 1, 1), 1, 10, 100, 2, 20, 200));
    c.in[0] = F32(SHAPE(2, 1, 1), 1, 2);
    expect_error(c, "do not broadcast");
    c.in[0] = F32(SHAPE(1, 2), 1, 2);
    expect_error(c, "rows of 2 cannot multiply columns of 1");
}

Test(batch_matmul, a_plain_int32_output_gets_the_sums)
{
    nn_case c = {&nn_op_batch_matmul, .in = {U8(SHAPE(1, 2), QUANT(0.5F, 5), 255, 0),
                                             I8(SHAPE(2, 1), QUANT(0.5F, 0), 100, 3)}};
    expect_output(c, "litert", I32(SHAPE(1, 1), 24985));
}

Test(batch_matmul, xnnpack_leaves_asymmetric_weights_to_the_builtin_kernel)
{
    nn_case c = {&nn_op_batch_matmul, /* 1.25 */
                 .in = {I8(SHAPE(1, 1), QUANT(0.5F, 0), 5), I8(SHAPE(1, 1), QUANT(0.5F, 0), 1)}};
    expect_output(c, "xnnpack", I8(SHAPE(1, 1), QUANT(1, 0), 1));
    c.in[1] = I8(SHAPE(1, 1), QUANT(0.5F, 1), 2);
    expect_output(c, "xnnpack", I8(SHAPE(1, 1), QUANT(1, 0), 2));
}
