/* What convolutions and pools share. They run on NHWC images, and a 1-D one has a single row. */
#ifndef NN_INTERP_ONNX_WINDOW_H
#define NN_INTERP_ONNX_WINDOW_H

#include "interp/onnx/volume.h"

/* Reads kernel_shape, strides, dilations, pads and auto_pad for operands of this rank. */
nn_status nn_onnx_read_window(nn_onnx_op *o, int rank, nn_window *window);

/* An input of this rank as an image, and a result back at that rank, as output 0. */
int nn_onnx_as_image(nn_onnx_op *o, int id, int rank);
nn_status nn_onnx_return_image(nn_onnx_op *o, int id, int rank);

#endif
