/* Floats of 8 bits or fewer are bytes to the kernels, so only some operators may take them. */
#ifndef NN_INTERP_ONNX_SMALL_FLOATS_H
#define NN_INTERP_ONNX_SMALL_FLOATS_H

#include "interp/onnx/rows.h"

/* Fails if the operator would take their codes for numbers. */
nn_status nn_onnx_check_small_floats(nn_onnx_op *o);

/* Their values in float32. Any other tensor is returned as it is. */
int nn_onnx_decoded(nn_onnx_op *o, int id);
/* QuantizeLinear to that type, with o->params and the node's `saturate`. Without a scale, Cast. */
int nn_onnx_encoded(nn_onnx_op *o, nn_small_float type, int x, int scale, int zero);

#endif
