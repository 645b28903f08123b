#include "tests/harness.h"

#include <math.h>

Test(softmax, along_any_axis_in_every_type)
{
    double low = 1 / (1 + exp(1));
    nn_case c = {&nn_op_softmax,      {.axis = 0, .beta = 0.5F}, {F32(SHAPE(2, 2), 1, -2, 3, -2)},
                 .out_step = 0x1p-8F, .out_zero = -128,          .out_step16 = 0x1p-15F};
    nn_tensor shares = F32(SHAPE(2, 2), low, 0.5, 1 - low, 0.5);
    expect_in_types(c, nn_op_softmax.types & ~NN_BIT(NN_I16), shares);
    c.slack = 3; /* two tables */
    expect_in_types(c, NN_BIT(NN_I16), shares);

    c = (nn_case){&nn_op_log_softmax, c.params, {c.in[0]}, .out_step = 0x1p-4F, .out_zero = 127};
    expect_in_types(c, nn_op_log_softmax.types & ~NN_BIT(NN_U16),
                    F32(SHAPE(2, 2), log(low), log(0.5), log(1 - low), log(0.5)));
    c.out_zero = 0;
    expect_in_types(c, NN_BIT(NN_U16),
                    F32(SHAPE(2, 2), log(low), log(0.5), log(1 - low), log(0.5)));
}

static nn_tensor flat(nn_type type, size_t length, nn_quant quant, double stored)
{
    nn_tensor t = filled(type, SHAPE(length), stored);
    t.quant = quant;
    return t;
}

/* LiteRT aborts from 512 equal values on, and its sum overflows from 4,096. */
Test(softmax, a_long_flat_row_gets_its_answer)
{
    for (size_t length = 512; length <= 16384; length *= 2) {
        nn_case c = {&nn_op_softmax, {.beta = 1}, {flat(NN_I8, length, QUANT(0.1F, 0), 5)}};
        expect_output(
            c, "litert",
            flat(NN_I16, length, QUANT(0x1p-16F, -32768), 65536.0 / (double)length - 32768));
        c.op = &nn_op_log_softmax;
        expect_output(
            c, "litert",
            flat(NN_I8, length, QUANT(0.0625F, 127), 127 - round(16 * log((double)length))));
    }
}

Test(softmax, an_unusual_output_scale_is_honoured)
{
    nn_case c = {&nn_op_softmax, {.beta = 1}, {U8(SHAPE(4), QUANT(0.1F, 0), 9, 9, 9, 9)}};
    expect_output(c, "litert", U8(SHAPE(4), QUANT(0.01F, 3), 28, 28, 28, 28));
}

Test(softmax, a_masked_input_keeps_the_bound_tight)
{
    const double masks[] = {-1e9, -3e38, -INFINITY};
    for (size_t k = 0; k < NN_LENGTH(masks); k++) {
        nn_case c = {&nn_op_softmax, {.beta = 1}, {F32(SHAPE(3), 100, masks[k], 100)}};
        expect_output(c, "litert", F32(SHAPE(3), 0.5, 0, 0.5));
        cr_expect(shadow_at(c, "litert", 0).error < 1e-5);
        cr_expect(shadow_at(c, "litert", 1).error < 1e-30);
    }
}

Test(softmax, refuses_bad_parameters)
{
    nn_tensor x = F32(SHAPE(2), 1, 2);
    expect_error(((nn_case){&nn_op_softmax, {.beta = INFINITY}, {x}}), "beta is inf");
    expect_error(((nn_case){&nn_op_softmax, {.axis = 1, .beta = 1}, {x}}),
                 "axis 1 is out of range");
}

Test(l2_normalization, zeros_stay_zeros)
{
    nn_case c = {&nn_op_l2_normalization,
                 {.axis = 0},
                 {F32(SHAPE(2, 2), 3, 0, -4, 0)},
                 .out_step = 0x1p-7F,
                 .slack = 0.25};
    expect_in_every_type(c, F32(SHAPE(2, 2), 0.6, 0, -0.8, 0));
}

Test(l2_normalization, epsilon_limits_the_gain)
{
    nn_case c = {&nn_op_l2_normalization, {.epsilon = 10}, {F32(SHAPE(2), 3, -4)}};
    expect_output(c, "litert", F32(SHAPE(2), 0.3, -0.4));
}

Test(local_response_normalization, the_window_is_inclusive_and_cut_at_the_ends)
{
    nn_params params = {.alpha = 2, .beta = 0.5F, .reduce = {.before = 1, .after = 1, .bias = 6}};
    nn_case c = {&nn_op_local_response_normalization,
                 params,
                 {F32(SHAPE(3, 1), 1, 2, -2)},
                 .out_step = 0x1p-7F};
    expect_in_every_type(c, F32(SHAPE(3, 1), 0.25, 2 / sqrt(24), -2 / sqrt(22)));
    c.params.reduce.after = -1;
    expect_error(c, "the radius is negative");
}

Test(instance_normalization, each_channel_has_its_own_moments)
{
    /* Means 2 and 0, variances 1 and 18. */
    nn_tensor x = F32(SHAPE(1, 2, 2, 2), 1, 6, 3, -6, 1, 0, 3, 0);
    nn_case c = {&nn_op_instance_normalization,
                 {.epsilon = 3},
                 {x, F32(SHAPE(2), 4, 1), F32(SCALAR, 0.5)},
                 .keep = 6,
                 .out_step = 0x1p-5F};
    double far = 6 / sqrt(21);
    expect_in_every_type(c, F32(x.shape, -1.5, 0.5 + far, 2.5, 0.5 - far, -1.5, 0.5, 2.5, 0.5));
    c.in[1] = F32(SHAPE(3), 1, 1, 1);
    expect_error(c, "gamma has 3 values for 2 channels");
    c.in[0] = F32(SHAPE(1, 1), 1);
    expect_error(c, "rank 2, not 3 or more");
}
