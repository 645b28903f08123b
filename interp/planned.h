/* The inside of a plan, for the files of interp/ alone. */
#ifndef NN_INTERP_PLANNED_H
#define NN_INTERP_PLANNED_H

#include "interp/plan.h"

typedef struct {
    nn_tensor tensor;
    bool has_shape, is_constant;
    bool is_pinned;            /* it keeps its memory after its last reader */
    nn_format holds;           /* float32 values are known to be narrowed to this */
    size_t last_layer;         /* that needs it */
    size_t offset, room;       /* its place in a runner's arena */
    const nn_tensor *narrowed; /* a constant as its latest reader takes it */
    nn_format narrowed_to;
} nn_planned_value;

typedef enum {
    NN_NODE_DEFERRED, /* prepared each time that it is reached */
    NN_NODE_PREPARED,
    NN_NODE_FOLDED,
} nn_node_mode;

typedef struct {
    nn_node_mode mode;
    bool
        only_relabels; /* its output may have its input's memory, and then there is nothing to do */
    nn_step step;
    const nn_tensor **constants; /* for each input: the constant to read, or NULL */
} nn_planned_node;

typedef struct {
    nn_format precision;
    const nn_fixed_layer *fixed; /* NULL unless the profile has fixed point */
    const char *refusal;
    nn_status refusal_status;
} nn_planned_layer;

typedef struct {
    const nn_graph *graph; /* NULL if the entry graph never calls it */
    nn_planned_value *values;
    nn_planned_node *nodes;
    nn_planned_layer *layers;
    nn_ids states; /* the values that carry over between runs */
    bool calls_others;
    size_t most_operands; /* of any node's inputs or outputs */
    size_t arena_bytes;
} nn_planned_graph;

struct nn_plan {
    nn_arena arena;
    const nn_model *model;
    nn_profile profile;
    nn_format precision;
    nn_isa isa;
    bool keeps_all;
    uint64_t memory_limit;
    size_t entry;
    nn_planned_graph *graphs;
    size_t *variable_bytes; /* the most that is known to be assigned to each */
    size_t arena_bytes;
};

/* What a plan is made with. */
typedef struct {
    nn_plan *plan;
    const nn_plan_options *options;
    bool inputs_are_resized;
    uint64_t folded_bytes;
    nn_arena *scratch;
    nn_error *error;
} nn_planner;

/* Plans a graph, unless it has been already. `arguments` holds the shape that a caller gives each
 * input, or NULL where that is not known; the list itself may be NULL. */
nn_status nn_plan_callee(nn_planner *p, size_t graph, const nn_shape *const *arguments);

nn_method nn_method_in(const nn_plan *plan, const nn_planned_graph *g, size_t layer);

/* Whether a node of this precision has to read a narrowed copy of an activation or a state. */
bool nn_needs_narrowing(const nn_planned_graph *g, int id, nn_format precision);

/* Holds a computed shape against the one that the file declares for the value. */
nn_status nn_check_claim(const nn_value *value, const nn_shape *shape, bool counts_hold,
                         nn_error *error);

/* Works out lifetimes, and gives each tensor of known shape a place. */
nn_status nn_lay_out_memory(nn_planner *p, nn_planned_graph *g);

/* An operand list of a layer, from 0 to its node_count: its nodes', then its own. */
static inline nn_ids nn_layer_operands(const nn_graph *g, const nn_layer *layer, size_t list,
                                       bool written)
{
    if (list == layer->node_count)
        return written ? layer->out : layer->in;
    const nn_node *node = &g->nodes[layer->first_node + list];
    return written ? node->out : node->in;
}

static inline size_t nn_aligned(size_t bytes)
{
    return (bytes + NN_ALIGNMENT - 1) / NN_ALIGNMENT * NN_ALIGNMENT;
}

#endif
