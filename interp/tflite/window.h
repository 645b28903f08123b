/* The options that TFLite's convolutions and pools have in common. */
#ifndef NN_INTERP_TFLITE_WINDOW_H
#define NN_INTERP_TFLITE_WINDOW_H

#include "interp/tflite/rows.h"

/* Reads the padding and the strides, which open each of their tables, into t->params.window. */
nn_status nn_tflite_window(nn_tflite_op *t);
/* Only the padding. */
nn_status nn_tflite_padding(nn_tflite_op *t);

#endif
