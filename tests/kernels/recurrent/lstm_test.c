#include "kernels/recurrent/lstm_operands.h"
#include "tests/harness.h"

#include <math.h>

/* A cell of one unit, worked out with the C library. */
typedef struct {
    double h, c;
} state;

static const double W[] = {0.5, -0.5, 1, 0.25}, R[] = {0.25, 0.5, -0.5, 1};
static const double B[] = {0, 1, 0.25, -0.25};
static const state START = {0.5, -1};

static double logistic(double x)
{
    return 1 / (1 + exp(-x));
}

static double sum_of(int gate, double x, state s)
{
    return W[gate] * x + R[gate] * s.h + B[gate];
}

static state step(double x, state s)
{
    double c = logistic(sum_of(1, x, s)) * s.c + logistic(sum_of(0, x, s)) * tanh(sum_of(2, x, s));
    return (state){logistic(sum_of(3, x, s)) * tanh(c), c};
}

static void put_cell(nn_tensor *block)
{
    for (int gate = 0; gate < NN_GATES; gate++) {
        block[NN_LSTM_WEIGHTS + gate] = F32(SHAPE(1, 1), W[gate]);
        block[NN_LSTM_RECURRENT_WEIGHTS + gate] = F32(SHAPE(1, 1), R[gate]);
        block[NN_LSTM_BIASES + gate] = F32(SHAPE(1), B[gate]);
    }
    block[NN_LSTM_OUTPUT_STATE] = F32(SHAPE(1, 1), START.h);
    block[NN_LSTM_CELL_STATE] = F32(SHAPE(1, 1), START.c);
}

static nn_case case_of(const nn_op *op, nn_tensor x)
{
    nn_case c = {op, {NN_ACTIVATION_TANH}, {x}, .out_step = 1.0F / 64};
    put_cell(c.in + 1);
    return c;
}

#define ONE(value) F32(SHAPE(1, 1), value)

Test(lstm, one_step)
{
    state s = step(2, START);
    nn_case c = case_of(&nn_op_lstm, ONE(2));
    expect_in_every_type(c, ONE(s.h), ONE(s.h), ONE(s.c), F32(SHAPE(1, 4), 0, 0, 0, 0));
    c.op = &nn_op_quantized_lstm;
    expect_in_every_type(c, ONE(s.h), ONE(s.h), ONE(s.c));
}

Test(lstm, sequences_in_one_direction_and_in_both)
{
    state first = step(2, START), last = step(-1, first);
    nn_tensor forward = F32(SHAPE(1, 2, 1), first.h, last.h);
    nn_case c = case_of(&nn_op_unidirectional_sequence_lstm, F32(SHAPE(1, 2, 1), 2, -1));
    expect_in_every_type(c, forward, ONE(last.h), ONE(last.c));

    state back = step(-1, START), front = step(2, back);
    c.op = &nn_op_bidirectional_sequence_lstm;
    put_cell(c.in + 1 + NN_LSTM_BLOCK_SIZE);
    expect_in_every_type(c, forward, F32(SHAPE(1, 2, 1), front.h, back.h), ONE(last.h), ONE(last.c),
                         ONE(front.h), ONE(front.c));
}

Test(lstm, an_observed_output_leaves_the_cell_state_alone)
{
    state first = step(2, START), last = step(-1, (state){0.75, first.c});
    nn_case c = case_of(&nn_op_unidirectional_sequence_lstm, F32(SHAPE(1, 2, 1), 2, -1));
    c.in[nn_observed_input(c.op, 0)] = F32(SHAPE(1, 2, 1), 0.75, 0);
    expect_near(c, "litert", 1e-6, F32(SHAPE(1, 2, 1), first.h, last.h));
}

Test(lstm, coupled_gates_peepholes_clipping_and_projection)
{
    nn_case c = case_of(&nn_op_lstm, ONE(2));
    nn_tensor *block = c.in + 1;
    block[NN_LSTM_WEIGHTS] = block[NN_LSTM_RECURRENT_WEIGHTS] = block[NN_LSTM_BIASES] = OMITTED;
    block[NN_LSTM_PEEPHOLES + 1] = F32(SHAPE(1), 2);
    block[NN_LSTM_PEEPHOLES + 2] = F32(SHAPE(1), -3);
    double forget = logistic(sum_of(1, 2, START) + 2 * START.c);
    double cell = forget * START.c + (1 - forget) * tanh(sum_of(2, 2, START));
    double h = logistic(sum_of(3, 2, START) - 3 * cell) * tanh(cell);
    expect_near(c, "litert", 1e-6, ONE(h), ONE(h), ONE(cell));

    c.params.recurrent.cell_clip = 0.25F;
    block[NN_LSTM_PROJECTION] = ONE(4);
    block[NN_LSTM_PROJECTION_BIAS] = F32(SHAPE(1), -2);
    h = 4 * logistic(sum_of(3, 2, START) - 0.75) * tanh(0.25) - 2;
    expect_near(c, "litert", 1e-6, ONE(h), ONE(h), ONE(0.25));
    c.params.recurrent.projection_clip = 1;
    expect_output(c, "litert", ONE(-1));
}

Test(lstm, layer_norm_comes_before_the_bias)
{
    nn_case c = {&nn_op_lstm, {NN_ACTIVATION_TANH}, {ONE(1)}};
    nn_tensor *block = c.in + 1;
    for (int gate = 0; gate < NN_GATES; gate++) {
        block[NN_LSTM_WEIGHTS + gate] = F32(SHAPE(2, 1), 3, 7); /* these normalize to -1 and 1 */
        block[NN_LSTM_RECURRENT_WEIGHTS + gate] = F32(SHAPE(2), 1, 1); /* only the diagonal */
        block[NN_LSTM_BIASES + gate] = F32(SHAPE(2), 1, 0);
        block[NN_LSTM_NORM_WEIGHTS + gate] = F32(SHAPE(2), 0.5, 2);
    }
    block[NN_LSTM_OUTPUT_STATE] = F32(SHAPE(1, 2), 1, 2);
    block[NN_LSTM_CELL_STATE] = F32(SHAPE(1, 2), 0, 0);
    expect_near(c, "litert", 1e-6,
                F32(SHAPE(1, 2), logistic(0.5) * tanh(logistic(0.5) * tanh(0.5)),
                    logistic(2) * tanh(logistic(2) * tanh(2))));
}

Test(lstm, the_integer_kernel_rounds_in_16_bits)
{
    nn_quant h = QUANT(1.0F / 128, 3), cell = QUANT(1.0F / 2048, 0), weight = QUANT(0.25F, 0);
    nn_case c = {
        &nn_op_unidirectional_sequence_lstm,
        {NN_ACTIVATION_TANH, .recurrent = {.hidden_scale = h.scale, .hidden_zero_point = 3}},
        {I8(SHAPE(1, 2, 1), QUANT(0.5F, -1), 3, -3)}};
    nn_tensor *block = c.in + 1;
    for (int gate = 0; gate < NN_GATES; gate++) {
        block[NN_LSTM_WEIGHTS + gate] = I8(SHAPE(1, 1), weight, 4 * W[gate]);
        block[NN_LSTM_RECURRENT_WEIGHTS + gate] = I8(SHAPE(1, 1), weight, 4 * R[gate]);
        block[NN_LSTM_BIASES + gate] = TENSOR(NN_I32, SHAPE(1), QUANT(0.125F, 0), 8 * B[gate]);
    }
    block[NN_LSTM_OUTPUT_STATE] = I8(SHAPE(1, 1), h, 3 + 128 * START.h);
    block[NN_LSTM_CELL_STATE] = I16(SHAPE(1, 1), cell, 2048 * START.c);

    state first = step(2, START);
    first.h = round(128 * first.h) / 128;
    state last = step(-1, first);
    nn_tensor y = I8(SHAPE(1, 2, 1), h, 3 + 128 * first.h, 3 + round(128 * last.h));
    expect_output(c, "litert", y);
    expect_near(c, "litert", 2, y, I8(SHAPE(1, 1), h, 3 + round(128 * last.h)),
                I16(SHAPE(1, 1), cell, round(2048 * last.c)));

    /* With all sums 0, each gate is 2^14 and c is halved with ties away from zero. The real lane
     * would carry -5/4. */
    c.in[0] = I8(SHAPE(1, 2, 1), QUANT(0.5F, -1), -1, -1);
    for (int gate = 0; gate < NN_GATES; gate++)
        block[NN_LSTM_BIASES + gate] = TENSOR(NN_I32, SHAPE(1), QUANT(0.125F, 0), 0);
    block[NN_LSTM_OUTPUT_STATE] = I8(SHAPE(1, 1), h, 3);
    block[NN_LSTM_CELL_STATE] = I16(SHAPE(1, 1), cell, -5);
    expect_output(c, "litert", I8(SHAPE(1, 2, 1), h, 3, 3), I8(SHAPE(1, 1), h, 3),
                  I16(SHAPE(1, 1), cell, -2));
}

Test(lstm, tflite_micro_has_a_kernel_for_int16)
{
    nn_quant h = QUANT(0x1p-15F, 0), weight = QUANT(0.25F, 0);
    nn_case c = {&nn_op_unidirectional_sequence_lstm,
                 {NN_ACTIVATION_TANH},
                 {I16(SHAPE(1, 3, 1), QUANT(0x1p-12F, 0), 8192, -4096, 1234)}};
    nn_tensor *block = c.in + 1;
    for (int gate = 0; gate < NN_GATES; gate++) {
        block[NN_LSTM_WEIGHTS + gate] = I8(SHAPE(1, 1), weight, 4 * W[gate]);
        block[NN_LSTM_RECURRENT_WEIGHTS + gate] = I8(SHAPE(1, 1), weight, 4 * R[gate]);
        block[NN_LSTM_BIASES + gate] =
            TENSOR(NN_I64, SHAPE(1), QUANT(0x1p-14F, 0), 0x1p14 * B[gate]);
    }
    block[NN_LSTM_OUTPUT_STATE] = I16(SHAPE(1, 1), h, 0);
    block[NN_LSTM_CELL_STATE] = I16(SHAPE(1, 1), QUANT(0x1p-11F, 0), 0);
    /* As the tflite-micro package computes it. */
    expect_output(c, "tflite-micro", I16(SHAPE(1, 3, 1), h, 11306, 4576, 7031));

    state first = step(2, (state){0}), second = step(-1, first), last = step(1234 / 4096.0, second);
    expect_output(c, "litert",
                  I16(SHAPE(1, 3, 1), h, round(32768 * first.h), round(32768 * second.h),
                      round(32768 * last.h)));
}

Test(lstm, refuses_half_a_feature)
{
    const nn_case whole = case_of(&nn_op_lstm, ONE(2));
    nn_case c = whole;
    c.in[1 + NN_LSTM_WEIGHTS] = OMITTED;
    expect_error(c, "input gate: the weights are missing");
    c = whole;
    c.in[1 + NN_LSTM_PEEPHOLES + 1] = F32(SHAPE(1), 1);
    expect_error(c, "forget gate: only some gates have peepholes");
    c = whole;
    c.in[1 + NN_LSTM_NORM_WEIGHTS + 3] = F32(SHAPE(1), 1);
    expect_error(c, "only some gates have layer norm");
    c = whole;
    c.in[1 + NN_LSTM_PROJECTION_BIAS] = F32(SHAPE(1), 1);
    expect_error(c, "the projection weights are missing");
    c = whole;
    c.in[1 + NN_LSTM_CELL_STATE] = OMITTED;
    expect_error(c, "the cell state is missing");
    c = whole;
    c.params.recurrent.cell_clip = -1;
    expect_error(c, "must not be negative");
}

Test(basic_lstm, has_the_cell_gate_second)
{
    state s = step(2, START);
    nn_case c = {&nn_op_basic_lstm,
                 .in = {ONE(2), F32(SHAPE(4, 2), W[0], R[0], W[2], R[2], W[1], R[1], W[3], R[3]),
                        F32(SHAPE(4), B[0], B[2], B[1], B[3]), ONE(START.c), ONE(START.h)},
                 .out_step = 1.0F / 64};
    expect_in_every_type(c, ONE(s.h), ONE(s.c));
    expect_near(c, "litert", 1e-6, ONE(s.h), ONE(s.c), F32(SHAPE(1, 2), 2, START.h),
                F32(SHAPE(1, 4), 1.125, 2, 0.25, 0.75));
    c.in[2] = F32(SHAPE(1), 0);
    expect_error_with(c, "the biases have shape [1], not [4]", ONE(0), ONE(0));
}

Test(basic_lstm, android_multiplies_x_by_the_recurrent_weights)
{
    state s = step(0.75, START);
    nn_case c = {&nn_op_quantized_16bit_lstm, .in = {ONE(0.75), [13] = ONE(START.c), ONE(START.h)},
                 .out_step = 1.0F / 64};
    for (int gate = 0; gate < NN_GATES; gate++) {
        c.in[1 + gate] = ONE(R[gate]);
        c.in[5 + gate] = ONE(W[gate]);
        c.in[9 + gate] = F32(SHAPE(1), B[gate]);
    }
    expect_in_every_type(c, ONE(s.h), ONE(s.c));

    nn_quant byte = QUANT(1.0F / 128, 128), word = QUANT(1.0F / 2048, 0), weight = QUANT(0.25F, 9);
    c.in[0] = U8(SHAPE(1, 1), byte, 128 + 96);
    for (int gate = 0; gate < NN_GATES; gate++) {
        c.in[1 + gate] = U8(SHAPE(1, 1), weight, 9 + 4 * R[gate]);
        c.in[5 + gate] = U8(SHAPE(1, 1), weight, 9 + 4 * W[gate]);
        c.in[9 + gate] = TENSOR(NN_I32, SHAPE(1), QUANT(1.0F / 512, 0), 512 * B[gate]);
    }
    c.in[13] = I16(SHAPE(1, 1), word, 2048 * START.c);
    c.in[14] = U8(SHAPE(1, 1), byte, 128 + 128 * START.h);
    expect_near(c, "litert", 1, U8(SHAPE(1, 1), byte, 128 + round(128 * s.h)),
                I16(SHAPE(1, 1), word, round(2048 * s.c)));
}
