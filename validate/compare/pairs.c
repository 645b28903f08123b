/* How one model's tensors take the place of the other's. */
#include "validate/compare/pairs.h"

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

int nn_float_input_for(const nn_graph *floating, const nn_graph *quantized, size_t k)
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
