/* Walks an output and its broadcast inputs in stretches, so that no element costs a division. */
#ifndef NN_KERNELS_ELEMENTWISE_BROADCAST_H
#define NN_KERNELS_ELEMENTWISE_BROADCAST_H

#include "kernels/kernel.h"

enum { NN_BROADCAST_OPERANDS = 3 };

/* Innermost axis first. Neighbouring axes that every input treats alike are merged, so equal
 * shapes make one axis. A stride is 0 where an input is repeated. */
typedef struct {
    int rank;
    size_t dim[NN_MAX_RANK];
    size_t stride[NN_BROADCAST_OPERANDS][NN_MAX_RANK];
} nn_broadcaster;

/* Output begin + n, for n < count, reads element first[k] + n * step[k] of input k. */
typedef struct {
    size_t count;
    size_t first[NN_BROADCAST_OPERANDS], step[NN_BROADCAST_OPERANDS];
} nn_stretch;

/* Gives output 0 the broadcast shape, and makes each of its elements a unit of work. */
nn_status nn_plan_broadcast(nn_setup *s, const nn_shape *const *shapes, int count,
                            nn_broadcaster *plan);

/* The longest stretch that starts at output `begin` and stays below `end`. */
nn_stretch nn_stretch_from(const nn_broadcaster *plan, size_t begin, size_t end);

#endif
