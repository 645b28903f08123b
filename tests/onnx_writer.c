#include "tests/onnx_writer.h"

#include "interp/load.h"
#include "interp/onnx/file.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>

typedef struct {
    unsigned char *bytes;
    size_t size;
} message;

typedef struct {
    const char *at;
    int opset;
    message imports; /* and local functions */
    struct {
        const char *name;
        message proto;
    } constants[256];
    size_t constant_count;
} script;

static void put_bytes(message *m, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        m->bytes = nn_arena_grow(test_arena(), m->bytes, m->size, 1);
        m->bytes[m->size++] = ((const unsigned char *)bytes)[i];
    }
}

static void put_varint(message *m, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_bytes(m, &(unsigned char){(unsigned char)(value | 0x80)}, 1);
    put_bytes(m, &(unsigned char){(unsigned char)value}, 1);
}

static void put_int(message *m, unsigned field, int64_t value)
{
    put_varint(m, field << 3 | NN_PB_VARINT);
    put_varint(m, (uint64_t)value);
}

static void put_float(message *m, unsigned field, float value)
{
    put_varint(m, field << 3 | NN_PB_32_BITS);
    put_bytes(m, &value, sizeof value);
}

static void put_message(message *m, unsigned field, message inner)
{
    put_varint(m, field << 3 | NN_PB_BYTES);
    put_varint(m, inner.size);
    put_bytes(m, inner.bytes, inner.size);
}

static void put_text(message *m, unsigned field, const char *text)
{
    put_message(m, field, (message){(unsigned char *)text, strlen(text)});
}

/* A word, a semicolon, or "" at the end. */
static char *next_word(script *s)
{
    s->at += strspn(s->at, " \n");
    size_t length = *s->at == ';' ? 1 : strcspn(s->at, " \n;");
    s->at += length;
    return nn_arena_text(test_arena(), s->at - length, length);
}

static bool is(const char *word, const char *text)
{
    return strcmp(word, text) == 0;
}

static char *next_in_statement(script *s)
{
    char *word = next_word(s);
    return word[0] && !is(word, ";") ? word : NULL;
}

static int type_code(const char *name)
{
    for (nn_type type = 0; type < NN_RESOURCE; type++)
        if (is(name, nn_types[type].name))
            return nn_onnx_code_of(type);
    if (is(name, "e4m3") || is(name, "e8m0"))
        return is(name, "e4m3") ? ONNX_FLOAT8E4M3FN : ONNX_FLOAT8E8M0;
    cr_assert(is(name, "int4") || is(name, "uint4") || is(name, "int2") || is(name, "string"),
              "no type %s", name);
    if (is(name, "int2"))
        return ONNX_INT2;
    return is(name, "int4") ? ONNX_INT4 : is(name, "uint4") ? ONNX_UINT4 : ONNX_STRING;
}

static message declaration(script *s)
{
    message info = {0}, type = {0}, tensor = {0}, shape = {0};
    put_text(&info, ONNX_INFO_NAME, next_word(s));
    const char *type_name = next_in_statement(s);
    if (!type_name)
        return info;
    char *dims = next_word(s);
    bool has_shape = !is(dims, "?");
    for (char *d = strtok(dims, ",-?"); d; d = strtok(NULL, ",")) {
        message dim = {0};
        if (isdigit((unsigned char)d[0]))
            put_int(&dim, ONNX_DIM_VALUE, strtoll(d, NULL, 10));
        else
            put_text(&dim, ONNX_DIM_SYMBOL, d);
        put_message(&shape, ONNX_SHAPE_DIM, dim);
    }
    put_int(&tensor, ONNX_TENSOR_TYPE_ELEMENT, type_code(type_name));
    if (has_shape)
        put_message(&tensor, ONNX_TENSOR_TYPE_SHAPE, shape);
    put_message(&type, ONNX_TYPE_TENSOR, tensor);
    put_message(&info, ONNX_INFO_TYPE, type);
    return info;
}

static void put_entry(message *m, const char *key, const char *value)
{
    message entry = {0};
    put_text(&entry, ONNX_ENTRY_KEY, key);
    put_text(&entry, ONNX_ENTRY_VALUE, value);
    put_message(m, ONNX_TENSOR_EXTERNAL, entry);
}

static message raw_values(char *list, int code, nn_shape shape)
{
    size_t count = nn_span(&shape, 0, shape.rank), given = 0;
    double *values = nn_arena_alloc(test_arena(), count + strlen(list), sizeof *values);
    for (char *v = strtok(list, ",;"); v; v = strtok(NULL, ","))
        values[given++] = strtod(v, NULL);
    for (size_t i = given; i < count; i++)
        values[i] = values[i - given];
    nn_tensor t = tensor_of(nn_onnx_type_of(code), shape, PLAIN, values, count);
    size_t bits = (size_t)nn_onnx_bits_of(code);
    if (bits == 0)
        return (message){t.data, nn_bytes(&t)};
    unsigned char *packed = nn_arena_alloc(test_arena(), count, 1);
    for (size_t i = 0; i < count; i++)
        packed[i * bits / 8] |=
            (unsigned char)((nn_int_at(&t, i) & ((1 << bits) - 1)) << i * bits % 8);
    return (message){packed, (count * bits + 7) / 8};
}

static message tensor_proto(script *s)
{
    message m = {0};
    nn_shape shape = {0};
    const char *name = next_word(s);
    int code = type_code(next_word(s));
    for (char *d = strtok(next_word(s), ",-"); d; d = strtok(NULL, ",")) {
        shape.dim[shape.rank++] = strtoul(d, NULL, 10);
        put_int(&m, ONNX_TENSOR_DIMS, strtoll(d, NULL, 10));
    }
    put_int(&m, ONNX_TENSOR_TYPE, code);
    put_text(&m, ONNX_TENSOR_NAME, name);
    if (is(next_word(s), "in")) {
        put_entry(&m, "location", next_word(s));
        put_entry(&m, "offset", next_word(s));
        put_int(&m, ONNX_TENSOR_LOCATION, 1);
    } else {
        put_message(&m, ONNX_TENSOR_RAW, raw_values(next_word(s), code, shape));
    }
    cr_assert(s->constant_count < NN_LENGTH(s->constants));
    s->constants[s->constant_count].name = name;
    s->constants[s->constant_count++].proto = m;
    return m;
}

static message graph_proto(script *s);

/* Returns the attribute's kind. */
static int put_attribute_value(script *s, message *m, char *value)
{
    bool is_list = value[0] == '[', is_text = value[is_list] == '\'';
    if (value[0] == '@') {
        put_text(m, ONNX_ATTRIBUTE_REFERENCE, value + 1);
        return 0;
    }
    if (value[0] == '{') {
        put_message(m, ONNX_ATTRIBUTE_GRAPH, graph_proto(s));
        return ONNX_KIND_GRAPH;
    }
    for (size_t i = 0; value[0] == '$' && i < s->constant_count; i++) {
        if (is(s->constants[i].name, value + 1)) {
            put_message(m, ONNX_ATTRIBUTE_TENSOR, s->constants[i].proto);
            return ONNX_KIND_TENSOR;
        }
    }
    int single = is_text ? ONNX_KIND_TEXT : strchr(value, '.') ? ONNX_KIND_FLOAT : ONNX_KIND_INT;
    int kind = single + (is_list ? ONNX_KIND_FLOATS - ONNX_KIND_FLOAT : 0);
    for (char *v = strtok(value, "[],'"); v; v = strtok(NULL, "[],'")) {
        if (is_text)
            put_text(m, (unsigned)kind + 1, v);
        else if (single == ONNX_KIND_FLOAT)
            put_float(m, (unsigned)kind + 1, strtof(v, NULL));
        else
            put_int(m, (unsigned)kind + 1, strtoll(v, NULL, 10));
    }
    return kind;
}

static message attribute_proto(script *s, char *word)
{
    message m = {0};
    char *equals = strchr(word, '=');
    *equals = 0;
    put_text(&m, ONNX_ATTRIBUTE_NAME, word);
    put_int(&m, ONNX_ATTRIBUTE_KIND, put_attribute_value(s, &m, equals + 1));
    return m;
}

static void put_import(message *m, const char *domain, int version)
{
    message opset = {0};
    put_text(&opset, ONNX_OPSET_DOMAIN, domain);
    put_int(&opset, ONNX_OPSET_VERSION, version);
    put_message(m, ONNX_MODEL_OPSET, opset);
}

static message node_proto(script *s, char *op)
{
    message m = {0};
    char *name = strchr(op, '#'), *colon = strchr(op, ':');
    if (name) {
        *name = 0;
        put_text(&m, ONNX_NODE_NAME, name + 1);
    }
    if (colon) {
        *colon = 0;
        put_text(&m, ONNX_NODE_DOMAIN, op);
        put_import(&s->imports, op, 1);
    }
    put_text(&m, ONNX_NODE_OP_TYPE, colon ? colon + 1 : op);
    unsigned field = ONNX_NODE_INPUT;
    for (char *word; (word = next_in_statement(s));) {
        if (is(word, "->")) {
            field = ONNX_NODE_OUTPUT;
        } else if (strchr(word, '=')) {
            put_message(&m, ONNX_NODE_ATTRIBUTE, attribute_proto(s, word));
        } else {
            put_text(&m, field, is(word, "-") ? "" : word);
        }
    }
    return m;
}

static void put_function(script *s)
{
    message m = {0};
    unsigned field = ONNX_FUNCTION_INPUT;
    put_text(&m, ONNX_FUNCTION_NAME, next_word(s));
    put_text(&m, ONNX_FUNCTION_DOMAIN, "local");
    for (char *word = next_word(s); !is(word, "{"); word = next_word(s)) {
        if (is(word, "->"))
            field = ONNX_FUNCTION_OUTPUT;
        else if (strchr(word, '='))
            put_message(&m, ONNX_FUNCTION_DEFAULT, attribute_proto(s, word));
        else
            put_text(&m, field, word);
    }
    for (char *word = next_word(s); !is(word, "}"); word = next_word(s))
        put_message(&m, ONNX_FUNCTION_NODE, node_proto(s, word));
    put_message(&s->imports, ONNX_MODEL_FUNCTION, m);
}

static message graph_proto(script *s)
{
    message m = {0};
    put_text(&m, ONNX_GRAPH_NAME, "test");
    for (char *word = next_word(s); word[0] && !is(word, "}"); word = next_word(s)) {
        if (is(word, "opset"))
            s->opset = (int)strtol(next_word(s), NULL, 10);
        else if (is(word, "function"))
            put_function(s);
        else if (is(word, "input"))
            put_message(&m, ONNX_GRAPH_INPUT, declaration(s));
        else if (is(word, "output"))
            put_message(&m, ONNX_GRAPH_OUTPUT, declaration(s));
        else if (is(word, "info"))
            put_message(&m, ONNX_GRAPH_VALUE_INFO, declaration(s));
        else if (is(word, "const"))
            put_message(&m, ONNX_GRAPH_INITIALIZER, tensor_proto(s));
        else if (!is(word, ";"))
            put_message(&m, ONNX_GRAPH_NODE, node_proto(s, word));
    }
    return m;
}

const char *onnx_model(const char *format, ...)
{
    static int serial;
    char text[16384];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cr_assert(length < (int)sizeof text);

    script s = {.at = text, .opset = 17};
    message m = {0};
    put_int(&m, ONNX_MODEL_IR_VERSION, 10);
    put_message(&m, ONNX_MODEL_GRAPH, graph_proto(&s));
    put_bytes(&m, s.imports.bytes, s.imports.size);
    put_import(&m, "", s.opset);
    return scratch_file(nn_arena_format(test_arena(), "model%d.onnx", serial++), m.bytes, m.size);
}

const char *onnx_tensor_file(const char *file_name, const char *text)
{
    message m = tensor_proto(&(script){.at = text});
    return scratch_file(file_name, m.bytes, m.size);
}

static nn_status load_onnx(const char *path, nn_model **model, nn_error *error)
{
    size_t size;
    const char *bytes = file_contents(path, &size);
    return nn_model_load_at(path, bytes, size, NULL, model, error);
}

nn_tensor onnx_result(const char *path, size_t k, const nn_tensor *inputs, size_t count)
{
    nn_error error;
    nn_model *model;
    nn_plan *plan;
    nn_runner *runner;
    nn_tensor t;
    assert_ok(&error, load_onnx(path, &model, &error));
    assert_ok(&error, nn_plan_create(model, NULL, &plan, &error));
    assert_ok(&error, nn_runner_create(plan, NULL, &runner, &error));
    const nn_graph *g = model->graphs;
    cr_assert(count == g->inputs.count && k < g->outputs.count);
    for (size_t i = 0; i < count; i++) {
        int id = g->inputs.id[i];
        assert_ok(&error,
                  nn_from_file_layout(&g->values[id], &inputs[i], &t, test_arena(), &error));
        assert_ok(&error, nn_runner_set(runner, id, &t, &error));
    }
    assert_ok(&error, nn_runner_run(runner, &error));
    int id = g->outputs.id[k];
    assert_ok(&error, nn_tensor_copy(nn_runner_tensor(runner, id), &t, test_arena(), &error));
    t.quant = PLAIN;
    assert_ok(&error, nn_to_file_layout(&g->values[id], &t, &t, test_arena(), &error));
    nn_runner_free(runner);
    nn_plan_free(plan);
    nn_model_free(model);
    return t;
}

const char *onnx_refusal(const char *path)
{
    nn_error error;
    nn_model *model;
    nn_plan *plan = NULL;
    nn_status status = load_onnx(path, &model, &error);
    if (status == NN_OK)
        status = nn_plan_create(model, NULL, &plan, &error);
    nn_plan_free(plan);
    nn_model_free(model);
    cr_assert(status != NN_OK, "the model was accepted");
    return nn_arena_format(test_arena(), "%s", error.message);
}
