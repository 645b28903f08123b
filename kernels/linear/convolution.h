/* What the convolutions share. */
#ifndef NN_KERNELS_LINEAR_CONVOLUTION_H
#define NN_KERNELS_LINEAR_CONVOLUTION_H

#include "kernels/linear/linear.h"

/* Checks x [N,...,C] and a filter [O,...,C/groups] of this rank. Plans all but the geometry. */
nn_status nn_plan_filter(nn_setup *s, int rank, nn_linear_plan *plan);

/* Slides the filter, whose axes 1 and 2 are its taps, over x, and sets the output's shape. */
nn_status nn_plan_sliding(nn_setup *s, nn_linear_plan *plan);

/* Adds one input channel's products over a window, row by row. `at` is the output's pixel with
 * the input's channel, and tap t has its weight at w_first + t * w_stride. */
void nn_plane_products(const nn_products *p, const nn_geometry *geometry, nn_pixel at,
                       size_t w_first, size_t w_stride);

/* The first input channel of an output channel's group. */
static inline size_t nn_group_start(const nn_linear_plan *plan, size_t channel)
{
    return plan->groups == 1 ? 0 : channel / (plan->channels / plan->groups) * plan->depth;
}

#endif
