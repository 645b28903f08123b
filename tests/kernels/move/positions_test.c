#include "tests/harness.h"

#define MATRIX F32(SHAPE(2, 3), 1, 2, 3, 4, 5, 6)

Test(gather_elements, picks_along_the_axis)
{
    nn_case c = {&nn_op_gather_elements, .in = {MATRIX, I64(SHAPE(1, 2), -1, 0)}};
    expect_in_every_type(c, F32(SHAPE(1, 2), 4, 2));
    c.params.axis = 1;
    expect_in_every_type(c, F32(SHAPE(1, 2), 3, 1));
    c.in[1] = I64(SHAPE(1, 1), 3);
    expect_error(c, "index 3 is outside axis 1");
    c.in[1] = I64(SHAPE(3, 1), 0, 0, 0);
    expect_error(c, "reach outside");
}

Test(scatter, replaces_elements_and_slices)
{
    nn_case c = {&nn_op_scatter_elements, .params.axis = 1,
                 .in = {MATRIX, I32(SHAPE(2, 1), -1, 0), F32(SHAPE(2, 1), 0, 9)}};
    expect_in_every_type(c, F32(SHAPE(2, 3), 1, 2, 0, 9, 5, 6));
    c = (nn_case){&nn_op_scatter_nd,
                  .in = {MATRIX, I32(SHAPE(1, 1), 1), F32(SHAPE(1, 3), 7, 0, 9)}};
    expect_in_every_type(c, F32(SHAPE(2, 3), 1, 2, 3, 7, 0, 9));
    c.in[1] = I32(SHAPE(1, 1), -3);
    expect_error(c, "index -3 is outside axis 0");
    c.in[1] = I32(SHAPE(1, 2), 0, 0);
    expect_error(c, "the updates");
}

Test(scatter, joins_updates_of_one_place)
{
    const double joined[] = {[NN_COMBINE_ADD] = 7, 8, 4, 1};
    for (nn_combiner how = NN_COMBINE_ADD; how <= NN_COMBINE_MIN; how++) {
        nn_case c = {&nn_op_scatter_elements_reducing, .params.move.combiner = how,
                     .in = {F32(SHAPE(2), 3, 2), INTS(1, 1), F32(SHAPE(2), 4, 1)}};
        expect_in_every_type(c, F32(SHAPE(2), 3, joined[how]));
        c.op = &nn_op_scatter_nd_reducing;
        c.in[1] = I32(SHAPE(2, 1), 1, -1);
        expect_in_every_type(c, F32(SHAPE(2), 3, joined[how]));
    }
}

Test(trilu, keeps_one_side_of_a_diagonal)
{
    nn_case c = {&nn_op_trilu, .in = {MATRIX}};
    expect_in_every_type(c, F32(SHAPE(2, 3), 1, 0, 0, 4, 5, 0));
    c.params.move.upper = true;
    c.in[1] = I64(SCALAR, 1);
    expect_in_every_type(c, F32(SHAPE(2, 3), 0, 2, 3, 0, 0, 6));
    c.in[1] = I64(SCALAR, -9e18);
    expect_output(c, "litert", MATRIX);
}

Test(reverse_sequence, reverses_each_start)
{
    nn_case c = {&nn_op_reverse_sequence, .params.axis = 1, .in = {MATRIX, INTS(2, 3)}};
    expect_in_every_type(c, F32(SHAPE(2, 3), 2, 1, 3, 6, 5, 4));
    c.in[1] = INTS(4, 0);
    expect_error(c, "a length is 4");
}

Test(range, stops_short_of_the_limit)
{
    nn_case c = {&nn_op_range, .in = {F32(SCALAR, 1), F32(SCALAR, 7), F32(SCALAR, 2)}};
    expect_in_every_type(c, F32(SHAPE(3), 1, 3, 5));
    c = (nn_case){c.op, .in = {I64(SCALAR, 3), I64(SCALAR, -3), I64(SCALAR, -3)}};
    expect_output(c, "litert", I64(SHAPE(2), 3, 0));
    c.in[2] = I64(SCALAR, 1);
    expect_output(c, "litert", filled(NN_I64, SHAPE(0), 0));
    c.in[2] = I64(SCALAR, 0);
    expect_error(c, "the step is 0");
}

Test(non_zero, lists_positions_by_axis)
{
    nn_case c = {&nn_op_non_zero, .in = {F32(SHAPE(2, 3), 0, 2, 0, 4, 0, 6)}};
    expect_in_every_type(c, I64(SHAPE(2, 3), 0, 1, 1, 1, 0, 2));
}
