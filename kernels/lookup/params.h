/* Parameters that only this folder's operations take. */
#ifndef NN_KERNELS_LOOKUP_PARAMS_H
#define NN_KERNELS_LOOKUP_PARAMS_H

#include "kernels/real.h"

/* What LSH_PROJECTION makes of each row of bits. */
typedef enum {
    NN_PROJECTION_DENSE,           /* an output for each bit */
    NN_PROJECTION_SPARSE,          /* a number, the first bit highest, plus row * 2^bits */
    NN_PROJECTION_SPARSE_OVERLAID, /* the number alone */
} nn_projection;

typedef struct {
    nn_projection projection;
} nn_lookup_params;

#endif
