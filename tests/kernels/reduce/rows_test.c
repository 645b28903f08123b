#include "tests/harness.h"

Test(cumsum, runs_either_way)
{
    nn_case c = {&nn_op_cumsum, .in = {F32(SHAPE(2, 3), 1, 2, 3, 4, 5, 6), INTS(-1)}};
    expect_in_every_type(c, F32(SHAPE(2, 3), 1, 3, 6, 4, 9, 15));
    c.params.reduce = (nn_reduce_params){.exclusive = true, .reverse = true};
    expect_in_every_type(c, F32(SHAPE(2, 3), 5, 3, 0, 11, 6, 0));
    c.in[1] = OMITTED;
    expect_in_every_type(c, F32(SHAPE(2, 3), 4, 5, 6, 0, 0, 0));
}

/* The variances are 1 and 13, and with epsilon 4 and 16. */
Test(layer_normalization, gives_its_statistics_too)
{
    nn_case c = {&nn_op_layer_normalization,
                 {.axis = -1, .epsilon = 3},
                 {F32(SHAPE(2, 4), 1, 3, 1, 3, -4, 0, 2, 6), F32(SHAPE(4), 1, 2, 3, 4),
                  F32(SHAPE(2, 1), 0, 1)}};
    expect_in_every_type(c, F32(SHAPE(2, 4), -0.5, 1, -1.5, 2, -0.25, 0.5, 1.75, 6),
                         F32(SHAPE(2, 1), 2, 1), F32(SHAPE(2, 1), 0.5, 0.25));
    c.in[1] = F32(SHAPE(3, 1, 1), 1, 1, 1);
    expect_error(c, "gamma is [3,1,1]");
}

Test(rms_normalization, keeps_the_mean)
{
    nn_case c = {&nn_op_rms_normalization,
                 {.axis = 0, .epsilon = 3},
                 {F32(SHAPE(2, 2), 1, 1, 5, -5), F32(SCALAR, 2)}};
    expect_in_every_type(c, F32(SHAPE(2, 2), 0.5, 0.5, 2.5, -2.5));
}
