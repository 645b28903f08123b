#include "tests/harness.h"

#include <math.h>

Test(resize_bilinear, each_mode_in_every_type)
{
    nn_case c = {&nn_op_resize_bilinear, .in = {F32(SHAPE(1, 1, 2, 1), 0, 12), INTS(1, 4)}};
    expect_in_every_type(c, F32(SHAPE(1, 1, 4, 1), 0, 6, 12, 12));
    c.params.spatial.resize_mode = NN_RESIZE_HALF_PIXEL;
    expect_in_every_type(c, F32(SHAPE(1, 1, 4, 1), 0, 3, 9, 12));

    c.params.spatial.resize_mode = NN_RESIZE_ALIGN_CORNERS;
    c.in[0] = F32(SHAPE(1, 2, 2, 1), 0, 2, 4, 10);
    c.in[1] = INTS(3, 3);
    expect_in_every_type(c, F32(SHAPE(1, 3, 3, 1), 0, 1, 2, 2, 4, 6, 4, 7, 10));
}

Test(resize_bilinear, dialects_break_ties_their_own_way)
{
    nn_case c = {&nn_op_resize_bilinear, .params.spatial.resize_mode = NN_RESIZE_ALIGN_CORNERS,
                 .in = {I8(SHAPE(1, 1, 2, 1), QUANT(1, 0), -1, -2), INTS(1, 3)}};
    expect_output(c, "litert", I8(SHAPE(1, 1, 3, 1), QUANT(1, 0), -1, -2, -2));
    expect_output(c, "xnnpack", I8(SHAPE(1, 1, 3, 1), QUANT(1, 0), -1, -1, -2));
}

Test(resize_bilinear, the_ten_bit_step_drifts)
{
    /* The step is 341/1024 for 1/3. */
    nn_case c = {&nn_op_resize_bilinear, .params.spatial.resize_mode = NN_RESIZE_ALIGN_CORNERS,
                 .in = {I16(SHAPE(1, 1, 2, 1), QUANT(1, 0), 0, 3072), INTS(1, 4)}};
    expect_output(c, "litert", I16(SHAPE(1, 1, 4, 1), QUANT(1, 0), 0, 1023, 2046, 3069));
}

Test(resize_bilinear, the_drift_stops_at_the_last_cell)
{
    /* A step of 1/600 rounds to 2/1024, which passes the only cell at output 512. */
    nn_case c = {&nn_op_resize_bilinear,
                 .in = {I8(SHAPE(1, 1, 1, 1), QUANT(1, 0), 7), INTS(1, 600)}};
    nn_tensor sevens = filled(NN_I8, SHAPE(1, 1, 600, 1), 7);
    sevens.quant = QUANT(1, 0);
    expect_output(c, "litert", sevens);
}

Test(resize_bilinear, shadow_allows_for_a_position_that_slips_to_a_neighbour)
{
    nn_case c = {&nn_op_resize_bilinear, .in = {F32(SHAPE(1, 1, 3, 1), 0, 0, 1000), INTS(1, 9)}};
    nn_real truth = shadow_at(c, "litert", 3);
    cr_expect(truth.value == 0);
    cr_expect(truth.error > ldexp(1000, -23) && truth.error < 0.01, "%g", truth.error);
}

Test(resize_bilinear, refuses_bad_sizes)
{
    nn_case c = {&nn_op_resize_bilinear, .in = {F32(SHAPE(1, 1, 1, 1), 1), INTS(0, 2)}};
    expect_error(c, "1 x 1 pixels cannot be resized to 0 x 2");
    c.in[1] = INTS(2);
    expect_error(c, "the new size has 1 values, not 2");
    c.in[1] = OMITTED;
    expect_error(c, "the new size is missing");
    c.params.spatial = (nn_spatial_params){.has_factors = true, .row_factor = NAN};
    expect_error(c, "cannot be resized");
    c.params.spatial.resize_mode = NN_RESIZE_BOTH;
    expect_error(c, "are both set");
}

Test(resize_nearest_neighbor, each_mode_in_every_type)
{
    nn_case c = {&nn_op_resize_nearest_neighbor,
                 .in = {F32(SHAPE(1, 1, 5, 1), 1, 2, 3, 4, 5), INTS(1, 2)}};
    expect_in_every_type(c, F32(SHAPE(1, 1, 2, 1), 1, 3));
    c.params.spatial.resize_mode = NN_RESIZE_HALF_PIXEL;
    expect_in_every_type(c, F32(SHAPE(1, 1, 2, 1), 2, 4));
    c.params.spatial.resize_mode = NN_RESIZE_ALIGN_CORNERS;
    expect_in_every_type(c, F32(SHAPE(1, 1, 2, 1), 1, 5));
}

Test(resize_nearest_neighbor, factors_round_the_size_down)
{
    nn_case c = {&nn_op_resize_nearest_neighbor,
                 .params.spatial = {.has_factors = true, .row_factor = 2.9F, .column_factor = 0.9F},
                 .in = {F32(SHAPE(1, 1, 2, 2), 1, 2, 3, 4)}};
    expect_output(c, "litert", F32(SHAPE(1, 2, 1, 2), 1, 2, 1, 2));
}

Test(resize_nearest_neighbor, optimized_kernel_steps_in_fixed_point)
{
    /* 41 * (2 / 82) is just below 1 in float32. */
    double values[82];
    for (size_t i = 0; i < NN_LENGTH(values); i++)
        values[i] = i > 41;
    nn_case c = {&nn_op_resize_nearest_neighbor,
                 .in = {I8(SHAPE(1, 1, 2, 1), QUANT(1, 0), 0, 1), INTS(1, 82)}};
    expect_output(c, "litert", tensor_of(NN_I8, SHAPE(1, 1, 82, 1), QUANT(1, 0), values, 82));
    values[41] = 1;
    expect_output(c, "litert-optimized",
                  tensor_of(NN_I8, SHAPE(1, 1, 82, 1), QUANT(1, 0), values, 82));
}
