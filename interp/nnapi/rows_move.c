/* NNAPI's operations that lower to kernels/move. */
#include "interp/nnapi/rows.h"

const nn_nnapi_row nn_nnapi_move_rows[] = {
    {0},
};
