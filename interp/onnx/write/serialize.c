/* Writes a draft as a ModelProto. */
#include "interp/onnx/write/draft.h"

#include <string.h>

#define MARK_KEY "nnref"

enum { MODEL_PRODUCER_VERSION = 3, NODE_DOC = 6, NODE_METADATA = 9, GRAPH_ANNOTATION = 14 };
enum { FIRST_IR_WITHOUT_WEIGHT_INPUTS = 4 };

typedef struct {
    nn_onnx_draft *d;
    nn_pb_writer w;
    uint64_t ir_version;
    bool has_moved_data;
    nn_onnx_folder folder;
} serializer;

/* The messages that can hold a tensor. */
typedef enum { IN_OTHER, IN_GRAPH, IN_NODE, IN_ATTRIBUTE, IN_TENSOR } message_kind;

static message_kind kind_of_field(message_kind outer, uint32_t number)
{
    if (outer == IN_GRAPH && number == ONNX_GRAPH_NODE)
        return IN_NODE;
    if (outer == IN_NODE && number == ONNX_NODE_ATTRIBUTE)
        return IN_ATTRIBUTE;
    if (outer == IN_ATTRIBUTE && number == ONNX_ATTRIBUTE_GRAPH)
        return IN_GRAPH;
    return (outer == IN_GRAPH && number == ONNX_GRAPH_INITIALIZER) ||
                   (outer == IN_ATTRIBUTE && number == ONNX_ATTRIBUTE_TENSOR)
               ? IN_TENSOR
               : IN_OTHER;
}

static bool is_external(nn_pb_span tensor)
{
    bool found = false;
    for (nn_pb c = {tensor}; nn_pb_next(&c);)
        found = c.number == ONNX_TENSOR_LOCATION ? c.value == 1 : found;
    return found;
}

/* External data moves into the file, unless the new model can go on sharing the old one's. */
static nn_status copy_tensor(serializer *s, nn_pb_span message)
{
    const nn_onnx_draft *d = s->d;
    if (!is_external(message) || (d->original->is_beside && !d->standalone)) {
        nn_pb_put_raw(&s->w, message);
        return NN_OK;
    }
    nn_onnx_data data;
    NN_TRY(nn_onnx_decode_tensor(message, &s->folder, &data, d->arena, d->error));
    if (data.tensor.type == NN_OPAQUE)
        return nn_fail(d->error, NN_UNSUPPORTED,
                       "nnref cannot copy the external data of \"%.100s\", whose type it lacks; "
                       "write the new model into the original's folder",
                       data.name);
    return nn_onnx_put_tensor(&s->w, &data, d->error);
}

static nn_status copy_field(serializer *s, message_kind outer, const nn_pb *field, int depth)
{
    message_kind kind = field->wire == NN_PB_BYTES ? kind_of_field(outer, field->number) : IN_OTHER;
    /* Exporters leave source code and its paths in these. */
    if (s->d->standalone && outer == IN_NODE &&
        (field->number == NODE_DOC || field->number == NODE_METADATA))
        return NN_OK;
    if (kind == IN_OTHER) {
        nn_pb_put_raw(&s->w, field->whole);
        return NN_OK;
    }
    NN_REQUIRE(s->d, depth < 4 * NN_MAX_NESTING, "subgraphs are nested too deeply");
    nn_pb_nest nest = nn_pb_open(&s->w, field->number);
    if (kind == IN_TENSOR)
        NN_TRY(copy_tensor(s, field->payload));
    nn_pb c = {field->payload};
    while (kind != IN_TENSOR && nn_pb_next(&c))
        NN_TRY(copy_field(s, kind, &c, depth + 1));
    nn_pb_close(&s->w, nest);
    return nn_onnx_check_cursor(&c, "the graph", s->d->error);
}

static void put_names(serializer *s, uint32_t number, nn_onnx_tensors list)
{
    for (size_t k = 0; k < list.count; k++)
        nn_pb_put_text(&s->w, number, list.at[k] ? list.at[k]->name : "");
}

static nn_status put_node(serializer *s, const nn_onnx_node *node)
{
    nn_pb_nest nest = nn_pb_open(&s->w, ONNX_GRAPH_NODE);
    put_names(s, ONNX_NODE_INPUT, node->in);
    put_names(s, ONNX_NODE_OUTPUT, node->out);
    if (node->name[0])
        nn_pb_put_text(&s->w, ONNX_NODE_NAME, node->name);
    for (nn_pb c = {node->message}; nn_pb_next(&c);)
        if (c.number > ONNX_NODE_NAME)
            NN_TRY(copy_field(s, IN_NODE, &c, 0));
    nn_pb_close(&s->w, nest);
    return NN_OK;
}

static bool has_tensor(nn_onnx_tensors list, const nn_onnx_tensor *t)
{
    for (size_t k = 0; k < list.count; k++)
        if (list.at[k] == t)
            return true;
    return false;
}

static void need_all(nn_onnx_tensors list)
{
    for (size_t k = 0; k < list.count; k++)
        if (list.at[k])
            list.at[k]->is_needed = true;
}

/* Marks the nodes that go with `is_absorbed`, and the tensors that stay with `is_needed`. */
static nn_status choose_what_stays(nn_onnx_draft *d)
{
    need_all(d->graph->outputs);
    for (size_t n = d->node_count; n-- > 0;) {
        nn_onnx_node *node = d->nodes[n];
        node->is_absorbed = d->drops_unused;
        for (size_t k = 0; k < node->out.count; k++) {
            const nn_onnx_tensor *t = node->out.at[k];
            node->is_absorbed &= !t || !t->is_needed || t->origin == NN_ONNX_INPUT;
        }
        if (node->is_absorbed)
            continue;
        need_all(node->in);
        need_all(node->out);
        need_all(node->captures);
    }
    for (size_t i = 0; i < d->graph->tensors.count; i++) {
        const nn_onnx_tensor *t = d->graph->tensors.at[i];
        NN_REQUIRE(d,
                   !t->is_needed || t->origin != NN_ONNX_INPUT || has_tensor(d->graph->inputs, t),
                   "the chosen ops also depend on the input \"%.100s\"; widen --ops", t->name);
    }
    return NN_OK;
}

/* Old files list each initializer as an input too. */
static nn_status declare_as_input(serializer *s, nn_onnx_tensor *t)
{
    nn_onnx_data data;
    if (!t->declared.message.bytes) {
        NN_TRY(nn_onnx_decode_tensor(t->initializer, &s->folder, &data, s->d->arena, s->d->error));
        NN_TRY(nn_onnx_declare(s->d, t, (nn_onnx_declaration){data.code, true, data.tensor.shape}));
    }
    nn_pb_put_bytes(&s->w, ONNX_GRAPH_INPUT, t->declared.message);
    return NN_OK;
}

static nn_status put_declarations(serializer *s)
{
    const nn_onnx_graph *g = s->d->graph;
    for (size_t k = 0; k < g->inputs.count; k++)
        nn_pb_put_bytes(&s->w, ONNX_GRAPH_INPUT, g->inputs.at[k]->declared.message);
    for (size_t i = 0; s->ir_version < FIRST_IR_WITHOUT_WEIGHT_INPUTS && i < g->tensors.count; i++)
        if (g->tensors.at[i]->is_needed && g->tensors.at[i]->origin == NN_ONNX_INITIALIZER)
            NN_TRY(declare_as_input(s, g->tensors.at[i]));
    for (size_t k = 0; k < g->outputs.count; k++)
        nn_pb_put_bytes(&s->w, ONNX_GRAPH_OUTPUT, g->outputs.at[k]->declared.message);

    /* A standalone model's shapes are those of one run, which old declarations may contradict. */
    for (size_t i = 0; !s->d->standalone && i < g->tensors.count; i++) {
        const nn_onnx_tensor *t = g->tensors.at[i];
        if (t->is_needed && t->origin == NN_ONNX_COMPUTED && t->declared.code != 0 &&
            !has_tensor(g->outputs, t))
            nn_pb_put_bytes(&s->w, ONNX_GRAPH_VALUE_INFO, t->declared.message);
    }
    return NN_OK;
}

static nn_status put_graph(serializer *s)
{
    const nn_onnx_draft *d = s->d;
    nn_pb_nest graph = nn_pb_open(&s->w, ONNX_MODEL_GRAPH);
    for (size_t n = 0; n < d->node_count; n++)
        if (!d->nodes[n]->is_absorbed)
            NN_TRY(put_node(s, d->nodes[n]));
    nn_pb_put_text(&s->w, ONNX_GRAPH_NAME,
                   d->standalone || !d->graph->name[0] ? "main" : d->graph->name);
    for (size_t i = 0; i < d->graph->tensors.count; i++) {
        const nn_onnx_tensor *t = d->graph->tensors.at[i];
        if (t->origin != NN_ONNX_INITIALIZER || !t->is_needed)
            continue;
        nn_pb_nest tensor = nn_pb_open(&s->w, ONNX_GRAPH_INITIALIZER);
        NN_TRY(copy_tensor(s, t->initializer));
        nn_pb_close(&s->w, tensor);
    }
    NN_TRY(put_declarations(s));
    for (nn_pb c = {d->graph->message}; !d->standalone && nn_pb_next(&c);)
        if (c.number >= GRAPH_ANNOTATION)
            nn_pb_put_raw(&s->w, c.whole);
    nn_pb_close(&s->w, graph);
    return NN_OK;
}

static bool is_mark(nn_pb_span entry)
{
    for (nn_pb c = {entry}; nn_pb_next(&c);)
        if (c.number == ONNX_ENTRY_KEY)
            return c.payload.size == strlen(MARK_KEY) &&
                   memcmp(c.payload.bytes, MARK_KEY, c.payload.size) == 0;
    return false;
}

static bool model_keeps(const serializer *s, const nn_pb *field)
{
    if (s->d->standalone)
        return field->number <= MODEL_PRODUCER_VERSION;
    return field->number != ONNX_MODEL_GRAPH && field->number != ONNX_MODEL_OPSET &&
           field->number != ONNX_MODEL_FUNCTION &&
           !(field->number == ONNX_MODEL_METADATA && is_mark(field->payload));
}

static nn_status put_model(serializer *s)
{
    const nn_model *model = s->d->original->model;
    for (nn_pb c = {{model->bytes, model->size}}; nn_pb_next(&c);) {
        s->ir_version = c.number == ONNX_MODEL_IR_VERSION ? c.value : s->ir_version;
        if (c.number == ONNX_MODEL_GRAPH && c.payload.bytes == s->d->graph->message.bytes)
            NN_TRY(put_graph(s));
        else if (model_keeps(s, &c))
            nn_pb_put_raw(&s->w, c.whole);
    }
    for (size_t i = 0; i < s->d->opset_count; i++)
        nn_pb_put_bytes(&s->w, ONNX_MODEL_OPSET, s->d->opsets[i].message);
    nn_pb_nest mark = nn_pb_open(&s->w, ONNX_MODEL_METADATA);
    nn_pb_put_text(&s->w, ONNX_ENTRY_KEY, MARK_KEY);
    nn_pb_put_text(&s->w, ONNX_ENTRY_VALUE, NN_MODEL_MARK);
    nn_pb_close(&s->w, mark);
    return NN_OK;
}

/* Moving them in would fill the memory before it failed. */
static nn_status refuse_too_much_data(serializer *s)
{
    const nn_onnx_draft *d = s->d;
    uint64_t bytes = 0;
    for (size_t i = 0; i < d->graph->tensors.count && (d->standalone || !d->original->is_beside);
         i++) {
        const nn_onnx_tensor *t = d->graph->tensors.at[i];
        nn_onnx_data data;
        if (t->origin != NN_ONNX_INITIALIZER || !t->is_needed || !is_external(t->initializer))
            continue;
        NN_TRY(nn_onnx_decode_tensor(t->initializer, &s->folder, &data, d->arena, d->error));
        bytes += data.stored_bits ? nn_count(&data.tensor) / 8 * (size_t)data.stored_bits
                                  : nn_bytes(&data.tensor);
    }
    s->has_moved_data = bytes > 0;
    return bytes > INT32_MAX ? nn_fail(d->error, NN_LIMIT, "it is too large") : NN_OK;
}

nn_status nn_onnx_draft_write(nn_onnx_draft *d, nn_model_file *file)
{
    serializer s = {d, {d->arena}, .folder = {d->original->path, d->original->model->data_files}};
    nn_pb_span bytes;
    NN_TRY(choose_what_stays(d));
    nn_status status = refuse_too_much_data(&s);
    if (status == NN_OK)
        status = put_model(&s);
    if (status == NN_OK)
        status = nn_pb_finish(&s.w, &bytes, d->error);
    if (status == NN_LIMIT && s.has_moved_data)
        return nn_fail(
            d->error, NN_LIMIT,
            "with its external data the new file would be past ONNX's limit of 2 GiB; %s",
            d->standalone ? "choose fewer ops"
                          : "write it into the original's folder, where it shares them");
    NN_TRY(status);
    *file = (nn_model_file){(unsigned char *)bytes.bytes, bytes.size, ".onnx"};
    return NN_OK;
}
