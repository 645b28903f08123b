/* NNAPI's operations that lower to kernels/linear. */
#include "interp/nnapi/rows.h"

enum { AFTER_BIAS = 3 };

/* Reads the activation, the layout and any dilations, which end a convolution's operands. */
static nn_status decode_ending(nn_nnapi_op *t, size_t k)
{
    nn_nnapi_fuse(t, k);
    t->params.linear.shape_is_nchw = nn_nnapi_layout(t, k + 1);
    nn_nnapi_dilation(t, k + 2);
    return NN_OK;
}

static nn_status decode_conv(nn_nnapi_op *t)
{
    t->params.linear.groups = 1;
    return decode_ending(t, nn_nnapi_window(t, AFTER_BIAS));
}

static nn_status decode_depthwise(nn_nnapi_op *t)
{
    size_t k = nn_nnapi_window(t, AFTER_BIAS);
    int multiplier = nn_nnapi_int(t, k);
    NN_REQUIRE(t, multiplier > 0, "the depth multiplier %d is not positive", multiplier);
    t->params.linear.depth_multiplier = multiplier;
    return decode_ending(t, k + 1);
}

static nn_status decode_grouped_conv(nn_nnapi_op *t)
{
    size_t k = nn_nnapi_window(t, AFTER_BIAS);
    int groups = nn_nnapi_int(t, k);
    NN_REQUIRE(t, groups > 0, "the number of groups, %d, is not positive", groups);
    t->params.linear.groups = groups;
    return decode_ending(t, k + 1);
}

/* Implicit padding comes after an output shape, which NNAPI reads only to work out SAME. */
static nn_status decode_transpose_conv(nn_nnapi_op *t)
{
    size_t k = nn_nnapi_window(t, t->explicit_padding ? AFTER_BIAS : AFTER_BIAS + 1);
    if (t->params.window.padding == NN_PADDING_EXPLICIT)
        NN_TRY(nn_nnapi_pick(t, NN_IDS(0, 1, 2)));
    t->params.linear.groups = 1;
    return decode_ending(t, k);
}

static nn_status decode_fully_connected(nn_nnapi_op *t)
{
    nn_nnapi_fuse(t, AFTER_BIAS);
    return NN_OK;
}

static nn_status decode_batch_matmul(nn_nnapi_op *t)
{
    t->params.linear.transpose_x = nn_nnapi_bool(t, 2);
    t->params.linear.transpose_w = nn_nnapi_bool(t, 3);
    return NN_OK;
}

const nn_nnapi_row nn_nnapi_linear_rows[] = {
    {"BATCH_MATMUL", &nn_op_batch_matmul, decode_batch_matmul},
    {"CONV_2D", &nn_op_conv_2d, decode_conv},
    {"DEPTHWISE_CONV_2D", &nn_op_depthwise_conv_2d, decode_depthwise},
    {"FULLY_CONNECTED", &nn_op_fully_connected, decode_fully_connected},
    {"GROUPED_CONV_2D", &nn_op_conv_2d, decode_grouped_conv},
    {"TRANSPOSE_CONV_2D", &nn_op_transpose_conv_2d, decode_transpose_conv},
    {0},
};
