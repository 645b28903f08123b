/* TFLite operators that lower to kernels/linear. */
#include "interp/tflite/rows.h"

const nn_tflite_row nn_tflite_linear_rows[] = {
    {0},
};
