/* Options that nnref does not know, and operators that lower to several nodes. */
#include "tests/interp/running.h"

static const char *model_of(const char *codes, const char *buffers, const char *subgraphs)
{
    return model_from_json(
        "lowered",
        nn_arena_format(test_arena(),
                        "{version: 3, operator_codes: [%s], buffers: [{}, %s], subgraphs: [%s]}",
                        codes, buffers, subgraphs));
}

static void expect_result(const char *path, nn_tensor input, nn_tensor expected)
{
    expect_tensor(result_of(runner_for(load_model(path), NULL), TENSORS(input)), expected, 0);
}

static const char *refusal_of(const char *path)
{
    const char *refusal = load_model(path)->graphs[0].layers[0].refusal;
    return refusal ? refusal : "";
}

#define UNARY(operator)                                                                            \
    "{tensors: [{shape: [2]}, {shape: [2]}], inputs: [0], outputs: [1],"                           \
    " operators: [{inputs: [0, 0], outputs: [1], "                                                 \
    operator"}]}"

Test(tflite_options, a_field_from_a_later_schema_is_refused)
{
    const char *add = "{builtin_code: 'ADD'}";
    expect_contains(refusal_of(model_of(add, "{}",
                                        UNARY("builtin_options_type: 'AddOptions',"
                                              " builtin_options: {from_a_later_schema: 1}"))),
                    "field 2");
}

Test(tflite_options, those_of_another_operator_count_as_none)
{
    expect_result(model_of("{builtin_code: 'ADD'}", "{}",
                           UNARY("builtin_options_type: 'MulOptions',"
                                 " builtin_options: {fused_activation_function: 'RELU'}")),
                  F32(SHAPE(2), -1, 2), F32(SHAPE(2), -2, 4));
}

#define COMPOSITE_CODES                                                                            \
    "{builtin_code: 'STABLEHLO_COMPOSITE'}, {builtin_code: 'MUL'}, {builtin_code: 'SKIP_GRAM'}"
#define CALLS(subgraph)                                                                            \
    "{tensors: [{shape: [2]}, {shape: [2]}], inputs: [0], outputs: [1], operators: [{inputs: [0]," \
    " outputs: [1], builtin_options_2_type: 'StableHLOCompositeOptions',"                          \
    " builtin_options_2: {decomposition_subgraph_index: " #subgraph "}}]},"

Test(tflite_composite, is_one_layer_with_the_nodes_of_its_decomposition)
{
    const char *path = model_of(COMPOSITE_CODES, "{}", CALLS(1) CALLS(2) UNARY("opcode_index: 1"));
    expect_result(path, F32(SHAPE(2), -3, 2), F32(SHAPE(2), 9, 4));
    const nn_graph *graph = &load_model(path)->graphs[0];
    cr_expect(graph->layer_count == 1 && graph->node_count == 1 &&
              graph->nodes[0].op == &nn_op_mul);
}

Test(tflite_composite, a_quantized_result_inside_it_is_rounded_and_has_a_bound)
{
#define STEPS(scale)                                                                               \
    "{shape: [1], type: 'INT8', quantization: {scale: [" #scale "], zero_point: [0]}}"
    const nn_model *model = load_model(
        model_of(COMPOSITE_CODES, "{}",
                 "{tensors: [" STEPS(1) "," STEPS(
                     1) "], inputs: [0], outputs: [1], operators: [{inputs: [0],"
                        " outputs: [1], builtin_options_2_type: 'StableHLOCompositeOptions',"
                        " builtin_options_2: {decomposition_subgraph_index: 1}}]},"
                        "{tensors: [" STEPS(1) "," STEPS(8) "," STEPS(
                            1) "], inputs: [0], outputs: [2], operators:"
                               " [{opcode_index: 1, inputs: [0, 0], outputs: [1]},"
                               " {opcode_index: 1, inputs: [1, 0], outputs: [2]}]}"));
    nn_runner *runner = runner_for(model, NULL);
    nn_tensor x = I8(SHAPE(1), QUANT(1, 0), 3), y;
    expect_tensor(result_of(runner, TENSORS(x)), I8(SHAPE(1), QUANT(1, 0), 8 * 3), 0);

    nn_error error;
    nn_method method = {test_profile("litert"), .goal = NN_SHADOWS};
    assert_ok(&error, nn_run_layer(runner, 0, (const nn_tensor *[]){&x}, &y, &method, test_arena(),
                                   &error));
    cr_expect(nn_real_at(&y, 0).value == 27 && nn_real_at(&y, 0).error >= 27 - 24);
}

Test(tflite_composite, may_pass_its_input_on)
{
    expect_result(model_of(COMPOSITE_CODES, "{}",
                           CALLS(1) "{tensors: [{shape: [2]}], inputs: [0], outputs: [0]}"),
                  F32(SHAPE(2), -3, 2), F32(SHAPE(2), -3, 2));
}

Test(tflite_composite, names_what_keeps_it_from_running)
{
    expect_contains(refusal_of(model_of(COMPOSITE_CODES, "{}", CALLS(1) UNARY("opcode_index: 2"))),
                    "op 0 (SKIP_GRAM) of its decomposition");
    expect_contains(refusal_of(model_of(COMPOSITE_CODES, "{}", CALLS(0))), "nested past the limit");
    expect_contains(refusal_of(model_of(COMPOSITE_CODES, "{}", CALLS(7))), "subgraph 7");
}

/* As in YAMNet, the spectrum is reshaped before its magnitudes are taken. */
Test(tflite_complex, a_spectrum_passes_through_a_move)
{
    const char *path = model_of(
        "{builtin_code: 'RFFT2D'}, {builtin_code: 'RESHAPE'}, {builtin_code: 'COMPLEX_ABS'}",
        "{data: [1, 0, 0, 0, 4, 0, 0, 0]}",
        "{tensors: [{shape: [1, 4]}, {shape: [2], type: 'INT32', buffer: 1},"
        " {shape: [1, 3], type: 'COMPLEX64'}, {shape: [3], type: 'COMPLEX64'}, {shape: [3]}],"
        " inputs: [0], outputs: [4], operators: [{inputs: [0, 1], outputs: [2]},"
        " {opcode_index: 1, inputs: [2], outputs: [3]}, {opcode_index: 2, inputs: [3], outputs: "
        "[4]}]}");
    expect_result(path, F32(SHAPE(1, 4), 3, 4, 0, 0), F32(SHAPE(3), 7, 5, 1));
}

Test(tflite_complex, is_not_taken_for_pairs_of_floats)
{
    expect_contains(
        refusal_of(
            model_of("{builtin_code: 'ABS'}", "{}",
                     "{tensors: [{shape: [2], type: 'COMPLEX64'}, {shape: [2], type: 'COMPLEX64'}],"
                     " inputs: [0], outputs: [1], operators: [{inputs: [0], outputs: [1]}]}")),
        "complex numbers");
}

/* The bytes are FlexBuffers' own for {"spec": NAME, "act_dilation": 0}. Each weight's code is 1. */
static const char *model_with_spec(const char *bytes)
{
    return model_of(
        "{builtin_code: 'FULLY_CONNECTED'}", "{data: [85, 85, 85, 85, 85, 85, 85, 85]}",
        nn_arena_format(
            test_arena(),
            "{tensors: [{shape: [1, 32]}, {shape: [1, 1]}, {shape: [1, 32], type: 'INT2',"
            " buffer: 1, quantization: {scale: [2], zero_point: [0]}}], inputs: [0],"
            " outputs: [1], operators: [{inputs: [0, 2], outputs: [1],"
            " builtin_options_type: 'FullyConnectedOptions',"
            " builtin_options: {quant_spec: [%s]}}]}",
            bytes));
}

Test(tflite_quant_spec, changes_the_arithmetic_or_is_refused)
{
    /* 6.25 rounds to 6, and a centred weight is (1 + 1/2) * 2. */
    expect_result(
        model_with_spec(
            "115, 112, 101, 99, 0, 24, 99, 105, 110, 116, 50, 95, 102, 112, 51, 50, 95, 105, 110, "
            "116, 52, 95, 101, 56, 109, 48, 95, 100, 114, 113, 0, 97, 99, 116, 95, 100, 105, 108, "
            "97, 116, 105, 111, 110, 0, 2, 14, 46, 2, 1, 2, 0, 45, 4, 20, 4, 36, 1"),
        filled(NN_F32, SHAPE(1, 32), 6.25), F32(SHAPE(1, 1), 32 * 6 * 3));
    expect_contains(
        refusal_of(model_with_spec(
            "115, 112, 101, 99, 0, 5, 108, 97, 116, 101, 114, 0, 97, 99, 116, 95, 100, 105, 108, "
            "97, 116, 105, 111, 110, 0, 2, 14, 27, 2, 1, 2, 0, 26, 4, 20, 4, 36, 1")),
        "quant_spec \"later\"");
    expect_contains(refusal_of(model_with_spec("1, 2, 3")), "quant_spec");
    cr_expect_str_empty(refusal_of(model_with_spec("")));
}
