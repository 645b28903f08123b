#include "formats/dump/qnn_graph.h"

#include "formats/io/json_file.h"
#include "formats/io/text_source.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

static const struct {
    const char *name;
    int code;
    nn_type type;
} qnn_types[] = {
    {"INT_8", 0x008, NN_I8},
    {"INT_16", 0x016, NN_I16},
    {"INT_32", 0x032, NN_I32},
    {"INT_64", 0x064, NN_I64},
    {"UINT_8", 0x108, NN_U8},
    {"UINT_16", 0x116, NN_U16},
    {"UINT_32", 0x132, NN_U32},
    {"UINT_64", 0x164, NN_U64},
    {"FLOAT_16", 0x216, NN_F16},
    {"FLOAT_32", 0x232, NN_F32},
    {"SFIXED_POINT_8", 0x308, NN_I8},
    {"SFIXED_POINT_16", 0x316, NN_I16},
    {"SFIXED_POINT_32", 0x332, NN_I32},
    {"UFIXED_POINT_8", 0x408, NN_U8},
    {"UFIXED_POINT_16", 0x416, NN_U16},
    {"UFIXED_POINT_32", 0x432, NN_U32},
    {"BOOL_8", 0x508, NN_BOOL},
};

/* Unset for a type that nnref lacks. */
static nn_dtype type_called(const char *name, int code)
{
    static const char prefix[] = "QNN_DATATYPE_";
    name += strncmp(name, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    for (size_t i = 0; i < NN_LENGTH(qnn_types); i++)
        if (qnn_types[i].code == code || strcmp(qnn_types[i].name, name) == 0)
            return (nn_dtype){true, qnn_types[i].type};
    return (nn_dtype){0};
}

static bool is_kept(char c)
{
    return (unsigned char)c < 0x80 && isalnum((unsigned char)c);
}

const char *nn_qnn_name(nn_arena *arena, const char *name)
{
    char *spelled = nn_arena_alloc(arena, strlen(name) + 2, 1), *to = spelled;
    if (spelled && isdigit((unsigned char)*name))
        *to++ = '_';
    for (const char *at = name; spelled && *at; at++)
        if (is_kept(*at) || *at == '_')
            *to++ = *at;
        else if (at == name || is_kept(at[-1]) || at[-1] == '_')
            *to++ = '_';
    return spelled;
}

const nn_qnn_tensor *nn_find_qnn_tensor(const nn_qnn_graph *graph, const char *name)
{
    const nn_qnn_tensor *found = NULL;
    nn_arena scratch = {0};
    for (size_t i = 0; i < graph->count && !found; i++)
        found = strcmp(graph->tensors[i].name, name) == 0 ? &graph->tensors[i] : NULL;
    for (size_t i = 0; i < graph->count && !found; i++) {
        const char *spelled = nn_qnn_name(&scratch, graph->tensors[i].name);
        found = spelled && strcmp(spelled, name) == 0 ? &graph->tensors[i] : NULL;
    }
    nn_arena_free(&scratch);
    return found;
}

static nn_status add_dimension(nn_qnn_tensor *t, double size, nn_error *error)
{
    NN_CHECK(error,
             t->shape.rank < NN_MAX_RANK && size >= 0 && size <= INT_MAX && size == (int)size,
             "its dimensions are not up to %d whole numbers", NN_MAX_RANK);
    t->shape.dim[t->shape.rank++] = (size_t)size;
    t->has_shape = true;
    NN_CHECK(error, nn_shape_fits(&t->shape), "its dimensions are too large");
    return NN_OK;
}

/* ---- execution_metadata.yaml ---- */

typedef struct {
    yaml_document_t document;
    nn_qnn_graph *graph;
    nn_arena *arena;
    nn_error *error;
} metadata;

static const char *scalar_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static yaml_node_t *member_of(metadata *m, const yaml_node_t *node, const char *key)
{
    if (!node || node->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++)
        if (strcmp(scalar_of(yaml_document_get_node(&m->document, pair->key)), key) == 0)
            return yaml_document_get_node(&m->document, pair->value);
    return NULL;
}

/* NULL past the end. */
static yaml_node_t *item_of(metadata *m, const yaml_node_t *node, size_t i)
{
    if (!node || node->type != YAML_SEQUENCE_NODE ||
        i >= (size_t)(node->data.sequence.items.top - node->data.sequence.items.start))
        return NULL;
    return yaml_document_get_node(&m->document, node->data.sequence.items.start[i]);
}

static nn_status read_listed_tensor(metadata *m, const yaml_node_t *node)
{
    nn_qnn_tensor t = {
        nn_arena_format(m->arena, "%s", scalar_of(member_of(m, node, "tensor_name"))),
        type_called(scalar_of(member_of(m, node, "datatype")), -1)};
    if (!t.name)
        return nn_out_of_memory(m->error);
    NN_REQUIRE(m, t.name[0], "line %zu: a tensor has no tensor_name", node->start_mark.line + 1);
    const yaml_node_t *dimensions = member_of(m, node, "dimensions");
    for (size_t d = 0; item_of(m, dimensions, d); d++) {
        const char *text = scalar_of(item_of(m, dimensions, d));
        char *end;
        double size = strtod(text, &end);
        if (add_dimension(&t, end == text || *end ? -1 : size, m->error) != NN_OK)
            return nn_error_within(m->error, "line %zu", dimensions->start_mark.line + 1);
    }
    NN_APPEND(m->arena, m->error, m->graph->tensors, m->graph->count, t);
    return NN_OK;
}

static nn_status read_listed_graph(metadata *m, const char *graph_name)
{
    const yaml_node_t *graphs = member_of(m, yaml_document_get_root_node(&m->document), "graphs");
    const yaml_node_t *chosen = item_of(m, graphs, 1) ? NULL : item_of(m, graphs, 0);
    NN_REQUIRE(m, item_of(m, graphs, 0), "it lists no graphs");
    for (size_t k = 0; !chosen && item_of(m, graphs, k); k++) {
        char unnamed[32];
        snprintf(unnamed, sizeof unnamed, "Graph_%zu", k);
        if (strcmp(graph_name, unnamed) == 0 ||
            strcmp(graph_name, scalar_of(member_of(m, item_of(m, graphs, k), "graph_name"))) == 0)
            chosen = item_of(m, graphs, k);
    }
    NN_REQUIRE(m, chosen, "none of its graphs is called \"%.80s\"", graph_name);
    for (int is_output = 0; is_output < 2; is_output++) {
        const yaml_node_t *list =
            member_of(m, chosen, is_output ? "output_tensors" : "input_tensors");
        for (size_t i = 0; item_of(m, list, i); i++)
            NN_TRY(read_listed_tensor(m, item_of(m, list, i)));
    }
    return NN_OK;
}

/* The command line is written unquoted, so it need not be valid YAML. */
static void blank_command(char *text)
{
    char *line = strstr(text, "\ncommand:");
    if (line)
        memset(line + 1, ' ', strcspn(line + 1, "\n"));
}

static nn_status parse_metadata(metadata *m, char *text, const char *graph_name)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return nn_out_of_memory(m->error);
    blank_command(text);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    nn_status status;
    if (yaml_parser_load(&parser, &m->document)) {
        status = read_listed_graph(m, graph_name);
        yaml_document_delete(&m->document);
    } else {
        status = nn_fail(m->error, NN_INVALID, "line %zu: %s", parser.problem_mark.line + 1,
                         parser.problem ? parser.problem : "it is not YAML");
    }
    yaml_parser_delete(&parser);
    return status;
}

nn_status nn_read_qnn_metadata(const char *path, const char *graph_name, nn_qnn_graph *graph,
                               nn_arena *arena, nn_error *error)
{
    metadata m = {.graph = graph, .arena = arena, .error = error};
    char *text;
    NN_TRY(nn_read_text_file(path, &text, arena, error));
    return parse_metadata(&m, text, graph_name) == NN_OK ? NN_OK
                                                         : nn_error_within(error, "%s", path);
}

/* ---- MODEL_net.json ---- */

static nn_status read_permutation(const json_t *list, nn_qnn_tensor *t, nn_arena *arena,
                                  nn_error *error)
{
    if (json_array_size(list) == 0)
        return NN_OK;
    int *order;
    uint32_t seen = 0;
    NN_NEW(arena, error, order, NN_MAX_RANK);
    for (int d = 0; d < t->shape.rank; d++) {
        const json_t *axis = json_array_get(list, (size_t)d);
        order[d] = nn_json_is_whole(axis, 0, t->shape.rank - 1) ? (int)json_number_value(axis) : 31;
        seen |= 1U << order[d];
    }
    NN_CHECK(error,
             json_array_size(list) == (size_t)t->shape.rank && seen == (1U << t->shape.rank) - 1,
             "\"permute_order_to_src\" does not name each axis of \"dims\" once");
    t->to_source = order;
    return NN_OK;
}

static nn_status read_net_tensor(const json_t *entry, nn_qnn_tensor *t, nn_arena *arena,
                                 nn_error *error)
{
    enum { FIRST_FIXED = 0x300, END_FIXED = 0x500 };
    int code = -1, offset = 0;
    NN_CHECK(error, json_is_object(entry), "it is not an object");
    NN_TRY(nn_json_get_int(entry, "data_type", 0, INT_MAX, &code, error));
    t->dtype = type_called("", code);
    const json_t *dims = json_object_get(entry, "dims");
    for (size_t d = 0; d < json_array_size(dims); d++) {
        const json_t *size = json_array_get(dims, d);
        NN_TRY(add_dimension(t, json_is_number(size) ? json_number_value(size) : -1, error));
    }
    NN_TRY(read_permutation(json_object_get(entry, "permute_order_to_src"), t, arena, error));
    const json_t *encoding =
        json_object_get(json_object_get(entry, "quant_params"), "scale_offset");
    if (code < FIRST_FIXED || code >= END_FIXED || !json_is_object(encoding))
        return NN_OK;
    NN_TRY(nn_json_get_float(encoding, "scale", &t->quant.scale, error));
    NN_TRY(nn_json_get_int(encoding, "offset", -INT_MAX, INT_MAX, &offset, error));
    t->quant.zero_point = -offset;
    return NN_OK;
}

static nn_status read_net_root(json_t *root, nn_qnn_graph *graph, nn_arena *arena, nn_error *error)
{
    json_t *tensors = json_object_get(json_object_get(root, "graph"), "tensors");
    NN_CHECK(error, json_is_object(tensors), "it has no graph.tensors, as a QNN converter writes");
    for (void *at = json_object_iter(tensors); at; at = json_object_iter_next(tensors, at)) {
        nn_qnn_tensor t = {nn_arena_format(arena, "%s", json_object_iter_key(at))};
        if (!t.name)
            return nn_out_of_memory(error);
        if (read_net_tensor(json_object_iter_value(at), &t, arena, error) != NN_OK)
            return nn_error_within(error, "tensor \"%.80s\"", t.name);
        NN_APPEND(arena, error, graph->tensors, graph->count, t);
    }
    return NN_OK;
}

nn_status nn_read_qnn_net(const char *path, nn_qnn_graph *graph, nn_arena *arena, nn_error *error)
{
    json_t *root;
    NN_TRY(nn_json_load(path, &root, error));
    nn_status status = read_net_root(root, graph, arena, error);
    json_decref(root);
    return status == NN_OK ? NN_OK : nn_error_within(error, "%s", path);
}
