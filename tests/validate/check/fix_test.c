#include "tests/validate/check/findings.h"

#include <unistd.h>

#define IMAGE INT8_INPUT("1,2,2,2", "s=0.0078125 z=-5")

typedef struct {
    json_t *report;
    const nn_graph *graph;
} fixed_model;

/* Repairs the model, and expects the rule to be silent on the result. */
static fixed_model fix(const char *rule, const char *model)
{
    size_t size, size_after;
    const char *before = file_contents(model, &size), *path = scratch_path("fixed.tflite");
    json_t *report =
        report_of(model, nn_arena_format(test_arena(), "--target nnapi --fix -o %s", path));
    cr_assert(json_is_true(member(first_finding(report, rule), "repairable")));
    cr_expect_eq(number_at(report, "fix.errors_left"), 0);
    expect_silence(rule, "--target nnapi", path);
    const char *after = file_contents(model, &size_after);
    cr_expect(size == size_after && memcmp(before, after, size) == 0, "the original has changed");
    return (fixed_model){report, &load_model(path)->graphs[0]};
}

static const nn_tensor *operand(fixed_model fixed, size_t layer, size_t k)
{
    return &fixed.graph->values[fixed.graph->layers[layer].in.id[k]].tensor;
}

Test(check_fix, a_bias_keeps_its_real_values_and_the_outputs_move)
{
    fixed_model fixed = fix(
        "bias-scale", sketch(INT8_INPUT("1,4", "s=0.5") "w int8 2,4 s=0.25 = 1;"
                                                        "b int32 2 s=0.25 = 40,-4;"
                                                        "y int8 1,2 s=0.125;"
                                                        "FULLY_CONNECTED x w b -> y " DENSE ";"));
    expect_tensor(operand(fixed, 1, 2), I32(SHAPE(2), 80, -8), 0);
    cr_expect_eq(operand(fixed, 1, 2)->quant.scale, 0.125);
    cr_expect_eq(number_at(fixed.report, "fix.outputs.0.changed"), 2);
    cr_expect_eq(number_at(fixed.report, "fix.outputs.0.max"), 40);
}

Test(check_fix, a_shared_bias_is_repaired_for_one_layer_only)
{
    fixed_model fixed = fix("bias-scale", sketch("x int8 1,2 s=0.5; w int8 2,2 s=0.25 = 9;"
                                                 "b int32 2 s=0.125 = 40; a int8 1,2 s=1;"
                                                 "y int8 1,2 s=4; FULLY_CONNECTED x w b -> a " DENSE
                                                 "; FULLY_CONNECTED a w b -> y " DENSE ";"));
    expect_tensor(operand(fixed, 0, 2), I32(SHAPE(2), 40, 40), 0);
    expect_tensor(operand(fixed, 1, 2), I32(SHAPE(2), 20, 20), 0);
}

#define EMPTY_CHANNEL                                                                              \
    IMAGE "w int8 2,1,1,2 s=0.25,0 = 100,-90,0,%d; b int32 2 s=0.001953125,0 = 7,0;"               \
          "y int8 1,2,2,2 s=0.25; CONV_2D x w b -> y " CONV ";"

Test(check_fix, an_empty_channel_gets_a_scale)
{
    fixed_model fixed = fix("zero-scale", sketch(EMPTY_CHANNEL, 0));
    const nn_quant *weights = &operand(fixed, 1, 1)->quant;
    cr_expect(weights->scales[0] == 0.25 && weights->scales[1] > 0);
    expect_tensor(operand(fixed, 1, 2), I32(SHAPE(2), 7, 0), 0);
    cr_expect_eq(number_at(fixed.report, "fix.outputs.0.changed"), 0);
}

Test(check_fix, a_channel_with_weights_and_no_scale_is_left_alone)
{
    const char *path = scratch_path("fixed.tflite");
    nn_outcome outcome = NNREF("check", sketch(EMPTY_CHANNEL, 1), "--fix", "-o", path);
    expect_status(outcome, 1);
    expect_contains(outcome.out, "no file was written");
    cr_expect_neq(access(path, F_OK), 0);
}

Test(check_fix, a_missing_bias_becomes_zeros)
{
    fixed_model fixed =
        fix("fc-no-bias", sketch(IMAGE "w int8 2,1,1,2 s=0.25,0.5 = 99; a int8 1,2,2,2 s=1;"
                                       "v int8 3,8 s=0.25 = 9; y int8 1,3 s=8;"
                                       "CONV_2D x w -> a " CONV ";"
                                       "FULLY_CONNECTED@6 a v - -> y " DENSE ";"));
    expect_tensor(operand(fixed, 1, 2), I32(SHAPE(2), 0, 0), 0);
    cr_expect_eq(operand(fixed, 1, 2)->quant.scales[1], 0.0078125 * 0.5);
    expect_tensor(operand(fixed, 2, 2), I32(SHAPE(3), 0, 0, 0), 0);
    cr_expect_eq(fixed.graph->layers[2].version, 5);
    cr_expect_eq(number_at(fixed.report, "fix.outputs.0.changed"), 0);
    cr_expect_eq(number_at(fixed.report, "fix.warnings_left"), 0);
}

Test(check_fix, mean_hands_its_rescaling_to_a_quantize)
{
    fixed_model fixed = fix("mean-requantize", sketch(IMAGE "axes int32 2 = 1,2; y int8 1,2 s=0.01;"
                                                            "MEAN x axes -> y Reducer{};"));
    cr_assert_eq(fixed.graph->layer_count, 3);
    cr_expect_str_eq(fixed.graph->layers[2].source_op, "QUANTIZE");
    cr_expect(nn_same_quant(&operand(fixed, 2, 0)->quant, &QUANT(0.0078125F, -5)));
    cr_expect_str_eq(fixed.graph->values[fixed.graph->outputs.id[0]].name, "y");
    cr_expect_leq(number_at(fixed.report, "fix.outputs.0.max"), 1);
}

Test(check_fix, pad_becomes_padv2_with_the_zero_point)
{
    fixed_model fixed = fix("pad-channels", sketch(IMAGE "p int32 4,2 = 0,0,0,0,0,0,1,2;"
                                                         "y int8 1,2,2,5 s=0.0078125 z=-5;"
                                                         "PAD x p -> y Pad{};"));
    cr_expect_str_eq(fixed.graph->layers[1].source_op, "PADV2");
    cr_expect_eq(nn_int_at(operand(fixed, 1, 2), 0), -5);
    cr_expect_eq(number_at(fixed.report, "fix.outputs.0.changed"), 0);
}

Test(check_fix, neither_the_model_nor_anothers_file_is_replaced)
{
    const char *model = sketch(EMPTY_CHANNEL, 0), *link_path = scratch_path("link.tflite");
    cr_assert(symlink(model, link_path) == 0);
    nn_outcome outcome = NNREF("check", model, "--fix", "-o", link_path);
    expect_status(outcome, 2);
    expect_contains(outcome.err, "the model itself");

    const char *notes = scratch_text("notes.txt", "mine");
    cr_expect_eq(NNREF("check", model, "--fix", "-o", notes).status, 2);
    cr_expect_str_eq(file_contents(notes, NULL), "mine");
}
