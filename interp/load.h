/* Loading a model that may refer to other files. */
#ifndef NN_INTERP_LOAD_H
#define NN_INTERP_LOAD_H

#include "interp/model.h"

/* nn_model_load for the bytes of the file at `path`, beside or below which an ONNX model keeps its
 * external data. `path` may be NULL. */
nn_status nn_model_load_at(const char *path, const void *bytes, size_t size,
                           const nn_allocator *allocator, nn_model **model, nn_error *error);

#endif
