/* Single operators, with outputs worked out by hand. */
#include "tests/validate/diff/toy.h"

typedef struct {
    int index;
    const double *values;
    size_t count;
} dumped_values;

#define AT(index, ...)                                                                             \
    {                                                                                              \
        index, VALUES(__VA_ARGS__)                                                                 \
    }
#define DIFF(model, ...) diff_values(model, (const dumped_values[]){__VA_ARGS__, {0}})

static nn_diff_result diff_values(const char *text, const dumped_values *tensors)
{
    const nn_model *model = load_model(sketch("%s", text));
    const nn_graph *graph = model->graphs;
    nn_dump dump = {"dump", nn_arena_alloc(test_arena(), graph->value_count, sizeof(nn_dumped))};
    for (const dumped_values *d = tensors; d->values; d++) {
        int id = nn_find_value(graph, d->index);
        const nn_tensor *like = &graph->values[id].tensor;
        dump.tensors[id].tensor =
            tensor_of(like->type, like->shape, like->quant, d->values, d->count);
    }
    return judged(model, &dump, 1, (nn_diff_options){0});
}

Test(layers, an_average_counts_only_cells_inside_the_image)
{
    const char *model =
        "x float32 1,1,3,1; y float32 1,1,3,1;"
        "AVERAGE_POOL_2D x -> y Pool2D{stride_w:1,stride_h:1,filter_width:2,filter_height:1};";
    expect_verdict(DIFF(model, AT(0, 2, 4, 8), AT(1, 3, 6, 8)), NN_VERDICT_PASS);
    expect_only_fault(DIFF(model, AT(0, 2, 4, 8), AT(1, 3, 6, 4)), 0, "avgpool-count",
                      "whole window");
    expect_only_fault(DIFF(model, AT(0, 2, 4, 8), AT(1, 2, 3, 6)), 0, "pad-side", "top and left");
}

Test(layers, a_resize_has_three_modes)
{
    const char *model =
        "x float32 1,1,2,1; size int32 2 = 1,4; y float32 1,1,4,1; RESIZE_BILINEAR x size -> y;";
    expect_verdict(DIFF(model, AT(0, 0, 12), AT(2, 0, 6, 12, 12)), NN_VERDICT_PASS);
    expect_only_fault(DIFF(model, AT(0, 0, 12), AT(2, 0, 4, 8, 12)), 0, "resize-mode",
                      "with align_corners");
    expect_only_fault(DIFF(model, AT(0, 0, 12), AT(2, 0, 3, 9, 12)), 0, "resize-mode",
                      "with half_pixel_centers");
}

Test(layers, moving_data_is_exact)
{
    const char *model =
        "x int8 2 s=0.5 z=-7; pads int32 1,2 = 1,1; y int8 4 s=0.5 z=-7; PAD x pads -> y;";
    expect_verdict(DIFF(model, AT(0, 5, 1), AT(2, -7, 5, 1, -7)), NN_VERDICT_PASS);
    expect_only_fault(DIFF(model, AT(0, 5, 1), AT(2, 0, 5, 1, 0)), 0, "pad-value",
                      "0 instead of -7");
    nn_diff_result r = DIFF(model, AT(0, 5, 1), AT(2, -7, 5, 2, -7));
    expect_only_fault(r, 0, "unknown", "1 of 4 values is wrong");
    cr_expect(r.faults->word_count == 1 && r.faults->words[0].index == 2 &&
              r.faults->words[0].actual == 2);
}

Test(layers, fusion_does_not_excuse_a_moved_value)
{
    /* Before rounding, y is (5.3, 2). */
    const char *model = "x int8 2 s=0.1; y int8 2 s=1; shape int32 2 = 1,2; z int8 1,2 s=1;"
                        "QUANTIZE x -> y; RESHAPE y shape -> z;";
    expect_verdict(DIFF(model, AT(0, 53, 20), AT(1, 5, 2), AT(3, 5, 2)), NN_VERDICT_PASS);
    expect_only_fault(DIFF(model, AT(0, 53, 20), AT(1, 5, 2), AT(3, 6, 2)), 1, "unknown", "op 1");
}

Test(layers, fusion_does_not_excuse_one_wrong_maximum)
{
    const char *model = "x int8 32 s=0.1; y int8 32 s=1; k int8 1 s=1 = 0; z int8 32 s=1;"
                        "QUANTIZE x -> y; MAXIMUM y k -> z;";
    double x[32], y[32], z[32];
    for (size_t i = 0; i < 32; i++) {
        x[i] = i % 2 ? 53 : 47;
        y[i] = z[i] = 5;
    }
    expect_verdict(DIFF(model, {0, x, 32}, {1, y, 32}, {3, z, 32}), NN_VERDICT_PASS);
    z[1] = 6;
    expect_only_fault(DIFF(model, {0, x, 32}, {1, y, 32}, {3, z, 32}), 1, "unknown", "1 of 32");
}

Test(layers, a_layer_fused_with_a_faulty_one_is_not_blamed_for_it)
{
    /* Each of two branches rounds x / 10, then multiplies by 10 what it had before rounding. The
     * second has a fault: in place of (1.3, 2.4, 3.1, 4.4) it holds (7.6, 2.4, 0.3, 4.4). */
    const char *model =
        "x int8 4 s=0.1; a int8 4 s=1; b int8 4 s=0.1; c int8 4 s=1; d int8 4 s=0.1;"
        "QUANTIZE x -> a; QUANTIZE a -> b; QUANTIZE x -> c; QUANTIZE c -> d;";
    const dumped_values x = AT(0, 13, 24, 31, 44), a = AT(1, 1, 2, 3, 4), c = AT(3, 8, 2, 0, 4);
    const dumped_values fused = AT(2, 13, 24, 31, 44), rounded = AT(2, 10, 20, 30, 40);
    nn_diff_result r = DIFF(model, x, a, fused, c, AT(4, 76, 24, 3, 44));
    expect_only_fault(r, 2, "unknown", "op 2");
    cr_expect(r.layers[3].status == NN_LAYER_UNCHECKED);
    expect_contains(r.layers[3].note, "faulty op 2");
    /* Neither a larger error is excused, nor one of a back end that shows no fusion. */
    cr_expect(DIFF(model, x, a, fused, c, AT(4, 76, 44, 3, 44)).fault_count == 2);
    cr_expect(DIFF(model, x, a, rounded, c, AT(4, 76, 24, 3, 44)).fault_count == 2);
}

Test(layers, an_int16_add_may_have_multipliers_with_15_fraction_bits)
{
    /* 0.5118393 is 16,771.95 / 32,768, so 30,000 gives 15,355.18, or 15,354.31 without the 0.95. */
    const char *model = "a int16 2 s=0.5118393; b int16 2 s=1; y int16 2 s=1; ADD a b -> y;";
    const dumped_values a = AT(0, 30000, 2), b = AT(1, 0, 7);
    cr_expect(DIFF(model, a, b, AT(2, 15354, 8)).layers->basis == NN_BY_BOUNDS);
    cr_expect(DIFF(model, a, b, AT(2, 15353, 8)).layers->basis == NN_BY_COARSE);
    cr_expect(DIFF(model, a, b, AT(2, 15354, 7)).layers->basis == NN_BY_COARSE);
    expect_verdict(DIFF(model, a, b, AT(2, 15254, 8)), NN_VERDICT_FAIL);
}

Test(layers, a_requantize_must_rescale)
{
    const char *model = "x int8 3 s=0.5 z=0; y int8 3 s=0.25 z=10; QUANTIZE x -> y;";
    expect_verdict(DIFF(model, AT(0, -9, 3, 40), AT(1, -8, 16, 90)), NN_VERDICT_PASS);
    expect_only_fault(DIFF(model, AT(0, -9, 3, 40), AT(1, -9, 3, 40)), 0, "requantize-skipped",
                      "stored values");
}

Test(layers, a_softmax_has_an_axis)
{
    const char *model = "x float32 2,2; y float32 2,2; SOFTMAX x -> y Softmax{beta:1};";
    expect_verdict(DIFF(model, AT(0, 0, 0, log(3), log(3)), AT(1, 0.5, 0.5, 0.5, 0.5)),
                   NN_VERDICT_PASS);
    expect_only_fault(DIFF(model, AT(0, 0, 0, log(3), log(3)), AT(1, 0.25, 0.25, 0.75, 0.75)), 0,
                      "softmax-axis", "axis 0 instead of 1");
}

Test(layers, an_argmax_may_pick_any_of_equal_values)
{
    const char *model = "x int8 1,4 s=1; axis int32 1 = 1; y int32 1; ARG_MAX x axis -> y "
                        "ArgMax{output_type:INT32};";
    nn_diff_result r = DIFF(model, AT(0, 3, 9, 8, 9), AT(2, 3));
    cr_expect(r.verdict == NN_VERDICT_PASS && r.layers[0].basis == NN_BY_TIES);
    expect_verdict(DIFF(model, AT(0, 3, 9, 8, 9), AT(2, 2)), NN_VERDICT_FAIL);
    expect_verdict(DIFF(model, AT(0, 3, 9, 8, 9), AT(2, 4)), NN_VERDICT_FAIL);
}

Test(layers, a_top_k_may_reorder_equal_values_but_not_repeat_one)
{
    const char *model =
        "x float32 1,4; k int32 - = 2; v float32 1,2; i int32 1,2; TOPK_V2 x k -> v i;";
    expect_verdict(DIFF(model, AT(0, 3, 9, 8, 9), AT(2, 9, 9), AT(3, 3, 1)), NN_VERDICT_PASS);
    expect_verdict(DIFF(model, AT(0, 3, 9, 8, 9), AT(2, 9, 9), AT(3, 3, 3)), NN_VERDICT_FAIL);
    expect_verdict(DIFF(model, AT(0, 3, 9, 8, 9), AT(2, 9, 9)), NN_VERDICT_INCOMPLETE);
}

Test(layers, float16_overflow_is_a_fault_of_its_layer_alone)
{
    const char *model = "x float32 6; y float32 6; z float32 6; MUL x x -> y; NEG y -> z;";
    nn_diff_result r = DIFF(model, AT(0, 0.5, 1.5, 2.5, 3.5, 15.5, 300),
                            AT(1, 0.25, 2.25, 6.25, 12.25, 240.25, INFINITY),
                            AT(2, -0.25, -2.25, -6.25, -12.25, -240.25, -INFINITY));
    expect_only_fault(r, 0, "float16-overflow", "65,504");
}

Test(layers, a_nan_is_never_within_bounds)
{
    const char *model = "x float32 2; y float32 2; ADD x x -> y;";
    expect_only_fault(DIFF(model, AT(0, 1, 2), AT(1, 2, NAN)), 0, "unknown", "1 not finite");
    expect_verdict(DIFF(model, AT(0, 1, NAN), AT(1, 2, -NAN)), NN_VERDICT_PASS);
    expect_verdict(DIFF(model, AT(0, 1, NAN), AT(1, 2, 0)), NN_VERDICT_FAIL);
}

Test(layers, judging_goes_on_after_an_unknown_operator)
{
    const char *model = "x float32 2; y float32 2; z float32 2; custom:Mystery x -> y; NEG y -> z;";
    nn_diff_result r = DIFF(model, AT(0, 1, 2), AT(1, 5, 6), AT(2, -5, -6));
    cr_expect(r.verdict == NN_VERDICT_INCOMPLETE && r.layers[0].status == NN_LAYER_UNCHECKED &&
              r.layers[1].status == NN_LAYER_EXACT);
    expect_only_fault(DIFF(model, AT(0, 1, 2), AT(1, 5, 6), AT(2, -5, 7)), 1, "unknown", "op 1");
}

Test(layers, a_sequence_is_judged_from_its_own_previous_step)
{
    /* h = x + 4 h. Whatever the first step loses is 4^11 times as large at the last. */
    const char *model = "x float32 1,12,1; w float32 1,1 = 1; r float32 1,1 = 4; b float32 1 = 0; "
                        "h float32 1,1 = 0;"
                        "y float32 1,12,1; UNIDIRECTIONAL_SEQUENCE_RNN x w r b h -> y;";
    double x[12] = {0.1F}, y[12] = {nextafterf(0.1F, 1)};
    for (size_t i = 1; i < 12; i++) {
        x[i] = -3 * x[0];
        y[i] = (float)((float)x[i] + 4 * y[i - 1]);
    }
    expect_verdict(DIFF(model, {0, x, 12}, {5, y, 12}), NN_VERDICT_PASS);
    y[11] += 0.001;
    expect_only_fault(DIFF(model, {0, x, 12}, {5, y, 12}), 0, "unknown", "1 of 12");
}

Test(layers, says_which_bounds_the_input_never_reached)
{
    const char *model =
        "x float32 2; y float32 2; ADD x x -> y Add{fused_activation_function:RELU6};";
    nn_diff_result r = DIFF(model, AT(0, -1, 2), AT(1, 0, 4));
    cr_expect(r.verdict == NN_VERDICT_PASS && !r.layers[0].idle_low && r.layers[0].idle_high);
}

Test(layers, dequantized_values_show_no_precision)
{
    const char *model = "x float32 4; q int8 4 s=0.00390625 z=-128; y float32 4; QUANTIZE x -> q; "
                        "DEQUANTIZE q -> y;";
    nn_diff_result r = DIFF(model, AT(0, 0.7518, 0.1, 0.2, 0.3), AT(1, 64, -102, -77, -51),
                            AT(2, 0.75, 26 / 256., 51 / 256., 77 / 256.));
    cr_expect(r.verdict == NN_VERDICT_PASS && r.precision == NN_FORMAT_F32);
}

Test(layers, a_lone_inexact_span_is_questioned_however_near)
{
    /* f is 4.5, so y may be (18, 20) or (15, 16). Without its bias it is (15, 20). */
    const char *model =
        "a int8 1,1 s=1; b int8 1,1 s=1; c int8 1,1 s=1; d int8 1,1 s=1; e int8 1,1 s=1;"
        "f int8 1,1 s=2; w int8 2,1 s=1 = 3,4; bias int32 2 s=2 = 3,0; y int8 1,2 s=2;"
        "RELU a -> b; RELU b -> c; RELU c -> d; RELU d -> e; QUANTIZE e -> f; FULLY_CONNECTED f w "
        "bias -> y;";
    expect_only_fault(DIFF(model, AT(0, 9), AT(1, 9), AT(2, 9), AT(3, 9), AT(4, 9), AT(8, 15, 20)),
                      5, "bias-dropped", "op 5");
    /* Without the exact layers before it, two values prove nothing either way. */
    expect_verdict(DIFF(model, AT(0, 9), AT(4, 9), AT(8, 15, 20)), NN_VERDICT_INCOMPLETE);
}

Test(layers, uint8_weights_beyond_int8_excuse_only_their_channel_and_only_so_far)
{
    /* Less the zero point, the channels are (201, 1), (3, 5) and (7, 2). Narrowed, the first
     * becomes (127, 1) times 201/127, which adds 0.58 * 100 / 20 steps to its 15.05. */
    const char *model = "x uint8 2,2 s=1 z=0; w uint8 3,2 s=1 z=10 = 211,11,13,15,17,12;"
                        "b int32 3 s=1 = 0,0,0; y uint8 2,3 s=20 z=0;"
                        "FULLY_CONNECTED x w b -> y FullyConnected{};";
    expect_verdict(DIFF(model, AT(0, 1, 100, 0, 200), AT(3, 15, 25, 10, 10, 50, 20)),
                   NN_VERDICT_PASS);
    expect_only_fault(DIFF(model, AT(0, 1, 100, 0, 200), AT(3, 18, 25, 10, 16, 50, 20)), 0,
                      "weights-narrowed", "channel 0 off by up to 6 steps; all 4 other values");
    expect_only_fault(DIFF(model, AT(0, 1, 100, 0, 200), AT(3, 38, 25, 10, 16, 50, 20)), 0,
                      "unknown", "");
    expect_only_fault(DIFF(model, AT(0, 1, 100, 0, 200), AT(3, 15, 28, 10, 10, 52, 20)), 0,
                      "unknown", "");
}

Test(layers, float16_shows_through_a_set_lowest_bit_even_in_subnormals)
{
    const char *model = "x float32 5; w float32 1 = 1; y float32 5; MUL x w -> y Mul{};";
    nn_diff_result r =
        DIFF(model, AT(0, 0.1, 0.3, 0.7, 1.1, 0x1.0004p-16),
             AT(2, 0x1.998002p-4, 0x1.334002p-2, 0x1.668002p-1, 0x1.198002p0, 0x1.000008p-16));
    expect_verdict(r, NN_VERDICT_PASS);
}

Test(layers, a_pad_that_its_reader_passed_by_is_not_computed)
{
    const char *model = "x float32 3; pads int32 1,2 = 0,1; y float32 4; c float32 4 = 1,2,3,4;"
                        "z float32 4; PAD x pads -> y; ADD y c -> z;";
    nn_diff_result r = DIFF(model, AT(0, 10, 20, 30), AT(2, 0, 0, 0, 0), AT(4, 11, 22, 33, 4));
    expect_verdict(r, NN_VERDICT_PASS);
    cr_expect(r.layers[0].status == NN_LAYER_NOT_COMPUTED);
    /* Here the ADD did read the empty copy. */
    r = DIFF(model, AT(0, 10, 20, 30), AT(2, 0, 0, 0, 0), AT(4, 1, 2, 3, 4));
    cr_expect(r.fault_count == 1 && r.faults->layer == 0);
    expect_verdict(DIFF(model, AT(0, 10, 20, 30), AT(2, 0, 0, 0, 0), AT(4, 11, 22, 35, 4)),
                   NN_VERDICT_FAIL);
}

Test(layers, nan_throughout_judges_nothing)
{
    nn_diff_result r =
        DIFF("x float32 3; y float32 3; TANH x -> y;", AT(0, NAN, NAN, NAN), AT(1, NAN, NAN, NAN));
    expect_verdict(r, NN_VERDICT_INCOMPLETE);
    cr_expect(!nn_has_judged_a_layer(&r));
}

Test(layers, a_function_s_fault_has_both_curves)
{
    /* A hard sigmoid, x / 6 + 1 / 2, for the logistic. */
    nn_diff_result r = DIFF("x float32 4; y float32 4; LOGISTIC x -> y;", AT(0, -3, -1.5, 1.5, 3),
                            AT(1, 0, 0.25, 0.75, 1));
    cr_assert(r.fault_count == 1 && r.faults->curve_count > 1);
    const nn_curve_point *last = &r.faults->curve[r.faults->curve_count - 1];
    cr_expect(fabs(last->input - 3) < 1e-9 && last->dumped == 1 &&
              fabs(last->right - 1 / (1 + exp(-3))) < 1e-6);
}

Test(layers, a_slope_is_fitted)
{
    const char *model = "x float32 6; y float32 6; LEAKY_RELU x -> y LeakyRelu{alpha:0.5};";
    expect_only_fault(
        DIFF(model, AT(0, -8, -4, -2, -1, 1, 3), AT(1, -1, -0.5, -0.25, -0.125, 1, 3)), 0,
        "wrong-parameter", "alpha as 0.125 instead of 0.5");
}

Test(layers, weights_alone_may_be_float16)
{
    /* In float16, 0.1 is 0.0999755859375 and 0.3 is 0.300048828125. */
    const char *model = "x float32 1,2; w float32 2,2 = 0.1,0.3,0.3,0.1; y float32 1,2;"
                        "FULLY_CONNECTED x w -> y;";
    nn_diff_result r = DIFF(model, AT(0, 4097, 3), AT(2, 410.5001220703125, 1229.5999755859375));
    expect_verdict(r, NN_VERDICT_PASS);
    cr_expect_str_eq(r.device.rows->name, "float16 weights");
    expect_verdict(DIFF(model, AT(0, 4097, 3), AT(2, 410.52, 1229.58)), NN_VERDICT_FAIL);
}

Test(layers, dequantizing_in_float16_has_to_leave_float16_values)
{
    const char *model = "x int8 2 s=0.1; y float32 2; DEQUANTIZE x -> y;";
    expect_verdict(DIFF(model, AT(0, 77, 113), AT(1, 7.69921875, 11.296875)), NN_VERDICT_PASS);
    expect_verdict(DIFF(model, AT(0, 77, 113), AT(1, 7.71875, 11.296875)), NN_VERDICT_FAIL);
    expect_verdict(DIFF(model, AT(0, 77, 113), AT(1, 7.6, 11.297)), NN_VERDICT_FAIL);
}

Test(layers, one_product_of_16_bit_activations_does_not_show_an_npu)
{
    const char *model = "a int16 1,1,2 s=1; b int16 1,2,2 s=1; y int16 1,1,2 s=1;"
                        "BATCH_MATMUL a b -> y;";
    expect_verdict(DIFF(model, AT(0, 100, 50), AT(1, 90, -70, 30, 20), AT(2, 10500, -6000)),
                   NN_VERDICT_PASS);
    expect_verdict(DIFF(model, AT(0, 100, 50), AT(1, 90, -70, 30, 20), AT(2, 10600, -6000)),
                   NN_VERDICT_FAIL);
}

Test(layers, a_floored_quotient_may_tip_but_stays_whole)
{
    const char *model = "x float32 4; d float32 1 = 3; y float32 4; FLOOR_DIV x d -> y;";
    expect_verdict(DIFF(model, AT(0, 12, 7, -20, 100), AT(2, 4, 2, -7, 33)), NN_VERDICT_PASS);
    expect_verdict(DIFF(model, AT(0, 12, 7, -20, 100), AT(2, 3, 2, -7, 33)), NN_VERDICT_PASS);
    expect_verdict(DIFF(model, AT(0, 12, 7, -20, 100), AT(2, 3.9, 2, -7, 33)), NN_VERDICT_FAIL);
}

Test(layers, a_wrong_output_scale_moves_the_bound_of_a_relu6)
{
    enum { COUNT = 64 };
    const char *model = "x uint8 64 s=0.05 z=0; b uint8 1 s=0.05 z=0 = 0; y uint8 64 s=0.024 z=0;"
                        "ADD x b -> y Add{fused_activation_function:RELU6};";
    double x[COUNT], y[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        x[i] = (double)(i * 37 % 256);
        y[i] = round(fmin(x[i] * 0.05, 6) / 0.047);
    }
    expect_only_fault(DIFF(model, {0, x, COUNT}, {2, y, COUNT}), 0, "output-scale", "scale 0.047");
}

Test(layers, a_remainder_may_tip_by_its_divisor_but_not_by_a_part_of_it)
{
    const char *model = "x float32 4; d float32 1 = 3; y float32 4; FLOOR_MOD x d -> y;";
    expect_verdict(DIFF(model, AT(0, 12, 7, -20, 5), AT(2, 3, 1, 1, 2)), NN_VERDICT_PASS);
    expect_verdict(DIFF(model, AT(0, 12, 7, -20, 5), AT(2, 0.5, 1, 1, 2)), NN_VERDICT_FAIL);
}

Test(layers, an_output_that_is_all_at_a_clamp_is_not_called_unwritten)
{
    const char *model = "x int8 8 s=0.5 z=0; y int8 8 s=0.5 z=0; ADD x x -> y;";
    nn_diff_result r = DIFF(model, AT(0, 1, 9, -4, 30, 2, -17, 8, 5),
                            AT(1, 127, 127, 127, 127, 127, 127, 127, 127));
    expect_only_fault(r, 0, "unknown", "8 of 8 values");
    r = DIFF(model, AT(0, 1, 9, -4, 30, 2, -17, 8, 5), AT(1, 85, 85, 85, 85, 85, 85, 85, 85));
    expect_only_fault(r, 0, "unwritten", "all holding 85");
}
