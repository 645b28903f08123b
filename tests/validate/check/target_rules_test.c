#include "tests/validate/check/findings.h"

#define NNAPI "--target nnapi"
#define ETHOS "--target ethos-u"
#define IMAGE INT8_INPUT("1,8,8,2", "s=0.5")
#define VECTOR INT8_INPUT("1,4", "s=0.5")
#define CONV_OPERANDS "w int8 2,1,1,2 s=0.25 = 100; b int32 2 s=0.125 = 1;"

Test(check_target, rules_wait_for_their_target)
{
    const char *model = sketch(VECTOR "w int8 2,4 s=0.25 = 99; y int8 1,2 s=4;"
                                      "FULLY_CONNECTED x w - -> y " DENSE ";");
    expect_silence("fc-no-bias", NULL, model);
    expect_silence("fc-no-bias", ETHOS, model);
}

Test(check_target, conversions_at_the_edges_are_no_finding)
{
    const char *model = sketch(VECTOR "y int8 1,4 s=0.5; out float32 1,4; RELU x -> y;"
                                      "DEQUANTIZE y -> out;");
    const char *flags[] = {"", "--target nnapi --feature-level 4", ETHOS, "--target qualcomm",
                           "--target mediatek"};
    for (size_t k = 0; k < NN_LENGTH(flags); k++)
        cr_expect_eq(json_array_size(member(report_of(model, flags[k]), "findings")), 0, "%s",
                     flags[k]);
}

Test(check_target, unsupported_op)
{
    expect_defect_and_cure(VECTOR "n int32 2; y int8 1,4 s=0.5; %s;",
                           "SHAPE x -> n Shape{out_type:INT32}", "RELU x -> y", "unsupported-op",
                           "warning", 1, "has no SHAPE", NNAPI);
    expect_defect_and_cure(VECTOR "y int8 1,4 s=0.5; %s x -> y;", "ABS", "RELU", "unsupported-op",
                           "warning", 1, "has no ABS for int8", NNAPI);
    expect_defect_and_cure(VECTOR "y int8 1,4 s=0.5; ADD@%s x x -> y Add{};", "3", "2",
                           "unsupported-op", "warning", 1, "version is 3", NNAPI);
    expect_defect_and_cure(FLOAT_INPUT("4") "y float32 4; %s x -> y;", "custom:mine", "RELU",
                           "unsupported-op", "warning", 1, "has no mine", NNAPI);
    expect_finding((expected_finding){"unsupported-op", "warning", 0, "NON_MAX_SUPPRESSION", NNAPI},
                   sketch("boxes float32 2,4; scores float32 2; most int32 - = 2;"
                          "limit float32 - = 0.5; kept int32 2; n int32 -;"
                          "NON_MAX_SUPPRESSION_V4 boxes scores most limit limit -> kept n;"));
}

Test(check_target, an_op_that_the_delegate_rewrites_is_a_note)
{
    const char *ops[][2] = {
        {"y int8 1,4 s=0.5; LEAKY_RELU x -> y LeakyRelu{alpha:0.1}", "PRELU"},
        {"y int8 2,1,4 s=0.5; PACK x x -> y Pack{values_count:2}", "CONCATENATION"},
        {"n int32 2 = 1,3; axis int32 - = 1; a int8 1,1 s=0.5; b int8 1,3 s=0.5;"
         "SPLIT_V x n axis -> a b SplitV{num_splits:2}",
         "SLICE"},
    };
    for (size_t k = 0; k < NN_LENGTH(ops); k++)
        expect_finding((expected_finding){"unsupported-op", "note", 1, ops[k][1], NNAPI},
                       sketch(VECTOR "%s;", ops[k][0]));
    expect_silence("unsupported-op", NNAPI " --feature-level 6", sketch(VECTOR "%s;", ops[1][0]));
}

Test(check_target, feature_level)
{
    expect_defect_and_cure(
        "x uint8 1,8,8,2 s=0.5; w uint8 2,2,2,2 s=0.25 = 9; b int32 2 s=0.125 = 1;"
        "y uint8 1,8,8,2 s=4; CONV_2D x w b -> y Conv2D{" UNIT_STRIDES "%s};",
        ",dilation_w_factor:2", "", "feature-level", "error", 0,
        "the dilation, 2, needs feature level 3, not 2", NNAPI " --feature-level 2");

    const char *model = sketch(VECTOR "k int8 4,2 s=0.5 = 1; y int8 1,2 s=1;"
                                      "BATCH_MATMUL x k -> y BatchMatMul{};");
    expect_finding((expected_finding){"feature-level", "error", 1, "needs feature level 6, not 5",
                                      NNAPI " --feature-level 5"},
                   model);
    expect_finding((expected_finding){"feature-level", "note", 1, "level 6", NNAPI}, model);
    expect_silence("feature-level", NNAPI " --feature-level 6", model);
}

Test(check_target, signed_int8_needs_level_4)
{
    expect_defect_and_cure("%s RELU x -> y;", "x int8 4 s=1; y int8 4 s=1;",
                           "x uint8 4 s=1; y uint8 4 s=1;", "feature-level", "error", 0,
                           "signed int8 needs feature level 4", NNAPI " --feature-level 3");
}

Test(check_target, float_on_npu)
{
    expect_defect_and_cure(VECTOR
                           "f float32 1,4; y float32 1,2; w int8 2,4 s=0.25 = 99; b float32 2 = 1;"
                           "DEQUANTIZE x -> f; %s",
                           "FULLY_CONNECTED f w b -> y " DENSE ";", "", "float-on-npu", "warning",
                           2, "float32, although the weights are integers", NNAPI);
}

Test(check_target, fc_no_bias)
{
    expect_defect_and_cure(VECTOR "w int8 2,4 s=0.25 = 99; b int32 2 s=0.125 = 0; y int8 1,2 s=4;"
                                  "FULLY_CONNECTED x w %s -> y " DENSE ";",
                           "-", "b", "fc-no-bias", "warning", 1, "no bias for the 2 units", NNAPI);
    expect_defect_and_cure(IMAGE CONV_OPERANDS "y int8 1,8,8,2 s=4; CONV_2D x w %s -> y " CONV ";",
                           "", "b", "fc-no-bias", "warning", 1, "2 channels", NNAPI);
}

Test(check_target, fc_per_channel)
{
    expect_defect_and_cure(VECTOR "w int8 2,4 s=%s = 99; b int32 2 s=0.125 = 0; y int8 1,2 s=4;"
                                  "FULLY_CONNECTED x w b -> y " DENSE ";",
                           "0.25,0.25", "0.25", "fc-per-channel", "error", 1, "2 scales", NNAPI);
}

Test(check_target, mean_requantize_is_flagged_at_1_percent)
{
    expect_defect_and_cure(IMAGE "axes int32 2 = 1,2; y int8 1,2 s=%s; MEAN x axes -> y Reducer{};",
                           "0.505", "0.5", "mean-requantize", "warning", 1, "the output 0.50",
                           NNAPI);
}

Test(check_target, pad_channels_spares_padv2_and_spatial_padding)
{
    expect_defect_and_cure(
        IMAGE "p int32 4,2 = 0,0,0,0,0,0,0,3; v int8 - s=0.5 = 0; y int8 1,8,8,5 s=0.5; %s;",
        "PAD x p -> y", "PADV2 x p v -> y", "pad-channels", "warning", 1, "0 before and 3 after",
        NNAPI);
    expect_silence("pad-channels", NNAPI,
                   sketch(IMAGE "p int32 4,2 = 0,0,1,1,1,1,0,0; y int8 1,10,10,2 s=0.5;"
                                "PAD x p -> y;"));
}

Test(check_target, rank_limit)
{
    expect_defect_and_cure(VECTOR "y int8 %s -> y;",
                           "1,1,1,2,2 s=0.5; n int32 5 = 1,1,1,2,2; RESHAPE x n",
                           "1,1,2,2 s=0.5; n int32 4 = 1,1,2,2; RESHAPE x n", "rank-limit",
                           "warning", 1, "the rank is 5, and the target takes up to 4", NNAPI);
}

Test(check_target, dynamic_shape)
{
    expect_defect_and_cure(VECTOR "n int32 1 %s; y int8 4 s=0.5; RESHAPE x n -> y;", "", "= 4",
                           "dynamic-shape", "warning", 1, "operand 1", NNAPI);
#define OPEN "x int8 1,4 s=0.5 %s; y int8 1,4 s=0.5; RELU x -> y;"
    expect_defect_and_cure(OPEN, "open=1", "", "dynamic-shape", "warning", 0, "axis 1", NNAPI);
    expect_defect_and_cure(OPEN, "open=0", "", "dynamic-shape", "note", 0, "batch", NNAPI);
}

Test(check_target, batch_size)
{
    expect_defect_and_cure("x int8 %s,4,4,3 s=0.5; y int32 4; SHAPE x -> y Shape{out_type:INT32};",
                           "2", "1", "batch-size", "warning", 0, "batch of 2", "--target ryzen-ai");
}

Test(check_target, op_limits)
{
    expect_defect_and_cure(
        IMAGE CONV_OPERANDS "y int8 1,2,2,2 s=4;"
                            "CONV_2D x w b -> y Conv2D{stride_w:4,stride_h:4,padding:%s};",
        "SAME", "VALID", "op-limits", "warning", 1, "is 4, and the target takes up to 3", ETHOS);
    expect_defect_and_cure(
        INT8_INPUT("1,17,17,1", "s=0.5") "y int8 1,17,17,1 s=0.5; AVERAGE_POOL_2D x -> y "
                                         "Pool2D{" UNIT_STRIDES
                                         ",filter_width:16,filter_height:%s};",
        "17", "16", "op-limits", "warning", 1, "area is 272", NNAPI);
    expect_defect_and_cure(IMAGE "%s s=0.5; RESIZE_BILINEAR x n -> y ResizeBilinear{};",
                           "n int32 2 = 24; y int8 1,24,24,2", "n int32 2 = 32; y int8 1,32,32,2",
                           "op-limits", "warning", 1, "doublings", ETHOS);
}

#define SPLIT_BY                                                                                   \
    IMAGE CONV_OPERANDS "a int8 1,8,8,2 s=0.5; c int8 1,8,8,2 s=0.5; y int8 1,8,8,2 s=4;"          \
                        "CONV_2D x w b -> a " CONV "; %s; CONV_2D c w b -> y " CONV ";"

Test(check_target, partition_split)
{
    expect_defect_and_cure(SPLIT_BY, "ABS a -> c", "RELU a -> c", "partition-split", "warning", 2,
                           "2 parts, split by op 2 (ABS)", NNAPI);
}

Test(check_target, the_partition_counts_hand_overs_and_multiply_adds)
{
    json_t *report = report_of(sketch(SPLIT_BY, "CONV_2D a w -> c " CONV), NNAPI);
    cr_expect_eq(number_at(report, "partition.npu_layers"), 2);
    cr_expect_eq(number_at(report, "partition.npu_parts"), 2);
    cr_expect_eq(number_at(report, "partition.hand_overs"), 2);
    cr_expect_eq(number_at(report, "partition.multiply_adds"), 3 * 8 * 8 * 2 * 2);
    cr_expect_eq(number_at(report, "partition.npu_multiply_adds"), 2 * 8 * 8 * 2 * 2);
    cr_expect_eq(number_at(report, "partition.cpu.0.op"), 2);
    cr_expect_str_eq(text_at(report, "partition.cpu.0.rule"), "fc-no-bias");
}

Test(check_target, a_side_branch_on_the_cpu_splits_nothing)
{
    json_t *report = report_of(sketch(VECTOR "a int8 1,4 s=0.5; b int8 1,4 s=0.5; c int8 1,4 s=0.5;"
                                             "RELU x -> a; ABS a -> b; RELU6 a -> c;"),
                               NNAPI " --ignore unsupported-op");
    cr_expect_eq(number_at(report, "partition.npu_parts"), 1);
    cr_expect_eq(number_at(report, "partition.hand_overs"), 1);
    cr_expect_eq(number_at(report, "partition.cpu.0.op"), 2);
}

Test(check_target, scale_not_pow2)
{
#define RESCALED VECTOR "y uint8 1,4 %s; QUANTIZE x -> y;"
    expect_defect_and_cure(RESCALED, "s=0.3 z=128", "s=0.25 z=128", "scale-not-pow2", "error", 1,
                           "no power of two", "--target ryzen-ai-xint8");
    expect_defect_and_cure(RESCALED, "s=0.25", "s=0.25 z=128", "scale-not-pow2", "error", 1,
                           "is 0, not 128", "--target ryzen-ai-xint8");
}

Test(check_target, fp16_constant)
{
#define OFFSET FLOAT_INPUT("4") "k float32 1 = %s; y float32 4; ADD x k -> y Add{};"
    expect_defect_and_cure(OFFSET, "-65520", "-65519", "fp16-constant", "warning", 1,
                           "up to -65520", "--target qualcomm");
    expect_defect_and_cure(OFFSET, "2.9e-8", "3e-8", "fp16-constant", "warning", 1,
                           "is 0 in float16", "--precision f16");
    expect_silence("fp16-constant", "--precision bf16", sketch(OFFSET, "1e9"));
}

Test(check_target, htp_lost_relu)
{
    expect_defect_and_cure(IMAGE CONV_OPERANDS "y int8 1,8,8,2 s=0.25 z=%s; CONV_2D x w b -> y "
                                               "Conv2D{" UNIT_STRIDES
                                               ",fused_activation_function:RELU6};",
                           "-43", "-128", "htp-lost-relu", "warning", 1,
                           "85 steps lower, to -21.25", "--target qualcomm");
}

Test(check_target, htp_wide_weights)
{
    expect_defect_and_cure(
        "x uint8 1,2,2,2 s=0.5; w uint8 2,1,1,2 s=0.25 z=100 = 0,227,100,%s;"
        "b int32 2 s=0.125 = 1; y uint8 1,2,2,2 s=4; CONV_2D x w b -> y " CONV ";",
        "228", "227", "htp-wide-weights", "warning", 0, "1 of 2 channels: 1", "--target qualcomm");
}

Test(check_target, nnapis_delegate_takes_less_than_nnapi)
{
    expect_defect_and_cure("x bool 2,2; k int32 1 = 0; y bool 2; %s x k -> y Reducer{};",
                           "REDUCE_ALL", "REDUCE_ANY", "unsupported-op", "warning", 0,
                           "has no REDUCE_ALL", NNAPI);
}
