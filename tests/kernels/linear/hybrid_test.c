/* A peak of 127 makes the symmetric step 1, and a range of 0 to 255 the asymmetric one. */
#include "tests/harness.h"

#define PICK_SECOND(shape) I8(shape, QUANT(0.5F, 0), 0, 2)

Test(hybrid, every_operation_in_every_type)
{
    nn_tensor bias = F32(SHAPE(1), 1), y = F32(SHAPE(1, 1, 1, 1), 4);
    nn_case c = {&nn_op_fully_connected_hybrid,
                 .in = {F32(SHAPE(1, 2), 127, 3), PICK_SECOND(SHAPE(1, 2)), bias}};
    expect_in_every_type(c, F32(SHAPE(1, 1), 4));
    c.op = &nn_op_batch_matmul_hybrid;
    c.in[1] = PICK_SECOND(SHAPE(2, 1));
    expect_in_every_type(c, F32(SHAPE(1, 1), 4));

    c = (nn_case){&nn_op_conv_2d_hybrid,
                  .in = {F32(SHAPE(1, 1, 1, 2), 127, 3), PICK_SECOND(SHAPE(1, 1, 1, 2)), bias}};
    expect_in_every_type(c, y);
    c.op = &nn_op_transpose_conv_2d_hybrid;
    c.in[0] = F32(SHAPE(1, 1, 1, 2), 255, 3);
    expect_in_every_type(c, y);
    c = (nn_case){&nn_op_depthwise_conv_2d_hybrid,
                  .in = {F32(SHAPE(1, 1, 2, 1), 255, 3), PICK_SECOND(SHAPE(1, 1, 2, 1)), bias}};
    expect_in_every_type(c, y);
}

Test(hybrid, each_row_has_its_own_step)
{
    nn_case c = {&nn_op_fully_connected_hybrid,
                 .in = {F32(SHAPE(3, 2), 127, 2.5, -254, 2.5, 0, 0), PICK_SECOND(SHAPE(1, 2))}};
    expect_output(c, "litert", F32(SHAPE(3, 1), 3, 2, 0));

    c = (nn_case){&nn_op_batch_matmul_hybrid, .params.linear.transpose_x = true,
                  .in = {F32(SHAPE(2, 2), 127, -254, 2.5, 2.5), PICK_SECOND(SHAPE(2, 1))}};
    expect_output(c, "litert", F32(SHAPE(2, 1), 3, 2));
}

Test(hybrid, asymmetric_inputs_use_all_255_steps)
{
    nn_case c = {&nn_op_fully_connected_hybrid, .params.linear.asymmetric_inputs = true,
                 .in = {F32(SHAPE(1, 2), 255, 1.25), PICK_SECOND(SHAPE(1, 2))}};
    expect_output(c, "litert", F32(SHAPE(1, 1), 1));
}

Test(hybrid, xnnpack_rounds_ties_to_even)
{
    nn_case c = {&nn_op_fully_connected_hybrid, .params.linear.asymmetric_inputs = true,
                 .in = {F32(SHAPE(1, 2), 255, 2.5), PICK_SECOND(SHAPE(1, 2))}};
    expect_output(c, "litert", F32(SHAPE(1, 1), 3));
    expect_output(c, "xnnpack", F32(SHAPE(1, 1), 2));
}

Test(hybrid, xnnpack_rounds_each_pixel_of_a_pointwise_convolution)
{
    nn_case c = {&nn_op_conv_2d_hybrid,
                 .in = {F32(SHAPE(1, 1, 2, 2), 255, 1.25, 510, 1.25),
                        I8(SHAPE(2, 1, 1, 2), PER_CHANNEL(0, 0.5, 1), 0, 2, 0, 0)}};
    expect_output(c, "litert", F32(SHAPE(1, 1, 2, 2), 2, 0, 2, 0));
    expect_output(c, "xnnpack", F32(SHAPE(1, 1, 2, 2), 1, 0, 2, 0));
}

Test(hybrid, shadow_allows_half_a_step_of_each_input)
{
    nn_case c = {&nn_op_fully_connected_hybrid,
                 .in = {F32(SHAPE(1, 2), 127, 2.5), PICK_SECOND(SHAPE(1, 2))}};
    nn_real truth = shadow_at(c, "litert", 0);
    cr_expect(truth.value == 2.5);
    cr_expect(truth.error >= 0.5 && truth.error < 0.501, "%g", truth.error);
}

Test(hybrid, refuses_float_weights)
{
    nn_case c = {&nn_op_fully_connected_hybrid, .in = {F32(SHAPE(1, 1), 1), F32(SHAPE(1, 1), 1)}};
    expect_error(c, "the weight tensor cannot have type float32");
}
