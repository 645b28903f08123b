#include "tests/support.h"

static nn_outcome run_graph(const char *json, const char *input)
{
    return NNREF("run", scratch_json("graph.json", json), "-i", scratch_text("x.txt", input));
}

static void expect_result(const char *json, const char *input, const char *values)
{
    nn_outcome outcome = run_graph(json, input);
    expect_status(outcome, 0);
    expect_contains(outcome.out, values);
}

Test(graph_file, finds_weights_beside_itself_in_their_own_order)
{
    scratch_text("w.txt", "1,2,3\n4,5,6\n");
    scratch_text("b.mem", "3f80 0000 c2c8");
    expect_result(
        "{'inputs': [{'shape': [1, 2]}], 'layers': [{'op': 'fully_connected', 'activation': 'relu',"
        " 'weights': {'file': 'w.txt', 'weight_order': 'io'}, 'bias': 'b.mem'}]}",
        "1 10", "  42 52 0\n");
}

Test(graph_file, chains_layers_and_names_branches)
{
    /* Channel 0 is 1 2 3 4 and channel 1 is 10 times that. The filter takes one cell of each. */
    expect_result("{'inputs': [{'name': 'x', 'shape': [1, 2, 2, 2]}], 'layers': ["
                  " {'op': 'CONV_2D', 'name': 'c', 'weights': {'data': [0, 1, 0, 0, 0, 0, 1, 0], "
                  "'shape': [1, 2, 2, 2], 'weight_order': 'oihw'}},"
                  " {'op': 'MAX_POOL_2D', 'inputs': ['x'], 'size': 2, 'name': 'p'},"
                  " {'op': 'ADD', 'inputs': ['c', 'p'], 'name': 's'}, {'op': 'MUL', 'inputs': "
                  "['s', [2, 0.5]]},"
                  " {'op': 'RESHAPE', 'shape': [-1]}]}",
                  "1 10 2 20 3 30 4 40", "  72 36\n");
}

Test(graph_file, takes_index_lists_and_several_outputs)
{
    expect_result("{'inputs': [{'name': 'x', 'shape': [1, 3]}], 'layers': ["
                  " {'op': 'PAD', 'inputs': ['x', [[0, 0], [1, 0]]], 'name': 'p'},"
                  " {'op': 'CONCATENATION', 'inputs': ['p', [[7.0, 8.0]]]},"
                  " {'op': 'SPLIT', 'outputs': ['a', 'b']}, {'op': 'SUB', 'inputs': ['b', 'a']}], "
                  "'outputs': ['op3']}",
                  "1 2 3", "  3 6 6\n");
}

Test(graph_file, quantizes_real_weights_and_biases_by_channel)
{
    /* x is 1 and 2. 0.5 + 2 * 1 + 0.5 = 3, and 2 - 2 * 4 - 1 = -7. */
    expect_result(
        "{'inputs': [{'shape': [1, 2], 'type': 'int8', 'scale': 0.5, 'zero_point': 1}], 'layers': ["
        " {'op': 'FULLY_CONNECTED', 'weights': {'data': [[0.5, 2.0], [1.0, -4.0]], 'weight_order': "
        "'io', 'scale': [0.25, 2]},"
        "  'bias': [0.5, -1.0], 'scale': 0.25, 'zero_point': -3}]}",
        "3 5", "  3 -7\n");
}

Test(graph_file, names_the_layer_and_the_mistake)
{
    const char *const cases[][2] = {
        {"{'op': 'DENSE'}", "op 0 (DENSE): \"op\" is \"DENSE\""},
        {"{'op': 'WHILE'}", "no operation of a JSON graph"},
        {"{'op': 'RELU', 'strides': 2}", "unknown key \"strides\""},
        {"{'op': 'RELU', 'stride': 2}", "RELU has no \"stride\""},
        {"{'op': 'ADD', 'inputs': ['input', 'y']}", "is called \"y\""},
        {"{'op': 'RELU', 'name': 'input'}", "taken"},
        {"{'op': 'FULLY_CONNECTED', 'weights': 'none.npy'}", "none.npy"},
        {"{'op': 'FULLY_CONNECTED', 'weights': [[1, 2], [3, 4], [5, 6], [7, 8]]}",
         "\"weight_order\": \"io\""},
        {"{'op': 'FULLY_CONNECTED', 'weights': [[1, 2, 3, 4], [5]]}", "differ in length"},
        {"{'op': 'FULLY_CONNECTED', 'weights': {'data': [1, 2, 3], 'shape': [1, 4]}}", "[1,4]"},
        {"{'op': 'FULLY_CONNECTED', 'weights': {'data': [[1, 2, 3, 4]], 'weight_order': 'oo'}}",
         "letters"},
        {"{'op': 'ADD', 'inputs': ['input', {'data': [3.0], 'type': 'int8', 'scale': 0.5}]}",
         "--values real or --values stored (here as a key"},
        {"{'op': 'QUANTIZE', 'type': 'int8', 'scale': 0}", "above 0"},
        {"{'op': 'QUANTIZE', 'type': 'int8', 'scale': 1}, {'op': 'LOGISTIC'}",
         "op 1 (LOGISTIC): its output needs a \"scale\""},
    };
    for (size_t i = 0; i < NN_LENGTH(cases); i++) {
        nn_outcome outcome = run_graph(
            nn_arena_format(test_arena(), "{'inputs': [{'shape': [1, 4]}], 'layers': [%s]}",
                            cases[i][0]),
            "1 2 3 4");
        expect_status(outcome, 2);
        expect_contains(outcome.err, "graph.json");
        expect_contains(outcome.err, cases[i][1]);
    }
}
