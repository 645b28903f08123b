/* Attention, and Scan. With queries of 0, each result is the mean of the values that are seen. */
#include "tests/harness.h"
#include "tests/onnx_writer.h"

#define VALUES_OF_ONE_HEAD F32(SHAPE(1, 3, 1), 3, 6, 12)

static const char *attention(const char *constants, const char *operands)
{
    return onnx_model("opset 25; input v float32 N,S,1; const q float32 1,2,2 = 0; %s;"
                      "Attention q v v %s q_num_heads=2 kv_num_heads=1; output y;",
                      constants, operands);
}

Test(onnx_attention, masks_and_windows_hide_keys)
{
    expect_onnx(attention("", "-> y"), F32(SHAPE(1, 2, 2), 7, 7, 7, 7), 1e-6, VALUES_OF_ONE_HEAD);
    expect_onnx(attention("", "-> y is_causal=1"), F32(SHAPE(1, 2, 2), 3, 3, 4.5, 4.5), 0,
                VALUES_OF_ONE_HEAD);
    expect_onnx(attention("", "-> y left_window_size=0 right_window_size=1"),
                F32(SHAPE(1, 2, 2), 4.5, 4.5, 9, 9), 0, VALUES_OF_ONE_HEAD);
    expect_onnx(attention("const m bool 2,2 = 0,0,0,1", "m -> y"), F32(SHAPE(1, 2, 2), 0, 0, 6, 6),
                0, VALUES_OF_ONE_HEAD);
}

Test(onnx_attention, new_queries_are_the_last_of_their_sequence)
{
    expect_onnx(attention("const n int64 1 = 3", "- - - n -> y is_causal=1"),
                F32(SHAPE(1, 2, 2), 4.5, 4.5, 7, 7), 1e-6, VALUES_OF_ONE_HEAD);
    const char *model = attention("const p float32 1,1,1,1 = 9", "- p p -> y k is_causal=1");
    expect_onnx(model, F32(SHAPE(1, 2, 2), 6, 6, 6, 6), 1e-6, VALUES_OF_ONE_HEAD);
}

Test(onnx_attention, a_list_of_lengths_marks_the_padding)
{
    expect_onnx(
        onnx_model("input v float32 1,3,1; const q float32 1,1,1 = 0; const n int32 1 = 2;"
                   "com.microsoft:MultiHeadAttention q v v - n -> y num_heads=1; output y;"),
        F32(SHAPE(1, 1, 1), 4.5), 0, VALUES_OF_ONE_HEAD);
}

#define SCAN                                                                                       \
    "input x float32 2,T; const zero float32 2 = 0; Scan zero x -> last y num_scan_inputs=1"       \
    " scan_input_axes=[1] %s body={ input s; input e; Add s e -> t; output t; output t; };"        \
    "output y;"

Test(onnx_scan, takes_and_gives_any_axis_in_either_direction)
{
    nn_tensor x = F32(SHAPE(2, 3), 1, 2, 3, 10, 20, 30);
    expect_onnx(onnx_model(SCAN, ""), F32(SHAPE(3, 2), 1, 10, 3, 30, 6, 60), 0, x);
    expect_onnx(onnx_model(SCAN, "scan_input_directions=[1] scan_output_directions=[1]"
                                 " scan_output_axes=[-1]"),
                F32(SHAPE(2, 3), 6, 5, 3, 60, 50, 30), 0, x);
}

/* An error of 1 in 10,000 is far past the rounding of three sums. */
Test(onnx_scan, is_judged_by_the_bounds_of_its_body)
{
    const char *model = onnx_model(SCAN, "");
    const char *x = onnx_tensor_file("x.pb", "x float32 2,3 = 0.1,0.2,0.3,1.1,1.3,1.7");
    const char *text = "y float32 3,2 = 0.1,1.1,0.3,2.4,0.6,%s";
    const char *y = onnx_tensor_file("y.pb", nn_arena_format(test_arena(), text, "4.1000004"));
    expect_status(NNREF("diff", model, y, "-i", x), 0);
    y = onnx_tensor_file("y.pb", nn_arena_format(test_arena(), text, "4.1004"));
    expect_status(NNREF("diff", model, y, "-i", x), 1);
}
