/* Normalizations. */
#include "interp/onnx/general/general.h"

enum { RESULT, MEAN, INVERSE, SUM };

/* The type of the statistics. Sums are kept in the profile's accumulator, whatever this says. */
static nn_type stash_type(nn_onnx_op *o)
{
    return nn_onnx_type_attribute(o, "stash_type", NN_F32);
}

/* `mean` and `inverse` are the numbers of those outputs. */
static nn_status normalize(nn_onnx_op *o, nn_ids in, size_t mean, size_t inverse)
{
    nn_tensor statistic = {stash_type(o)};
    int out[] = {nn_onnx_temporary(o, o->result),
                 nn_onnx_wants(o, mean) ? nn_onnx_temporary(o, statistic) : NN_OMITTED,
                 nn_onnx_wants(o, inverse) ? nn_onnx_temporary(o, statistic) : NN_OMITTED};
    nn_onnx_emit_all(o, o->op, &o->params, in, (nn_ids){NN_LENGTH(out), out});
    nn_onnx_return(o, mean, out[MEAN]);
    nn_onnx_return(o, inverse, out[INVERSE]);
    return nn_onnx_return(o, RESULT, out[RESULT]);
}

static nn_status lower_layer_normalization(nn_onnx_op *o)
{
    o->params.axis = nn_onnx_int(o, "axis", -1);
    o->params.epsilon = nn_onnx_float(o, "epsilon", 1e-5F);
    if (o->op == &nn_op_layer_normalization)
        return normalize(o, o->in, MEAN, INVERSE);
    o->result = (nn_tensor){nn_onnx_type(o, nn_onnx_required(o, 1))};
    return normalize(o, o->in, SIZE_MAX, 1);
}

/* (x, skip, gamma, beta, bias), where the RMS form has no beta. */
static nn_status lower_skip_normalization(nn_onnx_op *o)
{
    const nn_op *op = o->op;
    bool has_beta = op == &nn_op_layer_normalization;
    int sum = NN_ONNX_EMIT(o, add, nn_onnx_required(o, 0), nn_onnx_required(o, 1));
    int beta = has_beta ? nn_onnx_input(o, 3) : NN_OMITTED, bias = nn_onnx_input(o, 3 + has_beta);
    if (bias != NN_OMITTED)
        sum = NN_ONNX_EMIT(o, add, sum, bias);
    o->params.axis = -1;
    o->params.epsilon = nn_onnx_float(o, "epsilon", 1e-12F);
    NN_TRY(normalize(o, NN_IDS(sum, nn_onnx_required(o, 2), beta), MEAN, INVERSE));
    return nn_onnx_return(o, SUM, sum);
}

static nn_status lower_instance_normalization(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0);
    x = nn_onnx_channels_last(o, x, nn_onnx_known_rank(o, x));
    o->params.epsilon = nn_onnx_float(o, "epsilon", 1e-5F);
    o->channels_last = true;
    nn_onnx_set_inputs(o, NN_IDS(x, nn_onnx_required(o, 1), nn_onnx_required(o, 2)));
    return NN_OK;
}

/* Before opset 21 gamma and beta have a value for each group, and since then for each channel. */
static nn_status lower_group_normalization(nn_onnx_op *o)
{
    int x = nn_onnx_widened(o, nn_onnx_required(o, 0)), groups = nn_onnx_int(o, "num_groups", 0);
    NN_ONNX_REQUIRE(o, groups > 0, "it has %d groups", groups);
    stash_type(o);
    nn_params params = {.axis = 2, .epsilon = nn_onnx_float(o, "epsilon", 1e-5F)};
    int shape = nn_onnx_shape_of(o, x),
        grouped = nn_onnx_reshape(o, x, NN_ONNX_LIST(o, 0, groups, -1));
    int y = nn_onnx_emit(o, &nn_op_layer_normalization, &params, NN_IDS(grouped));
    if (o->opset >= 21)
        y = nn_onnx_reshape(o, NN_ONNX_EMIT(o, reshape, y, shape), NN_ONNX_LIST(o, 0, 0, -1));
    for (size_t k = 1; k <= 2; k++) {
        int factors = nn_onnx_widened(o, nn_onnx_required(o, k));
        int column = NN_ONNX_EMIT(o, reshape, factors, NN_ONNX_LIST(o, -1, 1));
        y = nn_onnx_emit(o, k == 1 ? &nn_op_mul : &nn_op_add, NULL, NN_IDS(y, column));
    }
    return nn_onnx_return_narrowed(o, NN_ONNX_EMIT(o, reshape, y, shape));
}

static nn_status lower_mean_variance_normalization(nn_onnx_op *o)
{
    int x = nn_onnx_widened(o, nn_onnx_required(o, 0));
    int axes =
        nn_onnx_has(o, "axes") ? nn_onnx_attribute_value(o, "axes") : NN_ONNX_LIST(o, 0, 2, 3);
    axes = nn_onnx_dim(o, axes, 0) == 0 ? NN_OMITTED : axes;
    int epsilon = nn_onnx_number(o, x, nn_onnx_float(o, "epsilon", 1e-9F));
    int deviation = NN_ONNX_EMIT(o, sub, x, nn_onnx_reduce(o, &nn_op_mean, x, axes, true));
    int variance = nn_onnx_reduce(o, &nn_op_mean, NN_ONNX_EMIT(o, square, deviation), axes, true);
    int sigma = NN_ONNX_EMIT(o, add, NN_ONNX_EMIT(o, sqrt, variance), epsilon);
    return nn_onnx_return_narrowed(o, NN_ONNX_EMIT(o, div, deviation, sigma));
}

static nn_status lower_lp_normalization(nn_onnx_op *o)
{
    int p = nn_onnx_int(o, "p", 2);
    NN_ONNX_REQUIRE(o, p == 1 || p == 2, "its p is %d, not 1 or 2", p);
    o->params.axis = nn_onnx_stored_axis(o, nn_onnx_int(o, "axis", -1));
    if (p == 2)
        return NN_OK;
    int x = nn_onnx_widened(o, nn_onnx_required(o, 0)), axes = NN_ONNX_LIST(o, o->params.axis);
    int norm = nn_onnx_reduce(o, &nn_op_reduce_sum, NN_ONNX_EMIT(o, abs, x), axes, true);
    int is_zero = NN_ONNX_TEST(o, equal, norm, nn_onnx_number(o, x, 0));
    norm = nn_onnx_where(o, is_zero, nn_onnx_number(o, x, 1), norm);
    return nn_onnx_return_narrowed(o, NN_ONNX_EMIT(o, div, x, norm));
}

static nn_status lower_lrn(nn_onnx_op *o)
{
    int size = nn_onnx_int(o, "size", 0);
    NN_ONNX_REQUIRE(o, size > 0, "its size is %d", size);
    o->params.axis = nn_onnx_stored_axis(o, 1);
    o->params.alpha = nn_onnx_float(o, "alpha", 1e-4F) / (float)size;
    o->params.beta = nn_onnx_float(o, "beta", 0.75F);
    o->params.reduce = (nn_reduce_params){
        .before = (size - 1) / 2, .after = size / 2, .bias = nn_onnx_float(o, "bias", 1)};
    return NN_OK;
}

const nn_onnx_row nn_onnx_normalization_rows[] = {
    {"GroupNormalization", NULL, lower_group_normalization},
    {"InstanceNormalization", &nn_op_instance_normalization, lower_instance_normalization,
     NN_ONNX_OWN_LAYOUT | NN_ONNX_IMAGES},
    {"LRN", &nn_op_local_response_normalization, lower_lrn, NN_ONNX_MAPS_AXES},
    {"LayerNormalization", &nn_op_layer_normalization, lower_layer_normalization},
    {"LpNormalization", &nn_op_l2_normalization, lower_lp_normalization, NN_ONNX_MAPS_AXES},
    {"MeanVarianceNormalization", NULL, lower_mean_variance_normalization},
    {"RMSNormalization", &nn_op_rms_normalization, lower_layer_normalization},
    {"SimplifiedLayerNormalization", &nn_op_rms_normalization, lower_layer_normalization},
    {"com.microsoft:SkipLayerNormalization", &nn_op_layer_normalization, lower_skip_normalization},
    {"com.microsoft:SkipSimplifiedLayerNormalization", &nn_op_rms_normalization,
     lower_skip_normalization},
    {0},
};
