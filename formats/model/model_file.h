/* A model from a path, in any form that the commands take. */
#ifndef NN_FORMATS_MODEL_MODEL_FILE_H
#define NN_FORMATS_MODEL_MODEL_FILE_H

#include "base/os.h"
#include "formats/io/folder.h"
#include "interp/model.h"

typedef struct {
    nn_mapping file;
    nn_model *model;
    nn_paths weight_files; /* of a JSON graph */
} nn_opened_model;

/* Errors name the file. Close it after a failure too. */
nn_status nn_open_model(const char *path, nn_opened_model *opened, nn_error *error);
void nn_close_model(nn_opened_model *opened);

#endif
