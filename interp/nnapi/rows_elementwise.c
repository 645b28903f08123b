/* NNAPI operations that lower to kernels/elementwise. */
#include "interp/nnapi/rows.h"

static nn_status decode_fused(nn_nnapi_op *t)
{
    nn_nnapi_fuse(t, 2);
    return NN_OK;
}

static nn_status decode_div(nn_nnapi_op *t)
{
    t->params.elementwise.floors = true;
    t->params.elementwise.zero_divides = true;
    return decode_fused(t);
}

static nn_status decode_elu(nn_nnapi_op *t)
{
    t->params.alpha = nn_nnapi_float(t, 1);
    return NN_OK;
}

static nn_status decode_cast(nn_nnapi_op *t)
{
    t->params.elementwise.saturates = true;
    return NN_OK;
}

const nn_nnapi_row nn_nnapi_elementwise_rows[] = {
    {"ABS", &nn_op_abs},
    {"ADD", &nn_op_add, decode_fused},
    {"CAST", &nn_op_cast, decode_cast},
    {"DEQUANTIZE", &nn_op_dequantize},
    {"DIV", &nn_op_div, decode_div},
    {"ELU", &nn_op_elu, decode_elu},
    {"EQUAL", &nn_op_equal},
    {"EXP", &nn_op_exp},
    {"FLOOR", &nn_op_floor},
    {"GREATER", &nn_op_greater},
    {"GREATER_EQUAL", &nn_op_greater_equal},
    {"HARD_SWISH", &nn_op_hard_swish},
    {"LESS", &nn_op_less},
    {"LESS_EQUAL", &nn_op_less_equal},
    {"LOG", &nn_op_log},
    {"LOGICAL_AND", &nn_op_logical_and},
    {"LOGICAL_NOT", &nn_op_logical_not},
    {"LOGICAL_OR", &nn_op_logical_or},
    {"LOGISTIC", &nn_op_logistic},
    {"MAXIMUM", &nn_op_maximum},
    {"MINIMUM", &nn_op_minimum},
    {"MUL", &nn_op_mul, decode_fused},
    {"NEG", &nn_op_neg},
    {"NOT_EQUAL", &nn_op_not_equal},
    {"POW", &nn_op_pow},
    {"PRELU", &nn_op_prelu},
    {"QUANTIZE", &nn_op_quantize},
    {"RELU", &nn_op_relu},
    {"RELU1", &nn_op_relu1},
    {"RELU6", &nn_op_relu6},
    {"RSQRT", &nn_op_rsqrt},
    {"SELECT", &nn_op_select},
    {"SIN", &nn_op_sin},
    {"SQRT", &nn_op_sqrt},
    {"SUB", &nn_op_sub, decode_fused},
    {"TANH", &nn_op_tanh},
    {0},
};
