/* ANeuralNetworksCompilation. */
#include "bindings/nnapi/api.h"

#include "base/os.h"

#include <stdlib.h>

#define REQUIRE_OPEN(compilation)                                                                  \
    NN_REFUSE_UNLESS((compilation)->state == NN_COMPILATION_OPEN, BAD_STATE,                       \
                     "ANeuralNetworksCompilation_finish has been called")

static void destroy_compilation(void *object)
{
    ANeuralNetworksCompilation *compilation = object;
    for (size_t i = 0; i < NN_MAX_VARIANTS; i++)
        nn_api_drop(compilation->variants[i]);
    nn_api_drop(compilation->model);
    pthread_mutex_destroy(&compilation->lock);
}

int ANeuralNetworksCompilation_create(ANeuralNetworksModel *model,
                                      ANeuralNetworksCompilation **compilation)
{
    NN_NOT_NULL(model && compilation);
    *compilation = NULL;
    NN_REFUSE_UNLESS(model->state == NN_MODEL_FINISHED, BAD_STATE, "the model is not finished");
    ANeuralNetworksCompilation *created = nn_api_create(sizeof *created, destroy_compilation);
    NN_ALLOCATED(created);
    created->model = nn_api_hold(model);
    created->device = &nn_api_devices[0];
    pthread_mutex_init(&created->lock, NULL);
    *compilation = created;
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksCompilation_createForDevices(ANeuralNetworksModel *model,
                                                const ANeuralNetworksDevice *const *devices,
                                                uint32_t deviceCount,
                                                ANeuralNetworksCompilation **compilation)
{
    NN_NOT_NULL(model && devices && compilation);
    *compilation = NULL;
    NN_PASS_ON(nn_api_check_devices(devices, deviceCount));
    NN_PASS_ON(ANeuralNetworksCompilation_create(model, compilation));
    (*compilation)->device = devices[0];
    (*compilation)->names_one_device = deviceCount == 1;
    return ANEURALNETWORKS_NO_ERROR;
}

void ANeuralNetworksCompilation_free(ANeuralNetworksCompilation *compilation)
{
    nn_api_drop(compilation);
}

int ANeuralNetworksCompilation_setPreference(ANeuralNetworksCompilation *compilation,
                                             int32_t preference)
{
    NN_NOT_NULL(compilation);
    REQUIRE_OPEN(compilation);
    NN_REFUSE_UNLESS(preference >= ANEURALNETWORKS_PREFER_LOW_POWER &&
                         preference <= ANEURALNETWORKS_PREFER_SUSTAINED_SPEED,
                     BAD_DATA, "%d is no PreferenceCode", (int)preference);
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksCompilation_setPriority(ANeuralNetworksCompilation *compilation, int priority)
{
    NN_NOT_NULL(compilation);
    REQUIRE_OPEN(compilation);
    NN_REFUSE_UNLESS(priority == ANEURALNETWORKS_PRIORITY_LOW ||
                         priority == ANEURALNETWORKS_PRIORITY_MEDIUM ||
                         priority == ANEURALNETWORKS_PRIORITY_HIGH,
                     BAD_DATA, "%d is no PriorityCode", priority);
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksCompilation_setCaching(ANeuralNetworksCompilation *compilation,
                                          const char *cacheDir, const uint8_t *token)
{
    NN_NOT_NULL(compilation && cacheDir && token);
    REQUIRE_OPEN(compilation);
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksCompilation_setTimeout(ANeuralNetworksCompilation *compilation,
                                          uint64_t duration)
{
    NN_NOT_NULL(compilation);
    REQUIRE_OPEN(compilation);
    NN_REFUSE_UNLESS(compilation->names_one_device, BAD_DATA, NN_NEEDS_ONE_DEVICE);
    compilation->timeout_ns = duration;
    return ANEURALNETWORKS_NO_ERROR;
}

/* Plans for the inputs as they are declared, which is what most executions will ask for. */
static nn_status plan_ahead(ANeuralNetworksCompilation *compilation, nn_error *error)
{
    const nn_nnapi_graph *graph = &compilation->model->graph;
    nn_nnapi_operand *arguments = calloc(graph->inputs.count + 1, sizeof *arguments);
    if (!arguments)
        return nn_out_of_memory(error);
    for (size_t k = 0; k < graph->inputs.count; k++)
        arguments[k] = *nn_nnapi_operand_at(graph, graph->inputs, k);
    nn_variant *variant = NULL;
    nn_status status = nn_api_find_variant(compilation, arguments, &variant, error);
    nn_api_drop(variant);
    free(arguments);
    return status;
}

static nn_status compile(ANeuralNetworksCompilation *compilation, nn_error *error)
{
    const nn_nnapi_graph *graph = &compilation->model->graph;
    uint64_t start = nn_now_ns();
    NN_TRY(graph->is_open ? nn_api_probe(graph, compilation->device, NULL, error)
                          : plan_ahead(compilation, error));
    if (compilation->timeout_ns > 0 && nn_now_ns() - start > compilation->timeout_ns)
        return nn_fail(error, NN_TIMEOUT, "the compilation outlasted its timeout");
    return NN_OK;
}

int ANeuralNetworksCompilation_finish(ANeuralNetworksCompilation *compilation)
{
    NN_NOT_NULL(compilation);
    REQUIRE_OPEN(compilation);
    nn_error error;
    nn_status status = compile(compilation, &error);
    compilation->state = status == NN_OK ? NN_COMPILATION_FINISHED : NN_COMPILATION_FAILED;
    return NN_RESULT(status, &error);
}

/* Arguments are copied, so a cache line suits every one, as alignment and as padding. */
static int preferred_granule(const ANeuralNetworksCompilation *compilation, bool is_output,
                             uint32_t index, uint32_t *bytes)
{
    NN_NOT_NULL(compilation && bytes);
    NN_REQUIRE_COMPILED(compilation);
    nn_error error;
    const nn_nnapi_operand *operand = NULL;
    nn_memory_role role = {compilation, is_output, index};
    NN_PASS_ON(NN_RESULT(nn_api_find_port(&role, &operand, &error), &error));
    *bytes = NN_ALIGNMENT;
    return ANEURALNETWORKS_NO_ERROR;
}

nn_status nn_api_find_port(const nn_memory_role *role, const nn_nnapi_operand **operand,
                           nn_error *error)
{
    const nn_nnapi_graph *graph = &role->compilation->model->graph;
    nn_ids ports = role->is_output ? graph->outputs : graph->inputs;
    NN_CHECK(error, role->index < ports.count, "there is no %s %u among the model's %zu",
             role->is_output ? "output" : "input", role->index, ports.count);
    *operand = nn_nnapi_operand_at(graph, ports, role->index);
    return NN_OK;
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *alignment)
{
    return preferred_granule(compilation, false, index, alignment);
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *alignment)
{
    return preferred_granule(compilation, true, index, alignment);
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *padding)
{
    return preferred_granule(compilation, false, index, padding);
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *padding)
{
    return preferred_granule(compilation, true, index, padding);
}
