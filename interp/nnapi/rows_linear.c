/* NNAPI's operations that lower to kernels/linear. */
#include "interp/nnapi/rows.h"

const nn_nnapi_row nn_nnapi_linear_rows[] = {
    {0},
};
