#include "interp/builder.h"

#include <limits.h>
#include <string.h>

static nn_graph *open_graph(const nn_builder *b)
{
    return &b->model->graphs[b->graph];
}

nn_status nn_build_start(nn_builder *b, nn_source source, const nn_allocator *allocator,
                         nn_error *error)
{
    nn_arena arena = {.allocator = allocator ? *allocator : (nn_allocator){0}};
    *b = (nn_builder){.error = error};
    NN_NEW(&arena, error, b->model, 1);
    *b->model = (nn_model){.arena = arena, .source = source, .default_profile = "litert"};
    b->arena = &b->model->arena;
    return nn_build_graph(b, &b->graph);
}

nn_status nn_build_graph(nn_builder *b, size_t *graph)
{
    *graph = b->model->graph_count;
    NN_APPEND(b->arena, b->error, b->model->graphs, b->model->graph_count, (nn_graph){.name = ""});
    return NN_OK;
}

nn_value nn_new_value(nn_tensor tensor)
{
    return (nn_value){.tensor = tensor, .name = "", .index = -1, .next_state_of = -1, .layer = -1};
}

nn_status nn_build_value(nn_builder *b, nn_value value, int *id)
{
    nn_graph *g = open_graph(b);
    NN_REQUIRE(b, g->value_count < INT_MAX, "the graph has too many tensors");
    if (!nn_shape_fits(&value.tensor.shape))
        return nn_fail(b->error, NN_LIMIT, "the shape %s is past any memory limit",
                       nn_shape_text(&value.tensor.shape).text);
    NN_APPEND(b->arena, b->error, g->values, g->value_count, value);
    *id = (int)g->value_count - 1;
    return NN_OK;
}

nn_value *nn_built_value(const nn_builder *b, int id)
{
    return &open_graph(b)->values[id];
}

static bool is_value(const nn_builder *b, int id)
{
    return id >= 0 && (size_t)id < open_graph(b)->value_count;
}

nn_status nn_build_like(nn_builder *b, int other, int *id)
{
    NN_REQUIRE(b, is_value(b, other), "an operand is missing");
    const nn_tensor *t = &nn_built_value(b, other)->tensor;
    return nn_build_value(b, nn_new_value((nn_tensor){.type = t->type, .quant = t->quant}), id);
}

nn_status nn_build_constant(nn_builder *b, nn_tensor tensor, int *id)
{
    NN_TRY(nn_tensor_copy(&tensor, &tensor, b->arena, b->error));
    nn_value value = nn_new_value(tensor);
    value.role = NN_CONSTANT;
    return nn_build_value(b, value, id);
}

nn_status nn_build_ints(nn_builder *b, const int32_t *values, size_t count, int *id)
{
    return nn_build_constant(b, (nn_tensor){NN_I32, NN_SHAPE(count), .data = (void *)values}, id);
}

nn_status nn_build_next_state(nn_builder *b, int state, int *id)
{
    NN_REQUIRE(b, is_value(b, state) && nn_built_value(b, state)->role == NN_STATE,
               "its state is not a variable tensor");
    NN_TRY(nn_build_like(b, state, id));
    nn_built_value(b, *id)->next_state_of = state;
    return NN_OK;
}

/* Replaces a list by a checked copy. */
static nn_status keep_ids(nn_builder *b, nn_ids *ids, bool may_omit)
{
    for (size_t k = 0; k < ids->count; k++)
        NN_REQUIRE(b, is_value(b, ids->id[k]) || (may_omit && ids->id[k] == NN_OMITTED),
                   "it names tensor %d, and the graph has %zu", ids->id[k],
                   open_graph(b)->value_count);
    ids->id = nn_arena_copy(b->arena, ids->id, ids->count, sizeof *ids->id);
    return ids->id ? NN_OK : nn_out_of_memory(b->error);
}

nn_status nn_build_layer(nn_builder *b, nn_layer layer)
{
    nn_graph *g = open_graph(b);
    NN_REQUIRE(b, g->layer_count < INT_MAX, "the graph has too many layers");
    if (keep_ids(b, &layer.in, true) != NN_OK || keep_ids(b, &layer.out, true) != NN_OK)
        return nn_blame_layer(b->error, &layer);
    if (!layer.name)
        layer.name =
            layer.out.count > 0 && layer.out.id[0] >= 0 ? g->values[layer.out.id[0]].name : "";
    layer.first_node = g->node_count;
    layer.node_count = 0;
    NN_APPEND(b->arena, b->error, g->layers, g->layer_count, layer);
    return NN_OK;
}

nn_status nn_build_node(nn_builder *b, const nn_op *op, const nn_params *params, nn_ids in,
                        nn_ids out)
{
    nn_graph *g = open_graph(b);
    NN_REQUIRE(b, g->layer_count > 0, "a node comes before any layer");
    nn_node node = {.op = op, .in = in, .out = out, .layer = (int)g->layer_count - 1};
    if (params)
        node.params = *params;
    NN_TRY(keep_ids(b, &node.in, true));
    NN_TRY(keep_ids(b, &node.out, true));
    NN_APPEND(b->arena, b->error, g->nodes, g->node_count, node);
    g->layers[node.layer].node_count++;
    return NN_OK;
}

nn_status nn_build_refusal(nn_builder *b)
{
    nn_graph *g = open_graph(b);
    nn_layer *layer = &g->layers[g->layer_count - 1];
    layer->refusal_status = b->error->status;
    layer->refusal = nn_arena_text(b->arena, b->error->message, strlen(b->error->message));
    layer->node_count = 0;
    g->node_count = layer->first_node;
    return layer->refusal ? NN_OK : nn_out_of_memory(b->error);
}

nn_status nn_build_ports(nn_builder *b, nn_ids inputs, nn_ids outputs)
{
    if (keep_ids(b, &inputs, false) != NN_OK)
        return nn_error_within(b->error, "the list of inputs");
    if (keep_ids(b, &outputs, false) != NN_OK)
        return nn_error_within(b->error, "the list of outputs");
    open_graph(b)->inputs = inputs;
    open_graph(b)->outputs = outputs;
    return NN_OK;
}
