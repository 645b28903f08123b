#include "tests/harness.h"

Test(dequantize_blocks, unpacks_low_bits_first)
{
    nn_case c = {
        &nn_op_dequantize_blocks, .params.linear = {.bits = 4, .block = 2, .depth = 3},
        .in = {U8(SHAPE(2, 2, 1), PLAIN, 0xF0, 0x09, 0x87, 0x04), F32(SHAPE(4), 1, 2, 0.5, -1)}};
    expect_in_every_type(c, F32(SHAPE(2, 3), -8, 7, 2, -0.5, 0, 4));
    c.in[2] = U8(SHAPE(2), PLAIN, 0x21, 0x43);
    expect_in_every_type(c, F32(SHAPE(2, 3), -1, 14, 14, 2, 2.5, 0));
    c.in[2] = F32(SHAPE(4), 0.5, 9, 7, 5);
    expect_in_every_type(c, F32(SHAPE(2, 3), -0.5, 14.5, 0, 0, 0.5, 1));
    c.params.linear.depth = 5;
    expect_error(c, "the codes are [2,2,1]");
}

Test(allow_rounding, changes_only_the_bound)
{
    nn_tensor x = F32(SHAPE(3), 1, -8, 2);
    nn_case c = {&nn_op_allow_rounding, {.alpha = 0.125F, .linear.block = 2}, {x}};
    expect_in_every_type(c, x);
    cr_assert_float_eq(shadow_at(c, "litert", 0).error, 1, 1e-6);
    cr_assert_float_eq(shadow_at(c, "litert", 2).error, 0.25, 1e-6);
}
