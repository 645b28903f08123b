/* Parameters of the operations on NHWC images. */
#ifndef NN_KERNELS_SPATIAL_PARAMS_H
#define NN_KERNELS_SPATIAL_PARAMS_H

#include "kernels/real.h"

typedef enum {
    NN_PADDING_EXPLICIT,   /* `before` and `after`; VALID when they are 0 */
    NN_PADDING_SAME,       /* an odd cell goes after */
    NN_PADDING_SAME_LOWER, /* an odd cell goes before */
} nn_padding;

typedef struct {
    int size; /* of a pool; a convolution takes it from its filter */
    int stride, dilation;
    int before, after;
} nn_window_axis;

typedef struct {
    nn_padding padding;
    nn_window_axis rows, columns;
} nn_window;

typedef enum { NN_RESIZE_PLAIN, NN_RESIZE_ALIGN_CORNERS, NN_RESIZE_HALF_PIXEL } nn_resize_mode;

typedef struct {
    nn_resize_mode resize_mode;
    bool counts_padding; /* an average divides by the whole window */
} nn_spatial_params;

#endif
