/* ANeuralNetworksExecution: its arguments and settings, and what can be asked of it afterwards. */
#include "bindings/nnapi/api.h"

#include <stdlib.h>

#define REQUIRE_PREPARING(execution)                                                               \
    NN_REFUSE_UNLESS((execution)->state == NN_PREPARING, BAD_STATE, "the execution has started")

static void destroy_execution(void *object)
{
    ANeuralNetworksExecution *execution = object;
    for (size_t i = 0; i < execution->input_count + execution->output_count; i++)
        nn_api_drop(execution->inputs[i].memory);
    free(execution->inputs);
    nn_api_drop(execution->compilation);
}

int ANeuralNetworksExecution_create(ANeuralNetworksCompilation *compilation,
                                    ANeuralNetworksExecution **execution)
{
    NN_NOT_NULL(compilation && execution);
    *execution = NULL;
    NN_REQUIRE_COMPILED(compilation);
    const nn_nnapi_graph *graph = &compilation->model->graph;
    nn_argument *arguments = calloc(graph->inputs.count + graph->outputs.count, sizeof *arguments);
    NN_ALLOCATED(arguments);
    ANeuralNetworksExecution *created = nn_api_create(sizeof *created, destroy_execution);
    if (!created)
        free(arguments);
    NN_ALLOCATED(created);
    created->compilation = nn_api_hold(compilation);
    created->inputs = arguments;
    created->outputs = arguments + graph->inputs.count;
    created->input_count = graph->inputs.count;
    created->output_count = graph->outputs.count;
    created->loop_timeout_ns = ANeuralNetworks_getDefaultLoopTimeout();
    *execution = created;
    return ANEURALNETWORKS_NO_ERROR;
}

void ANeuralNetworksExecution_free(ANeuralNetworksExecution *execution)
{
    nn_api_drop(execution);
}

/* What one of the four calls that set an argument was given. */
typedef struct {
    const char *function;
    bool is_output;
    int32_t index;
    const ANeuralNetworksOperandType *type;
    const void *buffer;
    const ANeuralNetworksMemory *memory;
    size_t offset, length;
} setting;

static nn_status apply_type(const ANeuralNetworksOperandType *type, nn_nnapi_operand *operand,
                            nn_error *error)
{
    nn_nnapi_operand given;
    NN_TRY(nn_nnapi_declare(type, &given, error));
    if (operand->quant.channels > 0)
        given.quant = operand->quant;
    NN_CHECK(error, nn_nnapi_same_type(&given, operand),
             "the type, scale or zero point differs from the model's");
    NN_CHECK(error, given.shape.rank > 0 || operand->shape.rank == 0,
             "the type has no dimensions, but the model's operand has");
    return nn_nnapi_merge_shapes(&operand->shape, &given.shape, error);
}

static nn_status check_argument(const ANeuralNetworksExecution *execution, const setting *s,
                                nn_argument *argument, nn_error *error)
{
    nn_memory_role role = {execution->compilation, s->is_output, (uint32_t)s->index};
    if (s->type)
        NN_TRY(apply_type(s->type, &argument->operand, error));
    if (argument->is_omitted)
        return NN_OK;
    NN_CHECK(error, s->is_output || nn_nnapi_bytes(&argument->operand) > 0,
             "its shape %s is not wholly known, so a type has to give it",
             nn_shape_text(&argument->operand.shape).text);
    if (s->memory) {
        NN_TRY(nn_api_check_region(s->memory, &role, s->offset, s->length, error));
        if (s->memory->desc)
            return nn_nnapi_merge_shapes(&argument->operand.shape, &s->memory->desc->operand.shape,
                                         error);
        argument->buffer = s->memory->bytes + s->offset;
    }
    size_t bytes = nn_nnapi_bytes(&argument->operand);
    NN_CHECK(error,
             bytes == 0 || s->length == bytes || (execution->allows_padding && s->length > bytes),
             "it has %zu bytes, not %zu", bytes, s->length);
    return NN_OK;
}

static int set_argument(ANeuralNetworksExecution *execution, setting s)
{
    REQUIRE_PREPARING(execution);
    nn_error error;
    const char *side = s.is_output ? "output" : "input";
    const nn_nnapi_operand *port = NULL;
    nn_memory_role role = {execution->compilation, s.is_output, (uint32_t)s.index};
    NN_PASS_ON(nn_api_result(s.function, nn_api_find_port(&role, &port, &error), &error));

    nn_argument argument = {true, !s.buffer && !s.memory, *port, (void *)s.buffer, s.length};
    if (check_argument(execution, &s, &argument, &error) != NN_OK)
        return nn_api_result(s.function, nn_error_within(&error, "%s %u", side, role.index),
                             &error);
    nn_argument *slot = &(s.is_output ? execution->outputs : execution->inputs)[role.index];
    NN_REFUSE_UNLESS(!slot->is_set, BAD_STATE, "%s %u is set already", side, role.index);
    argument.memory = s.memory ? nn_api_hold(s.memory) : NULL;
    *slot = argument;
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksExecution_setInput(ANeuralNetworksExecution *execution, int32_t index,
                                      const ANeuralNetworksOperandType *type, const void *buffer,
                                      size_t length)
{
    NN_NOT_NULL(execution && (buffer || length == 0));
    return set_argument(execution,
                        (setting){__func__, false, index, type, buffer, NULL, 0, length});
}

int ANeuralNetworksExecution_setOutput(ANeuralNetworksExecution *execution, int32_t index,
                                       const ANeuralNetworksOperandType *type, void *buffer,
                                       size_t length)
{
    NN_NOT_NULL(execution && (buffer || length == 0));
    return set_argument(execution, (setting){__func__, true, index, type, buffer, NULL, 0, length});
}

int ANeuralNetworksExecution_setInputFromMemory(ANeuralNetworksExecution *execution, int32_t index,
                                                const ANeuralNetworksOperandType *type,
                                                const ANeuralNetworksMemory *memory, size_t offset,
                                                size_t length)
{
    NN_NOT_NULL(execution && memory);
    return set_argument(execution,
                        (setting){__func__, false, index, type, NULL, memory, offset, length});
}

int ANeuralNetworksExecution_setOutputFromMemory(ANeuralNetworksExecution *execution, int32_t index,
                                                 const ANeuralNetworksOperandType *type,
                                                 const ANeuralNetworksMemory *memory, size_t offset,
                                                 size_t length)
{
    NN_NOT_NULL(execution && memory);
    return set_argument(execution,
                        (setting){__func__, true, index, type, NULL, memory, offset, length});
}

int ANeuralNetworksExecution_enableInputAndOutputPadding(ANeuralNetworksExecution *execution,
                                                         bool enable)
{
    NN_NOT_NULL(execution);
    REQUIRE_PREPARING(execution);
    for (size_t i = 0; i < execution->input_count + execution->output_count; i++)
        NN_REFUSE_UNLESS(!execution->inputs[i].is_set, BAD_STATE,
                         "an input or output is set already");
    execution->allows_padding = enable;
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksExecution_setReusable(ANeuralNetworksExecution *execution, bool reusable)
{
    NN_NOT_NULL(execution);
    REQUIRE_PREPARING(execution);
    execution->is_reusable = reusable;
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksExecution_setLoopTimeout(ANeuralNetworksExecution *execution, uint64_t duration)
{
    NN_NOT_NULL(execution);
    REQUIRE_PREPARING(execution);
    uint64_t most = ANeuralNetworks_getMaximumLoopTimeout();
    execution->loop_timeout_ns = duration < most ? duration : most;
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksExecution_setTimeout(ANeuralNetworksExecution *execution, uint64_t duration)
{
    NN_NOT_NULL(execution);
    NN_REFUSE_UNLESS(execution->compilation->names_one_device, BAD_DATA, NN_NEEDS_ONE_DEVICE);
    REQUIRE_PREPARING(execution);
    execution->timeout_ns = duration;
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksExecution_setMeasureTiming(ANeuralNetworksExecution *execution, bool measure)
{
    NN_NOT_NULL(execution);
    NN_REFUSE_UNLESS(execution->compilation->names_one_device, BAD_DATA, NN_NEEDS_ONE_DEVICE);
    REQUIRE_PREPARING(execution);
    execution->measures_time = measure;
    return ANEURALNETWORKS_NO_ERROR;
}

static int find_result(const ANeuralNetworksExecution *execution, int32_t index,
                       const nn_argument **output)
{
    NN_REFUSE_UNLESS(execution->state == NN_COMPLETED, BAD_STATE,
                     "the execution has not completed");
    NN_REFUSE_UNLESS(execution->result == ANEURALNETWORKS_NO_ERROR ||
                         execution->result == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE,
                     BAD_STATE, "the execution has failed");
    NN_REFUSE_UNLESS(index >= 0 && (size_t)index < execution->output_count, BAD_DATA,
                     "there is no output %d", (int)index);
    *output = &execution->outputs[index];
    return ANEURALNETWORKS_NO_ERROR;
}

static int sufficiency(const nn_argument *output)
{
    return output->is_too_small ? ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE
                                : ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksExecution_getOutputOperandRank(ANeuralNetworksExecution *execution,
                                                  int32_t index, uint32_t *rank)
{
    NN_NOT_NULL(execution && rank);
    const nn_argument *output = NULL;
    NN_PASS_ON(find_result(execution, index, &output));
    *rank = (uint32_t)output->result_shape.rank;
    return sufficiency(output);
}

int ANeuralNetworksExecution_getOutputOperandDimensions(ANeuralNetworksExecution *execution,
                                                        int32_t index, uint32_t *dimensions)
{
    NN_NOT_NULL(execution && dimensions);
    const nn_argument *output = NULL;
    NN_PASS_ON(find_result(execution, index, &output));
    NN_REFUSE_UNLESS(output->result_shape.rank > 0, BAD_DATA, "output %d is a scalar", (int)index);
    for (int d = 0; d < output->result_shape.rank; d++)
        dimensions[d] = (uint32_t)output->result_shape.dim[d];
    return sufficiency(output);
}

int ANeuralNetworksExecution_getDuration(const ANeuralNetworksExecution *execution,
                                         int32_t durationCode, uint64_t *duration)
{
    NN_NOT_NULL(execution && duration);
    *duration = UINT64_MAX;
    NN_REFUSE_UNLESS(durationCode >= 0 && (size_t)durationCode < NN_LENGTH(execution->durations),
                     BAD_DATA, "%d is no DurationCode", (int)durationCode);
    NN_REFUSE_UNLESS(execution->state == NN_COMPLETED &&
                         execution->result == ANEURALNETWORKS_NO_ERROR,
                     BAD_STATE, "the execution has not succeeded");
    NN_REFUSE_UNLESS(execution->measures_time, BAD_STATE, "timing was not asked for");
    *duration = execution->durations[durationCode];
    return ANEURALNETWORKS_NO_ERROR;
}
