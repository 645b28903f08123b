/* What newer opsets added, and what ONNX Runtime's optimizer and quantizer write. */
#include "tests/harness.h"
#include "tests/onnx_writer.h"

#include <math.h>

#define X F32(SHAPE(4), -20, -1, 2.5, 20)

static const char *model_of(const char *text)
{
    return onnx_model("opset 29; input x float32 4; %s; output y;", text);
}

Test(onnx_newer, narrow_integers_keep_their_width_through_other_nodes)
{
    expect_onnx(model_of("const s float32 - = 1; const z0 int4 - = 0; Identity z0 -> z;"
                         "QuantizeLinear x s z -> y"),
                I8(SHAPE(4), PLAIN, -8, -1, 2, 7), 0, X);
    expect_onnx(model_of("const s float32 - = 1; const z0 int8 - = 0; Cast z0 -> z to=26;"
                         "QuantizeLinear x s z -> y"),
                I8(SHAPE(4), PLAIN, -2, -1, 1, 1), 0, X);
    expect_onnx(model_of("const like int4 - = 0; CastLike x like -> y"),
                I8(SHAPE(4), PLAIN, 0, -1, 2, 0), 0, X);
    expect_onnx(model_of("Cast x -> n to=6; Cast n -> y to=22"), I8(SHAPE(4), PLAIN, -4, -1, 2, 4),
                0, X);
    expect_onnx(model_of("const w int2 4 = -2,-1,0,1; const s float32 - = 2;"
                         "DequantizeLinear w s -> d; Add x d -> y"),
                F32(SHAPE(4), -24, -3, 2.5, 22), 0, X);
}

/* The quotient is 257. In bfloat16 the input becomes 10.0625, and 257.6 becomes 258. */
Test(onnx_newer, a_quantizer_divides_in_its_precision)
{
    const char *text = "const s float32 - = 0.0390625; QuantizeLinear x s -> y output_dtype=5 %s";
    nn_tensor x = F32(SHAPE(4), 0, 0, 0, 10.0390625);
    expect_onnx(model_of(nn_arena_format(test_arena(), text, "precision=0")),
                I16(SHAPE(4), PLAIN, 0, 0, 0, 257), 0, x);
    expect_onnx(model_of(nn_arena_format(test_arena(), text, "precision=16")),
                I16(SHAPE(4), PLAIN, 0, 0, 0, 258), 0, x);
}

Test(onnx_newer, quantizers_with_newer_attributes_still_form_a_group)
{
    const char *model = model_of("const s float32 - = 1; QuantizeLinear x s -> q output_dtype=3;"
                                 "DequantizeLinear q s -> d output_dtype=1; Abs d -> a;"
                                 "QuantizeLinear a s -> y output_dtype=3 precision=1 block_size=0");
    expect_onnx(model, I8(SHAPE(4), PLAIN, 20, 1, 2, 20), 0, X);
    cr_assert(!strstr(NNREF("info", model).out, "DequantizeLinear"));
}

Test(onnx_newer, aligned_corners_go_by_the_whole_size)
{
    expect_onnx(model_of("const s float32 1 = 0.6; Resize x - s -> y mode='linear'"
                         " coordinate_transformation_mode='align_corners'"),
                F32(SHAPE(2), -20, 20), 0, X);
}

Test(onnx_newer, interpolated_integers_are_truncated)
{
    expect_onnx(onnx_model("input x int8 2; const s float32 1 = 2; Resize x - s -> y mode='linear';"
                           "output y;"),
                I8(SHAPE(4), PLAIN, -5, -2, 2, 5), 0, I8(SHAPE(2), PLAIN, -5, 5));
}

Test(onnx_newer, negative_pads_crop_in_every_mode)
{
    expect_onnx(model_of("const p int64 2 = -1,2; Pad x p -> y mode='wrap'"),
                F32(SHAPE(5), -1, 2.5, 20, -1, 2.5), 0, X);
    expect_onnx(model_of("const p int64 2 = -5,3; Pad x p -> y"), F32(SHAPE(2), 0, 0), 0, X);
    expect_onnx(model_of("const n int64 1 = 1; CenterCropPad x n -> y"), F32(SHAPE(1), -1), 0, X);
    expect_onnx(model_of("const n int64 1 = 5; CenterCropPad x n -> y"),
                F32(SHAPE(5), -20, -1, 2.5, 20, 0), 0, X);
}

Test(onnx_newer, a_small_log_probability_is_kept)
{
    expect_onnx(onnx_model("input x float32 2; LogSoftmax x -> y; output y;"),
                F32(SHAPE(2), -exp(-20), -20), 1e-15, F32(SHAPE(2), 0, -20));
}

Test(onnx_newer, a_scattered_mean_counts_what_was_there)
{
    expect_onnx(model_of("const i int64 2 = 1,1; const u float32 2 = 3,4;"
                         "ScatterElements x i u -> y reduction='mean'"),
                F32(SHAPE(4), -20, 2, 2.5, 20), 0, X);
}

Test(onnx_newer, a_fused_activation_follows_the_added_input)
{
    const char *text =
        "input x float32 1,1,2; const w float32 1,1,1 = 2; const z float32 1,1,2 = 1;"
        "com.microsoft:FusedConv x w - z -> y %s; output y;";
    nn_tensor x = F32(SHAPE(1, 1, 2), -2, 3);
    expect_onnx(onnx_model(text, "activation='Clip' activation_params=[-1.0,5.0]"),
                F32(SHAPE(1, 1, 2), -1, 5), 0, x);
    expect_onnx(onnx_model(text, "activation='LeakyRelu' activation_params=[0.5]"),
                F32(SHAPE(1, 1, 2), -1.5, 7), 0, x);
}

Test(onnx_newer, kinds_that_stay_out_are_named)
{
    expect_contains(onnx_refusal(model_of("StringConcat x x -> y")), "strings");
    expect_contains(onnx_refusal(model_of("SplitToSequence x -> y")), "sequences");
    expect_contains(onnx_refusal(model_of("RandomNormalLike x -> y")), "random");
    expect_contains(onnx_refusal(model_of("ai.onnx.preview.training:Adam x -> y")), "training");
}

Test(onnx_newer, every_missing_operator_is_named_even_among_many)
{
    const char *text = "Identity x -> y";
    for (int k = 0; k < 30; k++)
        text = nn_arena_format(test_arena(), "%s; Unheard%02d x -> a%d; Unheard%02d x -> b%d", text,
                               k, k, k, k);
    const char *message = onnx_refusal(model_of(text));
    for (int k = 0; k < 30; k++)
        expect_contains(message, nn_arena_format(test_arena(), "Unheard%02d", k));
}

/* E4M3 has three bits of fraction, so 40 / 3 becomes 13 and 5 / 3 becomes 1.625. */
Test(onnx_newer, small_floats_keep_their_type_through_other_nodes)
{
    const char *texts[] = {
        "const z e4m3 - = 0; QuantizeLinear x s z -> q; Identity q -> r; DequantizeLinear r s z -> "
        "d",
        "QuantizeLinear x s -> q output_dtype=17; Identity q -> r; DequantizeLinear r s -> d"};
    for (size_t k = 0; k < NN_LENGTH(texts); k++)
        expect_onnx(model_of(nn_arena_format(test_arena(),
                                             "const s float32 - = 1.5; %s; Neg d -> y", texts[k])),
                    F32(SHAPE(4), 19.5, 1.03125, -2.4375, -19.5), 0, X);
    expect_onnx(
        model_of(
            "const s e8m0 - = 129; Cast x -> q to=23; DequantizeLinear q s -> y output_dtype=1"),
        F32(SHAPE(4), -24, -4, 8, 24), 0, X);
    expect_contains(onnx_refusal(model_of("Cast x -> q to=17; Add q q -> y")), "floats of 8 bits");
}

/* The second box lies outside the image. */
Test(onnx_newer, a_region_is_pooled_by_its_largest_values)
{
    expect_onnx(onnx_model("input x float32 1,1,2,4; const r float32 2,5 = 0,-2,0,4,2,0,20,0,24,2;"
                           "MaxRoiPool x r -> y pooled_shape=[1,2] spatial_scale=0.5; output y;"),
                F32(SHAPE(2, 1, 1, 2), 5, 7, 0, 0), 0,
                F32(SHAPE(1, 1, 2, 4), 1, 2, 7, 9, 5, 3, 4, 9));
}

/* Every gate is 1 but the candidate, which is the second input. That rounds from 1.4 to 1 step. */
Test(onnx_newer, a_dynamic_lstm_rounds_its_input_to_bytes)
{
    const char *path = onnx_model(
        "input x float32 1,1,2; const w int8 1,2,4 = 0,0,0,0,0,0,0,1; const r int8 1,1,4 = 0;"
        "const b float32 1,8 = 99,99,99,0,0,0,0,0; const s float32 1 = 0.5; const z int8 1 = 0;"
        "com.microsoft:DynamicQuantizeLSTM x w r b - - - - s z s z -> y hidden_size=1; output y;");
    expect_onnx(path, F32(SHAPE(1, 1, 1, 1), tanh(tanh(0.5))), 1e-6, F32(SHAPE(1, 1, 2), 255, 1.4));
}
