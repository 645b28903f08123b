/* ANeuralNetworksMemory and ANeuralNetworksMemoryDesc. */
#include "bindings/nnapi/api.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define REQUIRE_OPEN(desc)                                                                         \
    NN_REFUSE_UNLESS(!(desc)->is_finished, BAD_STATE, "the descriptor is finished")

static void destroy_desc(void *object)
{
    ANeuralNetworksMemoryDesc *desc = object;
    for (size_t i = 0; i < desc->role_count; i++)
        nn_api_drop(desc->roles[i].compilation);
    nn_arena_free(&desc->arena);
}

int ANeuralNetworksMemoryDesc_create(ANeuralNetworksMemoryDesc **desc)
{
    NN_NOT_NULL(desc);
    *desc = nn_api_create(sizeof **desc, destroy_desc);
    NN_ALLOCATED(*desc);
    return ANEURALNETWORKS_NO_ERROR;
}

void ANeuralNetworksMemoryDesc_free(ANeuralNetworksMemoryDesc *desc)
{
    nn_api_drop(desc);
}

static bool has_role(const ANeuralNetworksMemoryDesc *desc, const nn_memory_role *role)
{
    for (size_t i = 0; i < desc->role_count; i++)
        if (desc->roles[i].compilation == role->compilation &&
            desc->roles[i].is_output == role->is_output && desc->roles[i].index == role->index)
            return true;
    return false;
}

static nn_status narrow_shape(nn_nnapi_operand *operand, const nn_shape *shape, nn_error *error)
{
    NN_CHECK(error, nn_nnapi_is_tensor(operand) || shape->rank == 0,
             "a scalar cannot have dimensions");
    return nn_nnapi_merge_shapes(&operand->shape, shape, error);
}

static nn_status append_role(ANeuralNetworksMemoryDesc *desc, nn_memory_role role, nn_error *error)
{
    const nn_nnapi_operand *port = NULL;
    NN_TRY(nn_api_find_port(&role, &port, error));
    NN_CHECK(error, !has_role(desc, &role), "the descriptor has this role already");
    NN_CHECK(error, desc->role_count == 0 || nn_nnapi_same_type(port, &desc->operand),
             "the operand differs from the other roles' in type, scale or zero point");
    nn_nnapi_operand operand = *port;
    NN_TRY(narrow_shape(&operand, &desc->operand.shape, error));
    NN_APPEND(&desc->arena, error, desc->roles, desc->role_count, role);
    nn_api_hold(role.compilation);
    desc->operand = operand;
    return NN_OK;
}

static int add_role(ANeuralNetworksMemoryDesc *desc, nn_memory_role role, float frequency)
{
    NN_NOT_NULL(desc && role.compilation);
    REQUIRE_OPEN(desc);
    NN_REFUSE_UNLESS(role.compilation->state == NN_COMPILATION_FINISHED, BAD_DATA,
                     "the role's compilation is not finished");
    NN_REFUSE_UNLESS(frequency > 0 && frequency <= 1, BAD_DATA,
                     "the role's frequency %g is not in (0, 1]", (double)frequency);
    nn_error error;
    return NN_RESULT(append_role(desc, role, &error), &error);
}

int ANeuralNetworksMemoryDesc_addInputRole(ANeuralNetworksMemoryDesc *desc,
                                           const ANeuralNetworksCompilation *compilation,
                                           uint32_t index, float frequency)
{
    return add_role(desc, (nn_memory_role){compilation, false, index}, frequency);
}

int ANeuralNetworksMemoryDesc_addOutputRole(ANeuralNetworksMemoryDesc *desc,
                                            const ANeuralNetworksCompilation *compilation,
                                            uint32_t index, float frequency)
{
    return add_role(desc, (nn_memory_role){compilation, true, index}, frequency);
}

int ANeuralNetworksMemoryDesc_setDimensions(ANeuralNetworksMemoryDesc *desc, uint32_t rank,
                                            const uint32_t *dimensions)
{
    NN_NOT_NULL(desc && (dimensions || rank == 0));
    REQUIRE_OPEN(desc);
    nn_error error;
    nn_shape shape;
    NN_PASS_ON(NN_RESULT(nn_nnapi_read_shape(rank, dimensions, &shape, &error), &error));
    if (desc->role_count == 0)
        return NN_RESULT(nn_nnapi_merge_shapes(&desc->operand.shape, &shape, &error), &error);
    return NN_RESULT(narrow_shape(&desc->operand, &shape, &error), &error);
}

int ANeuralNetworksMemoryDesc_finish(ANeuralNetworksMemoryDesc *desc)
{
    NN_NOT_NULL(desc);
    REQUIRE_OPEN(desc);
    NN_REFUSE_UNLESS(desc->role_count > 0, BAD_DATA, "the descriptor has no role");
    desc->is_finished = true;
    return ANEURALNETWORKS_NO_ERROR;
}

static void destroy_memory(void *object)
{
    ANeuralNetworksMemory *memory = object;
    if (memory->mapping)
        munmap(memory->mapping, memory->mapping_size);
    else
        free(memory->bytes);
    nn_api_drop(memory->desc);
}

void ANeuralNetworksMemory_free(ANeuralNetworksMemory *memory)
{
    nn_api_drop(memory);
}

int ANeuralNetworksMemory_createFromFd(size_t size, int protect, int fd, size_t offset,
                                       ANeuralNetworksMemory **memory)
{
    NN_NOT_NULL(memory);
    *memory = NULL;
    struct stat file;
    NN_REFUSE_UNLESS(fstat(fd, &file) == 0, BAD_DATA, "%d is not an open file descriptor", fd);
    /* Touching a mapping past the end of its file would raise SIGBUS. */
    size_t limit = S_ISREG(file.st_mode) ? (size_t)file.st_size : SIZE_MAX / 2;
    NN_REFUSE_UNLESS(size > 0 && offset <= limit && size <= limit - offset, BAD_DATA,
                     "the file has no %zu bytes at offset %zu", size, offset);

    size_t lead = offset % (size_t)sysconf(_SC_PAGESIZE);
    void *mapping = mmap(NULL, lead + size, protect, MAP_SHARED, fd, (off_t)(offset - lead));
    NN_REFUSE_UNLESS(mapping != MAP_FAILED, UNMAPPABLE, "mmap failed: %s", strerror(errno));
    ANeuralNetworksMemory *created = nn_api_create(sizeof *created, destroy_memory);
    if (!created)
        munmap(mapping, lead + size);
    NN_ALLOCATED(created);
    created->mapping = mapping;
    created->mapping_size = lead + size;
    created->bytes = (unsigned char *)mapping + lead;
    created->size = size;
    created->has_contents = protect & PROT_READ;
    created->is_writable = protect & PROT_WRITE;
    *memory = created;
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksMemory_createFromAHardwareBuffer(const AHardwareBuffer *buffer,
                                                    ANeuralNetworksMemory **memory)
{
    NN_NOT_NULL(buffer && memory);
    *memory = NULL;
    return NN_REFUSE(BAD_DATA, "hardware buffers exist only on Android");
}

int ANeuralNetworksMemory_createFromDesc(const ANeuralNetworksMemoryDesc *desc,
                                         ANeuralNetworksMemory **memory)
{
    NN_NOT_NULL(desc && memory);
    *memory = NULL;
    NN_REFUSE_UNLESS(desc->is_finished, BAD_STATE, "the descriptor is not finished");
    *memory = nn_api_create(sizeof **memory, destroy_memory);
    NN_ALLOCATED(*memory);
    (*memory)->desc = nn_api_hold(desc);
    (*memory)->is_writable = true;
    return ANEURALNETWORKS_NO_ERROR;
}

nn_status nn_api_check_region(const ANeuralNetworksMemory *memory, const nn_memory_role *role,
                              size_t offset, size_t length, nn_error *error)
{
    if (memory->desc) {
        NN_CHECK(error, role && has_role(memory->desc, role),
                 "the memory's descriptor does not have this role");
        NN_CHECK(error, offset == 0 && length == 0,
                 "a memory from a descriptor needs an offset and a length of 0");
        return NN_OK;
    }
    NN_CHECK(error, length > 0 && offset <= memory->size && length <= memory->size - offset,
             "a memory of %zu bytes has no %zu bytes at offset %zu", memory->size, length, offset);
    if (role && role->is_output)
        NN_CHECK(error, memory->is_writable, "the memory is mapped without PROT_WRITE");
    else
        NN_CHECK(error, memory->has_contents, "the memory is mapped without PROT_READ");
    return NN_OK;
}

nn_status nn_api_fill_memory(ANeuralNetworksMemory *memory, const nn_shape *shape, const void *data,
                             nn_error *error)
{
    nn_tensor contents = nn_nnapi_tensor(&memory->desc->operand);
    contents.shape = *shape;
    size_t size = nn_bytes(&contents);
    if (size != memory->size) {
        unsigned char *resized = realloc(memory->bytes, size + 1);
        if (!resized)
            return nn_out_of_memory(error);
        memory->bytes = resized;
        memory->size = size;
    }
    if (size > 0)
        memcpy(memory->bytes, data, size);
    memory->shape = *shape;
    memory->has_contents = true;
    return NN_OK;
}

static nn_status copy_memory(const ANeuralNetworksMemory *from, ANeuralNetworksMemory *to,
                             nn_error *error)
{
    NN_CHECK(error, from->has_contents, "the source has no contents that can be read");
    NN_CHECK(error, to->is_writable, "the destination is mapped without PROT_WRITE");
    nn_nnapi_operand operand = {0};
    size_t size = to->size;
    if (to->desc) {
        operand = to->desc->operand;
        if (from->desc) {
            NN_CHECK(error, nn_nnapi_same_type(&from->desc->operand, &operand),
                     "the memories differ in type, scale or zero point");
            NN_TRY(narrow_shape(&operand, &from->shape, error));
        }
        size = nn_nnapi_bytes(&operand);
    }
    NN_CHECK(error, size == from->size, "the source has %zu bytes, and the destination %zu",
             from->size, size);
    if (to->desc)
        return nn_api_fill_memory(to, &operand.shape, from->bytes, error);
    memmove(to->bytes, from->bytes, size);
    return NN_OK;
}

int ANeuralNetworksMemory_copy(const ANeuralNetworksMemory *source,
                               const ANeuralNetworksMemory *destination)
{
    NN_NOT_NULL(source && destination);
    if (source == destination)
        return ANEURALNETWORKS_NO_ERROR;
    nn_error error;
    ANeuralNetworksMemory *to = (ANeuralNetworksMemory *)destination;
    nn_status status = copy_memory(source, to, &error);
    if (status != NN_OK && to->desc)
        to->has_contents = false;
    return NN_RESULT(status, &error);
}
