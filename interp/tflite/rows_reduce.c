/* TFLite operators that lower to kernels/reduce. */
#include "interp/tflite/rows.h"

const nn_tflite_row nn_tflite_reduce_rows[] = {
    {0},
};
