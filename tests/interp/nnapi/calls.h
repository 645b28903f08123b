/* Short ways through the C API. What they create is freed when the test ends. */
#ifndef NN_TESTS_INTERP_NNAPI_CALLS_H
#define NN_TESTS_INTERP_NNAPI_CALLS_H

#include "include/NeuralNetworks.h"
#include "tests/support.h"

#define expect_code(call, code)                                                                    \
    cr_expect_eq(call, ANEURALNETWORKS_##code, "%s is not %s", #call, #code)
#define assert_done(call) cr_assert_eq(call, ANEURALNETWORKS_NO_ERROR, "%s failed", #call)

/* A tensor of rank 0 stands for a scalar. */
#define INT(value) I32(SCALAR, value)
#define FLOAT(value) F32(SCALAR, value)
#define FLAG(value) BOOLS(SCALAR, value)
#define DECLARED(type, ...) ((nn_tensor){type, SHAPE(__VA_ARGS__)})

/* A count and a list, as the API takes them. */
#define LIST(...)                                                                                  \
    NN_LENGTH(((const uint32_t[]){__VA_ARGS__})), (const uint32_t[])                               \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define TENSORS(...) ((tensor_list){OUTPUTS(__VA_ARGS__)})

typedef struct {
    const nn_tensor *at;
    size_t count;
} tensor_list;

typedef struct {
    ANeuralNetworksModel *model;
    uint32_t operand_count, input_count, output_count;
    uint32_t inputs[64], outputs[8];
} draft;

draft new_draft(void);
const ANeuralNetworksOperandType *type_of(nn_tensor tensor);
/* Each gives the new operand's number. A constant without data is omitted. */
uint32_t add_temporary(draft *d, nn_tensor tensor);
uint32_t add_constant(draft *d, nn_tensor tensor);
uint32_t add_input(draft *d, nn_tensor tensor);
uint32_t add_output(draft *d, nn_tensor tensor);
uint32_t add_callee(draft *d, const ANeuralNetworksModel *callee);
#define add_operation(d, name, ...)                                                                \
    assert_done(ANeuralNetworksModel_addOperation((d)->model, ANEURALNETWORKS_##name, __VA_ARGS__))
int try_finish(draft *d);
ANeuralNetworksModel *finished(draft *d);

/* Adds an operation whose tensors are the model's inputs and outputs, and whose scalars are
 * constants. */
int try_operation(draft *d, int code, tensor_list in, tensor_list out);
ANeuralNetworksModel *model_of(int code, tensor_list in, tensor_list out);
/* y = a + b in float32, all three with this shape. */
ANeuralNetworksModel *sum_model(nn_shape shape);

const ANeuralNetworksDevice *device_named(const char *name);
/* `device` is NULL for a compilation that names none. */
ANeuralNetworksCompilation *new_compilation(ANeuralNetworksModel *model, const char *device);
ANeuralNetworksCompilation *compiled(ANeuralNetworksModel *model, const char *device);
ANeuralNetworksExecution *new_execution(ANeuralNetworksCompilation *compilation);

/* Sets the inputs, omitting those without data, and each output to its tensor's data. */
void set_arguments(ANeuralNetworksExecution *execution, tensor_list in, tensor_list out);
ANeuralNetworksExecution *prepared(ANeuralNetworksCompilation *compilation, tensor_list in,
                                   tensor_list out);
/* Computes, and compares the outputs' shapes and values with those of `out` that have data. */
void expect_results(ANeuralNetworksCompilation *compilation, tensor_list in, tensor_list out);
#define expect_operation(name, device, in, out)                                                    \
    expect_operation_code(ANEURALNETWORKS_##name, device, in, out)
void expect_operation_code(int code, const char *device, tensor_list in, tensor_list out);

#endif
