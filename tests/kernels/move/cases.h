/* What the tests of moves share. */
#ifndef NN_TESTS_KERNELS_MOVE_CASES_H
#define NN_TESTS_KERNELS_MOVE_CASES_H

#include "tests/harness.h"

/* A float32 tensor that holds 0, 1, 2... */
static inline nn_tensor counting(nn_shape shape)
{
    nn_tensor t = filled(NN_F32, shape, 0);
    for (size_t i = 0; i < nn_count(&t); i++)
        ((float *)t.data)[i] = (float)i;
    return t;
}

#define EMPTY(...) filled(NN_F32, SHAPE(__VA_ARGS__), 0)
#define NO_INTS filled(NN_I32, SHAPE(0), 0)

#endif
