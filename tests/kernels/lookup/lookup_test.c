#include "tests/harness.h"

#define TABLE F32(SHAPE(3, 2), 1, 2, 3, 4, 5, 6)

Test(embedding_lookup, picks_rows)
{
    nn_case c = {&nn_op_embedding_lookup, .in = {TABLE, INTS(2, 0, 2)}};
    expect_in_every_type(c, F32(SHAPE(3, 2), 5, 6, 1, 2, 5, 6));
}

Test(embedding_lookup, an_id_out_of_range_is_an_error)
{
    nn_case c = {&nn_op_embedding_lookup, .in = {TABLE, INTS(0, 3)}};
    expect_error(c, "index 3 is outside axis 0, of size 3");
    c.in[1] = INTS(-1);
    expect_error(c, "index -1 is outside");
}

Test(embedding_lookup_hybrid, each_row_may_have_a_scale)
{
    nn_case c = {&nn_op_embedding_lookup_hybrid,
                 .in = {I8(SHAPE(2, 2), PER_CHANNEL(0, 0.5, 4), 1, -3, 2, 127), INTS(1, 0)}};
    expect_output(c, "litert", F32(SHAPE(2, 2), 8, 508, 0.5, -1.5));
    cr_expect(shadow_at(c, "litert", 3).value == -1.5);
}

Test(embedding_lookup_hybrid, symmetric_uint8_is_really_int8)
{
    nn_case c = {&nn_op_embedding_lookup_hybrid,
                 .in = {U8(SHAPE(1, 2), QUANT(0.5f, 0), 3, 255), INTS(0)}};
    expect_output(c, "litert", F32(SHAPE(1, 2), 1.5, -0.5));
    c.in[0].quant.zero_point = 128;
    expect_output(c, "litert", F32(SHAPE(1, 2), -62.5, 63.5));
}

Test(hashtable_lookup, finds_rows_by_key)
{
    nn_case c = {&nn_op_hashtable_lookup, .in = {TABLE, INTS(40, -5), INTS(-5, 7, 40)}};
    expect_in_every_type(c, F32(SHAPE(2, 2), 5, 6, 1, 2), U8(SHAPE(2), PLAIN, 1, 1));
}

Test(hashtable_lookup, a_miss_is_zero_bytes)
{
    nn_quant quant = QUANT(0.5f, 10);
    nn_case c = {&nn_op_hashtable_lookup,
                 .in = {U8(SHAPE(2), quant, 11, 12), INTS(2, 3), INTS(1, 3)}};
    expect_output(c, "litert", U8(SHAPE(2), quant, 0, 12), U8(SHAPE(2), QUANT(1, 0), 0, 1));
}

Test(hashtable_lookup, refuses_keys_that_cannot_be_searched)
{
    nn_case c = {&nn_op_hashtable_lookup, .in = {TABLE, INTS(1), INTS(1, 9, 4)}};
    expect_error_with(c, "9 comes before 4", TABLE, U8(SHAPE(1), PLAIN, 0));
    c.in[2] = INTS(1, 2);
    expect_error_with(c, "the list of keys has shape [2], not [3]", TABLE, U8(SHAPE(1), PLAIN, 0));
}
