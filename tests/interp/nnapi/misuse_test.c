/* The result code for each kind of misuse. */
#include "tests/interp/nnapi/calls.h"

#include <math.h>

#define VECTOR DECLARED(NN_F32, 2)

Test(nnapi_misuse, null_pointers)
{
    ANeuralNetworksModel *model = sum_model(SHAPE(2));
    ANeuralNetworksCompilation *compilation = compiled(model, NULL), *other = NULL;
    ANeuralNetworksExecution *execution = new_execution(compilation);
    const ANeuralNetworksDevice *none = NULL;
    ANeuralNetworksEvent *event = (void *)model;
    const ANeuralNetworksEvent *no_event = NULL;
    const int results[] = {
        ANeuralNetworks_getDeviceCount(NULL),
        ANeuralNetworks_getDevice(0, NULL),
        ANeuralNetworksDevice_getName(NULL, &(const char *){0}),
        ANeuralNetworksDevice_wait(NULL),
        ANeuralNetworksMemory_createFromFd(1, 0, 0, 0, NULL),
        ANeuralNetworksMemory_copy(NULL, NULL),
        ANeuralNetworksMemoryDesc_create(NULL),
        ANeuralNetworksMemoryDesc_addInputRole(NULL, compilation, 0, 1),
        ANeuralNetworksModel_create(NULL),
        ANeuralNetworksModel_addOperand(model, NULL),
        ANeuralNetworksModel_setOperandValue(model, 0, NULL, 4),
        ANeuralNetworksModel_setOperandValueFromMemory(model, 0, NULL, 0, 4),
        ANeuralNetworksModel_setOperandValueFromModel(model, 0, NULL),
        ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model, 0, NULL),
        ANeuralNetworksModel_addOperation(model, 0, 1, NULL, LIST(0)),
        ANeuralNetworksModel_identifyInputsAndOutputs(model, 1, NULL, LIST(0)),
        ANeuralNetworksModel_finish(NULL),
        ANeuralNetworksCompilation_create(NULL, &other),
        ANeuralNetworksCompilation_createForDevices(model, &none, 1, &other),
        ANeuralNetworksCompilation_setCaching(compilation, "cache", NULL),
        ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput(compilation, 0, NULL),
        ANeuralNetworksExecution_create(compilation, NULL),
        ANeuralNetworksExecution_setInput(execution, 0, NULL, NULL, 8),
        ANeuralNetworksExecution_setOutput(execution, 0, NULL, NULL, 8),
        ANeuralNetworksExecution_setOutputFromMemory(execution, 0, NULL, NULL, 0, 8),
        ANeuralNetworksExecution_compute(NULL),
        ANeuralNetworksExecution_burstCompute(execution, NULL),
        ANeuralNetworksExecution_startCompute(NULL, &event),
        ANeuralNetworksExecution_startComputeWithDependencies(execution, &no_event, 1, 0, &event),
        ANeuralNetworksExecution_getOutputOperandRank(execution, 0, NULL),
        ANeuralNetworksBurst_create(compilation, NULL),
        ANeuralNetworksEvent_wait(NULL),
    };
    for (size_t i = 0; i < NN_LENGTH(results); i++)
        cr_expect_eq(results[i], ANEURALNETWORKS_UNEXPECTED_NULL, "call %zu gave %d", i,
                     results[i]);
    cr_expect_null(event);
    ANeuralNetworksBurst_free(NULL);
    ANeuralNetworksEvent_free(NULL);
    ANeuralNetworksMemory_free(NULL);
    ANeuralNetworksMemoryDesc_free(NULL);
}

Test(nnapi_misuse, calls_in_the_wrong_phase)
{
    nn_tensor x = F32(SHAPE(2), 1, 2);
    ANeuralNetworksModel *open = new_draft().model, *model = sum_model(SHAPE(2));
    ANeuralNetworksCompilation *early = new_compilation(model, NULL), *other = NULL;
    ANeuralNetworksCompilation *compilation = compiled(model, "nnapi-reference");
    ANeuralNetworksExecution *set = prepared(compilation, TENSORS(x, x), TENSORS(x));
    ANeuralNetworksExecution *done = prepared(compilation, TENSORS(x, x), TENSORS(x));
    assert_done(ANeuralNetworksExecution_compute(done));
    const int results[] = {
        ANeuralNetworksModel_addOperand(model, type_of(x)),
        ANeuralNetworksModel_setOperandValue(model, 0, x.data, 8),
        ANeuralNetworksModel_setOperandValueFromModel(open, 0, open),
        ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_ABS, LIST(0), LIST(1)),
        ANeuralNetworksModel_identifyInputsAndOutputs(model, LIST(0), LIST(1)),
        ANeuralNetworksModel_relaxComputationFloat32toFloat16(model, true),
        ANeuralNetworksModel_finish(model),
        ANeuralNetworksCompilation_create(open, &other),
        ANeuralNetworksCompilation_setPreference(compilation, 0),
        ANeuralNetworksCompilation_setPriority(compilation, ANEURALNETWORKS_PRIORITY_LOW),
        ANeuralNetworksCompilation_setTimeout(compilation, 1),
        ANeuralNetworksCompilation_finish(compilation),
        ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(early, 0, &(uint32_t){0}),
        ANeuralNetworksExecution_create(early, &(ANeuralNetworksExecution *){0}),
        ANeuralNetworksBurst_create(early, &(ANeuralNetworksBurst *){0}),
        ANeuralNetworksExecution_setInput(set, 0, NULL, x.data, 8),
        ANeuralNetworksExecution_setOutput(set, 0, NULL, x.data, 8),
        ANeuralNetworksExecution_setReusable(done, true),
        ANeuralNetworksExecution_setLoopTimeout(done, 1),
        ANeuralNetworksExecution_setTimeout(done, 1),
        ANeuralNetworksExecution_setMeasureTiming(done, true),
        ANeuralNetworksExecution_startCompute(done, &(ANeuralNetworksEvent *){0}),
    };
    for (size_t i = 0; i < NN_LENGTH(results); i++)
        cr_expect_eq(results[i], ANEURALNETWORKS_BAD_STATE, "call %zu gave %d", i, results[i]);
}

Test(nnapi_misuse, bad_settings_and_arguments)
{
    nn_tensor x = F32(SHAPE(2), 1, 2);
    ANeuralNetworksModel *model = sum_model(SHAPE(2));
    ANeuralNetworksCompilation *open = new_compilation(model, NULL), *other = NULL;
    ANeuralNetworksCompilation *compilation = compiled(model, NULL);
    ANeuralNetworksExecution *execution = new_execution(compilation);
    ANeuralNetworksExecution *shapeless = new_execution(compiled(sum_model(SHAPE(0)), NULL));
    const ANeuralNetworksDevice *twice[] = {device_named("nnref-bf16"), device_named("nnref-bf16")};
    ANeuralNetworksEvent *event = NULL;
    const int results[] = {
        ANeuralNetworks_getDevice(3, &(ANeuralNetworksDevice *){0}),
        ANeuralNetworksCompilation_createForDevices(model, twice, 0, &other),
        ANeuralNetworksCompilation_createForDevices(model, twice, 2, &other),
        ANeuralNetworksCompilation_setPreference(open, 3),
        ANeuralNetworksCompilation_setPriority(open, 95),
        ANeuralNetworksCompilation_setTimeout(open, 1),
        ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput(compilation, 1,
                                                                      &(uint32_t){0}),
        ANeuralNetworksExecution_setTimeout(execution, 1),
        ANeuralNetworksExecution_setMeasureTiming(execution, true),
        ANeuralNetworksExecution_startComputeWithDependencies(execution, NULL, 0, 1, &event),
        ANeuralNetworksExecution_setInput(execution, -1, NULL, x.data, 8),
        ANeuralNetworksExecution_setInput(execution, 2, NULL, x.data, 8),
        ANeuralNetworksExecution_setInput(execution, 0, type_of(INTS(0, 0)), x.data, 8),
        ANeuralNetworksExecution_setInput(execution, 0, type_of(DECLARED(NN_F32, 1)), x.data, 4),
        ANeuralNetworksExecution_setOutput(execution, 0, NULL, x.data, 4),
        ANeuralNetworksExecution_setInput(shapeless, 0, NULL, x.data, 8),
        ANeuralNetworksExecution_compute(new_execution(compilation)),
    };
    for (size_t i = 0; i < NN_LENGTH(results); i++)
        cr_expect_eq(results[i], ANEURALNETWORKS_BAD_DATA, "call %zu gave %d", i, results[i]);
}

Test(nnapi_misuse, what_needs_android)
{
    nn_tensor x = F32(SHAPE(2), 1, 2);
    ANeuralNetworksMemory *memory = NULL;
    ANeuralNetworksEvent *event = NULL;
    int fd = 7;
    expect_code(ANeuralNetworksMemory_createFromAHardwareBuffer(x.data, &memory), BAD_DATA);
    expect_code(ANeuralNetworksEvent_createFromSyncFenceFd(fd, &event), BAD_DATA);
    assert_done(ANeuralNetworksExecution_startCompute(
        prepared(compiled(sum_model(SHAPE(2)), NULL), TENSORS(x, x), TENSORS(x)), &event));
    expect_code(ANeuralNetworksEvent_getSyncFenceFd(event, &fd), BAD_DATA);
    cr_expect_eq(fd, -1);
    ANeuralNetworksEvent_free(event);
}

Test(nnapi_misuse, unsound_operand_types)
{
    const uint32_t ones[17] = {1}, huge[] = {65536, 65536};
    const ANeuralNetworksOperandType types[] = {
        {-1},
        {16},
        {ANEURALNETWORKS_INT32, 1, ones},
        {ANEURALNETWORKS_TENSOR_FLOAT32, 1, NULL},
        {ANEURALNETWORKS_TENSOR_FLOAT32, 17, ones},
        {ANEURALNETWORKS_TENSOR_BOOL8, 2, huge},
        {ANEURALNETWORKS_TENSOR_FLOAT32, 1, ones, 1},
        {ANEURALNETWORKS_TENSOR_INT32, 1, ones, -1},
        {ANEURALNETWORKS_TENSOR_QUANT8_ASYMM, 1, ones, 0},
        {ANEURALNETWORKS_TENSOR_QUANT8_ASYMM, 1, ones, NAN},
        {ANEURALNETWORKS_TENSOR_QUANT8_ASYMM, 1, ones, 1, 256},
        {ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED, 1, ones, 1, 128},
        {ANEURALNETWORKS_TENSOR_QUANT16_SYMM, 1, ones, 1, 1},
        {ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL, 1, ones, 1},
    };
    ANeuralNetworksModel *model = new_draft().model;
    for (size_t i = 0; i < NN_LENGTH(types); i++)
        cr_expect_eq(ANeuralNetworksModel_addOperand(model, &types[i]), ANEURALNETWORKS_BAD_DATA,
                     "type %zu", i);
}

Test(nnapi_misuse, a_refused_call_leaves_the_model_usable)
{
    draft d = new_draft();
    nn_tensor x = F32(SHAPE(2), -1, 2);
    uint32_t in = add_input(&d, x), out = add_output(&d, x), one = add_constant(&d, x);
    int32_t unsized = (int32_t)add_temporary(&d, DECLARED(NN_F32, 0));
    const int results[] = {
        ANeuralNetworksModel_setOperandValue(d.model, 9, x.data, 8),
        ANeuralNetworksModel_setOperandValue(d.model, 0, x.data, 4),
        ANeuralNetworksModel_setOperandValue(d.model, unsized, x.data, 8),
        ANeuralNetworksModel_setOperandValueFromModel(d.model, 0, sum_model(SHAPE(2))),
        ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
            d.model, 0, &(ANeuralNetworksSymmPerChannelQuantParams){0, 2, x.data}),
        ANeuralNetworksModel_addOperation(d.model, 106, LIST(in), LIST(out)),
        ANeuralNetworksModel_addOperation(d.model, ANEURALNETWORKS_ABS, LIST(UINT32_MAX),
                                          LIST(out)),
        ANeuralNetworksModel_identifyInputsAndOutputs(d.model, LIST(in), LIST(out, in)),
        ANeuralNetworksModel_identifyInputsAndOutputs(d.model, LIST(in, one), LIST(out)),
    };
    for (size_t i = 0; i < NN_LENGTH(results); i++)
        cr_expect_eq(results[i], ANEURALNETWORKS_BAD_DATA, "call %zu gave %d", i, results[i]);
    add_operation(&d, ABS, LIST(in), LIST(out));
    expect_results(compiled(finished(&d), NULL), TENSORS(x), TENSORS(F32(SHAPE(2), 1, 2)));
}

/* Operand 0 is the input, 1 the output, and 2 and 3 are temporaries. Each edge is a NEG. */
static int finish_with_edges(size_t count, const uint32_t *edges)
{
    draft d = new_draft();
    add_input(&d, VECTOR);
    add_output(&d, VECTOR);
    add_temporary(&d, VECTOR);
    add_temporary(&d, VECTOR);
    for (size_t i = 0; i < count; i += 2)
        add_operation(&d, NEG, LIST(edges[i]), LIST(edges[i + 1]));
    return try_finish(&d);
}

Test(nnapi_misuse, graphs_that_do_not_hang_together)
{
    expect_code(finish_with_edges(LIST(3, 1, 2, 3, 0, 2)), NO_ERROR);
    expect_code(finish_with_edges(LIST(0, 1, 2, 3, 3, 2)), BAD_DATA); /* a cycle */
    expect_code(finish_with_edges(LIST(0, 1, 0, 1)), BAD_DATA);       /* two writers */
    expect_code(finish_with_edges(LIST(2, 1)), BAD_DATA);             /* none */
    expect_code(finish_with_edges(LIST(0, 2)), BAD_DATA);             /* nor for the output */
    expect_code(finish_with_edges(LIST(0, 1, 1, 0)), BAD_DATA);       /* one for the input */
}
