#include "tests/interp/nnapi/calls.h"

#include <stdlib.h>

static struct {
    ANeuralNetworksModel *models[256];
    ANeuralNetworksCompilation *compilations[256];
    ANeuralNetworksExecution *executions[256];
    size_t count;
} created;

static void free_created(void)
{
    for (size_t i = 0; i < created.count; i++) {
        ANeuralNetworksModel_free(created.models[i]);
        ANeuralNetworksCompilation_free(created.compilations[i]);
        ANeuralNetworksExecution_free(created.executions[i]);
    }
    memset(&created, 0, sizeof created);
}

static size_t next_slot(void)
{
    if (created.count == 0)
        atexit(free_created);
    cr_assert_lt(created.count, NN_LENGTH(created.models));
    return created.count++;
}

draft new_draft(void)
{
    ANeuralNetworksModel **model = &created.models[next_slot()];
    assert_done(ANeuralNetworksModel_create(model));
    return (draft){*model};
}

static int32_t code_of(const nn_tensor *t)
{
    bool is_scalar = t->shape.rank == 0;
    switch (t->type) {
    case NN_F32: return is_scalar ? ANEURALNETWORKS_FLOAT32 : ANEURALNETWORKS_TENSOR_FLOAT32;
    case NN_F16: return is_scalar ? ANEURALNETWORKS_FLOAT16 : ANEURALNETWORKS_TENSOR_FLOAT16;
    case NN_I32: return is_scalar ? ANEURALNETWORKS_INT32 : ANEURALNETWORKS_TENSOR_INT32;
    case NN_BOOL: return is_scalar ? ANEURALNETWORKS_BOOL : ANEURALNETWORKS_TENSOR_BOOL8;
    case NN_U8: return ANEURALNETWORKS_TENSOR_QUANT8_ASYMM;
    case NN_I16: return ANEURALNETWORKS_TENSOR_QUANT16_SYMM;
    case NN_U16: return ANEURALNETWORKS_TENSOR_QUANT16_ASYMM;
    case NN_I8:
        return t->quant.channels > 0 ? ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL
                                     : ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED;
    default: return ANEURALNETWORKS_MODEL;
    }
}

const ANeuralNetworksOperandType *type_of(nn_tensor tensor)
{
    uint32_t *dimensions = nn_arena_alloc(test_arena(), NN_MAX_RANK, sizeof *dimensions);
    for (int d = 0; d < tensor.shape.rank; d++)
        dimensions[d] = (uint32_t)tensor.shape.dim[d];
    ANeuralNetworksOperandType type = {code_of(&tensor), (uint32_t)tensor.shape.rank, dimensions,
                                       tensor.quant.channels > 0 ? 0 : tensor.quant.scale,
                                       tensor.quant.zero_point};
    return nn_arena_copy(test_arena(), &type, 1, sizeof type);
}

uint32_t add_temporary(draft *d, nn_tensor tensor)
{
    const nn_quant *quant = &tensor.quant;
    ANeuralNetworksSymmPerChannelQuantParams channels = {(uint32_t)quant->axis,
                                                         (uint32_t)quant->channels, quant->scales};
    assert_done(ANeuralNetworksModel_addOperand(d->model, type_of(tensor)));
    if (quant->channels > 0)
        assert_done(ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
            d->model, (int32_t)d->operand_count, &channels));
    return d->operand_count++;
}

uint32_t add_constant(draft *d, nn_tensor tensor)
{
    uint32_t index = add_temporary(d, tensor);
    assert_done(ANeuralNetworksModel_setOperandValue(d->model, (int32_t)index, tensor.data,
                                                     tensor.data ? nn_bytes(&tensor) : 0));
    return index;
}

uint32_t add_input(draft *d, nn_tensor tensor)
{
    return d->inputs[d->input_count++] = add_temporary(d, tensor);
}

uint32_t add_output(draft *d, nn_tensor tensor)
{
    return d->outputs[d->output_count++] = add_temporary(d, tensor);
}

uint32_t add_callee(draft *d, const ANeuralNetworksModel *callee)
{
    uint32_t index = add_temporary(d, (nn_tensor){NN_OPAQUE});
    assert_done(ANeuralNetworksModel_setOperandValueFromModel(d->model, (int32_t)index, callee));
    return index;
}

int try_finish(draft *d)
{
    assert_done(ANeuralNetworksModel_identifyInputsAndOutputs(d->model, d->input_count, d->inputs,
                                                              d->output_count, d->outputs));
    return ANeuralNetworksModel_finish(d->model);
}

ANeuralNetworksModel *finished(draft *d)
{
    assert_done(try_finish(d));
    return d->model;
}

int try_operation(draft *d, int code, tensor_list in, tensor_list out)
{
    uint32_t inputs[NN_LENGTH(d->inputs)];
    for (size_t k = 0; k < in.count; k++)
        inputs[k] = in.at[k].shape.rank > 0 ? add_input(d, in.at[k]) : add_constant(d, in.at[k]);
    for (size_t k = 0; k < out.count; k++)
        add_output(d, out.at[k]);
    return ANeuralNetworksModel_addOperation(d->model, code, (uint32_t)in.count, inputs,
                                             d->output_count, d->outputs);
}

ANeuralNetworksModel *model_of(int code, tensor_list in, tensor_list out)
{
    draft d = new_draft();
    cr_assert_eq(try_operation(&d, code, in, out), 0, "operation %d is refused", code);
    return finished(&d);
}

ANeuralNetworksModel *sum_model(nn_shape shape)
{
    nn_tensor x = {NN_F32, shape};
    return model_of(ANEURALNETWORKS_ADD, TENSORS(x, x, INT(0)), TENSORS(x));
}

const ANeuralNetworksDevice *device_named(const char *name)
{
    ANeuralNetworksDevice *device = NULL;
    const char *found = "";
    for (uint32_t i = 0; strcmp(found, name) != 0; i++) {
        assert_done(ANeuralNetworks_getDevice(i, &device));
        assert_done(ANeuralNetworksDevice_getName(device, &found));
    }
    return device;
}

ANeuralNetworksCompilation *new_compilation(ANeuralNetworksModel *model, const char *device)
{
    ANeuralNetworksCompilation **compilation = &created.compilations[next_slot()];
    const ANeuralNetworksDevice *chosen = device ? device_named(device) : NULL;
    assert_done(chosen ? ANeuralNetworksCompilation_createForDevices(model, &chosen, 1, compilation)
                       : ANeuralNetworksCompilation_create(model, compilation));
    return *compilation;
}

ANeuralNetworksCompilation *compiled(ANeuralNetworksModel *model, const char *device)
{
    ANeuralNetworksCompilation *compilation = new_compilation(model, device);
    assert_done(ANeuralNetworksCompilation_finish(compilation));
    return compilation;
}

ANeuralNetworksExecution *new_execution(ANeuralNetworksCompilation *compilation)
{
    ANeuralNetworksExecution **execution = &created.executions[next_slot()];
    assert_done(ANeuralNetworksExecution_create(compilation, execution));
    return *execution;
}

void set_arguments(ANeuralNetworksExecution *execution, tensor_list in, tensor_list out)
{
    for (int32_t k = 0; (size_t)k < in.count; k++) {
        const nn_tensor *t = &in.at[k];
        assert_done(ANeuralNetworksExecution_setInput(execution, k, t->data ? type_of(*t) : NULL,
                                                      t->data, t->data ? nn_bytes(t) : 0));
    }
    for (int32_t k = 0; (size_t)k < out.count; k++)
        assert_done(ANeuralNetworksExecution_setOutput(execution, k, NULL, out.at[k].data,
                                                       nn_bytes(&out.at[k])));
}

ANeuralNetworksExecution *prepared(ANeuralNetworksCompilation *compilation, tensor_list in,
                                   tensor_list out)
{
    ANeuralNetworksExecution *execution = new_execution(compilation);
    set_arguments(execution, in, out);
    return execution;
}

static nn_shape reported_shape(ANeuralNetworksExecution *execution, int32_t index)
{
    uint32_t rank = 0, dimensions[NN_MAX_RANK];
    assert_done(ANeuralNetworksExecution_getOutputOperandRank(execution, index, &rank));
    assert_done(ANeuralNetworksExecution_getOutputOperandDimensions(execution, index, dimensions));
    nn_shape shape = {(int)rank};
    for (uint32_t d = 0; d < rank; d++)
        shape.dim[d] = dimensions[d];
    return shape;
}

void expect_results(ANeuralNetworksCompilation *compilation, tensor_list in, tensor_list out)
{
    nn_tensor *results = nn_arena_copy(test_arena(), out.at, out.count, sizeof *results);
    for (size_t k = 0; k < out.count; k++)
        results[k].data = filled(out.at[k].type, out.at[k].shape, 99).data;
    ANeuralNetworksExecution *execution =
        prepared(compilation, in, (tensor_list){results, out.count});
    assert_done(ANeuralNetworksExecution_compute(execution));
    for (size_t k = 0; k < out.count; k++) {
        results[k].shape = reported_shape(execution, (int32_t)k);
        if (out.at[k].data)
            expect_tensor(&results[k], out.at[k], 0);
    }
}

void expect_operation_code(int code, const char *device, tensor_list in, tensor_list out)
{
    nn_tensor *tensors = nn_arena_alloc(test_arena(), in.count, sizeof *tensors);
    size_t count = 0;
    for (size_t k = 0; k < in.count; k++)
        if (in.at[k].shape.rank > 0)
            tensors[count++] = in.at[k];
    expect_results(compiled(model_of(code, in, out), device), (tensor_list){tensors, count}, out);
}
