/* The tables of the operators that need little knowledge of layouts or quantized groups. */
#include "interp/onnx/general/general.h"

const nn_onnx_row *const nn_onnx_general_tables[] = {
    nn_onnx_activation_rows, nn_onnx_arithmetic_rows,
    nn_onnx_attention_rows,  nn_onnx_encoder_rows,
    nn_onnx_head_rows,       nn_onnx_packed_rows,
    nn_onnx_index_rows,      nn_onnx_language_rows,
    nn_onnx_move_rows,       nn_onnx_normalization_rows,
    nn_onnx_recurrent_rows,  nn_onnx_reduce_rows,
    nn_onnx_numeric_rows,    nn_onnx_sampling_rows,
    nn_onnx_signal_rows,     NULL,
};
