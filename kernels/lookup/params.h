/* Parameters that only this folder's operations take. */
#ifndef NN_KERNELS_LOOKUP_PARAMS_H
#define NN_KERNELS_LOOKUP_PARAMS_H

#include "kernels/real.h"

typedef struct {
    bool none;
} nn_lookup_params;

#endif
