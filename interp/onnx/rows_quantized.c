#include "interp/onnx/rows.h"

const nn_onnx_row nn_onnx_quantized_rows[] = {{0}};
