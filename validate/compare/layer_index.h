/* A graph's layers by what they read and by name, so that pairing needs no search of them all. */
#ifndef NN_VALIDATE_COMPARE_LAYER_INDEX_H
#define NN_VALIDATE_COMPARE_LAYER_INDEX_H

#include "interp/model.h"

typedef struct {
    const size_t *at; /* positions, in order */
    size_t count;
} nn_layer_list;

typedef struct {
    const char *name;
    size_t layer;
} nn_layer_name;

typedef struct {
    size_t *first_reader, *readers; /* the second is cut up by the first, which goes by value */
    nn_layer_name *names;           /* of the layers and of their outputs, sorted */
    size_t name_count;
} nn_layer_index;

nn_status nn_index_layers(const nn_graph *graph, nn_layer_index *index, nn_arena *arena,
                          nn_error *error);

/* A layer that reads the value twice comes once. */
nn_layer_list nn_readers_of(const nn_layer_index *index, int id);
/* The position in `names` at which those that equal `name` start, if there are any. */
size_t nn_first_named(const nn_layer_index *index, const char *name);

#endif
