/* Weights that were packed once, for one vector or a few at a time. */
#ifndef NN_KERNELS_FAST_RECURRENT_MATRIX_H
#define NN_KERNELS_FAST_RECURRENT_MATRIX_H

#include "kernels/fast/unweighted/plans.h"
#include "kernels/fast/weighted/microkernels.h"

/* The same rows of `count` tensors, one tensor's after another's. */
typedef struct {
    const nn_tensor *const *tensors;
    size_t count, first_row, rows;
} nn_weight_rows;

typedef struct {
    nn_microkernels kernels;
    const nn_loops *loops;
    size_t outputs, terms; /* 0 outputs if it was not packed */
    unsigned char *packed;
    uint32_t *totals; /* of each output's bytes; NULL for floats */
    float *scales;
} nn_vector_matrix;

/* It takes constants that are all float32, or if `as_bytes` all int8 words. */
bool nn_can_pack(nn_weight_rows w, bool as_bytes);
nn_status nn_pack_matrix(const nn_setup *s, nn_isa isa, nn_weight_rows w, nn_vector_matrix *m);

/* What the functions below need as `spare`. */
size_t nn_spare_bytes_for(const nn_vector_matrix *m);

/* Returns the sums of (x - zero) * w, which wrap. They lie in `spare`. */
const int32_t *nn_weigh_bytes(const nn_vector_matrix *m, const int8_t *x, int32_t zero,
                              void *spare);

typedef struct {
    const float *first;
    size_t count, stride;
} nn_float_rows;

/* Gives each row's outputs in turn, as nn_add_product would add them. Weights of bytes take no
 * `bias`, which may be NULL. */
void nn_weigh_floats(const nn_call *c, const nn_vector_matrix *m, nn_float_rows x,
                     const float *bias, void *spare, float *y);

#endif
