/* ANeuralNetworksModel. A call that is refused leaves the model as it was. */
#include "bindings/nnapi/api.h"

#include <limits.h>

#define REQUIRE_OPEN(model)                                                                        \
    NN_REFUSE_UNLESS((model)->state == NN_MODEL_OPEN, BAD_STATE,                                   \
                     "ANeuralNetworksModel_finish has been called")

static void destroy_model(void *object)
{
    ANeuralNetworksModel *model = object;
    nn_api_drop_all(&model->holdings);
    nn_arena_free(&model->arena);
}

int ANeuralNetworksModel_create(ANeuralNetworksModel **model)
{
    NN_NOT_NULL(model);
    *model = nn_api_create(sizeof **model, destroy_model);
    NN_ALLOCATED(*model);
    return ANEURALNETWORKS_NO_ERROR;
}

void ANeuralNetworksModel_free(ANeuralNetworksModel *model)
{
    nn_api_drop(model);
}

static nn_status add_operand(ANeuralNetworksModel *model, const ANeuralNetworksOperandType *type,
                             nn_error *error)
{
    nn_nnapi_operand operand;
    NN_CHECK(error, model->graph.operand_count < INT_MAX, "the model has too many operands");
    if (nn_nnapi_declare(type, &operand, error) != NN_OK)
        return nn_error_within(error, "operand %zu", model->graph.operand_count);
    NN_APPEND(&model->arena, error, model->graph.operands, model->graph.operand_count, operand);
    return NN_OK;
}

int ANeuralNetworksModel_addOperand(ANeuralNetworksModel *model,
                                    const ANeuralNetworksOperandType *type)
{
    NN_NOT_NULL(model && type);
    REQUIRE_OPEN(model);
    nn_error error;
    return NN_RESULT(add_operand(model, type, &error), &error);
}

static nn_status find_operand(ANeuralNetworksModel *model, int index, nn_nnapi_operand **operand,
                              nn_error *error)
{
    NN_TRY(nn_nnapi_check_list(&model->graph, (nn_ids){1, &index}, error));
    *operand = &model->graph.operands[index];
    return NN_OK;
}

/* Finds an operand that is to get a value of `length` bytes, or with 0 no data. */
static nn_status find_target(ANeuralNetworksModel *model, int index, size_t length,
                             nn_nnapi_operand **operand, nn_error *error)
{
    NN_TRY(find_operand(model, index, operand, error));
    nn_nnapi_lifetime lifetime = (*operand)->lifetime;
    NN_CHECK(error, lifetime != NN_NNAPI_INPUT && lifetime != NN_NNAPI_OUTPUT,
             "operand %d is an input or output of the model", index);
    size_t bytes = nn_nnapi_bytes(*operand);
    NN_CHECK(error, length == 0 || bytes > 0, "the size of operand %d is not known", index);
    NN_CHECK(error, length == 0 || length == bytes, "operand %d has %zu bytes, not %zu", index,
             bytes, length);
    return NN_OK;
}

static nn_status set_value(ANeuralNetworksModel *model, int index, const void *buffer,
                           size_t length, nn_error *error)
{
    nn_nnapi_operand *operand = NULL;
    NN_TRY(find_target(model, index, length, &operand, error));
    NN_CHECK(error, !buffer || length > 0, "operand %d is given a buffer of 0 bytes", index);
    bool borrows = length > ANEURALNETWORKS_MAX_SIZE_OF_IMMEDIATELY_COPIED_VALUES;
    if (buffer && !borrows) {
        buffer = nn_arena_copy(&model->arena, buffer, length, 1);
        if (!buffer)
            return nn_out_of_memory(error);
    }
    operand->lifetime = buffer ? NN_NNAPI_CONSTANT : NN_NNAPI_OMITTED;
    operand->data = buffer;
    operand->is_borrowed = borrows;
    return NN_OK;
}

int ANeuralNetworksModel_setOperandValue(ANeuralNetworksModel *model, int32_t index,
                                         const void *buffer, size_t length)
{
    NN_NOT_NULL(model && (buffer || length == 0));
    REQUIRE_OPEN(model);
    nn_error error;
    return NN_RESULT(set_value(model, index, buffer, length, &error), &error);
}

static nn_status set_from_memory(ANeuralNetworksModel *model, int index,
                                 const ANeuralNetworksMemory *memory, size_t offset, size_t length,
                                 nn_error *error)
{
    nn_nnapi_operand *operand = NULL;
    NN_TRY(find_target(model, index, length, &operand, error));
    NN_TRY(nn_api_check_region(memory, NULL, offset, length, error));
    NN_TRY(nn_api_hold_in(&model->holdings, memory, &model->arena, error));
    operand->lifetime = NN_NNAPI_CONSTANT;
    operand->data = memory->bytes + offset;
    operand->is_borrowed = !nn_nnapi_is_aligned(operand, operand->data);
    return NN_OK;
}

int ANeuralNetworksModel_setOperandValueFromMemory(ANeuralNetworksModel *model, int32_t index,
                                                   const ANeuralNetworksMemory *memory,
                                                   size_t offset, size_t length)
{
    NN_NOT_NULL(model && memory);
    REQUIRE_OPEN(model);
    nn_error error;
    return NN_RESULT(set_from_memory(model, index, memory, offset, length, &error), &error);
}

static nn_status set_callee(ANeuralNetworksModel *model, int index,
                            const ANeuralNetworksModel *callee, nn_error *error)
{
    nn_nnapi_operand *operand = NULL;
    NN_TRY(find_target(model, index, 0, &operand, error));
    NN_CHECK(error, operand->code == ANEURALNETWORKS_MODEL, "operand %d is %s, not MODEL", index,
             nn_nnapi_types[operand->code].name);
    NN_TRY(nn_api_hold_in(&model->holdings, callee, &model->arena, error));
    operand->lifetime = NN_NNAPI_CALLEE;
    operand->callee = &callee->graph;
    return NN_OK;
}

int ANeuralNetworksModel_setOperandValueFromModel(ANeuralNetworksModel *model, int32_t index,
                                                  const ANeuralNetworksModel *value)
{
    NN_NOT_NULL(model && value);
    REQUIRE_OPEN(model);
    NN_REFUSE_UNLESS(value->state == NN_MODEL_FINISHED, BAD_STATE,
                     "the model to be called is not finished");
    nn_error error;
    return NN_RESULT(set_callee(model, index, value, &error), &error);
}

int ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
    ANeuralNetworksModel *model, int32_t index,
    const ANeuralNetworksSymmPerChannelQuantParams *params)
{
    NN_NOT_NULL(model && params);
    REQUIRE_OPEN(model);
    nn_error error;
    nn_nnapi_operand *operand = NULL;
    nn_status status = find_operand(model, index, &operand, &error);
    if (status == NN_OK && nn_nnapi_set_channels(operand, params, &model->arena, &error) != NN_OK)
        status = nn_error_within(&error, "operand %d", (int)index);
    return NN_RESULT(status, &error);
}

static nn_status copy_list(ANeuralNetworksModel *model, uint32_t count, const uint32_t *indices,
                           nn_ids *list, nn_error *error)
{
    list->count = count;
    NN_NEW(&model->arena, error, list->id, count);
    for (uint32_t k = 0; k < count; k++)
        list->id[k] = indices[k] <= INT_MAX ? (int)indices[k] : -1;
    return nn_nnapi_check_list(&model->graph, *list, error);
}

static nn_status add_operation(ANeuralNetworksModel *model, nn_nnapi_operation operation,
                               nn_error *error)
{
    nn_nnapi_graph *graph = &model->graph;
    if (nn_nnapi_check_operation(graph, &operation, error) != NN_OK)
        return nn_error_within(error, "op %zu", graph->operation_count);
    NN_APPEND(&model->arena, error, graph->operations, graph->operation_count, operation);
    return NN_OK;
}

int ANeuralNetworksModel_addOperation(ANeuralNetworksModel *model,
                                      ANeuralNetworksOperationType type, uint32_t inputCount,
                                      const uint32_t *inputs, uint32_t outputCount,
                                      const uint32_t *outputs)
{
    NN_NOT_NULL(model && inputs && outputs);
    REQUIRE_OPEN(model);
    nn_error error;
    nn_nnapi_operation operation = {type};
    NN_PASS_ON(NN_RESULT(copy_list(model, inputCount, inputs, &operation.in, &error), &error));
    NN_PASS_ON(NN_RESULT(copy_list(model, outputCount, outputs, &operation.out, &error), &error));
    return NN_RESULT(add_operation(model, operation, &error), &error);
}

/* Gives operands that have one lifetime another. It stops at any other, and returns its position.
 */
static size_t change_lifetimes(nn_nnapi_graph *graph, nn_ids list, nn_nnapi_lifetime from,
                               nn_nnapi_lifetime to)
{
    size_t k = 0;
    for (; k < list.count && graph->operands[list.id[k]].lifetime == from; k++)
        graph->operands[list.id[k]].lifetime = to;
    return k;
}

static void unmark_ports(nn_nnapi_graph *graph, nn_ids inputs, nn_ids outputs)
{
    change_lifetimes(graph, inputs, NN_NNAPI_INPUT, NN_NNAPI_TEMPORARY);
    change_lifetimes(graph, outputs, NN_NNAPI_OUTPUT, NN_NNAPI_TEMPORARY);
}

static nn_status mark_ports(nn_nnapi_graph *graph, nn_ids inputs, nn_ids outputs, nn_error *error)
{
    size_t in = change_lifetimes(graph, inputs, NN_NNAPI_TEMPORARY, NN_NNAPI_INPUT);
    size_t out = change_lifetimes(graph, outputs, NN_NNAPI_TEMPORARY, NN_NNAPI_OUTPUT);
    if (in < inputs.count || out < outputs.count) {
        unmark_ports(graph, (nn_ids){in, inputs.id}, (nn_ids){out, outputs.id});
        return nn_fail(error, NN_INVALID, "operand %d is already an input, an output or a constant",
                       in < inputs.count ? inputs.id[in] : outputs.id[out]);
    }
    unmark_ports(graph, graph->inputs, graph->outputs);
    graph->inputs = inputs;
    graph->outputs = outputs;
    return NN_OK;
}

int ANeuralNetworksModel_identifyInputsAndOutputs(ANeuralNetworksModel *model, uint32_t inputCount,
                                                  const uint32_t *inputs, uint32_t outputCount,
                                                  const uint32_t *outputs)
{
    NN_NOT_NULL(model && (inputs || inputCount == 0) && outputs);
    REQUIRE_OPEN(model);
    nn_error error;
    nn_ids in, out;
    NN_PASS_ON(NN_RESULT(copy_list(model, inputCount, inputs, &in, &error), &error));
    NN_PASS_ON(NN_RESULT(copy_list(model, outputCount, outputs, &out, &error), &error));
    return NN_RESULT(mark_ports(&model->graph, in, out, &error), &error);
}

int ANeuralNetworksModel_relaxComputationFloat32toFloat16(ANeuralNetworksModel *model, bool allow)
{
    (void)allow;
    NN_NOT_NULL(model);
    REQUIRE_OPEN(model);
    return ANEURALNETWORKS_NO_ERROR;
}

/* Android copies long values now, and programs have come to free them afterwards. */
static nn_status finish_model(ANeuralNetworksModel *model, nn_error *error)
{
    NN_TRY(nn_nnapi_finish_graph(&model->graph, NULL, error));
    for (size_t i = 0; i < model->graph.operand_count; i++) {
        nn_nnapi_operand *operand = &model->graph.operands[i];
        if (!operand->is_borrowed)
            continue;
        operand->data = nn_arena_copy(&model->arena, operand->data, nn_nnapi_bytes(operand), 1);
        if (!operand->data)
            return nn_out_of_memory(error);
    }
    return NN_OK;
}

int ANeuralNetworksModel_finish(ANeuralNetworksModel *model)
{
    NN_NOT_NULL(model);
    REQUIRE_OPEN(model);
    nn_error error;
    nn_status status = finish_model(model, &error);
    model->state = status == NN_OK ? NN_MODEL_FINISHED : NN_MODEL_INVALID;
    return NN_RESULT(status, &error);
}

int ANeuralNetworksModel_getSupportedOperationsForDevices(
    const ANeuralNetworksModel *model, const ANeuralNetworksDevice *const *devices,
    uint32_t deviceCount, bool *supported)
{
    NN_NOT_NULL(model && devices && supported);
    NN_REFUSE_UNLESS(model->state == NN_MODEL_FINISHED, BAD_STATE, "the model is not finished");
    NN_PASS_ON(nn_api_check_devices(devices, deviceCount));
    nn_error error;
    return NN_RESULT(nn_api_probe(&model->graph, devices[0], supported, &error), &error);
}
