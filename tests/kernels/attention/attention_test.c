#include "tests/harness.h"

/* Position 1 is a quarter turn of the first pair and a half turn of the second. */
Test(rotary_embedding, pairs_halves_or_neighbours)
{
    nn_case c = {&nn_op_rotary_embedding,
                 .in = {F32(SHAPE(1, 2, 4), 1, 2, 3, 4, 1, 2, 3, 4), F32(SHAPE(2, 2), 1, 1, 0, -1),
                        F32(SHAPE(2, 2), 0, 0, 1, 0), INTS(0)}};
    expect_in_every_type(c, F32(SHAPE(1, 2, 4), 1, 2, 3, 4, -3, -2, 1, -4));
    c.params.attention.interleaved = true;
    c.in[3] = I64(SHAPE(1, 2), 1, 0);
    expect_in_every_type(c, F32(SHAPE(1, 2, 4), -2, 1, -3, -4, 1, 2, 3, 4));
    c.in[3] = INTS(1);
    expect_error(c, "outside tables of 2 rows");
}

Test(append_to_cache, writes_behind_each_past)
{
    nn_case c = {&nn_op_append_to_cache, .params.attention.heads = 2,
                 .in = {F32(SHAPE(2, 1, 2), 11, 12, 13, 14), INTS(3, 2), INTS(3),
                        F32(SHAPE(2, 2, 2, 1), 1, 2, 3, 4, 5, 6, 7, 8)}};
    expect_in_every_type(c, F32(SHAPE(2, 2, 3, 1), 1, 2, 11, 3, 4, 12, 5, 13, 0, 7, 14, 0));
    c.in[1] = INTS(4, 2);
    expect_error(c, "room for 3");
}

/* The second step's heads have the scores (0, 1) and (0, -1), and logistic(1) is 0.7310586. */
Test(causal_attention, sees_no_later_key)
{
    nn_case c = {&nn_op_causal_attention, .params.attention.heads = 2, .out_step = 0.0625F,
                 .in = {F32(SHAPE(1, 2, 2), 5, 5, 1, -1), INTS(2), F32(SHAPE(1, 1, 3, 1), 0, 1, 9),
                        F32(SHAPE(1, 1, 3, 1), 2, 3, 9)}};
    expect_in_every_type(c, F32(SHAPE(1, 2, 2), 2, 2, 2.7310586, 2.2689414));
    c.params.attention.window = 1;
    expect_in_every_type(c, F32(SHAPE(1, 2, 2), 2, 2, 3, 3));
    c.in[1] = INTS(4);
    expect_error(c, "room for 3");
}
