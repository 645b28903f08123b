#include "formats/model_file.h"

nn_status nn_open_model(const char *path, nn_opened_model *opened, nn_error *error)
{
    *opened = (nn_opened_model){0};
    NN_TRY(nn_map_file(path, &opened->file, error));
    if (nn_model_load(opened->file.bytes, opened->file.size, NULL, &opened->model, error) != NN_OK)
        return nn_error_within(error, "%s", path);
    return NN_OK;
}

void nn_close_model(nn_opened_model *opened)
{
    nn_model_free(opened->model);
    nn_unmap_file(&opened->file);
    opened->model = NULL;
}
