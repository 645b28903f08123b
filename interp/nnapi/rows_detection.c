/* NNAPI operations that lower to kernels/detection. Their operands give height before width. */
#include "interp/nnapi/rows.h"
#include "kernels/detection/corners.h"

static nn_status decode_bbox_transform(nn_nnapi_op *t)
{
    return nn_nnapi_pick(t, NN_IDS(1, 0, 2, 3));
}

static nn_status decode_box_with_nms_limit(nn_nnapi_op *t)
{
    enum { SCORE_THRESHOLD = 3, LIMIT, KERNEL, IOU_THRESHOLD, SIGMA, DECAYED_THRESHOLD };
    static const nn_decay decays[] = {NN_DECAY_TO_ZERO, NN_DECAY_LINEAR, NN_DECAY_GAUSSIAN};
    nn_detection_params *params = &t->params.detection;
    int kernel = nn_nnapi_int(t, KERNEL);
    NN_REQUIRE(t, kernel >= 0 && kernel < (int)NN_LENGTH(decays), "unknown NMS kernel %d", kernel);
    params->decay = decays[kernel];
    params->score_threshold = nn_nnapi_float(t, SCORE_THRESHOLD);
    params->max_boxes = nn_nnapi_int(t, LIMIT);
    params->iou_threshold = nn_nnapi_float(t, IOU_THRESHOLD);
    params->sigma = nn_nnapi_float(t, SIGMA);
    params->decayed_score_threshold = nn_nnapi_float(t, DECAYED_THRESHOLD);
    return NN_OK;
}

static void read_floats(nn_nnapi_op *t, size_t k, float *pair)
{
    pair[NN_Y] = nn_nnapi_float(t, k);
    pair[NN_X] = nn_nnapi_float(t, k + 1);
}

static void read_ints(nn_nnapi_op *t, size_t k, int *pair)
{
    pair[NN_Y] = nn_nnapi_int(t, k);
    pair[NN_X] = nn_nnapi_int(t, k + 1);
}

static nn_status decode_generate_proposals(nn_nnapi_op *t)
{
    enum { STRIDES = 4, MAX_CANDIDATES = 6, MAX_BOXES, IOU_THRESHOLD, MIN_SIZE, LAYOUT };
    nn_detection_params *params = &t->params.detection;
    read_floats(t, STRIDES, params->stride);
    params->max_candidates = nn_nnapi_int(t, MAX_CANDIDATES);
    params->max_boxes = nn_nnapi_int(t, MAX_BOXES);
    params->iou_threshold = nn_nnapi_float(t, IOU_THRESHOLD);
    params->min_size = nn_nnapi_float(t, MIN_SIZE);
    t->nchw_in = nn_nnapi_bool(t, LAYOUT) ? NN_BIT(0) | NN_BIT(1) : 0;
    return NN_OK;
}

static nn_status decode_postprocessing(nn_nnapi_op *t)
{
    enum {
        CENTRE_SCALES = 3,
        SIZE_SCALES = 5,
        EACH_CLASS = 7,
        MAX_BOXES,
        CLASSES_PER_BOX,
        BOXES_PER_CLASS,
        SCORE_THRESHOLD,
        IOU_THRESHOLD,
        BACKGROUND_IN_LABEL,
    };
    nn_detection_params *params = &t->params.detection;
    read_floats(t, CENTRE_SCALES, params->centre_scale);
    read_floats(t, SIZE_SCALES, params->size_scale);
    params->each_class = nn_nnapi_bool(t, EACH_CLASS);
    params->max_boxes = nn_nnapi_int(t, MAX_BOXES);
    params->classes_per_box = nn_nnapi_int(t, CLASSES_PER_BOX);
    params->boxes_per_class = nn_nnapi_int(t, BOXES_PER_CLASS);
    params->score_threshold = nn_nnapi_float(t, SCORE_THRESHOLD);
    params->iou_threshold = nn_nnapi_float(t, IOU_THRESHOLD);
    params->labels_count_background = nn_nnapi_bool(t, BACKGROUND_IN_LABEL);
    NN_REQUIRE(t, params->max_boxes > 0, "the limit is %d detections", params->max_boxes);
    return NN_OK;
}

static nn_status decode_heatmap(nn_nnapi_op *t)
{
    enum { LAYOUT = 2 };
    t->nchw_in = nn_nnapi_bool(t, LAYOUT) ? NN_BIT(0) : 0;
    return NN_OK;
}

static nn_status decode_roi(nn_nnapi_op *t)
{
    enum { BINS = 3, STRIDES = 5, SAMPLES = 7 };
    read_ints(t, BINS, t->params.detection.bins);
    read_floats(t, STRIDES, t->params.detection.stride);
    if (t->op == &nn_op_roi_align)
        read_ints(t, SAMPLES, t->params.detection.samples);
    nn_nnapi_layout(t, t->operands.count - 1);
    return NN_OK;
}

const nn_nnapi_row nn_nnapi_detection_rows[] = {
    {"AXIS_ALIGNED_BBOX_TRANSFORM", &nn_op_axis_aligned_bbox_transform, decode_bbox_transform},
    {"BOX_WITH_NMS_LIMIT", &nn_op_box_with_nms_limit, decode_box_with_nms_limit},
    {"DETECTION_POSTPROCESSING", &nn_op_detection_postprocessing, decode_postprocessing},
    {"GENERATE_PROPOSALS", &nn_op_generate_proposals, decode_generate_proposals},
    {"HEATMAP_MAX_KEYPOINT", &nn_op_heatmap_max_keypoint, decode_heatmap},
    {"ROI_ALIGN", &nn_op_roi_align, decode_roi},
    {"ROI_POOLING", &nn_op_roi_pooling, decode_roi},
    {0},
};
