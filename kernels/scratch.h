/* Scratch memory made of several arrays: prepare reserves each, and a run carves the same ones. */
#ifndef NN_KERNELS_SCRATCH_H
#define NN_KERNELS_SCRATCH_H

#include "kernels/kernel.h"

static inline size_t nn_carved_bytes(size_t count, size_t size)
{
    return (count * size + 15) & ~(size_t)15;
}

static inline nn_status nn_reserve(nn_setup *s, size_t count, size_t size)
{
    if (s->scratch_bytes > SIZE_MAX / 4 || count > SIZE_MAX / 4 / size)
        return nn_out_of_memory(s->error);
    s->scratch_bytes += nn_carved_bytes(count, size);
    return NN_OK;
}

/* `spare` starts as the call's scratch. */
static inline void *nn_carve(void **spare, size_t count, size_t size)
{
    unsigned char *array = *spare;
    if (count > 0)
        *spare = array + nn_carved_bytes(count, size);
    return array;
}

#endif
