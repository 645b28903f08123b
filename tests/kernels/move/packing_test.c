#include "tests/harness.h"

/* The examples are those of ONNX's description of Pack and Unpack. */
Test(pack_codes, fills_words_from_their_low_end)
{
    nn_case c = {&nn_op_pack_codes, .params = {.axis = -1, .move = {.radix = 32, .group = 1}},
                 .in = {U8(SHAPE(2, 3), PLAIN, 1, 2, 3, 31, 0, 16)}};
    expect_output(c, "onnx", U8(SHAPE(2, 2), PLAIN, 65, 12, 31, 64));
    expect_output(c, "onnx", TENSOR(NN_U32, SHAPE(2, 1), PLAIN, 3137, 16415));
    c.params.move.radix = 16;
    expect_error(c, "the code 31 is not below 16");
    c.params.move.group = 16;
    expect_error(c, "past 63 bits");
}

Test(unpack_codes, reads_the_digits_of_each_group)
{
    nn_case c = {&nn_op_unpack_codes, .params.move = {.radix = 3, .group = 5},
                 .in = {U8(SHAPE(1, 2), PLAIN, 102, 7), INTS(4)}};
    expect_output(c, "onnx", U8(SHAPE(4, 2), PLAIN, 0, 1, 1, 2, 2, 0, 0, 0));
    c.in[0] = U8(SHAPE(1), PLAIN, 243);
    expect_error(c, "no number of its codes");
    c.in[1] = INTS(6);
    expect_error(c, "take 2 words, not 1");
    c = (nn_case){&nn_op_unpack_codes, .params.move = {.radix = 32, .group = 1},
                  .in = {TENSOR(NN_U32, SHAPE(1), PLAIN, 3137), INTS(3)}};
    expect_output(c, "onnx", U8(SHAPE(3), PLAIN, 1, 2, 3));
}
