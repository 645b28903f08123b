/* The parts of a JSON graph. */
#ifndef NN_FORMATS_MODEL_GRAPH_PARTS_H
#define NN_FORMATS_MODEL_GRAPH_PARTS_H

#include "formats/io/folder.h"
#include "formats/io/json_file.h"
#include "interp/attributes.h"
#include "interp/builder.h"

typedef struct {
    nn_builder builder;
    const char *path;
    nn_arena *arena; /* the model's */
    json_t *ids;     /* of the values so far, by name */
    nn_paths weight_files;
    nn_error *error;
} nn_graph_reader;

nn_status nn_graph_params(const json_t *layer, const nn_op *op, nn_params *params, nn_error *error);

nn_status nn_graph_shape(const json_t *json, nn_shape *shape, nn_error *error);
/* Lays the keys type, scale and zero_point over `tensor`. A list of scales runs along `axis`. */
nn_status nn_graph_storage(nn_graph_reader *g, const json_t *json, int axis, nn_tensor *tensor);

/* A file's name, a list of numbers, or an object with "file" or "data". `tensor` comes with the
 * default type and scale. `axes` is how the operation stores these weights, or NULL. */
nn_status nn_graph_constant(nn_graph_reader *g, json_t *json, const char *axes, nn_tensor *tensor);

#endif
