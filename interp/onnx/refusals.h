/* What nnref says of an operator that has no row. */
#ifndef NN_INTERP_ONNX_REFUSALS_H
#define NN_INTERP_ONNX_REFUSALS_H

#include "interp/onnx/file.h"

/* Fails with the reason: that it is of a kind that nnref leaves out, or only that it is missing. */
nn_status nn_onnx_refuse_operator(const nn_onnx_node *node, nn_error *error);

bool nn_onnx_is_compiled_context(const nn_onnx_node *node);

#endif
