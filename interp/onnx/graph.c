/* Lowers one graph, the model's own or a body of If, Loop or Scan. */
#include "interp/onnx/scales.h"

#include <string.h>

static bool is_constant_node(const nn_onnx_node *node)
{
    return node && !node->domain[0] && strcmp(node->op_type, "Constant") == 0 &&
           node->attribute_count == 1 && node->in.count == 0 && node->out.count == 1 &&
           node->attributes[0].kind != 0;
}

/* A Constant node is a value, and no layer. */
static nn_status build_constant(nn_onnx_reader *r, nn_onnx_tensor *t)
{
    int id;
    if (t->origin == NN_ONNX_INITIALIZER) {
        NN_TRY(nn_onnx_build_data(r, t->initializer, &id));
    } else if (is_constant_node(t->writer)) {
        nn_onnx_op o = {.reader = r, .builder = r->builder, .node = t->writer, .error = r->error};
        id = nn_onnx_attribute_value(&o, t->writer->attributes[0].name);
        NN_TRY(o.status);
        t->writer->is_absorbed = true;
    } else {
        return NN_OK;
    }
    return nn_onnx_name_value(r, t, id);
}

nn_status nn_onnx_lower_graph(nn_onnx_reader *r, nn_onnx_graph *graph)
{
    for (size_t i = 0; i < graph->tensors.count; i++)
        if (build_constant(r, graph->tensors.at[i]) != NN_OK)
            return nn_error_within(r->error, "tensor \"%.100s\"", graph->tensors.at[i]->name);
    for (size_t n = 0; n < graph->node_count; n++)
        graph->nodes[n].row = r->find_row(&graph->nodes[n]);
    NN_TRY(nn_onnx_find_groups(r, graph));
    for (size_t n = 0; n < graph->node_count; n++)
        if (!graph->sorted[n]->is_absorbed)
            NN_TRY(nn_onnx_lower_node(r, graph->sorted[n]));
    return NN_OK;
}
