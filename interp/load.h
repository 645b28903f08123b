/* Loading a model that may refer to other files, or with other attributes. */
#ifndef NN_INTERP_LOAD_H
#define NN_INTERP_LOAD_H

#include "interp/settings.h"

/* nn_model_load for the bytes of the file at `path`, beside or below which an ONNX model keeps its
 * external data, which stays mapped. `path` may be NULL. */
nn_status nn_model_load_at(const char *path, const void *bytes, size_t size,
                           const nn_allocator *allocator, nn_model **model, nn_error *error);

/* The same with a copy of the external data, whose files may then change. */
nn_status nn_model_load_detached(const char *path, const void *bytes, size_t size,
                                 const nn_allocator *allocator, nn_model **model, nn_error *error);

/* Reads a model's bytes again, with these settings in one layer. It borrows the original's external
 * data. */
nn_status nn_model_reload(const nn_model *original, nn_settings *settings, nn_model **model,
                          nn_error *error);

#endif
