/* What convolutions and pools need beyond window.h when they have three spatial axes. */
#ifndef NN_INTERP_ONNX_VOLUME_H
#define NN_INTERP_ONNX_VOLUME_H

#include "interp/onnx/rows.h"

enum { NN_ONNX_VOLUME_RANK = 5 };

/* Reads kernel_shape, strides, dilations, pads and auto_pad. */
nn_status nn_onnx_read_volume(nn_onnx_op *o, nn_window *window);

/* For a ConvTranspose whose window is read: makes its padding explicit, and its operands those of
 * TRANSPOSE_CONV_3D. */
const nn_op *nn_onnx_transpose_volume(nn_onnx_op *o, int *x, int *w);

/* The pool for an input of this rank. */
static inline const nn_op *nn_onnx_pool_for(int rank, const nn_op *on_images)
{
    if (rank != NN_ONNX_VOLUME_RANK)
        return on_images;
    return on_images == &nn_op_max_pool_2d ? &nn_op_max_pool_3d : &nn_op_average_pool_3d;
}

/* MaxPool's second output, if the file names it. x is the input as an image. */
void nn_onnx_return_pool_indices(nn_onnx_op *o, int x, int rank);

#endif
