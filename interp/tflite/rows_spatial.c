/* TFLite operators that lower to kernels/spatial. */
#include "interp/tflite/rows.h"

const nn_tflite_row nn_tflite_spatial_rows[] = {
    {0},
};
