/* How every front end makes a model: values first, then each layer followed by its nodes. */
#ifndef NN_INTERP_BUILDER_H
#define NN_INTERP_BUILDER_H

#include "interp/model.h"

typedef struct {
    nn_model *model;
    nn_arena *arena; /* the model's */
    size_t graph;    /* the one being built; the front end may switch at any layer's end */
    nn_error *error;
    struct nn_settings *settings; /* NULL, unless one layer is read with other attributes */
} nn_builder;

/* NN_IDS(x, w, NN_OMITTED). The builder copies every list that it is given. */
#define NN_IDS(...) ((nn_ids){NN_LENGTH(((int[]){__VA_ARGS__})), (int[]){__VA_ARGS__}})

/* Starts a model with one empty graph. After any failure, free b->model. */
nn_status nn_build_start(nn_builder *b, nn_source source, const nn_allocator *allocator,
                         nn_error *error);
/* Adds an empty graph, without switching to it. */
nn_status nn_build_graph(nn_builder *b, size_t *graph);

/* An unnamed activation of this type, scale and shape, to be filled in and added. */
nn_value nn_new_value(nn_tensor tensor);
/* The value's name, data and scales are borrowed. */
nn_status nn_build_value(nn_builder *b, nn_value value, int *id);
/* The pointer holds until the next value is added. */
nn_value *nn_built_value(const nn_builder *b, int id);

/* For lowering: a temporary with the type and scale of another value, and constants. */
nn_status nn_build_like(nn_builder *b, int other, int *id);
nn_status nn_build_constant(nn_builder *b, nn_tensor tensor, int *id); /* copies the data */
nn_status nn_build_ints(nn_builder *b, const int32_t *values, size_t count, int *id);
/* The output through which a node updates an NN_STATE value. */
nn_status nn_build_next_state(nn_builder *b, int state, int *id);

/* Opens a layer from its name, source_op, index, version, in and out. Layers may come in any order.
 */
nn_status nn_build_layer(nn_builder *b, nn_layer layer);
/* Adds a node to the open layer, after those that it reads from. `params` may be NULL. */
nn_status nn_build_node(nn_builder *b, const nn_op *op, const nn_params *params, nn_ids in,
                        nn_ids out);
/* Makes the open layer one that cannot run, for the reason now in b->error. */
nn_status nn_build_refusal(nn_builder *b);

nn_status nn_build_ports(nn_builder *b, nn_ids inputs, nn_ids outputs);

/* Sorts each graph, and refuses cycles, values with two writers or none, and deep nesting. */
nn_status nn_build_finish(nn_builder *b);

#endif
