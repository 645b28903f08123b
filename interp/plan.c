#include "interp/planned.h"

#include "kernels/fast/fast.h"

#include <string.h>

void nn_plan_free(nn_plan *plan)
{
    if (plan)
        nn_arena_free(&plan->arena);
}

const nn_model *nn_plan_model(const nn_plan *plan)
{
    return plan->model;
}

const nn_profile *nn_plan_profile(const nn_plan *plan)
{
    return &plan->profile;
}

const nn_graph *nn_plan_graph(const nn_plan *plan)
{
    return plan->graphs[plan->entry].graph;
}

nn_method nn_plan_method(const nn_plan *plan, size_t layer)
{
    return nn_method_in(plan, &plan->graphs[plan->entry], layer);
}

const nn_tensor *nn_plan_tensor(const nn_plan *plan, int id)
{
    return &plan->graphs[plan->entry].values[id].tensor;
}

bool nn_plan_knows_shape(const nn_plan *plan, int id)
{
    return plan->graphs[plan->entry].values[id].has_shape;
}

bool nn_plan_is_constant(const nn_plan *plan, int id)
{
    return plan->graphs[plan->entry].values[id].is_constant;
}

bool nn_plan_keeps(const nn_plan *plan, int id, size_t end)
{
    const nn_planned_value *value = &plan->graphs[plan->entry].values[id];
    int writer = nn_plan_graph(plan)->values[id].layer;
    return value->is_constant || value->is_pinned ||
           (writer >= 0 && (size_t)writer < end && value->last_layer + 1 >= end);
}

const char *nn_plan_refusal(const nn_plan *plan, size_t layer)
{
    return plan->graphs[plan->entry].layers[layer].refusal;
}

const char *nn_plan_kernel(const nn_plan *plan, size_t layer)
{
    const nn_planned_graph *g = &plan->graphs[plan->entry];
    const nn_node *main_node = nn_main_node(g->graph, &g->graph->layers[layer]);
    const nn_planned_node *node = main_node ? &g->nodes[main_node - g->graph->nodes] : NULL;
    if (!node || node->mode == NN_NODE_FOLDED)
        return "folded";
    if (node->mode == NN_NODE_DEFERRED)
        return "deferred";
    return node->step.fast ? node->step.fast->name : "plain";
}

size_t nn_plan_arena_bytes(const nn_plan *plan)
{
    return plan->arena_bytes;
}
