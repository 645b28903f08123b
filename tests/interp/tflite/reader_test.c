#include "tests/interp/running.h"

/* A model of one subgraph that gives tensor 2. */
static const char *model_with(const char *code, const char *buffer, const char *graph)
{
    return model_from_json("m", nn_arena_format(test_arena(),
                                                "{version:3, operator_codes:[{%s}], buffers:[{}, "
                                                "{data:[%s]}], subgraphs:[{outputs:[2], %s}]}",
                                                code, buffer, graph));
}

static void expect_refusal(const char *path, const char *cause)
{
    nn_outcome run = NNREF("run", path, "--random", "1");
    expect_status(run, 2);
    expect_contains(run.err, path);
    expect_contains(run.err, cause);
    cr_expect(run.out[0] == '\0');
}

static void expect_add_refusal(const char *graph, const char *cause)
{
    expect_refusal(model_with("builtin_code:ADD", "0,0,0,0", graph), cause);
}

#define THREE_TENSORS "inputs:[0], tensors:[{shape:[2]}, {shape:[2]}, {shape:[2]}],"

Test(tflite, weights_are_mapped_not_copied)
{
    const nn_model *model = load_model(model_path("two_adds"));
    const unsigned char *weights = model->graphs[0].values[1].tensor.data;
    cr_expect(weights >= model->bytes && weights < model->bytes + model->size);
}

Test(tflite, int4_weights_unpack_low_nibble_first)
{
    const char *path = model_with("builtin_code:DEQUANTIZE", "248,7",
                                  "tensors:[{}, {shape:[3], type:INT4, buffer:1, "
                                  "quantization:{scale:[0.5], zero_point:[0]}}, {shape:[3]}],"
                                  "operators:[{inputs:[1], outputs:[2]}]");
    expect_tensor(result_of(runner_for(load_model(path), NULL), NULL, 0),
                  F32(SHAPE(3), -4, -0.5, 3.5), 0);
}

static const char *sparse_model(const char *indices)
{
    return model_with(
        "builtin_code:DENSIFY", "1,2,3,4",
        nn_arena_format(test_arena(),
                        "tensors:[{}, {shape:[2,4], type:INT8, buffer:1, "
                        "sparsity:{traversal_order:[0,1,2], block_map:[1], dim_metadata:["
                        "{dense_size:2}, {format:SPARSE_CSR, array_segments_type:Int32Vector, "
                        "array_segments:{values:[0,1,2]},"
                        "array_indices_type:Uint8Vector, array_indices:{values:[%s]}}, "
                        "{dense_size:2}]}}, {shape:[2,4], type:INT8}],"
                        "operators:[{inputs:[1], outputs:[2]}]",
                        indices));
}

Test(tflite, sparse_blocks_expand)
{
    expect_tensor(result_of(runner_for(load_model(sparse_model("1,0")), NULL), NULL, 0),
                  I8(SHAPE(2, 4), PLAIN, 0, 0, 1, 2, 3, 4, 0, 0), 0);
    expect_refusal(sparse_model("2,0"), "tensor 1: a sparse index is out of range");
}

Test(tflite, state_lasts_from_run_to_run)
{
    /* An RNN whose weights and bias are all 1: h = x + h + 1. */
    nn_runner *runner = runner_for(
        load_model(model_with(
            "builtin_code:RNN", "0,0,128,63",
            "inputs:[0], tensors:[{shape:[1,1]}, {shape:[1,1], buffer:1}, {shape:[1,1]}, "
            "{shape:[1], buffer:1},"
            "{shape:[1,1], is_variable:true}], operators:[{inputs:[0,1,1,3,4], outputs:[2]}]")),
        NULL);
    nn_tensor x = F32(SHAPE(1, 1), 2);
    expect_tensor(result_of(runner, TENSORS(x)), F32(SHAPE(1, 1), 3), 0);
    expect_tensor(result_of(runner, TENSORS(x)), F32(SHAPE(1, 1), 6), 0);
    nn_runner_reset(runner);
    expect_tensor(result_of(runner, TENSORS(x)), F32(SHAPE(1, 1), 3), 0);
}

Test(tflite, names_files_that_are_no_model)
{
    expect_refusal(scratch_text("empty.tflite", ""), "the file is empty");
    expect_refusal(
        scratch_text("lfs.tflite", "version https://git-lfs.github.com/spec/v1\noid sha256:00\n"),
        "git lfs pull");
    expect_refusal(scratch_path("absent.tflite"), "No such file");
    expect_refusal(scratch_path(""), "Is a directory");
}

Test(tflite, names_a_truncated_file)
{
    size_t size;
    const char *bytes = file_contents("testdata/digits_int8.tflite", &size);
    expect_refusal(scratch_file("half.tflite", bytes, size / 2), "truncated");
}

Test(tflite, names_the_layer_of_an_inconsistent_graph)
{
    expect_add_refusal(THREE_TENSORS "operators:[{inputs:[0,7], outputs:[2]}]",
                       "op 0 (ADD): it names tensor 7, and the graph has 3");
    expect_add_refusal(THREE_TENSORS "operators:[{inputs:[0,1], outputs:[2]}]",
                       "op 0 (ADD): it reads tensor 1, which has no data");
    expect_add_refusal(THREE_TENSORS
                       "operators:[{inputs:[0,2], outputs:[1]}, {inputs:[0,1], outputs:[2]}]",
                       "cycle");
    expect_add_refusal(THREE_TENSORS
                       "operators:[{inputs:[0,0], outputs:[2]}, {inputs:[0,0], outputs:[2]}]",
                       "op 1 (ADD): it writes tensor 2, which op 0 writes too");
    expect_add_refusal(THREE_TENSORS "operators:[{opcode_index:4, inputs:[0,0], outputs:[2]}]",
                       "op 0: it names operator code 4");
    expect_add_refusal(THREE_TENSORS "operators:[{inputs:[0], outputs:[2]}]",
                       "op 0 (ADD): it has 1 inputs, and needs 2");
}

Test(tflite, names_shapes_and_buffers_that_disagree)
{
    expect_add_refusal("inputs:[0], tensors:[{shape:[2]}, {shape:[2], buffer:1}, {shape:[2]}], "
                       "operators:[{inputs:[0,1], outputs:[2]}]",
                       "tensor 1: its buffer has 4 bytes, and float32[2] takes 8");
    expect_add_refusal("inputs:[0], tensors:[{shape:[2]}, {}, {shape:[3]}], "
                       "operators:[{inputs:[0,0], outputs:[2]}]",
                       "op 0 (ADD): tensor 2 is declared as [3], but comes out as [2]");
    expect_add_refusal("inputs:[2], tensors:[{}, {}, {shape:[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]}]",
                       "past the limit of 16");
}

Test(tflite, refuses_an_output_scale_of_zero)
{
    expect_add_refusal("inputs:[0], tensors:[{shape:[2], type:INT8, quantization:{scale:[1]}}, {},"
                       "{shape:[2], type:INT8, quantization:{scale:[0]}}], "
                       "operators:[{inputs:[0,0], outputs:[2]}]",
                       "op 0 (ADD): output tensor 2 has a scale of 0");
}

Test(tflite, names_an_unknown_operator)
{
    const char *graph = THREE_TENSORS "operators:[{inputs:[0], outputs:[2]}]";
    expect_refusal(model_with("builtin_code:CUSTOM, custom_code:'Mystery'", "", graph),
                   "op 0 (Mystery): nnref does not have this custom operator");
    expect_refusal(model_with("builtin_code:CUSTOM, custom_code:'RELU'", "", graph),
                   "custom operator");
    expect_refusal(model_with("builtin_code:CONCAT_EMBEDDINGS", "", graph),
                   "op 0 (CONCAT_EMBEDDINGS): nnref does not have this operator");
}

Test(tflite, asks_for_the_model_from_before_compilation)
{
    const char *const codes[] = {"DISPATCH_OP", "edgetpu-custom-op", "ethos-u"};
    for (size_t k = 0; k < NN_LENGTH(codes); k++)
        expect_refusal(
            model_with(
                nn_arena_format(test_arena(), "builtin_code:CUSTOM, custom_code:'%s'", codes[k]),
                "", THREE_TENSORS "operators:[{inputs:[0], outputs:[2]}]"),
            "from before compilation");
}

Test(tflite, refuses_a_subgraph_that_calls_itself)
{
    expect_refusal(
        model_with("builtin_code:WHILE", "", THREE_TENSORS "operators:[{inputs:[0], outputs:[2]}]"),
        "subgraph 0 calls itself");
}

Test(tflite, no_prefix_of_a_model_is_read_out_of_bounds)
{
    size_t size, refused = 0;
    const char *bytes = file_contents(model_path("two_adds"), &size);
    for (size_t length = 0; length < size; length++) {
        nn_error error;
        nn_model *model;
        refused += nn_model_load(nn_arena_copy(test_arena(), bytes, length, 1), length, NULL,
                                 &model, &error) != NN_OK;
        nn_model_free(model);
    }
    cr_expect(refused >= size - 16, "only padding may go unnoticed");
}
