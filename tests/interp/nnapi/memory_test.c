#include "tests/interp/nnapi/calls.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { READ_WRITE = PROT_READ | PROT_WRITE };

static int try_mapping(const char *path, size_t offset, size_t size, int protect,
                       ANeuralNetworksMemory **memory)
{
    int fd = open(path, protect & PROT_WRITE ? O_RDWR : O_RDONLY);
    int result = ANeuralNetworksMemory_createFromFd(size, protect, fd, offset, memory);
    close(fd);
    return result;
}

static ANeuralNetworksMemory *mapped_floats(const char *name, nn_tensor floats, int protect)
{
    ANeuralNetworksMemory *memory = NULL;
    size_t size = nn_bytes(&floats);
    assert_done(try_mapping(scratch_file(name, floats.data, size), 0, size, protect, &memory));
    return memory;
}

static void expect_floats(const char *name, nn_tensor expected)
{
    nn_tensor actual = expected;
    actual.data = file_contents(scratch_path(name), NULL);
    expect_tensor(&actual, expected, 0);
}

Test(nnapi_memory, a_file_holds_inputs_and_outputs)
{
    ANeuralNetworksMemory *memory =
        mapped_floats("pool", F32(SHAPE(6), 1, 2, 10, 20, 0, 0), READ_WRITE);
    ANeuralNetworksExecution *execution = new_execution(compiled(sum_model(SHAPE(2)), NULL));
    expect_code(ANeuralNetworksExecution_setInputFromMemory(execution, 0, NULL, memory, 20, 8),
                BAD_DATA);
    expect_code(
        ANeuralNetworksExecution_setInputFromMemory(execution, 0, NULL, memory, SIZE_MAX, 8),
        BAD_DATA);
    expect_code(ANeuralNetworksExecution_setInputFromMemory(execution, 0, NULL, memory, 0, 0),
                BAD_DATA);
    assert_done(ANeuralNetworksExecution_setInputFromMemory(execution, 0, NULL, memory, 0, 8));
    assert_done(ANeuralNetworksExecution_setInputFromMemory(execution, 1, NULL, memory, 8, 8));
    assert_done(ANeuralNetworksExecution_setOutputFromMemory(execution, 0, NULL, memory, 16, 8));
    ANeuralNetworksMemory_free(memory);
    assert_done(ANeuralNetworksExecution_compute(execution));
    expect_floats("pool", F32(SHAPE(6), 1, 2, 10, 20, 11, 22));
}

Test(nnapi_memory, a_constant_may_lie_at_any_offset)
{
    nn_tensor x = F32(SHAPE(2), 10, 20);
    char bytes[5003 + 8] = {0};
    memcpy(bytes + 5003, x.data, 8);
    ANeuralNetworksMemory *memory = NULL;
    assert_done(
        try_mapping(scratch_file("weights", bytes, sizeof bytes), 5001, 10, PROT_READ, &memory));

    draft d = new_draft();
    uint32_t a = add_input(&d, x), b = add_temporary(&d, x), y = add_output(&d, x);
    uint32_t fuse = add_constant(&d, INT(0));
    expect_code(ANeuralNetworksModel_setOperandValueFromMemory(d.model, (int32_t)b, memory, 3, 8),
                BAD_DATA);
    assert_done(ANeuralNetworksModel_setOperandValueFromMemory(d.model, (int32_t)b, memory, 2, 8));
    ANeuralNetworksMemory_free(memory);
    add_operation(&d, ADD, LIST(a, b, fuse), LIST(y));
    expect_results(compiled(finished(&d), NULL), TENSORS(F32(SHAPE(2), 1, 2)),
                   TENSORS(F32(SHAPE(2), 11, 22)));
}

Test(nnapi_memory, refuses_what_would_fault)
{
    ANeuralNetworksMemory *memory = NULL;
    const char *path = scratch_text("short", "12345678");
    expect_code(ANeuralNetworksMemory_createFromFd(8, PROT_READ, -1, 0, &memory), BAD_DATA);
    expect_code(try_mapping(path, 0, 9, PROT_READ, &memory), BAD_DATA);
    expect_code(try_mapping(path, 0, 0, PROT_READ, &memory), BAD_DATA);
    int fd = open(path, O_RDONLY);
    expect_code(ANeuralNetworksMemory_createFromFd(8, READ_WRITE, fd, 0, &memory), UNMAPPABLE);
    close(fd);

    ANeuralNetworksMemory *writable = mapped_floats("other", F32(SHAPE(2), 1, 2), READ_WRITE);
    assert_done(try_mapping(path, 0, 8, PROT_READ, &memory));
    ANeuralNetworksExecution *execution = new_execution(compiled(sum_model(SHAPE(2)), NULL));
    expect_code(ANeuralNetworksExecution_setOutputFromMemory(execution, 0, NULL, memory, 0, 8),
                BAD_DATA);
    expect_code(ANeuralNetworksMemory_copy(writable, memory), BAD_DATA);
    ANeuralNetworksMemory_free(memory);
    ANeuralNetworksMemory_free(writable);
}

/* For the first input and the output. */
static ANeuralNetworksMemory *described_for(ANeuralNetworksCompilation *compilation)
{
    ANeuralNetworksMemoryDesc *desc = NULL;
    ANeuralNetworksMemory *memory = NULL;
    assert_done(ANeuralNetworksMemoryDesc_create(&desc));
    assert_done(ANeuralNetworksMemoryDesc_addInputRole(desc, compilation, 0, 1));
    assert_done(ANeuralNetworksMemoryDesc_addOutputRole(desc, compilation, 0, 0.5F));
    assert_done(ANeuralNetworksMemoryDesc_finish(desc));
    assert_done(ANeuralNetworksMemory_createFromDesc(desc, &memory));
    ANeuralNetworksMemoryDesc_free(desc);
    return memory;
}

/* memory += x */
static int accumulate(ANeuralNetworksCompilation *compilation, ANeuralNetworksMemory *memory,
                      nn_tensor x)
{
    ANeuralNetworksExecution *execution = new_execution(compilation);
    expect_code(ANeuralNetworksExecution_setInputFromMemory(execution, 1, type_of(x), memory, 0, 0),
                BAD_DATA);
    expect_code(ANeuralNetworksExecution_setInputFromMemory(execution, 0, type_of(x), memory, 0, 8),
                BAD_DATA);
    assert_done(
        ANeuralNetworksExecution_setInputFromMemory(execution, 0, type_of(x), memory, 0, 0));
    assert_done(ANeuralNetworksExecution_setInput(execution, 1, type_of(x), x.data, nn_bytes(&x)));
    assert_done(ANeuralNetworksExecution_setOutputFromMemory(execution, 0, NULL, memory, 0, 0));
    return ANeuralNetworksExecution_compute(execution);
}

Test(nnapi_memory, a_described_memory_carries_state_once_it_is_filled)
{
    nn_tensor x = F32(SHAPE(2), 1, 2);
    ANeuralNetworksCompilation *compilation = compiled(sum_model(SHAPE(2)), NULL);
    ANeuralNetworksMemory *state = described_for(compilation);
    ANeuralNetworksMemory *file = mapped_floats("state", F32(SHAPE(2), 10, 20), READ_WRITE);
    ANeuralNetworksMemory *longer = mapped_floats("longer", F32(SHAPE(3), 0, 0, 0), READ_WRITE);
    expect_code(accumulate(compilation, state, x), BAD_DATA);
    expect_code(ANeuralNetworksMemory_copy(state, file), BAD_DATA);
    expect_code(ANeuralNetworksMemory_copy(longer, state), BAD_DATA);

    assert_done(ANeuralNetworksMemory_copy(file, state));
    for (int turn = 0; turn < 2; turn++)
        assert_done(accumulate(compilation, state, x));
    expect_code(ANeuralNetworksMemory_copy(state, longer), BAD_DATA);
    assert_done(ANeuralNetworksMemory_copy(state, file));
    expect_floats("state", F32(SHAPE(2), 12, 24));
    ANeuralNetworksMemory_free(state);
    ANeuralNetworksMemory_free(file);
    ANeuralNetworksMemory_free(longer);
}

Test(nnapi_memory, a_described_memory_takes_the_shape_of_what_it_gets)
{
    nn_tensor x = F32(SHAPE(3), 1, 2, 3);
    ANeuralNetworksCompilation *compilation = compiled(sum_model(SHAPE(0)), NULL);
    ANeuralNetworksMemory *first = described_for(compilation), *second = described_for(compilation);
    ANeuralNetworksMemory *file = mapped_floats("sum", x, READ_WRITE);
    ANeuralNetworksExecution *execution = prepared(compilation, TENSORS(x, x), (tensor_list){0});
    assert_done(ANeuralNetworksExecution_setOutputFromMemory(execution, 0, NULL, first, 0, 0));
    assert_done(ANeuralNetworksExecution_compute(execution));
    assert_done(ANeuralNetworksMemory_copy(first, second));
    expect_code(accumulate(compilation, first, F32(SHAPE(2), 1, 2)), BAD_DATA);
    assert_done(accumulate(compilation, second, x));
    assert_done(ANeuralNetworksMemory_copy(second, file));
    expect_floats("sum", F32(SHAPE(3), 3, 6, 9));
    ANeuralNetworksMemory_free(first);
    ANeuralNetworksMemory_free(second);
    ANeuralNetworksMemory_free(file);
}

Test(nnapi_memory, a_descriptor_refuses_roles_that_disagree)
{
    ANeuralNetworksCompilation *pairs = compiled(sum_model(SHAPE(2)), NULL);
    nn_tensor ints = INTS(0, 0);
    ANeuralNetworksCompilation *negation =
        compiled(model_of(ANEURALNETWORKS_NEG, TENSORS(ints), TENSORS(ints)), NULL);
    ANeuralNetworksMemoryDesc *desc = NULL;
    ANeuralNetworksMemory *memory = NULL;
    assert_done(ANeuralNetworksMemoryDesc_create(&desc));
    expect_code(ANeuralNetworksMemoryDesc_finish(desc), BAD_DATA);
    expect_code(ANeuralNetworksMemoryDesc_addInputRole(desc, pairs, 2, 1), BAD_DATA);
    expect_code(ANeuralNetworksMemoryDesc_addInputRole(desc, pairs, 0, 0), BAD_DATA);
    expect_code(ANeuralNetworksMemoryDesc_addInputRole(
                    desc, new_compilation(sum_model(SHAPE(2)), NULL), 0, 1),
                BAD_DATA);
    assert_done(ANeuralNetworksMemoryDesc_setDimensions(desc, LIST(0)));
    assert_done(ANeuralNetworksMemoryDesc_addInputRole(desc, pairs, 0, 1));
    expect_code(ANeuralNetworksMemoryDesc_addInputRole(desc, pairs, 0, 1), BAD_DATA);
    expect_code(ANeuralNetworksMemoryDesc_addInputRole(desc, negation, 0, 1), BAD_DATA);
    expect_code(
        ANeuralNetworksMemoryDesc_addOutputRole(desc, compiled(sum_model(SHAPE(3)), NULL), 0, 1),
        BAD_DATA);
    expect_code(ANeuralNetworksMemoryDesc_setDimensions(desc, LIST(2, 1)), BAD_DATA);
    expect_code(ANeuralNetworksMemory_createFromDesc(desc, &memory), BAD_STATE);
    assert_done(ANeuralNetworksMemoryDesc_finish(desc));
    expect_code(ANeuralNetworksMemoryDesc_addOutputRole(desc, pairs, 0, 1), BAD_STATE);
    expect_code(ANeuralNetworksMemoryDesc_finish(desc), BAD_STATE);
    ANeuralNetworksMemoryDesc_free(desc);
}
