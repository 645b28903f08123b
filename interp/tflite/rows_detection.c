/* TFLite operators that lower to kernels/detection. */
#include "interp/tflite/rows.h"

const nn_tflite_row nn_tflite_detection_rows[] = {
    {0},
};
