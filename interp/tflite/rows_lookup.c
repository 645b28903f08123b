/* TFLite operators that lower to kernels/lookup. */
#include "interp/tflite/rows.h"

const nn_tflite_row nn_tflite_lookup_rows[] = {
    {0},
};
