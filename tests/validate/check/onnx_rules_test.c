#include "tests/onnx_writer.h"
#include "tests/validate/check/findings.h"

#define expect_onnx_defect_and_cure(text, defect, cure, ...)                                       \
    do {                                                                                           \
        expected_finding expected = {__VA_ARGS__};                                                 \
        expect_finding(expected, onnx_model(text, defect));                                        \
        expect_silence(expected.rule, expected.flags, onnx_model(text, cure));                     \
    } while (0)

/* Ops 0 and 1. */
#define QUANTIZED_INPUT(shape)                                                                     \
    "input in float32 " shape "; const sx float32 - = 0.5; const z int8 - = 0;"                    \
    "QuantizeLinear in sx z -> q; DequantizeLinear q sx z -> x;"
#define QUANTIZED_OUTPUT(scale)                                                                    \
    "const sy float32 - = " scale "; QuantizeLinear y sy z -> r; DequantizeLinear r sy z -> out;"  \
    "output out;"
/* The Conv is op 4. */
#define CONVOLUTION(weights, weight_scales, bias_type, bias_scales)                                \
    QUANTIZED_INPUT("1,2,2,2")                                                                     \
    "const wq int8 2,2,1,1 = " weights "; const sw float32 2 = " weight_scales ";"                 \
    "const bq " bias_type " 2 = 40,80; const sb float32 2 = " bias_scales ";"                      \
    "DequantizeLinear wq sw -> w axis=0; DequantizeLinear bq sb -> b axis=0;"                      \
    "Conv x w b -> y;" QUANTIZED_OUTPUT("0.5")
#define QLINEAR(weights, weight_scales, bias)                                                      \
    "input q int8 1,2,2,2; const s float32 - = 0.5; const z int8 - = 0; const zw int8 2 = 0;"      \
    "const w int8 2,2,1,1 = " weights "; const sw float32 2 = " weight_scales ";"                  \
    "const b int32 2 = " bias "; QLinearConv q s z w sw zw s z b -> y; output y;"

Test(onnx_rules, an_int32_bias_needs_the_product_scale)
{
    expect_onnx_defect_and_cure(CONVOLUTION("9", "0.25", "int32", "%s"), "0.125,0.25", "0.125",
                                "bias-scale", "error", 4, "channel 1 has 0.25");
}

Test(onnx_rules, int8_and_qlinear_biases_have_no_such_rule)
{
    expect_silence("bias-scale", NULL, onnx_model(CONVOLUTION("9", "0.25", "int8", "0.03")));
    expect_silence("bias-scale", NULL, onnx_model(QLINEAR("9", "0.25", "7")));
}

Test(onnx_rules, a_qlinear_bias_can_be_saturated)
{
    expect_onnx_defect_and_cure(QLINEAR("9", "0.25", "%s"), "1,2147483647", "1,1000",
                                "bias-saturated", "error", 0, "channel 1");
}

Test(onnx_rules, a_weight_scale_of_zero)
{
    expect_onnx_defect_and_cure(CONVOLUTION("9,9,0,0", "%s", "int32", "0.125"), "0.25,0", "0.25",
                                "zero-scale", "error", 2, "channel 1 has 0");
    expect_onnx_defect_and_cure(QLINEAR("9,9,0,0", "%s", "7"), "0.25,0", "0.25", "zero-scale",
                                "error", 0, "channel 1 has 0");
}

Test(onnx_rules, integer_operators_need_no_scales)
{
    expect_silence("zero-scale", NULL,
                   onnx_model("input a uint8 2,2; const b int8 2,2 = 3; const z uint8 - = 7;"
                              "MatMulInteger a b z -> y; output y;"));
}

Test(onnx_rules, tflites_own_restrictions_do_not_apply)
{
    const char *model = onnx_model(
        "input in float32 1,1,2,2; const s float32 - = 0.5; const z int16 - = 9;"
        "const wq int8 1,1,1,1 = -128; const zw int8 - = 3; const t float32 - = 0.75;"
        "QuantizeLinear in s z -> q; DequantizeLinear q s z -> x; DequantizeLinear wq s zw -> w;"
        "Conv x w -> y; QuantizeLinear y s z -> r; DequantizeLinear r s z -> u;"
        "MaxPool u -> p kernel_shape=[2,2]; QuantizeLinear p t z -> out; output out;");
    cr_expect_eq(NNREF("check", model).status, 0, "%s", NNREF("check", model).out);
}

Test(onnx_rules, a_range_wider_than_the_function_is_a_warning)
{
    expect_onnx_defect_and_cure(QUANTIZED_INPUT("1,4") "Softmax x -> y;" QUANTIZED_OUTPUT("%s"),
                                "0.0625", "0.004", "fixed-output-range", "warning", 2, "span 16");
    const char *symmetric =
        onnx_model(QUANTIZED_INPUT("1,4") "Softmax x -> y;" QUANTIZED_OUTPUT("0.0078125"));
    expect_finding((expected_finding){"fixed-output-range", "warning", 2, "span 2"}, symmetric);
    expect_silence("fixed-output-range", "--target ryzen-ai-xint8", symmetric);
}

Test(onnx_rules, a_float_layer_between_two_groups)
{
    expect_onnx_defect_and_cure(QUANTIZED_INPUT("1,4") "%s" QUANTIZED_OUTPUT("0.5"),
                                "Neg x -> a; Identity a -> y;", "Neg x -> y;", "float-on-npu",
                                "warning", 2, "float32", "--target ryzen-ai-xint8");
    const char *model =
        onnx_model(QUANTIZED_INPUT("1,4") "Neg x -> a; Exp a -> y;" QUANTIZED_OUTPUT("0.5"));
    expect_finding((expected_finding){"float-island", "warning", 3, "in float"}, model);
}

Test(onnx_rules, a_compiled_context)
{
    expect_onnx_defect_and_cure("input x float32 4; Neg x -> a; %s a -> y; output y float32 4;",
                                "com.microsoft:EPContext", "Abs", "precompiled", "error", 1,
                                "vendor code");
}

Test(onnx_rules, xint8_takes_powers_of_two)
{
    expect_onnx_defect_and_cure(QUANTIZED_INPUT("1,4") "Relu x -> y;" QUANTIZED_OUTPUT("%s"), "0.3",
                                "0.25", "scale-not-pow2", "error", 2, "no power of two",
                                "--target ryzen-ai-xint8");
}

Test(onnx_rules, a_batch_above_one)
{
    expect_onnx_defect_and_cure(QUANTIZED_INPUT("%s,2,2,2") "Relu x -> y;" QUANTIZED_OUTPUT("0.5"),
                                "2", "1", "batch-size", "warning", 0, "batch of 2",
                                "--target ryzen-ai");
}

Test(onnx_rules, an_open_axis_goes_by_the_files_layout)
{
    expect_onnx_defect_and_cure(
        "input x float32 1,2,%s,4; const w float32 2,2,1,1 = 1; Conv x w -> y; output y;", "H", "4",
        "dynamic-shape", "warning", 0, "axis 2 ", "--target ryzen-ai-bf16");
}

Test(onnx_rules, shape_arithmetic_on_fixed_shapes_is_folded)
{
    expect_onnx_defect_and_cure(
        "input x float32 2,3; %s Reshape x s -> y; output y;", "input t int64 2; Identity t -> s;",
        "Shape x -> s;", "dynamic-shape", "warning", 1, "operand 1", "--target ryzen-ai-bf16");
}

Test(onnx_rules, quarks_corrected_pool_stays_on_the_npu)
{
    const char *model = onnx_model(QUANTIZED_INPUT(
        "1,2,3,3") "const k float32 - = 0.984375;"
                   "AveragePool x -> p kernel_shape=[3,3]; Mul p k -> y;" QUANTIZED_OUTPUT("0.5"));
    json_t *report = report_of(model, "--target ryzen-ai-xint8");
    cr_expect_eq(json_array_size(member(report, "partition.cpu")), 0);
}

static void expect_repaired(const char *model, const char *rule)
{
    const char *fixed = scratch_path("fixed.onnx");
    json_t *report = report_of(model, nn_arena_format(test_arena(), "--fix -o %s", fixed));
    cr_assert(first_finding(report, rule) != NULL);
    cr_expect_eq(number_at(report, "fix.errors_left"), 0);
    expect_silence(rule, NULL, fixed);
}

Test(onnx_repairs, a_bias_keeps_its_real_values)
{
    expect_repaired(onnx_model(CONVOLUTION("4", "0.25", "int32", "0.125,0.25")), "bias-scale");
    expect_onnx(scratch_path("fixed.onnx"), F32(NN_SHAPE(1, 2, 2, 2), 7, 7, 7, 7, 22, 22, 22, 22),
                0, F32(NN_SHAPE(1, 2, 2, 2), 1, 1, 1, 1, 1, 1, 1, 1));
}

Test(onnx_rules, a_masked_fill_may_set_the_scale)
{
    expect_onnx_defect_and_cure(
        QUANTIZED_INPUT("1,4") "const m bool 1,4 = 1,0; const f float32 - = %s;"
                               "Where m x f -> y;" QUANTIZED_OUTPUT("16"),
        "-2000", "-20", "fill-sets-scale", "warning", 2, "about 8 of");
}

static float large(size_t sample, size_t i)
{
    return 200 + (float)sample + (float)(i % 2);
}

/* Both inputs become about 255, and 255 x (127 + 127) is beyond int16. */
Test(onnx_rules, pairs_saturate_in_dynamic_quantization)
{
    char flags[600];
    snprintf(flags, sizeof flags, "--target x86 %s", samples_flag(1, 2, large));
    expect_onnx_defect_and_cure(
        "input x float32 1,2; const w int8 2,2 = %s; DynamicQuantizeLinear x -> q s z;"
        "MatMulInteger q w z -> y; output y;",
        "127,1,127,1", "127,127,1,1", "pair-saturation", "warning", 1, "1 pairs", flags);
}

/* The squares of 200 and 201 add up to 80,401. */
Test(onnx_rules, an_l2_norm_overflows_along_its_own_axis)
{
    char flags[600];
    snprintf(flags, sizeof flags, "--precision f16 %s", samples_flag(1, 2, large));
    expect_onnx_defect_and_cure("input x float32 2,1; LpNormalization x -> y axis=%s; output y;",
                                "0", "1", "fp16-overflow", "warning", 0, "80401", flags);
    expect_onnx_defect_and_cure("input x float32 1,2; %s x -> y; output y;", "ReduceL2", "ReduceL1",
                                "fp16-overflow", "warning", 0, "80401", flags);
}

Test(onnx_rules, qualcomm_has_another_tool_chain_for_onnx)
{
    static const char model[] = "input x float32 2,2; const k float32 - = 2; %s a -> y; output y;";
    char text[200];
    snprintf(text, sizeof text, model, "Div x k -> a; %s");
    expect_onnx_defect_and_cure(text, "Softsign", "Softplus", "unsupported-op", "warning", 1,
                                "has no Softsign", "--target qualcomm");
    snprintf(text, sizeof text, model, "%s x k -> a; Erf");
    expect_onnx_defect_and_cure(text, "Sub", "Div", "op-limits", "warning", 1, "outside a GELU",
                                "--target qualcomm");
    cr_expect_str_eq(text_at(report_of(onnx_model(model, "Neg x -> a; Abs"), "--target qualcomm"),
                             "target.name"),
                     "qualcomm-onnx");
}
