/* What the resizes share. Their inputs are (x [N,H,W,C], size?), the size being {height, width}.
 * With `has_factors` it is floor(H * row_factor) by floor(W * column_factor), in float32. */
#ifndef NN_KERNELS_SPATIAL_RESIZE_H
#define NN_KERNELS_SPATIAL_RESIZE_H

#include "kernels/spatial/window.h"

/* One axis: output i lies at i * from / to, or half a cell in from either edge if `centred`. */
typedef struct {
    size_t cells, from, to;
    bool centred;
} nn_resize_axis;

/* Gives the output its shape. */
nn_status nn_prepare_resize(nn_setup *s);

/* `axis` is 1 for the rows and 2 for the columns. */
nn_resize_axis nn_stretch_of(nn_resize_mode mode, const nn_shape *in, const nn_shape *out,
                             int axis);

/* How a bilinear resize blends along one axis: `high` has `weight`, and `low` the rest of 1. */
typedef struct {
    size_t low, high;
    double weight;
} nn_blend;

typedef enum {
    NN_BLEND_FLOAT32,      /* (x * row weight) * column weight, down the columns */
    NN_BLEND_FLOAT32_AREA, /* x * (row weight * column weight), along the rows */
    NN_BLEND_10_BITS,      /* LiteRT's integer positions; the sum rounds ties away from 0 */
    NN_BLEND_11_BITS,      /* XNNPACK's integer weights; the sum rounds ties up */
    NN_BLEND_EXACT,        /* the shadow, and quantized data in the real lane */
} nn_blend_method;

nn_blend nn_blend_at(nn_blend_method method, nn_resize_axis stretch, size_t i);

/* RESIZE_BILINEAR's prepared state. */
typedef struct {
    nn_blend_method method;
    nn_resize_axis rows, columns;
} nn_bilinear_plan;

#endif
