#include "tests/harness.h"

#include <math.h>

Test(cumprod, an_exclusive_one_starts_with_1)
{
    nn_case c = {&nn_op_cumprod, .in = {F32(SHAPE(3), 2, 3, 4)}};
    expect_in_every_type(c, F32(SHAPE(3), 2, 6, 24));
    c.params.reduce.exclusive = c.params.reduce.reverse = true;
    expect_in_every_type(c, F32(SHAPE(3), 12, 4, 1));
}

Test(log_cumsum_exp, neither_overflows_nor_minds_infinities)
{
    nn_case c = {&nn_op_log_cumsum_exp, .in = {F32(SHAPE(3), 1, 1, 1)}};
    expect_in_every_type(c, F32(SHAPE(3), 1, 1 + log(2), 1 + log(3)));
    c.in[0] = F32(SHAPE(6), -INFINITY, 1000, 1000, INFINITY, 0, NAN);
    expect_near(c, "litert", 1e-4,
                F32(SHAPE(6), -INFINITY, 1000, 1000 + log(2), INFINITY, INFINITY, NAN));
}
