/* Where a sliding window lies on an NHWC image. Tap t of position p covers the cell
 * p * stride + t * dilation - before, which is padding unless it is in [0, cells). */
#ifndef NN_KERNELS_SPATIAL_WINDOW_H
#define NN_KERNELS_SPATIAL_WINDOW_H

#include "kernels/kernel.h"

/* One axis. A transposed convolution writes the cells and reads the positions. */
typedef struct {
    size_t cells, positions, taps, stride, dilation;
    int64_t before, after;
} nn_slide;

typedef struct {
    nn_slide rows, columns;
} nn_geometry;

/* Resolves the padding and counts the positions of a window on an image of this shape. */
nn_status nn_geometry_of(const nn_window *window, const nn_shape *image, size_t row_taps,
                         size_t column_taps, nn_geometry *geometry, nn_error *error);

/* The same for a transposed convolution of `image`. `size` is the output's height and width, or
 * NULL to have them follow from the padding, where a negative `after` adds cells. */
nn_status nn_transposed_geometry_of(const nn_window *window, const nn_shape *image, size_t row_taps,
                                    size_t column_taps, const int64_t *size, nn_geometry *geometry,
                                    nn_error *error);

/* The same two for one axis. */
nn_status nn_slide_over(const nn_window *window, const nn_window_axis *axis, size_t cells,
                        size_t taps, nn_slide *slide, nn_error *error);
nn_status nn_spread_over(nn_padding padding, const nn_window_axis *axis, size_t positions,
                         size_t taps, const int64_t *size, nn_slide *slide, nn_error *error);

/* Whether a stride is longer than the window. */
static inline bool nn_leaves_gaps(const nn_geometry *g)
{
    return g->rows.stride > g->rows.taps || g->columns.stride > g->columns.taps;
}

/* The taps of one position that fall on the image: `count` from tap `first`, which is on `cell`. */
typedef struct {
    size_t first, count, cell;
} nn_taps;

static inline nn_taps nn_taps_at(const nn_slide *slide, size_t position)
{
    int64_t start = (int64_t)(position * slide->stride) - slide->before;
    int64_t dilation = (int64_t)slide->dilation, room = (int64_t)slide->cells - start;
    int64_t first = start < 0 ? -start : 0, end = room;
    if (dilation > 1) {
        first = (first + dilation - 1) / dilation;
        end = (end + dilation - 1) / dilation;
    }
    if (end > (int64_t)slide->taps)
        end = (int64_t)slide->taps;
    if (end <= first)
        return (nn_taps){0, 0, 0};
    return (nn_taps){(size_t)first, (size_t)(end - first), (size_t)(start + first * dilation)};
}

/* Whether some position reaches `cell` through this tap. */
static inline bool nn_source_of(const nn_slide *slide, size_t cell, size_t tap, size_t *position)
{
    int64_t offset = (int64_t)cell + slide->before - (int64_t)tap * (int64_t)slide->dilation;
    int64_t stride = (int64_t)slide->stride;
    if (offset < 0 || offset % stride != 0 || offset / stride >= (int64_t)slide->positions)
        return false;
    *position = (size_t)(offset / stride);
    return true;
}

typedef struct {
    size_t batch, row, column, channel;
} nn_pixel;

/* The coordinates of element i of an NHWC tensor. */
static inline nn_pixel nn_pixel_at(const nn_shape *shape, size_t i)
{
    size_t pixel = i / shape->dim[3], line = pixel / shape->dim[2];
    return (nn_pixel){line / shape->dim[1], line % shape->dim[1], pixel % shape->dim[2],
                      i % shape->dim[3]};
}

static inline size_t nn_pixel_index(const nn_shape *shape, nn_pixel p)
{
    return ((p.batch * shape->dim[1] + p.row) * shape->dim[2] + p.column) * shape->dim[3] +
           p.channel;
}

#endif
