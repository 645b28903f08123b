/* Puts a built model in running order, and refuses one that has none. */
#include "interp/builder.h"
#include "interp/control_plan.h"

typedef struct {
    nn_model *model;
    nn_graph *graph;
    nn_arena *scratch;
    nn_error *error;
    bool *is_input;
} sorting;

static nn_status note_writer(const sorting *s, int id, size_t position, bool *written)
{
    nn_value *value = &s->graph->values[id];
    NN_REQUIRE(s, value->role == NN_ACTIVATION && !s->is_input[id],
               "it writes tensor %d, which is %s", value->index,
               s->is_input[id] ? "a graph input" : "a constant or a state");
    NN_REQUIRE(s, value->layer < 0 || (value->layer == (int)position && !(written && written[id])),
               "it writes tensor %d, which op %d writes too", value->index,
               s->graph->layers[value->layer].index);
    value->layer = (int)position;
    if (written)
        written[id] = true;
    return NN_OK;
}

/* `written` marks what nodes have written so far. */
static nn_status note_layer_writes(const sorting *s, size_t position, bool *written)
{
    const nn_layer *layer = &s->graph->layers[position];
    for (size_t list = 0; list <= layer->node_count; list++) {
        nn_ids out = nn_layer_operands(s->graph, layer, list, true);
        bool is_node = list < layer->node_count;
        for (size_t k = 0; k < out.count; k++) {
            if (out.id[k] == NN_OMITTED)
                continue;
            NN_TRY(note_writer(s, out.id[k], position, is_node ? written : NULL));
            if (!written[out.id[k]] && !layer->refusal)
                return nn_fail(s->error, NN_INVALID, "nothing computes its output %zu", k);
        }
    }
    return NN_OK;
}

static bool has_source(const sorting *s, int id)
{
    const nn_value *value = &s->graph->values[id];
    return value->role != NN_ACTIVATION || value->layer >= 0 || s->is_input[id];
}

static nn_status check_layer_reads(const sorting *s, size_t position, bool *ready)
{
    const nn_layer *layer = &s->graph->layers[position];
    for (size_t list = 0; list < layer->node_count; list++) {
        nn_ids in = nn_layer_operands(s->graph, layer, list, false),
               out = nn_layer_operands(s->graph, layer, list, true);
        for (size_t k = 0; k < in.count; k++) {
            if (in.id[k] == NN_OMITTED)
                continue;
            const nn_value *value = &s->graph->values[in.id[k]];
            NN_REQUIRE(s, has_source(s, in.id[k]),
                       "it reads tensor %d, which has no data and which no op writes",
                       value->index);
            NN_REQUIRE(s, value->layer != (int)position || ready[in.id[k]],
                       "the graph has a cycle: it reads its own output, tensor %d", value->index);
        }
        for (size_t k = 0; k < out.count; k++)
            if (out.id[k] != NN_OMITTED)
                ready[out.id[k]] = true;
    }
    return NN_OK;
}

static nn_status check_sources(sorting *s)
{
    nn_graph *g = s->graph;
    bool *written, *ready;
    NN_NEW(s->scratch, s->error, s->is_input, g->value_count);
    NN_NEW(s->scratch, s->error, written, g->value_count);
    NN_NEW(s->scratch, s->error, ready, g->value_count);
    for (size_t k = 0; k < g->inputs.count; k++) {
        NN_REQUIRE(s, g->values[g->inputs.id[k]].role != NN_CONSTANT,
                   "graph input %zu is a constant", k);
        s->is_input[g->inputs.id[k]] = true;
    }
    for (size_t i = 0; i < g->layer_count; i++)
        if (note_layer_writes(s, i, written) != NN_OK)
            return nn_blame_layer(s->error, &g->layers[i]);
    for (size_t i = 0; i < g->layer_count; i++)
        if (check_layer_reads(s, i, ready) != NN_OK)
            return nn_blame_layer(s->error, &g->layers[i]);
    for (size_t k = 0; k < g->outputs.count; k++)
        NN_REQUIRE(s, has_source(s, g->outputs.id[k]), "no op writes graph output %zu, tensor %d",
                   k, g->values[g->outputs.id[k]].index);
    return NN_OK;
}

typedef struct {
    enum { UNSEEN, WAITING, PLACED } state;
    size_t list, operand; /* how far the search for its writers has come */
} visit;

/* The next layer that this one waits for, or -1. */
static int next_writer(const nn_graph *g, int position, visit *visits)
{
    visit *v = &visits[position];
    for (; v->list <= g->layers[position].node_count; v->list++, v->operand = 0) {
        nn_ids in = nn_layer_operands(g, &g->layers[position], v->list, false);
        while (v->operand < in.count) {
            int id = in.id[v->operand++], writer = id == NN_OMITTED ? -1 : g->values[id].layer;
            if (writer >= 0 && writer != position && visits[writer].state != PLACED)
                return writer;
        }
    }
    return -1;
}

/* Depth first, so that an order that already works is kept, as variables need. */
static nn_status find_order(const sorting *s, int *order)
{
    const nn_graph *g = s->graph;
    visit *visits;
    int *stack;
    NN_NEW(s->scratch, s->error, visits, g->layer_count);
    NN_NEW(s->scratch, s->error, stack, g->layer_count);
    for (size_t root = 0, placed = 0; root < g->layer_count; root++) {
        size_t depth = 0;
        if (visits[root].state == UNSEEN)
            stack[depth++] = (int)root;
        while (depth > 0) {
            int top = stack[depth - 1];
            visits[top].state = WAITING;
            int writer = next_writer(g, top, visits);
            if (writer < 0) {
                visits[top].state = PLACED;
                order[placed++] = stack[--depth];
            } else if (visits[writer].state == WAITING) {
                nn_error_set(s->error, NN_INVALID, "the graph has a cycle through op %d",
                             g->layers[writer].index);
                return nn_blame_layer(s->error, &g->layers[top]);
            } else {
                stack[depth++] = writer;
            }
        }
    }
    return NN_OK;
}

static nn_status apply_order(const sorting *s, const int *order)
{
    nn_graph *g = s->graph;
    nn_layer *layers = nn_arena_copy(s->scratch, g->layers, g->layer_count, sizeof *layers);
    nn_node *nodes = nn_arena_copy(s->scratch, g->nodes, g->node_count, sizeof *nodes);
    int *position = nn_arena_alloc(s->scratch, g->layer_count, sizeof *position);
    if (!layers || !nodes || !position)
        return nn_out_of_memory(s->error);

    for (size_t i = 0, next_node = 0; i < g->layer_count; i++) {
        const nn_layer *layer = &layers[order[i]];
        position[order[i]] = (int)i;
        g->layers[i] = *layer;
        g->layers[i].first_node = next_node;
        for (size_t n = 0; n < layer->node_count; n++, next_node++) {
            g->nodes[next_node] = nodes[layer->first_node + n];
            g->nodes[next_node].layer = (int)i;
        }
    }
    for (size_t id = 0; id < g->value_count; id++)
        if (g->values[id].layer >= 0)
            g->values[id].layer = position[g->values[id].layer];
    return NN_OK;
}

static nn_status sort_graph(sorting *s)
{
    int *order;
    NN_NEW(s->scratch, s->error, order, s->graph->layer_count);
    NN_TRY(check_sources(s));
    NN_TRY(find_order(s, order));
    return apply_order(s, order);
}

/* heights[g] becomes 1 + the depth of the calls below graph g. It is -1 while g is being called. */
static nn_status measure_nesting(const sorting *s, size_t graph, int depth, int *heights)
{
    NN_REQUIRE(s, heights[graph] >= 0, "subgraph %zu calls itself", graph);
    if (depth + (heights[graph] > 0 ? heights[graph] - 1 : 0) > NN_MAX_NESTING)
        return nn_fail(s->error, NN_LIMIT, "subgraphs are nested past the limit of %d",
                       NN_MAX_NESTING);
    if (heights[graph] > 0)
        return NN_OK;

    const nn_graph *g = &s->model->graphs[graph];
    int height = 1;
    heights[graph] = -1;
    for (size_t n = 0; n < g->node_count; n++) {
        for (size_t k = 0; k < nn_callee_count(&g->nodes[n]); k++) {
            int callee = g->nodes[n].params.control.graphs[k];
            if (callee < 0 || (size_t)callee >= s->model->graph_count) {
                nn_error_set(s->error, NN_INVALID, "it calls subgraph %d, and the model has %zu",
                             callee, s->model->graph_count);
                return nn_blame_layer(s->error, &g->layers[g->nodes[n].layer]);
            }
            NN_TRY(measure_nesting(s, (size_t)callee, depth + 1, heights));
            height = heights[callee] >= height ? heights[callee] + 1 : height;
        }
    }
    heights[graph] = height;
    return NN_OK;
}

static nn_status order_model(sorting *s)
{
    int *heights;
    NN_NEW(s->scratch, s->error, heights, s->model->graph_count);
    for (size_t g = 0; g < s->model->graph_count; g++) {
        s->graph = &s->model->graphs[g];
        if (sort_graph(s) != NN_OK)
            return g > 0 ? nn_error_within(s->error, "subgraph %zu", g) : s->error->status;
    }
    for (size_t g = 0; g < s->model->graph_count; g++)
        NN_TRY(measure_nesting(s, g, 0, heights));
    return NN_OK;
}

nn_status nn_build_finish(nn_builder *b)
{
    nn_arena scratch = {.allocator = b->arena->allocator};
    nn_status status =
        order_model(&(sorting){.model = b->model, .scratch = &scratch, .error = b->error});
    nn_arena_free(&scratch);
    return status;
}
