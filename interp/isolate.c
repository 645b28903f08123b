/* Runs one layer on the caller's tensors, apart from the rest of its graph. */
#include "interp/control.h"
#include "interp/fixed_layers.h"
#include "kernels/registry.h"

#include <string.h>

typedef struct {
    int id;
    const nn_tensor *tensor;
} binding;

typedef struct {
    nn_runner *runner;
    const nn_frame *frame;
    nn_method method;
    const nn_node_edit *edit;
    binding *bindings;
    size_t binding_count;
    nn_tensor **out; /* of the node being run */
    bool has_sums;   /* a node has given accumulators, which later ones only move */
    nn_arena *arena;
    nn_error *error;
} isolation;

static nn_status bind_value(isolation *s, int id, const nn_tensor *tensor)
{
    if (id != NN_OMITTED && tensor)
        NN_APPEND(s->arena, s->error, s->bindings, s->binding_count, ((binding){id, tensor}));
    return NN_OK;
}

static nn_status look_up(const isolation *s, int id, const nn_tensor **tensor)
{
    *tensor = NULL;
    if (id == NN_OMITTED)
        return NN_OK;
    for (size_t k = 0; k < s->binding_count && !*tensor; k++)
        if (s->bindings[k].id == id)
            *tensor = s->bindings[k].tensor;
    const nn_value *value = &s->frame->planned->graph->values[id];
    if (!*tensor && (s->frame->planned->values[id].is_constant || value->role == NN_STATE))
        *tensor = &s->frame->slots[id].tensor;
    NN_REQUIRE(s, *tensor, "tensor %d was not given", value->index);
    return NN_OK;
}

static nn_input_role role_of(const isolation *s, int id)
{
    if (id == NN_OMITTED || s->frame->planned->graph->values[id].keeps_precision)
        return NN_AS_GIVEN;
    return s->frame->planned->values[id].is_constant ? NN_AS_WEIGHTS : NN_AS_ACTIVATION;
}

static nn_status keep_result(void *context, size_t k, const nn_tensor *result)
{
    isolation *s = context;
    if (!s->out[k])
        return NN_OK;
    NN_REQUIRE(s, result->type == s->out[k]->type, "output %zu comes out as %s", k,
               nn_types[result->type].name);
    nn_quant quant = s->out[k]->quant;
    NN_TRY(nn_tensor_copy(result, s->out[k], s->arena, s->error));
    s->out[k]->quant = quant;
    return NN_OK;
}

static nn_status run_node(isolation *s, size_t n);

/* Bounds hold nothing of the rounding of quantized tensors between layers. Behind a few dozen
 * layers they are wider than the values, and would only cost time. */
static bool can_bound(const nn_planned_graph *g)
{
    enum { MOST_BOUNDED_LAYERS = 64 };
    for (size_t id = 0; id < g->graph->value_count; id++)
        if (g->graph->values[id].role == NN_STATE ||
            (nn_is_quantized(&g->graph->values[id].tensor) && !g->values[id].is_constant))
            return false;
    for (size_t i = 0; i < g->graph->layer_count; i++)
        if (g->layers[i].refusal)
            return false;
    return g->graph->layer_count <= MOST_BOUNDED_LAYERS;
}

static nn_status shadow_graph(isolation *s, const nn_tensor *arguments, nn_tensor *results,
                              nn_arena *kept)
{
    const nn_graph *g = s->frame->planned->graph;
    if (!can_bound(s->frame->planned))
        return nn_fail(s->error, NN_UNSUPPORTED, "its subgraph has no bound");
    for (size_t k = 0; k < g->inputs.count; k++)
        NN_TRY(bind_value(s, g->inputs.id[k], &arguments[k]));
    for (const nn_layer *layer = g->layers; layer < g->layers + g->layer_count; layer++)
        for (size_t n = 0; n < layer->node_count; n++)
            NN_TRY(run_node(s, layer->first_node + n));
    for (size_t k = 0; k < g->outputs.count; k++) {
        const nn_tensor *result;
        NN_TRY(look_up(s, g->outputs.id[k], &result));
        NN_TRY(nn_tensor_copy(result, &results[k], kept, s->error));
    }
    return NN_OK;
}

/* Only the results stay, in `kept`. */
static nn_status shadow_callee(const isolation *outer, int graph, const nn_tensor *arguments,
                               nn_tensor *results, nn_arena *kept)
{
    nn_arena arena = {.allocator = kept->allocator};
    isolation s = *outer;
    s.frame = &s.runner->frames[graph];
    s.bindings = NULL;
    s.binding_count = 0;
    s.arena = &arena;
    nn_status status = shadow_graph(&s, arguments, results, kept);
    nn_arena_free(&arena);
    return status;
}

/* A turn reads the values in one of the arenas, and writes the next ones into the other. */
static nn_status shadow_turns(const isolation *s, const nn_control_call *c, nn_tensor *values,
                              nn_tensor *next, nn_arena arenas[2])
{
    const int *graphs = c->node->params.control.graphs;
    size_t updated = s->runner->frames[graphs[1]].planned->graph->outputs.count;
    for (nn_arena *spare = arenas;; spare = spare == arenas ? arenas + 1 : arenas) {
        bool holds;
        nn_arena_free(spare);
        NN_TRY(shadow_callee(s, graphs[0], values, next, spare));
        NN_TRY(nn_read_condition(c, next, &holds));
        if (!holds)
            break;
        NN_TRY(nn_count_turn(c));
        NN_TRY(shadow_callee(s, graphs[1], values, next, spare));
        memcpy(values, next, updated * sizeof *values);
    }
    for (size_t k = 0; k < c->node->out.count; k++)
        NN_TRY(nn_tensor_copy(&values[k], &next[k], s->arena, s->error));
    return NN_OK;
}

/* Bounds pass through subgraphs as they do from node to node. */
static nn_status shadow_control(isolation *s, const nn_control_call *c)
{
    const nn_node *node = c->node;
    nn_tensor *values, *results;
    NN_NEW(s->arena, s->error, values, node->in.count);
    NN_NEW(s->arena, s->error, results, node->in.count + node->out.count);
    for (size_t k = 0; k < node->in.count; k++)
        values[k] = *c->in[k];
    if (s->frame == &s->runner->frames[s->runner->plan->entry])
        nn_start_run(s->runner);
    if (node->op == &nn_op_if) {
        nn_frame *branch;
        NN_TRY(nn_choose_branch(c, &branch));
        NN_TRY(nn_count_turn(c));
        NN_TRY(shadow_callee(s, (int)branch->index, values + 1, results, s->arena));
    } else {
        nn_arena arenas[2] = {{.allocator = s->arena->allocator},
                              {.allocator = s->arena->allocator}};
        nn_status status = shadow_turns(s, c, values, results, arenas);
        nn_arena_free(&arenas[0]);
        nn_arena_free(&arenas[1]);
        NN_TRY(status);
    }
    for (size_t k = 0; k < node->out.count; k++)
        if (s->out[k])
            *s->out[k] = results[k];
    return NN_OK;
}

/* Subgraphs run as planned, and what they assign to variables is undone. */
static nn_status run_control(isolation *s, const nn_node *node, const nn_tensor *const *in)
{
    nn_control_call call = {s->runner, node, in, keep_result, s, s->error};
    if (s->method.goal == NN_SHADOWS && (node->op == &nn_op_if || node->op == &nn_op_while))
        return shadow_control(s, &call);
    if (s->method.goal != NN_RESULTS)
        return nn_fail(s->error, NN_UNSUPPORTED, "it has no arithmetic of its own");
    nn_runner *runner = s->runner;
    size_t count = runner->plan->model->variable_count;
    nn_tensor *saved;
    NN_NEW(s->arena, s->error, saved, count);
    for (size_t v = 0; v < count; v++)
        if (runner->variables[v].tensor.data)
            NN_TRY(nn_tensor_copy(&runner->variables[v].tensor, &saved[v], s->arena, s->error));

    runner->is_isolated = true;
    nn_start_run(runner);
    nn_status status = nn_run_control(&call);
    runner->is_isolated = false;

    for (size_t v = 0; v < count; v++) {
        runner->variables[v].tensor.data = NULL;
        if (saved[v].data)
            NN_TRY(nn_assign_variable(runner, &runner->variables[v], &saved[v], s->error));
    }
    return status;
}

static nn_status choose_goal(isolation *s, const nn_operation *o, nn_method *method)
{
    if (method->goal != NN_ACCUMULATORS)
        return NN_OK;
    if (o->op->accumulator_at && !s->has_sums) {
        s->has_sums = true;
        return NN_OK;
    }
    method->goal = NN_RESULTS;
    if (s->has_sums && o->op->kind != NN_MOVES)
        return nn_fail(s->error, NN_UNSUPPORTED, "it computes on after its accumulators");
    for (size_t k = 0; s->has_sums && k < o->out_count; k++)
        if (o->out[k])
            *o->out[k] = (nn_tensor){.type = NN_I64};
    return NN_OK;
}

/* Casts what a whole run would have: constants, and the graph's inputs. */
static nn_status cast_to_fixed_point(isolation *s, const nn_node *node, const nn_tensor **in,
                                     nn_method *method)
{
    const nn_planned_graph *g = s->frame->planned;
    if (!method->fixed || method->makes_weights || method->goal != NN_RESULTS)
        return NN_OK;
    nn_place_fixed_node(g->graph, node, method);
    for (size_t k = 0; k < node->in.count; k++) {
        int id = node->in.id[k];
        if (in[k] && g->values[id].is_constant) {
            NN_TRY(nn_cast_fixed_constant(g->graph, node, k, method, &in[k], s->arena, s->error));
        } else if (in[k] && nn_ids_have(g->graph->inputs, id)) {
            nn_tensor *copy;
            NN_NEW(s->arena, s->error, copy, 1);
            NN_TRY(nn_tensor_copy(in[k], copy, s->arena, s->error));
            nn_cast_fixed_input(&method->profile->fixed, g->graph, id, copy);
            in[k] = copy;
        }
    }
    return NN_OK;
}

static nn_status run_node(isolation *s, size_t n)
{
    const nn_planned_graph *g = s->frame->planned;
    const nn_node *node = &g->graph->nodes[n];
    const nn_tensor **in;
    nn_input_role *roles;
    NN_NEW(s->arena, s->error, in, node->in.count);
    NN_NEW(s->arena, s->error, roles, node->in.count);
    NN_NEW(s->arena, s->error, s->out, node->out.count);
    for (size_t k = 0; k < node->in.count; k++) {
        NN_TRY(look_up(s, node->in.id[k], &in[k]));
        roles[k] = role_of(s, node->in.id[k]);
    }
    for (size_t k = 0; k < node->out.count; k++) {
        if (node->out.id[k] == NN_OMITTED)
            continue;
        NN_NEW(s->arena, s->error, s->out[k], 1);
        *s->out[k] = g->graph->values[node->out.id[k]].tensor;
        NN_TRY(bind_value(s, node->out.id[k], s->out[k]));
    }

    nn_params params = node->params;
    bool is_edited = s->edit && s->edit->node == node;
    if (is_edited && s->edit->edit)
        NN_TRY(s->edit->edit(s->edit->context, &params, in, s->out, s->error));
    if (node->op->kind == NN_CONTROLS)
        return run_control(s, node, in);

    nn_operation o = {node->op, &params, in, s->out, node->in.count, node->out.count};
    nn_method method = s->method;
    method.makes_weights = g->nodes[n].mode == NN_NODE_FOLDED;
    if (is_edited) {
        o.op = s->edit->op ? s->edit->op : o.op;
        method.rows = s->edit->rows;
    }
    NN_TRY(choose_goal(s, &o, &method));
    NN_TRY(cast_to_fixed_point(s, node, in, &method));
    return nn_evaluate(&o, roles, &method, &s->runner->options.workers,
                       is_edited ? s->edit->step : NULL, s->arena, s->error);
}

static nn_status run_nodes(isolation *s, size_t position, const nn_tensor *const *inputs,
                           nn_tensor *outputs)
{
    const nn_layer *layer = &s->frame->planned->graph->layers[position];
    const nn_planned_layer *planned = &s->frame->planned->layers[position];
    if (planned->refusal)
        return nn_fail(s->error, planned->refusal_status, "%s", planned->refusal);
    for (size_t k = 0; inputs && k < layer->in.count; k++)
        NN_TRY(bind_value(s, layer->in.id[k], inputs[k]));
    for (size_t n = 0; n < layer->node_count; n++)
        NN_TRY(run_node(s, layer->first_node + n));
    if (s->method.goal == NN_ACCUMULATORS && !s->has_sums)
        return nn_fail(s->error, NN_UNSUPPORTED, "it has no integer accumulators");

    for (size_t k = 0; k < layer->out.count; k++) {
        const nn_tensor *result;
        NN_TRY(look_up(s, layer->out.id[k], &result));
        outputs[k] = result ? *result : (nn_tensor){0};
    }
    return NN_OK;
}

nn_status nn_run_edited_layer(nn_runner *runner, size_t layer, const nn_tensor *const *inputs,
                              nn_tensor *outputs, const nn_method *method, const nn_node_edit *edit,
                              nn_arena *arena, nn_error *error)
{
    isolation s = {.runner = runner,
                   .frame = &runner->frames[runner->plan->entry],
                   .method = method ? *method : nn_plan_method(runner->plan, layer),
                   .edit = edit,
                   .arena = arena,
                   .error = error};
    if (run_nodes(&s, layer, inputs, outputs) != NN_OK)
        return nn_blame_layer(error, &s.frame->planned->graph->layers[layer]);
    return NN_OK;
}

nn_status nn_run_layer(nn_runner *runner, size_t layer, const nn_tensor *const *inputs,
                       nn_tensor *outputs, const nn_method *method, nn_arena *arena,
                       nn_error *error)
{
    return nn_run_edited_layer(runner, layer, inputs, outputs, method, NULL, arena, error);
}
