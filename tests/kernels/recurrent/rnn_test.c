#include "kernels/recurrent/sequence.h"
#include "tests/harness.h"

#include <math.h>

/* h = w x + r h + 0.5, starting from h = 1 */
#define CELL(batch, w, r)                                                                          \
    F32(SHAPE(1, 1), w), F32(SHAPE(1, 1), r), F32(SHAPE(1), 0.5), filled(NN_F32, SHAPE(batch, 1), 1)

Test(rnn, adds_both_products_to_the_bias)
{
    nn_case c = {&nn_op_rnn,
                 {NN_ACTIVATION_RELU},
                 {F32(SHAPE(1, 2), 1, 2), F32(SHAPE(2, 2), 1, 0.5, -1, -1),
                  F32(SHAPE(2, 2), 0.5, 1, 0, 1), F32(SHAPE(2), 0.25, 0.5),
                  F32(SHAPE(1, 2), 2, -1)}};
    expect_in_every_type(c, F32(SHAPE(1, 2), 2.25, 0), F32(SHAPE(1, 2), 2.25, 0));
}

Test(rnn, a_sequence_carries_its_state_in_either_layout)
{
    nn_case c = {&nn_op_unidirectional_sequence_rnn,
                 .in = {F32(SHAPE(2, 2, 1), 1, 2, 3, 4), CELL(2, 1, -1)}};
    expect_in_every_type(c, F32(SHAPE(2, 2, 1), 0.5, 2, 2.5, 2), F32(SHAPE(2, 1), 2, 2));
    c.params.recurrent.time_major = true;
    expect_in_every_type(c, F32(SHAPE(2, 2, 1), 0.5, 1.5, 3, 3), F32(SHAPE(2, 1), 3, 3));
}

static nn_case both_ways(void)
{
    return (nn_case){&nn_op_bidirectional_sequence_rnn,
                     .in = {F32(SHAPE(1, 2, 1), 1, 2), CELL(1, 1, 1), CELL(1, 2, -1)}};
}

Test(rnn, the_backward_cell_starts_at_the_end)
{
    nn_case c = both_ways();
    expect_in_every_type(c, F32(SHAPE(1, 2, 1), 2.5, 5), F32(SHAPE(1, 2, 1), -1, 3.5),
                         F32(SHAPE(1, 1), 5), F32(SHAPE(1, 1), -1));
    c.params.recurrent.merge_outputs = true;
    expect_output(c, "litert", F32(SHAPE(1, 2, 2), 2.5, -1, 5, 3.5));
}

Test(rnn, aux_feeds_the_backward_cell_unless_it_has_weights)
{
    nn_case c = both_ways();
    c.in[9] = F32(SHAPE(1, 2, 1), 10, 20);
    expect_output(c, "litert", F32(SHAPE(1, 2, 1), 2.5, 5), F32(SHAPE(1, 2, 1), -19, 39.5));
    c.in[10] = F32(SHAPE(1, 1), 1);
    c.in[11] = F32(SHAPE(1, 1), -1);
    expect_output(c, "litert", F32(SHAPE(1, 2, 1), 12.5, 35), F32(SHAPE(1, 2, 1), 9, -16.5));
}

Test(rnn, observed_outputs_replace_the_previous_step)
{
    nn_case c = both_ways();
    c.in[nn_observed_input(c.op, 0)] = F32(SHAPE(1, 2, 1), 100, 0);
    c.in[nn_observed_input(c.op, 1)] = F32(SHAPE(1, 2, 1), 0, 200);
    expect_output(c, "litert", F32(SHAPE(1, 2, 1), 2.5, 102.5), F32(SHAPE(1, 2, 1), -197.5, 3.5));
    cr_expect_eq(nn_observed_input(c.op, 2), -1);
    cr_expect_eq(nn_observed_input(&nn_op_rnn, 0), -1);
    cr_expect_eq(nn_observed_input(&nn_op_svdf, 0), -1);
}

Test(rnn, observed_outputs_keep_the_bound_small)
{
    enum { STEPS = 40 }; /* h stays at 1, but each step triples its error */
    nn_case c = {&nn_op_unidirectional_sequence_rnn,
                 .in = {filled(NN_F32, SHAPE(1, STEPS, 1), 2.5), CELL(1, -1, 3)}};
    cr_expect(shadow_at(c, "litert", STEPS - 1).error > 1);
    c.in[nn_observed_input(c.op, 0)] = filled(NN_F32, SHAPE(1, STEPS, 1), 1);
    nn_real last = shadow_at(c, "litert", STEPS - 1);
    cr_expect(last.value == 1 && last.error < 1e-5);
}

Test(rnn, dynamic_range_rounds_the_input_to_8_bits)
{
    nn_case c = {&nn_op_rnn,
                 {.recurrent.vector_rounding = NN_VECTORS_SYMMETRIC},
                 {F32(SHAPE(1, 2), 254, 2.5), I8(SHAPE(1, 2), QUANT(0.5F, 0), 0, -4),
                  I8(SHAPE(1, 1), QUANT(1, 0), 1), F32(SHAPE(1), 0), F32(SHAPE(1, 1), 0)}};
    expect_output(c, "litert", F32(SHAPE(1, 1), -4)); /* steps of 2 make 2.5 a 2 */
    nn_real truth = shadow_at(c, "litert", 0);
    cr_expect(truth.value == -5 && fabs(truth.error - 2) < 0.01);

    c.in[1] = U8(SHAPE(1, 2), QUANT(0.5F, 0), 0, 252); /* the bytes of int8 weights */
    expect_output(c, "litert", F32(SHAPE(1, 1), -4));
    c.in[0] = F32(SHAPE(1, 2), 255, 2.75);
    c.params.recurrent.vector_rounding = NN_VECTORS_ASYMMETRIC;
    expect_output(c, "litert", F32(SHAPE(1, 1), -6));
}

Test(rnn, refuses_operands_that_do_not_fit)
{
    nn_case c = {&nn_op_rnn, .in = {F32(SHAPE(1, 2), 1, 2), CELL(1, 1, 1)}};
    expect_error(c, "the input weights have shape [1,1], not [1,2]");
    c.in[0] = F32(SHAPE(2, 1), 1, 2);
    expect_error(c, "the output state has shape [1,1], not [2,1]");
    c.in[0] = F32(SHAPE(2), 1, 2);
    expect_error(c, "the input has rank 1, not 2");

    c = both_ways();
    expect_error(c, "the backward output is missing");
    c.params.recurrent.merge_outputs = true;
    c.in[9] = F32(SHAPE(1, 1, 1), 1);
    expect_error(c, "the auxiliary input has shape [1,1,1]");
}
