#include "formats/io/json_file.h"

#include "formats/io/folder.h"
#include "formats/io/text_source.h"

#include <float.h>
#include <math.h>
#include <string.h>

nn_status nn_json_parse(const void *bytes, size_t size, json_t **root, nn_error *error)
{
    nn_arena scratch = {0};
    char *text;
    json_error_t problem;
    *root = NULL;
    if (size > NN_MOST_TEXT_BYTES)
        return nn_fail(error, NN_LIMIT, "it is above the limit of %d MiB for JSON",
                       NN_MOST_TEXT_BYTES >> 20);
    nn_status status = nn_decode_text(bytes, size, &text, &scratch, error);
    *root = status == NN_OK ? json_loads(text, JSON_REJECT_DUPLICATES, &problem) : NULL;
    nn_arena_free(&scratch);
    if (status == NN_OK && !*root)
        return nn_fail(error, NN_INVALID, "line %d: it is not valid JSON: %s", problem.line,
                       problem.text);
    return status;
}

nn_status nn_json_load(const char *path, json_t **root, nn_error *error)
{
    nn_mapping file;
    *root = NULL;
    NN_TRY(nn_open_file(path, 0, &file, error));
    nn_status status = nn_json_parse(file.bytes, file.size, root, error);
    nn_unmap_file(&file);
    return status == NN_OK ? NN_OK : nn_error_within(error, "%s", path);
}

json_t *nn_json_choice(const char *choices, int position)
{
    for (; position > 0 && strchr(choices, '|'); position--)
        choices = strchr(choices, '|') + 1;
    return json_stringn(choices, strcspn(choices, "|"));
}

nn_status nn_json_only_keys(const json_t *object, const char *keys, nn_error *error)
{
    NN_CHECK(error, json_is_object(object), "it must be a JSON object");
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value)
    {
        NN_CHECK(error, nn_choice_position(keys, key) >= 0,
                 "unknown key \"%.60s\"; the keys here are %s", key, keys);
    }
    return NN_OK;
}

nn_status nn_json_get_text(const json_t *object, const char *key, const char **value,
                           nn_error *error)
{
    const json_t *member = json_object_get(object, key);
    NN_CHECK(error, !member || json_is_string(member), "\"%s\" must be a string", key);
    if (member)
        *value = json_string_value(member);
    return NN_OK;
}

nn_status nn_json_get_bool(const json_t *object, const char *key, bool *value, nn_error *error)
{
    const json_t *member = json_object_get(object, key);
    NN_CHECK(error, !member || json_is_boolean(member), "\"%s\" must be true or false", key);
    if (member)
        *value = json_is_true(member);
    return NN_OK;
}

bool nn_json_is_whole(const json_t *value, double min, double max)
{
    double number = json_number_value(value);
    return json_is_number(value) && number == floor(number) && number >= min && number <= max;
}

nn_status nn_json_get_int(const json_t *object, const char *key, int min, int max, int *value,
                          nn_error *error)
{
    const json_t *member = json_object_get(object, key);
    NN_CHECK(error, !member || nn_json_is_whole(member, min, max),
             "\"%s\" must be a whole number from %d to %d", key, min, max);
    if (member)
        *value = (int)json_number_value(member);
    return NN_OK;
}

nn_status nn_json_get_float(const json_t *object, const char *key, float *value, nn_error *error)
{
    const json_t *member = json_object_get(object, key);
    NN_CHECK(error,
             !member || (json_is_number(member) && fabs(json_number_value(member)) <= FLT_MAX),
             "\"%s\" must be a number within float32's range", key);
    if (member)
        *value = (float)json_number_value(member);
    return NN_OK;
}

nn_status nn_json_get_choice(const json_t *object, const char *key, const char *choices, int *value,
                             nn_error *error)
{
    const json_t *member = json_object_get(object, key);
    if (!member)
        return NN_OK;
    NN_CHECK(error, json_is_string(member), "\"%s\" must be one of %s", key, choices);
    int position = nn_choice_in_any_case(choices, json_string_value(member));
    NN_CHECK(error, position >= 0, "\"%s\" is \"%.60s\", and must be one of %s", key,
             json_string_value(member), choices);
    *value = position;
    return NN_OK;
}
