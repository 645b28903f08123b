/* NNAPI's operations that lower to kernels/recurrent. */
#include "interp/nnapi/rows.h"

const nn_nnapi_row nn_nnapi_recurrent_rows[] = {
    {0},
};
