/* Where a sliding window lies on one to three spatial axes. With fewer than three, the leading axes
 * have a single cell, so that one nest of loops serves all. */
#ifndef NN_KERNELS_SPATIAL_VOLUME_H
#define NN_KERNELS_SPATIAL_VOLUME_H

#include "kernels/spatial/window.h"

enum { NN_VOLUME_AXES = 3 };

typedef struct {
    nn_slide axis[NN_VOLUME_AXES]; /* planes, rows, columns */
    size_t cells, positions, taps; /* over all three */
} nn_volume;

/* `cells` and `taps` have an entry for each of the `axes` spatial axes. */
nn_status nn_volume_of(const nn_window *window, int axes, const size_t *cells, const size_t *taps,
                       nn_volume *volume, nn_error *error);

/* The same for a transposed convolution on three axes. `size` is the output's, or NULL. */
nn_status nn_transposed_volume_of(const nn_window *window, const size_t *positions,
                                  const size_t *taps, const int64_t *size, nn_volume *volume,
                                  nn_error *error);

/* A cell, a position or a tap, by axis. Their numbers count row-major. */
typedef struct {
    size_t at[NN_VOLUME_AXES];
} nn_voxel;

#define NN_VOXEL(volume, kind, number)                                                             \
    nn_voxel_of(number, (volume)->axis[0].kind, (volume)->axis[1].kind, (volume)->axis[2].kind)

static inline nn_voxel nn_voxel_of(size_t number, size_t planes, size_t rows, size_t columns)
{
    return (nn_voxel){
        {number / columns / rows % planes, number / columns % rows, number % columns}};
}

/* Whether some position covers `cell` with this tap, and the number of that position. */
bool nn_position_covering(const nn_volume *volume, nn_voxel cell, nn_voxel tap, size_t *position);

#endif
