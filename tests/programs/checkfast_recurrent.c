/* Trials of the recurrent operations. */
#include "tests/programs/checkfast.h"

#include "kernels/recurrent/lstm_operands.h"
#include "kernels/recurrent/rnn.h"
#include "kernels/recurrent/stacked.h"
#include "kernels/recurrent/svdf.h"

#include <math.h>

typedef enum { IN_FLOATS, IN_DYNAMIC_RANGE, IN_INTEGERS } cell_kind;

typedef struct {
    cell_kind kind;
    nn_type floats;
    size_t batch, steps, width, units, outputs;
    bool has_extremes;
} cell_sizes;

static size_t length_up_to(int most)
{
    return (size_t)random_in(1, most);
}

static cell_sizes start_cell(trial *t, cell_kind kind)
{
    cell_sizes z = {kind,
                    one_in(10) ? NN_F16 : NN_F32,
                    length_up_to(3),
                    length_up_to(ONE_OF(3, 3, 30)),
                    length_up_to(ONE_OF(5, 40)),
                    length_up_to(ONE_OF(5, 20, 70)),
                    .has_extremes = one_in(4)};
    z.outputs = z.units;
    t->profile = one_in(2) ? random_profile() : t->profile;
    t->precision = one_in(4) ? (nn_format)ONE_OF(NN_FORMAT_F16, NN_FORMAT_BF16) : NN_FORMAT_UNSET;
    t->params.activation =
        one_in(2) ? NN_ACTIVATION_TANH : (nn_activation)random_in(0, NN_ACTIVATION_SIGMOID);
    t->params.recurrent.time_major = one_in(2);
    t->params.recurrent.cell_clip = (float)ONE_OF(0, 0, 1);
    t->params.recurrent.vector_rounding =
        kind == IN_DYNAMIC_RANGE ? (nn_vector_rounding)random_in(1, 2) : NN_VECTORS_AS_GIVEN;
    t->late_inputs = 1;
    return z;
}

static nn_tensor values_of(const cell_sizes *z, nn_type type, nn_shape shape, double scale)
{
    nn_tensor t = (z->has_extremes ? random_tensor : tame_tensor)(type, shape);
    t.quant.scale = nn_type_in(type, NN_QUANTIZED) ? random_quant(type, scale).scale : 0;
    return t;
}

static nn_tensor weights_of(const cell_sizes *z, nn_shape shape)
{
    return values_of(z, z->kind == IN_FLOATS ? z->floats : NN_I8, shape, 0.002);
}

static nn_tensor biases_of(const cell_sizes *z, size_t count)
{
    return values_of(z, z->kind == IN_INTEGERS ? NN_I32 : z->floats, NN_SHAPE(count), 0);
}

static nn_tensor activations_of(const cell_sizes *z, nn_shape shape)
{
    nn_tensor t = values_of(z, z->kind == IN_INTEGERS ? NN_I8 : z->floats, shape, 0.008);
    t.quant.zero_point = z->kind == IN_INTEGERS ? random_in(INT8_MIN, INT8_MAX) : 0;
    return t;
}

static nn_tensor sequence_of(const trial *t, const cell_sizes *z)
{
    return activations_of(z, t->params.recurrent.time_major
                                 ? NN_SHAPE(z->steps, z->batch, z->width)
                                 : NN_SHAPE(z->batch, z->steps, z->width));
}

static void want_output(trial *t, size_t k, const nn_tensor *like)
{
    *(k == 0 ? &t->out : &t->later_out[k]) = (nn_tensor){like->type, .quant = like->quant};
    t->more_outputs |= 1U << k;
}

static void fill_rnn(const cell_sizes *z, nn_tensor *block)
{
    block[NN_RNN_WEIGHTS] = weights_of(z, NN_SHAPE(z->units, z->width));
    block[NN_RNN_RECURRENT_WEIGHTS] = weights_of(z, NN_SHAPE(z->units, z->units));
    block[NN_RNN_BIAS] = biases_of(z, z->units);
    block[NN_RNN_STATE] = activations_of(z, NN_SHAPE(z->batch, z->units));
}

static void fill_lstm(const cell_sizes *z, nn_tensor *block)
{
    bool is_integer = z->kind == IN_INTEGERS, peeps = one_in(3), normalizes = one_in(3);
    size_t outputs = one_in(3) ? length_up_to(40) : z->units;
    for (int gate = one_in(3); gate < NN_GATES; gate++) {
        block[NN_LSTM_WEIGHTS + gate] = weights_of(z, NN_SHAPE(z->units, z->width));
        block[NN_LSTM_RECURRENT_WEIGHTS + gate] = weights_of(z, NN_SHAPE(z->units, outputs));
        block[NN_LSTM_BIASES + gate] = biases_of(z, z->units);
        if (peeps && gate != NN_CELL_GATE)
            block[NN_LSTM_PEEPHOLES + gate - (gate == NN_OUTPUT_GATE)] =
                is_integer ? values_of(z, NN_I16, NN_SHAPE(z->units), 1e-5)
                           : weights_of(z, NN_SHAPE(z->units));
        if (normalizes)
            block[NN_LSTM_NORM_WEIGHTS + gate] =
                values_of(z, is_integer ? NN_I16 : z->floats, NN_SHAPE(z->units), 3e-5);
    }
    if (outputs != z->units)
        block[NN_LSTM_PROJECTION] = weights_of(z, NN_SHAPE(outputs, z->units));
    if (outputs != z->units && one_in(2))
        block[NN_LSTM_PROJECTION_BIAS] = biases_of(z, outputs);
    block[NN_LSTM_OUTPUT_STATE] = activations_of(z, NN_SHAPE(z->batch, outputs));
    block[NN_LSTM_CELL_STATE] =
        values_of(z, is_integer ? NN_I16 : z->floats, NN_SHAPE(z->batch, z->units), 1);
    block[NN_LSTM_CELL_STATE].quant.scale = is_integer ? ldexpf(1, -random_in(9, 15)) : 0;
}

static void make_sequence(trial *t)
{
    static const nn_op *const ops[2][3] = {
        {&nn_op_rnn, &nn_op_unidirectional_sequence_rnn, &nn_op_bidirectional_sequence_rnn},
        {&nn_op_lstm, &nn_op_unidirectional_sequence_lstm, &nn_op_bidirectional_sequence_lstm}};
    bool is_lstm = !one_in(4);
    cell_sizes z = start_cell(t, (cell_kind)random_in(0, is_lstm ? IN_INTEGERS : IN_DYNAMIC_RANGE));
    t->op = ops[is_lstm][random_in(0, z.kind == IN_INTEGERS ? 1 : 2)];
    const nn_recurrence *form = t->op->detail;
    const nn_cell *cell = form->cell;
    size_t directions = form->span == NN_TWO_DIRECTIONS ? 2 : 1;
    nn_recurrent_params *p = &t->params.recurrent;
    t->params.activation = z.kind == IN_INTEGERS ? NN_ACTIVATION_TANH : t->params.activation;
    p->projection_clip = (float)ONE_OF(0, 1) / 2;
    p->merge_outputs = directions == 2 && one_in(2);
    p->hidden_scale = (float)random_real(0.004, 0.01);
    p->hidden_zero_point = random_in(-20, 20);
    for (int gate = 0; gate < NN_GATES; gate++)
        p->gate_scales[gate] = (float)random_real(1e-4, 4e-4);

    t->in[0] = form->span == NN_ONE_STEP ? activations_of(&z, NN_SHAPE(z.batch, z.width))
                                         : sequence_of(t, &z);
    t->in_count = t->op->inputs.max;
    bool has_aux = directions == 2 && one_in(2), weighs_aux = one_in(2);
    nn_tensor *aux = t->in + 1 + 2 * cell->block_size;
    if (has_aux)
        *aux = sequence_of(t, &z);
    for (size_t d = 0; d < directions; d++) {
        nn_tensor *block = t->in + 1 + d * cell->block_size;
        (is_lstm ? fill_lstm : fill_rnn)(&z, block);
        for (size_t gate = 0; has_aux && weighs_aux && gate < cell->gates; gate++)
            aux[1 + d * cell->gates + gate] = weights_of(&z, NN_SHAPE(z.units, z.width));
        if (d == 0 || !p->merge_outputs)
            want_output(t, d, &block[cell->first_state]);
        for (size_t k = 0; k < cell->states && !one_in(4); k++)
            want_output(t, directions + d * cell->states + k, &block[cell->first_state + k]);
    }
    if (t->op == &nn_op_lstm && one_in(3))
        want_output(t, NN_LSTM_SCRATCH_OUTPUT, &t->in[0]);
}

static void make_stacked(trial *t)
{
    cell_sizes z = start_cell(t, IN_FLOATS);
    nn_recurrent_params *p = &t->params.recurrent;
    size_t gates = (size_t)ONE_OF(1, 3, 3, 4, 4), rows = gates * z.units;
    t->op = gates == 1 ? &nn_op_stacked_rnn : gates == 3 ? &nn_op_stacked_gru : &nn_op_stacked_lstm;
    p->direction = (nn_time_direction)random_in(0, NN_BOTH_DIRECTIONS);
    p->resets_last = one_in(2);
    p->couples_gates = one_in(4);
    size_t directions = p->direction == NN_BOTH_DIRECTIONS ? 2 : 1;
    for (size_t k = 0; k < 6; k++)
        p->functions[k / 3][k % 3] =
            (nn_gate_function){random_in(0, one_in(3) ? NN_GATE_HARD_SIGMOID : 1), 0.3F, 0.4F};
    nn_shape state = p->time_major ? NN_SHAPE(directions, z.batch, z.units)
                                   : NN_SHAPE(z.batch, directions, z.units);
    const nn_shape shapes[] = {[NN_STACKED_WEIGHTS] = NN_SHAPE(directions, rows, z.width),
                               [NN_STACKED_RECURRENT_WEIGHTS] = NN_SHAPE(directions, rows, z.units),
                               [NN_STACKED_BIASES] = NN_SHAPE(directions, 2 * rows),
                               [NN_STACKED_LENGTHS] = NN_SHAPE(z.batch),
                               [NN_STACKED_STATE] = state,
                               [NN_STACKED_CELL] = state,
                               [NN_STACKED_PEEPHOLES] = NN_SHAPE(directions, 3 * z.units)};
    t->in[0] = sequence_of(t, &z);
    for (t->in_count = 1; t->in_count + 1 < t->op->inputs.max; t->in_count++)
        if (t->in_count < NN_STACKED_BIASES || !one_in(3))
            t->in[t->in_count] = values_of(
                &z, t->in_count == NN_STACKED_LENGTHS ? NN_I32 : z.floats, shapes[t->in_count], 0);
    for (size_t item = 0; t->in[NN_STACKED_LENGTHS].data && item < z.batch; item++)
        nn_store_int(&t->in[NN_STACKED_LENGTHS], item, random_in(0, (int)z.steps));
    for (size_t k = 0; k < t->op->outputs.max; k++)
        if (k == 0 || !one_in(4))
            want_output(t, k, &t->in[0]);
}

static void make_svdf(trial *t)
{
    cell_sizes z = start_cell(t, (cell_kind)random_in(0, IN_INTEGERS));
    size_t rank = length_up_to(3), filters = rank * z.units, memory = length_up_to(10);
    nn_type state = (nn_type)ONE_OF(NN_I8, NN_I16);
    t->op = &nn_op_svdf;
    t->params.recurrent.rank = (int)rank;
    t->params.recurrent.shifts_last = one_in(2);
    t->in_count = 5;
    t->in[NN_SVDF_INPUT] = activations_of(&z, NN_SHAPE(z.batch, z.width));
    t->in[NN_SVDF_FEATURE_WEIGHTS] = weights_of(&z, NN_SHAPE(filters, z.width));
    t->in[NN_SVDF_TIME_WEIGHTS] = weights_of(&z, NN_SHAPE(filters, memory));
    t->in[NN_SVDF_STATE] = activations_of(&z, NN_SHAPE(z.batch, filters * memory));
    if (!one_in(4))
        t->in[NN_SVDF_BIAS] = biases_of(&z, z.units);
    if (z.kind == IN_INTEGERS && state == NN_I16) {
        t->in[NN_SVDF_TIME_WEIGHTS] = values_of(&z, state, NN_SHAPE(filters, memory), 1e-5);
        t->in[NN_SVDF_STATE] = values_of(&z, state, t->in[NN_SVDF_STATE].shape, 3e-5);
    }
    if (z.kind == IN_INTEGERS)
        t->params.activation = (nn_activation)random_in(0, NN_ACTIVATION_RELU6);
    want_output(t, 0, &t->in[NN_SVDF_INPUT]);
    if (!one_in(4))
        want_output(t, 1, &t->in[NN_SVDF_STATE]);
}

const trial_maker recurrent_makers[] = {
    {"sequence", make_sequence, 500},
    {"stacked", make_stacked, 150},
    {"svdf", make_svdf, 300},
    {0},
};
