/* TFLite operators that lower to kernels/spatial. */
#include "interp/tflite/window.h"

nn_status nn_tflite_padding(nn_tflite_op *t)
{
    enum { PADDING };
    enum { SAME, VALID };
    int padding = nn_fb_i8(t->options, PADDING, SAME);
    NN_REQUIRE(t, padding == SAME || padding == VALID, "the padding code %d is unknown", padding);
    t->params.window.padding = padding == SAME ? NN_PADDING_SAME : NN_PADDING_EXPLICIT;
    return NN_OK;
}

nn_status nn_tflite_window(nn_tflite_op *t)
{
    enum { STRIDE_W = 1, STRIDE_H };
    nn_window *window = &t->params.window;
    NN_TRY(nn_tflite_padding(t));
    window->rows.stride = nn_fb_i32(t->options, STRIDE_H, 0);
    window->columns.stride = nn_fb_i32(t->options, STRIDE_W, 0);
    NN_REQUIRE(t, window->rows.stride > 0 && window->columns.stride > 0,
               "the strides %d x %d are not positive", window->rows.stride, window->columns.stride);
    return NN_OK;
}

static nn_status decode_pool(nn_tflite_op *t)
{
    enum { FILTER_WIDTH = 3, FILTER_HEIGHT, ACTIVATION };
    NN_TRY(nn_tflite_window(t));
    t->params.window.rows.size = nn_fb_i32(t->options, FILTER_HEIGHT, 0);
    t->params.window.columns.size = nn_fb_i32(t->options, FILTER_WIDTH, 0);
    return nn_tflite_activation(t, ACTIVATION);
}

/* half_pixel_centers follows align_corners in both tables. */
static nn_status decode_resize_mode(nn_tflite_op *t, int align_corners)
{
    t->params.spatial.resize_mode =
        nn_resize_mode_of(nn_fb_bool(t->options, align_corners, false),
                          nn_fb_bool(t->options, align_corners + 1, false));
    return NN_OK;
}

static nn_status decode_resize_bilinear(nn_tflite_op *t)
{
    enum { ALIGN_CORNERS = 2 };
    return decode_resize_mode(t, ALIGN_CORNERS);
}

static nn_status decode_resize_nearest(nn_tflite_op *t)
{
    enum { ALIGN_CORNERS };
    return decode_resize_mode(t, ALIGN_CORNERS);
}

const nn_tflite_row nn_tflite_spatial_rows[] = {
    {"AVERAGE_POOL_2D", &nn_op_average_pool_2d, decode_pool},
    {"L2_POOL_2D", &nn_op_l2_pool_2d, decode_pool},
    {"MAX_POOL_2D", &nn_op_max_pool_2d, decode_pool},
    {"RESIZE_BILINEAR", &nn_op_resize_bilinear, decode_resize_bilinear},
    {"RESIZE_NEAREST_NEIGHBOR", &nn_op_resize_nearest_neighbor, decode_resize_nearest},
    {0},
};
