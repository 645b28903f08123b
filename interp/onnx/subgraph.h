/* Building the subgraphs of a control operator. What they read of outer graphs is passed as further
 * arguments, but for constants, which they get copies of. */
#ifndef NN_INTERP_ONNX_SUBGRAPH_H
#define NN_INTERP_ONNX_SUBGRAPH_H

#include "interp/onnx/reader.h"

/* A subgraph while it is built, and the operation through which nodes are added to it. */
typedef struct {
    nn_onnx_op o;
    size_t index;
    nn_ids inputs, outputs;
} nn_onnx_subgraph;

/* The values of the node's captures, and the arguments for those that are not constants. */
typedef struct {
    nn_value *values;
    nn_ids arguments;
} nn_onnx_captured;

nn_status nn_onnx_append_id(nn_onnx_op *o, nn_ids *list, int id);
/* A missing one is a failure. */
nn_onnx_graph *nn_onnx_graph_attribute(nn_onnx_op *o, const char *name);
nn_status nn_onnx_capture(nn_onnx_op *o, nn_onnx_captured *c);

nn_status nn_onnx_open_subgraph(nn_onnx_op *o, nn_onnx_subgraph *s);
nn_status nn_onnx_add_parameter(nn_onnx_subgraph *s, nn_value like, int *id);
/* Adds a parameter for each argument of `c`, and gives the graph's outer names their values. */
nn_status nn_onnx_bind_captures(nn_onnx_subgraph *s, const nn_onnx_captured *c,
                                const nn_onnx_graph *graph);
nn_status nn_onnx_close_subgraph(nn_onnx_subgraph *s);
/* Returns to the outer graph. After a failure, the graphs from `first` on are emptied. */
nn_status nn_onnx_leave_subgraphs(nn_onnx_op *o, size_t outer, size_t first, nn_status status);

nn_value nn_onnx_output_value(const nn_onnx_op *o, size_t graph, size_t k);
/* -1 if it is not known. */
int nn_onnx_rank_of(nn_value value);
/* A control node's output, which comes from one of two values. */
int nn_onnx_merged_output(nn_onnx_op *o, nn_value a, nn_value b);

#endif
