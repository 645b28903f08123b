/* The prepared MEAN and REDUCE_SUM, which is their s->state. */
#ifndef NN_KERNELS_REDUCE_MEAN_H
#define NN_KERNELS_REDUCE_MEAN_H

#include "kernels/reduce/reduction.h"

typedef struct nn_mean_kernel nn_mean_kernel;

struct nn_mean_kernel {
    nn_reduction plan;
    /* From the sum of the stored inputs to output i's stored value, before it saturates. */
    int64_t (*finish)(const nn_mean_kernel *, int64_t sum, size_t i);
    int64_t divisor; /* the count for MEAN, else 1 */
    int64_t sum_zero, y_zero;
    nn_multiplier multiplier;
    size_t depth, grouped_depth; /* channels past the second round twice, ties away */
    float factor, offset;
    nn_type type;
};

#endif
