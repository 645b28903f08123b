/* Each way of running a model. */
#include "tests/interp/nnapi/calls.h"

#include <pthread.h>

#define PAIR(a, b) F32(SHAPE(2), a, b)
#define ADDENDS TENSORS(PAIR(1, 2), PAIR(10, 20))

static ANeuralNetworksCompilation *pair_sum(void)
{
    return compiled(sum_model(SHAPE(2)), "nnapi-reference");
}

Test(nnapi_execution, computes_once_unless_reusable)
{
    nn_tensor y = PAIR(0, 0);
    ANeuralNetworksExecution *execution = prepared(pair_sum(), ADDENDS, TENSORS(y));
    expect_code(ANeuralNetworksExecution_compute(execution), NO_ERROR);
    expect_tensor(&y, PAIR(11, 22), 0);
    expect_code(ANeuralNetworksExecution_compute(execution), BAD_STATE);
}

Test(nnapi_execution, reusable_reads_its_buffers_afresh)
{
    nn_tensor y = PAIR(0, 0);
    ANeuralNetworksExecution *execution = prepared(pair_sum(), TENSORS(y, PAIR(1, 2)), TENSORS(y));
    assert_done(ANeuralNetworksExecution_setReusable(execution, true));
    for (int turn = 0; turn < 3; turn++)
        assert_done(ANeuralNetworksExecution_compute(execution));
    expect_tensor(&y, PAIR(3, 6), 0);
}

Test(nnapi_execution, asynchronous_outlives_every_handle_but_its_event)
{
    nn_tensor y = PAIR(0, 0);
    ANeuralNetworksCompilation *compilation = NULL;
    ANeuralNetworksExecution *execution = NULL;
    ANeuralNetworksEvent *event = NULL;
    assert_done(ANeuralNetworksCompilation_create(sum_model(SHAPE(2)), &compilation));
    assert_done(ANeuralNetworksCompilation_finish(compilation));
    assert_done(ANeuralNetworksExecution_create(compilation, &execution));
    set_arguments(execution, ADDENDS, TENSORS(y));
    assert_done(ANeuralNetworksExecution_startCompute(execution, &event));
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksExecution_free(execution);
    expect_code(ANeuralNetworksEvent_wait(event), NO_ERROR);
    expect_code(ANeuralNetworksEvent_wait(event), NO_ERROR);
    expect_tensor(&y, PAIR(11, 22), 0);
    ANeuralNetworksEvent_free(event);
}

Test(nnapi_execution, burst_serves_only_its_compilation)
{
    nn_tensor y = PAIR(0, 0);
    ANeuralNetworksCompilation *compilation = pair_sum();
    ANeuralNetworksBurst *burst = NULL;
    assert_done(ANeuralNetworksBurst_create(compilation, &burst));
    for (int turn = 0; turn < 2; turn++)
        assert_done(ANeuralNetworksExecution_burstCompute(
            prepared(compilation, TENSORS(y, PAIR(1, 2)), TENSORS(y)), burst));
    expect_tensor(&y, PAIR(2, 4), 0);
    expect_code(
        ANeuralNetworksExecution_burstCompute(prepared(pair_sum(), ADDENDS, TENSORS(y)), burst),
        BAD_DATA);
    ANeuralNetworksBurst_free(burst);
}

static ANeuralNetworksEvent *started_after(ANeuralNetworksExecution *execution,
                                           const ANeuralNetworksEvent *before)
{
    ANeuralNetworksEvent *event = NULL;
    assert_done(ANeuralNetworksExecution_startComputeWithDependencies(
        execution, before ? &before : NULL, before ? 1 : 0, 0, &event));
    return event;
}

Test(nnapi_execution, dependencies_order_a_chain)
{
    nn_tensor y = PAIR(1, 3);
    ANeuralNetworksCompilation *compilation = pair_sum();
    ANeuralNetworksEvent *events[10] = {0};
    for (size_t i = 0; i < 10; i++)
        events[i] = started_after(prepared(compilation, TENSORS(y, y), TENSORS(y)),
                                  i > 0 ? events[i - 1] : NULL);
    expect_code(ANeuralNetworksEvent_wait(events[9]), NO_ERROR);
    expect_tensor(&y, PAIR(1024, 3072), 0);
    for (size_t i = 0; i < 10; i++)
        ANeuralNetworksEvent_free(events[i]);
}

Test(nnapi_execution, an_index_out_of_range_fails_it_and_those_that_depend_on_it)
{
    nn_tensor y = PAIR(7, 7), x = PAIR(1, 2), picks = INTS(0, 2);
    ANeuralNetworksCompilation *gather =
        compiled(model_of(ANEURALNETWORKS_GATHER, TENSORS(x, INT(0), picks), TENSORS(y)), NULL);
    ANeuralNetworksExecution *failing = prepared(gather, TENSORS(x, picks), TENSORS(y));
    ANeuralNetworksEvent *first = started_after(failing, NULL);
    ANeuralNetworksEvent *second = started_after(prepared(pair_sum(), ADDENDS, TENSORS(y)), first);
    expect_code(ANeuralNetworksEvent_wait(second), OP_FAILED);
    expect_code(ANeuralNetworksEvent_wait(first), OP_FAILED);
    expect_tensor(&y, PAIR(7, 7), 0);
    uint32_t rank = 0;
    expect_code(ANeuralNetworksExecution_getOutputOperandRank(failing, 0, &rank), BAD_STATE);
    ANeuralNetworksEvent_free(first);
    ANeuralNetworksEvent_free(second);
    expect_results(gather, TENSORS(x, INTS(1, 0)), TENSORS(PAIR(2, 1)));
}

Test(nnapi_execution, padding_allows_longer_buffers_and_leaves_their_ends)
{
    nn_tensor x = F32(SHAPE(3), 1, 2, 5), y = F32(SHAPE(3), 0, 0, 9);
    ANeuralNetworksExecution *execution = new_execution(pair_sum());
    expect_code(ANeuralNetworksExecution_setInput(execution, 0, NULL, x.data, 12), BAD_DATA);
    assert_done(ANeuralNetworksExecution_enableInputAndOutputPadding(execution, true));
    expect_code(ANeuralNetworksExecution_setInput(execution, 0, NULL, x.data, 4), BAD_DATA);
    for (int32_t k = 0; k < 2; k++)
        assert_done(ANeuralNetworksExecution_setInput(execution, k, NULL, x.data, 12));
    assert_done(ANeuralNetworksExecution_setOutput(execution, 0, NULL, y.data, 12));
    expect_code(ANeuralNetworksExecution_enableInputAndOutputPadding(execution, false), BAD_STATE);
    assert_done(ANeuralNetworksExecution_compute(execution));
    expect_tensor(&y, F32(SHAPE(3), 2, 4, 9), 0);
}

Test(nnapi_execution, buffers_need_no_alignment)
{
    nn_tensor x = PAIR(1, 2), y = PAIR(0, 0), odd = x;
    odd.data = (char *)nn_arena_alloc(test_arena(), 9, 1) + 1;
    memcpy(odd.data, x.data, 8);
    assert_done(ANeuralNetworksExecution_compute(
        prepared(compiled(sum_model(SHAPE(2)), "nnref-bf16"), TENSORS(odd, x), TENSORS(odd))));
    memcpy(y.data, odd.data, 8);
    expect_tensor(&y, PAIR(2, 4), 0);
}

Test(nnapi_execution, durations_are_there_only_if_measured)
{
    uint64_t hardware = 0, driver = 0;
    ANeuralNetworksExecution *timed = prepared(pair_sum(), ADDENDS, TENSORS(PAIR(0, 0)));
    assert_done(ANeuralNetworksExecution_setMeasureTiming(timed, true));
    expect_code(ANeuralNetworksExecution_getDuration(timed, 0, &hardware), BAD_STATE);
    assert_done(ANeuralNetworksExecution_compute(timed));
    assert_done(ANeuralNetworksExecution_getDuration(timed, ANEURALNETWORKS_DURATION_ON_HARDWARE,
                                                     &hardware));
    assert_done(
        ANeuralNetworksExecution_getDuration(timed, ANEURALNETWORKS_DURATION_IN_DRIVER, &driver));
    cr_expect(hardware > 0 && hardware <= driver && driver < UINT64_MAX);
    expect_code(ANeuralNetworksExecution_getDuration(timed, 4, &driver), BAD_DATA);

    ANeuralNetworksExecution *untimed = prepared(pair_sum(), ADDENDS, TENSORS(PAIR(0, 0)));
    assert_done(ANeuralNetworksExecution_compute(untimed));
    expect_code(ANeuralNetworksExecution_getDuration(untimed, 0, &hardware), BAD_STATE);
    cr_expect_eq(hardware, UINT64_MAX);
}

Test(nnapi_execution, timeouts_of_a_nanosecond_are_missed_and_the_longest_is_met)
{
    ANeuralNetworksCompilation *hasty = new_compilation(sum_model(SHAPE(2)), "nnapi-reference");
    assert_done(ANeuralNetworksCompilation_setTimeout(hasty, 1));
    expect_code(ANeuralNetworksCompilation_finish(hasty), MISSED_DEADLINE_TRANSIENT);

    const uint64_t timeouts[] = {1, UINT64_MAX};
    for (size_t i = 0; i < 2; i++) {
        ANeuralNetworksExecution *execution = prepared(pair_sum(), ADDENDS, TENSORS(PAIR(0, 0)));
        assert_done(ANeuralNetworksExecution_setTimeout(execution, timeouts[i]));
        cr_expect_eq(ANeuralNetworksExecution_compute(execution),
                     i == 0 ? ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT : 0);
    }
    ANeuralNetworksEvent *event = NULL;
    assert_done(ANeuralNetworksExecution_startComputeWithDependencies(
        prepared(pair_sum(), ADDENDS, TENSORS(PAIR(0, 0))), NULL, 0, 1, &event));
    expect_code(ANeuralNetworksEvent_wait(event), MISSED_DEADLINE_TRANSIENT);
    ANeuralNetworksEvent_free(event);
}

Test(nnapi_execution, a_short_output_still_reports_its_shape)
{
    nn_tensor x = F32(SHAPE(2, 3), 1, 2, 3, 4, 5, 6), y = PAIR(7, 7);
    ANeuralNetworksExecution *execution =
        prepared(compiled(sum_model(SHAPE(0, 0)), NULL), TENSORS(x, x), TENSORS(y));
    uint32_t rank = 0, dimensions[2] = {0};
    ANeuralNetworksEvent *event = NULL;
    expect_code(ANeuralNetworksExecution_getOutputOperandRank(execution, 0, &rank), BAD_STATE);
    expect_code(
        ANeuralNetworksExecution_startComputeWithDependencies(execution, NULL, 0, 0, &event),
        BAD_DATA);
    expect_code(ANeuralNetworksExecution_compute(execution), OUTPUT_INSUFFICIENT_SIZE);
    expect_code(ANeuralNetworksExecution_getOutputOperandRank(execution, 0, &rank),
                OUTPUT_INSUFFICIENT_SIZE);
    expect_code(ANeuralNetworksExecution_getOutputOperandDimensions(execution, 0, dimensions),
                OUTPUT_INSUFFICIENT_SIZE);
    expect_code(ANeuralNetworksExecution_getOutputOperandRank(execution, 1, &rank), BAD_DATA);
    cr_expect(rank == 2 && dimensions[0] == 2 && dimensions[1] == 3);
    expect_tensor(&y, PAIR(7, 7), 0);
}

Test(nnapi_execution, an_output_must_have_the_shape_that_its_type_gave)
{
    nn_tensor x = F32(SHAPE(1, 2), 1, 2), y = F32(SHAPE(2, 1), 0, 0);
    ANeuralNetworksExecution *execution =
        prepared(compiled(sum_model(SHAPE(0, 0)), NULL), TENSORS(x, x), (tensor_list){0});
    assert_done(ANeuralNetworksExecution_setOutput(execution, 0, type_of(y), y.data, 8));
    expect_code(ANeuralNetworksExecution_compute(execution), OP_FAILED);
}

Test(nnapi_execution, scalar_inputs_may_change_between_executions)
{
    draft d = new_draft();
    uint32_t x = add_input(&d, PAIR(0, 0)), fuse = add_input(&d, INT(0));
    uint32_t y = add_output(&d, PAIR(0, 0));
    add_operation(&d, ADD, LIST(x, x, fuse), LIST(y));
    ANeuralNetworksCompilation *compilation = compiled(finished(&d), NULL);
    expect_results(compilation, TENSORS(PAIR(-2, 4), INT(0)), TENSORS(PAIR(-4, 8)));
    expect_results(compilation, TENSORS(PAIR(-2, 4), INT(3)), TENSORS(PAIR(0, 6)));
    expect_code(ANeuralNetworksExecution_compute(
                    prepared(compilation, TENSORS(PAIR(0, 0), INT(4)), TENSORS(PAIR(0, 0)))),
                BAD_DATA);
    expect_results(compilation, TENSORS(PAIR(-2, 4), INT(0)), TENSORS(PAIR(-4, 8)));
}

Test(nnapi_execution, an_optional_input_may_be_omitted_and_a_required_one_not)
{
    nn_tensor x = F32(SHAPE(2, 2), 1, 2, 3, 4), order = INTS(0, 1);
    ANeuralNetworksCompilation *compilation =
        compiled(model_of(ANEURALNETWORKS_TRANSPOSE, TENSORS(x, order), TENSORS(x)), NULL);
    expect_results(compilation, TENSORS(x, order), TENSORS(x));
    expect_results(compilation, TENSORS(x, OMITTED), TENSORS(F32(SHAPE(2, 2), 1, 3, 2, 4)));
    expect_code(ANeuralNetworksExecution_compute(
                    prepared(compilation, TENSORS(OMITTED, order), TENSORS(x))),
                BAD_DATA);
}

Test(nnapi_execution, an_output_may_be_omitted)
{
    nn_tensor x = PAIR(3, 5), value = F32(SHAPE(1), 0);
    ANeuralNetworksModel *model =
        model_of(ANEURALNETWORKS_TOPK_V2, TENSORS(x, INT(1)), TENSORS(value, INTS(0)));
    ANeuralNetworksExecution *execution =
        prepared(compiled(model, NULL), TENSORS(x), TENSORS(value));
    assert_done(ANeuralNetworksExecution_setOutput(execution, 1, NULL, NULL, 0));
    assert_done(ANeuralNetworksExecution_compute(execution));
    expect_tensor(&value, F32(SHAPE(1), 5), 0);
}

/* More lengths than a compilation keeps plans for. Returns NULL if every sum is right. */
static void *add_at_many_lengths(void *compilation)
{
    float x[40], y[40];
    for (uint32_t turn = 0; turn < 200; turn++) {
        uint32_t length = 1 + turn * 7 % 40;
        ANeuralNetworksOperandType type = {ANEURALNETWORKS_TENSOR_FLOAT32, 1, &length};
        for (uint32_t i = 0; i < length; i++)
            x[i] = (float)(turn + i);
        ANeuralNetworksExecution *execution = NULL;
        int result = ANeuralNetworksExecution_create(compilation, &execution);
        for (int32_t k = 0; k < 2; k++)
            result |= ANeuralNetworksExecution_setInput(execution, k, &type, x, length * sizeof *x);
        result |= ANeuralNetworksExecution_setOutput(execution, 0, NULL, y, sizeof y);
        result |= ANeuralNetworksExecution_compute(execution);
        ANeuralNetworksExecution_free(execution);
        if (result != 0 || y[length - 1] != 2 * x[length - 1])
            return compilation;
    }
    return NULL;
}

Test(nnapi_execution, threads_share_a_compilation_while_shapes_change)
{
    ANeuralNetworksCompilation *compilation = compiled(sum_model(SHAPE(0)), NULL);
    pthread_t threads[4];
    for (size_t i = 0; i < NN_LENGTH(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, add_at_many_lengths, compilation), 0);
    for (size_t i = 0; i < NN_LENGTH(threads); i++) {
        void *failure = NULL;
        pthread_join(threads[i], &failure);
        cr_expect_null(failure);
    }
}
