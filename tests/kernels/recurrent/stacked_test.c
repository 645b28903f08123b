/* One unit and two steps. Expected values are ONNX's formulas, worked out in Python. */
#include "tests/harness.h"

#define ONE SHAPE(1, 1, 1)
#define STEPS SHAPE(2, 1, 1, 1)

static nn_case two_steps(const nn_op *op, nn_tensor weights, nn_tensor recurrent, nn_tensor biases)
{
    nn_case c = {
        op, .params.recurrent.time_major = true, .out_step = 1.0F / 64,
        .in = {F32(SHAPE(2, 1, 1), 1, -0.5), weights, recurrent, biases, OMITTED, F32(ONE, 0.25)}};
    c.params.recurrent.functions[0][1].curve = c.params.recurrent.functions[0][2].curve =
        NN_GATE_TANH;
    return c;
}

static nn_case rnn(void)
{
    nn_case c =
        two_steps(&nn_op_stacked_rnn, F32(ONE, 0.5), F32(ONE, -0.75), F32(SHAPE(1, 2), 0.25, 0.5));
    c.params.recurrent.functions[0][0].curve = NN_GATE_TANH;
    return c;
}

Test(stacked, rnn_in_each_direction)
{
    nn_case c = rnn();
    expect_in_every_type(c, F32(STEPS, 0.7866188, -0.08972218), F32(ONE, -0.08972218));
    c.params.recurrent.direction = NN_BACKWARDS;
    expect_in_every_type(c, F32(STEPS, 0.7710725, 0.3027097), F32(ONE, 0.7710725));
}

Test(stacked, a_short_sequence_ends_early)
{
    nn_case c = rnn();
    c.in[4] = INTS(1);
    c.params.recurrent.direction = NN_BACKWARDS;
    expect_in_every_type(c, F32(STEPS, 0.7866188, 0), F32(ONE, 0.7866188));
    c.in[4] = INTS(3);
    expect_error(c, "a length is 3");
}

Test(stacked, a_step_starts_from_the_observed_output)
{
    nn_case c = rnn();
    c.in[6] = F32(STEPS, 1, 0);
    expect_in_every_type(c, F32(STEPS, 0.7866188, -0.2449187));
}

Test(stacked, gru_resets_first_or_last)
{
    nn_case c =
        two_steps(&nn_op_stacked_gru, F32(SHAPE(1, 3, 1), 0.5, -1, 0.75),
                  F32(SHAPE(1, 3, 1), 0.25, 0.5, -1), F32(SHAPE(1, 6), 0.25, 0, 0, 0, 0, 0.5));
    expect_in_every_type(c, F32(STEPS, 0.4271389, 0.1490886));
    c.params.recurrent.resets_last = true;
    expect_in_every_type(c, F32(STEPS, 0.3812417, 0.06276901));
}

Test(stacked, lstm_with_peepholes)
{
    nn_case c = two_steps(&nn_op_stacked_lstm, F32(SHAPE(1, 4, 1), 0.5, -1, 0.75, 1),
                          F32(SHAPE(1, 4, 1), 0.25, 0.5, -1, 0.5), OMITTED);
    c.in[6] = F32(ONE, -0.5);
    c.in[7] = F32(SHAPE(1, 3), 0.25, 1, -0.5);
    expect_in_every_type(c, F32(STEPS, 0.04935247, -0.08374546), F32(ONE, -0.08374546),
                         F32(ONE, -0.1417936));
    c.in[1] = F32(SHAPE(1, 3, 1), 1, 2, 3);
    expect_error(c, "the weights");
}
