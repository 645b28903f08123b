#include "tests/harness.h"

static nn_case resampled(nn_resample_params params, nn_tensor x, int size)
{
    return (nn_case){&nn_op_resample, {.spatial.resample = params}, {x, OMITTED, INTS(size)}};
}

#define RAMP F32(SHAPE(4), 0, 4, 8, 12)

Test(resample, blends_along_each_axis)
{
    nn_case c = {&nn_op_resample,
                 {.spatial.resample = {NN_SAMPLE_LINEAR}},
                 {F32(SHAPE(2, 2), 0, 4, 8, 12), OMITTED, INTS(1, 4)}};
    expect_in_every_type(c, F32(SHAPE(1, 4), 4, 5, 7, 8));
}

Test(resample, places_outputs_on_each_grid)
{
    nn_resample_params p = {NN_SAMPLE_LINEAR, .grid = NN_GRID_ALIGN_CORNERS};
    expect_output(resampled(p, RAMP, 3), "onnx", F32(SHAPE(3), 0, 6, 12));
    p.grid = NN_GRID_ASYMMETRIC;
    expect_output(resampled(p, RAMP, 2), "onnx", F32(SHAPE(2), 0, 8));
    p.grid = NN_GRID_PYTORCH_HALF_PIXEL;
    expect_output(resampled(p, RAMP, 1), "onnx", F32(SHAPE(1), 0));

    p = (nn_resample_params){NN_SAMPLE_LINEAR, .grid = NN_GRID_REGION, .outside_value = 7};
    nn_case c = resampled(p, RAMP, 3);
    expect_error(c, "its region has 0 values");
    c.in[3] = F32(SHAPE(2), 0.5, 1.5);
    expect_output(c, "onnx", F32(SHAPE(3), 6, 12, 7));
}

Test(resample, breaks_ties_as_told)
{
    expect_output(resampled((nn_resample_params){0}, RAMP, 2), "onnx", F32(SHAPE(2), 0, 8));
    expect_output(resampled((nn_resample_params){.pick = NN_PICK_HALF_UP}, RAMP, 2), "onnx",
                  F32(SHAPE(2), 4, 12));
}

/* Midway, the cubic's weights are -3/32, 19/32, 19/32, -3/32, and the wide triangle's 1, 3, 3, 1.
 */
Test(resample, has_cubic_and_antialiasing_filters)
{
    nn_tensor x = F32(SHAPE(4), 0, 32, 0, 64);
    expect_output(resampled((nn_resample_params){NN_SAMPLE_CUBIC, .cubic_a = -0.75F}, x, 1), "onnx",
                  F32(SHAPE(1), 13));
    expect_output(resampled((nn_resample_params){NN_SAMPLE_LINEAR, .antialiases = true}, x, 2),
                  "onnx", F32(SHAPE(2), 12, 36));
    expect_error(resampled((nn_resample_params){0}, x, -1), "cannot be resized");
}
