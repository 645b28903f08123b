#include "interp/cut.h"

#include <string.h>

typedef struct {
    const nn_graph *graph;
    nn_cut *cut;
    bool *constant, *listed; /* by value */
    nn_arena *arena;
    nn_error *error;
} cutter;

static bool makes_constants(const nn_graph *graph, const nn_layer *layer, const bool *constant)
{
    for (size_t n = 0; n < layer->node_count; n++) {
        const nn_op *op = graph->nodes[layer->first_node + n].op;
        if (op->kind == NN_SAMPLES || op->kind == NN_CONTROLS || !nn_may_fold(op))
            return false;
    }
    for (size_t k = 0; k < layer->in.count; k++)
        if (layer->in.id[k] != NN_OMITTED && !constant[layer->in.id[k]])
            return false;
    return layer->in.count > 0;
}

nn_status nn_find_constants(const nn_graph *graph, nn_arena *arena, bool **constant,
                            nn_error *error)
{
    NN_NEW(arena, error, *constant, graph->value_count);
    for (size_t v = 0; v < graph->value_count; v++)
        (*constant)[v] = graph->values[v].role == NN_CONSTANT;
    for (size_t l = 0; l < graph->layer_count; l++) {
        const nn_layer *layer = &graph->layers[l];
        bool made = makes_constants(graph, layer, *constant);
        for (size_t k = 0; made && k < layer->out.count; k++)
            if (layer->out.id[k] != NN_OMITTED)
                (*constant)[layer->out.id[k]] = true;
    }
    return NN_OK;
}

static nn_status start(cutter *c)
{
    *c->cut = (nn_cut){0};
    NN_NEW(c->arena, c->error, c->cut->layers, c->graph->layer_count);
    NN_NEW(c->arena, c->error, c->listed, c->graph->value_count);
    return nn_find_constants(c->graph, c->arena, &c->constant, c->error);
}

/* Whether a value can cross a model's edge as a tensor that depends on the inputs. */
static bool is_activation(const cutter *c, int id)
{
    return id != NN_OMITTED && !c->constant[id] && c->graph->values[id].role == NN_ACTIVATION &&
           c->graph->values[id].tensor.type != NN_RESOURCE;
}

static nn_status list_once(cutter *c, nn_ids *list, int id)
{
    if (!c->listed[id])
        NN_APPEND(c->arena, c->error, list->id, list->count, id);
    c->listed[id] = true;
    return NN_OK;
}

static bool has_activations(const cutter *c, nn_ids ids)
{
    for (size_t k = 0; k < ids.count; k++)
        if (is_activation(c, ids.id[k]))
            return true;
    return false;
}

static nn_status expose_layer(cutter *c, size_t position)
{
    nn_ids out = c->graph->layers[position].out;
    for (size_t k = 0; k < out.count; k++)
        if (is_activation(c, out.id[k]))
            NN_TRY(list_once(c, &c->cut->outputs, out.id[k]));
    return NN_OK;
}

/* Keeps the layers that the kept ones read from, stopping at activations if `within_cut`. */
static void keep_sources(cutter *c, bool within_cut)
{
    for (size_t l = c->graph->layer_count; l-- > 0;) {
        nn_ids in = c->graph->layers[l].in;
        for (size_t k = 0; c->cut->layers[l] && k < in.count; k++) {
            int id = in.id[k];
            if (id != NN_OMITTED && c->graph->values[id].layer >= 0 &&
                !(within_cut && is_activation(c, id)))
                c->cut->layers[c->graph->values[id].layer] = true;
        }
    }
}

static nn_status end_at(cutter *c, const bool *chosen, size_t until)
{
    const nn_layer *layers = c->graph->layers;
    NN_REQUIRE(c, has_activations(c, layers[until].out),
               "op %d (%s) gives nothing that depends on the inputs, so the model cannot end there",
               layers[until].index, layers[until].source_op);
    for (size_t l = 0; l < c->graph->layer_count; l++) {
        bool wanted = l == until || (chosen && chosen[l] && has_activations(c, layers[l].out));
        NN_REQUIRE(c, !wanted || l <= until, "op %d comes after op %d, where the model ends",
                   layers[l].index, layers[until].index);
        /* A layer without outputs is there for its effect on variables. */
        c->cut->layers[l] = wanted || (l < until && layers[l].out.count == 0);
    }
    keep_sources(c, false);
    return expose_layer(c, until);
}

static nn_status keep_whole(cutter *c)
{
    for (size_t l = 0; l < c->graph->layer_count; l++)
        c->cut->layers[l] = true;
    for (size_t k = 0; k < c->graph->outputs.count; k++)
        NN_TRY(list_once(c, &c->cut->outputs, c->graph->outputs.id[k]));
    return NN_OK;
}

static nn_status require_activations(const cutter *c, const bool *chosen)
{
    for (size_t l = 0; l < c->graph->layer_count; l++)
        if (chosen[l] && has_activations(c, c->graph->layers[l].out))
            return NN_OK;
    return nn_fail(c->error, NN_INVALID,
                   "the chosen ops give nothing that depends on the inputs; `nnref info` lists "
                   "the layers");
}

/* Runtimes fold ONNX's arithmetic on shapes away, and an NPU's compiler fails if they cannot. */
static void treat_shapes_as_constants(cutter *c)
{
    for (size_t l = 0; l < c->graph->layer_count; l++) {
        const nn_layer *layer = &c->graph->layers[l];
        bool is_shape = layer->source_op && strcmp(layer->source_op, "Shape") == 0;
        bool made = is_shape || makes_constants(c->graph, layer, c->constant);
        for (size_t k = 0; made && k < layer->out.count; k++)
            if (layer->out.id[k] != NN_OMITTED)
                c->constant[layer->out.id[k]] = true;
    }
}

nn_status nn_cut_to_expose(const nn_graph *graph, const bool *chosen, int until, nn_arena *arena,
                           nn_cut *cut, nn_error *error)
{
    cutter c = {graph, cut, .arena = arena, .error = error};
    NN_TRY(start(&c));
    if (chosen)
        NN_TRY(require_activations(&c, chosen));
    else if (until < 0)
        treat_shapes_as_constants(&c);
    cut->inputs = graph->inputs;
    NN_TRY(until >= 0 ? end_at(&c, chosen, (size_t)until) : keep_whole(&c));
    for (size_t l = 0; l < graph->layer_count; l++)
        if (chosen ? chosen[l] : until < 0)
            NN_TRY(expose_layer(&c, l));
    return NN_OK;
}

static nn_status list_inputs(cutter *c)
{
    for (size_t l = 0; l < c->graph->layer_count; l++) {
        nn_ids in = c->graph->layers[l].in;
        for (size_t k = 0; c->cut->layers[l] && k < in.count; k++) {
            if (!is_activation(c, in.id[k]))
                continue;
            int writer = c->graph->values[in.id[k]].layer;
            if (writer < 0 || !c->cut->layers[writer])
                NN_TRY(list_once(c, &c->cut->inputs, in.id[k]));
        }
    }
    return NN_OK;
}

static void mark(bool *flags, nn_ids ids)
{
    for (size_t k = 0; k < ids.count; k++)
        if (ids.id[k] != NN_OMITTED)
            flags[ids.id[k]] = true;
}

/* Every result but those that only the cut itself reads. */
static nn_status list_outputs(cutter *c)
{
    bool *inside, *outside;
    NN_NEW(c->arena, c->error, inside, c->graph->value_count);
    NN_NEW(c->arena, c->error, outside, c->graph->value_count);
    mark(outside, c->graph->outputs);
    for (size_t l = 0; l < c->graph->layer_count; l++)
        mark(c->cut->layers[l] ? inside : outside, c->graph->layers[l].in);

    for (size_t l = 0; l < c->graph->layer_count; l++) {
        nn_ids out = c->graph->layers[l].out;
        for (size_t k = 0; c->cut->layers[l] && k < out.count; k++)
            if (is_activation(c, out.id[k]) && (outside[out.id[k]] || !inside[out.id[k]]))
                NN_TRY(list_once(c, &c->cut->outputs, out.id[k]));
    }
    return NN_OK;
}

nn_status nn_cut_to_extract(const nn_graph *graph, const bool *chosen, nn_arena *arena, nn_cut *cut,
                            nn_error *error)
{
    cutter c = {graph, cut, .arena = arena, .error = error};
    NN_TRY(start(&c));
    NN_TRY(require_activations(&c, chosen));
    cut->standalone = true;
    /* A layer that makes weights stays only if they are used, or it would give away another's. */
    for (size_t l = 0; l < graph->layer_count; l++) {
        nn_ids out = graph->layers[l].out;
        cut->layers[l] = chosen[l] && (out.count == 0 || has_activations(&c, out));
    }
    keep_sources(&c, true);
    NN_TRY(list_inputs(&c));
    return list_outputs(&c);
}
