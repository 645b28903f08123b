#include "interp/onnx/write/draft.h"

#include <string.h>

nn_status nn_onnx_draft_open(nn_onnx_draft *d, const nn_original *original, nn_arena *arena,
                             nn_error *error)
{
    nn_onnx_file file;
    nn_pb_span bytes = {original->model->bytes, original->model->size};
    NN_TRY(nn_onnx_parse(bytes, &file, arena, error));
    *d = (nn_onnx_draft){original, file.graph, .arena = arena, .error = error};
    d->opsets = file.opsets;
    d->opset_count = file.opset_count;
    for (size_t n = 0; n < file.graph->node_count; n++)
        NN_APPEND(arena, error, d->nodes, d->node_count, file.graph->sorted[n]);
    return NN_OK;
}

static bool graph_has_name(const nn_onnx_graph *graph, const char *name)
{
    for (size_t i = 0; i < graph->tensors.count; i++)
        if (strcmp(graph->tensors.at[i]->name, name) == 0)
            return true;
    for (const nn_onnx_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (strcmp(node->name, name) == 0)
            return true;
        for (size_t a = 0; a < node->attribute_count; a++)
            if (node->attributes[a].graph && graph_has_name(node->attributes[a].graph, name))
                return true;
    }
    return false;
}

nn_status nn_onnx_fresh_name(nn_onnx_draft *d, const char *stem, const char *suffix,
                             const char **name)
{
    const char *fresh = nn_arena_format(d->arena, "%s_%s", stem, suffix);
    for (size_t number = 2; fresh && graph_has_name(d->graph, fresh); number++)
        fresh = nn_arena_format(d->arena, "%s_%s_%zu", stem, suffix, number);
    *name = fresh;
    return fresh ? NN_OK : nn_out_of_memory(d->error);
}

nn_status nn_onnx_add_tensor(nn_onnx_draft *d, const char *name, nn_onnx_tensor **tensor)
{
    nn_onnx_tensors *all = &d->graph->tensors;
    NN_NEW(d->arena, d->error, *tensor, 1);
    **tensor = (nn_onnx_tensor){name, (int)all->count, NN_ONNX_COMPUTED};
    NN_APPEND(d->arena, d->error, all->at, all->count, *tensor);
    return NN_OK;
}

nn_status nn_onnx_add_initializer(nn_onnx_draft *d, const char *stem, const char *suffix,
                                  const nn_tensor *data, nn_onnx_tensor **tensor)
{
    nn_onnx_data proto = {.code = nn_onnx_code_of(data->type), .tensor = *data};
    nn_pb_writer w = {d->arena};
    NN_TRY(nn_onnx_fresh_name(d, stem, suffix, &proto.name));
    NN_TRY(nn_onnx_add_tensor(d, proto.name, tensor));
    (*tensor)->origin = NN_ONNX_INITIALIZER;
    NN_TRY(nn_onnx_put_tensor(&w, &proto, d->error));
    return nn_pb_finish(&w, &(*tensor)->initializer, d->error);
}

nn_status nn_onnx_add_node(nn_onnx_draft *d, const nn_onnx_node *pattern, nn_onnx_tensor *output,
                           const nn_onnx_node *next)
{
    nn_onnx_node *node;
    NN_NEW(d->arena, d->error, node, 1);
    *node = *pattern;
    node->in = node->out = (nn_onnx_tensors){0};
    NN_TRY(nn_onnx_fresh_name(d, output->name, pattern->op_type, &node->name));
    for (size_t k = 0; k < pattern->in.count; k++)
        NN_APPEND(d->arena, d->error, node->in.at, node->in.count, pattern->in.at[k]);
    NN_APPEND(d->arena, d->error, node->out.at, node->out.count, output);
    output->writer = node;

    NN_APPEND(d->arena, d->error, d->nodes, d->node_count, node);
    for (size_t n = d->node_count - 1; next && n > 0; n--) {
        d->nodes[n] = d->nodes[n - 1];
        d->nodes[n - 1] = node;
        if (d->nodes[n] == next)
            break;
    }
    return NN_OK;
}

nn_status nn_onnx_node_message(nn_onnx_draft *d, nn_onnx_node *node, const char *attribute,
                               int64_t value)
{
    nn_pb_writer w = {d->arena};
    nn_pb_put_text(&w, ONNX_NODE_OP_TYPE, node->op_type);
    if (attribute) {
        nn_pb_nest nest = nn_pb_open(&w, ONNX_NODE_ATTRIBUTE);
        nn_pb_put_text(&w, ONNX_ATTRIBUTE_NAME, attribute);
        nn_pb_put_number(&w, ONNX_ATTRIBUTE_INT, (uint64_t)value);
        nn_pb_put_number(&w, ONNX_ATTRIBUTE_KIND, ONNX_KIND_INT);
        nn_pb_close(&w, nest);
    }
    if (node->domain[0])
        nn_pb_put_text(&w, ONNX_NODE_DOMAIN, node->domain);
    return nn_pb_finish(&w, &node->message, d->error);
}

static void put_shape(nn_pb_writer *w, const nn_onnx_declaration *declared)
{
    nn_pb_nest shape = nn_pb_open(w, ONNX_TENSOR_TYPE_SHAPE);
    for (int k = 0; k < declared->shape.rank; k++) {
        nn_pb_nest dim = nn_pb_open(w, ONNX_SHAPE_DIM);
        if (!(declared->open_dims & NN_BIT(k)))
            nn_pb_put_number(w, ONNX_DIM_VALUE, declared->shape.dim[k]);
        nn_pb_close(w, dim);
    }
    nn_pb_close(w, shape);
}

nn_status nn_onnx_declare(nn_onnx_draft *d, nn_onnx_tensor *t, nn_onnx_declaration declared)
{
    nn_pb_writer w = {d->arena};
    nn_pb_put_text(&w, ONNX_INFO_NAME, t->name);
    if (declared.code > 0) {
        nn_pb_nest type = nn_pb_open(&w, ONNX_INFO_TYPE);
        nn_pb_nest tensor = nn_pb_open(&w, ONNX_TYPE_TENSOR);
        nn_pb_put_number(&w, ONNX_TENSOR_TYPE_ELEMENT, (uint64_t)declared.code);
        if (declared.has_shape)
            put_shape(&w, &declared);
        nn_pb_close(&w, tensor);
        nn_pb_close(&w, type);
    }
    t->declared = declared;
    return nn_pb_finish(&w, &t->declared.message, d->error);
}

/* ONNX's raw data is little-endian, with narrow elements packed from the low end of a byte. */
static nn_status raw_bytes(nn_arena *arena, const nn_onnx_data *data, nn_pb_span *raw,
                           nn_error *error)
{
    const nn_tensor *t = &data->tensor;
    const unsigned char *from = t->data;
    size_t size = nn_types[t->type].size, count = nn_bytes(t);
    *raw = (nn_pb_span){from, count};
    if (!data->stored_bits && *(const unsigned char *)&(uint16_t){1} == 1)
        return NN_OK;

    unsigned char *to;
    NN_NEW(arena, error, to, count);
    size_t bits = (size_t)data->stored_bits, each = bits ? 8 / bits : 1;
    for (size_t i = 0; i < count; i++)
        if (bits)
            to[i / each] |= (unsigned char)((from[i] & (NN_BIT(bits) - 1)) << i % each * bits);
        else
            to[i] = from[i ^ (size - 1)];
    *raw = (nn_pb_span){to, (count + each - 1) / each};
    return NN_OK;
}

nn_status nn_onnx_put_tensor(nn_pb_writer *w, const nn_onnx_data *data, nn_error *error)
{
    nn_pb_span raw;
    NN_TRY(raw_bytes(w->arena, data, &raw, error));
    for (int k = 0; k < data->tensor.shape.rank; k++)
        nn_pb_put_number(w, ONNX_TENSOR_DIMS, data->tensor.shape.dim[k]);
    nn_pb_put_number(w, ONNX_TENSOR_TYPE, (uint64_t)data->code);
    nn_pb_put_text(w, ONNX_TENSOR_NAME, data->name);
    nn_pb_put_bytes(w, ONNX_TENSOR_RAW, raw);
    return NN_OK;
}
