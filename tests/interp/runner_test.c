#include "interp/builder.h"
#include "tests/interp/running.h"

static const nn_model *two_adds(void)
{
    return load_model(model_path("two_adds"));
}

Test(runner, runs_a_graph)
{
    expect_tensor(result_of(runner_for(two_adds(), NULL), TENSORS(F32(SHAPE(1, 2), 10, 20))),
                  F32(SHAPE(1, 2), 12, 24), 0);
}

Test(runner, another_batch_size_works_planned_or_not)
{
    nn_tensor x = F32(SHAPE(2, 2), 1, 2, 3, 4), y = F32(SHAPE(2, 2), 3, 6, 5, 8);
    nn_runner *unplanned = runner_for(two_adds(), NULL);
    expect_tensor(
        result_of(runner_for(two_adds(), &(nn_plan_options){.input_shapes = &x.shape}), TENSORS(x)),
        y, 0);
    cr_expect(
        nn_real_at(result_of(unplanned, TENSORS(filled(NN_F32, SHAPE(500, 2), 5))), 999).value ==
        9);
    expect_tensor(result_of(unplanned, TENSORS(x)), y, 0);
}

Test(runner, a_signature_picks_its_subgraph)
{
    const nn_model *model = two_adds();
    cr_assert(model->signature_count == 2 && strcmp(model->signatures[1].name, "double") == 0);
    nn_runner *runner = runner_for(model, &(nn_plan_options){.graph = model->signatures[1].graph});
    expect_tensor(result_of(runner, TENSORS(F32(SHAPE(2), 3, 4))), F32(SHAPE(2), 6, 8), 0);
}

Test(runner, precision_narrows_inputs_and_each_result)
{
    /* 257 reads as 256, and 256 + 1 is 256 again. 301 reads as 300. */
    nn_runner *runner = runner_for(two_adds(), &(nn_plan_options){.precision = NN_FORMAT_BF16});
    expect_tensor(result_of(runner, TENSORS(F32(SHAPE(1, 2), 257, 301))),
                  F32(SHAPE(1, 2), 256, 304), 0);
    expect_tensor(nn_runner_tensor(runner, 0), F32(SHAPE(1, 2), 256, 300), 0);
}

Test(runner, a_layer_can_have_its_own_precision)
{
    /* In float32 the first layer gives 258 and 303. The second reads 303 as 304, and 259 is a tie.
     */
    nn_format by_layer[] = {NN_FORMAT_F32, NN_FORMAT_UNSET};
    nn_runner *runner = runner_for(
        two_adds(), &(nn_plan_options){.precision = NN_FORMAT_BF16, .layer_precisions = by_layer});
    expect_tensor(result_of(runner, TENSORS(F32(SHAPE(1, 2), 257, 301))),
                  F32(SHAPE(1, 2), 260, 306), 0);
}

Test(runner, a_run_with_static_shapes_allocates_nothing)
{
    const char *const paths[] = {"testdata/digits_int8.tflite", "testdata/digits_f32.tflite"};
    for (size_t k = 0; k < NN_LENGTH(paths); k++) {
        allocation_count count = {0};
        const nn_model *model = load_model(paths[k]);
        nn_runner *runner = runner_for(
            model, &(nn_plan_options){.precision = NN_FORMAT_F16, .allocator = counting(&count)});
        const nn_tensor *declared = &model->graphs[0].values[model->graphs[0].inputs.id[0]].tensor;
        size_t before = count.calls;
        result_of(runner, TENSORS(filled(declared->type, declared->shape, 1)));
        cr_expect(before > 0 && count.calls == before);
    }
}

Test(runner, refuses_to_run_without_its_input)
{
    nn_error error;
    cr_assert(nn_runner_run(runner_for(two_adds(), NULL), &error) == NN_INVALID);
    expect_contains(error.message, "input 0 has not been set");
}

Test(runner, a_layer_runs_alone_on_the_callers_tensors)
{
    nn_error error;
    nn_runner *runner = runner_for(two_adds(), NULL);
    nn_tensor middle = F32(SHAPE(1, 2), 100, 200), y;
    assert_ok(&error, nn_run_layer(runner, 1, (const nn_tensor *[]){&middle, NULL}, &y, NULL,
                                   test_arena(), &error));
    expect_tensor(&y, F32(SHAPE(1, 2), 101, 202), 0);
    cr_assert(nn_run_layer(runner, 1, (const nn_tensor *[]){NULL, NULL}, &y, NULL, test_arena(),
                           &error) != NN_OK);
    expect_contains(error.message, "op 1 (ADD): tensor 2 was not given");
}

static bool always(void *context)
{
    (void)context;
    return true;
}

Test(runner, can_be_cancelled)
{
    nn_error error;
    nn_runner *runner = runner_for(two_adds(), NULL);
    nn_runner_configure(runner, &(nn_run_options){.is_cancelled = always});
    cr_expect(run_on(runner, TENSORS(F32(SHAPE(1, 2), 1, 2)), &error) == NN_CANCELLED);
}

/* Layer i adds the results of layers i - 1 and i - reach, or the input. The layers are given last
 * first. */
static const nn_model *ladder(int layers, int reach)
{
    nn_error error;
    nn_builder b;
    nn_value value = nn_new_value((nn_tensor){NN_I64, SHAPE(8)});
    value.claim = NN_SHAPE_FIXES_DIMS;
    assert_ok(&error, nn_build_start(&b, NN_SOURCE_BUILT, NULL, &error));
    cr_assert(nn_arena_copy(test_arena(), (const void *)&b.model, 1, sizeof b.model) != NULL);
    for (int id; value.index < layers; value.index++)
        assert_ok(&error, nn_build_value(&b, value, &id));
    for (int i = layers; i > 0; i--) {
        nn_ids in = NN_IDS(i - 1, i > reach ? i - reach : 0), out = NN_IDS(i);
        assert_ok(
            &error,
            nn_build_layer(&b, (nn_layer){.source_op = "ADD", .index = i, .in = in, .out = out}));
        assert_ok(&error, nn_build_node(&b, &nn_op_add, NULL, in, out));
    }
    assert_ok(&error, nn_build_ports(&b, NN_IDS(0), NN_IDS(layers)));
    assert_ok(&error, nn_build_finish(&b));
    return b.model;
}

Test(planner, tensors_share_memory_without_overwriting_each_other)
{
    /* With a reach of 2 these are the Fibonacci numbers 2, 3, 5, and so on. */
    nn_runner *runner = runner_for(ladder(40, 2), NULL);
    expect_tensor(result_of(runner, TENSORS(filled(NN_I64, SHAPE(8), 1))),
                  filled(NN_I64, SHAPE(8), 267914296), 0);
    /* The input, the output, and three at a time. */
    cr_expect(nn_plan_arena_bytes(nn_runner_plan(runner)) == (size_t)5 * 64);
}

/* Each layer adds two earlier results, or reshapes one, and some results have later readers. */
static const nn_model *sums_and_reshapes(uint32_t seed, int layers, int64_t *sums)
{
    nn_error error;
    nn_builder b;
    nn_value value = nn_new_value((nn_tensor){NN_I64, SHAPE(8)});
    value.claim = NN_SHAPE_FIXES_DIMS;
    assert_ok(&error, nn_build_start(&b, NN_SOURCE_BUILT, NULL, &error));
    cr_assert(nn_arena_copy(test_arena(), (const void *)&b.model, 1, sizeof b.model) != NULL);
    for (int id; value.index < layers; value.index++)
        assert_ok(&error, nn_build_value(&b, value, &id));
    for (int i = 1; i <= layers; i++) {
        seed = seed * 1664525 + 1013904223;
        int other = i - 1 - (int)(seed >> 8) % (i < 5 ? i : 5);
        bool reshapes = seed >> 31;
        nn_ids in = reshapes ? NN_IDS(seed >> 30 & 1 ? i - 1 : other) : NN_IDS(i - 1, other);
        sums[i] = sums[in.id[0]] + (reshapes ? 0 : sums[other]);
        assert_ok(&error,
                  nn_build_layer(
                      &b, (nn_layer){.source_op = "X", .index = i, .in = in, .out = NN_IDS(i)}));
        assert_ok(&error,
                  nn_build_node(&b, reshapes ? &nn_op_squeeze : &nn_op_add, NULL, in, NN_IDS(i)));
    }
    assert_ok(&error, nn_build_ports(&b, NN_IDS(0), NN_IDS(layers)));
    assert_ok(&error, nn_build_finish(&b));
    return b.model;
}

Test(planner, a_reshape_in_place_overwrites_nothing)
{
    enum { LAYERS = 40 };
    for (uint32_t seed = 0; seed < 50; seed++) {
        int64_t sums[LAYERS + 1] = {1};
        nn_runner *runner = runner_for(sums_and_reshapes(seed, LAYERS, sums), NULL);
        expect_tensor(result_of(runner, TENSORS(filled(NN_I64, SHAPE(8), 1))),
                      filled(NN_I64, SHAPE(8), (double)sums[LAYERS]), 0);
    }
}

Test(planner, many_long_lives_stay_apart)
{
    enum { LAYERS = 700, REACH = 300 };
    int64_t sums[LAYERS + 1] = {1};
    for (int i = 1; i <= LAYERS; i++)
        sums[i] = sums[i - 1] + sums[i > REACH ? i - REACH : 0];
    expect_tensor(
        result_of(runner_for(ladder(LAYERS, REACH), NULL), TENSORS(filled(NN_I64, SHAPE(8), 1))),
        filled(NN_I64, SHAPE(8), (double)sums[LAYERS]), 0);
}

Test(planner, names_the_memory_limit)
{
    nn_error error;
    nn_plan *plan;
    cr_assert(nn_plan_create(two_adds(), &(nn_plan_options){.input_shapes = &SHAPE(1 << 30, 2)},
                             &plan, &error) == NN_LIMIT);
    expect_contains(error.message, "memory limit of 8192.0 MiB");
}

Test(plan, a_product_of_constants_is_a_layer_that_runs)
{
    const nn_model *model = load_model(model_from_json(
        "product",
        "{version: 3, operator_codes: [{builtin_code: 'FULLY_CONNECTED'}, {builtin_code: 'NEG'}],"
        " buffers: [{}, {data: [0, 0, 64, 64]}], subgraphs: [{tensors: [{shape: [1, 1], buffer: 1},"
        " {shape: [1, 1]}, {shape: [1, 1]}], outputs: [2], operators: [{opcode_index: 1, inputs: "
        "[0],"
        " outputs: [1]}, {inputs: [0, 1], outputs: [2]}]}]}"));
    nn_runner *runner = runner_for(model, NULL);
    cr_expect(nn_plan_is_constant(nn_runner_plan(runner), 1));
    cr_expect(!nn_plan_is_constant(nn_runner_plan(runner), 2));
    expect_tensor(result_of(runner, NULL, 0), F32(SHAPE(1, 1), -9), 0);
}
