/* TFLite operators that lower to kernels/recurrent. */
#include "interp/tflite/rows.h"

const nn_tflite_row nn_tflite_recurrent_rows[] = {
    {0},
};
