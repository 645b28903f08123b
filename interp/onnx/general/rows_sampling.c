/* Operators that read or write an image at places which a grid, offsets or indices give. */
#include "interp/onnx/general/general.h"
#include "interp/onnx/window.h"

static nn_status lower_grid_sample(nn_onnx_op *o)
{
    static const nn_sampling methods[] = {NN_SAMPLE_LINEAR, NN_SAMPLE_NEAREST, NN_SAMPLE_CUBIC};
    const char *modes = o->opset < 20 ? "bilinear|nearest|bicubic" : "linear|nearest|cubic";
    o->params.spatial.grid_sample = (nn_grid_sample_params){
        .method = methods[nn_onnx_choice(o, "mode", modes)],
        .outside = (nn_outside)nn_onnx_choice(o, "padding_mode", "zeros|border|reflection"),
        .aligns_corners = nn_onnx_flag(o, "align_corners", false),
    };
    int x = nn_onnx_required(o, 0), grid = nn_onnx_channels_first(o, nn_onnx_required(o, 1));
    int rank = nn_onnx_known_rank(o, nn_onnx_rank(o, x) >= 0 ? x : grid);
    NN_ONNX_REQUIRE(o, rank >= 3, "it has no spatial axes");
    x = nn_onnx_channels_last(o, x, rank);
    x = nn_type_in(nn_onnx_type(o, x), NN_FLOATS) ? x : nn_onnx_widened(o, x);
    o->channels_last = true;
    int y = nn_onnx_emit(o, &nn_op_grid_sample, &o->params, NN_IDS(x, grid));
    return nn_onnx_return_narrowed(o, nn_onnx_set_rank(o, y, rank));
}

static nn_status lower_affine_grid(nn_onnx_op *o)
{
    o->params.spatial.grid_sample.aligns_corners = nn_onnx_flag(o, "align_corners", false);
    int64_t rank = nn_onnx_dim(o, nn_onnx_required(o, 1), 0);
    if (rank < 0 && nn_onnx_dim(o, nn_onnx_required(o, 0), 1) >= 0)
        rank = nn_onnx_dim(o, nn_onnx_required(o, 0), 1) + 2;
    int grid = nn_onnx_emit(o, &nn_op_affine_grid, &o->params, o->in);
    return nn_onnx_return(o, 0, nn_onnx_set_rank(o, grid, rank <= NN_MAX_RANK ? (int)rank : -1));
}

static nn_status lower_deform_conv(nn_onnx_op *o)
{
    enum { X, W, OFFSET, BIAS, MASK };
    int rank = nn_onnx_known_rank(o, nn_onnx_required(o, W)), in[MASK + 1];
    o->params.linear.groups = nn_onnx_int(o, "group", 1);
    o->params.spatial.offset_sets = nn_onnx_int(o, "offset_group", 1);
    NN_ONNX_REQUIRE(o, o->params.linear.groups > 0 && o->params.spatial.offset_sets > 0,
                    "its numbers of groups are not positive");
    NN_TRY(nn_onnx_read_window(o, rank, &o->params.window));
    for (size_t k = X; k <= MASK; k++)
        in[k] =
            k == BIAS ? nn_onnx_input(o, k) : nn_onnx_channels_last(o, nn_onnx_input(o, k), rank);
    nn_onnx_set_inputs(o, NN_IDS(in[X], in[W], in[BIAS], in[OFFSET], in[MASK]));
    o->channels_last = true;
    return NN_OK;
}

static nn_status lower_col2im(nn_onnx_op *o)
{
    int64_t axes = nn_onnx_dim(o, nn_onnx_required(o, 1), 0);
    axes = axes >= 0 ? axes : nn_onnx_dim(o, nn_onnx_required(o, 2), 0);
    if (axes < 0 || axes > NN_MAX_RANK)
        return nn_onnx_fail(o, NN_UNSUPPORTED, "the number of its spatial axes is not fixed");
    NN_TRY(nn_onnx_read_window(o, (int)axes + 2, &o->params.window));
    int image = nn_onnx_emit(o, &nn_op_col2im, &o->params, o->in);
    return nn_onnx_return(o, 0, nn_onnx_set_rank(o, image, (int)axes + 2));
}

/* The shape that a pool with the operator's window takes to that of x. */
static int unpooled_shape(nn_onnx_op *o, int x, int rank)
{
    int size[NN_MAX_RANK] = {0}, stride[NN_MAX_RANK] = {0}, pads[2 * NN_MAX_RANK] = {0};
    size_t axes = (size_t)rank - 2, sizes = nn_onnx_ints(o, "kernel_shape", size, axes);
    size_t strides = nn_onnx_ints(o, "strides", stride, axes);
    if (sizes != axes || strides % axes || nn_onnx_ints(o, "pads", pads, 2 * axes) % (2 * axes))
        nn_onnx_fail(o, NN_INVALID, "its window does not have %zu axes", axes);
    if (nn_onnx_input(o, 2) != NN_OMITTED)
        return nn_onnx_input(o, 2);

    int64_t factor[NN_MAX_RANK] = {1, 1}, extra[NN_MAX_RANK] = {0};
    for (size_t d = 0; d < axes; d++) {
        factor[2 + d] = strides > 0 ? stride[d] : 1;
        extra[2 + d] = size[d] - factor[2 + d] - pads[d] - pads[axes + d];
    }
    int spread = NN_ONNX_EMIT(o, mul, nn_onnx_shape_of(o, x), nn_onnx_list(o, factor, 2 + axes));
    return NN_ONNX_EMIT(o, add, spread, nn_onnx_list(o, extra, 2 + axes));
}

static nn_status lower_max_unpool(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), rank = nn_onnx_known_rank(o, x);
    NN_ONNX_REQUIRE(o, rank >= 3, "it has no spatial axes");
    int shape = unpooled_shape(o, x, rank);
    int flat = NN_ONNX_LIST(o, -1);
    int zeros = NN_ONNX_EMIT(o, fill, nn_onnx_number(o, x, 0), shape);
    int y = NN_ONNX_EMIT(o, scatter_elements, NN_ONNX_EMIT(o, reshape, zeros, flat),
                         NN_ONNX_EMIT(o, reshape, nn_onnx_required(o, 1), flat),
                         NN_ONNX_EMIT(o, reshape, x, flat));
    return nn_onnx_return(o, 0, nn_onnx_set_rank(o, NN_ONNX_EMIT(o, reshape, y, shape), rank));
}

const nn_onnx_row nn_onnx_sampling_rows[] = {
    {"AffineGrid", NULL, lower_affine_grid},
    {"Col2Im", NULL, lower_col2im},
    {"DeformConv", &nn_op_deform_conv, lower_deform_conv, NN_ONNX_IMAGES},
    {"GridSample", NULL, lower_grid_sample, NN_ONNX_IMAGES},
    {"MaxUnpool", NULL, lower_max_unpool},
    {0},
};
