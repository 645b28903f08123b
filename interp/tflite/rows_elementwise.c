/* TFLite operators that lower to kernels/elementwise. */
#include "interp/tflite/rows.h"

const nn_tflite_row nn_tflite_elementwise_rows[] = {
    {0},
};
