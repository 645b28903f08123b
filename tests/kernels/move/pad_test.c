#include "tests/kernels/move/cases.h"

Test(pad, fills_with_real_zero)
{
    nn_case c = {&nn_op_pad, .in = {F32(SHAPE(1, 2), 1, 2), I32(SHAPE(2, 2), 1, 0, 1, 2)}};
    expect_in_every_type(c, F32(SHAPE(2, 5), 0, 0, 0, 0, 0, 0, 1, 2, 0, 0));
    c = (nn_case){&nn_op_pad, .in = {I8(SHAPE(1), QUANT(1, -5), 7), I64(SHAPE(1, 2), 2, 0)}};
    expect_output(c, "litert", I8(SHAPE(3), QUANT(1, -5), -5, -5, 7));
}

Test(pad, fills_with_a_value)
{
    nn_case c = {&nn_op_pad,
                 .in = {F32(SHAPE(2, 1), 1, 2), I32(SHAPE(2, 2), 0, 0, 3, 0), F32(SCALAR, 9)}};
    expect_in_every_type(c, F32(SHAPE(2, 4), 9, 9, 9, 1, 9, 9, 9, 2));
    c.in[0] = EMPTY(1, 0);
    expect_output(c, "litert", F32(SHAPE(1, 3), 9, 9, 9));
}

Test(pad, crops_only_if_asked_to)
{
    nn_case c = {&nn_op_pad, .in = {counting(SHAPE(2, 3)), I32(SHAPE(2, 2), -1, 0, -1, 1)}};
    expect_error(c, "axis 0 cannot be padded by -1");
    c.params.move.negative_pads = true;
    expect_output(c, "litert", F32(SHAPE(1, 3), 4, 5, 0));
    c.in[1] = I32(SHAPE(2, 2), -1, -2, 0, 0);
    expect_error(c, "axis 0 cannot be padded by -1 and -2");
}

Test(mirror_pad, reflects_the_corners_too)
{
    nn_case c = {&nn_op_mirror_pad, .in = {counting(SHAPE(2, 3)), I32(SHAPE(2, 2), 1, 0, 2, 1)}};
    expect_in_every_type(c, F32(SHAPE(3, 6), 5, 4, 3, 4, 5, 4, 2, 1, 0, 1, 2, 1, 5, 4, 3, 4, 5, 4));
}

Test(mirror_pad, has_four_kinds_of_border)
{
    nn_case c = {&nn_op_mirror_pad, .in = {F32(SHAPE(2), 1, 2), I32(SHAPE(1, 2), 2, 2)}};
    expect_error(c, "axis 0, of size 2, is too short to mirror 2 elements");
    c.params.move.border = NN_BORDER_SYMMETRIC;
    expect_output(c, "litert", F32(SHAPE(6), 2, 1, 1, 2, 2, 1));
    c.params.move.border = NN_BORDER_EDGE;
    expect_output(c, "litert", F32(SHAPE(6), 1, 1, 1, 2, 2, 2));
    c.params.move.border = NN_BORDER_WRAP;
    expect_output(c, "litert", F32(SHAPE(6), 1, 2, 1, 2, 1, 2));
}

Test(tile, repeats_the_whole_tensor)
{
    nn_case c = {&nn_op_tile, .in = {F32(SHAPE(2, 1), 1, 2), INTS(2, 3)}};
    expect_in_every_type(c, F32(SHAPE(4, 3), 1, 1, 1, 2, 2, 2, 1, 1, 1, 2, 2, 2));
    c.in[1] = INTS(0, 1);
    expect_output(c, "litert", EMPTY(0, 1));
    c.in[1] = I64(SHAPE(2), 0x1p59, 0x1p59);
    expect_error(c, "too large");
}

Test(broadcast_to, stretches_ones_and_adds_leading_axes)
{
    nn_case c = {&nn_op_broadcast_to, .in = {F32(SHAPE(2, 1), 1, 2), INTS(2, 2, 2)}};
    expect_in_every_type(c, F32(SHAPE(2, 2, 2), 1, 1, 2, 2, 1, 1, 2, 2));
    c.in[1] = INTS(3);
    expect_error(c, "[2,1] cannot be broadcast to [3]");
    c.params.move.ones_stretch = true;
    expect_output(c, "litert", F32(SHAPE(2, 3), 1, 1, 1, 2, 2, 2));
}

Test(fill, puts_one_value_everywhere)
{
    nn_case c = {&nn_op_fill, .in = {F32(SCALAR, 3), INTS(7, 3)}};
    expect_in_every_type(c, filled(NN_F32, SHAPE(7, 3), 3));
    c.in[1] = INTS(-1);
    expect_error(c, "-1 cannot be a size");
}
