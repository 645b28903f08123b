#include "jobs/expose.h"

#include "formats/io/sha256.h"
#include "interp/cut.h"
#include "interp/data_file.h"
#include "jobs/new_model.h"

#include <string.h>

#define MAP_MARK "nnref expose"

/* cut.tflite has cut.map.json. */
static const char *map_path_for(nn_arena *arena, const char *path, const char *extension)
{
    size_t length = strlen(path), tail = strlen(extension);
    if (length > tail && strcmp(path + length - tail, extension) == 0)
        length -= tail;
    return nn_arena_format(arena, "%.*s.map.json", (int)length, path);
}

static json_t *map_json(nn_job *job, const nn_model *model, const nn_cut *cut)
{
    const nn_graph *graph = &model->graphs[0];
    json_t *map = nn_json_report(), *outputs = json_array();
    for (size_t k = 0; k < cut->outputs.count; k++) {
        int id = cut->outputs.id[k];
        nn_tensor declared = graph->values[id].tensor, shown = declared;
        declared.data = NULL;
        /* Without data this cannot fail. */
        (void)nn_to_file_layout(&graph->values[id], &declared, &shown, job->arena, job->error);
        json_t *port = nn_port_json(graph, id, &shown, k);
        nn_json_set(port, "file", json_sprintf("out%u.bin", (unsigned)k));
        nn_json_add(outputs, port);
    }
    nn_json_set(map, "written_by", json_string(MAP_MARK));
    nn_json_set(map, "model_sha256", json_string(nn_sha256(model->bytes, model->size).text));
    nn_json_set(map, "outputs", outputs);
    return map;
}

enum { MOST_DATA_FILES = 64 };

/* Little external data moves into the new model. Much of it is copied file by file, which takes no
 * memory and has no limit. */
static bool has_data_to_copy(const nn_model *model)
{
    size_t count = 0;
    uint64_t bytes = 0;
    for (const struct nn_data_file *f = model->data_files; f; f = f->next) {
        if (strpbrk(f->location, "/\\") || ++count > MOST_DATA_FILES)
            return false;
        bytes += f->mapping.size;
    }
    return bytes > UINT64_C(256) << 20;
}

/* An earlier cut in that folder has brought its copy already. */
static nn_status copy_data_file(nn_job *job, const struct nn_data_file *data, const char *beside,
                                nn_output **output)
{
    const char *path = nn_arena_format(job->arena, "%.*s%s", (int)(nn_path_name(beside) - beside),
                                       beside, data->location);
    nn_job_output copy;
    nn_mapping there;
    if (!path)
        return nn_out_of_memory(job->error);
    if (nn_path_exists(path)) {
        NN_TRY(nn_map_file(path, &there, job->error));
        bool is_same = there.size == data->mapping.size &&
                       memcmp(there.bytes, data->mapping.bytes, there.size) == 0;
        nn_unmap_file(&there);
        NN_REQUIRE(job, is_same,
                   "%s: the new model needs its weights under that name, and this is another file; "
                   "write into another folder",
                   path);
        return NN_OK;
    }
    NN_TRY(nn_job_file(job, path, NN_MODEL_MARK, &copy));
    fwrite(data->mapping.bytes, 1, data->mapping.size, copy.stream);
    *output = copy.output;
    nn_note(job->listener, "the weights are copied to %s; in the original's folder they are shared",
            path);
    return NN_OK;
}

static nn_status write_all(nn_job *job, const char *path, const nn_model_file *file,
                           const struct nn_data_file *data, const nn_expose_outcome *outcome)
{
    nn_job_output model, map;
    nn_output *outputs[MOST_DATA_FILES + 2] = {0};
    size_t count = 0;
    NN_TRY(nn_job_file(job, path, NN_MODEL_MARK, &model));
    NN_TRY(nn_job_file(job, outcome->map_path, MAP_MARK, &map));
    fwrite(file->bytes, 1, file->size, model.stream);
    NN_TRY(nn_json_print(json_incref(outcome->map), map.stream, job->error));
    for (; data; data = data->next)
        NN_TRY(copy_data_file(job, data, path, &outputs[count++]));
    outputs[count++] = model.output;
    outputs[count++] = map.output;
    return nn_output_commit_all(outputs, count, job->error);
}

nn_status nn_expose_job(nn_job *job, const nn_expose_request *request, nn_expose_outcome *outcome)
{
    nn_cut cut;
    nn_model_file file;
    nn_original original = nn_original_at(job, request->path, request->model, request->output);
    bool copies_data = !original.is_beside && has_data_to_copy(request->model);
    original.is_beside = original.is_beside || copies_data;
    if (nn_cut_to_expose(&request->model->graphs[0], request->layers, request->last, job->arena,
                         &cut, job->error) != NN_OK ||
        nn_write_cut(&original, &cut, job->arena, &file, job->error) != NN_OK)
        return nn_error_within(job->error, "%s", request->path);
    NN_TRY(nn_reload(job, &original, &file, &outcome->model));

    outcome->map_path = map_path_for(job->arena, request->output, file.extension);
    if (!outcome->map_path)
        return nn_out_of_memory(job->error);
    outcome->map = map_json(job, request->model, &cut);
    NN_TRY(nn_job_keeps_json(job, outcome->map));
    return write_all(job, request->output, &file, copies_data ? request->model->data_files : NULL,
                     outcome);
}
