/* Operand formats, block sums and the other ways in which a profile changes float layers. */
#include "tests/harness.h"

#include <math.h>
#include <string.h>

static nn_profile *with_operands(const char *base, const char *operands)
{
    nn_profile *profile = test_profile(base);
    cr_assert(nn_parse_operands(operands, &profile->matrix.operands));
    return profile;
}

static nn_case dot(nn_tensor x, nn_tensor w)
{
    x.shape = w.shape = SHAPE(1, nn_count(&x));
    return (nn_case){&nn_op_fully_connected, .in = {x, w}};
}

#define ROW(...) F32(SHAPE(NN_LENGTH(((const double[]){__VA_ARGS__}))), __VA_ARGS__)
#define expect_sum(c, profile, value) expect_under(c, profile, 0, OUTPUTS(F32(SHAPE(1, 1), value)))

static nn_real shadow_under(nn_case c, const nn_profile *profile)
{
    nn_error error;
    nn_tensor y = filled(NN_F32, SHAPE(1), 0);
    assert_ok(&error, play_case(&c, &(nn_method){profile, .goal = NN_SHADOWS}, &y, 1, &error));
    return nn_real_at(&y, 0);
}

Test(engine, both_sides_are_rounded_and_the_bias_and_result_are_not)
{
    nn_case c = dot(ROW(1 + 0x3p-12), ROW(1 + 0x1p-12));
    c.in[2] = ROW(0x1p-20);
    expect_sum(c, with_operands("litert", "tf32"), 1 + 0x1p-10 + 0x1p-20);
    nn_real shadow = shadow_under(c, with_operands("litert", "tf32"));
    cr_expect(shadow.value == 1 + 0x1p-10 + 0x1p-20 && shadow.error < 0x1p-21);

    nn_profile *spared = with_operands("litert", "bf16");
    spared->matrix.except = NN_BIT(NN_FAMILY_FULLY_CONNECTED);
    expect_sum(dot(ROW(1 + 0x1p-12), ROW(1)), spared, 1 + 0x1p-12);
}

Test(engine, a_bound_that_spans_a_tie_covers_both_roundings)
{
    nn_real near_tie = {1 + 0x1p-8 - 0x1p-20, 0x1p-19}, far = {1 + 0x1p-9, 0x1p-19};
    nn_case c = dot((nn_tensor){NN_SHADOW, SHAPE(1), .data = &near_tie}, ROW(1));
    nn_profile *profile = with_operands("litert", "bf16");
    nn_real y = shadow_under(c, profile);
    cr_expect(y.value == 1 && y.error >= 0x1p-7 && y.error < 0x1.1p-7);
    c.in[0].data = &far;
    cr_expect(shadow_under(c, profile).error < 0x1p-21);
}

Test(engine, fp8_operands_overflow_unless_they_saturate)
{
    nn_profile *profile = with_operands("litert", "e4m3");
    expect_sum(dot(ROW(300), ROW(1)), profile, 288);
    expect_sum(dot(ROW(500), ROW(1)), profile, NAN);
    profile->matrix.operands.saturates = true;
    expect_sum(dot(ROW(500), ROW(1)), profile, 448);
}

Test(engine, a_block_shares_the_exponent_of_its_largest_value)
{
    /* Beside 100 the step is 1. The ninth value starts a block, and has a step of 2^-8. */
    nn_tensor x = ROW(100, 2.5, 0.3, 0, 0, 0, 0, 0, 0.3), ones = filled(NN_F32, SHAPE(9), 1);
    expect_sum(dot(x, ones), with_operands("litert", "bfp16"), 102 + 77 / 256.0);
    /* 100 sets the scale to 16, and is then 6.25, which E2M1 takes for 6. */
    expect_sum(dot(ROW(100, 13, 3), ROW(1, 1, 1)), with_operands("litert", "mxfp4"), 96 + 16);

    nn_case columns = {&nn_op_batch_matmul,
                       .in = {F32(SHAPE(1, 2), 1, 1), F32(SHAPE(2, 2), 100, 0.25, 0.25, 0.25)}};
    expect_under(columns, with_operands("litert", "bfp16"), 0, OUTPUTS(F32(SHAPE(1, 2), 100, 0.5)));
}

/* After Fasi, Higham, Mikaitis and Pranesh, "Numerical behavior of NVIDIA tensor cores". */
Test(engine, tensor_cores_truncate_what_lies_below_their_last_place)
{
    nn_case c = dot(ROW(1, 0x1p-12, 0x1p-12), ROW(1, 0x1p-12, 0x1p-12));
    expect_sum(c, test_profile("nvidia-volta"), 1);
    expect_sum(c, test_profile("nvidia-ampere"), 1 + 0x1p-23);

    /* The bias is aligned with the first block, and 1.5 * 1.5 counts as exponent 0. */
    c = dot(ROW(1.5, 0x1p-12), ROW(1.5, 0x1p-11));
    c.in[2] = ROW(0x1p-23);
    expect_sum(c, test_profile("nvidia-volta"), 2.25 + 0x1p-22);
    expect_sum(dot(ROW(128, 0x1p-4), ROW(128, 16)), with_operands("nvidia-hopper", "e4m3"), 16384);
    expect_sum(dot(ROW(0x1p100), ROW(0x1p100)), test_profile("nvidia-ampere"), INFINITY);
}

Test(engine, the_stored_format_picks_the_block_sum)
{
    nn_engine engine;
    nn_error error;
    assert_ok(&error,
              nn_engine_for(test_profile("nvidia-hopper"), NN_FORMAT_BF16, &engine, &error));
    cr_expect(engine.operands.format == NN_FORMAT_BF16 && engine.block.terms == 16);
    assert_ok(&error, nn_engine_for(test_profile("nvidia-hopper"), NN_FORMAT_F32, &engine, &error));
    cr_expect(engine.operands.format == NN_FORMAT_TF32 && engine.block.terms == 8);
}

Test(engine, bfdot_rounds_to_odd_and_flushes)
{
    nn_profile *bfdot = test_profile("arm-bfdot");
    expect_sum(dot(ROW(1, 0x1p-20), ROW(1, 0x1p-20)), bfdot, 1 + 0x1p-23);
    expect_sum(dot(ROW(0x1p-130), ROW(0x1p100)), bfdot, 0);
}

Test(engine, each_part_of_a_split_sum_is_narrowed)
{
    nn_profile *profile = test_profile("litert");
    profile->matrix.split = (nn_split_sum){2, NN_FORMAT_BF16};
    expect_sum(dot(ROW(256, 1, 512, 3, 1), filled(NN_F32, SHAPE(5), 1)), profile, 256 + 516 + 1);
}

Test(engine, attention_can_round_its_probabilities)
{
    nn_case c = {&nn_op_causal_attention,
                 {.attention = {.heads = 1}},
                 .in = {F32(SHAPE(1, 1, 1), 0), INTS(3), filled(NN_F32, SHAPE(1, 1, 3, 1), 1),
                        filled(NN_F32, SHAPE(1, 1, 3, 1), 1)}};
    nn_profile *profile = test_profile("litert");
    profile->matrix.probabilities = NN_FORMAT_BF16;
    expect_under(c, profile, 0, OUTPUTS(F32(SHAPE(1, 1, 1), 3 * 171 / 512.0)));
}

Test(engine, a_family_can_have_its_own_accumulator)
{
    nn_profile *profile = test_profile("litert");
    profile->by_family[NN_FAMILY_DEPTHWISE_CONV].accumulator = NN_FORMAT_F16;
    nn_case c = dot(ROW(2048, 1), ROW(1, 1));
    expect_sum(c, profile, 2049);
    c.op = &nn_op_depthwise_conv_2d;
    c.in[0].shape = c.in[1].shape = SHAPE(1, 1, 2, 1);
    expect_under(c, profile, 0, OUTPUTS(F32(SHAPE(1, 1, 1, 1), 2048)));
}

Test(engine, reciprocals_and_roots_can_be_short)
{
    nn_profile *profile = test_profile("litert");
    profile->real.reciprocal_bits = profile->real.root_bits = 8;
    expect_under((nn_case){&nn_op_div, .in = {ROW(3), ROW(3)}}, profile, 0,
                 OUTPUTS(ROW(3 * 171 / 512.0)));
    expect_under((nn_case){&nn_op_sqrt, .in = {ROW(2)}}, profile, 0, OUTPUTS(ROW(181 / 128.0)));
}

Test(engine, bfp16_has_three_ways_with_its_largest_value)
{
    const struct {
        const char *name;
        double of_positive, of_negative;
    } forms[] = {{"bfp16", 129, -126}, {"bfp16-full", 129, -127}, {"bfp16-raised", 128, -127}};
    for (size_t i = 0; i < NN_LENGTH(forms); i++) {
        nn_profile *profile = with_operands("litert", forms[i].name);
        expect_sum(dot(ROW(127.75, 1), ROW(1, 2)), profile, forms[i].of_positive);
        expect_sum(dot(ROW(-127.75, 1), ROW(1, 1)), profile, forms[i].of_negative);
    }
}

Test(engine, a_quantized_layer_can_have_float16_inside)
{
    nn_case c = {&nn_op_fully_connected, .in = {I8(SHAPE(1, 2), QUANT(1, 0), 64, 1),
                                                I8(SHAPE(1, 2), QUANT(1, 0), 32, 1), INTS(-2000)}};
    nn_profile *profile = test_profile("litert");
    expect_under(c, profile, 0, OUTPUTS(I8(SHAPE(1, 1), QUANT(1, 0), 49)));
    profile->integer.inside = NN_FORMAT_F16; /* which has no 2,049 */
    expect_under(c, profile, 0, OUTPUTS(I8(SHAPE(1, 1), QUANT(1, 0), 48)));
}

Test(engine, winograd_gives_the_convolution_with_roundings_of_its_own)
{
    enum { ROWS = 5, COLUMNS = 7, DEPTH = 2, CHANNELS = 3 };
    nn_case c = {&nn_op_conv_2d, .params.window.padding = NN_PADDING_SAME,
                 .in = {filled(NN_F32, SHAPE(2, ROWS, COLUMNS, DEPTH), 0),
                        filled(NN_F32, SHAPE(CHANNELS, 3, 3, DEPTH), 0), ROW(1, 2, 3)}};
    nn_tensor want = filled(NN_F32, SHAPE(2, ROWS, COLUMNS, CHANNELS), 0),
              got = filled(NN_F32, want.shape, 0);
    for (size_t k = 0; k < 2; k++)
        for (size_t i = 0; i < nn_count(&c.in[k]); i++)
            ((float *)c.in[k].data)[i] = (float)((i * i + 3 * i) % 11) - 5;
    const float(*x)[ROWS][COLUMNS][DEPTH] = c.in[0].data, (*w)[3][3][DEPTH] = c.in[1].data;
    for (int i = 0; i < (int)nn_count(&want); i++) {
        int channel = i % CHANNELS, column = i / CHANNELS % COLUMNS,
            row = i / CHANNELS / COLUMNS % ROWS;
        float *sum = (float *)want.data + i;
        *sum = (float)channel + 1;
        for (int k = 0; k < 9 * DEPTH; k++) {
            int down = k / DEPTH / 3, across = k / DEPTH % 3, r = row + down - 1,
                col = column + across - 1;
            if (r >= 0 && r < ROWS && col >= 0 && col < COLUMNS)
                *sum += x[i / CHANNELS / COLUMNS / ROWS][r][col][k % DEPTH] *
                        w[channel][down][across][k % DEPTH];
        }
    }
    nn_profile *profile = test_profile("litert");
    profile->matrix.winograd = 2; /* which only halves, and so is exact here */
    expect_under(c, profile, 0, &want, 1);
    profile->matrix.winograd = 4;
    expect_under(c, profile, 1e-3, &want, 1);
    nn_error error;
    assert_ok(&error, play_case(&c, &(nn_method){profile}, &got, 1, &error));
    cr_expect(memcmp(got.data, want.data, nn_bytes(&want)) != 0);
}
