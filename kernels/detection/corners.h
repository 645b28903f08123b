/* Boxes, which tensors hold by their corners: (x1, y1, x2, y2). The width is x2 - x1. */
#ifndef NN_KERNELS_DETECTION_CORNERS_H
#define NN_KERNELS_DETECTION_CORNERS_H

#include "kernels/scratch.h"

enum { NN_X, NN_Y };

typedef struct {
    nn_real low[2], high[2];
} nn_corners;

/* Checks that `t` holds numbers and has this shape. */
nn_status nn_require_numbers(nn_setup *s, const nn_tensor *t, nn_shape shape, const char *what);
/* The same for a list of `count` image numbers. */
nn_status nn_require_image_numbers(nn_setup *s, const nn_tensor *t, size_t count);
/* The first dimension, or 1 for a scalar. */
size_t nn_first_dim(const nn_tensor *t);

/* Box number `index`, counting through the whole tensor. */
nn_corners nn_corners_at(const nn_tensor *t, size_t index);
void nn_store_corners(const nn_math *math, nn_tensor *t, size_t index, const nn_corners *box);
/* The same as nn_corners_at, but fails if the corners are in the wrong order. */
nn_status nn_read_corners(const nn_call *c, const nn_tensor *t, size_t index, nn_corners *box);
/* The image of box `index`, which must be one of `images`. */
nn_status nn_read_image_number(const nn_call *c, const nn_tensor *t, size_t index, size_t images,
                               size_t *image);

nn_real nn_box_extent(const nn_math *math, const nn_corners *box, int axis);
nn_real nn_centre(const nn_math *math, const nn_corners *box, int axis);

/* The intersection's area over the union's; 0 if either box is empty. */
nn_real nn_iou(const nn_math *math, const nn_corners *a, const nn_corners *b);

/* Applies entry `index` of `deltas`, (dx, dy, dw, dh): the centre moves by (dx * w, dy * h) and the
 * sides grow by exp(dw) and exp(dh). The result is cut to an image of `sizes`, (height, width). */
nn_corners nn_apply_deltas(const nn_math *math, const nn_corners *box, const nn_tensor *deltas,
                           size_t index, const nn_tensor *sizes, size_t image);

#endif
