#include "tests/sketch.h"

#include "formats/tensor/npy.h"

#include <unistd.h>

/* y = (x + 1000.5) * 2000.25 - 3000.125, whose second weights are float16 behind a DEQUANTIZE. */
static const char *chain(void)
{
    return sketch("x float32 4; k0 float32 4 = 1000.5; a float32 4; ADD x k0 -> a Add{};"
                  "half float16 4 = 2,3,5,7; k1 float32 4; DEQUANTIZE half -> k1;"
                  "b float32 4; MUL a k1 -> b Mul{};"
                  "secret float32 4 = 3000.125; y float32 4; SUB b secret -> y Sub{};");
}

static const char *input(void)
{
    return scratch_text("x.txt", "0.5 1.5 2.5 3.5");
}

static const char *output_names(const nn_graph *graph)
{
    const char *names = "";
    for (size_t k = 0; k < graph->outputs.count; k++)
        names =
            nn_arena_format(test_arena(), "%s%s ", names, graph->values[graph->outputs.id[k]].name);
    return names;
}

static const nn_tensor *run_for_output(const nn_model *model, nn_tensor x, size_t k)
{
    nn_error error;
    nn_runner *runner = runner_for(model, NULL);
    assert_ok(&error, nn_runner_set(runner, model->graphs[0].inputs.id[0], &x, &error));
    assert_ok(&error, nn_runner_run(runner, &error));
    return nn_runner_tensor(runner, model->graphs[0].outputs.id[k]);
}

static const nn_model *exposed(const char *model, const char *flag, const char *value)
{
    nn_outcome outcome = NNREF("expose", model, "-o", scratch_path("cut.tflite"), flag, value);
    cr_assert(outcome.status == 0, "%s", outcome.err);
    return load_model(scratch_path("cut.tflite"));
}

Test(expose, the_outputs_come_first_and_weights_are_not_exposed)
{
    const nn_model *model = exposed(chain(), NULL, NULL);
    cr_expect_str_eq(output_names(&model->graphs[0]), "y a b ");
    expect_tensor(run_for_output(model, F32(SHAPE(4), 0.5, 1.5, 2.5, 3.5), 2),
                  F32(SHAPE(4), 2002, 3006, 5015, 7028), 0);

    json_t *map = parsed(file_contents(scratch_path("cut.map.json"), NULL));
    cr_expect_eq(number_at(map, "outputs.2.index"), 5);
    cr_expect_eq(number_at(map, "outputs.2.op"), 2);
    cr_expect_str_eq(text_at(map, "outputs.2.file"), "out2.bin");
}

Test(expose, ops_chooses_layers)
{
    cr_expect_str_eq(output_names(&exposed(chain(), "--ops", "0")->graphs[0]), "y a ");
}

Test(expose, until_leaves_one_output_and_the_layers_that_it_needs)
{
    const nn_model *model = exposed(sketch("x float32 2; a float32 2; b float32 2; c float32 2;"
                                           "y float32 2; NEG x -> a; custom:odd x -> b;"
                                           "RELU a -> c; ADD b c -> y Add{};"),
                                    "--until", "2");
    cr_expect_str_eq(output_names(&model->graphs[0]), "c ");
    cr_expect_eq(model->graphs[0].layer_count, 2);
    expect_tensor(run_for_output(model, F32(SHAPE(2), -3, 4), 0), F32(SHAPE(2), 3, 0), 0);
}

/* Its weights lie after the FlatBuffer, as they do in models above 2 GiB. */
static const char *signed_model_with_outside_weights(void)
{
    enum { OFFSET = 2048 };
    size_t size;
    const char *bytes = file_contents(
        model_from_json(
            "signed",
            "{version:3, operator_codes:[{builtin_code:ADD}], buffers:[{}, {offset:2048, size:4}],"
            "subgraphs:[{tensors:[{name:'x',shape:[1]}, {name:'k',shape:[1],buffer:1},"
            "{name:'a',shape:[1]}, {name:'y',shape:[1]}], inputs:[0], outputs:[3],"
            "operators:[{inputs:[0,1],outputs:[2]}, {inputs:[2,1],outputs:[3]}]}],"
            "metadata:[{name:'OfflineMemoryAllocation'}],"
            "signature_defs:[{signature_key:'infer', inputs:[{name:'image',tensor_index:0}],"
            "outputs:[{name:'sum',tensor_index:3}]}]}"),
        &size);
    char file[OFFSET + sizeof(float)] = {0};
    cr_assert(size <= OFFSET);
    memcpy(file, bytes, size);
    memcpy(file + OFFSET, &(float){10}, sizeof(float));
    return scratch_file("outside.tflite", file, sizeof file);
}

Test(expose, the_signature_follows_and_outside_weights_are_still_found)
{
    const nn_model *model = exposed(signed_model_with_outside_weights(), NULL, NULL);
    cr_assert_eq(model->signature_count, 1);
    const nn_signature *signature = &model->signatures[0];
    cr_expect_str_eq(signature->name, "infer");
    cr_expect_str_eq(signature->inputs[0].name, "image");
    cr_assert_eq(signature->output_count, 2);
    cr_expect_str_eq(signature->outputs[1].name, "out1");
    cr_expect_str_eq(model->graphs[0].values[signature->outputs[1].id].name, "a");
    expect_tensor(run_for_output(model, F32(SHAPE(1), 1), 0), F32(SHAPE(1), 21), 0);
}

static void expect_trouble(nn_outcome outcome, const char *message)
{
    expect_status(outcome, 2);
    expect_contains(outcome.err, message);
}

Test(expose, bad_requests_write_nothing)
{
    const char *model = chain(), *path = scratch_path("cut.tflite");
    expect_trouble(NNREF("expose", model), "-o FILE");
    expect_trouble(NNREF("expose", model, "-o", model), "the model itself");
    expect_trouble(NNREF("expose", model, "-o", path, "--until", "9"), "no op 9");
    expect_trouble(NNREF("expose", model, "-o", path, "--until", "1"), "cannot end there");
    expect_trouble(NNREF("expose", model, "-o", path, "--ops", "1"), "nothing that depends");
    expect_trouble(NNREF("expose", model, "-o", path, "--until", "0", "--ops", "2"),
                   "op 2 comes after op 0");
    expect_trouble(
        NNREF("expose", sketch("x int8 1; y int8 1; custom:ethos-u x -> y;"), "-o", path),
        "before compilation");
    scratch_text("cut.map.json", "mine");
    expect_trouble(NNREF("expose", model, "-o", path), "cut.map.json");
    cr_expect_neq(access(path, F_OK), 0);
}

Test(expose, it_replaces_its_own_earlier_files)
{
    const char *model = chain();
    exposed(model, "--until", "0");
    cr_expect_str_eq(output_names(&exposed(model, "--until", "2")->graphs[0]), "b ");
}

static const nn_model *extracted(const char *model, const char *ops, const char *x)
{
    nn_outcome outcome = NNREF("extract", model, "--ops", ops, "-i", x, "-o", scratch_path("out"));
    cr_assert(outcome.status == 0, "%s", outcome.err);
    return load_model(scratch_path("out/model.tflite"));
}

static void expect_npy(const char *name, nn_tensor expected)
{
    size_t size;
    nn_error error;
    nn_tensor t;
    const char *bytes = file_contents(scratch_path(name), &size);
    assert_ok(&error, nn_npy_decode(bytes, size, &t, test_arena(), &error));
    expect_tensor(&t, expected, 0);
}

static bool holds(const nn_model *model, const void *bytes, size_t size)
{
    for (size_t at = 0; at + size <= model->size; at++)
        if (memcmp(model->bytes + at, bytes, size) == 0)
            return true;
    return false;
}

static bool holds_tensor(const nn_model *model, nn_tensor t)
{
    return holds(model, t.data, nn_bytes(&t));
}

Test(extract, a_layer_comes_with_its_input_and_expected_output)
{
    const nn_model *model = extracted(chain(), "2", input());
    nn_tensor x = F32(SHAPE(4), 1001, 1002, 1003, 1004), y = F32(SHAPE(4), 2002, 3006, 5015, 7028);
    expect_npy("out/in0.npy", x);
    expect_npy("out/expected0.npy", y);
    cr_expect_eq(memcmp(file_contents(scratch_path("out/expected0.bin"), NULL), y.data, 16), 0);
    expect_tensor(run_for_output(model, x, 0), y, 0);
}

Test(extract, it_holds_only_its_own_weights)
{
    nn_tensor earlier = F32(SHAPE(1), 1000.5), own = F16(SHAPE(4), 2, 3, 5, 7);
    nn_tensor later = F32(SHAPE(1), 3000.125);
    const char *path = chain();
    const nn_model *whole = load_model(path), *piece = extracted(path, "2", input());
    cr_assert(holds_tensor(whole, earlier) && holds_tensor(whole, later));
    cr_expect(holds_tensor(piece, own));
    cr_expect_not(holds_tensor(piece, earlier) || holds_tensor(piece, later));
    cr_expect_not(holds(piece, "secret", 6));
}

Test(extract, a_dequantize_in_the_range_does_not_give_away_a_later_layers_weights)
{
    const nn_model *piece = extracted(chain(), "0-1", input());
    cr_expect_eq(piece->graphs[0].layer_count, 1);
    cr_expect_not(holds_tensor(piece, F16(SHAPE(4), 2, 3, 5, 7)));
}

Test(extract, a_range_with_a_gap_has_two_inputs_and_two_outputs)
{
    const nn_graph *graph = &extracted(chain(), "0,3", input())->graphs[0];
    cr_expect_eq(graph->inputs.count, 2);
    cr_expect_str_eq(output_names(graph), "a y ");
}

Test(extract, outside_weights_move_inside)
{
    const nn_model *piece =
        extracted(signed_model_with_outside_weights(), "1", scratch_text("x.txt", "1.5"));
    expect_tensor(run_for_output(piece, F32(SHAPE(1), 1), 0), F32(SHAPE(1), 11), 0);
    cr_expect_not(holds(piece, "Offline", 7));
}

Test(extract, control_flow_brings_its_own_subgraphs_only)
{
#define BRANCH(name, code)                                                                         \
    "{name:'" name "', tensors:[{shape:[1]}, {shape:[1]}], inputs:[0], outputs:[1],"               \
    "operators:[{opcode_index:" code ", inputs:[0], outputs:[1]}]}"
    const char *path = model_from_json(
        "branches",
        "{version:3, operator_codes:[{builtin_code:IF}, {builtin_code:NEG}, {builtin_code:ABS}],"
        "buffers:[{}, {data:[1]}], subgraphs:[{tensors:[{shape:[1]},"
        "{shape:[1],type:BOOL,buffer:1}, {shape:[1]}], inputs:[0], outputs:[2],"
        "operators:[{inputs:[1,0], outputs:[2], builtin_options_type:IfOptions,"
        "builtin_options:{then_subgraph_index:3, else_subgraph_index:2}}]}," BRANCH(
            "unrelated", "2") "," BRANCH("else", "2") "," BRANCH("then", "1") "]}");
    const nn_model *piece = extracted(path, "0", scratch_text("x.txt", "1.5"));
    cr_expect_eq(piece->graph_count, 3);
    cr_expect_not(holds(piece, "unrelated", 9));
    expect_tensor(run_for_output(piece, F32(SHAPE(1), 4), 0), F32(SHAPE(1), -4), 0);
}

Test(extract, layers_that_read_state_set_elsewhere_are_refused)
{
    const char *model = sketch("x float32 4; v resource -; old float32 4; y float32 4;"
                               "VAR_HANDLE -> v VarHandle{shared_name:'v'}; ASSIGN_VARIABLE v x ->;"
                               "READ_VARIABLE v -> old; ADD x old -> y Add{};");
    const char *folder = scratch_path("out");
    expect_trouble(NNREF("extract", model, "--ops", "2-3", "-i", input(), "-o", folder),
                   "on their own");
    cr_expect_neq(access(folder, F_OK), 0);
    extracted(model, "1-3", input());
    expect_npy("out/expected0.npy", F32(SHAPE(4), 1, 3, 5, 7));
}

Test(extract, bad_requests_are_trouble)
{
    const char *model = chain(), *folder = scratch_path("out");
    expect_trouble(NNREF("extract", model, "-i", input(), "-o", folder), "--ops");
    expect_trouble(NNREF("extract", model, "--ops", "2", "-o", folder), "--random");
    expect_trouble(NNREF("extract", model, "--ops", "2", "-i", input()), "-o DIR");
}
