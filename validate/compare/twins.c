/* How one model's tensors take the place of the other's. */
#include "validate/compare/pairing.h"

#include "kernels/registry.h"

#include <string.h>

bool nn_converts(const nn_graph *graph, const nn_node *node)
{
    if (node && node->op == &nn_op_cast && node->out.id[0] != NN_OMITTED)
        return nn_is_float(&graph->values[node->in.id[0]].tensor) &&
               nn_is_float(&graph->values[node->out.id[0]].tensor);
    return node && (node->op == &nn_op_quantize || node->op == &nn_op_dequantize ||
                    node->op == &nn_op_copy);
}

static int weight_of(const nn_graph *graph, const nn_node *node)
{
    if (nn_converts(graph, node))
        return 0;
    return node->op == &nn_op_transpose ? 1
           : node->op->kind == NN_MOVES ? 2
           : node->op->accumulator_at   ? 4
                                        : 3;
}

const nn_node *nn_working_node(const nn_graph *graph, const nn_layer *layer)
{
    const nn_node *best = NULL;
    for (size_t n = 0; n < layer->node_count; n++) {
        const nn_node *node = &graph->nodes[layer->first_node + n];
        best = !best || weight_of(graph, node) > weight_of(graph, best) ? node : best;
    }
    return best;
}

bool nn_alike_shapes(const nn_shape *a, const nn_shape *b)
{
    for (int i = 0, k = 0;; i++, k++) {
        while (i < a->rank && a->dim[i] == 1)
            i++;
        while (k < b->rank && b->dim[k] == 1)
            k++;
        if (i >= a->rank || k >= b->rank)
            return i >= a->rank && k >= b->rank;
        if (a->dim[i] != b->dim[k])
            return false;
    }
}

static int input_named(const nn_graph *graph, const char *name)
{
    int found = -1;
    for (size_t k = 0; name[0] && k < graph->inputs.count; k++)
        if (strcmp(graph->values[graph->inputs.id[k]].name, name) == 0)
            found = found == -1 ? graph->inputs.id[k] : -2;
    return found;
}

int nn_twin_input(const nn_graph *floating, const nn_graph *quantized, size_t k)
{
    for (size_t i = 0; i < quantized->inputs.count; i++)
        if (input_named(floating, quantized->values[quantized->inputs.id[i]].name) < 0)
            return k < floating->inputs.count ? floating->inputs.id[k] : -1;
    return input_named(floating, quantized->values[quantized->inputs.id[k]].name);
}

/* An NHWC file and an NCHW one that is stored channels-last agree as they are. Two NCHW files of
 * which only one is stored that way agree in their files' layout. */
nn_status nn_in_layout_of(const nn_value *from, const nn_value *to, const nn_tensor *tensor,
                          nn_tensor *result, nn_arena *arena, nn_error *error)
{
    nn_tensor shown;
    *result = *tensor;
    if (from->channels_last == to->channels_last || tensor->shape.rank < 3 ||
        tensor->shape.rank != to->tensor.shape.rank)
        return NN_OK;
    size_t channels = from->channels_last ? nn_last_dim(&from->tensor) : nn_last_dim(&to->tensor);
    const nn_shape *plain = from->channels_last ? &to->tensor.shape : &from->tensor.shape;
    if (plain->rank < 3 || plain->dim[1] != channels)
        return NN_OK;
    NN_TRY(nn_to_file_layout(from, tensor, &shown, arena, error));
    return nn_from_file_layout(to, &shown, result, arena, error);
}

typedef struct {
    nn_plan_pair plans;
    const nn_graph *floating, *quantized;
    const int *twin;
    int *first_twin; /* by float value: the earliest quantized value that stands for it */
    bool *is_needed; /* by float value */
    nn_arena *arena;
    nn_error *error;
} tracer;

/* What stands for float value `id` as the pair's layer sees it, or -1. */
static int feed_for(const tracer *t, const nn_pair *pair, int id)
{
    nn_ids in = t->quantized->layers[pair->layer].in;
    for (size_t k = 0; k < in.count; k++)
        if (in.id[k] != NN_OMITTED && t->twin[in.id[k]] == id)
            return in.id[k];
    return t->first_twin[id] == pair->output.quantized ? -1 : t->first_twin[id];
}

static nn_status need(tracer *t, nn_pair *pair, int id)
{
    int feed = feed_for(t, pair, id);
    if (feed >= 0)
        NN_APPEND(t->arena, t->error, pair->feeds, pair->feed_count, ((nn_twins){id, feed}));
    else
        t->is_needed[id] = true;
    return NN_OK;
}

/* Goes back from the float output until every path has met a value that has a twin. */
static nn_status trace_pair(tracer *t, nn_pair *pair)
{
    memset(t->is_needed, 0, t->floating->value_count * sizeof *t->is_needed);
    NN_TRY(need(t, pair, pair->output.floating));
    for (size_t i = t->floating->layer_count; i-- > 0;) {
        const nn_layer *layer = &t->floating->layers[i];
        bool is_step = false;
        for (size_t k = 0; k < layer->out.count; k++)
            is_step |= layer->out.id[k] != NN_OMITTED && t->is_needed[layer->out.id[k]];
        if (!is_step)
            continue;
        NN_APPEND(t->arena, t->error, pair->steps, pair->step_count, i);
        for (size_t k = 0; k < layer->in.count; k++)
            if (nn_varies(t->plans.floating, layer->in.id[k]))
                NN_TRY(need(t, pair, layer->in.id[k]));
    }
    for (size_t i = 0, k = pair->step_count; i + 1 < k; i++) {
        size_t step = pair->steps[--k];
        pair->steps[k] = pair->steps[i];
        pair->steps[i] = step;
    }
    return NN_OK;
}

/* A class or an index has no noise to measure, so the values that it was chosen from serve. */
static int probe_for(const tracer *t, int id)
{
    while (id >= 0 && !nn_is_float(&t->floating->values[id].tensor)) {
        int writer = t->floating->values[id].layer;
        nn_ids in = writer >= 0 ? t->floating->layers[writer].in : (nn_ids){0};
        id = -1;
        for (size_t k = in.count; k-- > 0;)
            id = nn_varies(t->plans.floating, in.id[k]) ? in.id[k] : id;
    }
    return id;
}

nn_status nn_trace_pairs(nn_plan_pair plans, const int *twin, nn_pairing *pairing, nn_arena *arena,
                         nn_error *error)
{
    tracer t = {plans,
                nn_plan_graph(plans.floating),
                nn_plan_graph(plans.quantized),
                twin,
                .arena = arena,
                .error = error};
    NN_NEW(arena, error, t.first_twin, t.floating->value_count);
    NN_NEW(arena, error, t.is_needed, t.floating->value_count);
    for (size_t id = 0; id < t.floating->value_count; id++)
        t.first_twin[id] = -1;
    for (size_t k = 0; k < pairing->input_count; k++)
        t.first_twin[pairing->inputs[k].floating] = pairing->inputs[k].quantized;
    for (size_t i = 0; i < pairing->pair_count; i++) {
        nn_pair *pair = &pairing->pairs[i];
        if (pair->paired_by == NN_UNPAIRED)
            continue;
        NN_TRY(trace_pair(&t, pair));
        nn_ids out = t.quantized->layers[pair->layer].out;
        for (size_t k = 0; k < out.count; k++)
            if (out.id[k] != NN_OMITTED && twin[out.id[k]] >= 0 &&
                t.first_twin[twin[out.id[k]]] < 0)
                t.first_twin[twin[out.id[k]]] = out.id[k];
    }
    for (size_t k = 0; k < t.floating->outputs.count; k++) {
        int probe = probe_for(&t, t.floating->outputs.id[k]);
        if (probe >= 0)
            NN_APPEND(arena, error, pairing->probes.id, pairing->probes.count, probe);
    }
    return NN_OK;
}
