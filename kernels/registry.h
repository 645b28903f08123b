/* The list of all operations. */
#ifndef NN_KERNELS_REGISTRY_H
#define NN_KERNELS_REGISTRY_H

#include "kernels/ops.h"

extern const nn_op *const nn_registry[];
extern const size_t nn_registry_size;

/* NULL if there is none of that name. */
const nn_op *nn_find_op(const char *name);

#endif
