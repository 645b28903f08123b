#include "interp/onnx/volume.h"

#include "interp/onnx/scales.h"

enum { AXES = 3, RANK = NN_ONNX_VOLUME_RANK };

static nn_window_axis *axis_of(nn_window *window, int d)
{
    return d == 0 ? &window->planes : d == 1 ? &window->rows : &window->columns;
}

static void read_triple(nn_onnx_op *o, const char *name, int least, int *values)
{
    values[0] = values[1] = values[2] = least;
    size_t count = nn_onnx_ints(o, name, values, AXES);
    if (count % AXES != 0 || values[0] < least || values[1] < least || values[2] < least)
        nn_onnx_fail(o, NN_INVALID, "its %s are not 3 numbers of %d or more", name, least);
}

nn_status nn_onnx_read_volume(nn_onnx_op *o, nn_window *window)
{
    enum { NOTSET, VALID, SAME_UPPER };
    int size[AXES], stride[AXES], dilation[AXES], pads[2 * AXES] = {0};
    read_triple(o, "kernel_shape", 1, size);
    read_triple(o, "strides", 1, stride);
    read_triple(o, "dilations", 1, dilation);
    int mode = nn_onnx_choice(o, "auto_pad", "NOTSET|VALID|SAME_UPPER|SAME_LOWER");
    size_t count = nn_onnx_ints(o, "pads", pads, NN_LENGTH(pads));
    NN_ONNX_REQUIRE(o, count % NN_LENGTH(pads) == 0, "it has %zu pads for 3 axes", count);
    window->padding = mode <= VALID        ? NN_PADDING_EXPLICIT
                      : mode == SAME_UPPER ? NN_PADDING_SAME
                                           : NN_PADDING_SAME_LOWER;
    for (int d = 0; d < AXES; d++)
        *axis_of(window, d) =
            (nn_window_axis){size[d], stride[d], dilation[d], mode == NOTSET ? pads[d] : 0,
                             mode == NOTSET ? pads[AXES + d] : 0};
    return NN_OK;
}

/* From the file's [C, M / groups, kd, kh, kw] to [M, kd, kh, kw, C / groups]. */
static int transposed_filter(nn_onnx_op *o, int w)
{
    int64_t groups = o->params.linear.groups, dim[RANK];
    if (groups == 1)
        return nn_onnx_permute(o, w, (int[]){1, 2, 3, 4, 0}, RANK);
    for (int d = 0; d < RANK; d++)
        dim[d] = nn_onnx_dim(o, w, d);
    if (dim[0] % groups != 0 || dim[1] < 0 || dim[1] > INT32_MAX) {
        nn_onnx_fail(o, NN_INVALID, "its filter does not form %lld groups", (long long)groups);
        return NN_OMITTED;
    }
    int64_t depth = dim[0] / groups;
    w = nn_onnx_value(o, w).tensor.quant.channels > 0 ? nn_onnx_dequantize(o, w) : w;
    w = NN_ONNX_EMIT(o, reshape, w, NN_ONNX_LIST(o, groups, depth, dim[1], dim[2], dim[3], dim[4]));
    w = nn_onnx_permute(o, w, (int[]){0, 2, 3, 4, 5, 1}, RANK + 1);
    return NN_ONNX_EMIT(o, reshape, w,
                        NN_ONNX_LIST(o, groups * dim[1], dim[2], dim[3], dim[4], depth));
}

const nn_op *nn_onnx_transpose_volume(nn_onnx_op *o, int *x, int *w)
{
    nn_window *window = &o->params.window;
    int extra[AXES], shape[RANK];
    read_triple(o, "output_padding", 0, extra);
    size_t count = nn_onnx_ints(o, "output_shape", shape, RANK);
    if (count != 0 && count != AXES && count != RANK)
        nn_onnx_fail(o, NN_INVALID, "its output_shape has %zu values", count);
    *x = nn_onnx_channels_last(o, *x, RANK);
    *w = transposed_filter(o, nn_onnx_channels_first(o, *w));

    for (int d = 0; d < AXES && o->status == NN_OK; d++) {
        nn_window_axis *axis = axis_of(window, d);
        int64_t cells = nn_onnx_dim(o, *x, 1 + d), taps = nn_onnx_dim(o, *w, 1 + d);
        int64_t before = axis->before, total = before + axis->after;
        if (count > 0 || window->padding != NN_PADDING_EXPLICIT) {
            if (taps < 0 || taps > INT32_MAX || (count > 0 && (cells < 0 || cells > INT32_MAX))) {
                nn_onnx_fail(o, NN_UNSUPPORTED, "its padding depends on sizes that are not fixed");
                break;
            }
            total = (taps - 1) * axis->dilation + 1 + extra[d] - axis->stride;
            total += count > 0 ? cells * axis->stride - shape[(int)count - AXES + d] : 0;
            before = total < 0 ? 0 : (total + (window->padding != NN_PADDING_SAME)) / 2;
        }
        axis->before = (int)nn_clamp_int(before, -INT32_MAX, INT32_MAX);
        axis->after = (int)nn_clamp_int(total - before - extra[d], -INT32_MAX, INT32_MAX);
    }
    window->padding = NN_PADDING_EXPLICIT;
    return &nn_op_transpose_conv_3d;
}

void nn_onnx_return_pool_indices(nn_onnx_op *o, int x, int rank)
{
    o->params.spatial.column_major = nn_onnx_flag(o, "storage_order", false);
    if (!nn_onnx_wants(o, 1))
        return;
    int places = nn_onnx_emit_as(o, NN_I64, &nn_op_max_pool_indices, &o->params, NN_IDS(x));
    nn_onnx_return(o, 1, rank == 3 ? NN_ONNX_EMIT(o, squeeze, places, NN_ONNX_LIST(o, 1)) : places);
}
