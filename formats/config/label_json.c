/* Labels as Keras, Hugging Face, torchvision and COCO keep them. */
#include "formats/config/label_list.h"

#include "formats/io/json_file.h"

#include <stdlib.h>
#include <string.h>

/* The member under the first of these keys that the object has, or NULL. */
static json_t *member_of(const json_t *object, const char *keys)
{
    for (size_t length;; keys += length + 1) {
        length = strcspn(keys, "|");
        json_t *member = json_object_getn(object, keys, length);
        if (member || !keys[length])
            return member;
    }
}

static bool parse_number(const char *text, size_t *number)
{
    if (!text || !*text || text[strspn(text, "0123456789")])
        return false;
    unsigned long long value = strtoull(text, NULL, 10);
    *number = (size_t)value;
    return value < NN_MOST_CLASSES;
}

static bool number_in(const json_t *json, size_t *number)
{
    if (!nn_json_is_whole(json, 0, NN_MOST_CLASSES - 1))
        return parse_number(json_string_value(json), number);
    *number = (size_t)json_number_value(json);
    return true;
}

/* "cat", ["n02123045", "cat"], [7, "cat"] or {"id": 7, "name": "cat"}. The last two set the number.
 */
static const char *name_in(const json_t *json, size_t *number)
{
    const json_t *first = json_array_get(json, 0),
                 *last = json_array_get(json, json_array_size(json) - 1);
    size_t stated;
    if (number_in(member_of(json, NN_LABEL_NUMBERS), &stated) ||
        (json_is_number(first) && number_in(first, &stated)))
        *number = stated;
    if (json_is_number(last) && number_in(last, number))
        return json_string_value(first);
    return json_string_value(json_is_object(json) ? member_of(json, NN_LABEL_NAMES)
                             : last               ? last
                                                  : json);
}

static nn_status add(nn_label_list *list, size_t number, const char *name, nn_arena *arena,
                     nn_error *error)
{
    nn_label label = {number, nn_arena_format(arena, "%s", name)};
    if (!label.name)
        return nn_out_of_memory(error);
    NN_APPEND(arena, error, list->at, list->count, label);
    return NN_OK;
}

static nn_status read_array(const json_t *array, nn_label_list *list, nn_arena *arena,
                            nn_error *error)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        size_t number = i;
        const char *name = json_is_number(item)
                               ? nn_arena_format(arena, "%.15g", json_number_value(item))
                               : name_in(item, &number);
        NN_CHECK(error, name, "label %zu is not a name, nor an object with a \"name\"", i);
        NN_TRY(add(list, number, name, arena, error));
    }
    return NN_OK;
}

static nn_status read_object(json_t *object, nn_label_list *list, nn_arena *arena, nn_error *error)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at), *name = NULL;
        const json_t *value = json_object_iter_value(at);
        size_t number, unused;
        if (!json_is_number(value) && parse_number(key, &number))
            name = name_in(value, &unused);
        else if (number_in(value, &number))
            name = key;
        NN_CHECK(error, name,
                 "\"%.60s\" pairs no class number with a label; give a list of names, or an object "
                 "like {\"0\": \"cat\"} or {\"cat\": 0}",
                 key);
        NN_TRY(add(list, number, name, arena, error));
    }
    return NN_OK;
}

/* A model's configuration has the labels under a key. */
static json_t *labels_in(json_t *root)
{
    json_t *inner = member_of(root, "id2label|labels|names|classes|class_names|label_names|"
                                    "categories|label2id|class_to_idx");
    size_t number;
    void *only = json_object_size(root) == 1 ? json_object_iter(root) : NULL;
    if (only && !parse_number(json_object_iter_key(only), &number))
        inner = json_object_iter_value(only);
    return json_is_array(inner) || json_is_object(inner) ? labels_in(inner) : root;
}

nn_status nn_read_json_labels(const char *text, bool must_be_json, nn_label_list *list,
                              nn_arena *arena, nn_error *error)
{
    json_t *root;
    const char *start = text + strspn(text, " \t\n");
    if (*start != '[' && *start != '{' && !must_be_json)
        return NN_OK;
    /* Python's lists and dictionaries are read as lines, and so is a vocabulary's [PAD]. */
    const char *first = start + (*start != '\0');
    first += strspn(first, " \t\n");
    if (nn_json_parse(text, strlen(text), &root, error) != NN_OK)
        return *first == '"' || *first == '{' || (*start != '[' && *start != '{') ? error->status
                                                                                  : NN_OK;
    json_t *labels = labels_in(root);
    nn_status status = json_is_array(labels) ? read_array(labels, list, arena, error)
                                             : read_object(labels, list, arena, error);
    json_decref(root);
    NN_TRY(status);
    NN_CHECK(error, list->count > 0, "it holds no labels");
    return NN_OK;
}
