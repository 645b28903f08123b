/* Planning for IF, WHILE and variables. */
#include "interp/control_plan.h"
#include "kernels/registry.h"

size_t nn_callee_count(const nn_node *node)
{
    if (node->op == &nn_op_if && node->params.control.branches > 0)
        return node->params.control.branches;
    if (node->op == &nn_op_if || node->op == &nn_op_while)
        return 2;
    return node->op == &nn_op_call_once ? 1 : 0;
}

static const nn_planned_graph *callee(const nn_planner *p, const nn_node *node, size_t k)
{
    return &p->plan->graphs[node->params.control.graphs[k]];
}

static nn_status check_types(nn_planner *p, const nn_graph *ours, nn_ids our_ids,
                             const nn_graph *theirs, nn_ids their_ids, const char *what)
{
    for (size_t k = 0; k < our_ids.count && k < their_ids.count; k++) {
        if (our_ids.id[k] == NN_OMITTED)
            continue;
        nn_type a = ours->values[our_ids.id[k]].tensor.type,
                b = theirs->values[their_ids.id[k]].tensor.type;
        NN_REQUIRE(p, a == b, "%s %zu is %s, and its subgraph's is %s", what, k, nn_types[a].name,
                   nn_types[b].name);
        if (a == NN_OPAQUE)
            return nn_fail(p->error, NN_UNSUPPORTED, "%s %zu has a type that is no number", what,
                           k);
    }
    return NN_OK;
}

/* Plans callee k for the node's inputs from `first` on. */
static nn_status plan_call(nn_planner *p, const nn_planned_graph *g, const nn_node *node, size_t k,
                           size_t first)
{
    size_t index = (size_t)node->params.control.graphs[k];
    const nn_graph *graph = &p->plan->model->graphs[index];
    nn_ids given = {node->in.count - first, node->in.id + first};
    NN_REQUIRE(p, given.count == graph->inputs.count,
               "it passes %zu tensors to subgraph %zu, which takes %zu", given.count, index,
               graph->inputs.count);
    NN_TRY(check_types(p, g->graph, given, graph, graph->inputs, "argument"));

    const nn_shape **shapes;
    NN_NEW(p->scratch, p->error, shapes, given.count);
    for (size_t i = 0; i < given.count; i++)
        shapes[i] = g->values[given.id[i]].has_shape ? &g->values[given.id[i]].tensor.shape : NULL;
    return nn_plan_callee(p, index, shapes);
}

static const nn_planned_value *output_of(const nn_planned_graph *g, size_t k)
{
    return &g->values[g->graph->outputs.id[k]];
}

static bool have_one_shape(const nn_planned_value *a, const nn_planned_value *b)
{
    return a->has_shape && b->has_shape && nn_same_shape(&a->tensor.shape, &b->tensor.shape);
}

/* The output's shape is known if both of its possible sources agree on it. */
static void merge_shapes(nn_planned_graph *g, int id, const nn_planned_value *a,
                         const nn_planned_value *b)
{
    if (id == NN_OMITTED || !have_one_shape(a, b))
        return;
    g->values[id].tensor.shape = a->tensor.shape;
    g->values[id].has_shape = true;
}

static nn_status plan_if(nn_planner *p, nn_planned_graph *g, const nn_node *node)
{
    nn_type picker = node->params.control.branches > 0 ? NN_I32 : NN_BOOL;
    size_t branches = nn_callee_count(node);
    NN_REQUIRE(p, g->values[node->in.id[0]].tensor.type == picker, "its condition is not %s",
               picker == NN_BOOL ? "a bool" : "an int32");
    for (size_t k = 0; k < branches; k++) {
        NN_TRY(plan_call(p, g, node, k, 1));
        const nn_graph *branch = callee(p, node, k)->graph;
        NN_REQUIRE(p, branch->outputs.count == node->out.count,
                   "it has %zu outputs, and a branch has %zu", node->out.count,
                   branch->outputs.count);
        NN_TRY(check_types(p, g->graph, node->out, branch, branch->outputs, "output"));
    }
    for (size_t k = 0; k < node->out.count; k++) {
        const nn_planned_value *first = output_of(callee(p, node, 0), k);
        size_t other = branches - 1;
        while (other > 0 && have_one_shape(first, output_of(callee(p, node, other), k)))
            other--;
        merge_shapes(g, node->out.id[k], first, output_of(callee(p, node, other), k));
    }
    return NN_OK;
}

static nn_status plan_while(nn_planner *p, nn_planned_graph *g, const nn_node *node)
{
    NN_REQUIRE(p, callee(p, node, 0) != callee(p, node, 1),
               "its condition and its body are the same subgraph");
    NN_TRY(plan_call(p, g, node, 0, 0));
    NN_TRY(plan_call(p, g, node, 1, 0));
    const nn_planned_graph *condition = callee(p, node, 0), *body = callee(p, node, 1);
    NN_REQUIRE(
        p, condition->graph->outputs.count == 1 && output_of(condition, 0)->tensor.type == NN_BOOL,
        "its condition does not give one bool");
    size_t updated = body->graph->outputs.count;
    NN_REQUIRE(p, node->out.count <= updated && updated <= node->in.count,
               "it has %zu inputs and %zu outputs, and its body has %zu outputs", node->in.count,
               node->out.count, updated);
    NN_TRY(check_types(p, g->graph, node->in, body->graph, body->graph->outputs, "loop value"));
    NN_TRY(check_types(p, g->graph, node->out, body->graph, body->graph->outputs, "output"));
    for (size_t k = 0; k < node->out.count; k++)
        merge_shapes(g, node->out.id[k], &g->values[node->in.id[k]], output_of(body, k));
    return NN_OK;
}

static nn_status plan_handle(nn_planner *p, nn_planned_graph *g, const nn_node *node)
{
    int variable = node->params.control.variable;
    NN_REQUIRE(p,
               node->out.count == 1 && node->out.id[0] != NN_OMITTED &&
                   g->values[node->out.id[0]].tensor.type == NN_RESOURCE,
               "its output is not one resource");
    NN_REQUIRE(p, variable >= 0 && (size_t)variable < p->plan->model->variable_count,
               "there is no variable %d", variable);
    nn_planned_value *handle = &g->values[node->out.id[0]];
    handle->tensor.shape = (nn_shape){0};
    NN_TRY(nn_tensor_alloc(&handle->tensor, &p->plan->arena, p->error));
    nn_store_int(&handle->tensor, 0, variable);
    handle->has_shape = handle->is_constant = true;
    return NN_OK;
}

static nn_status plan_access(nn_planner *p, nn_planned_graph *g, const nn_node *node)
{
    bool reads = node->op == &nn_op_read_variable;
    const nn_planned_value *handle = &g->values[node->in.id[0]];
    NN_REQUIRE(p, handle->tensor.type == NN_RESOURCE, "its first input is not a resource");
    NN_REQUIRE(p, node->out.count == (reads ? 1 : 0), "it has %zu outputs", node->out.count);
    if (reads) {
        if (node->out.id[0] != NN_OMITTED)
            g->values[node->out.id[0]].has_shape =
                g->graph->values[node->out.id[0]].tensor.shape.rank > 0;
        return NN_OK;
    }
    const nn_planned_value *value = &g->values[node->in.id[1]];
    if (handle->is_constant && value->has_shape && nn_count(&handle->tensor) == 1) {
        uint64_t variable = (uint64_t)nn_int_at(&handle->tensor, 0);
        if (variable < p->plan->model->variable_count &&
            nn_bytes(&value->tensor) > p->plan->variable_bytes[variable])
            p->plan->variable_bytes[variable] = nn_bytes(&value->tensor);
    }
    return NN_OK;
}

nn_status nn_plan_control(nn_planner *p, nn_planned_graph *g, size_t n)
{
    const nn_node *node = &g->graph->nodes[n];
    g->calls_others |= nn_callee_count(node) > 0;
    size_t fewest = node->op->inputs.max > 0 ? node->op->inputs.min : 1;
    NN_REQUIRE(p, node->in.count >= fewest, "it has %zu inputs, and needs %zu", node->in.count,
               fewest);
    for (size_t k = 0; k < node->in.count; k++)
        NN_REQUIRE(p, node->in.id[k] != NN_OMITTED, "input %zu is missing", k);

    if (node->op == &nn_op_if)
        return plan_if(p, g, node);
    if (node->op == &nn_op_while)
        return plan_while(p, g, node);
    if (node->op == &nn_op_call_once) {
        NN_REQUIRE(p, node->in.count + node->out.count == 0, "it takes no operands");
        return plan_call(p, g, node, 0, 0);
    }
    if (node->op != &nn_op_var_handle)
        return plan_access(p, g, node);
    NN_TRY(plan_handle(p, g, node));
    g->nodes[n].mode = NN_NODE_FOLDED;
    return NN_OK;
}
