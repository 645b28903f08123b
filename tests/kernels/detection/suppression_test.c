#include "tests/harness.h"

#include <math.h>

/* A and B have an IoU of 1/2, and C touches neither. */
#define BOX_A 0, 0, 4, 2
#define BOX_B 0, 0, 2, 2
#define BOX_C 8, 8, 9, 9
#define NO_BOX 0, 0, 0, 0
#define EMPTY(type, ...) filled(type, SHAPE(__VA_ARGS__), 0)

static nn_case three_boxes(const nn_op *op, double iou)
{
    return (nn_case){op, .in = {F32(SHAPE(3, 4), 2, 2, 0, 0, BOX_C, BOX_A), F32(SHAPE(3), 3, 2, 4),
                                I32(SCALAR, 3), F32(SCALAR, iou), F32(SCALAR, 0.5)}};
}

Test(non_max_suppression, removes_from_the_threshold_on)
{
    nn_case c = three_boxes(&nn_op_non_max_suppression_v4, 0.5);
    expect_in_every_type(c, INTS(2, 1, 0), I32(SCALAR, 2));
    c.in[3] = F32(SCALAR, 0.75);
    expect_output(c, "litert", INTS(2, 0, 1), I32(SCALAR, 3));
    c.in[4] = F32(SCALAR, 2);
    expect_output(c, "litert", INTS(2, 0, 0), I32(SCALAR, 2));
    c.in[1] = F32(SHAPE(3), 3, NAN, 3);
    expect_output(c, "litert", INTS(0, 2, 0), I32(SCALAR, 2));
    c.in[2] = I32(SCALAR, -1);
    expect_error_with(c, "the limit is -1 boxes", INTS(0), INTS(0));
}

Test(non_max_suppression, soft_suppression_can_change_the_order)
{
    nn_case c = three_boxes(&nn_op_non_max_suppression_v5, 0.75);
    c.in[5] = F32(SCALAR, 0.25);
    expect_in_every_type(c, INTS(2, 1, 0), F32(SHAPE(3), 4, 2, 3 * exp(-0.5)), I32(SCALAR, 3));
    c.in[5] = F32(SCALAR, -1);
    expect_error_with(c, "sigma is -1", INTS(0), F32(SCALAR, 0), INTS(0));
}

static nn_case two_classes(nn_decay decay)
{
    return (nn_case){
        &nn_op_box_with_nms_limit,
        {.detection = {1, 0.5F, -1, .decay = decay, .sigma = 0.25F,
                       .decayed_score_threshold = 0.5F}},
        {F32(SHAPE(3, 3), 9, 2, 5, 9, 3, 1, 9, 0, 4),
         F32(SHAPE(3, 12), NO_BOX, BOX_A, BOX_C, NO_BOX, BOX_B, BOX_C, NO_BOX, BOX_A, BOX_A),
         INTS(0, 0, 3)}};
}

Test(box_with_nms_limit, goes_by_image_then_class_then_score)
{
    nn_case c = two_classes(NN_DECAY_TO_ZERO);
    expect_in_every_type(c, F32(SHAPE(3), 3, 5, 4), F32(SHAPE(3, 4), BOX_B, BOX_C, BOX_A),
                         INTS(1, 2, 2), INTS(0, 0, 3));
    c.params.detection.max_boxes = 1;
    expect_output(c, "litert", F32(SHAPE(2), 5, 4), F32(SHAPE(2, 4), BOX_C, BOX_A), INTS(2, 2),
                  INTS(0, 3));
}

Test(box_with_nms_limit, soft_kernels_lower_the_scores)
{
    nn_tensor boxes = F32(SHAPE(4, 4), BOX_B, BOX_A, BOX_C, BOX_A);
    expect_output(two_classes(NN_DECAY_LINEAR), "litert", F32(SHAPE(4), 3, 1, 5, 4), boxes,
                  INTS(1, 1, 2, 2), INTS(0, 0, 0, 3));
    expect_near(two_classes(NN_DECAY_GAUSSIAN), "litert", 1e-6, F32(SHAPE(4), 3, 2 * exp(-1), 5, 4),
                boxes, INTS(1, 1, 2, 2), INTS(0, 0, 0, 3));
}

Test(box_with_nms_limit, may_keep_nothing)
{
    nn_case c = two_classes(NN_DECAY_TO_ZERO);
    c.params.detection.score_threshold = 5;
    expect_output(c, "litert", EMPTY(NN_F32, 0), EMPTY(NN_F32, 0, 4), EMPTY(NN_I32, 0),
                  EMPTY(NN_I32, 0));
}

Test(box_with_nms_limit, refuses_a_backward_box)
{
    nn_case c = two_classes(NN_DECAY_TO_ZERO);
    ((float *)c.in[1].data)[5] = 3;
    expect_error_with(c, "box 1 runs backward in y, from 3 to 2", c.in[0], c.in[0], INTS(0),
                      INTS(0));
}

Test(generate_proposals, shifts_clips_filters_and_suppresses)
{
    /* The anchor lands at x = 0, 1, 2 and 3. The third moves down by 4, and the last out of sight.
     */
    nn_case c = {
        &nn_op_generate_proposals,
        {.detection = {.iou_threshold = 0.5F, .max_boxes = -1, .stride = {1, 7}, .min_size = 1}},
        {F32(SHAPE(1, 1, 4, 1), 2, 3, 1, 4),
         F32(SHAPE(1, 1, 4, 4), NO_BOX, NO_BOX, 0, 2, 0, 0, 2, 0, 0, 0), F32(SHAPE(1, 4), BOX_A),
         F32(SHAPE(1, 2), 8, 5.5)}};
    expect_in_every_type(c, F32(SHAPE(2), 3, 1), F32(SHAPE(2, 4), 1, 0, 5, 2, 2, 4, 5.5, 6),
                         INTS(0, 0));
    c.params.detection.max_candidates = 3;
    expect_output(c, "litert", F32(SHAPE(1), 3), F32(SHAPE(1, 4), 1, 0, 5, 2), INTS(0));
    c.params.detection.max_boxes = 0;
    expect_output(c, "litert", EMPTY(NN_F32, 0), EMPTY(NN_F32, 0, 4), EMPTY(NN_I32, 0));
}

/* The anchors decode to A, B and C. */
static nn_case ssd(void)
{
    return (nn_case){&nn_op_detection_postprocessing,
                     {.detection = {1, 0.5F, 3, .centre_scale = {4, 2}, .size_scale = {1, 1},
                                    .classes_per_box = 1, .boxes_per_class = 3}},
                     {F32(SHAPE(1, 3, 3), 9, 4, 0, 9, 3, 2, 9, 0.5, 1),
                      F32(SHAPE(1, 3, 4), NO_BOX, NO_BOX, 1, 4, 0, 0),
                      F32(SHAPE(3, 4), 2, 1, 4, 2, 1, 1, 2, 2, 8, 7.5, 1, 1)}};
}

Test(detection_postprocessing, suppresses_among_anchors_or_in_each_class)
{
    nn_case c = ssd();
    expect_in_every_type(c, F32(SHAPE(1, 3), 4, 0, 0), F32(SHAPE(1, 3, 4), BOX_A, NO_BOX, NO_BOX),
                         I32(SHAPE(1, 3), 0, 0, 0), INTS(1));
    c.params.detection.each_class = c.params.detection.labels_count_background = true;
    expect_in_every_type(c, F32(SHAPE(1, 3), 4, 2, 0), F32(SHAPE(1, 3, 4), BOX_A, BOX_B, NO_BOX),
                         I32(SHAPE(1, 3), 1, 2, 0), INTS(2));
}

Test(detection_postprocessing, tflite_keeps_what_equals_a_threshold)
{
    nn_case c = ssd();
    c.params.detection.tflite_classes = 2;
    expect_output(c, "litert", F32(SHAPE(1, 3), 4, 3, 1), F32(SHAPE(1, 3, 4), BOX_A, BOX_B, BOX_C),
                  F32(SHAPE(1, 3), 0, 0, 1), F32(SHAPE(1), 3));
    c.params.detection.tflite_classes = 4;
    expect_error_with(c, "there are 3 scores for 4 classes", c.in[0], c.in[0], c.in[0], c.in[0]);
}

Test(detection_postprocessing, nnapi_counts_rows_and_tflite_boxes)
{
    nn_case c = ssd();
    c.params.detection.max_boxes = 1;
    c.params.detection.classes_per_box = 3;
    nn_tensor scores = F32(SHAPE(1, 3), 4, 0, 0), labels = I32(SHAPE(1, 3), 0, 1, 0);
    nn_tensor boxes = F32(SHAPE(1, 3, 4), BOX_A, BOX_A, NO_BOX);
    expect_output(c, "litert", scores, boxes, labels, INTS(2));
    c.params.detection.tflite_classes = 2;
    expect_output(c, "litert", scores, boxes, labels, INTS(1));
}
