/* A model's local functions. Each call is replaced by the nodes of its body, as messages, so the
 * rest of the front end and the writers see a model without functions. */
#ifndef NN_INTERP_ONNX_FUNCTIONS_H
#define NN_INTERP_ONNX_FUNCTIONS_H

#include "base/arena.h"
#include "interp/onnx/protobuf.h"

typedef struct {
    nn_pb_span *at;
    size_t count;
} nn_pb_spans;

typedef struct {
    struct nn_onnx_function *at; /* sorted by name */
    size_t count;
    size_t calls, work; /* so far */
    nn_arena *arena;
    nn_error *error;
} nn_onnx_functions;

nn_status nn_onnx_find_functions(nn_pb_span model, nn_onnx_functions *functions, nn_arena *arena,
                                 nn_error *error);

/* The NodeProtos of a graph, with every call expanded, also in their subgraphs. What the body of
 * the model's call number 7, of Block, calls "t" becomes "Block_7/t". */
nn_status nn_onnx_expanded_nodes(nn_onnx_functions *functions, nn_pb_span graph,
                                 nn_pb_spans *nodes);

#endif
