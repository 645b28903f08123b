#include "bindings/litert/identity.h"

#include "interp/tflite/schema.h"

#include <string.h>
#include <unistd.h>

static bool same_operands(const litert_list *theirs, nn_ids ours)
{
    return (size_t)theirs->count == ours.count &&
           memcmp(theirs->items, ours.id, ours.count * sizeof(int)) == 0;
}

static nn_status compare_nodes(litert_context *context, const nn_graph *graph, nn_error *error)
{
    litert_list *order;
    NN_CHECK(error, context->get_execution_plan(context, &order) == LITERT_OK,
             "LiteRT gives no list of nodes");
    for (size_t i = 0; i < graph->layer_count; i++) {
        const nn_layer *layer = &graph->layers[i];
        litert_node *node;
        litert_registration *kind;
        NN_CHECK(error, context->get_node(context, layer->index, &node, &kind) == LITERT_OK,
                 "LiteRT's has no op %d", layer->index);
        const char *type = kind->builtin_code == TFL_BUILTIN_CUSTOM
                               ? kind->name
                               : nn_tflite_builtin_name(kind->builtin_code);
        NN_CHECK(error,
                 (!type || strcmp(type, layer->source_op) == 0) &&
                     same_operands(node->inputs, layer->in) &&
                     same_operands(node->outputs, layer->out),
                 "they differ in op %d", layer->index);
    }
    return NN_OK;
}

/* The kernel does the reading, so that memory which turns out not to be there gives an error and
 * not a signal. */
static bool memory_equals(const unsigned char *doubtful, const unsigned char *ours, size_t size)
{
    unsigned char chunk[4096];
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    bool is_same = true;
    for (size_t at = 0; is_same && at < size; at += sizeof chunk) {
        size_t count = size - at < sizeof chunk ? size - at : sizeof chunk;
        is_same = write(ends[1], doubtful + at, count) == (ssize_t)count &&
                  read(ends[0], chunk, count) == (ssize_t)count &&
                  memcmp(chunk, ours + at, count) == 0;
    }
    close(ends[0]);
    close(ends[1]);
    return is_same;
}

/* Operators' options are not in the fields that a delegate can rely on. But a mapped constant shows
 * where LiteRT's copy of the file starts, and then the whole files can be compared. */
static nn_status compare_files(const litert_context *context, const nn_model *model,
                               const nn_graph *graph, nn_error *error)
{
    for (size_t id = 0; id < graph->value_count && graph->values[id].index >= 0; id++) {
        const nn_tensor *ours = &graph->values[id].tensor;
        NN_CHECK(error, id < context->tensor_count, "LiteRT's has no tensor %zu", id);
        const litert_tensor *theirs = &context->tensors[id];
        NN_CHECK(error,
                 ours->quant.channels > 0 || !nn_is_quantized(ours) ||
                     (theirs->scale == ours->quant.scale &&
                      theirs->zero_point == ours->quant.zero_point),
                 "they differ in the scale of tensor %zu", id);
        size_t offset = (size_t)((uintptr_t)ours->data - (uintptr_t)model->bytes);
        if (graph->values[id].role != NN_CONSTANT || offset >= model->size)
            continue;
        NN_CHECK(error,
                 theirs->allocation == LITERT_MAPPED &&
                     memory_equals((const unsigned char *)theirs->data - offset, model->bytes,
                                   model->size),
                 "their bytes differ");
        break;
    }
    return NN_OK;
}

nn_status nn_litert_identify(litert_context *context, const nn_model *model, size_t *graph,
                             nn_error *error)
{
    nn_error later;
    for (*graph = 0; *graph < model->graph_count; ++*graph) {
        nn_error *reason = *graph == 0 ? error : &later;
        if (compare_nodes(context, &model->graphs[*graph], reason) == NN_OK &&
            compare_files(context, model, &model->graphs[*graph], reason) == NN_OK)
            return NN_OK;
    }
    return nn_error_within(
        error, "LiteRT is running another model than the one that the delegate was given");
}
