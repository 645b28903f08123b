#include "tests/kernels/move/cases.h"

Test(slice, minus_one_runs_to_the_end)
{
    nn_case c = {&nn_op_slice, .in = {counting(SHAPE(3, 4)), INTS(1, 1), INTS(-1, 2)}};
    expect_in_every_type(c, F32(SHAPE(2, 2), 5, 6, 9, 10));
    c.in[2] = INTS(1, 4);
    expect_error(c, "a slice of 4 from 1 does not fit axis 1, of size 4");
}

static nn_case slicing(nn_slice_params slice, nn_tensor begin, nn_tensor end, nn_tensor strides)
{
    return (nn_case){&nn_op_strided_slice,
                     {.move.slice = slice},
                     .in = {counting(SHAPE(3, 4)), begin, end, strides}};
}

Test(strided_slice, steps_both_ways_and_clamps_its_bounds)
{
    nn_case c = slicing((nn_slice_params){0}, INTS(-9, 9), INTS(9, -9), INTS(2, -3));
    expect_in_every_type(c, F32(SHAPE(2, 2), 3, 0, 11, 8));
}

Test(strided_slice, masks_are_numpys_notation)
{
    /* x[::-1, 1:] */
    nn_case c = slicing((nn_slice_params){.open_begin = 1, .open_end = 3}, INTS(0, 1), INTS(0, 0),
                        INTS(-1, 1));
    expect_output(c, "litert", F32(SHAPE(3, 3), 9, 10, 11, 5, 6, 7, 1, 2, 3));
    /* x[..., -1, None] */
    c = slicing((nn_slice_params){.ellipsis = 1, .shrink = 2, .new_axis = 4}, INTS(0, -1, 0),
                INTS(0, 0, 0), INTS(1, 1, 1));
    expect_output(c, "litert", F32(SHAPE(3, 1), 3, 7, 11));
}

Test(strided_slice, end_may_be_an_offset)
{
    nn_case c = slicing((nn_slice_params){.end_is_offset = true}, INTS(1), INTS(1), INTS(1));
    expect_output(c, "litert", F32(SHAPE(1, 4), 4, 5, 6, 7));
}

Test(strided_slice, takes_a_list_of_axes_and_extreme_values)
{
    nn_case c = slicing((nn_slice_params){0}, I64(SHAPE(1), -2), I64(SHAPE(1), -0x1p63),
                        I64(SHAPE(1), -0x1p63));
    c.in[4] = INTS(-1);
    expect_output(c, "litert", F32(SHAPE(3, 1), 2, 6, 10));
}

Test(strided_slice, may_be_empty)
{
    expect_output(slicing((nn_slice_params){0}, INTS(2), INTS(1), OMITTED), "litert", EMPTY(0, 4));
}

Test(strided_slice, refuses_bad_entries)
{
    nn_slice_params plain = {0}, shrink = {.shrink = 1};
    expect_error(slicing(plain, INTS(0), INTS(1), INTS(0)), "the stride of axis 0 is 0");
    expect_error(slicing(plain, INTS(0, 0, 0), INTS(1, 1, 1), OMITTED), "more entries than [3,4]");
    expect_error(slicing(shrink, INTS(3), INTS(4), OMITTED), "index 3 is outside axis 0");
    expect_error(slicing((nn_slice_params){.ellipsis = 3}, INTS(0, 0), INTS(1, 1), OMITTED),
                 "more than one ellipsis");
    shrink.strict_shrink = true;
    expect_error(slicing(shrink, INTS(0), INTS(2), OMITTED), "have length 1");
}

Test(gather, replaces_an_axis_by_the_indices)
{
    nn_case c = {&nn_op_gather, {.axis = 1}, .in = {counting(SHAPE(2, 3)), I64(SHAPE(1, 2), 2, 0)}};
    expect_in_every_type(c, F32(SHAPE(2, 1, 2), 2, 0, 5, 3));
}

Test(gather, each_batch_has_its_own_indices)
{
    nn_case c = {&nn_op_gather,
                 {.axis = 2, .move.batch_dims = -1},
                 .in = {counting(SHAPE(2, 2, 3)), I32(SHAPE(2, 1), 2, 0)}};
    expect_output(c, "litert", F32(SHAPE(2, 2, 1), 2, 5, 6, 9));
    c.in[1] = I32(SHAPE(1, 1), 0);
    expect_error(c, "differ in batch axis 0");
}

Test(gather, an_index_out_of_range_is_an_error)
{
    nn_case c = {&nn_op_gather, .in = {counting(SHAPE(3)), INTS(0, 3)}};
    expect_error(c, "index 3 is outside axis 0, of size 3");
    c.in[1] = INTS(-1);
    expect_error(c, "index -1 is outside");
    c.params.move.negative_indices = true;
    expect_output(c, "litert", F32(SHAPE(1), 2));
    c.in[1] = INTS(-4);
    expect_error(c, "index -4 is outside");
}

Test(gather_nd, rows_of_indices_are_positions)
{
    nn_case c = {&nn_op_gather_nd, .in = {counting(SHAPE(2, 3, 2)), I32(SHAPE(2, 2), 1, 2, 0, 1)}};
    expect_in_every_type(c, F32(SHAPE(2, 2), 10, 11, 2, 3));
    c.params.move.batch_dims = 1;
    c.in[1] = I32(SHAPE(2, 2), 2, 1, 0, 0);
    expect_output(c, "litert", F32(SHAPE(2), 5, 6));
    c.in[1] = I32(SHAPE(2, 2), 0, 2, 0, 0);
    expect_error(c, "index 2 is outside axis 2, of size 2");
    c.in[1] = I32(SHAPE(2, 3), 0, 0, 0, 0, 0, 0);
    expect_error(c, "are not positions in [2,3,2]");
}
