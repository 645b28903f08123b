#include "tests/harness.h"

/* The first two boxes have an IoU of exactly 0.5. */
Test(non_max_suppression_by_class, an_overlap_must_exceed_the_threshold)
{
    nn_case c = {&nn_op_non_max_suppression_by_class,
                 .in = {F32(SHAPE(1, 3, 4), 0, 0, 2, 2, 2, 1, 0, 0, 5, 5, 6, 6),
                        F32(SHAPE(1, 2, 3), 3, 2, 1, 0, 4, 0), INTS(2), F32(SCALAR, 0.5),
                        F32(SCALAR, 0)}};
    expect_in_every_type(c, I64(SHAPE(3, 3), 0, 0, 0, 0, 0, 1, 0, 1, 1));
    c.in[3] = F32(SCALAR, 0.25);
    expect_in_every_type(c, I64(SHAPE(3, 3), 0, 0, 0, 0, 0, 2, 0, 1, 1));
}

/* The samples lie at x = -2.5, -0.5 and 1.5, between the two rows. */
Test(roi_align, a_scaled_box_may_reach_outside)
{
    nn_case c = {
        &nn_op_roi_align,
        .params.detection = {.bins = {3, 1},
                             .samples = {1, 1},
                             .box_scale = 0.5F,
                             .half_pixel = true},
        .in = {F32(SHAPE(1, 2, 2, 1), 1, 2, 3, 4), F32(SHAPE(1, 4), -6, 0, 6, 4), INTS(0)}};
    expect_in_every_type(c, F32(SHAPE(1, 1, 3, 1), 0, 2, 3));
}
