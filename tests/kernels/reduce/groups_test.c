#include "tests/harness.h"

#include <float.h>

Test(reduce_segments, joins_the_slices_of_each_id)
{
    nn_case c = {&nn_op_reduce_segments, .in = {F32(SHAPE(4), 1, 2, 3, 4), INTS(2, 0, -1, 2)}};
    expect_in_every_type(c, F32(SHAPE(3), 2, 0, 5));
    c.params.move.combiner = NN_COMBINE_MUL;
    expect_in_every_type(c, F32(SHAPE(3), 2, 1, 4));
    c.params.move.combiner = NN_COMBINE_MAX;
    expect_output(c, "litert", F32(SHAPE(3), 2, -FLT_MAX, 4));
    c.in[2] = INTS(2);
    expect_error(c, "an id is 2");
}

Test(reduce_segments, the_bound_holds_for_any_order)
{
    nn_case c = {&nn_op_reduce_segments, .in = {F32(SHAPE(3), 0x1p24, -0x1p24, 1), INTS(0, 0, 0)}};
    cr_expect(shadow_at(c, "litert", 0).error >= 1); /* 1 + 2^24 loses the 1 */
}

Test(reduce_window, joins_the_start_and_each_window)
{
    nn_case c = {&nn_op_reduce_window, .in = {F32(SHAPE(6), 1, 2, 3, 4, 5, 6), F32(SCALAR, 1),
                                              INTS(2), INTS(3), INTS(2)}};
    expect_in_every_type(c, F32(SHAPE(2), 5, 11));
    c.params.move.combiner = NN_COMBINE_MIN;
    c.in[1] = F32(SCALAR, 3);
    expect_output(c, "litert", F32(SHAPE(2), 1, 3));
    c.in[3] = INTS(0);
    expect_error(c, "of 0");
}
