/* What the pools share with their fast kernels. A pool's prepared state is its nn_geometry. */
#ifndef NN_KERNELS_SPATIAL_POOL_H
#define NN_KERNELS_SPATIAL_POOL_H

#include "kernels/spatial/window.h"

/* The cells of one output's window that lie on the image. */
typedef struct {
    size_t first, rows, columns, row_step, column_step;
    size_t divisor;
} nn_pool_patch;

nn_pool_patch nn_pool_patch_at(const nn_call *c, size_t i);

/* The taps of one position that fall on the image or on its padding. */
size_t nn_taps_with_padding(const nn_slide *slide, size_t position);

/* The integer kernel's stored average, from the sum of the cells less their zero point. */
int64_t nn_pool_average(const nn_call *c, int64_t sum, size_t count);

#endif
