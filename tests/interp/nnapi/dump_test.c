/* NNREF_LOG, NNREF_DUMP and the graph file. */
#include "tests/interp/nnapi/calls.h"

#include <stdio.h>
#include <stdlib.h>

#define IMAGE(a, b) I8(SHAPE(1, 2, 1, 1), QUANT(0.5F, 0), a, b)

static const char *log_of_refusals(void)
{
    const char *path = scratch_text("log", "");
    cr_assert(freopen(path, "w", stderr));
    draft d = new_draft();
    nn_tensor x = DECLARED(NN_F32, 2), y = DECLARED(NN_F32, 3);
    expect_code(
        try_operation(&d, ANEURALNETWORKS_ADD, TENSORS(x, DECLARED(NN_I32, 2), INT(0)), TENSORS(x)),
        BAD_DATA);
    ANeuralNetworksModel *model = model_of(ANEURALNETWORKS_ADD, TENSORS(x, y, INT(0)), TENSORS(x));
    expect_code(ANeuralNetworksCompilation_finish(new_compilation(model, NULL)), BAD_DATA);
    fflush(stderr);
    return file_contents(path, NULL);
}

Test(nnapi_log, gives_reasons_only_when_asked)
{
    unsetenv("NNREF_LOG");
    cr_expect_str_empty(log_of_refusals());
    setenv("NNREF_LOG", "1", 1);
    const char *log = log_of_refusals();
    expect_contains(log, "nnref: ANeuralNetworksModel_addOperation: BAD_DATA: op 0: ADD: input 1 "
                         "is TENSOR_INT32, not TENSOR_FLOAT32\n");
    expect_contains(log, "ANeuralNetworksCompilation_finish: BAD_DATA: op 0 (ADD): ");
}

/* Operand 0 is x; 2 is an NCHW convolution of it, and 3 the magnitude of that, from a called model.
 * The operations are added last first. The fuse code is an input. */
static ANeuralNetworksCompilation *two_layers(void)
{
    nn_tensor image = IMAGE(0, 0), open = image;
    open.shape.dim[0] = 0;
    ANeuralNetworksModel *magnitude = model_of(ANEURALNETWORKS_ABS, TENSORS(image), TENSORS(image));
    draft d = new_draft();
    uint32_t x = add_input(&d, open), fuse = add_input(&d, INT(0));
    uint32_t middle = add_temporary(&d, image), y = add_output(&d, image);
    uint32_t filter = add_constant(&d, I8(SHAPE(2, 1, 1, 2), PER_CHANNEL(0, 1, 2), 1, 1, 1, -1));
    uint32_t bias = add_constant(&d, INTS(0, 1)), one = add_constant(&d, INT(1));
    uint32_t nchw = add_constant(&d, FLAG(1)), yes = add_constant(&d, BOOLS(SHAPE(1), 1));
    uint32_t branch = add_callee(&d, magnitude);
    add_operation(&d, IF, LIST(yes, branch, branch, middle), LIST(y));
    add_operation(&d, CONV_2D, LIST(x, filter, bias, one, one, one, fuse, nchw), LIST(middle));
    return compiled(finished(&d), NULL);
}

static void dump_two_executions(void)
{
    setenv("NNREF_DUMP", scratch_path("dumps/nested"), 1);
    expect_results(two_layers(), TENSORS(IMAGE(2, 8), INT(0)), TENSORS(IMAGE(10, 10)));
    expect_results(two_layers(), TENSORS(IMAGE(2, 8), INT(1)), TENSORS(IMAGE(10, 0)));
}

static void expect_dumped_codes(const char *name, int first, int second)
{
    size_t size = 0;
    const char *npy = file_contents(scratch_path(name), &size);
    expect_contains(npy + 10, "(1, 2, 1, 1)");
    cr_expect((int8_t)npy[size - 2] == first && (int8_t)npy[size - 1] == second, "%s", name);
}

Test(nnapi_dump, each_execution_gets_a_folder_with_every_layer)
{
    dump_two_executions();
    expect_dumped_codes("dumps/nested/Result_0/t0.npy", 2, 8);
    expect_dumped_codes("dumps/nested/Result_0/t2.npy", 10, -10);
    expect_dumped_codes("dumps/nested/Result_0/t3.npy", 10, 10);
    expect_dumped_codes("dumps/nested/Result_0/s1_t1.npy", 10, 10);
    expect_dumped_codes("dumps/nested/Result_1/t2.npy", 10, 0);
    expect_contains(file_contents(scratch_path("dumps/nested/Result_1/manifest.json"), NULL),
                    "\"profile\": \"nnapi\"");
}

Test(nnapi_dump, the_command_runs_the_graph_file_to_the_same_dump)
{
    dump_two_executions();
    nn_outcome run =
        NNREF("run", scratch_path("dumps/nested/Result_1/model.nnapi"), "-i",
              scratch_path("dumps/nested/Result_1/t0.npy"), "--dump", scratch_path("again"));
    expect_status(run, 0);
    expect_dumped_codes("again/t2.npy", 10, 0);
    const char *hash =
        strstr(file_contents(scratch_path("again/manifest.json"), NULL), "\"model_sha256\"");
    cr_assert(hash);
    expect_contains(file_contents(scratch_path("dumps/nested/Result_1/manifest.json"), NULL),
                    nn_arena_text(test_arena(), hash, strcspn(hash, "\n")));
}

Test(nnapi_dump, diff_passes_the_dump_and_blames_a_layer_that_was_changed)
{
    dump_two_executions();
    const char *dump = scratch_path("dumps/nested/Result_0");
    const char *model = scratch_path("dumps/nested/Result_0/model.nnapi");
    nn_outcome sound = NNREF("diff", model, dump);
    expect_status(sound, 0);

    size_t size = 0;
    char *npy = file_contents(scratch_path("dumps/nested/Result_0/t2.npy"), &size);
    npy[size - 1] = 10; /* the next layer loses the sign */
    scratch_file("dumps/nested/Result_0/t2.npy", npy, size);
    nn_outcome changed = NNREF("diff", model, dump);
    expect_status(changed, 1);
    expect_contains(changed.out, "op 1");
}

Test(nnapi_dump, a_per_channel_bias_gets_its_scales)
{
    dump_two_executions();
    const nn_graph *graph = load_model(scratch_path("dumps/nested/Result_0/model.nnapi"))->graphs;
    const nn_tensor *bias = &graph->values[nn_find_value(graph, 5)].tensor;
    cr_expect(nn_scale_of(bias, 0) == 0.5F && nn_scale_of(bias, 1) == 1);
    cr_expect_str_eq(graph->layers[nn_find_layer(graph, 1)].source_op, "CONV_2D");
}

Test(nnapi_dump, a_failed_run_keeps_what_it_had)
{
    setenv("NNREF_DUMP", scratch_path("dumps"), 1);
    nn_tensor x = IMAGE(1, 2), picks = INTS(0, 2);
    ANeuralNetworksModel *model =
        model_of(ANEURALNETWORKS_GATHER, TENSORS(x, INT(1), picks), TENSORS(x));
    expect_code(ANeuralNetworksExecution_compute(
                    prepared(compiled(model, NULL), TENSORS(x, picks), TENSORS(x))),
                OP_FAILED);
    expect_dumped_codes("dumps/Result_0/t0.npy", 1, 2);
    expect_contains(file_contents(scratch_path("dumps/Result_0/manifest.json"), NULL),
                    "\"failure\": \"op 0 (GATHER): ");
}

Test(nnapi_dump, a_dump_that_cannot_be_written_fails_the_execution)
{
    const char *path = scratch_text("notes", "mine");
    setenv("NNREF_DUMP", path, 1);
    expect_code(ANeuralNetworksExecution_compute(
                    prepared(two_layers(), TENSORS(IMAGE(2, 8), INT(0)), TENSORS(IMAGE(0, 0)))),
                OP_FAILED);
    cr_expect_str_eq(file_contents(path, NULL), "mine");
}

static nn_status load_and_plan(const void *bytes, size_t size, nn_error *error)
{
    nn_model *model = NULL;
    nn_plan *plan = NULL;
    nn_status status = nn_model_load(bytes, size, NULL, &model, error);
    if (status == NN_OK)
        status = nn_plan_create(model, &(nn_plan_options){0}, &plan, error);
    nn_plan_free(plan);
    nn_model_free(model);
    return status;
}

Test(nnapi_dump, a_damaged_graph_file_is_refused_or_sound)
{
    dump_two_executions();
    size_t size = 0, refused = 0;
    unsigned char *bytes =
        (void *)file_contents(scratch_path("dumps/nested/Result_0/model.nnapi"), &size);
    nn_error error;
    assert_ok(&error, load_and_plan(bytes, size, &error));
    for (size_t length = 0; length < size; length++)
        cr_expect_eq(load_and_plan(bytes, length, &error), NN_INVALID, "cut at %zu", length);
    for (size_t bit = 0; bit < 8 * size; bit++) {
        bytes[bit / 8] ^= 1 << bit % 8;
        refused += load_and_plan(bytes, size, &error) != NN_OK;
        bytes[bit / 8] ^= 1 << bit % 8;
    }
    cr_expect_gt(refused, 4 * size);

    bytes[8] = 2;
    cr_expect_eq(load_and_plan(bytes, size, &error), NN_UNSUPPORTED);
    expect_contains(error.message, "version 2");
}
