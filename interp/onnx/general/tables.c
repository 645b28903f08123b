/* The rows of the operators that need no knowledge of layouts or quantized groups. */
#include "interp/onnx/rows.h"

static nn_status lower_reshape(nn_onnx_op *o)
{
    o->params.move.zero_keeps_dim = !nn_onnx_int(o, "allowzero", 0);
    return NN_OK;
}

static const nn_onnx_row first_rows[] = {
    {"Add", &nn_op_add, NULL, NN_ONNX_ELEMENTWISE | NN_ONNX_QUANTIZED},
    {"Relu", &nn_op_relu, NULL, NN_ONNX_ELEMENTWISE | NN_ONNX_QUANTIZED},
    {"Reshape", &nn_op_reshape, lower_reshape, NN_ONNX_MOVES},
    {0},
};

const nn_onnx_row *const nn_onnx_general_tables[] = {first_rows, NULL};
