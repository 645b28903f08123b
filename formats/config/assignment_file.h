/* Where Ryzen AI's execution provider put a model's nodes: its JSON report, or its log. */
#ifndef NN_FORMATS_CONFIG_ASSIGNMENT_FILE_H
#define NN_FORMATS_CONFIG_ASSIGNMENT_FILE_H

#include "interp/model.h"

typedef struct {
    size_t npu_nodes, cpu_nodes;
    size_t edge_nodes; /* of the CPU's: the conversions at the graph's edges, which always are */
    int npu_subgraphs, running_subgraphs; /* -1 if the file does not say */
    size_t sessions;                      /* in a log; the counts are the last one's */

    /* Only a report has these. */
    const char **cpu_types;
    const nn_layer **cpu_layers;
    size_t cpu_type_count, cpu_layer_count;
} nn_assignment;

nn_status nn_read_assignment(const char *path, const nn_graph *graph, nn_assignment *assignment,
                             nn_arena *arena, nn_error *error);

/* Whether the CPU ran more than the conversions at the edges. */
bool nn_assignment_falls_back(const nn_assignment *assignment);

#endif
