/* NNAPI's operations that lower to kernels/elementwise. */
#include "interp/nnapi/rows.h"

const nn_nnapi_row nn_nnapi_elementwise_rows[] = {
    {0},
};
