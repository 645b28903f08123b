/* Depthwise convolutions without a depth multiplier. A unit of work is a line of the output. */
#ifndef NN_KERNELS_FAST_WEIGHTED_DEPTHWISE_H
#define NN_KERNELS_FAST_WEIGHTED_DEPTHWISE_H

#include "kernels/fast/weighted/matrices.h"
#include "kernels/fast/weighted/results.h"

typedef struct {
    nn_weighted weighted;
    nn_geometry window;
    size_t channels, taps;
    size_t lines_per_unit;
} nn_depthwise;

/* False if the operation is no such convolution, or is empty. */
bool nn_start_depthwise(const nn_setup *s, nn_fast_plan *offer, nn_call *c, nn_depthwise *plan);

/* Pixels of one line. Its taps and x_stride take an element for `size` bytes. */
typedef struct {
    const nn_tap *taps;
    size_t tap_count, pixels, x_stride, y_first;
} nn_depthwise_stretch;

/* Leaves padding out, as the plain kernel does. The scratch memory starts with the taps. */
void nn_for_each_stretch(const nn_call *c, size_t begin, size_t end, size_t size,
                         void (*convolve)(const nn_call *, const nn_depthwise_stretch *));

/* The taps of an output line that fall on the image, with `cell` counted through all the images. */
static inline nn_taps nn_line_taps(const nn_depthwise *plan, size_t line)
{
    const nn_slide *down = &plan->window.rows;
    nn_taps taps = nn_taps_at(down, line % down->positions);
    taps.cell += line / down->positions * down->cells;
    return taps;
}

#endif
