/* TFLite operators that lower to kernels/elementwise. */
#include "interp/tflite/rows.h"

static nn_status decode_fused(nn_tflite_op *t)
{
    enum { FUSED_ACTIVATION };
    return nn_tflite_activation(t, FUSED_ACTIVATION);
}

static nn_status decode_sum(nn_tflite_op *t)
{
    enum { POT_SCALE_INT16 = 1 };
    t->params.elementwise.shifts_int16 =
        t->options.at != 0 && nn_fb_bool(t->options, POT_SCALE_INT16, true);
    return decode_fused(t);
}

static nn_status decode_comparison(nn_tflite_op *t)
{
    t->params.elementwise.litert_comparison = true;
    return NN_OK;
}

static nn_status decode_select(nn_tflite_op *t)
{
    t->params.elementwise.condition_leads = true;
    return NN_OK;
}

static nn_status decode_elu(nn_tflite_op *t)
{
    t->params.alpha = 1;
    return NN_OK;
}

static nn_status decode_gelu(nn_tflite_op *t)
{
    enum { APPROXIMATE };
    t->params.elementwise.approximate = nn_fb_bool(t->options, APPROXIMATE, false);
    return NN_OK;
}

static nn_status decode_leaky_relu(nn_tflite_op *t)
{
    enum { ALPHA };
    t->params.alpha = nn_fb_f32(t->options, ALPHA, 0);
    return NN_OK;
}

const nn_tflite_row nn_tflite_elementwise_rows[] = {
    {"ABS", &nn_op_abs},
    {"ADD", &nn_op_add, decode_sum},
    {"ADD_N", &nn_op_add_n},
    {"CAST", &nn_op_cast},
    {"CEIL", &nn_op_ceil},
    {"COS", &nn_op_cos},
    {"DEQUANTIZE", &nn_op_dequantize},
    {"DIV", &nn_op_div, decode_fused},
    {"ELU", &nn_op_elu, decode_elu},
    {"EQUAL", &nn_op_equal, decode_comparison},
    {"EXP", &nn_op_exp},
    {"FLOOR", &nn_op_floor},
    {"FLOOR_DIV", &nn_op_floor_div},
    {"FLOOR_MOD", &nn_op_floor_mod},
    {"GELU", &nn_op_gelu, decode_gelu},
    {"GREATER", &nn_op_greater, decode_comparison},
    {"GREATER_EQUAL", &nn_op_greater_equal, decode_comparison},
    {"HARD_SWISH", &nn_op_hard_swish},
    {"LEAKY_RELU", &nn_op_leaky_relu, decode_leaky_relu},
    {"LESS", &nn_op_less, decode_comparison},
    {"LESS_EQUAL", &nn_op_less_equal, decode_comparison},
    {"LOG", &nn_op_log},
    {"LOGICAL_AND", &nn_op_logical_and},
    {"LOGICAL_NOT", &nn_op_logical_not},
    {"LOGICAL_OR", &nn_op_logical_or},
    {"LOGISTIC", &nn_op_logistic},
    {"MAXIMUM", &nn_op_maximum},
    {"MINIMUM", &nn_op_minimum},
    {"MUL", &nn_op_mul, decode_fused},
    {"NEG", &nn_op_neg},
    {"NOT_EQUAL", &nn_op_not_equal, decode_comparison},
    {"POW", &nn_op_pow},
    {"PRELU", &nn_op_prelu},
    {"QUANTIZE", &nn_op_quantize},
    {"RELU", &nn_op_relu},
    {"RELU6", &nn_op_relu6},
    {"RELU_0_TO_1", &nn_op_relu_0_to_1},
    {"RELU_N1_TO_1", &nn_op_relu1},
    {"ROUND", &nn_op_round},
    {"RSQRT", &nn_op_rsqrt},
    {"SELECT", &nn_op_select, decode_select},
    {"SELECT_V2", &nn_op_select},
    {"SIN", &nn_op_sin},
    {"SQRT", &nn_op_sqrt},
    {"SQUARE", &nn_op_square},
    {"SQUARED_DIFFERENCE", &nn_op_squared_difference},
    {"SUB", &nn_op_sub, decode_sum},
    {"TANH", &nn_op_tanh},
    {0},
};
