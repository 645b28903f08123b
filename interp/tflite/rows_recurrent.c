/* TFLite operators that lower to kernels/recurrent. */
#include "interp/tflite/rows.h"
#include "kernels/recurrent/lstm_operands.h"

enum { RNN_STATE = 4, RNN_INPUTS = 5, BIDIRECTIONAL_RNN_INPUTS = 12, SVDF_STATE = 4 };
enum { LSTM_H = 1 + NN_LSTM_OUTPUT_STATE, LSTM_C = 1 + NN_LSTM_CELL_STATE };

static bool input_has_type(const nn_tflite_op *t, size_t k, unsigned types)
{
    const nn_value *value = nn_tflite_input(t, k);
    return value && nn_type_in(value->tensor.type, types);
}

/* Float inputs with 8-bit weights, those at input `weights` for one, mean dynamic range. */
static void read_vector_rounding(nn_tflite_op *t, size_t weights, int asymmetric_slot)
{
    if (input_has_type(t, 0, NN_FLOATS) &&
        input_has_type(t, weights, NN_BIT(NN_I8) | NN_BIT(NN_U8)))
        t->params.recurrent.vector_rounding = nn_fb_bool(t->options, asymmetric_slot, false)
                                                  ? NN_VECTORS_ASYMMETRIC
                                                  : NN_VECTORS_SYMMETRIC;
}

static nn_status require_counts(nn_tflite_op *t, size_t inputs, size_t outputs)
{
    NN_REQUIRE(t, t->in.count == inputs, "it has %zu inputs, not %zu", t->in.count, inputs);
    NN_REQUIRE(t, t->out.count == outputs, "it has %zu outputs, not %zu", t->out.count, outputs);
    return NN_OK;
}

/* The output that updates input k, if that is a variable. */
static nn_status next_state_of(nn_tflite_op *t, size_t k, int *id)
{
    const nn_value *state = nn_tflite_input(t, k);
    *id = NN_OMITTED;
    if (!state || state->role != NN_STATE)
        return NN_OK;
    return nn_build_next_state(t->builder, nn_tflite_input_id(t, k), id);
}

/* Pads the file's outputs to `sequences`, and adds one for each of these inputs. */
static nn_status add_state_outputs(nn_tflite_op *t, size_t sequences, nn_ids states)
{
    int out[2 + 2 * NN_MAX_CELL_STATES];
    for (size_t k = 0; k < sequences; k++)
        out[k] = k < t->out.count ? t->out.id[k] : NN_OMITTED;
    for (size_t k = 0; k < states.count; k++)
        NN_TRY(next_state_of(t, (size_t)states.id[k], &out[sequences + k]));
    return nn_tflite_operands(t, &t->out, (nn_ids){sequences + states.count, out});
}

static nn_status decode_rnn(nn_tflite_op *t)
{
    enum { ACTIVATION, ASYMMETRIC };
    NN_TRY(require_counts(t, RNN_INPUTS, 1));
    NN_TRY(nn_tflite_activation(t, ACTIVATION));
    read_vector_rounding(t, 1, ASYMMETRIC);
    return add_state_outputs(t, 1, NN_IDS(RNN_STATE));
}

static nn_status decode_sequence_rnn(nn_tflite_op *t)
{
    enum { TIME_MAJOR, ACTIVATION, ASYMMETRIC };
    NN_TRY(require_counts(t, RNN_INPUTS, 1));
    NN_TRY(nn_tflite_activation(t, ACTIVATION));
    t->params.recurrent.time_major = nn_fb_bool(t->options, TIME_MAJOR, false);
    read_vector_rounding(t, 1, ASYMMETRIC);
    return add_state_outputs(t, 1, NN_IDS(RNN_STATE));
}

static nn_status decode_bidirectional_rnn(nn_tflite_op *t)
{
    enum { TIME_MAJOR, ACTIVATION, MERGE_OUTPUTS, ASYMMETRIC };
    nn_recurrent_params *params = &t->params.recurrent;
    params->time_major = nn_fb_bool(t->options, TIME_MAJOR, false);
    params->merge_outputs = nn_fb_bool(t->options, MERGE_OUTPUTS, false);
    NN_TRY(require_counts(t, BIDIRECTIONAL_RNN_INPUTS, params->merge_outputs ? 1 : 2));
    NN_TRY(nn_tflite_activation(t, ACTIVATION));
    read_vector_rounding(t, 1, ASYMMETRIC);
    return add_state_outputs(t, 2, NN_IDS(RNN_STATE, 2 * RNN_STATE));
}

static nn_status decode_svdf(nn_tflite_op *t)
{
    enum { RANK, ACTIVATION, ASYMMETRIC };
    NN_TRY(require_counts(t, SVDF_STATE + 1, 1));
    NN_TRY(nn_tflite_activation(t, ACTIVATION));
    /* LiteRT's int8 kernel asks for RELU, and leaves it to the output's range. */
    if (input_has_type(t, 0, NN_BIT(NN_I8)) && t->params.activation == NN_ACTIVATION_RELU)
        t->params.activation = NN_ACTIVATION_NONE;
    t->params.recurrent.rank = nn_fb_i32(t->options, RANK, 0);
    read_vector_rounding(t, 1, ASYMMETRIC);
    return add_state_outputs(t, 1, NN_IDS(SVDF_STATE));
}

/* The three tables of LSTM options start alike. */
static nn_status read_lstm_options(nn_tflite_op *t, int asymmetric_slot)
{
    enum { ACTIVATION, CELL_CLIP, PROJECTION_CLIP };
    t->params.recurrent.cell_clip = nn_fb_f32(t->options, CELL_CLIP, 0);
    t->params.recurrent.projection_clip = nn_fb_f32(t->options, PROJECTION_CLIP, 0);
    read_vector_rounding(t, 1 + NN_LSTM_WEIGHTS + NN_OUTPUT_GATE, asymmetric_slot);
    return nn_tflite_activation(t, ACTIVATION);
}

static nn_quant intermediate_quant(const nn_tflite_op *t, size_t k)
{
    int id = t->intermediates.id[k];
    return id == NN_OMITTED ? (nn_quant){0} : nn_built_value(t->builder, id)->tensor.quant;
}

static nn_status decode_one_lstm_cell(nn_tflite_op *t, int asymmetric_slot)
{
    bool short_form = t->in.count == 1 + NN_LSTM_NORM_WEIGHTS;
    NN_TRY(require_counts(t, 1 + (short_form ? NN_LSTM_NORM_WEIGHTS : NN_LSTM_BLOCK_SIZE), 1));
    NN_TRY(read_lstm_options(t, asymmetric_slot));
    if (input_has_type(t, 0, NN_QUANTIZED) && t->intermediates.count == NN_GATES + 1) {
        nn_recurrent_params *params = &t->params.recurrent;
        for (size_t gate = 0; gate < NN_GATES; gate++)
            params->gate_scales[gate] = intermediate_quant(t, gate).scale;
        params->hidden_scale = intermediate_quant(t, NN_GATES).scale;
        params->hidden_zero_point = intermediate_quant(t, NN_GATES).zero_point;
        t->params.activation = NN_ACTIVATION_TANH; /* LiteRT's integer kernel has no other */
    }
    return add_state_outputs(t, 1, NN_IDS(LSTM_H, LSTM_C));
}

/* The basic kernel has its states among its outputs, and copies them back to its inputs. */
static nn_status decode_basic_lstm(nn_tflite_op *t)
{
    enum { INPUT, PREVIOUS_H, WEIGHTS, BIASES, PREVIOUS_C, INPUTS };
    NN_TRY(require_counts(t, INPUTS, 4));
    const int *in = t->in.id;
    nn_ids operands = NN_IDS(in[INPUT], in[WEIGHTS], in[BIASES], in[PREVIOUS_C], in[PREVIOUS_H]);
    NN_TRY(nn_build_node(t->builder, &nn_op_basic_lstm, NULL, operands, t->out));
    t->op = NULL;
    for (size_t k = 0; k < 2; k++) {
        int next;
        NN_TRY(next_state_of(t, k == 0 ? PREVIOUS_H : PREVIOUS_C, &next));
        if (next != NN_OMITTED)
            NN_TRY(
                nn_build_node(t->builder, &nn_op_copy, NULL, NN_IDS(t->out.id[k]), NN_IDS(next)));
    }
    return NN_OK;
}

static nn_status decode_lstm(nn_tflite_op *t)
{
    enum { KERNEL_TYPE = 3, ASYMMETRIC };
    enum { FULL_KERNEL, BASIC_KERNEL };
    int kernel = nn_fb_i8(t->options, KERNEL_TYPE, FULL_KERNEL);
    NN_REQUIRE(t, kernel == FULL_KERNEL || kernel == BASIC_KERNEL, "unknown kernel type %d",
               kernel);
    return kernel == BASIC_KERNEL ? decode_basic_lstm(t) : decode_one_lstm_cell(t, ASYMMETRIC);
}

static nn_status decode_sequence_lstm(nn_tflite_op *t)
{
    enum { TIME_MAJOR = 3, ASYMMETRIC };
    t->params.recurrent.time_major = nn_fb_bool(t->options, TIME_MAJOR, false);
    return decode_one_lstm_cell(t, ASYMMETRIC);
}

static nn_status decode_bidirectional_lstm(nn_tflite_op *t)
{
    enum { MERGE_OUTPUTS = 3, TIME_MAJOR, ASYMMETRIC };
    nn_recurrent_params *params = &t->params.recurrent;
    params->time_major = nn_fb_bool(t->options, TIME_MAJOR, true);
    params->merge_outputs = nn_fb_bool(t->options, MERGE_OUTPUTS, false);
    NN_TRY(require_counts(t, NN_LISTED_LSTM_PAIR_INPUTS, params->merge_outputs ? 1 : 2));
    NN_TRY(read_lstm_options(t, ASYMMETRIC));

    int in[NN_LSTM_PAIR_INPUTS];
    nn_arrange_lstm_pair(t->in.id, NULL, NN_OMITTED, in);
    NN_TRY(nn_tflite_operands(t, &t->in, (nn_ids){NN_LENGTH(in), in}));
    return add_state_outputs(
        t, 2, NN_IDS(LSTM_H, LSTM_C, LSTM_H + NN_LSTM_BLOCK_SIZE, LSTM_C + NN_LSTM_BLOCK_SIZE));
}

const nn_tflite_row nn_tflite_recurrent_rows[] = {
    {"BIDIRECTIONAL_SEQUENCE_LSTM", &nn_op_bidirectional_sequence_lstm, decode_bidirectional_lstm},
    {"BIDIRECTIONAL_SEQUENCE_RNN", &nn_op_bidirectional_sequence_rnn, decode_bidirectional_rnn},
    {"LSTM", &nn_op_lstm, decode_lstm},
    {"RNN", &nn_op_rnn, decode_rnn},
    {"SVDF", &nn_op_svdf, decode_svdf},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", &nn_op_unidirectional_sequence_lstm, decode_sequence_lstm},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", &nn_op_unidirectional_sequence_rnn, decode_sequence_rnn},
    {0},
};
