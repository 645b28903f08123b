/* What ends a model: picking boxes, drawing samples, and losses. */
#include "interp/onnx/general/general.h"

#include <string.h>

static nn_status lower_non_max_suppression(nn_onnx_op *o)
{
    o->params.detection.centred = nn_onnx_flag(o, "center_point_box", false);
    nn_onnx_parameter(o, nn_onnx_input(o, 3));
    nn_onnx_parameter(o, nn_onnx_input(o, 4));
    int picks = nn_onnx_emit_as(o, NN_I64, o->op, &o->params, o->in);
    return nn_onnx_return(o, 0, nn_onnx_set_rank(o, picks, 2));
}

static nn_status lower_roi_align(nn_onnx_op *o)
{
    int samples = nn_onnx_int(o, "sampling_ratio", 0);
    o->params.detection = (nn_detection_params){
        .bins = {nn_onnx_int(o, "output_width", 1), nn_onnx_int(o, "output_height", 1)},
        .samples = {samples, samples},
        .box_scale = nn_onnx_float(o, "spatial_scale", 1),
        .half_pixel = o->opset >= 16 && nn_onnx_choice(o, "coordinate_transformation_mode",
                                                       "half_pixel|output_half_pixel") == 0,
        .takes_largest = nn_onnx_choice(o, "mode", "avg|max"),
    };
    nn_onnx_set_inputs(o, NN_IDS(nn_onnx_channels_last(o, nn_onnx_required(o, 0), 4),
                                 nn_onnx_required(o, 1),
                                 nn_onnx_cast(o, nn_onnx_required(o, 2), NN_I32)));
    o->channels_last = true;
    return NN_OK;
}

/* Each row of the boxes starts with its image's number. */
static nn_status lower_roi_pool(nn_onnx_op *o)
{
    int bins[2] = {0}, rows = nn_onnx_required(o, 1);
    NN_ONNX_REQUIRE(o, nn_onnx_ints(o, "pooled_shape", bins, 2) == 2,
                    "its pooled_shape needs two sizes");
    o->params.detection = (nn_detection_params){.bins = {bins[1], bins[0]},
                                                .box_scale = nn_onnx_float(o, "spatial_scale", 1)};
    int boxes = NN_ONNX_ALONG(o, gather, 1, rows, NN_ONNX_LIST(o, 1, 2, 3, 4));
    int numbers = NN_ONNX_ALONG(o, gather, 1, rows, nn_onnx_scalar(o, NN_I64, 0));
    nn_onnx_set_inputs(o, NN_IDS(nn_onnx_channels_last(o, nn_onnx_required(o, 0), 4), boxes,
                                 nn_onnx_cast(o, numbers, NN_I32)));
    o->channels_last = true;
    return NN_OK;
}

/* ONNX leaves the generator open. Without a seed, nnref uses 0. */
static nn_status lower_multinomial(nn_onnx_op *o)
{
    float seed = nn_onnx_float(o, "seed", 0);
    int32_t seeds[2] = {0, 1};
    memcpy(seeds, &seed, sizeof seed);
    int count = nn_onnx_scalar(o, NN_I32, nn_onnx_int(o, "sample_size", 1));
    int key = nn_onnx_constant(o, (nn_tensor){NN_I32, NN_SHAPE(2), .data = seeds});
    o->result = (nn_tensor){nn_onnx_type_attribute(o, "dtype", NN_I32)};
    nn_onnx_set_inputs(o, NN_IDS(nn_onnx_required(o, 0), count, key));
    return NN_OK;
}

static int total_of(nn_onnx_op *o, int id)
{
    return nn_onnx_reduce(o, &nn_op_reduce_sum, id, NN_OMITTED, false);
}

/* The weighted negative of each target class's log-probability, and then their mean or sum. */
static nn_status return_loss(nn_onnx_op *o, int logs)
{
    enum { MEAN, SUM, NONE };
    int targets = nn_onnx_cast(o, nn_onnx_required(o, 1), NN_I64), axis = NN_ONNX_LIST(o, 1);
    int counts =
        nn_onnx_has(o, "ignore_index")
            ? NN_ONNX_TEST(o, not_equal, targets, nn_onnx_attribute_value(o, "ignore_index"))
            : NN_ONNX_TEST(o, equal, targets, targets);
    int classes = nn_onnx_where(o, counts, targets, nn_onnx_number(o, targets, 0));
    int picked =
        NN_ONNX_ALONG(o, gather_elements, 1, logs, NN_ONNX_EMIT(o, expand_dims, classes, axis));
    int weights = nn_onnx_input(o, 2) == NN_OMITTED
                      ? nn_onnx_number(o, logs, 1)
                      : NN_ONNX_EMIT(o, gather, nn_onnx_widened(o, nn_onnx_input(o, 2)), classes);
    int zero = nn_onnx_number(o, logs, 0), loss = NN_ONNX_EMIT(o, squeeze, picked, axis);
    loss =
        nn_onnx_where(o, counts, NN_ONNX_EMIT(o, mul, NN_ONNX_EMIT(o, neg, loss), weights), zero);

    int reduction = nn_onnx_choice(o, "reduction", "mean|sum|none");
    if (reduction != NONE)
        loss = total_of(o, loss);
    if (reduction == MEAN)
        loss = NN_ONNX_EMIT(o, div, loss, total_of(o, nn_onnx_where(o, counts, weights, zero)));
    return nn_onnx_return_narrowed(o, loss);
}

static nn_status lower_likelihood_loss(nn_onnx_op *o)
{
    return return_loss(o, nn_onnx_widened(o, nn_onnx_required(o, 0)));
}

static nn_status lower_cross_entropy_loss(nn_onnx_op *o)
{
    nn_params params = {.axis = 1, .beta = 1, .reduce.keeps_small_logs = true};
    int logs = nn_onnx_emit(o, &nn_op_log_softmax, &params, NN_IDS(nn_onnx_required(o, 0)));
    nn_onnx_return(o, 1, logs);
    return return_loss(o, nn_onnx_widened(o, logs));
}

const nn_onnx_row nn_onnx_head_rows[] = {
    {"MaxRoiPool", &nn_op_roi_pooling, lower_roi_pool, NN_ONNX_OWN_LAYOUT | NN_ONNX_IMAGES},
    {"Multinomial", &nn_op_random_multinomial, lower_multinomial},
    {"NegativeLogLikelihoodLoss", NULL, lower_likelihood_loss},
    {"NonMaxSuppression", &nn_op_non_max_suppression_by_class, lower_non_max_suppression},
    {"RoiAlign", &nn_op_roi_align, lower_roi_align, NN_ONNX_OWN_LAYOUT | NN_ONNX_IMAGES},
    {"SoftmaxCrossEntropyLoss", NULL, lower_cross_entropy_loss},
    {0},
};
