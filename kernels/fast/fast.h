/* Fast kernels of the plain kernels. A fast kernel stores the very bytes that its operation would,
 * for any data. It is offered each operation after the operation's own prepare, and may decline. */
#ifndef NN_KERNELS_FAST_FAST_H
#define NN_KERNELS_FAST_FAST_H

#include "kernels/fast/targets.h"
#include "kernels/isa.h"
#include "kernels/kernel.h"

/* What one thread does around a run. All zeros is nothing. */
typedef struct {
    void (*before)(nn_call *);      /* it may give the run other operands, in the shared memory */
    void (*after)(const nn_call *); /* with the operation's own operands */
    size_t shared_bytes;
} nn_fast_stages;

typedef struct {
    nn_isa isa; /* portable or better, and the processor runs it */
    nn_goal goal;

    /* A plan that accepts sets `run`, and these as prepare would. */
    nn_status (*run)(const nn_call *, size_t begin, size_t end);
    const void *state; /* becomes the call's `fast_state`; its `state` stays the operation's */
    size_t units, scratch_bytes;
    nn_fast_stages stages;
    uint64_t copied_inputs; /* a bit for each constant whose data the run does not read */
} nn_fast_plan;

typedef struct nn_fast {
    const char *name;
    const nn_op *op; /* NULL if the plan itself tells which operations it serves */
    /* The outputs have their shapes, and the types of the goal. Declining is no failure. */
    nn_status (*plan)(const nn_setup *, nn_fast_plan *);
} nn_fast;

/* Makes a copy of the plan the offer's state. */
static inline nn_status nn_keep_state(const nn_setup *s, const void *plan, size_t size,
                                      nn_fast_plan *offer)
{
    offer->state = nn_arena_copy(s->arena, plan, 1, size);
    return offer->state ? NN_OK : nn_out_of_memory(s->error);
}

static inline size_t nn_smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t nn_larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t nn_round_up(size_t count, size_t multiple)
{
    return (count + multiple - 1) / multiple * multiple;
}

/* Each list ends with a row of zeros. The first fast kernel to accept is taken. */
extern const nn_fast nn_weighted_kernels[], nn_recurrent_kernels[], nn_unweighted_kernels[];

#endif
