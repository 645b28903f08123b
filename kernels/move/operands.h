/* Reading the small integer operands that describe a move. Each call defers prepare if need be. */
#ifndef NN_KERNELS_MOVE_OPERANDS_H
#define NN_KERNELS_MOVE_OPERANDS_H

#include "kernels/move/boxes.h"

/* Exactly `count` values. */
nn_status nn_read_exactly(nn_setup *s, const nn_tensor *t, size_t count, const char *what,
                          int64_t *values);

/* A list of dimensions, none of them negative. */
nn_status nn_read_shape(nn_setup *s, const nn_tensor *t, nn_shape *shape);

/* A list of axes as a bit for each. An omitted list is empty. */
nn_status nn_read_axis_set(nn_setup *s, const nn_tensor *t, int rank, uint32_t *axes);

/* The operand's one axis, or the parameter `axis` if the operand is omitted. */
nn_status nn_read_one_axis(nn_setup *s, const nn_tensor *t, int rank, int *axis);

/* Appends a dimension, or refuses to pass the limit on rank. */
nn_status nn_append_dim(nn_setup *s, nn_shape *shape, size_t dim);

/* a * b as a dimension. */
nn_status nn_multiply_dims(nn_setup *s, size_t a, size_t b, size_t *product);

#endif
