/* TFLite operators that lower to kernels/move. */
#include "interp/tflite/rows.h"

const nn_tflite_row nn_tflite_move_rows[] = {
    {0},
};
