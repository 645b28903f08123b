/* NNAPI's operations that lower to kernels/lookup. */
#include "interp/nnapi/rows.h"

const nn_nnapi_row nn_nnapi_lookup_rows[] = {
    {0},
};
