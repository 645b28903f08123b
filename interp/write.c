#include "interp/write.h"

#include "interp/onnx/write/write.h"
#include "interp/tflite/write/write.h"

static nn_status require_writer(const nn_model *model, nn_error *error)
{
    if (model->source != NN_SOURCE_TFLITE && model->source != NN_SOURCE_ONNX)
        return nn_fail(error, NN_UNSUPPORTED, "nnref can rewrite only .tflite and .onnx files");
    for (size_t g = 0; g < model->graph_count; g++)
        for (size_t l = 0; l < model->graphs[g].layer_count; l++) {
            const nn_layer *layer = &model->graphs[g].layers[l];
            if (!layer->precompiled)
                continue;
            nn_error_set(error, NN_UNSUPPORTED,
                         "vendor code has replaced the layers; use the model from before "
                         "compilation");
            return nn_blame_layer(error, layer);
        }
    return NN_OK;
}

nn_status nn_write_cut(const nn_original *original, const nn_cut *cut, nn_arena *arena,
                       nn_model_file *file, nn_error *error)
{
    NN_TRY(require_writer(original->model, error));
    if (original->model->source == NN_SOURCE_ONNX)
        return nn_onnx_write_cut(original, cut, arena, file, error);
    return nn_tflite_write_cut(original->model, cut, arena, file, error);
}

nn_status nn_write_repaired(const nn_original *original, const nn_repair *repairs, size_t count,
                            nn_arena *arena, nn_model_file *file, nn_error *error)
{
    NN_TRY(require_writer(original->model, error));
    if (original->model->source == NN_SOURCE_ONNX)
        return nn_onnx_write_repaired(original, repairs, count, arena, file, error);
    return nn_tflite_write_repaired(original->model, repairs, count, arena, file, error);
}

nn_status nn_write_layers(nn_source format, const nn_lone_layer *layers, size_t count,
                          nn_arena *arena, nn_model_file *file, nn_error *error)
{
    return format == NN_SOURCE_ONNX ? nn_onnx_write_layers(layers, count, arena, file, error)
                                    : nn_tflite_write_layers(layers, count, arena, file, error);
}

nn_status nn_write_requantized(const nn_original *original, const nn_requantization *changes,
                               nn_arena *arena, nn_requantized *result, nn_error *error)
{
    NN_TRY(require_writer(original->model, error));
    if (original->model->source == NN_SOURCE_ONNX)
        return nn_onnx_write_requantized(original, changes, arena, result, error);
    return nn_tflite_write_requantized(original->model, changes, arena, result, error);
}

bool nn_can_widen(const nn_model *model, const nn_layer *layer)
{
    return model->source == NN_SOURCE_ONNX || nn_tflite_takes_16_bits(layer->source_op);
}
