#include "formats/model/model_file.h"

#include "formats/model/graph_file.h"
#include "interp/load.h"

nn_status nn_open_model(const char *path, nn_opened_model *opened, nn_error *error)
{
    *opened = (nn_opened_model){0};
    NN_TRY(nn_map_file(path, &opened->file, error));
    const nn_mapping *file = &opened->file;
    nn_status status =
        nn_is_json_graph(path, file->bytes, file->size)
            ? nn_load_json_graph(path, file->bytes, file->size, &opened->model,
                                 &opened->weight_files, error)
            : nn_model_load_at(path, file->bytes, file->size, NULL, &opened->model, error);
    if (status == NN_OK)
        opened->model->is_mapped =
            file->ownership == NN_MAPPED && opened->model->bytes == file->bytes;
    return status == NN_OK ? NN_OK : nn_error_within(error, "%s", path);
}

void nn_close_model(nn_opened_model *opened)
{
    nn_model_free(opened->model);
    nn_unmap_file(&opened->file);
    opened->model = NULL;
}
