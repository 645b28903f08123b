/* What Qualcomm's tools record of a graph's tensors. Errors name the file. */
#ifndef NN_FORMATS_DUMP_QNN_GRAPH_H
#define NN_FORMATS_DUMP_QNN_GRAPH_H

#include "formats/tensor/tensor_file.h"

typedef struct {
    const char *name;
    nn_dtype dtype;
    bool has_shape;
    nn_shape shape;
    const int *to_source; /* NULL, or the permutation that gives the source model's layout */
    nn_quant quant;
} nn_qnn_tensor;

typedef struct {
    nn_qnn_tensor *tensors;
    size_t count;
} nn_qnn_graph;

/* qnn-net-run's execution_metadata.yaml, which has no scales. Of several graphs it takes the one
 * called `graph_name`, or number K for "Graph_K". */
nn_status nn_read_qnn_metadata(const char *path, const char *graph_name, nn_qnn_graph *graph,
                               nn_arena *arena, nn_error *error);
/* The converter's MODEL_net.json. */
nn_status nn_read_qnn_net(const char *path, nn_qnn_graph *graph, nn_arena *arena, nn_error *error);

/* By the name of its file, or NULL. */
const nn_qnn_tensor *nn_find_qnn_tensor(const nn_qnn_graph *graph, const char *name);
/* The name as QNN's converters spell it; NULL if there is no memory. */
const char *nn_qnn_name(nn_arena *arena, const char *name);

#endif
