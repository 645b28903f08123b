/* What the recurrent fast kernels in float32 share. */
#ifndef NN_KERNELS_FAST_RECURRENT_FLOATS_H
#define NN_KERNELS_FAST_RECURRENT_FLOATS_H

#include "kernels/fast/recurrent/matrix.h"

/* The inputs of so many steps meet the weights together. */
enum { NN_STEPS_AT_ONCE = 4 * NN_TILE_ROWS };

typedef struct {
    const nn_loops *loops;
    nn_float_store store;
} nn_float_plan;

/* Whether sums go in order, and the outputs and the inputs that are not constant are float32. */
bool nn_start_float_plan(const nn_setup *s, nn_isa isa, nn_float_plan *plan);

/* Whether the weights are bytes that meet rounded vectors, with sums that the loops can hold. */
bool nn_takes_bytes(const nn_setup *s, const nn_tensor *weights);

/* The values of a constant, which must be float32 or such bytes; NULL for an omitted one. */
bool nn_is_float_constant(const nn_setup *s, const nn_tensor *t);
nn_status nn_copy_floats(const nn_setup *s, const nn_tensor *t, float **values);

/* An omitted tensor reads as zeros, and takes nothing. */
void nn_load_floats(float *to, const nn_tensor *t, size_t first, size_t count);
void nn_store_floats(const nn_float_plan *plan, const float *from, nn_tensor *t, size_t first,
                     size_t count);

/* y must not overlap x. */
void nn_activate_floats(const nn_float_plan *plan, nn_activation activation, const float *x,
                        float *y, size_t count);

static inline void nn_add_floats(float *restrict sums, const float *restrict x, size_t count)
{
    enum { BLOCK = 4 }; /* a fixed length, which compilers vectorize */
    size_t i = 0;
    for (; i + BLOCK <= count; i += BLOCK)
        for (size_t k = i; k < i + BLOCK; k++)
            sums[k] += x[k];
    for (; i < count; i++)
        sums[i] += x[i];
}

/* A limit of 0 is none. */
static inline void nn_clip_floats(float *x, float limit, size_t count)
{
    for (size_t i = 0; limit > 0 && i < count; i++)
        x[i] = x[i] < -limit ? -limit : x[i] > limit ? limit : x[i];
}

#endif
