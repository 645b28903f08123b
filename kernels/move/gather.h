/* GATHER's work on (x, indices), for the operations that are forms of it. */
#ifndef NN_KERNELS_MOVE_GATHER_H
#define NN_KERNELS_MOVE_GATHER_H

#include "kernels/kernel.h"

/* The prepared state. x is [batches, outer, indexed axes..., inner] and y is [batches, outer,
 * picks, inner]. */
typedef struct {
    size_t outer, picks, inner;
    int first_axis, end_axis;
} nn_gather_layout;

/* The caller has checked that batch_dims <= axis < rank. An output of another type than x gets
 * the real values. */
nn_status nn_plan_gather(nn_setup *s, int axis, int batch_dims);
nn_status nn_run_gather(const nn_call *c, size_t begin, size_t end);

#endif
