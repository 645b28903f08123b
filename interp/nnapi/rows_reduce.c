/* NNAPI's operations that lower to kernels/reduce. */
#include "interp/nnapi/rows.h"

const nn_nnapi_row nn_nnapi_reduce_rows[] = {
    {0},
};
