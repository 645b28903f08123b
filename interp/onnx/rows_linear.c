#include "interp/onnx/rows.h"

const nn_onnx_row nn_onnx_linear_rows[] = {{0}};
