#include "tests/sketch.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_TENSORS = 64, MAX_WORDS = 32, MAX_NUMBERS = 1024 };

typedef struct {
    const char *names[MAX_TENSORS];
    bool is_constant[MAX_TENSORS], is_read[MAX_TENSORS], is_written[MAX_TENSORS];
    int tensor_count, op_count, buffer_count;
    const char *tensors, *ops, *codes, *buffers;
} drawing;

#define TEXT(...) nn_arena_format(test_arena(), __VA_ARGS__)
#define APPEND(list, ...) ((list) = TEXT("%s%s%s", list, *(list) ? "," : "", TEXT(__VA_ARGS__)))

static size_t read_numbers(const char *text, double *numbers)
{
    size_t count = 0;
    for (char *end; strcmp(text, "-") != 0 && *text; text = end + (*end == ',')) {
        cr_assert(count < MAX_NUMBERS);
        numbers[count++] = strtod(text, &end);
        cr_assert(end != text, "no number at \"%s\"", text);
    }
    return count;
}

static const char *setting(char **words, const char *key, const char *fallback)
{
    for (; *words; words++)
        if (strncmp(*words, key, strlen(key)) == 0)
            return strcmp(key, "=") == 0 ? words[1] : *words + strlen(key);
    return fallback;
}

static int add_buffer(drawing *d, nn_tensor t, const char *values)
{
    double pattern[MAX_NUMBERS], *all = nn_arena_alloc(test_arena(), nn_count(&t), sizeof *all);
    size_t period = read_numbers(values, pattern);
    cr_assert(period > 0);
    for (size_t i = 0; i < nn_count(&t); i++)
        all[i] = pattern[i % period];
    t = tensor_of(t.type, t.shape, PLAIN, all, nn_count(&t));
    char *bytes = nn_arena_alloc(test_arena(), nn_bytes(&t) + 1, 4), *end = bytes;
    for (size_t i = 0; i < nn_bytes(&t); i++)
        end += snprintf(end, 5, "%s%d", i ? "," : "", ((unsigned char *)t.data)[i]);
    APPEND(d->buffers, "{data:[%s]}", bytes);
    return ++d->buffer_count;
}

static const char *quantization(char **words)
{
    const char *scales = setting(words, "s=", NULL), *zeros = "";
    double numbers[MAX_NUMBERS];
    if (!scales)
        return "";
    for (size_t k = read_numbers(scales, numbers); k > 0; k--)
        APPEND(zeros, "%s", setting(words, "z=", "0"));
    return TEXT(",quantization:{scale:[%s],zero_point:[%s],quantized_dimension:%s}", scales, zeros,
                setting(words, "axis=", "0"));
}

static void add_tensor(drawing *d, char **words)
{
    nn_tensor t = {0};
    while (strcmp(nn_types[t.type].name, words[1]) != 0)
        cr_assert(++t.type < NN_TYPE_COUNT, "no type %s", words[1]);
    for (char *letter = words[1]; *letter; letter++)
        *letter = (char)toupper(*letter);

    double dims[MAX_NUMBERS];
    const char *shape = "", *signature = "", *values = setting(words, "=", NULL);
    long open = strtol(setting(words, "open=", "-1"), NULL, 10);
    t.shape.rank = (int)read_numbers(words[2], dims);
    for (int k = 0; k < t.shape.rank; k++) {
        t.shape.dim[k] = (size_t)dims[k];
        APPEND(shape, "%.0f", dims[k]);
        APPEND(signature, "%.0f", k == open ? -1 : dims[k]);
    }
    cr_assert(d->tensor_count < MAX_TENSORS);
    d->is_constant[d->tensor_count] = values != NULL;
    d->names[d->tensor_count++] = words[0];
    int buffer = values ? add_buffer(d, t, values) : 0;
    APPEND(d->tensors, "{name:'%s',type:%s,shape:[%s],shape_signature:[%s],buffer:%d%s}", words[0],
           words[1], shape, signature, buffer, quantization(words));
}

static const char *add_operand(const drawing *d, const char *list, const char *name, bool *marks)
{
    int index = d->tensor_count - 1;
    while (index >= 0 && strcmp(d->names[index], name) != 0)
        index--;
    cr_assert(index >= 0 || strcmp(name, "-") == 0, "no tensor %s", name);
    if (index >= 0)
        marks[index] = true;
    return APPEND(list, "%d", index);
}

static void add_op(drawing *d, char **words)
{
    char *version = strchr(words[0], '@');
    if (version)
        *version++ = '\0';
    if (strncmp(words[0], "custom:", 7) == 0)
        APPEND(d->codes, "{builtin_code:CUSTOM,custom_code:'%s'}", words[0] + 7);
    else
        APPEND(d->codes, "{builtin_code:%s,version:%s}", words[0], version ? version : "1");

    const char *in = "", *out = "", *options = "";
    for (words++; strcmp(*words, "->") != 0; words++)
        in = add_operand(d, in, *words, d->is_read);
    for (words++; *words && !strchr(*words, '{'); words++)
        out = add_operand(d, out, *words, d->is_written);
    if (*words)
        options = TEXT(",builtin_options_type:%.*sOptions,builtin_options:%s",
                       (int)strcspn(*words, "{"), *words, strchr(*words, '{'));
    APPEND(d->ops, "{opcode_index:%d,inputs:[%s],outputs:[%s]%s}", d->op_count++, in, out, options);
}

static void add_statement(drawing *d, char *text)
{
    char *words[MAX_WORDS + 1] = {0}, *rest;
    bool is_op = strstr(text, "->") != NULL;
    size_t count = 0;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        cr_assert(count < MAX_WORDS);
        words[count++] = word;
    }
    cr_assert(count == 0 || count >= 3, "a statement is too short: %s", words[0]);
    if (count >= 3)
        (is_op ? add_op : add_tensor)(d, words);
}

const char *sketch(const char *format, ...)
{
    static int made;
    enum { MAX_TEXT = 1 << 17 };
    char *text = nn_arena_alloc(test_arena(), MAX_TEXT, 1), *rest;
    va_list arguments;
    va_start(arguments, format);
    cr_assert(vsnprintf(text, MAX_TEXT, format, arguments) < MAX_TEXT);
    va_end(arguments);

    drawing d = {.tensors = "", .ops = "", .codes = "", .buffers = "{}"};
    for (char *line = strtok_r(text, ";", &rest); line; line = strtok_r(NULL, ";", &rest))
        add_statement(&d, line);
    const char *inputs = "", *outputs = "";
    for (int k = 0; k < d.tensor_count; k++) {
        if (d.is_read[k] && !d.is_written[k] && !d.is_constant[k])
            APPEND(inputs, "%d", k);
        if (d.is_written[k] && !d.is_read[k])
            APPEND(outputs, "%d", k);
    }
    return model_from_json(TEXT("sketch%d", made++),
                           TEXT("{version:3,operator_codes:[%s],buffers:[%s],subgraphs:[{tensors:[%"
                                "s],inputs:[%s],outputs:[%s],operators:[%s]}]}",
                                d.codes, d.buffers, d.tensors, inputs, outputs, d.ops));
}

json_t *parsed(const char *text)
{
    json_t *root = json_loads(text, 0, NULL);
    cr_assert(root != NULL, "no JSON in:\n%s", text);
    /* The leak checker finds it there. */
    cr_assert(nn_arena_copy(test_arena(), (const void *)&root, 1, sizeof(json_t *)) != NULL);
    return root;
}

json_t *member(json_t *root, const char *path)
{
    char *rest, *keys = TEXT("%s", path);
    for (char *key = strtok_r(keys, ".", &rest); key; key = strtok_r(NULL, ".", &rest))
        root = json_is_array(root) ? json_array_get(root, strtoul(key, NULL, 10))
                                   : json_object_get(root, key);
    cr_assert(root != NULL, "the JSON has no %s", path);
    return root;
}
