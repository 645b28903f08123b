/* NNAPI's operations that lower to kernels/detection. */
#include "interp/nnapi/rows.h"

const nn_nnapi_row nn_nnapi_detection_rows[] = {
    {0},
};
