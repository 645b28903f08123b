/* The state that the parts of nn_nnapi_lower share. */
#ifndef NN_INTERP_NNAPI_LOWERING_H
#define NN_INTERP_NNAPI_LOWERING_H

#include "interp/nnapi/graph.h"
#include "interp/nnapi/rows.h"

typedef struct {
    nn_builder *builder;
    nn_arena scratch;
    nn_error *error;

    const nn_nnapi_graph **graphs; /* for each of the model's; it grows as calls are found */
    size_t graph_count;
    size_t bound_operands; /* copied so far, to bind called graphs to their arguments */

    const nn_nnapi_graph *graph; /* the one being lowered */
    int *value_of;               /* for each of its operands, or NN_OMITTED */
} nn_nnapi_lowering;

/* Each adds the operation's nodes to the open layer. `t` has its operands and outputs. */
nn_status nn_nnapi_lower_row(const nn_nnapi_operation *operation, nn_nnapi_op *t);
nn_status nn_nnapi_lower_call(nn_nnapi_lowering *l, const nn_nnapi_operation *operation,
                              nn_nnapi_op *t);

#endif
