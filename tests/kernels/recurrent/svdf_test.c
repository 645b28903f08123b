#include "tests/harness.h"

/* Two filters with a memory of 3 form one unit. The new features are 3 and -1. */
static nn_case two_filters(void)
{
    return (nn_case){&nn_op_svdf,
                     {.recurrent.rank = 2},
                     {F32(SHAPE(1, 2), 1, 2), F32(SHAPE(2, 2), 1, 1, 1, -1),
                      F32(SHAPE(2, 3), 1, 2, 0.5, -1, 1, 2), F32(SHAPE(1), 0.25),
                      F32(SHAPE(1, 6), 1, 2, 3, 4, 5, 7)},
                     .bias = 1 << 3};
}

Test(svdf, tflite_moves_the_state_before_a_step)
{
    nn_case c = two_filters(); /* 2 + 6 + 1.5, and -5 + 7 - 2 */
    expect_in_every_type(c, F32(SHAPE(1, 1), 9.75), F32(SHAPE(1, 6), 2, 3, 3, 5, 7, -1));
}

Test(svdf, nnapi_moves_it_after)
{
    nn_case c = two_filters(); /* 1 + 4 + 1.5, and -4 + 5 - 2 */
    c.params.recurrent.shifts_last = true;
    expect_in_every_type(c, F32(SHAPE(1, 1), 5.75), F32(SHAPE(1, 6), 2, 3, 0, 5, -1, 0));
}

Test(svdf, the_integer_feature_saturates_and_the_sum_wraps)
{
    nn_quant unit = QUANT(1, 0), coarse = QUANT(0x1p24F, 0);
    nn_case c = {&nn_op_svdf,
                 {.recurrent.rank = 1},
                 {I8(SHAPE(1, 1), unit, 100), I8(SHAPE(1, 1), QUANT(100, 0), 100),
                  I16(SHAPE(1, 3), unit, 32767, 32767, 32767), OMITTED,
                  I16(SHAPE(1, 3), unit, 0, 32767, 32767)}};
    /* 3 * 32767^2 - 2^32 is -64.01 * 2^24 */
    expect_output(c, "litert", I8(SHAPE(1, 1), coarse, -64),
                  I16(SHAPE(1, 3), unit, 32767, 32767, 32767));
}

Test(svdf, refuses_operands_that_do_not_fit)
{
    nn_case c = two_filters();
    c.in[4] = F32(SHAPE(1, 2), 1, 2);
    expect_error(c, "the state has shape [1,2], not [1,6]");
    c.params.recurrent.rank = 3;
    expect_error(c, "2 filters do not form units of rank 3");
    c.params.recurrent.rank = 0;
    expect_error(c, "units of rank 0");
}
