#include "tests/harness.h"

Test(int_quant, clamps_rounds_and_scales_back)
{
    nn_case c = {&nn_op_int_quant, .in = {F32(SHAPE(5), 0.25, 0.75, -1.25, 9, -9), F32(SCALAR, 0.5),
                                          F32(SCALAR, 0), F32(SCALAR, 3)}};
    c.params.quantizer.rounding = NN_STEPS_TIES_EVEN;
    expect_in_every_type(c, F32(SHAPE(5), 0, 1, -1, 1.5, -2));
    cr_expect(shadow_at(c, "onnx", 0).error < 1e-6, "a power of two leaves no doubt about a tie");

    c.params.quantizer = (nn_quantizer_params){.rounding = NN_STEPS_CEILING, true, true};
    c.in[2] = F32(SCALAR, 2);
    expect_output(c, "onnx", F32(SHAPE(5), 0.5, 1, -1, 2, -1));
    c.in[1] = F32(SHAPE(2), 1, 2);
    expect_error(c, "broadcast");
}

Test(bipolar_quant, takes_zero_for_positive)
{
    nn_case c = {&nn_op_bipolar_quant,
                 .in = {F32(SHAPE(2, 2), 0, -3, 0.25, -0.25), F32(SHAPE(2, 1), 0.5, 2)}};
    expect_in_every_type(c, F32(SHAPE(2, 2), 0.5, -0.5, 2, -2));
}

Test(int_trunc, drops_the_lowest_bits)
{
    nn_case c = {&nn_op_int_trunc, .in = {F32(SHAPE(3), 3.5, -0.5, 20), F32(SCALAR, 0.5),
                                          F32(SCALAR, 0), F32(SCALAR, 6), F32(SCALAR, 4)}};
    expect_in_every_type(c, F32(SHAPE(3), 0.5, -0.5, 5));
    c.in[5] = F32(SCALAR, 2);
    expect_output(c, "onnx", F32(SHAPE(3), 2, -2, 14));
}
