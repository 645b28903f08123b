#include "interp/onnx/window.h"

/* The last of its values is for the columns. */
static void read_pair(nn_onnx_op *o, const char *name, size_t axes, int *rows, int *columns)
{
    int values[2] = {1, 1};
    size_t count = nn_onnx_ints(o, name, values + 2 - axes, axes);
    if ((count != 0 && count != axes) || values[0] < 1 || values[1] < 1)
        nn_onnx_fail(o, NN_INVALID, "its %s are not %zu positive numbers", name, axes);
    *rows = values[0];
    *columns = values[1];
}

nn_status nn_onnx_read_window(nn_onnx_op *o, int rank, nn_window *window)
{
    static const nn_padding paddings[] = {NN_PADDING_EXPLICIT, NN_PADDING_EXPLICIT, NN_PADDING_SAME,
                                          NN_PADDING_SAME_LOWER};
    NN_ONNX_REQUIRE(o, rank >= 3, "it has no spatial axes");
    if (rank == NN_ONNX_VOLUME_RANK)
        return nn_onnx_read_volume(o, window);
    if (rank > 4)
        return nn_onnx_fail(o, NN_UNSUPPORTED, "nnref has it for 1 to 3 spatial axes, not %d",
                            rank - 2);
    size_t axes = (size_t)rank - 2;
    nn_window_axis *rows = &window->rows, *columns = &window->columns;
    read_pair(o, "kernel_shape", axes, &rows->size, &columns->size);
    read_pair(o, "strides", axes, &rows->stride, &columns->stride);
    read_pair(o, "dilations", axes, &rows->dilation, &columns->dilation);

    int pads[4] = {0};
    int mode = nn_onnx_choice(o, "auto_pad", "NOTSET|VALID|SAME_UPPER|SAME_LOWER");
    size_t count = nn_onnx_ints(o, "pads", pads, 2 * axes);
    NN_ONNX_REQUIRE(o, count == 0 || count == 2 * axes, "it has %zu pads for %zu axes", count,
                    axes);
    window->padding = paddings[mode];
    if (mode == 0) {
        rows->before = axes == 2 ? pads[0] : 0;
        rows->after = axes == 2 ? pads[2] : 0;
        columns->before = pads[axes - 1];
        columns->after = pads[2 * axes - 1];
    }
    return NN_OK;
}

int nn_onnx_as_image(nn_onnx_op *o, int id, int rank)
{
    id = nn_onnx_channels_last(o, id, rank);
    return rank == 3 ? nn_onnx_insert_axes(o, id, 1, 1) : id;
}

nn_status nn_onnx_return_image(nn_onnx_op *o, int id, int rank)
{
    id = nn_onnx_set_rank(o, id, rank == 3 ? 4 : rank);
    o->channels_last = true;
    return nn_onnx_return(o, 0, rank == 3 ? NN_ONNX_EMIT(o, squeeze, id, NN_ONNX_LIST(o, 1)) : id);
}
