#include "interp/onnx/functions.h"

#include "interp/model.h"
#include "interp/onnx/protobuf_writer.h"
#include "interp/onnx/schema.h"
#include "interp/onnx/tensor_proto.h"

#include <stdlib.h>
#include <string.h>

/* Calls within calls can double a model at each level. The work counts bytes that are written, and
 * for each node and call about what it costs later. So a quarter of a million nodes fit. */
enum { MOST_WORK = 1 << 30, WORK_OF_A_NODE = 4096 };

typedef struct nn_onnx_function {
    nn_pb_span name, domain, overload, message;
} function;

/* What the names of one body stand for. */
typedef struct {
    const function *callee; /* NULL outside any function */
    nn_pb_span call;        /* the caller's node, whose names are final */
    nn_pb_spans formal, actual;
    const char *prefix;
    int depth;
} scope;

static nn_status expand_node(nn_onnx_functions *f, const scope *s, nn_pb_span node,
                             nn_pb_spans *nodes);

static nn_pb_span field_of(nn_pb_span message, uint32_t number)
{
    nn_pb_span found = {0};
    for (nn_pb c = {message}; nn_pb_next(&c);)
        found = c.number == number ? c.payload : found;
    return found;
}

static int compare_spans(nn_pb_span a, nn_pb_span b)
{
    if (a.size != b.size || a.size == 0)
        return (a.size > b.size) - (a.size < b.size);
    return memcmp(a.bytes, b.bytes, a.size);
}

static int compare_functions(const void *a, const void *b)
{
    const function *x = a, *y = b;
    int order = compare_spans(x->name, y->name);
    order = order ? order : compare_spans(x->domain, y->domain);
    return order ? order : compare_spans(x->overload, y->overload);
}

nn_status nn_onnx_find_functions(nn_pb_span model, nn_onnx_functions *functions, nn_arena *arena,
                                 nn_error *error)
{
    nn_onnx_functions *f = functions;
    *f = (nn_onnx_functions){.arena = arena, .error = error};
    for (nn_pb c = {model}; nn_pb_next(&c);) {
        if (c.number != ONNX_MODEL_FUNCTION)
            continue;
        function found = {field_of(c.payload, ONNX_FUNCTION_NAME),
                          field_of(c.payload, ONNX_FUNCTION_DOMAIN),
                          field_of(c.payload, ONNX_FUNCTION_OVERLOAD), c.payload};
        NN_REQUIRE(f, found.name.size > 0, "a local function has no name");
        NN_APPEND(arena, error, f->at, f->count, found);
    }
    if (f->count > 0)
        qsort(f->at, f->count, sizeof *f->at, compare_functions);
    for (size_t i = 1; i < f->count; i++)
        NN_REQUIRE(f, compare_functions(&f->at[i - 1], &f->at[i]) != 0,
                   "two local functions are named \"%.*s\"", (int)f->at[i].name.size,
                   (const char *)f->at[i].name.bytes);
    return NN_OK;
}

static nn_status count_work(nn_onnx_functions *f, size_t bytes)
{
    if (bytes > MOST_WORK || (f->work += bytes + WORK_OF_A_NODE) > MOST_WORK)
        return nn_fail(f->error, NN_LIMIT,
                       "the local functions expand past the limit of %d nodes or 1 GiB",
                       MOST_WORK / WORK_OF_A_NODE);
    return NN_OK;
}

/* ---- Writing a body's node in its caller's terms ---- */

static void put_name(nn_pb_writer *w, const scope *s, uint32_t number, nn_pb_span name,
                     bool is_tensor)
{
    for (size_t k = 0; is_tensor && k < s->formal.count; k++)
        if (compare_spans(s->formal.at[k], name) == 0) {
            nn_pb_put_bytes(w, number, s->actual.at[k]);
            return;
        }
    nn_pb_nest nest = nn_pb_open(w, number);
    if (name.size > 0)
        nn_pb_put_raw(w, (nn_pb_span){(const unsigned char *)s->prefix, strlen(s->prefix)});
    nn_pb_put_raw(w, name);
    nn_pb_close(w, nest);
}

/* Copies a declaration or an initializer, whose field `number` is a tensor's name. */
static nn_status put_named(nn_onnx_functions *f, nn_pb_writer *w, const scope *s,
                           const nn_pb *field, uint32_t number)
{
    nn_pb_nest nest = nn_pb_open(w, field->number);
    nn_pb c = {field->payload};
    while (nn_pb_next(&c))
        if (c.number == number)
            put_name(w, s, number, c.payload, true);
        else
            nn_pb_put_raw(w, c.whole);
    nn_pb_close(w, nest);
    return nn_onnx_check_cursor(&c, "a subgraph", f->error);
}

static nn_status put_subgraph(nn_onnx_functions *f, nn_pb_writer *w, scope s, nn_pb_span graph)
{
    nn_pb_nest nest = nn_pb_open(w, ONNX_ATTRIBUTE_GRAPH);
    nn_pb c = {graph};
    s.depth++;
    while (nn_pb_next(&c)) {
        nn_pb_spans nodes = {0};
        switch (c.number) {
        case ONNX_GRAPH_NODE: NN_TRY(expand_node(f, &s, c.payload, &nodes)); break;
        case ONNX_GRAPH_INITIALIZER: NN_TRY(put_named(f, w, &s, &c, ONNX_TENSOR_NAME)); break;
        case ONNX_GRAPH_INPUT:
        case ONNX_GRAPH_OUTPUT:
        case ONNX_GRAPH_VALUE_INFO: NN_TRY(put_named(f, w, &s, &c, ONNX_INFO_NAME)); break;
        default: nn_pb_put_raw(w, c.whole);
        }
        for (size_t n = 0; n < nodes.count; n++)
            nn_pb_put_bytes(w, ONNX_GRAPH_NODE, nodes.at[n]);
    }
    nn_pb_close(w, nest);
    return nn_onnx_check_cursor(&c, "a subgraph", f->error);
}

static nn_pb_span attribute_named(nn_pb_span message, uint32_t number, nn_pb_span name)
{
    for (nn_pb c = {message}; nn_pb_next(&c);)
        if (c.number == number &&
            compare_spans(field_of(c.payload, ONNX_ATTRIBUTE_NAME), name) == 0)
            return c.payload;
    return (nn_pb_span){0};
}

/* One that refers to the call's takes that value, or else the function's default, or is left out.
 */
static nn_status put_attribute(nn_onnx_functions *f, nn_pb_writer *w, const scope *s,
                               nn_pb_span attribute)
{
    nn_pb_span reference = field_of(attribute, ONNX_ATTRIBUTE_REFERENCE), value = attribute;
    if (reference.size > 0) {
        NN_REQUIRE(f, s->callee, "an attribute refers to a function's, outside any function");
        value = attribute_named(s->call, ONNX_NODE_ATTRIBUTE, reference);
        if (!value.bytes)
            value = attribute_named(s->callee->message, ONNX_FUNCTION_DEFAULT, reference);
        if (!value.bytes)
            return NN_OK;
    }
    nn_pb_nest nest = nn_pb_open(w, ONNX_NODE_ATTRIBUTE);
    nn_pb_put_bytes(w, ONNX_ATTRIBUTE_NAME, field_of(attribute, ONNX_ATTRIBUTE_NAME));
    nn_pb c = {value};
    while (nn_pb_next(&c))
        if (c.number == ONNX_ATTRIBUTE_GRAPH && reference.size == 0)
            NN_TRY(put_subgraph(f, w, *s, c.payload));
        else if (c.number != ONNX_ATTRIBUTE_NAME)
            nn_pb_put_raw(w, c.whole);
    nn_pb_close(w, nest);
    return nn_onnx_check_cursor(&c, "an attribute", f->error);
}

static nn_status put_node(nn_onnx_functions *f, nn_pb_writer *w, const scope *s, nn_pb_span node)
{
    nn_pb c = {node};
    while (nn_pb_next(&c))
        if (c.number <= ONNX_NODE_NAME)
            put_name(w, s, c.number, c.payload, c.number != ONNX_NODE_NAME);
        else if (c.number == ONNX_NODE_ATTRIBUTE)
            NN_TRY(put_attribute(f, w, s, c.payload));
        else
            nn_pb_put_raw(w, c.whole);
    NN_TRY(count_work(f, w->size > MOST_WORK ? SIZE_MAX : (size_t)w->size));
    return nn_onnx_check_cursor(&c, "a node", f->error);
}

static nn_status rewrite_node(nn_onnx_functions *f, const scope *s, nn_pb_span *node)
{
    nn_arena pieces = {.allocator = f->arena->allocator};
    nn_pb_writer w = {&pieces};
    nn_status status = put_node(f, &w, s, *node);
    w.arena = f->arena;
    if (status == NN_OK)
        status = nn_pb_finish(&w, node, f->error);
    nn_arena_free(&pieces);
    return status;
}

/* ---- Calls ---- */

static nn_status list_fields(nn_onnx_functions *f, nn_pb_span message, uint32_t number,
                             nn_pb_spans *list)
{
    *list = (nn_pb_spans){0};
    for (nn_pb c = {message}; nn_pb_next(&c);)
        if (c.number == number)
            NN_APPEND(f->arena, f->error, list->at, list->count, c.payload);
    return count_work(f, list->count * 64);
}

static nn_status bind_name(nn_onnx_functions *f, scope *s, nn_pb_span formal, nn_pb_span actual)
{
    NN_APPEND(f->arena, f->error, s->formal.at, s->formal.count, formal);
    NN_APPEND(f->arena, f->error, s->actual.at, s->actual.count, actual);
    return NN_OK;
}

/* An output that the body does not compute, but has under another name already, is a copy. */
static nn_status bind_output(nn_onnx_functions *f, scope *s, nn_pb_span formal, nn_pb_span actual,
                             nn_pb_spans *nodes)
{
    for (size_t k = 0; k < s->formal.count; k++) {
        if (compare_spans(s->formal.at[k], formal) != 0)
            continue;
        nn_pb_writer w = {f->arena};
        nn_pb_span copy;
        nn_pb_put_bytes(&w, ONNX_NODE_INPUT, s->actual.at[k]);
        nn_pb_put_bytes(&w, ONNX_NODE_OUTPUT, actual);
        nn_pb_put_text(&w, ONNX_NODE_OP_TYPE, "Identity");
        NN_TRY(count_work(f, (size_t)w.size));
        NN_TRY(nn_pb_finish(&w, &copy, f->error));
        NN_APPEND(f->arena, f->error, nodes->at, nodes->count, copy);
        return NN_OK;
    }
    return bind_name(f, s, formal, actual);
}

static nn_status bind_ports(nn_onnx_functions *f, scope *s, bool are_outputs, nn_pb_spans *nodes)
{
    nn_pb_spans formal, actual;
    NN_TRY(list_fields(f, s->callee->message,
                       are_outputs ? ONNX_FUNCTION_OUTPUT : ONNX_FUNCTION_INPUT, &formal));
    NN_TRY(list_fields(f, s->call, are_outputs ? ONNX_NODE_OUTPUT : ONNX_NODE_INPUT, &actual));
    NN_REQUIRE(f, actual.count <= formal.count, "the call %.200s has %zu %s, and its function %zu",
               s->prefix, actual.count, are_outputs ? "outputs" : "inputs", formal.count);
    for (size_t k = 0; k < formal.count; k++) {
        nn_pb_span given = k < actual.count ? actual.at[k] : (nn_pb_span){0};
        if (!are_outputs)
            NN_TRY(bind_name(f, s, formal.at[k], given));
        else if (given.size > 0)
            NN_TRY(bind_output(f, s, formal.at[k], given, nodes));
    }
    return NN_OK;
}

static nn_status expand_call(nn_onnx_functions *f, const scope *outer, const function *callee,
                             nn_pb_span call, nn_pb_spans *nodes)
{
    enum { LONGEST_NAME = 100 };
    int length = callee->name.size < LONGEST_NAME ? (int)callee->name.size : LONGEST_NAME;
    scope s = {callee, call, .depth = outer->depth + 1};
    s.prefix = nn_arena_format(f->arena, "%s%.*s_%zu/", outer->prefix, length,
                               (const char *)callee->name.bytes, f->calls++);
    if (!s.prefix)
        return nn_out_of_memory(f->error);
    NN_TRY(bind_ports(f, &s, false, nodes));
    NN_TRY(bind_ports(f, &s, true, nodes));
    nn_pb c = {callee->message};
    while (nn_pb_next(&c))
        if (c.number == ONNX_FUNCTION_NODE)
            NN_TRY(expand_node(f, &s, c.payload, nodes));
    return nn_onnx_check_cursor(&c, "a local function", f->error);
}

static nn_status expand_node(nn_onnx_functions *f, const scope *s, nn_pb_span node,
                             nn_pb_spans *nodes)
{
    if (s->depth > NN_MAX_NESTING)
        return nn_fail(f->error, NN_LIMIT,
                       "functions and subgraphs are nested past the limit of %d; does a function "
                       "call itself?",
                       NN_MAX_NESTING);
    if (f->count > 0) {
        NN_TRY(rewrite_node(f, s, &node));
        function key = {field_of(node, ONNX_NODE_OP_TYPE), field_of(node, ONNX_NODE_DOMAIN),
                        field_of(node, ONNX_NODE_OVERLOAD)};
        const function *callee = bsearch(&key, f->at, f->count, sizeof key, compare_functions);
        if (callee)
            return expand_call(f, s, callee, node, nodes);
    }
    NN_APPEND(f->arena, f->error, nodes->at, nodes->count, node);
    return NN_OK;
}

nn_status nn_onnx_expanded_nodes(nn_onnx_functions *functions, nn_pb_span graph, nn_pb_spans *nodes)
{
    *nodes = (nn_pb_spans){0};
    for (nn_pb c = {graph}; nn_pb_next(&c);)
        if (c.number == ONNX_GRAPH_NODE)
            NN_TRY(expand_node(functions, &(scope){.prefix = ""}, c.payload, nodes));
    return NN_OK;
}
