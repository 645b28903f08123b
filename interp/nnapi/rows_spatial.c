/* NNAPI's operations that lower to kernels/spatial. */
#include "interp/nnapi/rows.h"

const nn_nnapi_row nn_nnapi_spatial_rows[] = {
    {0},
};
