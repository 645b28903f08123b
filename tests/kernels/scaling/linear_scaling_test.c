#include "tests/harness.h"

Test(quantize_linear, rounds_to_even_and_saturates)
{
    nn_case c = {&nn_op_quantize_linear,
                 .in = {F32(SHAPE(5), 1, 3, -5, 512, -512), F32(SCALAR, 2), U8(SCALAR, PLAIN, 11)}};
    for (nn_type type = NN_F32; type <= NN_F64; type++) {
        c.in[1] = TENSOR(type, SCALAR, PLAIN, 2);
        expect_output(c, "onnx", U8(SHAPE(5), PLAIN, 11, 13, 9, 255, 0));
    }
}

Test(dequantize_linear, has_a_scale_for_each_position_or_block)
{
    nn_case c = {&nn_op_dequantize_linear,
                 {.axis = 0},
                 {I8(SHAPE(2, 3), PLAIN, 1, 2, 3, 4, 5, 6), F32(SHAPE(2), 0.5, 2),
                  I8(SHAPE(2), PLAIN, 1, -1)}};
    expect_in_every_type(c, F32(SHAPE(2, 3), 0, 0.5, 1, 10, 12, 14));

    c.params = (nn_params){.axis = -1, .move.block = 2};
    expect_error(c, "the scale");
    c.in[1] = F32(SHAPE(2, 2), 1, 2, 3, 4);
    expect_error(c, "2 zero points for 4 scales");
    c.in[2] = OMITTED;
    expect_output(c, "onnx", F32(SHAPE(2, 3), 1, 2, 6, 12, 15, 24));
}
