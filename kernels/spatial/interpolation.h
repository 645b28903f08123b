/* Reading a channels-last tensor between its cells, at coordinates that come from data. */
#ifndef NN_KERNELS_SPATIAL_INTERPOLATION_H
#define NN_KERNELS_SPATIAL_INTERPOLATION_H

#include "kernels/kernel.h"

/* Cubic interpolation reads 4 cells, and the shadow one more on each side. */
enum { NN_MOST_NEIGHBOURS = 6 };

/* The cells of one axis that a coordinate reads, as offsets into the tensor. */
typedef struct {
    size_t count;
    size_t offset[NN_MOST_NEIGHBOURS];
    nn_real weight[NN_MOST_NEIGHBOURS];
} nn_neighbours;

/* Cell i lies at the coordinate i. In the shadow, the weights allow for the coordinate's bound. */
nn_neighbours nn_neighbours_of(const nn_math *math, const nn_grid_sample_params *how,
                               const nn_shape *shape, int axis, nn_real coordinate);

/* The weighted sum over all `axes`, from element `first` of x on. */
nn_real nn_interpolate(const nn_math *math, const nn_tensor *x, size_t first,
                       const nn_neighbours *along, int axes);

#endif
