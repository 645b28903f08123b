#include "kernels/spatial/window.h"

/* Keeping every size within 31 bits lets positions be worked out in int64 without overflow. */
static nn_status start_slide(const nn_window_axis *axis, size_t length, size_t taps,
                             nn_slide *slide, nn_error *error)
{
    NN_CHECK(error, axis->stride >= 0, "the stride %d is negative", axis->stride);
    NN_CHECK(error, axis->dilation >= 0, "the dilation %d is negative", axis->dilation);
    NN_CHECK(error, taps > 0, "the window is empty");
    NN_CHECK(error, taps <= INT32_MAX && length <= INT32_MAX,
             "an image of %zu or a window of %zu cells is too large", length, taps);
    *slide = (nn_slide){.taps = taps,
                        .stride = axis->stride > 0 ? (size_t)axis->stride : 1,
                        .dilation = axis->dilation > 0 ? (size_t)axis->dilation : 1,
                        .before = axis->before,
                        .after = axis->after};
    return NN_OK;
}

static int64_t reach_of(const nn_slide *slide)
{
    return ((int64_t)slide->taps - 1) * (int64_t)slide->dilation + 1;
}

/* Pads so that the window takes one position for each stride of cells, and returns their number. */
static size_t pad_same(nn_slide *slide, nn_padding padding)
{
    int64_t cells = (int64_t)slide->cells, stride = (int64_t)slide->stride;
    int64_t positions = (cells + stride - 1) / stride;
    int64_t total = (positions - 1) * stride + reach_of(slide) - cells;
    if (total < 0)
        total = 0;
    slide->before = padding == NN_PADDING_SAME_LOWER ? total - total / 2 : total / 2;
    slide->after = total - slide->before;
    return (size_t)positions;
}

nn_status nn_slide_over(const nn_window *window, const nn_window_axis *axis, size_t cells,
                        size_t taps, nn_slide *slide, nn_error *error)
{
    NN_TRY(start_slide(axis, cells, taps, slide, error));
    slide->cells = cells;
    if (window->padding != NN_PADDING_EXPLICIT) {
        slide->positions = pad_same(slide, window->padding);
        return NN_OK;
    }

    NN_CHECK(error, axis->before >= 0 && axis->after >= 0, "the padding (%d, %d) is negative",
             axis->before, axis->after);
    int64_t padded = (int64_t)cells + slide->before + slide->after, stride = (int64_t)slide->stride;
    int64_t travel = padded - reach_of(slide) + (window->rounds_up ? stride - 1 : 0);
    NN_CHECK(error, travel >= 0, "a window of %lld cells does not fit into %lld, padding included",
             (long long)reach_of(slide), (long long)padded);
    int64_t last = travel / stride;
    if (window->rounds_up && last > 0 && last * stride >= (int64_t)cells + slide->before)
        last--;
    NN_CHECK(error, last < INT32_MAX, "the padding (%d, %d) is too large", axis->before,
             axis->after);
    slide->positions = (size_t)last + 1;
    return NN_OK;
}

nn_status nn_geometry_of(const nn_window *window, const nn_shape *image, size_t row_taps,
                         size_t column_taps, nn_geometry *geometry, nn_error *error)
{
    NN_CHECK(error, image->rank == 4, "the input has rank %d, not 4", image->rank);
    NN_TRY(nn_slide_over(window, &window->rows, image->dim[1], row_taps, &geometry->rows, error));
    return nn_slide_over(window, &window->columns, image->dim[2], column_taps, &geometry->columns,
                         error);
}

nn_status nn_spread_over(nn_padding padding, const nn_window_axis *axis, size_t positions,
                         size_t taps, const int64_t *size, nn_slide *slide, nn_error *error)
{
    NN_TRY(start_slide(axis, positions, taps, slide, error));
    int64_t cells = (int64_t)positions * (int64_t)slide->stride;
    if (size)
        cells = *size;
    else if (padding == NN_PADDING_EXPLICIT)
        cells += reach_of(slide) - (int64_t)slide->stride - slide->before - slide->after;
    NN_CHECK(error, cells >= 0 && cells <= INT32_MAX, "the output would have %lld cells on an axis",
             (long long)cells);
    slide->cells = (size_t)cells;
    slide->positions = positions;
    if (padding != NN_PADDING_EXPLICIT)
        pad_same(slide, padding);
    return NN_OK;
}

nn_status nn_transposed_geometry_of(const nn_window *window, const nn_shape *image, size_t row_taps,
                                    size_t column_taps, const int64_t *size, nn_geometry *geometry,
                                    nn_error *error)
{
    NN_CHECK(error, image->rank == 4, "the input has rank %d, not 4", image->rank);
    NN_TRY(nn_spread_over(window->padding, &window->rows, image->dim[1], row_taps, size,
                          &geometry->rows, error));
    return nn_spread_over(window->padding, &window->columns, image->dim[2], column_taps,
                          size ? size + 1 : NULL, &geometry->columns, error);
}
