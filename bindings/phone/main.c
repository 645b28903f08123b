/* nnref-nnapi: a runner for a phone. It runs a .tflite model on one device of the system's NNAPI,
 * with no fallback to the CPU. It needs only libc, libm and libneuralnetworks.so. */
#include "base/os.h"
#include "bindings/phone/translation.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#define USAGE                                                                                      \
    "usage: nnref-nnapi --device NAME [--relax] MODEL IN OUT\n"                                    \
    "       nnref-nnapi --list\n\n"                                                                \
    "Reads IN/in0.bin..., and writes OUT/out0.bin... --relax lets float32 be computed in "         \
    "float16.\n"

typedef struct {
    const char *device_name, *model_path, *in, *out;
    bool relaxes;
    nn_arena arena;
    nn_error error;
    nn_mapping file;
    nn_model *model;
    nn_plan *plan;
    nn_translation translation;
    ANeuralNetworksDevice *device;
    ANeuralNetworksCompilation *compilation;
    ANeuralNetworksExecution *execution;
} session;

#define CALL(s, call, what) NN_TRY(nn_nnapi_call(call, what, &(s)->error))

/* Without a name it prints them all. */
static nn_status find_device(session *s)
{
    uint32_t count;
    char names[256] = "";
    CALL(s, ANeuralNetworks_getDeviceCount(&count), "to list its devices");
    for (uint32_t k = 0; k < count; k++) {
        const char *name;
        CALL(s, ANeuralNetworks_getDevice(k, &s->device), "to list its devices");
        CALL(s, ANeuralNetworksDevice_getName(s->device, &name), "to name a device");
        if (!s->device_name)
            puts(name);
        else if (strcmp(name, s->device_name) == 0)
            return NN_OK;
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", k ? ", " : "", name);
    }
    NN_CHECK(&s->error, !s->device_name, "there is no device \"%.100s\"; there are %s",
             s->device_name, names);
    return NN_OK;
}

static nn_status compile(session *s)
{
    nn_translation *t = &s->translation;
    const ANeuralNetworksDevice *devices[] = {s->device};
    bool *is_supported;
    NN_TRY(nn_map_file(s->model_path, &s->file, &s->error));
    NN_TRY(nn_model_load(s->file.bytes, s->file.size, NULL, &s->model, &s->error));
    NN_CHECK(&s->error, s->model->source == NN_SOURCE_TFLITE, "the model is no .tflite file");
    NN_TRY(nn_plan_create(s->model, &(nn_plan_options){.isa = NN_ISA_PLAIN}, &s->plan, &s->error));
    *t = (nn_translation){s->plan, .arena = &s->arena, .error = &s->error};
    CALL(s, ANeuralNetworksModel_create(&t->model), "a model");
    NN_TRY(nn_translate_to_nnapi(t));
    CALL(s, ANeuralNetworksModel_relaxComputationFloat32toFloat16(t->model, s->relaxes), "--relax");
    CALL(s, ANeuralNetworksModel_finish(t->model), "the model");
    NN_NEW(&s->arena, &s->error, is_supported, t->operation_count);
    CALL(s,
         ANeuralNetworksModel_getSupportedOperationsForDevices(t->model, devices, 1, is_supported),
         "to say what the device supports");
    for (size_t k = 0; k < t->operation_count; k++)
        if (!is_supported[k]) {
            nn_error_set(&s->error, NN_UNSUPPORTED, "%.100s does not support it", s->device_name);
            return nn_blame_layer(&s->error, t->layers[k]);
        }
    CALL(s, ANeuralNetworksCompilation_createForDevices(t->model, devices, 1, &s->compilation),
         "the device");
    CALL(s, ANeuralNetworksCompilation_finish(s->compilation), "to compile the model");
    return NN_OK;
}

/* Reads or writes FOLDER/STEMk.bin. Android is little-endian, as these files are. */
static nn_status transfer(session *s, bool writes, size_t k, const nn_tensor *t)
{
    const char *path = nn_arena_format(&s->arena, writes ? "%s/out%zu.bin" : "%s/in%zu.bin",
                                       writes ? s->out : s->in, k);
    FILE *stream = path ? fopen(path, writes ? "wb" : "rb") : NULL;
    if (!stream)
        return nn_fail(&s->error, NN_IO, "%s: %s", path ? path : "a file", strerror(errno));
    size_t size = nn_bytes(t);
    bool is_whole = writes ? fwrite(t->data, 1, size, stream) == size
                           : fread(t->data, 1, size, stream) == size && fgetc(stream) == EOF;
    if (fclose(stream) == 0 && is_whole)
        return NN_OK;
    return nn_fail(&s->error, NN_IO,
                   writes ? "%s: cannot write %zu bytes" : "%s: the input takes %zu bytes", path,
                   size);
}

static nn_status execute(session *s)
{
    const nn_graph *graph = nn_plan_graph(s->plan);
    nn_tensor *outputs;
    NN_NEW(&s->arena, &s->error, outputs, graph->outputs.count);
    CALL(s, ANeuralNetworksExecution_create(s->compilation, &s->execution), "an execution");
    for (size_t k = 0; k < graph->inputs.count; k++) {
        nn_tensor x = *nn_plan_tensor(s->plan, graph->inputs.id[k]);
        NN_TRY(nn_tensor_alloc(&x, &s->arena, &s->error));
        NN_TRY(transfer(s, false, k, &x));
        CALL(
            s,
            ANeuralNetworksExecution_setInput(s->execution, (int32_t)k, NULL, x.data, nn_bytes(&x)),
            "an input");
    }
    for (size_t k = 0; k < graph->outputs.count; k++) {
        nn_tensor *y = &outputs[k];
        *y = *nn_plan_tensor(s->plan, graph->outputs.id[k]);
        NN_TRY(nn_tensor_alloc(y, &s->arena, &s->error));
        CALL(s,
             ANeuralNetworksExecution_setOutput(s->execution, (int32_t)k, NULL, y->data,
                                                nn_bytes(y)),
             "an output");
    }
    CALL(s, ANeuralNetworksExecution_compute(s->execution), "to run the model");
    for (size_t k = 0; k < graph->outputs.count; k++)
        NN_TRY(transfer(s, true, k, &outputs[k]));
    return NN_OK;
}

static nn_status run(session *s)
{
    NN_TRY(find_device(s));
    if (!s->device_name)
        return NN_OK;
    NN_TRY(compile(s));
    return execute(s);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                            {"relax", no_argument, NULL, 'r'},
                                            {"list", no_argument, NULL, 'l'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    session s = {0};
    bool lists = false;
    for (int code; (code = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (code == 'h' || code == '?') {
            fputs(USAGE, code == 'h' ? stdout : stderr);
            return code == 'h' ? 0 : 2;
        }
        s.device_name = code == 'd' ? optarg : s.device_name;
        s.relaxes |= code == 'r';
        lists |= code == 'l';
    }
    if (lists ? s.device_name || optind < argc : !s.device_name || argc - optind != 3) {
        fputs(USAGE, stderr);
        return 2;
    }
    if (!lists) {
        s.model_path = argv[optind];
        s.in = argv[optind + 1];
        s.out = argv[optind + 2];
    }
    nn_status status = run(&s);
    if (status != NN_OK)
        fprintf(stderr, "nnref-nnapi: %s\n", s.error.message);
    ANeuralNetworksExecution_free(s.execution);
    ANeuralNetworksCompilation_free(s.compilation);
    ANeuralNetworksModel_free(s.translation.model);
    nn_plan_free(s.plan);
    nn_model_free(s.model);
    nn_unmap_file(&s.file);
    nn_arena_free(&s.arena);
    return status == NN_OK ? 0 : 2;
}
