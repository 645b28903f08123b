#include "tests/harness.h"

static void expect_bits(const nn_op *op, double first, double second)
{
    for (nn_type type = NN_I8; type <= NN_U64; type++) {
        nn_case c = {op, .in = {TENSOR(type, SHAPE(2), PLAIN, 13, 22), filled(type, SCALAR, 2)}};
        expect_output(c, "litert", TENSOR(type, SHAPE(2), PLAIN, first, second));
    }
}

Test(bitwise, each_in_every_type)
{
    expect_bits(&nn_op_bitwise_and, 0, 2);
    expect_bits(&nn_op_bitwise_or, 15, 22);
    expect_bits(&nn_op_bitwise_xor, 15, 20);
    expect_bits(&nn_op_left_shift, 52, 88);
    expect_bits(&nn_op_right_shift, 3, 5);
}

Test(bitwise, bits_fall_off_either_end)
{
    nn_case c = {&nn_op_left_shift,
                 .in = {U8(SHAPE(3), PLAIN, 129, 1, 1), U8(SHAPE(3), PLAIN, 1, 8, 200)}};
    expect_output(c, "litert", U8(SHAPE(3), PLAIN, 2, 0, 0));
    c = (nn_case){&nn_op_right_shift, .in = {INTS(-5, -5, 5), INTS(1, 99, -1)}};
    expect_output(c, "litert", INTS(-3, -1, 0));
}

Test(bitwise, refuses_scales)
{
    nn_tensor x = I8(SHAPE(1), QUANT(0.5F, 0), 1);
    expect_error((nn_case){&nn_op_bitwise_or, .in = {x, x}}, "without a scale");
}

Test(truncate_mod, has_the_sign_of_the_dividend)
{
    nn_case c = {&nn_op_truncate_mod, .in = {F32(SHAPE(2), 7, 2), F32(SCALAR, 3)}};
    expect_in_every_type(c, F32(SHAPE(2), 1, 2));
    c = (nn_case){c.op, .in = {F32(SHAPE(3), -7, 7, -7), F32(SHAPE(3), 3, -3, -3)}};
    expect_in_types(c, NN_FLOATS | NN_BIT(NN_I32), F32(SHAPE(3), -1, 1, -1));
}
