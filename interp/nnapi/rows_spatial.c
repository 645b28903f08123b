/* NNAPI's operations that lower to kernels/spatial. */
#include "interp/nnapi/rows.h"

static nn_status decode_pool(nn_nnapi_op *t)
{
    size_t k = nn_nnapi_window(t, 1);
    t->params.window.columns.size = nn_nnapi_int(t, k);
    t->params.window.rows.size = nn_nnapi_int(t, k + 1);
    nn_nnapi_fuse(t, k + 2);
    nn_nnapi_layout(t, k + 3);
    return NN_OK;
}

static nn_status decode_resize(nn_nnapi_op *t)
{
    enum { WIDTH = 1, HEIGHT, LAYOUT, ALIGN_CORNERS, HALF_PIXEL };
    nn_spatial_params *p = &t->params.spatial;
    nn_nnapi_layout(t, LAYOUT);
    p->resize_mode =
        nn_resize_mode_of(nn_nnapi_bool(t, ALIGN_CORNERS), nn_nnapi_bool(t, HALF_PIXEL));
    NN_REQUIRE(t, p->resize_mode != NN_RESIZE_BOTH,
               "align_corners and half_pixel_centers are both set");

    const nn_value *width = nn_nnapi_value(t, WIDTH);
    p->has_factors = width && nn_is_float(&width->tensor);
    if (p->has_factors) {
        p->row_factor = nn_nnapi_float(t, HEIGHT);
        p->column_factor = nn_nnapi_float(t, WIDTH);
        return NN_OK;
    }
    int32_t size[] = {nn_nnapi_int(t, HEIGHT), nn_nnapi_int(t, WIDTH)};
    return nn_nnapi_append_ints(t, size, NN_LENGTH(size));
}

const nn_nnapi_row nn_nnapi_spatial_rows[] = {
    {"AVERAGE_POOL_2D", &nn_op_average_pool_2d, decode_pool},
    {"L2_POOL_2D", &nn_op_l2_pool_2d, decode_pool},
    {"MAX_POOL_2D", &nn_op_max_pool_2d, decode_pool},
    {"RESIZE_BILINEAR", &nn_op_resize_bilinear, decode_resize},
    {"RESIZE_NEAREST_NEIGHBOR", &nn_op_resize_nearest_neighbor, decode_resize},
    {0},
};
