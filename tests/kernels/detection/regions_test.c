#include "tests/harness.h"

#include <math.h>

Test(axis_aligned_bbox_transform, moves_grows_and_clips)
{
    nn_case c = {&nn_op_axis_aligned_bbox_transform,
                 .in = {F32(SHAPE(1, 8), 0.5, -1, 0, 0, 0, 0, 1, 0), F32(SHAPE(1, 4), 2, 1, 4, 5),
                        INTS(1), F32(SHAPE(2, 2), 1, 1, 4.5, 20)}};
    expect_in_every_type(c, F32(SHAPE(1, 8), 3, 0, 5, 1, 3 - exp(1), 1, 3 + exp(1), 4.5));
    c.in[2] = INTS(2);
    expect_error(c, "box 0 is in image 2, but there are 2 images");
    c.in[2] = INTS(0, 0);
    expect_error(c, "the image numbers have shape [2], not [1]");
}

/* In image 1, the cell at (x, y) holds x + 4 y. */
static nn_case ramp(const nn_op *op, nn_tensor box)
{
    return (nn_case){
        op,
        {.detection = {.stride = {2, 4}, .bins = {2, 1}}},
        {F32(SHAPE(2, 2, 4, 1), 9, 9, 9, 9, 9, 9, 9, 9, 0, 1, 2, 3, 4, 5, 6, 7), box, INTS(1)}};
}

Test(roi_align, averages_bilinear_samples)
{
    nn_case c = ramp(&nn_op_roi_align, F32(SHAPE(1, 4), 1, 0, 5, 4));
    expect_in_every_type(c, F32(SHAPE(1, 1, 2, 1), 1 + 2, 2 + 2));
}

Test(roi_align, samples_stop_at_the_last_cell)
{
    nn_case c = ramp(&nn_op_roi_align, F32(SHAPE(1, 4), 0, 0, 8, 4));
    expect_output(c, "litert", F32(SHAPE(1, 1, 2, 1), 1 + 2, (2.5 + 3) / 2 + 2));
    c.params.detection.samples[0] = 1;
    expect_output(c, "litert", F32(SHAPE(1, 1, 2, 1), 1 + 2, 3 + 2));
}

Test(roi_align, takes_no_boxes_but_no_bad_ones)
{
    nn_case c = ramp(&nn_op_roi_align, F32(SHAPE(1, 4), 0, 0, 9, 4));
    expect_error(c, "box 0 spans cells 0 to 4.5 in x, but the input has 4");
    c.in[1] = F32(SHAPE(1, 4), 0, NAN, 1, 1);
    expect_error(c, "runs backward in y");
    c.in[1] = filled(NN_F32, SHAPE(0, 4), 0);
    c.in[2] = filled(NN_I32, SHAPE(0), 0);
    expect_output(c, "litert", filled(NN_F32, SHAPE(0, 1, 2, 1), 0));
    c.params.detection.samples[1] = 1025;
    expect_error(c, "the limit is 1024");
}

Test(roi_pooling, rounds_the_corners_and_includes_both)
{
    nn_case c = ramp(&nn_op_roi_pooling, F32(SHAPE(1, 4), 0, 0, 3, 1)); /* cells 0 to 2 of row 0 */
    expect_in_every_type(c, F32(SHAPE(1, 1, 2, 1), 1, 2));
    c.in[1] = F32(SHAPE(1, 4), 6, 0, 8, 4); /* the second bin is past the edge */
    expect_in_every_type(c, F32(SHAPE(1, 1, 2, 1), 7, 0));
}

Test(heatmap_max_keypoint, finds_the_peak_of_a_paraboloid)
{
    /* 8.25 - 4 (x - 1.25)^2 - (y - 1)^2 */
    nn_case c = {
        &nn_op_heatmap_max_keypoint,
        .in = {F32(SHAPE(1, 3, 3, 1), 1, 7, 5, 2, 8, 6, 1, 7, 5), F32(SHAPE(1, 4), 1, 2, 7, 5)}};
    expect_in_every_type(c, F32(SHAPE(1, 1), 8.25), F32(SHAPE(1, 1, 2), 1 + 2 * 1.75, 2 + 1.5));
}

Test(heatmap_max_keypoint, a_flat_map_or_a_corner_is_not_refined)
{
    nn_case c = {&nn_op_heatmap_max_keypoint, .in = {F32(SHAPE(1, 2, 2, 2), 3, 0, 3, 1, 3, 2, 3, 5),
                                                     F32(SHAPE(1, 4), 0, 0, 4, 8)}};
    expect_output(c, "litert", F32(SHAPE(1, 2), 3, 5), F32(SHAPE(1, 2, 2), 1, 2, 3, 6));
    c.in[0] = F32(SHAPE(1, 1, 1, 1), 1);
    expect_error_with(c, "must be square with a side of 2 or more", c.in[0], c.in[0]);
}
