/* TFLite operators that lower to kernels/reduce. */
#include "interp/tflite/rows.h"

static nn_status decode_reducer(nn_tflite_op *t)
{
    enum { KEEP_DIMS };
    NN_REQUIRE(t, nn_tflite_input(t, 1), "the list of axes is missing");
    t->params.keep_dims = nn_fb_bool(t->options, KEEP_DIMS, false);
    return NN_OK;
}

static nn_status decode_arg(nn_tflite_op *t)
{
    enum { OUTPUT_TYPE };
    NN_REQUIRE(t, nn_tflite_input(t, 1), "the axis is missing");
    nn_tflite_index_type(t, OUTPUT_TYPE, 0);
    return NN_OK;
}

static nn_status decode_last_axis(nn_tflite_op *t)
{
    t->params.axis = -1;
    return NN_OK;
}

static nn_status decode_softmax(nn_tflite_op *t)
{
    enum { BETA };
    t->params.beta = nn_fb_f32(t->options, BETA, 0);
    return decode_last_axis(t);
}

static nn_status decode_log_softmax(nn_tflite_op *t)
{
    t->params.beta = 1;
    return decode_last_axis(t);
}

static nn_status decode_l2_normalization(nn_tflite_op *t)
{
    enum { FUSED_ACTIVATION };
    NN_TRY(nn_tflite_activation(t, FUSED_ACTIVATION));
    NN_REQUIRE(t, t->params.activation == NN_ACTIVATION_NONE, "it cannot have a fused activation");
    t->params.epsilon = 1e-6F;
    return decode_last_axis(t);
}

static nn_status decode_local_response(nn_tflite_op *t)
{
    enum { RADIUS, BIAS, ALPHA, BETA };
    t->params.reduce.before = t->params.reduce.after = nn_fb_i32(t->options, RADIUS, 0);
    t->params.reduce.bias = nn_fb_f32(t->options, BIAS, 0);
    t->params.alpha = nn_fb_f32(t->options, ALPHA, 0);
    t->params.beta = nn_fb_f32(t->options, BETA, 0);
    return decode_last_axis(t);
}

static nn_status decode_cumsum(nn_tflite_op *t)
{
    enum { EXCLUSIVE, REVERSE };
    t->params.reduce.exclusive = nn_fb_bool(t->options, EXCLUSIVE, false);
    t->params.reduce.reverse = nn_fb_bool(t->options, REVERSE, false);
    return nn_tflite_require_operands(t, 2, 1);
}

const nn_tflite_row nn_tflite_reduce_rows[] = {
    {"ARG_MAX", &nn_op_argmax, decode_arg},
    {"ARG_MIN", &nn_op_argmin, decode_arg},
    {"CUMSUM", &nn_op_cumsum, decode_cumsum},
    {"L2_NORMALIZATION", &nn_op_l2_normalization, decode_l2_normalization},
    {"LOCAL_RESPONSE_NORMALIZATION", &nn_op_local_response_normalization, decode_local_response},
    {"LOG_SOFTMAX", &nn_op_log_softmax, decode_log_softmax},
    {"MEAN", &nn_op_mean, decode_reducer},
    {"REDUCE_ALL", &nn_op_reduce_all, decode_reducer},
    {"REDUCE_ANY", &nn_op_reduce_any, decode_reducer},
    {"REDUCE_MAX", &nn_op_reduce_max, decode_reducer},
    {"REDUCE_MIN", &nn_op_reduce_min, decode_reducer},
    {"REDUCE_PROD", &nn_op_reduce_prod, decode_reducer},
    {"SOFTMAX", &nn_op_softmax, decode_softmax},
    {"SUM", &nn_op_reduce_sum, decode_reducer},
    {"TOPK_V2", &nn_op_topk_v2, decode_last_axis},
    {0},
};
