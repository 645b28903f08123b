#include "tests/kernels/move/cases.h"

Test(transpose, permutes_the_axes)
{
    nn_case c = {&nn_op_transpose, .in = {counting(SHAPE(2, 2, 3)), INTS(2, 0, -2)}};
    expect_in_every_type(c, F32(SHAPE(3, 2, 2), 0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11));
}

Test(transpose, reverses_them_by_default)
{
    nn_case c = {&nn_op_transpose, .in = {counting(SHAPE(2, 3))}};
    expect_output(c, "litert", F32(SHAPE(3, 2), 0, 3, 1, 4, 2, 5));
}

Test(transpose, refuses_what_is_no_permutation)
{
    nn_case c = {&nn_op_transpose, .in = {counting(SHAPE(2, 3)), INTS(1, -1)}};
    expect_error(c, "axis 1 twice");
    c.in[1] = INTS(0);
    expect_error(c, "has 1 values, not 2");
}

Test(reverse, runs_backwards)
{
    nn_case c = {&nn_op_reverse, .in = {counting(SHAPE(2, 3)), INTS(1)}};
    expect_in_every_type(c, F32(SHAPE(2, 3), 2, 1, 0, 5, 4, 3));
    c.in[1] = INTS(0, 1);
    expect_output(c, "litert", F32(SHAPE(2, 3), 5, 4, 3, 2, 1, 0));
}

Test(channel_shuffle, interleaves_the_groups)
{
    nn_case c = {
        &nn_op_channel_shuffle, {.axis = -1, .move.groups = 2}, .in = {counting(SHAPE(2, 6))}};
    expect_in_every_type(c, F32(SHAPE(2, 6), 0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11));
    c.params.move.groups = 4;
    expect_error(c, "6 channels do not form 4 groups");
}

#define WIDE F32(SHAPE(1, 2, 4, 1), 0, 1, 4, 5, 2, 3, 6, 7)

Test(depth_to_space, spreads_depth_over_blocks)
{
    nn_case c = {&nn_op_depth_to_space, {.move.block = 2}, .in = {counting(SHAPE(1, 1, 2, 4))}};
    expect_in_every_type(c, WIDE);
    c.params.move.block = 3;
    expect_error(c, "a depth of 4 does not form blocks of 3 x 3");
    c.params.move.block = 0;
    expect_error(c, "the block size is 0");
}

Test(depth_to_space, channels_may_be_outermost)
{
    nn_case c = {&nn_op_depth_to_space,
                 {.move = {.block = 2, .channels_outermost = true}},
                 .in = {counting(SHAPE(1, 1, 1, 8))}};
    expect_output(c, "litert", F32(SHAPE(1, 2, 2, 2), 0, 4, 1, 5, 2, 6, 3, 7));
}

Test(space_to_depth, gathers_blocks_into_depth)
{
    nn_case c = {&nn_op_space_to_depth, {.move.block = 2}, .in = {WIDE}};
    expect_in_every_type(c, counting(SHAPE(1, 1, 2, 4)));
    c.params.move.block = 4;
    expect_error(c, "a side of 2 does not form blocks of 4");
}

Test(space_to_batch_nd, pads_with_real_zero)
{
    /* Padded to 0 1 2 3 4 5 0 0, which is a partial block, whole ones and an empty one. */
    nn_case c = {&nn_op_space_to_batch_nd,
                 .in = {F32(SHAPE(1, 5, 1), 1, 2, 3, 4, 5), INTS(2), I32(SHAPE(1, 2), 1, 2)}};
    expect_in_every_type(c, F32(SHAPE(2, 4, 1), 0, 2, 4, 0, 1, 3, 5, 0));
    c.in[2] = OMITTED;
    expect_error(c, "a padded size of 5 does not form blocks of 2");
    c.in[1] = INTS(0);
    expect_error(c, "a block size is 0");
}

Test(batch_to_space_nd, interleaves_and_crops)
{
    /* Before the crop the two images are 0 2 / 4 6 and 1 3 / 5 7. */
    nn_case c = {&nn_op_batch_to_space_nd,
                 .in = {counting(SHAPE(8, 1, 1, 1)), INTS(2, 2), I32(SHAPE(2, 2), 0, 0, 1, 0)}};
    expect_in_every_type(c, F32(SHAPE(2, 2, 1, 1), 2, 6, 3, 7));
    c.in[2] = I32(SHAPE(2, 2), 2, 1, 0, 0);
    expect_error(c, "3 cannot be cropped from a size of 2");
    c.in[1] = INTS(3, 1);
    expect_error(c, "a batch of 8 does not form blocks of 3");
}
