/* What the rows of the general operators share. */
#ifndef NN_INTERP_ONNX_GENERAL_GENERAL_H
#define NN_INTERP_ONNX_GENERAL_GENERAL_H

#include "interp/onnx/rows.h"

extern const nn_onnx_row nn_onnx_activation_rows[], nn_onnx_arithmetic_rows[],
    nn_onnx_attention_rows[], nn_onnx_encoder_rows[], nn_onnx_head_rows[], nn_onnx_packed_rows[],
    nn_onnx_index_rows[], nn_onnx_language_rows[], nn_onnx_move_rows[],
    nn_onnx_normalization_rows[], nn_onnx_recurrent_rows[], nn_onnx_reduce_rows[];
extern const nn_onnx_row nn_onnx_numeric_rows[], nn_onnx_sampling_rows[], nn_onnx_signal_rows[];

/* NN_ONNX_TEST(o, less, a, b): a node with a boolean output. */
#define NN_ONNX_TEST(o, name, ...)                                                                 \
    nn_onnx_emit_as(o, NN_BOOL, &nn_op_##name, NULL, NN_IDS(__VA_ARGS__))
/* NN_ONNX_ALONG(o, gather, axis, x, indices): a node whose only parameter is its axis. */
#define NN_ONNX_ALONG(o, name, along, ...)                                                         \
    nn_onnx_emit(o, &nn_op_##name, &(nn_params){.axis = (along)}, NN_IDS(__VA_ARGS__))

/* A scalar of the type of `like`, which no precision narrows. */
int nn_onnx_number(nn_onnx_op *o, int like, double value);
int nn_onnx_where(nn_onnx_op *o, int condition, int a, int b);
/* x * sigmoid(alpha * x) */
int nn_onnx_swish(nn_onnx_op *o, int x, float alpha);

/* The value in the type that a formula of several steps is worked in: float32 for narrower floats,
 * and float64 for integers. */
int nn_onnx_widened(nn_onnx_op *o, int id);
/* Makes the value output 0, in the type of input 0. */
nn_status nn_onnx_return_narrowed(nn_onnx_op *o, int id);

int nn_onnx_shape_of(nn_onnx_op *o, int id);
/* One dimension, as a list of one. */
int nn_onnx_size_along(nn_onnx_op *o, int id, int axis);
/* The two sizes of the matrix whose rows start at this axis. */
int nn_onnx_matrix_shape(nn_onnx_op *o, int id, int axis);
/* 0 up to `size`, shaped to broadcast along this axis of a tensor of that rank. */
int nn_onnx_positions(nn_onnx_op *o, int size, int axis, int rank);
/* A reshape in which 0 keeps a dimension. */
int nn_onnx_reshape(nn_onnx_op *o, int id, int shape);
/* Without `axes`, it reduces them all. */
int nn_onnx_reduce(nn_onnx_op *o, const nn_op *op, int id, int axes, bool keep_dims);

/* For NN_ONNX_OWN_LAYOUT. If input 0 is channels-last and the list of axes is known, this sets
 * o->channels_last and returns the stored axes. Otherwise it puts input 0 in the file's layout. */
int nn_onnx_follow_layout(nn_onnx_op *o, int axes);

#endif
