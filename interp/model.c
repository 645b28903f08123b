#include "interp/model.h"

#include <string.h>

void nn_model_free(nn_model *model)
{
    if (model)
        nn_arena_free(&model->arena);
}

bool nn_ids_have(nn_ids ids, int id)
{
    for (size_t k = 0; k < ids.count; k++)
        if (ids.id[k] == id)
            return true;
    return false;
}

int nn_find_layer(const nn_graph *graph, int index)
{
    if (index >= 0 && (size_t)index < graph->layer_count && graph->layers[index].index == index)
        return index;
    for (size_t i = 0; i < graph->layer_count; i++)
        if (graph->layers[i].index == index)
            return (int)i;
    return -1;
}

int nn_find_value(const nn_graph *graph, int index)
{
    if (index < 0)
        return -1;
    if ((size_t)index < graph->value_count && graph->values[index].index == index)
        return index;
    for (size_t i = 0; i < graph->value_count; i++)
        if (graph->values[i].index == index)
            return (int)i;
    return -1;
}

int nn_find_value_named(const nn_graph *graph, const char *name)
{
    for (size_t i = 0; i < graph->value_count && name[0]; i++)
        if (graph->values[i].index >= 0 && strcmp(graph->values[i].name, name) == 0)
            return (int)i;
    return -1;
}

static bool writes_int64(const nn_graph *graph, nn_ids out)
{
    return out.count > 0 && out.id[0] != NN_OMITTED &&
           graph->values[out.id[0]].tensor.type == NN_I64;
}

static int importance(const nn_graph *graph, const nn_node *node)
{
    const nn_op *op = node->op;
    if (op->family == NN_FAMILY_ATTENTION)
        return 6;
    if (op->accumulator_at)
        return 5;
    /* It only works out a shape or an index for another node. */
    if (writes_int64(graph, node->out) && !writes_int64(graph, graph->layers[node->layer].out))
        return 0;
    /* In an ONNX group, these follow nodes that only bring their inputs to the output's scale. */
    if ((strcmp(op->name, "CONCATENATION") == 0 || strcmp(op->name, "MAX_POOL_2D") == 0) &&
        node->out.count == 1 && node->out.id[0] != NN_OMITTED &&
        nn_is_quantized(&graph->values[node->out.id[0]].tensor))
        return 3;
    if (op->kind == NN_MOVES)
        return strcmp(op->name, "TRANSPOSE") == 0 ? 0 : 1;
    bool converts = op->family == NN_FAMILY_QUANTIZE || op->family == NN_FAMILY_DEQUANTIZE ||
                    op->family == NN_FAMILY_REQUANTIZE || strcmp(op->name, "CAST") == 0;
    return converts ? 2 : 4;
}

const nn_node *nn_main_node(const nn_graph *graph, const nn_layer *layer)
{
    const nn_node *best = NULL;
    for (size_t n = 0; n < layer->node_count; n++) {
        const nn_node *node = &graph->nodes[layer->first_node + n];
        if (!best || importance(graph, node) > importance(graph, best))
            best = node;
    }
    return best;
}

const nn_tensor *nn_packed_weights(const nn_graph *graph, const nn_node *node)
{
    for (size_t k = 0; node && k < node->in.count; k++)
        if (node->in.id[k] != NN_OMITTED && graph->values[node->in.id[k]].tensor.type == NN_PACKED)
            return &graph->values[node->in.id[k]].tensor;
    return NULL;
}

nn_status nn_blame_layer(nn_error *error, const nn_layer *layer)
{
    error->layer = layer->index;
    return nn_error_within(error, "op %d (%.60s)", layer->index, layer->source_op);
}

static nn_status move_channels(const nn_value *value, const nn_tensor *from, bool to_last,
                               nn_tensor *to, nn_arena *arena, nn_error *error)
{
    int rank = from->shape.rank, order[NN_MAX_RANK] = {0};
    if (!value->channels_last || rank < 3) {
        *to = *from;
        return NN_OK;
    }
    for (int d = 1; d < rank; d++)
        order[d] = to_last ? (d == rank - 1 ? 1 : d + 1) : (d == 1 ? rank - 1 : d - 1);
    return nn_tensor_permute(from, order, to, arena, error);
}

nn_status nn_to_file_layout(const nn_value *value, const nn_tensor *stored, nn_tensor *shown,
                            nn_arena *arena, nn_error *error)
{
    return move_channels(value, stored, false, shown, arena, error);
}

nn_status nn_from_file_layout(const nn_value *value, const nn_tensor *shown, nn_tensor *stored,
                              nn_arena *arena, nn_error *error)
{
    return move_channels(value, shown, true, stored, arena, error);
}
