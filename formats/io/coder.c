#include "formats/io/coder.h"

#include "formats/io/utf8.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789abcdef";

void nn_code_require(nn_coder *c, const char *key, bool condition)
{
    if (!condition && !c->failed)
        c->failed = key;
}

static void put(nn_coder *c, const char *key, json_t *value)
{
    nn_code_require(c, key, json_object_set_new(c->object, key, value) == 0);
}

/* NULL unless the member is there and has this type. */
static json_t *get(nn_coder *c, const char *key, json_type type)
{
    json_t *member = json_object_get(c->object, key);
    nn_code_require(c, key, member && json_typeof(member) == type);
    return c->failed ? NULL : member;
}

static bool has(const nn_coder *c, const char *key, json_type type)
{
    json_t *member = json_object_get(c->object, key);
    return member && json_typeof(member) == type;
}

void nn_code_bool(nn_coder *c, const char *key, bool *value)
{
    if (c->is_reading)
        *value = !has(c, key, JSON_FALSE) && get(c, key, JSON_TRUE);
    else
        put(c, key, json_boolean(*value));
}

static json_int_t get_integer(nn_coder *c, const char *key, json_int_t min, json_int_t max)
{
    json_int_t value = json_integer_value(get(c, key, JSON_INTEGER));
    nn_code_require(c, key, value >= min && value <= max);
    return c->failed ? 0 : value;
}

void nn_code_int(nn_coder *c, const char *key, int *value, int min, int max)
{
    if (c->is_reading)
        *value = (int)get_integer(c, key, min, max);
    else
        put(c, key, json_integer(*value));
}

void nn_code_size(nn_coder *c, const char *key, size_t *value, size_t end)
{
    if (c->is_reading)
        *value = (size_t)get_integer(c, key, 0,
                                     (json_int_t)(end < SIZE_MAX / 2 ? end : SIZE_MAX / 2) - 1);
    else
        put(c, key, json_integer((json_int_t)*value));
}

void nn_code_bits(nn_coder *c, const char *key, uint64_t *value)
{
    if (c->is_reading)
        *value = (uint64_t)get_integer(c, key, INT64_MIN, INT64_MAX);
    else
        put(c, key, json_integer((json_int_t)*value));
}

void nn_code_real(nn_coder *c, const char *key, double *value)
{
    if (!c->is_reading) {
        put(c, key,
            isfinite(*value) ? json_real(*value)
                             : json_string(isnan(*value) ? "nan"
                                           : *value > 0  ? "inf"
                                                         : "-inf"));
    } else if (has(c, key, JSON_STRING)) {
        *value = strtod(json_string_value(json_object_get(c->object, key)), NULL);
        nn_code_require(c, key, !isfinite(*value));
    } else {
        *value = has(c, key, JSON_INTEGER) ? (double)get_integer(c, key, INT64_MIN, INT64_MAX)
                                           : json_real_value(get(c, key, JSON_REAL));
    }
}

void nn_code_text_or_null(nn_coder *c, const char *key, const char **value)
{
    if (c->is_reading)
        *value = has(c, key, JSON_NULL) ? NULL : json_string_value(get(c, key, JSON_STRING));
    else
        put(c, key, nn_json_text(*value));
}

void nn_code_text(nn_coder *c, const char *key, const char **value)
{
    nn_code_text_or_null(c, key, value);
    nn_code_require(c, key, *value);
}

static json_t *hex_json(const unsigned char *bytes, size_t size)
{
    char *text = malloc(2 * size + 1);
    for (size_t i = 0; text && i < size; i++) {
        text[2 * i] = digits[bytes[i] >> 4];
        text[2 * i + 1] = digits[bytes[i] & 15];
    }
    json_t *json = text ? json_stringn_nocheck(text, 2 * size) : NULL;
    free(text);
    return json;
}

void nn_code_bytes(nn_coder *c, const char *key, void **bytes, size_t size)
{
    if (!c->is_reading) {
        put(c, key, *bytes ? hex_json(*bytes, size) : json_null());
        return;
    }
    const char *text;
    *bytes = NULL;
    nn_code_text_or_null(c, key, &text);
    if (!text)
        return;
    size_t length = strspn(text, digits);
    unsigned char *read = !text[length] && length % 2 == 0 && length / 2 == size
                              ? nn_arena_alloc(c->arena, size, 1)
                              : NULL;
    nn_code_require(c, key, read);
    for (size_t i = 0; read && i < length; i++)
        read[i / 2] = (unsigned char)(read[i / 2] << 4 |
                                      (text[i] <= '9' ? text[i] - '0' : text[i] - 'a' + 10));
    *bytes = read;
}

static void code_within(nn_coder *c, json_t *object, void *item, nn_code_members *members)
{
    json_t *outer = c->object;
    c->object = object;
    members(c, item);
    c->object = outer;
}

void nn_code_object(nn_coder *c, const char *key, void *item, nn_code_members *members)
{
    if (!c->is_reading)
        put(c, key, json_object());
    code_within(c, get(c, key, JSON_OBJECT), item, members);
}

void *nn_code_list(nn_coder *c, const char *key, void *items, size_t *count, size_t size,
                   nn_code_members *members)
{
    if (!c->is_reading)
        put(c, key, json_array());
    json_t *list = get(c, key, JSON_ARRAY);
    if (c->is_reading) {
        items = nn_arena_alloc(c->arena, json_array_size(list), size);
        *count = items ? json_array_size(list) : 0;
        nn_code_require(c, key, items);
    }
    for (size_t i = 0; i < *count && !c->failed; i++) {
        nn_code_require(c, key, c->is_reading || json_array_append_new(list, json_object()) == 0);
        code_within(c, json_array_get(list, i), (char *)items + i * size, members);
    }
    return items;
}
