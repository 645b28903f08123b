#include "tests/validate/check/findings.h"

/* Input scale x weight scale is 0.125. */
#define DENSE_LAYER(weights, bias, output)                                                         \
    INT8_INPUT("1,4", "s=0.5")                                                                     \
    "w int8 2,4 " weights "; b int32 2 " bias "; y int8 1,2 " output ";"                           \
    "FULLY_CONNECTED x w b -> y " DENSE ";"
#define WEIGHTS "s=0.25 = 100,-90,80"
#define BIAS "s=0.125 = 40,-8"
#define OUTPUT "s=4"

#define CONV_LAYER(weights, bias)                                                                  \
    INT8_INPUT("1,2,2,2", "s=0.5")                                                                 \
    "w int8 2,1,1,2 " weights "; b int32 2 " bias "; y int8 1,2,2,2 s=4;"                          \
    "CONV_2D x w b -> y " CONV ";"

Test(check_static, a_sound_model_has_no_finding)
{
    const char *model = sketch(DENSE_LAYER(WEIGHTS, BIAS, OUTPUT));
    cr_expect_eq(json_array_size(member(report_of(model, NULL), "findings")), 0);
}

Test(check_static, zero_scale)
{
    const char *bad[] = {"0", "-0.25", "nan", "inf"};
    for (size_t k = 0; k < NN_LENGTH(bad); k++)
        expect_defect_and_cure(CONV_LAYER("s=0.25,%s = 100,-90", "s=0.125,0.125 = 1"), bad[k],
                               "0.25", "zero-scale", "error", 1, "channel 1 has");
    expect_defect_and_cure(DENSE_LAYER(WEIGHTS, BIAS, "s=%s"), "0", "4", "zero-scale", "error", 1,
                           "the scale of the output is 0");
}

Test(check_static, plain_integers_need_no_scale)
{
    expect_silence("zero-scale", NULL, sketch("x uint8 4; y float32 4; CAST x -> y;"));
}

Test(check_static, zero_point_range)
{
    expect_defect_and_cure(DENSE_LAYER(WEIGHTS, BIAS, "s=4 z=%s"), "128", "127", "zero-point-range",
                           "error", 1, "is 128, outside int8's -128 to 127");
    expect_defect_and_cure(DENSE_LAYER(WEIGHTS, "z=%s " BIAS, OUTPUT), "3", "0", "zero-point-range",
                           "error", 1, "must be 0");
    expect_defect_and_cure(INT8_INPUT("4", "s=0.5") "y int16 4 s=0.1 z=%s; QUANTIZE x -> y;", "5",
                           "0", "zero-point-range", "error", 1, "in int16 it must be 0");
}

Test(check_static, a_softmax_into_int16_has_its_own_zero_point)
{
    expect_silence("zero-point-range", NULL,
                   sketch("x int8 1,4 s=0.5; y int16 1,4 s=0.0000152587890625 z=-32768;"
                          "SOFTMAX x -> y Softmax{beta:1};"));
}

Test(check_static, channel_params)
{
    expect_defect_and_cure(CONV_LAYER("s=%s = 100", "s=0.125,0.125 = 1"), "0.25,0.25,0.25",
                           "0.25,0.25", "channel-params", "error", 1, "3 scales");
    expect_defect_and_cure(CONV_LAYER("s=0.25,0.25 axis=%s = 100", "s=0.125,0.125 = 1"), "3", "0",
                           "channel-params", "error", 1, "along axis 3, not along axis 0");
    expect_defect_and_cure(DENSE_LAYER(WEIGHTS, BIAS, "s=%s axis=1"), "4,2", "4", "channel-params",
                           "error", 1, "activation with 2 scales");
}

Test(check_static, weights_that_are_an_input_may_be_per_channel)
{
    expect_silence("channel-params", NULL,
                   sketch("w int8 2,3 s=0.5,0.25; y float32 2,3; DEQUANTIZE w -> y;"));
}

Test(check_static, weight_zero_point)
{
    expect_defect_and_cure(DENSE_LAYER("z=%s " WEIGHTS, BIAS, OUTPUT), "1", "0",
                           "weight-zero-point", "error", 1, "zero point of 1");
}

Test(check_static, weight_minus_128)
{
    expect_defect_and_cure(DENSE_LAYER("s=0.25 = 1,2,3,%s", BIAS, OUTPUT), "-128", "-127",
                           "weight-minus-128", "warning", 1, "2 of 8 weights");
}

Test(check_static, bias_scale_is_flagged_at_2_percent_and_not_one_last_place_off)
{
    expect_defect_and_cure(DENSE_LAYER(WEIGHTS, "s=%s = 40", OUTPUT), "0.1275", "0.125000015",
                           "bias-scale", "error", 1, "by up to 2%");
    expect_defect_and_cure(CONV_LAYER("s=0.25,0.5 = 100", "s=0.125,%s = 1"), "0.2500005", "0.25",
                           "bias-scale", "error", 1, "1 of 2 channels");
}

Test(check_static, bias_saturated)
{
    expect_defect_and_cure(DENSE_LAYER(WEIGHTS, "s=0.125 = 0,%s", OUTPUT), "-2147483647",
                           "-2147483646", "bias-saturated", "error", 1,
                           "channel 1 has -2147483647");
}

Test(check_static, accumulator_overflow)
{
    /* Four weights of 100 add at most 4 * 100 * 127 = 50800. */
    expect_defect_and_cure(DENSE_LAYER("s=0.25 = 100", "s=0.125 = 0,%s", OUTPUT), "2147432848",
                           "2147432847", "accumulator-overflow", "warning", 1,
                           "channel 1 can reach 2147483648");
}

Test(check_static, multiplier_range)
{
    expect_defect_and_cure(DENSE_LAYER(WEIGHTS, BIAS, "s=%s"), "0.125", "0.126", "multiplier-range",
                           "note", 1, "has 1");
    expect_defect_and_cure(DENSE_LAYER(WEIGHTS, BIAS, "s=%s"), "6e8", "5e8", "multiplier-range",
                           "note", 1, "2 of 2 channels");
}

Test(check_static, same_scale)
{
    expect_defect_and_cure(
        INT8_INPUT("1,4", "s=0.5") "n int32 1 = 4; y int8 4 %s; RESHAPE x n -> y;", "s=0.5 z=1",
        "s=0.5", "same-scale", "error", 1, "the output 0.5 and 1");
    expect_defect_and_cure(INT8_INPUT("4", "s=0.5") "k int8 4 s=%s = 1; y int8 8 s=0.5;"
                                                    "CONCATENATION x k -> y Concatenation{};",
                           "0.25", "0.5", "same-scale", "error", 1, "scale 0.25");
}

Test(check_static, uint8_concatenation_may_rescale)
{
    expect_silence("same-scale", NULL,
                   sketch("a uint8 4 s=0.5; b uint8 4 s=0.25; y uint8 8 s=0.5;"
                          "CONCATENATION a b -> y Concatenation{};"));
}

Test(check_static, fixed_output_range)
{
    expect_defect_and_cure(
        INT8_INPUT("1,4", "s=0.5") "y int8 1,4 s=%s z=-128; SOFTMAX x -> y Softmax{beta:1};",
        "0.003921569", "0.003908", "fixed-output-range", "error", 1, "not 1/256 and -128");
    expect_defect_and_cure(INT8_INPUT("1,4", "s=0.5") "y int8 1,4 s=0.0078125 z=%s; TANH x -> y;",
                           "-1", "0", "fixed-output-range", "error", 1, "not 1/128 and 0");
    expect_defect_and_cure("x uint8 4 s=0.5; y uint8 4 s=0.00390625 z=%s; LOGISTIC x -> y;", "128",
                           "0", "fixed-output-range", "error", 0, "not 1/256 and 0");
}

Test(check_static, concat_range_looks_back_through_quantize)
{
    expect_defect_and_cure(
        "scores int8 4 s=%s; wide int8 4 s=2; boxes int8 4 s=2; y int8 8 s=2;"
        "QUANTIZE scores -> wide; CONCATENATION boxes wide -> y Concatenation{};",
        "0.125", "0.13", "concat-range", "warning", 1, "16 times that of input 1");
}

Test(check_static, add_scale_ratio)
{
    expect_defect_and_cure(
        INT8_INPUT("4", "s=1") "k int8 4 s=%s; y int8 4 s=1; ADD x k -> y Add{};", "0.00390625",
        "0.004", "add-scale-ratio", "warning", 1, "256 times apart");
}

Test(check_static, weight_range)
{
    expect_defect_and_cure(DENSE_LAYER("s=0.25 = 127,0,0,0,1,1,1,%s", BIAS, OUTPUT), "-7", "-8",
                           "weight-range", "note", 1, "1 of 2 channels");
}

Test(check_static, zero_channel)
{
    expect_defect_and_cure(DENSE_LAYER("s=0.25 = 127,0,0,0,0,0,0,%s", BIAS, OUTPUT), "0", "1",
                           "zero-channel", "note", 1, "first in channel 1");
}

Test(check_static, float_island)
{
    expect_defect_and_cure("x int8 4 s=0.5; a float32 4; b float32 4; y int8 4 s=0.5;"
                           "DEQUANTIZE x -> a; SIN a -> b; %s",
                           "QUANTIZE b -> y;", "", "float-island", "warning", 1,
                           "between a DEQUANTIZE");
    expect_defect_and_cure(FLOAT_INPUT("4") "y float32 4; %s;",
                           "FAKE_QUANT x -> y FakeQuant{min:-1,max:1,num_bits:8}", "RELU x -> y",
                           "float-island", "warning", 1, "FAKE_QUANT");
}

Test(check_static, nonfinite_constant)
{
#define MASKED FLOAT_INPUT("4") "k float32 4 = 1,%s; y float32 4; ADD x k -> y Add{};"
    expect_defect_and_cure(MASKED, "nan", "3e38", "nonfinite-constant", "error", 1,
                           "2 of a constant's 4");
    expect_defect_and_cure(MASKED, "-inf", "-3e38", "nonfinite-constant", "warning", 1, "infinite");
}

Test(check_static, precompiled)
{
    const char *names[] = {"DISPATCH_OP", "edgetpu-custom-op", "ethos-u"};
    for (size_t k = 0; k < NN_LENGTH(names); k++)
        expect_defect_and_cure(FLOAT_INPUT("4") "y float32 4; custom:%s x -> y;", names[k], "my-op",
                               "precompiled", "error", 1, "vendor code");
}

Test(check_static, invalid_model)
{
    expect_defect_and_cure(FLOAT_INPUT("4") "k float32 %s = 1; y float32 4; ADD x k -> y Add{};",
                           "3", "4", "invalid-model", "error", 1, "ADD");
}

Test(check_static, a_bias_of_zeros_is_right_at_any_scale)
{
    const char *model = sketch(DENSE_LAYER(WEIGHTS, "s=0.7 = 0", "s=1"));
    expect_finding((expected_finding){"bias-scale", "note", 1, "all 0"}, model);
    expect_finding((expected_finding){"bias-scale", "warning", 1, "all 0", "--target nnapi"},
                   model);
    expect_finding((expected_finding){"bias-scale", "error", 1, "is off"},
                   sketch(DENSE_LAYER(WEIGHTS, "s=0.7 = 0,1", "s=1")));
}

/* Products are multiples of 0.25, and reach 64 x 64. */
#define SQUARED INT8_INPUT("1,4", "s=0.5") "y int8 1,4 s=%s; MUL x x -> y Mul{};"

Test(check_static, output_scale)
{
    expect_defect_and_cure(SQUARED, "0.0009", "0.001", "output-scale", "warning", 1, "is clipped");
    expect_defect_and_cure(SQUARED, "8200", "8100", "output-scale", "warning", 1, "half of");
    expect_defect_and_cure(DENSE_LAYER(WEIGHTS, BIAS, "s=%s"), "1e-30", "1", "output-scale",
                           "warning", 1, "is clipped");
}

Test(check_static, fill_sets_scale)
{
    expect_defect_and_cure(
        INT8_INPUT("1,4", "s=40 z=127") "m bool 1,4 = 1,0; f int8 - s=40 z=127 = %s;"
                                        "y int8 1,4 s=40 z=127; SELECT_V2 m x f -> y;",
        "-123", "126", "fill-sets-scale", "warning", 1, "-10000");
}

Test(check_static, hybrid_depthwise_scale)
{
    expect_defect_and_cure(
        FLOAT_INPUT("1,1,1,2") "w int8 1,1,1,2 %s = 3; b float32 2 = 0; y float32 1,1,1,2;"
                               "DEPTHWISE_CONV_2D x w b -> y DepthwiseConv2D{" UNIT_STRIDES "};",
        "s=0.5", "s=0.5,0.5 axis=3", "hybrid-depthwise-scale", "error", 1, "2 channels");
}
