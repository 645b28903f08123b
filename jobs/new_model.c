#include "jobs/new_model.h"

#include "interp/load.h"

#include <string.h>

static const char *folder_of(nn_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? nn_arena_text(arena, path, (size_t)(slash + 1 - path)) : ".";
}

nn_original nn_original_at(nn_job *job, const char *path, const nn_model *model, const char *output)
{
    return (nn_original){
        model, path,
        output && nn_is_same_file(folder_of(job->arena, path), folder_of(job->arena, output))};
}

static void free_model(void *model)
{
    nn_model_free(model);
}

nn_status nn_reload(nn_job *job, const nn_original *original, const nn_model_file *file,
                    const nn_model **model)
{
    nn_model *loaded;
    if (nn_model_load_at(original->path, file->bytes, file->size, NULL, &loaded, job->error) !=
        NN_OK)
        return nn_error_within(job->error, "the new model would not load");
    if (file->lost_fields)
        nn_note(job->listener,
                "the model has fields that are newer than nnref; the new file lacks them");
    *model = loaded;
    return nn_arena_defer(job->arena, free_model, loaded, job->error);
}

json_t *nn_port_json(const nn_graph *graph, int id, const nn_tensor *tensor, size_t position)
{
    const nn_value *value = &graph->values[id];
    json_t *port = json_object();
    nn_json_set(port, "position", nn_json_count(position));
    if (value->index >= 0)
        nn_json_set(port, "index", json_integer(value->index));
    nn_json_set(port, "name", nn_json_text(value->name));
    if (value->layer >= 0)
        nn_json_set(port, "op", json_integer(graph->layers[value->layer].index));
    nn_json_set(port, "type", json_string(nn_types[tensor->type].name));
    nn_json_set(port, "shape", nn_json_shape(&tensor->shape));
    if (nn_is_quantized(tensor) && tensor->quant.channels == 0) {
        nn_json_set(port, "scale", nn_json_number(tensor->quant.scale));
        nn_json_set(port, "zero_point", json_integer(tensor->quant.zero_point));
    }
    return port;
}
