#include "interp/onnx/rows.h"

const nn_onnx_row nn_onnx_control_rows[] = {{0}};
