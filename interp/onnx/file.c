#include "interp/onnx/file.h"

#include "interp/onnx/functions.h"

#include <limits.h>
#include <string.h>

enum { MOST_DOMAINS = 4096 };

typedef struct {
    int depth;
    nn_arena *arena;
    nn_error *error;
    nn_onnx_functions functions; /* none for a subgraph, whose calls are expanded by then */
} onnx_parser;

static nn_status parse_graph(onnx_parser p, nn_pb_span message, nn_onnx_graph **parsed);

static size_t count_fields(nn_pb_span message, uint32_t number)
{
    size_t count = 0;
    for (nn_pb c = {message}; nn_pb_next(&c);)
        count += c.number == number;
    return count;
}

/* The last field of that number. Its bytes are NULL if there is none. */
static nn_status find_field(onnx_parser p, nn_pb_span message, uint32_t number, nn_pb *found)
{
    nn_pb c = {message};
    *found = (nn_pb){0};
    while (nn_pb_next(&c))
        if (c.number == number)
            *found = c;
    return nn_onnx_check_cursor(&c, "the graph", p.error);
}

static nn_status find_text(onnx_parser p, nn_pb_span message, uint32_t number, const char **text)
{
    nn_pb field;
    NN_TRY(find_field(p, message, number, &field));
    *text = "";
    return field.payload.size ? nn_onnx_copy_text(field.payload, text, p.arena, p.error) : NN_OK;
}

static nn_status find_domain(onnx_parser p, nn_pb_span message, uint32_t number, const char **text)
{
    NN_TRY(find_text(p, message, number, text));
    if (strcmp(*text, "ai.onnx") == 0)
        *text = "";
    return NN_OK;
}

/* Appends a mention of a name. An empty name is an omitted operand. */
static nn_status mention(onnx_parser p, nn_onnx_tensor tensor, nn_onnx_tensors *list)
{
    nn_onnx_tensor *copy = NULL;
    if (tensor.name[0]) {
        NN_NEW(p.arena, p.error, copy, 1);
        *copy = tensor;
    }
    NN_APPEND(p.arena, p.error, list->at, list->count, copy);
    return NN_OK;
}

static nn_status parse_shape(onnx_parser p, nn_pb_span message, nn_onnx_declaration *declared)
{
    nn_shape *shape = &declared->shape;
    nn_pb c = {message}, size;
    while (nn_pb_next(&c)) {
        if (c.number != ONNX_SHAPE_DIM)
            continue;
        if (shape->rank == NN_MAX_RANK)
            return nn_fail(p.error, NN_LIMIT, "a rank is past the limit of %d", NN_MAX_RANK);
        NN_TRY(find_field(p, c.payload, ONNX_DIM_VALUE, &size));
        bool is_open = !size.whole.bytes || size.value > SIZE_MAX / 2;
        declared->open_dims |= is_open ? NN_BIT(shape->rank) : 0;
        shape->dim[shape->rank++] = is_open ? 1 : (size_t)size.value;
    }
    return nn_onnx_check_cursor(&c, "a shape", p.error);
}

static nn_status parse_declaration(onnx_parser p, nn_pb_span message, nn_onnx_tensors *list)
{
    nn_onnx_tensor t = {.declared.message = message};
    nn_pb type, tensor, element, shape;
    NN_TRY(find_text(p, message, ONNX_INFO_NAME, &t.name));
    NN_CHECK(p.error, t.name[0], "the graph declares a tensor without a name");
    NN_TRY(find_field(p, message, ONNX_INFO_TYPE, &type));
    NN_TRY(find_field(p, type.payload, ONNX_TYPE_TENSOR, &tensor));
    NN_TRY(find_field(p, tensor.payload, ONNX_TENSOR_TYPE_ELEMENT, &element));
    NN_TRY(find_field(p, tensor.payload, ONNX_TENSOR_TYPE_SHAPE, &shape));
    NN_TRY(parse_shape(p, shape.payload, &t.declared));
    t.declared.code = type.payload.size && !tensor.whole.bytes ? -1 : nn_pb_signed(element.value);
    t.declared.has_shape = shape.whole.bytes != NULL;
    return mention(p, t, list);
}

static nn_status parse_initializer(onnx_parser p, nn_pb_span message, nn_onnx_tensors *list)
{
    nn_onnx_tensor t = {.origin = NN_ONNX_INITIALIZER, .initializer = message};
    NN_TRY(find_text(p, message, ONNX_TENSOR_NAME, &t.name));
    NN_CHECK(p.error, t.name[0], "an initializer has no name");
    return mention(p, t, list);
}

/* A single value that is left out is 0. */
static nn_status parse_numbers(onnx_parser p, nn_pb_span message, nn_onnx_attribute *a)
{
    bool is_float = a->kind == ONNX_KIND_FLOAT || a->kind == ONNX_KIND_FLOATS;
    nn_pb_list list = {{message}, (uint32_t)a->kind + 1, is_float ? NN_PB_32_BITS : NN_PB_VARINT};
    a->count = a->kind <= ONNX_KIND_INT ? 1 : nn_pb_count_entries(list);
    NN_NEW(p.arena, p.error, a->ints, a->count);
    NN_NEW(p.arena, p.error, a->floats, a->count);
    for (size_t i = 0; nn_pb_next_entry(&list) && i < a->count; i++) {
        a->ints[i] = nn_pb_signed(list.value);
        a->floats[i] = nn_pb_float(list.value);
    }
    return nn_onnx_check_cursor(&list.message, "an attribute", p.error);
}

/* Binary blobs, such as a compiled context, are cut at their first NUL. */
static nn_status parse_texts(onnx_parser p, nn_pb_span message, nn_onnx_attribute *a)
{
    for (nn_pb c = {message}; nn_pb_next(&c);) {
        if (c.number != (uint32_t)a->kind + 1)
            continue;
        const char *text = nn_arena_text(p.arena, (const char *)c.payload.bytes, c.payload.size);
        if (!text)
            return nn_out_of_memory(p.error);
        NN_APPEND(p.arena, p.error, a->texts, a->count, text);
    }
    if (a->kind == ONNX_KIND_TEXT && a->count == 0)
        NN_APPEND(p.arena, p.error, a->texts, a->count, "");
    return NN_OK;
}

/* Each kind's value is in the field whose number is one higher. */
static nn_status parse_attribute(onnx_parser p, nn_pb_span message, nn_onnx_attribute *a)
{
    nn_pb field;
    NN_TRY(find_text(p, message, ONNX_ATTRIBUTE_NAME, &a->name));
    NN_TRY(find_field(p, message, ONNX_ATTRIBUTE_KIND, &field));
    a->kind = field.value <= ONNX_KIND_TEXTS ? (int)field.value : 0;
    if (a->kind == ONNX_KIND_TEXT || a->kind == ONNX_KIND_TEXTS)
        return parse_texts(p, message, a);
    if (a->kind != ONNX_KIND_TENSOR && a->kind != ONNX_KIND_GRAPH)
        return a->kind ? parse_numbers(p, message, a) : NN_OK;

    NN_TRY(find_field(p, message, (uint32_t)a->kind + 1, &field));
    a->tensor = field.payload;
    return a->kind == ONNX_KIND_GRAPH ? parse_graph(p, field.payload, &a->graph) : NN_OK;
}

static nn_status parse_node(onnx_parser p, nn_onnx_node *node)
{
    NN_TRY(find_text(p, node->message, ONNX_NODE_NAME, &node->name));
    NN_TRY(find_text(p, node->message, ONNX_NODE_OP_TYPE, &node->op_type));
    NN_TRY(find_domain(p, node->message, ONNX_NODE_DOMAIN, &node->domain));
    NN_CHECK(p.error, node->op_type[0], "it has no operator type");
    NN_NEW(p.arena, p.error, node->attributes, count_fields(node->message, ONNX_NODE_ATTRIBUTE));
    for (nn_pb c = {node->message}; nn_pb_next(&c);) {
        if (c.number == ONNX_NODE_ATTRIBUTE)
            NN_TRY(parse_attribute(p, c.payload, &node->attributes[node->attribute_count++]));
        if (c.number != ONNX_NODE_INPUT && c.number != ONNX_NODE_OUTPUT)
            continue;
        nn_onnx_tensor t = {0};
        NN_TRY(nn_onnx_copy_text(c.payload, &t.name, p.arena, p.error));
        NN_TRY(mention(p, t, c.number == ONNX_NODE_INPUT ? &node->in : &node->out));
    }
    return NN_OK;
}

static nn_status parse_graph_field(onnx_parser p, const nn_pb *c, nn_onnx_graph *graph,
                                   nn_onnx_tensors *mentions)
{
    switch (c->number) {
    case ONNX_GRAPH_INITIALIZER: return parse_initializer(p, c->payload, mentions);
    case ONNX_GRAPH_VALUE_INFO: return parse_declaration(p, c->payload, mentions);
    case ONNX_GRAPH_INPUT: return parse_declaration(p, c->payload, &graph->inputs);
    case ONNX_GRAPH_OUTPUT: return parse_declaration(p, c->payload, &graph->outputs);
    case ONNX_GRAPH_SPARSE_INITIALIZER:
        return nn_fail(p.error, NN_UNSUPPORTED, "nnref does not read sparse initializers");
    default: return NN_OK;
    }
}

static nn_status parse_nodes(onnx_parser p, nn_onnx_graph *graph)
{
    nn_pb_spans messages;
    NN_TRY(nn_onnx_expanded_nodes(&p.functions, graph->message, &messages));
    NN_CHECK(p.error, messages.count < INT_MAX, "the graph has too many nodes");
    p.functions.count = 0;
    NN_NEW(p.arena, p.error, graph->nodes, messages.count);
    graph->node_count = messages.count;
    for (size_t n = 0; n < messages.count; n++) {
        graph->nodes[n] = (nn_onnx_node){.index = (int)n, .message = messages.at[n]};
        if (parse_node(p, &graph->nodes[n]) != NN_OK)
            return nn_error_within(p.error, "op %zu", n);
    }
    return NN_OK;
}

static nn_status parse_graph(onnx_parser p, nn_pb_span message, nn_onnx_graph **parsed)
{
    if (p.depth++ > NN_MAX_NESTING)
        return nn_fail(p.error, NN_LIMIT, "subgraphs are nested past the limit of %d",
                       NN_MAX_NESTING);
    NN_NEW(p.arena, p.error, *parsed, 1);
    nn_onnx_graph *graph = *parsed;
    nn_onnx_tensors mentions = {0};
    graph->message = message;
    NN_TRY(find_text(p, message, ONNX_GRAPH_NAME, &graph->name));
    NN_TRY(parse_nodes(p, graph));
    for (nn_pb c = {message}; nn_pb_next(&c);)
        NN_TRY(parse_graph_field(p, &c, graph, &mentions));
    return nn_onnx_link_graph(graph, mentions, p.arena, p.error);
}

static nn_status parse_opset(onnx_parser p, nn_pb_span message, nn_onnx_file *file)
{
    nn_onnx_opset opset = {.message = message};
    nn_pb version;
    NN_TRY(find_domain(p, message, ONNX_OPSET_DOMAIN, &opset.domain));
    NN_TRY(find_field(p, message, ONNX_OPSET_VERSION, &version));
    opset.version = version.value < INT_MAX ? (int)version.value : INT_MAX;
    NN_CHECK(p.error, file->opset_count < MOST_DOMAINS, "the model imports more than %d domains",
             MOST_DOMAINS);
    if (nn_onnx_opset_of(file, opset.domain) == 0)
        NN_APPEND(p.arena, p.error, file->opsets, file->opset_count, opset);
    return NN_OK;
}

/* ONNX requires that a domain which the model imports too means the same in both. */
static nn_status parse_function_opsets(onnx_parser p, nn_pb_span model, nn_onnx_file *file)
{
    for (nn_pb c = {model}; nn_pb_next(&c);)
        for (nn_pb inner = {c.payload}; c.number == ONNX_MODEL_FUNCTION && nn_pb_next(&inner);)
            if (inner.number == ONNX_FUNCTION_OPSET)
                NN_TRY(parse_opset(p, inner.payload, file));
    return NN_OK;
}

nn_status nn_onnx_parse(nn_pb_span bytes, nn_onnx_file *file, nn_arena *arena, nn_error *error)
{
    onnx_parser p = {0, arena, error};
    nn_pb c = {bytes};
    nn_pb_span graph = {0};
    *file = (nn_onnx_file){0};
    while (nn_pb_next(&c)) {
        if (c.number == ONNX_MODEL_OPSET)
            NN_TRY(parse_opset(p, c.payload, file));
        else if (c.number == ONNX_MODEL_GRAPH)
            graph = c.payload;
    }
    NN_TRY(nn_onnx_check_cursor(&c, "the ONNX model", error));
    NN_CHECK(error, graph.size > 0, "the ONNX model has no graph; is it truncated, or a tensor?");
    NN_CHECK(error, file->opset_count > 0, "the ONNX model imports no opset; is it truncated?");
    NN_TRY(parse_function_opsets(p, bytes, file));
    NN_TRY(nn_onnx_find_functions(bytes, &p.functions, arena, error));
    NN_TRY(parse_graph(p, graph, &file->graph));

    for (size_t i = 0; i < file->graph->tensors.count; i++) {
        const nn_onnx_tensor *t = file->graph->tensors.at[i];
        NN_CHECK(error, t->origin != NN_ONNX_OUTER,
                 "the graph uses the tensor \"%s\", which has no data and which no op writes",
                 t->name);
    }
    return NN_OK;
}

int nn_onnx_opset_of(const nn_onnx_file *file, const char *domain)
{
    for (size_t i = 0; i < file->opset_count; i++)
        if (strcmp(file->opsets[i].domain, domain) == 0)
            return file->opsets[i].version;
    return 0;
}

nn_onnx_attribute *nn_onnx_find_attribute(const nn_onnx_node *node, const char *name)
{
    for (size_t i = 0; i < node->attribute_count; i++)
        if (strcmp(node->attributes[i].name, name) == 0)
            return &node->attributes[i];
    return NULL;
}
