#include "tests/onnx_writer.h"
#include "tests/sketch.h"

#include <sys/stat.h>

/* The nodes are out of order, as AMD's quantizer can leave them. */
#define TWO_CONVOLUTIONS(second_weights)                                                           \
    "input x float32 1,2,1,2; const first_weights float32 2,2,1,1 = 1,0,1,1;"                      \
    "const second_weights float32 1,2,1,1 " second_weights ";"                                     \
    "Conv a second_weights -> y; Conv x first_weights -> a; output y;"
#define X F32(NN_SHAPE(1, 2, 1, 2), 1, 2, 3, 4)
#define A F32(NN_SHAPE(1, 2, 1, 2), 1, 2, 4, 6)
#define Y F32(NN_SHAPE(1, 1, 1, 2), 14, 22)

static const char *input_file(void)
{
    return onnx_tensor_file("x.pb", "x float32 1,2,1,2 = 1,2,3,4");
}

static bool file_has(const char *path, const char *text)
{
    size_t size, length = strlen(text);
    const char *bytes = file_contents(path, &size);
    for (size_t i = 0; i + length <= size; i++)
        if (memcmp(bytes + i, text, length) == 0)
            return true;
    return false;
}

Test(onnx_cutting, expose_adds_outputs_in_the_files_layout)
{
    const char *model = onnx_model(TWO_CONVOLUTIONS("= 2,3")), *all = scratch_path("all.onnx");
    json_t *map = parsed(NNREF("expose", model, "-o", all, "--json").out);
    cr_expect_str_eq(text_at(map, "outputs.1.name"), "a");
    cr_expect_eq(number_at(map, "outputs.1.shape.1"), 2);
    nn_tensor exposed = onnx_result(all, 1, OUTPUTS(X));
    expect_tensor(&exposed, A, 0);

    expect_status(NNREF("expose", model, "-o", all, "--until", "1"), 0);
    expect_onnx(all, A, 0, X);
    cr_expect_not(file_has(all, "second_weights"));
}

Test(onnx_cutting, bfloat16_is_exposed_as_float32_under_its_name)
{
    const char *all = scratch_path("all.onnx");
    const char *model =
        onnx_model("input x float32 1; Cast x -> h to=16; Cast h -> y to=1; output y;");
    expect_status(NNREF("expose", model, "-o", all, "--until", "0"), 0);
    expect_onnx(all, F32(NN_SHAPE(1), 256), 0, F32(NN_SHAPE(1), 256.5F));
    cr_expect_str_eq(text_at(parsed(NNREF("info", all, "--json").out), "outputs.0.name"), "h");
}

Test(onnx_cutting, external_data_moves_into_a_file_that_cannot_share_it)
{
    scratch_file("weights.data", (float[]){9, 2, 3}, 3 * sizeof(float));
    const char *model = onnx_model(TWO_CONVOLUTIONS("in weights.data 4"));
    expect_status(NNREF("expose", model, "-o", scratch_path("beside.onnx")), 0);
    cr_expect(file_has(scratch_path("beside.onnx"), "weights.data"));
    cr_assert(mkdir(scratch_path("far"), 0700) == 0);
    expect_status(NNREF("expose", model, "-o", scratch_path("far/all.onnx")), 0);
    expect_onnx(scratch_path("far/all.onnx"), Y, 0, X);

    expect_status(
        NNREF("extract", model, "--ops", "0", "-i", input_file(), "-o", scratch_path("t")), 0);
    expect_onnx(scratch_path("t/model.onnx"), Y, 0, A);
    cr_expect_not(file_has(scratch_path("t/model.onnx"), "first_weights"));
    cr_expect_arr_eq(file_contents(scratch_path("t/in0.bin"), NULL), A.data, 4 * sizeof(float));
}

Test(onnx_files, inputs_go_by_the_name_inside_the_file)
{
    const char *model = onnx_model("input a float32 1; input b float32 1; Sub a b -> y; output y;");
    const char *a = onnx_tensor_file("1.pb", "a float32 1 = 5000");
    const char *b = onnx_tensor_file("2.pb", "b float32 1 = 679");
    nn_outcome outcome = NNREF("run", model, "-i", b, "-i", a);
    expect_contains(outcome.out, "4321");
    cr_expect_null(strstr(outcome.out, "-4321"));

    outcome = NNREF("run", model, "-i", a, "-i", scratch_text("bad.pb", "\x4a\x7f"));
    expect_status(outcome, 2);
    expect_contains(outcome.err, "bad.pb: read as an ONNX TensorProto");
}

Test(onnx_files, a_test_data_set_gives_inputs_and_is_a_dump)
{
    const char *model = onnx_model(TWO_CONVOLUTIONS("= 2,3")), *set = scratch_path("set");
    cr_assert(mkdir(set, 0700) == 0);
    onnx_tensor_file("set/input_0.pb", "other float32 1,2,1,2 = 1,2,3,4");
    onnx_tensor_file("set/output_0.pb", "result float32 1,1,1,2 = 14,22");
    expect_contains(NNREF("run", model, "-i", set).out, "22");
    onnx_tensor_file("set/hidden.pb", "a float32 1,2,1,2 = 1,2,4,6");
    expect_status(NNREF("diff", model, set), 0);
    onnx_tensor_file("set/output_0.pb", "result float32 1,1,1,2 = 14,23");
    cr_expect_eq(number_at(parsed(NNREF("diff", model, set, "--json").out), "first_fault.op"), 0);
}

Test(onnx_files, tensors_inside_a_group_are_ignored)
{
    const char *model = onnx_model("input q int8 2; const s float32 - = 0.5; const z int8 - = 0;"
                                   "DequantizeLinear q s z -> in/real; Relu in/real -> y; "
                                   "QuantizeLinear y s z -> r; output r;");
    const char *dump = scratch_path("dump");
    cr_assert(mkdir(dump, 0700) == 0);
    scratch_file("dump/q.bin", (int8_t[]){-4, 6}, 2);
    scratch_file("dump/r.bin", (int8_t[]){0, 6}, 2);
    scratch_file("dump/in_real.bin", (float[]){-2, 3}, 8);
    expect_status(NNREF("diff", model, dump), 0);
    scratch_file("dump/in_other.bin", (float[]){-2, 3}, 8);
    expect_status(NNREF("diff", model, dump), 1);
}

Test(onnx_files, raw_files_take_their_shapes_from_an_open_batch)
{
    const char *model = onnx_model("input x float32 N,2,1,2; const w float32 2,2,1,1 = 1,0,1,1;"
                                   "Conv x w -> a; output a;");
    expect_status(NNREF("diff", model, scratch_file("a.bin", A.data, 16), "-i", input_file()), 0);
    cr_expect_eq(number_at(parsed(NNREF("info", model, "--json").out), "outputs.0.shape.3"), 2);
}
