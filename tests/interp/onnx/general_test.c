/* Operators that lower to several nodes, or that move their operands about. */
#include "tests/harness.h"
#include "tests/onnx_writer.h"

#include <math.h>
#include <string.h>

#define X F32(SHAPE(2, 3), 1, 2, 3, 4, 5, 6)

/* Its sizes are symbolic, so nothing but ranks is known while it is read. */
static const char *matrix_model(int opset, const char *nodes)
{
    return onnx_model("opset %d; input x float32 M,N; %s; output y;", opset, nodes);
}

static void expect_refused(int opset, const char *nodes, const char *text)
{
    const char *message = onnx_refusal(matrix_model(opset, nodes));
    cr_assert(strstr(message, text), "%s", message);
}

Test(onnx_general, attributes_of_old_opsets_become_inputs)
{
    expect_onnx(matrix_model(9, "Slice x -> y starts=[1] ends=[9] axes=[1]"),
                F32(SHAPE(2, 2), 2, 3, 5, 6), 0, X);
    expect_onnx(matrix_model(9, "Pad x -> y pads=[0,1,0,0] value=7.0"),
                F32(SHAPE(2, 4), 7, 1, 2, 3, 7, 4, 5, 6), 0, X);
    expect_onnx(matrix_model(9, "Clip x -> y max=2.5"), F32(SHAPE(2, 3), 1, 2, 2.5, 2.5, 2.5, 2.5),
                0, X);
}

Test(onnx_general, an_old_softmax_takes_every_later_axis)
{
    expect_onnx(matrix_model(11, "Hardmax x -> y axis=0"), F32(SHAPE(2, 3), 0, 0, 0, 0, 0, 1), 0,
                X);
    expect_onnx(matrix_model(13, "Hardmax x -> y axis=0"), F32(SHAPE(2, 3), 0, 0, 0, 1, 1, 1), 0,
                X);
}

Test(onnx_general, the_last_part_of_a_split_is_the_short_one)
{
    expect_onnx(matrix_model(18, "Split x -> a y axis=1 num_outputs=2"), F32(SHAPE(2, 1), 3, 6), 0,
                X);
}

Test(onnx_general, no_axes_are_all_or_none)
{
    expect_onnx(matrix_model(18, "ReduceSumSquare x -> y keepdims=0"), F32(SCALAR, 91), 0, X);
    expect_onnx(matrix_model(18, "ReduceSum x -> y noop_with_empty_axes=1"), X, 0, X);
}

Test(onnx_general, log_sum_exp_does_not_overflow)
{
    expect_onnx(matrix_model(13, "ReduceLogSumExp x -> y axes=[1] keepdims=0"),
                F32(SHAPE(2), 1000 + log(2), -INFINITY), 1e-4,
                F32(SHAPE(2, 2), 1000, 1000, -INFINITY, -INFINITY));
}

/* DepthToSpace with blocks of 1 changes nothing, but leaves its result channels-last. */
#define ON_AN_IMAGE "input x float32 1,2,1,3; DepthToSpace x -> t blocksize=1; %s; output y;"

Test(onnx_general, axes_follow_the_stored_layout)
{
    nn_tensor x = F32(SHAPE(1, 2, 1, 3), 1, 2, 3, 4, 5, 6);
    expect_onnx(onnx_model(ON_AN_IMAGE, "ReduceMean t -> y axes=[2,3] keepdims=0"),
                F32(SHAPE(1, 2), 2, 5), 0, x);
    expect_onnx(onnx_model(ON_AN_IMAGE, "ReduceMax t -> y axes=[2] keepdims=0"),
                F32(SHAPE(1, 2, 3), 1, 2, 3, 4, 5, 6), 0, x);
    expect_onnx(onnx_model(ON_AN_IMAGE, "const p int64 8 = 0,-1,0,0,0,0,0,1; Pad t p -> y"),
                F32(SHAPE(1, 1, 1, 4), 4, 5, 6, 0), 0, x);
}

/* The bytes 169 and 7 hold the weights 1, 2 and -1, before the scale. */
Test(onnx_general, packed_weights_multiply)
{
    expect_onnx(matrix_model(17, "const w uint8 1,1,8 = 169,7; const s float32 1 = 0.5;"
                                 "com.microsoft:MatMulNBits x w s -> y K=3 N=1 block_size=16"),
                F32(SHAPE(2, 1), 1, 4), 0, X);
}

Test(onnx_general, a_mask_survives_bfloat16)
{
    const char *model = onnx_model("input x float32 2; const c float32 - = -3.4028234e38;"
                                   "Mul x c -> y; output y;");
    nn_outcome outcome =
        NNREF("run", model, "-i", scratch_text("x.txt", "0 1"), "--precision", "bf16");
    expect_contains(outcome.out, "0 -inf");
}

Test(onnx_general, multinomial_draws_the_only_likely_class)
{
    expect_onnx(matrix_model(13, "Multinomial x -> y sample_size=2 seed=3.0"),
                I32(SHAPE(2, 2), 1, 1, 0, 0), 0, F32(SHAPE(2, 2), -99, 0, 0, -99));
}

Test(onnx_general, a_constant_output_is_dumped)
{
    const char *model = onnx_model("Constant -> y value_float=2.5; output y;");
    nn_outcome outcome = NNREF("run", model, "--dump", scratch_path("dump"));
    expect_status(outcome, 0);
    expect_contains(file_contents(scratch_path("dump/manifest.json"), NULL), "\"y\"");
}

Test(onnx_general, what_nnref_lacks_is_refused)
{
    expect_refused(13, "const t bool - = 1; Dropout x - t -> y", "training mode");
    expect_refused(13, "Einsum x -> y equation='ijk'", "its term has 3 letters");
    expect_refused(13, "RNN x x x -> y activations=['Softsign']", "Softsign");
    expect_refused(13, "Softmax x -> y temperature=2.0", "temperature");
}
