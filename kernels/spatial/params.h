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
    nn_window_axis planes; /* only in a volume, where they come before the rows */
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

/* Where RESAMPLE's output i lies on an input axis of n cells, which is scaled by s to m cells. */
typedef enum {
    NN_GRID_HALF_PIXEL,           /* (i + 0.5) / s - 0.5 */
    NN_GRID_PYTORCH_HALF_PIXEL,   /* the same, but 0 if m is 1 */
    NN_GRID_HALF_PIXEL_SYMMETRIC, /* the same, centred where n * s is no whole number */
    NN_GRID_ALIGN_CORNERS,        /* i * (n - 1) / (n * s - 1) */
    NN_GRID_ASYMMETRIC,           /* i / s */
    NN_GRID_CENTRES,              /* (i + 0.5) / s */
    NN_GRID_REGION,               /* evenly from one end of a region to the other */
} nn_grid;

typedef enum { NN_SAMPLE_NEAREST, NN_SAMPLE_LINEAR, NN_SAMPLE_CUBIC } nn_sampling;

/* Which cell is the nearest. */
typedef enum {
    NN_PICK_HALF_DOWN,
    NN_PICK_HALF_UP,
    NN_PICK_FLOOR,
    NN_PICK_CEILING,
    NN_PICK_BY_SCALE, /* the ceiling on an axis that shrinks, else the floor */
} nn_pick;

/* Whether given sizes hold as they are, or bound a result of the input's proportions. */
typedef enum { NN_ASPECT_FREE, NN_ASPECT_WITHIN, NN_ASPECT_COVERING } nn_aspect;

typedef struct {
    nn_sampling method;
    nn_pick pick;
    nn_aspect aspect;
    nn_grid grid;
    bool excludes_outside; /* cells past the edge have no weight; otherwise the edge repeats */
    bool antialiases;      /* shrinking widens the filter */
    float cubic_a, outside_value;
    size_t axis_count; /* 0 means all, in order */
    unsigned char axes[NN_MAX_RANK];
} nn_resample_params;

/* What a sample outside the image reads. */
typedef enum { NN_OUTSIDE_ZEROS, NN_OUTSIDE_BORDER, NN_OUTSIDE_REFLECTION } nn_outside;

typedef struct {
    nn_sampling method;
    nn_outside outside;
    bool aligns_corners;
} nn_grid_sample_params;

typedef struct {
    nn_resample_params resample;
    nn_grid_sample_params grid_sample;
    nn_resize_mode resize_mode;
    bool counts_padding; /* an average divides by the whole window */
    bool has_factors;    /* a resize takes its size from these, not from an input */
    float row_factor, column_factor;
    bool column_major; /* MAX_POOL_INDICES */
    int offset_sets;   /* DEFORM_CONV; 0 means 1 */
} nn_spatial_params;

#endif
