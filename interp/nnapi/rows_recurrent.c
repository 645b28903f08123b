/* NNAPI operations that lower to kernels/recurrent. NNAPI lists an operation's tensors in the
 * kernels' order, but most of its outputs in another. */
#include "interp/nnapi/rows.h"
#include "kernels/recurrent/lstm_operands.h"

#include <string.h>

static nn_status pick_outputs(nn_nnapi_op *t, nn_ids positions)
{
    for (size_t k = 0; k < positions.count; k++)
        positions.id[k] = t->out.id[positions.id[k]];
    return nn_nnapi_operands(t, &t->out, positions);
}

/* A step's output is also its new state, and NNAPI wants both. */
static nn_status decode_rnn(nn_nnapi_op *t)
{
    enum { ACTIVATION = 5 };
    enum { STATE, OUTPUT };
    nn_nnapi_cell_activation(t, ACTIVATION);
    return pick_outputs(t, NN_IDS(OUTPUT, STATE));
}

static nn_status decode_sequence_rnn(nn_nnapi_op *t)
{
    enum { ACTIVATION = 5, TIME_MAJOR };
    nn_nnapi_cell_activation(t, ACTIVATION);
    int time_major = nn_nnapi_int(t, TIME_MAJOR);
    NN_REQUIRE(t, time_major == 0 || time_major == 1, "timeMajor is %d, not 0 or 1", time_major);
    t->params.recurrent.time_major = time_major;
    return NN_OK;
}

/* Merging takes the backward output out of NNAPI's list, while the kernel keeps its place. */
static nn_status place_outputs(nn_nnapi_op *t, size_t states)
{
    bool merged = t->params.recurrent.merge_outputs;
    size_t sequences = merged ? 1 : 2;
    NN_REQUIRE(t, t->out.count == sequences || t->out.count == sequences + states,
               "it has %zu outputs, not %zu or %zu", t->out.count, sequences, sequences + states);
    if (!merged)
        return NN_OK;
    int out[2 + 2 * NN_MAX_CELL_STATES] = {t->out.id[0], NN_OMITTED};
    memcpy(out + 2, t->out.id + 1, (t->out.count - 1) * sizeof *out);
    return nn_nnapi_operands(t, &t->out, (nn_ids){t->out.count + 1, out});
}

static nn_status decode_bidirectional_rnn(nn_nnapi_op *t)
{
    enum { ACTIVATION = 12, TIME_MAJOR, MERGE_OUTPUTS };
    nn_nnapi_cell_activation(t, ACTIVATION);
    t->params.recurrent.time_major = nn_nnapi_bool(t, TIME_MAJOR);
    t->params.recurrent.merge_outputs = nn_nnapi_bool(t, MERGE_OUTPUTS);
    return place_outputs(t, 2);
}

static nn_status decode_svdf(nn_nnapi_op *t)
{
    enum { RANK = 5, ACTIVATION };
    enum { STATE, OUTPUT };
    t->params.recurrent.rank = nn_nnapi_int(t, RANK);
    t->params.recurrent.shifts_last = true;
    nn_nnapi_cell_activation(t, ACTIVATION);
    return pick_outputs(t, NN_IDS(OUTPUT, STATE));
}

static void read_clipping(nn_nnapi_op *t, size_t k)
{
    t->params.recurrent.cell_clip = nn_nnapi_float(t, k);
    t->params.recurrent.projection_clip = nn_nnapi_float(t, k + 1);
}

static nn_status decode_lstm(nn_nnapi_op *t)
{
    enum { ACTIVATION = 20, CLIPPING };
    enum { SCRATCH, OUTPUT_STATE, CELL_STATE, OUTPUT };
    nn_nnapi_cell_activation(t, ACTIVATION);
    read_clipping(t, CLIPPING);
    return pick_outputs(t, NN_IDS(OUTPUT, OUTPUT_STATE, CELL_STATE, SCRATCH));
}

static nn_status decode_sequence_lstm(nn_nnapi_op *t)
{
    enum { ACTIVATION = 20, CLIPPING, TIME_MAJOR = 23 };
    nn_nnapi_cell_activation(t, ACTIVATION);
    read_clipping(t, CLIPPING);
    t->params.recurrent.time_major = nn_nnapi_bool(t, TIME_MAJOR);
    return NN_OK;
}

static nn_status decode_bidirectional_lstm(nn_nnapi_op *t)
{
    enum { ACTIVATION = 48, CLIPPING, MERGE_OUTPUTS = 51, TIME_MAJOR, NORM_WEIGHTS };
    nn_nnapi_cell_activation(t, ACTIVATION);
    read_clipping(t, CLIPPING);
    t->params.recurrent.merge_outputs = nn_nnapi_bool(t, MERGE_OUTPUTS);
    t->params.recurrent.time_major = nn_nnapi_bool(t, TIME_MAJOR);

    int in[NN_LSTM_PAIR_INPUTS];
    nn_arrange_lstm_pair(t->operands.id, t->operands.id + NORM_WEIGHTS, NN_OMITTED, in);
    NN_TRY(nn_nnapi_operands(t, &t->in, (nn_ids){NN_LENGTH(in), in}));
    return place_outputs(t, 4);
}

static nn_status decode_quantized_lstm(nn_nnapi_op *t)
{
    enum { CLIPPING = 24, GATE_SCALES = 26, HIDDEN_ZERO_POINT = 30, HIDDEN_SCALE };
    enum { OUTPUT_STATE, CELL_STATE, OUTPUT };
    nn_recurrent_params *params = &t->params.recurrent;
    t->params.activation = NN_ACTIVATION_TANH;
    read_clipping(t, CLIPPING);
    for (size_t gate = 0; gate < NN_GATES; gate++)
        params->gate_scales[gate] = nn_nnapi_float(t, GATE_SCALES + gate);
    params->hidden_zero_point = nn_nnapi_int(t, HIDDEN_ZERO_POINT);
    params->hidden_scale = nn_nnapi_float(t, HIDDEN_SCALE);
    const nn_value *cell = nn_nnapi_value(t, 1 + NN_LSTM_CELL_STATE);
    NN_REQUIRE(t, !cell || cell->tensor.type != NN_I16 || params->hidden_scale > 0,
               "the hidden state's scale is %g", params->hidden_scale);
    return pick_outputs(t, NN_IDS(OUTPUT, OUTPUT_STATE, CELL_STATE));
}

static nn_status decode_quantized_16bit_lstm(nn_nnapi_op *t)
{
    enum { CELL_STATE, OUTPUT };
    return pick_outputs(t, NN_IDS(OUTPUT, CELL_STATE));
}

const nn_nnapi_row nn_nnapi_recurrent_rows[] = {
    {"BIDIRECTIONAL_SEQUENCE_LSTM", &nn_op_bidirectional_sequence_lstm, decode_bidirectional_lstm},
    {"BIDIRECTIONAL_SEQUENCE_RNN", &nn_op_bidirectional_sequence_rnn, decode_bidirectional_rnn},
    {"LSTM", &nn_op_lstm, decode_lstm},
    {"QUANTIZED_16BIT_LSTM", &nn_op_quantized_16bit_lstm, decode_quantized_16bit_lstm},
    {"QUANTIZED_LSTM", &nn_op_quantized_lstm, decode_quantized_lstm},
    {"RNN", &nn_op_rnn, decode_rnn},
    {"SVDF", &nn_op_svdf, decode_svdf},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", &nn_op_unidirectional_sequence_lstm, decode_sequence_lstm},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", &nn_op_unidirectional_sequence_rnn, decode_sequence_rnn},
    {0},
};
