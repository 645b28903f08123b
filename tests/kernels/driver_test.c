#include "tests/harness.h"

Test(driver, refuses_arithmetic_on_the_upper_half_of_uint64)
{
    nn_tensor huge = filled(NN_U64, SHAPE(1), 0);
    *(uint64_t *)huge.data = UINT64_C(1) << 63;
    expect_error(((nn_case){&nn_op_add, .in = {huge, huge}}), "a uint64 of 2^63 or more");
}

Test(driver, refuses_a_result_in_the_upper_half_of_uint64)
{
    nn_tensor large = filled(NN_U64, SHAPE(1), 0x1p62), one = filled(NN_U64, SHAPE(1), 1);
    nn_tensor zero = filled(NN_U64, SHAPE(1), 0);
    const char *refusal = "output 0 is a uint64 of 2^63 - 1 or more";
    expect_error(((nn_case){&nn_op_add, .in = {large, large}}), refusal);
    expect_error(((nn_case){&nn_op_sub, .in = {zero, one}}), refusal);
    expect_error_with(((nn_case){&nn_op_cast, .in = {filled(NN_F32, SHAPE(1), 0x1p63)}}), refusal,
                      zero);
}
