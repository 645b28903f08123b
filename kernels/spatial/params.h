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
    int size;             /* of a pool; a convolution takes it from its filter */
    int stride, dilation; /* 0 means 1 */
    int before, after;
} nn_window_axis;

typedef struct {
    nn_padding padding;
    nn_window_axis rows, columns;
    bool rounds_up; /* a last window may hang over the explicit padding, as in ONNX's ceil_mode */
} nn_window;

typedef enum {
    NN_RESIZE_PLAIN,
    NN_RESIZE_ALIGN_CORNERS,
    NN_RESIZE_HALF_PIXEL,
    NN_RESIZE_BOTH, /* TFLite takes both flags at once, for nearest neighbours only */
} nn_resize_mode;

static inline nn_resize_mode nn_resize_mode_of(bool align_corners, bool half_pixel)
{
    if (align_corners)
        return half_pixel ? NN_RESIZE_BOTH : NN_RESIZE_ALIGN_CORNERS;
    return half_pixel ? NN_RESIZE_HALF_PIXEL : NN_RESIZE_PLAIN;
}

typedef struct {
    nn_resize_mode resize_mode;
    bool counts_padding; /* an average divides by the whole window */
    bool has_factors;    /* a resize takes its size from these, not from an input */
    float row_factor, column_factor;
} nn_spatial_params;

#endif
