/* Fast kernels of the plain kernels. A fast kernel stores the very bytes that its operation would,
 * for any data. It is offered each operation after the operation's own prepare, and may decline. */
#ifndef NN_KERNELS_FAST_FAST_H
#define NN_KERNELS_FAST_FAST_H

#include "kernels/fast/targets.h"
#include "kernels/isa.h"
#include "kernels/kernel.h"

typedef struct {
    nn_isa isa; /* portable or better, and the processor runs it */
    nn_goal goal;

    /* A plan that accepts sets `run`, and these as prepare would. */
    nn_status (*run)(const nn_call *, size_t begin, size_t end);
    const void *state; /* becomes the call's `fast_state`; its `state` stays the operation's */
    size_t units, scratch_bytes;
} nn_fast_plan;

typedef struct nn_fast {
    const char *name;
    const nn_op *op; /* NULL if the plan itself tells which operations it serves */
    /* The outputs have their shapes, and the types of the goal. Declining is no failure. */
    nn_status (*plan)(const nn_setup *, nn_fast_plan *);
} nn_fast;

/* Each list ends with a row of zeros. The first fast kernel to accept is taken. */
extern const nn_fast nn_weighted_kernels[], nn_unweighted_kernels[];

#endif
