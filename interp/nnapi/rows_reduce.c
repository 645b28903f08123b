/* NNAPI operations that lower to kernels/reduce. */
#include "interp/nnapi/rows.h"

static nn_status decode_mean(nn_nnapi_op *t)
{
    t->params.keep_dims = nn_nnapi_int(t, 2) > 0;
    return NN_OK;
}

static nn_status decode_reducer(nn_nnapi_op *t)
{
    t->params.keep_dims = nn_nnapi_bool(t, 2);
    return NN_OK;
}

static nn_status decode_arg(nn_nnapi_op *t)
{
    t->params.axis = nn_nnapi_int(t, 1);
    return NN_OK;
}

static nn_status decode_top_k(nn_nnapi_op *t)
{
    int k = nn_nnapi_int(t, 1);
    NN_REQUIRE(t, k > 0, "k is %d, not positive", k);
    t->params.axis = -1;
    t->params.reduce.ties_last = true;
    return nn_nnapi_pick(t, NN_IDS(0, 1));
}

static nn_status decode_softmax(nn_nnapi_op *t)
{
    t->params.beta = nn_nnapi_float(t, 1);
    t->params.axis = nn_nnapi_int_or(t, 2, -1);
    NN_REQUIRE(t, t->params.beta > 0, "beta is %g, not positive", (double)t->params.beta);
    return NN_OK;
}

static nn_status decode_l2_normalization(nn_nnapi_op *t)
{
    t->params.axis = nn_nnapi_int_or(t, 1, -1);
    t->params.epsilon = 1e-6F;
    return NN_OK;
}

static nn_status decode_local_response(nn_nnapi_op *t)
{
    t->params.reduce.before = t->params.reduce.after = nn_nnapi_int(t, 1);
    t->params.reduce.bias = nn_nnapi_float(t, 2);
    t->params.alpha = nn_nnapi_float(t, 3);
    t->params.beta = nn_nnapi_float(t, 4);
    t->params.axis = nn_nnapi_int_or(t, 5, -1);
    return NN_OK;
}

static nn_status decode_instance_normalization(nn_nnapi_op *t)
{
    t->params.epsilon = nn_nnapi_float(t, 3);
    nn_nnapi_layout(t, 4);
    return nn_nnapi_pick(t, NN_IDS(0, 1, 2));
}

const nn_nnapi_row nn_nnapi_reduce_rows[] = {
    {"ARGMAX", &nn_op_argmax, decode_arg},
    {"ARGMIN", &nn_op_argmin, decode_arg},
    {"INSTANCE_NORMALIZATION", &nn_op_instance_normalization, decode_instance_normalization},
    {"L2_NORMALIZATION", &nn_op_l2_normalization, decode_l2_normalization},
    {"LOCAL_RESPONSE_NORMALIZATION", &nn_op_local_response_normalization, decode_local_response},
    {"LOG_SOFTMAX", &nn_op_log_softmax, decode_softmax},
    {"MEAN", &nn_op_mean, decode_mean},
    {"REDUCE_ALL", &nn_op_reduce_all, decode_reducer},
    {"REDUCE_ANY", &nn_op_reduce_any, decode_reducer},
    {"REDUCE_MAX", &nn_op_reduce_max, decode_reducer},
    {"REDUCE_MIN", &nn_op_reduce_min, decode_reducer},
    {"REDUCE_PROD", &nn_op_reduce_prod, decode_reducer},
    {"REDUCE_SUM", &nn_op_reduce_sum, decode_reducer},
    {"SOFTMAX", &nn_op_softmax, decode_softmax},
    {"TOPK_V2", &nn_op_topk_v2, decode_top_k},
    {0},
};
