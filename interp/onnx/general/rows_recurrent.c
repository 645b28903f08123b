/* RNN, GRU and LSTM. */
#include "interp/onnx/general/general.h"
#include "interp/onnx/reader.h"

#include <string.h>

/* With the defaults of the parameters. */
static const struct {
    const char *name;
    nn_gate_function function;
    int parameters;
} known_functions[] = {
    {"Sigmoid", {NN_GATE_SIGMOID}},
    {"Tanh", {NN_GATE_TANH}},
    {"Relu", {NN_GATE_RELU}},
    {"LeakyRelu", {NN_GATE_LEAKY_RELU, 0.01F}, 1},
    {"ScaledTanh", {NN_GATE_SCALED_TANH, 1, 1}, 2},
    {"Affine", {NN_GATE_AFFINE, 1, 0}, 2},
    {"HardSigmoid", {NN_GATE_HARD_SIGMOID, 0.2F, 0.5F}, 2},
};

/* Only the functions that have a parameter use up an entry of its list. */
static void take_parameter(nn_onnx_op *o, const char *list, size_t *taken, float *parameter)
{
    const nn_onnx_attribute *a = nn_onnx_attribute_of(o, list, ONNX_KIND_FLOATS);
    if (a && *taken < a->count)
        *parameter = a->floats[(*taken)++];
}

static nn_gate_function function_named(nn_onnx_op *o, const char *name, size_t *taken)
{
    for (size_t k = 0; k < NN_LENGTH(known_functions); k++) {
        nn_gate_function f = known_functions[k].function;
        if (strcmp(name, known_functions[k].name) != 0)
            continue;
        if (known_functions[k].parameters > 0)
            take_parameter(o, "activation_alpha", &taken[0], &f.alpha);
        if (known_functions[k].parameters > 1)
            take_parameter(o, "activation_beta", &taken[1], &f.beta);
        return f;
    }
    nn_onnx_fail(o, NN_UNSUPPORTED, "nnref does not have its activation \"%.40s\"", name);
    return (nn_gate_function){0};
}

static nn_status read_functions(nn_onnx_op *o, size_t each)
{
    const nn_onnx_attribute *names = nn_onnx_attribute_of(o, "activations", ONNX_KIND_TEXTS);
    nn_recurrent_params *p = &o->params.recurrent;
    size_t count = p->direction == NN_BOTH_DIRECTIONS ? 2 * each : each, taken[2] = {0};
    nn_onnx_has(o, "activation_alpha");
    nn_onnx_has(o, "activation_beta");
    NN_ONNX_REQUIRE(o, !names || names->count >= count, "it needs %zu activations", count);
    for (size_t k = 0; k < count; k++) {
        const char *usual = each > 1 && k % each == 0 ? "Sigmoid" : "Tanh";
        p->functions[k / each][k % each] = function_named(
            o,
            nn_setting_word(o->builder, "activations", (int)k, "Sigmoid|Tanh|Relu|HardSigmoid",
                            names ? names->texts[k] : usual),
            taken);
    }
    return o->status;
}

static nn_status lower_recurrent(nn_onnx_op *o, size_t functions)
{
    nn_recurrent_params *p = &o->params.recurrent;
    int64_t units = nn_onnx_dim(o, nn_onnx_required(o, 2), -1);
    int declared = nn_onnx_int(o, "hidden_size", 0);
    NN_ONNX_REQUIRE(o, declared == 0 || units < 0 || units == declared,
                    "its hidden_size is %d, and its weights have %lld units", declared,
                    (long long)units);
    NN_ONNX_REQUIRE(o, o->in.count <= (functions == 3 ? 8 : 6), "it has %zu inputs", o->in.count);
    p->direction =
        (nn_time_direction)nn_onnx_choice(o, "direction", "forward|reverse|bidirectional");
    p->time_major = !nn_onnx_flag(o, "layout", false);
    p->cell_clip = nn_onnx_float(o, "clip", 0);
    NN_TRY(read_functions(o, functions));

    int out[3];
    size_t count = o->op->outputs.max;
    for (size_t k = 0; k < count; k++)
        out[k] = k == 0 || nn_onnx_wants(o, k) ? nn_onnx_temporary(o, o->result) : NN_OMITTED;
    nn_onnx_emit_all(o, o->op, &o->params, o->in, (nn_ids){count, out});
    for (size_t k = 0; k < count; k++)
        nn_onnx_return(o, k, nn_onnx_set_rank(o, out[k], k == 0 ? 4 : 3));
    return o->status;
}

static nn_status lower_rnn(nn_onnx_op *o)
{
    return lower_recurrent(o, 1);
}

static nn_status lower_gru(nn_onnx_op *o)
{
    o->params.recurrent.resets_last = nn_onnx_int(o, "linear_before_reset", 0);
    return lower_recurrent(o, 2);
}

static nn_status lower_lstm(nn_onnx_op *o)
{
    o->params.recurrent.couples_gates = nn_onnx_int(o, "input_forget", 0);
    return lower_recurrent(o, 3);
}

/* From codes [directions, width, rows], with scales for each direction or for each row too. */
static int dequantized_weights(nn_onnx_op *o, size_t k, size_t scale_input)
{
    nn_tensor codes, scales, zeros;
    if (!nn_onnx_known(o, nn_onnx_required(o, k), &codes) ||
        !nn_onnx_known(o, nn_onnx_required(o, scale_input), &scales) ||
        !nn_onnx_known(o, nn_onnx_required(o, scale_input + 1), &zeros))
        nn_onnx_fail(o, NN_UNSUPPORTED, "nnref needs its weights and their scales to be constants");
    if (o->status != NN_OK)
        return NN_OMITTED;
    size_t directions = codes.shape.dim[0], width = codes.shape.dim[1], rows = codes.shape.dim[2];
    size_t count = nn_count(&scales);
    if (codes.shape.rank != 3 || !nn_type_in(codes.type, NN_QUANTIZED) ||
        zeros.type != codes.type || scales.type != NN_F32 || nn_count(&codes) == 0 ||
        nn_count(&zeros) != count ||
        (count != 1 && count != directions && count != directions * rows))
        nn_onnx_fail(o, NN_INVALID, "its scales and zero points do not fit its input %zu", k);
    nn_tensor w = {NN_F32, NN_SHAPE(directions, rows, width)};
    if (o->status != NN_OK ||
        nn_onnx_note(o, nn_tensor_alloc(&w, o->reader->scratch, o->error)) != NN_OK)
        return NN_OMITTED;
    for (size_t i = 0; i < nn_count(&w); i++) {
        size_t row = i / width, channel = row / (directions * rows / count);
        int64_t code = nn_int_at(&codes, (row / rows * width + i % width) * rows + row % rows);
        ((float *)w.data)[i] = (float)((double)(code - nn_int_at(&zeros, channel)) *
                                       nn_real_at(&scales, channel).value);
    }
    return nn_onnx_constant(o, w);
}

static nn_status lower_dynamic_lstm(nn_onnx_op *o)
{
    enum { WEIGHTS = 1, RECURRENT_WEIGHTS, SCALES = 8, RECURRENT_SCALES = 10, INPUTS = 12 };
    NN_ONNX_REQUIRE(o, o->in.count == INPUTS, "it has %zu inputs", o->in.count);
    int weights = dequantized_weights(o, WEIGHTS, SCALES);
    int recurrent = dequantized_weights(o, RECURRENT_WEIGHTS, RECURRENT_SCALES);
    nn_onnx_set_inputs(o, (nn_ids){SCALES, o->in.id});
    NN_TRY(o->status);
    o->in.id[WEIGHTS] = weights;
    o->in.id[RECURRENT_WEIGHTS] = recurrent;
    o->params.recurrent.vector_rounding = NN_VECTORS_ASYMMETRIC;
    return lower_lstm(o);
}

const nn_onnx_row nn_onnx_recurrent_rows[] = {
    {"GRU", &nn_op_stacked_gru, lower_gru},
    {"LSTM", &nn_op_stacked_lstm, lower_lstm},
    {"RNN", &nn_op_stacked_rnn, lower_rnn},
    {"com.microsoft:DynamicQuantizeLSTM", &nn_op_stacked_lstm, lower_dynamic_lstm},
    {0},
};
