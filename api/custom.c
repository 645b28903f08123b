/* The host's own operations, for operators that nnref lacks. */
#include "api/api.h"

#include <string.h>

typedef struct {
    nn_host_op host;
    nn_op op;
    nnref_custom_op custom;
    nnref_layer layer;
} custom_layer;

static nn_status prepare_custom(const nn_host_op *host, nnref_tensor *operands, nn_error *error)
{
    const custom_layer *l = (const custom_layer *)host;
    nnref_error theirs = {0};
    if (!l->custom.prepare)
        return NN_OK;
    nnref_status status = l->custom.prepare(l->custom.context, &l->layer, operands,
                                            operands + host->in.count, &theirs);
    return nn_public_callback_result(status, &theirs, "the custom operation", error);
}

static nn_status run_custom(const nn_host_op *host, const nn_call *c, const nnref_tensor *operands)
{
    const custom_layer *l = (const custom_layer *)host;
    nnref_error theirs = {0};
    nnref_status status =
        l->custom.run(l->custom.context, &l->layer, operands, operands + host->in.count, &theirs);
    return nn_public_callback_result(status, &theirs, "the custom operation", c->error);
}

static const nnref_custom_op *custom_op_for(const nn_layer *layer, const nnref_options *options)
{
    for (size_t i = 0; layer->refusal && i < options->custom_op_count; i++)
        if (strcmp(options->custom_ops[i].type, layer->source_op) == 0)
            return &options->custom_ops[i];
    return NULL;
}

static nn_status new_custom_node(nn_model *model, nn_graph *graph, size_t position,
                                 const nnref_custom_op *custom, nn_node *node, nn_error *error)
{
    nn_layer *layer = &graph->layers[position];
    custom_layer *l;
    NN_NEW(&model->arena, error, l, 1);
    l->host = (nn_host_op){graph, layer->in, layer->out, prepare_custom, run_custom};
    l->op = nn_public_host_op(layer->source_op, &l->host);
    l->custom = *custom;
    *node = (nn_node){&l->op, .in = layer->in, .out = layer->out, .layer = (int)position};
    layer->refusal = NULL;
    layer->node_count = 1;
    return nn_public_show_layer(graph, position, &l->layer, &model->arena, error);
}

static nn_status add_custom_nodes(nn_model *model, nn_graph *graph, const nnref_options *options,
                                  nn_error *error)
{
    nn_node *nodes;
    size_t count = 0;
    NN_NEW(&model->arena, error, nodes, graph->node_count + graph->layer_count);
    for (size_t i = 0; i < graph->layer_count; i++) {
        nn_layer *layer = &graph->layers[i];
        const nnref_custom_op *custom = custom_op_for(layer, options);
        if (custom)
            NN_TRY(new_custom_node(model, graph, i, custom, &nodes[count], error));
        for (size_t n = 0; !custom && n < layer->node_count; n++)
            nodes[count + n] = graph->nodes[layer->first_node + n];
        layer->first_node = count;
        count += layer->node_count;
    }
    graph->nodes = nodes;
    graph->node_count = count;
    return NN_OK;
}

nn_status nn_public_add_custom_ops(nn_model *model, const nnref_options *options, nn_error *error)
{
    for (size_t i = 0; i < options->custom_op_count; i++)
        NN_CHECK(error,
                 options->custom_ops && options->custom_ops[i].type && options->custom_ops[i].run,
                 "custom operation %zu needs a type and `run`", i);
    for (size_t g = 0; g < model->graph_count && options->custom_op_count > 0; g++)
        NN_TRY(add_custom_nodes(model, &model->graphs[g], options, error));
    return NN_OK;
}
