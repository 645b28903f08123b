/* The devices, the log and counted references. */
#include "bindings/nnapi/api.h"

#include "include/nnref.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void nn_api_log(const char *function, int code, const char *format, ...)
{
    static const char *const names[] = {
        [ANEURALNETWORKS_OUT_OF_MEMORY] = "OUT_OF_MEMORY",
        [ANEURALNETWORKS_UNEXPECTED_NULL] = "UNEXPECTED_NULL",
        [ANEURALNETWORKS_BAD_DATA] = "BAD_DATA",
        [ANEURALNETWORKS_OP_FAILED] = "OP_FAILED",
        [ANEURALNETWORKS_BAD_STATE] = "BAD_STATE",
        [ANEURALNETWORKS_UNMAPPABLE] = "UNMAPPABLE",
        [ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE] = "OUTPUT_INSUFFICIENT_SIZE",
        [ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT] = "MISSED_DEADLINE_TRANSIENT",
        [ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT] = "RESOURCE_EXHAUSTED_TRANSIENT",
        [ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT] = "RESOURCE_EXHAUSTED_PERSISTENT",
    };
    const char *wanted = getenv("NNREF_LOG");
    if (!wanted || !*wanted)
        return;
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    /* The name of a function inside the library would mean nothing to the caller. */
    bool is_public = function[0] == 'A';
    fprintf(stderr, "nnref: %s%s%s: %s\n", is_public ? function : "", is_public ? ": " : "",
            names[code], reason);
}

int nn_api_result(const char *function, nn_status status, const nn_error *error)
{
    int code = ANEURALNETWORKS_OP_FAILED;
    switch (status) {
    case NN_OK: return ANEURALNETWORKS_NO_ERROR;
    case NN_INVALID:
    case NN_UNSUPPORTED: code = ANEURALNETWORKS_BAD_DATA; break;
    case NN_NO_MEMORY: code = ANEURALNETWORKS_OUT_OF_MEMORY; break;
    case NN_LIMIT: code = ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT; break;
    case NN_TIMEOUT: code = ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT; break;
    default: break;
    }
    nn_api_log(function, code, "%s", error->message);
    return code;
}

void *nn_api_create(size_t size, void (*destroy)(void *object))
{
    nn_counted *counted = calloc(1, size);
    if (counted) {
        atomic_init(&counted->holders, 1);
        counted->destroy = destroy;
    }
    return counted;
}

void *nn_api_hold(const void *object)
{
    nn_counted *counted = (nn_counted *)object;
    atomic_fetch_add(&counted->holders, 1);
    return counted;
}

void nn_api_drop(const void *object)
{
    nn_counted *counted = (nn_counted *)object;
    if (counted && atomic_fetch_sub(&counted->holders, 1) == 1) {
        counted->destroy(counted);
        free(counted);
    }
}

nn_status nn_api_hold_in(nn_holdings *holdings, const void *object, nn_arena *arena,
                         nn_error *error)
{
    NN_APPEND(arena, error, holdings->objects, holdings->count, object);
    nn_api_hold(object);
    return NN_OK;
}

void nn_api_drop_all(const nn_holdings *holdings)
{
    for (size_t i = 0; i < holdings->count; i++)
        nn_api_drop(holdings->objects[i]);
}

const ANeuralNetworksDevice nn_api_devices[3] = {
    {"nnapi-reference", NN_FORMAT_UNSET},
    {"nnref-bf16", NN_FORMAT_BF16},
    {"nnref-fma", NN_FORMAT_UNSET, .fuses = true},
};

int nn_api_check_devices(const ANeuralNetworksDevice *const *devices, uint32_t count)
{
    NN_REFUSE_UNLESS(count > 0, BAD_DATA, "the list of devices is empty");
    for (uint32_t i = 0; i < count; i++) {
        NN_NOT_NULL(devices[i]);
        for (uint32_t earlier = 0; earlier < i; earlier++)
            NN_REFUSE_UNLESS(devices[earlier] != devices[i], BAD_DATA,
                             "the device %s is listed twice", devices[i]->name);
    }
    return ANEURALNETWORKS_NO_ERROR;
}

int64_t ANeuralNetworks_getRuntimeFeatureLevel(void)
{
    return ANEURALNETWORKS_FEATURE_LEVEL_8;
}

uint64_t ANeuralNetworks_getDefaultLoopTimeout(void)
{
    return UINT64_C(2000000000);
}

uint64_t ANeuralNetworks_getMaximumLoopTimeout(void)
{
    return UINT64_C(15000000000);
}

int ANeuralNetworks_getDeviceCount(uint32_t *count)
{
    NN_NOT_NULL(count);
    *count = NN_LENGTH(nn_api_devices);
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworks_getDevice(uint32_t index, ANeuralNetworksDevice **device)
{
    NN_NOT_NULL(device);
    NN_REFUSE_UNLESS(index < NN_LENGTH(nn_api_devices), BAD_DATA, "there is no device %u", index);
    *device = (ANeuralNetworksDevice *)&nn_api_devices[index];
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksDevice_getName(const ANeuralNetworksDevice *device, const char **name)
{
    NN_NOT_NULL(device && name);
    *name = device->name;
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksDevice_getVersion(const ANeuralNetworksDevice *device, const char **version)
{
    NN_NOT_NULL(device && version);
    *version = "nnref " NNREF_VERSION;
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksDevice_getType(const ANeuralNetworksDevice *device, int32_t *type)
{
    NN_NOT_NULL(device && type);
    *type = ANEURALNETWORKS_DEVICE_CPU;
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksDevice_getFeatureLevel(const ANeuralNetworksDevice *device, int64_t *level)
{
    NN_NOT_NULL(device && level);
    *level = ANeuralNetworks_getRuntimeFeatureLevel();
    return ANEURALNETWORKS_NO_ERROR;
}

int ANeuralNetworksDevice_wait(const ANeuralNetworksDevice *device)
{
    NN_NOT_NULL(device);
    return ANEURALNETWORKS_NO_ERROR;
}
