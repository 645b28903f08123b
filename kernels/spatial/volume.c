#include "kernels/spatial/volume.h"

static const nn_window_axis *window_axis(const nn_window *window, int d)
{
    return d == 0 ? &window->planes : d == 1 ? &window->rows : &window->columns;
}

static nn_status count_volume(nn_volume *v, nn_error *error)
{
    const nn_slide *a = v->axis;
    nn_shape cells = NN_SHAPE(a[0].cells, a[1].cells, a[2].cells);
    nn_shape positions = NN_SHAPE(a[0].positions, a[1].positions, a[2].positions);
    nn_shape taps = NN_SHAPE(a[0].taps, a[1].taps, a[2].taps);
    NN_CHECK(error, nn_shape_fits(&cells) && nn_shape_fits(&positions) && nn_shape_fits(&taps),
             "a window of %s over %s is too large", nn_shape_text(&taps).text,
             nn_shape_text(&cells).text);
    v->cells = nn_span(&cells, 0, NN_VOLUME_AXES);
    v->positions = nn_span(&positions, 0, NN_VOLUME_AXES);
    v->taps = nn_span(&taps, 0, NN_VOLUME_AXES);
    return NN_OK;
}

nn_status nn_volume_of(const nn_window *window, int axes, const size_t *cells, const size_t *taps,
                       nn_volume *volume, nn_error *error)
{
    NN_CHECK(error, axes >= 1 && axes <= NN_VOLUME_AXES, "it has %d spatial axes, not 1 to %d",
             axes, NN_VOLUME_AXES);
    for (int d = 0; d < NN_VOLUME_AXES; d++) {
        int given = d - (NN_VOLUME_AXES - axes);
        if (given < 0)
            volume->axis[d] = (nn_slide){1, 1, 1, 1, 1};
        else
            NN_TRY(nn_slide_over(window, window_axis(window, d), cells[given], taps[given],
                                 &volume->axis[d], error));
    }
    return count_volume(volume, error);
}

nn_status nn_transposed_volume_of(const nn_window *window, const size_t *positions,
                                  const size_t *taps, const int64_t *size, nn_volume *volume,
                                  nn_error *error)
{
    for (int d = 0; d < NN_VOLUME_AXES; d++)
        NN_TRY(nn_spread_over(window->padding, window_axis(window, d), positions[d], taps[d],
                              size ? size + d : NULL, &volume->axis[d], error));
    return count_volume(volume, error);
}

bool nn_position_covering(const nn_volume *volume, nn_voxel cell, nn_voxel tap, size_t *position)
{
    *position = 0;
    for (int d = 0; d < NN_VOLUME_AXES; d++) {
        size_t along;
        if (!nn_source_of(&volume->axis[d], cell.at[d], tap.at[d], &along))
            return false;
        *position = *position * volume->axis[d].positions + along;
    }
    return true;
}
