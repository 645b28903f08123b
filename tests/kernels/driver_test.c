#include "tests/harness.h"

Test(driver, refuses_arithmetic_on_the_upper_half_of_uint64)
{
    nn_tensor huge = filled(NN_U64, SHAPE(1), 0);
    *(uint64_t *)huge.data = UINT64_C(1) << 63;
    expect_error(((nn_case){&nn_op_add, .in = {huge, huge}}), "a uint64 of 2^63 or more");
}
