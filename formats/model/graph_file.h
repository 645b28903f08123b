/* A model as a small JSON graph that names operations and weight files. docs/fpga.md has its keys.
 */
#ifndef NN_FORMATS_MODEL_GRAPH_FILE_H
#define NN_FORMATS_MODEL_GRAPH_FILE_H

#include "formats/io/folder.h"
#include "interp/model.h"

/* By content, or else by name, so that broken JSON is reported as that. */
bool nn_is_json_graph(const char *path, const void *bytes, size_t size);

/* Weight files are looked for beside `path`. The model borrows `bytes`. Errors do not name the
 * graph's own file. */
nn_status nn_load_json_graph(const char *path, const void *bytes, size_t size, nn_model **model,
                             nn_paths *weight_files, nn_error *error);

#endif
