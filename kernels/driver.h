/* Prepares and runs one operation: it picks the lane, loops, stores and splits the work. */
#ifndef NN_KERNELS_DRIVER_H
#define NN_KERNELS_DRIVER_H

#include "kernels/factors.h"
#include "kernels/fast/fast.h"

/* The host's threads. All zeros means the calling thread alone. */
typedef struct {
    /* Calls task(argument, i) for each i below count, in any order, and waits for them all. */
    void (*parallel_for)(void *context, void (*task)(void *argument, size_t i), void *argument,
                         size_t count);
    void *context;
    size_t threads;
} nn_workers;

/* Some rows along the last axis of output 0. With none, all. */
typedef struct {
    const size_t *rows;
    size_t count;
} nn_wanted_rows;

typedef struct {
    const nn_profile *profile; /* must outlive the step */
    nn_format precision;       /* of float32 tensors; unset means the profile's */
    nn_goal goal;
    nn_isa isa;
    bool makes_weights;          /* the result is a constant, so it is rounded as weights are */
    uint64_t memory_limit;       /* on what nn_evaluate allocates, in bytes; 0 for the default */
    const nn_fixed_layer *fixed; /* the layer's formats in fixed point, or NULL; only for results */
    bool is_midway;              /* the layer computes on with this operation's result */
    nn_losses losses;            /* for shadows */
    nn_wanted_rows rows;         /* nn_evaluate gives only these, as a matrix */
} nn_method;

#define NN_DEFAULT_MEMORY_LIMIT (UINT64_C(8) << 30)

/* Refuses, naming the limit, if `bytes` is past it. */
nn_status nn_check_memory(uint64_t bytes, uint64_t limit, nn_error *error);

/* The method's own precision, or else its profile's. */
nn_format nn_precision_of(const nn_method *method);

/* An operation and its operands. Omitted ones are NULL. */
typedef struct {
    const nn_op *op;
    const nn_params *params;
    const nn_tensor *const *in;
    nn_tensor *const *out; /* with their types and scales */
    size_t in_count, out_count;
} nn_operation;

/* An operation prepared for certain shapes. Threads may share it. */
typedef struct {
    const nn_profile *profile;
    nn_math math;
    nn_lane lane;
    nn_goal goal;
    const void *state;
    const nn_rescaler *rescale;
    size_t units, scratch_bytes;
    nn_status (*run)(const nn_call *, size_t begin, size_t end);
    const nn_fast *fast;    /* the fast kernel that `run` belongs to, if any */
    const void *fast_state; /* its state */
    nn_fast_stages stages;
    const nn_factor_plan *factors;
    nn_wanted_rows rows; /* the only ones to compute, where `run` goes by elements */
} nn_step;

/* Checks arity and types, and gives the outputs their shapes. The goal may change their types.
 * Returns NN_DEFERRED if it needs data that an input does not have yet. */
nn_status nn_prepare(const nn_operation *operation, const nn_method *method, nn_step *step,
                     nn_arena *arena, nn_error *error);

/* The scratch memory that nn_execute needs with these workers. */
size_t nn_scratch_bytes(const nn_step *step, const nn_workers *workers);

/* Runs on operands of the prepared shapes, allocating nothing. Inputs are used as they are:
 * narrowing them to the precision is up to the caller. `workers` may be NULL. */
nn_status nn_execute(const nn_operation *operation, const nn_step *step, const nn_workers *workers,
                     void *scratch, nn_error *error);

/* All in one: narrows copies of the float32 inputs, prepares, allocates the outputs in `arena` and
 * runs. `roles` tells the inputs apart for narrowing; NULL makes them all activations.
 * `step`, unless NULL, receives the prepared step, for its lane and multipliers. */
typedef enum { NN_AS_ACTIVATION, NN_AS_WEIGHTS, NN_AS_GIVEN } nn_input_role;
nn_status nn_evaluate(const nn_operation *operation, const nn_input_role *roles,
                      const nn_method *method, const nn_workers *workers, nn_step *step,
                      nn_arena *arena, nn_error *error);

/* A matrix of those rows. */
nn_status nn_gather_rows(const nn_tensor *whole, nn_wanted_rows wanted, nn_tensor *rows,
                         nn_arena *arena, nn_error *error);

/* `given` as a layer of the method's precision reads it: itself, or a narrowed copy. */
nn_status nn_narrowed_copy(const nn_tensor *given, nn_input_role role, const nn_method *method,
                           const nn_tensor **narrowed, nn_arena *arena, nn_error *error);

#endif
