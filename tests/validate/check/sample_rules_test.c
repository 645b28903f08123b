#include "tests/validate/check/findings.h"

#define WITH(flags, more) nn_arena_format(test_arena(), "%s %s", flags, more)

/* Whole numbers from -50 to 49, in another order for each sample. */
static float ramp(size_t sample, size_t i)
{
    return (float)((i + 7 * sample) % 100) - 50;
}

static float same_ramp(size_t sample, size_t i)
{
    return ramp(0 * sample, i);
}

Test(check_samples, saturation)
{
    /* Twice -50 to 49 fits steps of 0.8. At 0.75, -100, -98, 96 and 98 do not. */
    expect_defect_and_cure(INT8_INPUT("400", "s=1") "y int8 400 s=%s; ADD x x -> y Add{};", "0.75",
                           "0.8", "saturation", "warning", 1, "4% of the values",
                           samples_flag(2, 400, ramp));
}

Test(check_samples, an_activations_own_clamp_is_no_saturation)
{
    const char *flags = samples_flag(1, 400, ramp);
    const char *layers[] = {
        "y int8 400 s=0.0235294 z=-128; ADD x x -> y Add{fused_activation_function:RELU6}",
        "y int8 400 s=0.0235294 z=-128; ADD x x -> y Add{}",
        "y int8 400 s=0.0078431 z=0; ADD x x -> y Add{fused_activation_function:RELU_N1_TO_1}",
        "y int8 400 s=0.00390625 z=-128; LOGISTIC x -> y",
    };
    for (size_t k = 0; k < NN_LENGTH(layers); k++)
        expect_silence("saturation", flags, sketch(INT8_INPUT("400", "s=1") "%s;", layers[k]));
}

Test(check_samples, dead_channel_needs_32_samples)
{
#define GATED FLOAT_INPUT("2,2") "k float32 2 = 1,%s; y float32 2,2; MUL x k -> y Mul{};"
    expect_defect_and_cure(GATED, "0", "1", "dead-channel", "note", 1, "channel 1 is always",
                           samples_flag(32, 4, ramp));
    expect_silence("dead-channel", samples_flag(31, 4, ramp), sketch(GATED, "0"));
}

Test(check_samples, range_underuse)
{
    /* -50 to 49 is -7 to 7 in steps of 7, and -8 to 8 in steps of 6. */
    expect_defect_and_cure(INT8_INPUT("256", "s=1") "y int8 256 s=%s; QUANTIZE x -> y;", "7", "6",
                           "range-underuse", "warning", 1, "span 15 of int8's codes",
                           samples_flag(1, 256, ramp));
}

#define DYING                                                                                      \
    INT8_INPUT("4", "s=1")                                                                         \
    "a int8 4 s=%s; y int8 4 s=1; QUANTIZE x -> a; QUANTIZE a -> y;"

Test(check_samples, constant_output_names_the_layer_where_the_signal_dies)
{
    expect_defect_and_cure(DYING, "200", "2", "constant-output", "error", 1, "output of op 2",
                           samples_flag(2, 4, ramp));
}

Test(check_samples, constant_output_needs_samples_that_differ_and_are_not_noise)
{
    const char *model = sketch(DYING, "200");
    expect_silence("constant-output", samples_flag(2, 4, same_ramp), model);
    expect_silence("constant-output", WITH(samples_flag(1, 4, ramp), "--random 1"), model);
}

Test(check_samples, two_samples_may_have_one_class)
{
    expect_silence("constant-output", samples_flag(2, 4, ramp),
                   sketch(FLOAT_INPUT("1,4") "axis int32 - = 1; y int32 1;"
                                             "ARG_MAX x axis -> y ArgMax{output_type:INT32};"));
}

Test(check_samples, nonfinite_is_reported_where_it_starts)
{
    expect_defect_and_cure(FLOAT_INPUT("4") "k float32 4 = 1,1,1,%s; a float32 4; y float32 4;"
                                            "DIV x k -> a Div{}; NEG a -> y;",
                           "0", "1e-9", "nonfinite", "error", 1, "1 of 4 results",
                           samples_flag(1, 4, ramp));
}

static float near_1024(size_t sample, size_t i)
{
    return -1024 - (float)((sample + i) % 4);
}

Test(check_samples, precision_loss)
{
    /* bfloat16 holds 1024 to 1027 as 1024, so subtracting that leaves nothing. */
    expect_defect_and_cure(FLOAT_INPUT("4") "k float32 1 = %s; y float32 4; SUB x k -> y Sub{};",
                           "1024", "1", "precision-loss", "warning", 1,
                           "in bf16 the result has 0.0 dB",
                           WITH(samples_flag(1, 4, near_1024), "--precision bf16"));
}

Test(check_samples, a_layer_that_is_kept_in_float32_is_spared)
{
    const char *model = sketch(FLOAT_INPUT("4") "k float32 1 = 1e5; a float32 4; y float32 4;"
                                                "MUL x k -> a Mul{}; NEG a -> y;");
    const char *flags = WITH(samples_flag(1, 4, ramp), "--precision f16 --precision 1=f32");
    expect_silence("fp16-constant", flags, model);
    expect_finding((expected_finding){"fp16-overflow", "error", 2, "an input reaches 5e+06", flags},
                   model);
}

Test(check_samples, fp16_overflow)
{
    const char *flags = WITH(samples_flag(1, 100, ramp), "--target mediatek");
    expect_defect_and_cure(FLOAT_INPUT("100") "k float32 1 = %s; a float32 100; y float32 100;"
                                              "MUL x k -> a Mul{}; NEG a -> y;",
                           "1311", "1310", "fp16-overflow", "error", 1, "reaches 65550", flags);
    /* The squares of -50 to 49 add up to 83350. */
    expect_defect_and_cure(FLOAT_INPUT("1,100") "y float32 1,100; %s;",
                           "L2_NORMALIZATION x -> y L2Norm{}", "RELU x -> y", "fp16-overflow",
                           "warning", 1, "reaches 83350", flags);
}

static float brightest(size_t sample, size_t i)
{
    return (float)(127 + 0 * (sample + i));
}

Test(check_samples, pair_saturation)
{
    /* 255 * (64 + 65) is 32895, and 255 * (64 + 64) is 32640. */
    const char *flags = WITH(samples_flag(1, 8, brightest), "--target x86");
    expect_defect_and_cure(
        INT8_INPUT("1,2,2,2", "s=1") "w int8 1,1,1,2 s=1 = 64,%s; b int32 1 s=1 = 0;"
                                     "y int8 1,2,2,1 s=128; CONV_2D x w b -> y " CONV ";",
        "65", "64", "pair-saturation", "warning", 1, "4 pairs", flags);
    expect_defect_and_cure(
        INT8_INPUT("2,4", "s=1") "w int8 1,4 s=1 = %s; b int32 1 s=1 = 0;"
                                 "y int8 2,1 s=128; FULLY_CONNECTED x w b -> y " DENSE ";",
        "0,0,64,65", "0,64,65,0", "pair-saturation", "warning", 1, "off by 1 of", flags);
}
