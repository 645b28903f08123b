#include "kernels/fast/unweighted/plans.h"

/* A vector that overhangs a pixel's channels reads the next cell's and writes the next pixel's,
 * which is harmless except at the ends. There the portable loop takes the last channels. */
void nn_apply_windows(const nn_loops *loops, nn_window_kind kind, const nn_windows *windows,
                      const nn_tensor *x, const unsigned char *y_end)
{
    size_t lanes = kind == NN_WINDOW_MAX_BYTES ? loops->byte_lanes : loops->lanes;
    size_t whole = windows->depth & ~(lanes - 1);
    if (whole == windows->depth) {
        loops->window[kind](windows);
        return;
    }

    nn_windows w = *windows;
    bool sums = kind == NN_WINDOW_SUM_BYTES || kind == NN_WINDOW_SUM_SHORTS;
    size_t x_size = nn_types[x->type].size, y_size = sums ? sizeof(uint32_t) : x_size;
    size_t x_room = nn_bytes(x) - (size_t)(w.x - (const unsigned char *)x->data);
    size_t x_reach = (whole + lanes) * x_size, y_reach = (whole + lanes) * y_size;
    if (w.rows > 0 && w.columns > 0)
        x_reach += (w.rows - 1) * w.row_step + (w.columns - 1) * w.column_step;
    while (w.pixels > 0 && ((w.pixels - 1) * w.x_step + x_reach > x_room ||
                            (w.pixels - 1) * w.y_step + y_reach > (size_t)(y_end - w.y)))
        w.pixels--;
    loops->window[kind](&w);
    if (w.pixels == windows->pixels)
        return;

    w.x += w.pixels * w.x_step;
    w.y += w.pixels * w.y_step;
    w.blended = w.blended ? w.blended + w.pixels : NULL;
    w.pixels = windows->pixels - w.pixels;
    w.depth = whole;
    loops->window[kind](&w);
    w.x += whole * x_size;
    w.y += whole * y_size;
    w.depth = windows->depth - whole;
    nn_portable_loops.window[kind](&w);
}
