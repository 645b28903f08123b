#include "tests/harness.h"

#include <math.h>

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

/* A sink of score 0 takes a share of each head's weight: 1 / (2 + e) and 1 / (2 + 1 / e). */
Test(causal_attention, a_sink_takes_weight_and_gives_nothing)
{
    nn_case c = {&nn_op_causal_attention, .params.attention = {.heads = 2, .sees_later = true},
                 .in = {F32(SHAPE(1, 2, 2), 1, -1, 0, 0), INTS(2), F32(SHAPE(1, 1, 2, 1), 0, 1),
                        F32(SHAPE(1, 1, 2, 1), 3, 3), OMITTED, F32(SHAPE(2), 0, 0)}};
    expect_near(c, "onnx", 1e-6, F32(SHAPE(1, 2, 2), 2.3641753, 1.7330436, 2, 2));
}

Test(attention_weights, a_row_that_sees_nothing_is_zeros)
{
    nn_case c = {&nn_op_attention_weights,
                 .in = {F32(SHAPE(3, 2), 2, 2, -INFINITY, 7, -INFINITY, -INFINITY)}};
    expect_in_every_type(c, F32(SHAPE(3, 2), 0.5, 0.5, 0, 1, 0, 0));
}

/* With keys (1, 0) and (1, 1), the state is first (2, 0). The second value is 5: the plain rule
 * adds 5 to both cells, and the delta rule 0.5 * (5 - 2). */
Test(linear_attention, follows_each_rule)
{
    nn_case c = {&nn_op_linear_attention,
                 .params.attention = {.heads = 1, .key_heads = 1, .value_heads = 1, .scale = 1},
                 .in = {F32(SHAPE(1, 2, 2), 1, 1, 1, 2), F32(SHAPE(1, 2, 2), 1, 0, 1, 1),
                        F32(SHAPE(1, 2, 1), 2, 5)}};
    expect_in_every_type(c, F32(SHAPE(1, 2, 1), 2, 17), F32(SHAPE(1, 1, 2, 1), 7, 5));
    c.in[5] = F32(SHAPE(1, 2, 1), 1, 0.5);
    expect_in_every_type(c, F32(SHAPE(1, 2, 1), 2, 6.5), F32(SHAPE(1, 1, 2, 1), 3.5, 1.5));
    c.in[4] = F32(SHAPE(1, 2, 1), 0, -1000);
    expect_in_every_type(c, F32(SHAPE(1, 2, 1), 2, 7.5), F32(SHAPE(1, 1, 2, 1), 2.5, 2.5));
    c.in[4] = F32(SHAPE(1, 2, 3), 0, 0, 0, 0, 0, 0);
    expect_error(c, "the decay");
}

/* Cell by cell, the bound would double at each of the 500 steps. */
Test(linear_attention, the_bound_of_a_long_sequence_stays_small)
{
    nn_tensor unit = filled(NN_F32, SHAPE(1, 500, 4), 0.5),
              one = filled(NN_F32, SHAPE(1, 500, 1), 1);
    nn_case c = {&nn_op_linear_attention,
                 .params.attention = {.heads = 1, .key_heads = 1, .value_heads = 1, .scale = 1},
                 .in = {unit, unit, one, OMITTED, OMITTED, one}};
    nn_real last = shadow_at(c, "onnx", 499);
    cr_assert(last.value == 1 && last.error > 0 && last.error < 1e-3, "%g", last.error);
}
