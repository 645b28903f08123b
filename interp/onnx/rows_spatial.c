#include "interp/onnx/rows.h"

const nn_onnx_row nn_onnx_spatial_rows[] = {{0}};
