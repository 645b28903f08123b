/* Groups the layers that an accelerator takes into as few subgraphs as their order allows. */
#ifndef NN_INTERP_PARTITION_H
#define NN_INTERP_PARTITION_H

#include "interp/plan.h"

typedef struct {
    bool is_taken;     /* if not, it is one layer that nnref runs */
    size_t *positions; /* of its layers, rising */
    size_t layer_count;
    nn_ids in, out; /* of a taken one: the tensors that cross its border, without constants */
} nn_stage;

/* Whether a layer can leave nnref: it has work to do, known shapes, and no state or subgraph. */
bool nn_can_delegate(const nn_plan *plan, size_t layer);

/* The stages come in an order in which they can run. `most_layers` may be 0 for no limit. */
nn_status nn_partition(const nn_plan *plan, const bool *taken, size_t most_layers,
                       nn_stage **stages, size_t *count, nn_arena *arena, nn_error *error);

/* The plan's graph with each taken stage as one layer, whose only node runs ops[its stage]. */
nn_status nn_collapse_stages(const nn_plan *plan, const nn_stage *stages, size_t count,
                             const nn_op *ops, nn_graph *graph, nn_arena *arena, nn_error *error);

#endif
