#include "interp/partition.h"

#include "interp/planned.h"

#include <stdlib.h>

/* Such layers affect each other in ways that the graph's edges do not show. */
static bool has_hidden_order(const nn_graph *graph, const nn_layer *layer)
{
    for (size_t n = 0; n < layer->node_count; n++)
        if (graph->nodes[layer->first_node + n].op->kind == NN_CONTROLS)
            return true;
    for (size_t k = 0; k < layer->in.count; k++)
        if (layer->in.id[k] != NN_OMITTED && graph->values[layer->in.id[k]].role == NN_STATE)
            return true;
    return false;
}

bool nn_can_delegate(const nn_plan *plan, size_t layer)
{
    const nn_graph *graph = nn_plan_graph(plan);
    const nn_layer *l = &graph->layers[layer];
    for (size_t k = 0; k < l->out.count; k++)
        if (l->out.id[k] != NN_OMITTED &&
            (nn_plan_is_constant(plan, l->out.id[k]) || !nn_plan_knows_shape(plan, l->out.id[k])))
            return false;
    bool reads_activation = false;
    for (size_t k = 0; k < l->in.count; k++) {
        if (l->in.id[k] == NN_OMITTED)
            continue;
        if (!nn_plan_knows_shape(plan, l->in.id[k]))
            return false;
        reads_activation |= !nn_plan_is_constant(plan, l->in.id[k]);
    }
    return reads_activation && l->out.count > 0 && !has_hidden_order(graph, l);
}

/* nnref runs the even waves and the accelerator the odd ones. */
typedef struct {
    size_t wave, position;
} ranked_layer;

static int by_wave(const void *left, const void *right)
{
    const ranked_layer *a = left, *b = right;
    if (a->wave != b->wave)
        return a->wave > b->wave ? 1 : -1;
    return (a->position > b->position) - (a->position < b->position);
}

/* Each layer joins the first wave of its side that has everything it reads. */
static void find_waves(const nn_graph *graph, const bool *taken, ranked_layer *ranks)
{
    size_t last_ordered_wave = 0;
    for (size_t i = 0; i < graph->layer_count; i++) {
        const nn_layer *layer = &graph->layers[i];
        bool is_ordered = has_hidden_order(graph, layer);
        size_t wave = is_ordered ? last_ordered_wave : 0;
        for (size_t list = 0; list <= layer->node_count; list++) {
            nn_ids in = nn_layer_operands(graph, layer, list, false);
            for (size_t k = 0; k < in.count; k++) {
                int writer = in.id[k] == NN_OMITTED ? -1 : graph->values[in.id[k]].layer;
                if (writer >= 0 && ranks[writer].wave > wave)
                    wave = ranks[writer].wave;
            }
        }
        ranks[i] = (ranked_layer){wave + (wave % 2 != taken[i]), i};
        last_ordered_wave = is_ordered ? ranks[i].wave : last_ordered_wave;
    }
    qsort(ranks, graph->layer_count, sizeof *ranks, by_wave);
}

typedef struct {
    const nn_plan *plan;
    const nn_graph *graph;
    nn_stage *stages;
    size_t *stage_of;    /* by layer */
    size_t *last_reader; /* by value: 1 + the latest stage that has noted it as an input */
    nn_arena *arena;
    nn_error *error;
} border_search;

/* Notes that stage `reader`, or the host behind the last stage, reads these values. */
static nn_status note_reads(border_search *s, size_t reader, bool is_taken, nn_ids ids)
{
    for (size_t k = 0; k < ids.count; k++) {
        int id = ids.id[k];
        if (id == NN_OMITTED || nn_plan_is_constant(s->plan, id) ||
            s->last_reader[id] == reader + 1)
            continue;
        int writer = s->graph->values[id].layer;
        if (writer >= 0 && s->stage_of[writer] == reader)
            continue;
        nn_stage *source = writer >= 0 ? &s->stages[s->stage_of[writer]] : NULL;
        if (source && source->is_taken && s->last_reader[id] == 0)
            NN_APPEND(s->arena, s->error, source->out.id, source->out.count, id);
        if (is_taken)
            NN_APPEND(s->arena, s->error, s->stages[reader].in.id, s->stages[reader].in.count, id);
        s->last_reader[id] = reader + 1;
    }
    return NN_OK;
}

static nn_status find_borders(border_search *s, size_t count)
{
    NN_NEW(s->arena, s->error, s->last_reader, s->graph->value_count);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < s->stages[i].layer_count; k++) {
            const nn_layer *layer = &s->graph->layers[s->stages[i].positions[k]];
            for (size_t list = 0; list <= layer->node_count; list++)
                NN_TRY(note_reads(s, i, s->stages[i].is_taken,
                                  nn_layer_operands(s->graph, layer, list, false)));
        }
    }
    return note_reads(s, count, false, s->graph->outputs);
}

nn_status nn_partition(const nn_plan *plan, const bool *taken, size_t most_layers,
                       nn_stage **stages, size_t *count, nn_arena *arena, nn_error *error)
{
    border_search s = {plan, nn_plan_graph(plan), .arena = arena, .error = error};
    size_t layers = s.graph->layer_count, *positions;
    ranked_layer *ranks;
    NN_NEW(arena, error, ranks, layers);
    NN_NEW(arena, error, positions, layers);
    NN_NEW(arena, error, s.stage_of, layers);
    NN_NEW(arena, error, s.stages, layers);
    find_waves(s.graph, taken, ranks);

    *count = 0;
    for (size_t i = 0; i < layers; i++) {
        positions[i] = ranks[i].position;
        bool joins = i > 0 && taken[positions[i]] && ranks[i].wave == ranks[i - 1].wave &&
                     s.stages[*count - 1].layer_count != most_layers;
        if (!joins)
            s.stages[(*count)++] = (nn_stage){taken[positions[i]], &positions[i]};
        s.stages[*count - 1].layer_count++;
        s.stage_of[positions[i]] = *count - 1;
    }
    *stages = s.stages;
    return find_borders(&s, *count);
}

/* A taken stage whose results nothing reads gets no node. */
static void append_stage(nn_graph *to, const nn_graph *from, const nn_stage *stage, const nn_op *op)
{
    const nn_layer *first = &from->layers[stage->positions[0]];
    int position = (int)to->layer_count++;
    nn_layer *layer = &to->layers[position];
    *layer = *first;
    if (stage->is_taken)
        *layer = (nn_layer){first->name,     op->name,          first->index,
                            .in = stage->in, .out = stage->out, .node_count = stage->out.count > 0};
    layer->first_node = to->node_count;
    for (size_t n = 0; n < layer->node_count; n++) {
        nn_node *node = &to->nodes[to->node_count++];
        *node = stage->is_taken ? (nn_node){op, .in = stage->in, .out = stage->out}
                                : from->nodes[first->first_node + n];
        node->layer = position;
    }
    for (size_t list = 0; list <= layer->node_count; list++) {
        nn_ids out = nn_layer_operands(to, layer, list, true);
        for (size_t k = 0; k < out.count; k++)
            if (out.id[k] != NN_OMITTED)
                to->values[out.id[k]].layer = position;
    }
}

nn_status nn_collapse_stages(const nn_plan *plan, const nn_stage *stages, size_t count,
                             const nn_op *ops, nn_graph *graph, nn_arena *arena, nn_error *error)
{
    const nn_graph *whole = nn_plan_graph(plan);
    *graph = (nn_graph){whole->name, .value_count = whole->value_count, .inputs = whole->inputs,
                        .outputs = whole->outputs};
    NN_NEW(arena, error, graph->values, whole->value_count);
    NN_NEW(arena, error, graph->layers, count);
    NN_NEW(arena, error, graph->nodes, whole->node_count + count);
    for (size_t id = 0; id < whole->value_count; id++) {
        graph->values[id] = whole->values[id];
        graph->values[id].layer = -1;
    }
    for (size_t i = 0; i < count; i++)
        append_stage(graph, whole, &stages[i], &ops[i]);
    return NN_OK;
}
