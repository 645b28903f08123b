/* BITCAST and UNIQUE. */
#include "tests/harness.h"

#include <math.h>

Test(bitcast, a_change_of_width_adds_or_takes_an_axis)
{
    nn_tensor one = F32(SHAPE(1), 1), bytes = U8(SHAPE(1, 4), PLAIN, 0, 0, 0x80, 0x3f);
    nn_case c = {&nn_op_bitcast, .params.move.bits_as = NN_U8, .in = {one}};
    expect_output(c, "litert", bytes);
    c.params.move.bits_as = NN_F32;
    c.in[0] = bytes;
    expect_output(c, "litert", one);
    c.in[0] = U8(SHAPE(2), PLAIN, 0, 0);
    expect_error_with(c, "does not make one float32", one);
}

Test(bitcast, takes_every_type)
{
    static const double one_in_bits[] = {
        [NN_F32] = 0x3f800000, [NN_F16] = 0x3c00, [NN_BF16] = 0x3f80, [NN_F64] = 0x3ffp52};
    static const nn_type by_size[] = {[1] = NN_U8, [2] = NN_U16, [4] = NN_U32, [8] = NN_U64};
    for (nn_type type = NN_F32; type <= NN_BOOL; type++) {
        nn_type word = by_size[nn_types[type].size];
        nn_case c = {&nn_op_bitcast, .params.move.bits_as = word, .in = {filled(type, SCALAR, 1)}};
        expect_output(c, "litert", filled(word, SCALAR, type <= NN_F64 ? one_in_bits[type] : 1));
    }
}

Test(unique, keeps_the_order_of_appearance_or_sorts)
{
    nn_case c = {&nn_op_unique, .in = {F32(SHAPE(4), 3, 0, 3, 3)}};
    expect_in_every_type(c, F32(SHAPE(2), 3, 0), I64(SHAPE(2), 0, 1), I32(SHAPE(4), 0, 1, 0, 0),
                         I64(SHAPE(2), 3, 1));
    c.params.move.sorts = true;
    c.in[0] = F32(SHAPE(4), NAN, 2, NAN, -1);
    expect_output(c, "litert", F32(SHAPE(3), -1, 2, NAN), I64(SHAPE(3), 3, 1, 0));
}

Test(unique, compares_whole_slices)
{
    nn_case c = {&nn_op_unique, .params = {.axis = 1, .move.sorts = true},
                 .in = {F32(SHAPE(2, 3), 1, 1, 1, 5, 4, 5)}};
    expect_output(c, "litert", F32(SHAPE(2, 2), 1, 1, 4, 5));
}
