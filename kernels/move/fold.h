/* Joins values by the parameter `combiner`: integers without a scale as they wrap, others as reals.
 * The shadow's bound holds for any order. */
#ifndef NN_KERNELS_MOVE_FOLD_H
#define NN_KERNELS_MOVE_FOLD_H

#include "kernels/kernel.h"

typedef struct {
    const nn_call *call;
    bool is_plain;
    size_t count;
    int64_t whole;
    nn_real real;
    nn_sum sum;
} nn_fold;

/* For values like those of input 0, and a result in output 0. */
void nn_fold_start(nn_fold *fold, const nn_call *c);
void nn_fold_take(nn_fold *fold, const nn_tensor *t, size_t i);
/* Of no values, the maximum is the type's lowest finite value, and the minimum its highest. */
void nn_fold_store(nn_fold *fold, size_t i);

/* Joins element `from` of the updates to element `to` of output 0. */
void nn_fold_update(const nn_call *c, size_t to, const nn_tensor *updates, size_t from);
/* Fills output 0 with the values of input 0, ready for such updates. */
void nn_fold_copy_input(const nn_call *c);

#endif
