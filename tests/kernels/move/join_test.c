#include "tests/kernels/move/cases.h"

Test(concatenation, joins_along_an_axis_and_skips_empty_inputs)
{
    nn_case c = {&nn_op_concatenation,
                 {.axis = -1},
                 .in = {counting(SHAPE(2, 2)), EMPTY(2, 0), F32(SHAPE(2, 1), 8, 9)}};
    expect_in_every_type(c, F32(SHAPE(2, 3), 0, 1, 8, 2, 3, 9));
    c.params.axis = 0;
    expect_error(c, "[2,2] and [2,0] cannot be joined along axis 0");
}

Test(concatenation, never_copies_codes_of_another_scale)
{
    nn_case c = {&nn_op_concatenation, .in = {I8(SHAPE(1), QUANT(1, 0), 1)},
                 .out_quant = QUANT(2, 0)};
    expect_error(c, "input 0 and the output differ in scale");
}

Test(concatenation_rescaled, applies_the_activation)
{
    nn_case c = {&nn_op_concatenation_rescaled,
                 {.axis = 1, .activation = NN_ACTIVATION_RELU6},
                 .in = {F32(SHAPE(2, 1), -1, 7), F32(SHAPE(2, 1), 2.5, 4)},
                 .out_step = 0.5f};
    expect_in_every_type(c, F32(SHAPE(2, 2), 0, 2.5, 6, 4));
}

Test(concatenation_rescaled, rounds_ties_away_from_zero_and_saturates)
{
    /* In the output's steps: -1.5, 0.5; 400; and a plain copy. */
    nn_case c = {&nn_op_concatenation_rescaled,
                 .in = {U8(SHAPE(2), QUANT(0.5f, 10), 7, 11), U8(SHAPE(1), QUANT(4, 0), 100),
                        U8(SHAPE(1), QUANT(1, 20), 33)}};
    expect_output(c, "litert", U8(SHAPE(4), QUANT(1, 20), 18, 21, 255, 33));
    c = (nn_case){&nn_op_concatenation_rescaled,
                  .in = {I8(SHAPE(2), QUANT(0.5f, -118), -121, -117)}};
    expect_output(c, "litert", I8(SHAPE(2), QUANT(1, -108), -110, -107));
}

Test(pack, stacks_along_a_new_axis)
{
    nn_case c = {&nn_op_pack, {.axis = -1}, .in = {F32(SHAPE(2), 0, 2), F32(SHAPE(2), 1, 3)}};
    expect_in_every_type(c, counting(SHAPE(2, 2)));
    c.in[1] = F32(SHAPE(1), 1);
    expect_error(c, "[2] and [1] cannot be stacked");
}

Test(unpack, drops_the_axis)
{
    nn_case c = {&nn_op_unpack, {.axis = 1}, .in = {counting(SHAPE(3, 2))}};
    expect_in_every_type(c, F32(SHAPE(3), 0, 2, 4), F32(SHAPE(3), 1, 3, 5));
    expect_error(c, "1 outputs for an axis of size 2");
}

Test(split, makes_equal_parts)
{
    nn_case c = {&nn_op_split, .in = {counting(SHAPE(2, 4)), I32(SCALAR, -1)}};
    expect_in_every_type(c, F32(SHAPE(2, 2), 0, 1, 4, 5), F32(SHAPE(2, 2), 2, 3, 6, 7));
    expect_error_with(c, "4 does not form 3 equal parts", EMPTY(0), EMPTY(0), EMPTY(0));
}

Test(split_v, one_size_takes_what_is_left)
{
    nn_case c = {&nn_op_split_v, .in = {counting(SHAPE(4)), INTS(-1, 0, 1)}};
    expect_in_every_type(c, F32(SHAPE(3), 0, 1, 2), EMPTY(0), F32(SHAPE(1), 3));
    c.in[1] = INTS(1, 2);
    expect_error_with(c, "add up to 3, not 4", EMPTY(0), EMPTY(0));
    c.in[1] = INTS(-1, 5);
    expect_error_with(c, "size 5 does not fit", EMPTY(0), EMPTY(0));
    c.in[1] = INTS(-1, -1);
    expect_error_with(c, "more than one size is -1", EMPTY(0), EMPTY(0));
}
