/* NumPy's .npy format. Only libc is needed. */
#ifndef NN_FORMATS_TENSOR_NPY_H
#define NN_FORMATS_TENSOR_NPY_H

#include "base/tensor.h"

#include <stdio.h>

bool nn_is_npy(const void *bytes, size_t size);

/* Any version, order and byte order; `V2` is bfloat16. The data is copied into the arena. Errors do
 * not name the file. */
nn_status nn_npy_decode(const void *bytes, size_t size, nn_tensor *tensor, nn_arena *arena,
                        nn_error *error);

/* The type must be in NN_ANY_TYPE. A failed write shows in ferror. */
void nn_npy_write(FILE *stream, const nn_tensor *tensor);
/* The elements alone, little-endian. */
void nn_raw_write(FILE *stream, const nn_tensor *tensor);

/* Between the host's byte order and a file's, in place. */
void nn_swap_for_file(void *items, size_t count, size_t size, bool file_is_big_endian);

#endif
