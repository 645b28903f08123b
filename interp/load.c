/* Tells a model's format by its content. */
#include "interp/load.h"

#include "interp/nnapi/graph_file.h"
#include "interp/onnx/reader.h"
#include "interp/tflite/reader.h"

#include <string.h>

static bool starts_with(const void *bytes, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static nn_status read_any_format(nn_builder *b, const unsigned char *bytes, size_t size,
                                 nn_onnx_folder folder)
{
    NN_REQUIRE(b, size > 0, "the file is empty");
    if (nn_is_nnapi(bytes, size))
        return nn_read_nnapi(b, bytes, size);
    if (nn_is_tflite(bytes, size))
        return nn_read_tflite(b, bytes, size);
    if (nn_is_onnx(bytes, size))
        return nn_read_onnx(b, bytes, size, folder);
    NN_REQUIRE(b, !starts_with(bytes, size, "version https://git-lfs"),
               "this is a Git LFS pointer, not the model; fetch it with `git lfs pull`");
    NN_REQUIRE(b, !starts_with(bytes, size, "<!DOCTYPE") && !starts_with(bytes, size, "<html"),
               "this is a web page, not a model; download the raw file");
    NN_REQUIRE(b, size >= 8, "the file is truncated: it has only %zu bytes", size);
    return nn_fail(b->error, NN_INVALID,
                   "this is not a model that nnref reads: it lacks the TFL3 mark of a .tflite "
                   "file, and does not begin as an .onnx file does");
}

static nn_status load_with(nn_settings *settings, nn_onnx_folder folder, const void *bytes,
                           size_t size, const nn_allocator *allocator, nn_model **model,
                           nn_error *error)
{
    nn_builder b;
    nn_status status = nn_build_start(&b, NN_SOURCE_BUILT, allocator, error);
    if (status == NN_OK) {
        b.settings = settings;
        b.model->bytes = bytes;
        b.model->size = size;
        status = read_any_format(&b, bytes, size, folder);
    }
    if (status == NN_OK)
        status = nn_build_finish(&b);
    if (status != NN_OK)
        nn_model_free(b.model);
    *model = status == NN_OK ? b.model : NULL;
    return status;
}

nn_status nn_model_load_at(const char *path, const void *bytes, size_t size,
                           const nn_allocator *allocator, nn_model **model, nn_error *error)
{
    return load_with(NULL, (nn_onnx_folder){path}, bytes, size, allocator, model, error);
}

nn_status nn_model_load_detached(const char *path, const void *bytes, size_t size,
                                 const nn_allocator *allocator, nn_model **model, nn_error *error)
{
    return load_with(NULL, (nn_onnx_folder){path, .copies = true}, bytes, size, allocator, model,
                     error);
}

nn_status nn_model_reload(const nn_model *original, nn_settings *settings, nn_model **model,
                          nn_error *error)
{
    return load_with(
        settings,
        (nn_onnx_folder){.files = original->data_files,
                         .original = original->graph_count == 1 ? original->graphs : NULL},
        original->bytes, original->size, &original->arena.allocator, model, error);
}

nn_status nn_model_load(const void *bytes, size_t size, const nn_allocator *allocator,
                        nn_model **model, nn_error *error)
{
    return nn_model_load_at(NULL, bytes, size, allocator, model, error);
}
