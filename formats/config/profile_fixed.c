/* The "fixed" section of a profile file. */
#include "formats/config/profile_parts.h"

#include <string.h>

#define ROLE_KEYS "default|weights|bias|accumulator|result|table|softmax"

static const char *const role_keys[NN_FIXED_ROLES] = {"weights", "bias", "accumulator", "result"};
static const char *const softmax_keys[NN_SOFTMAX_CASTS] = {"distance", "exp", "sum", "divisor",
                                                           "inverse"};

nn_status nn_json_get_fixed(const json_t *object, const char *key, nn_fixed_format *format,
                            nn_error *error)
{
    const char *text = NULL;
    NN_TRY(nn_json_get_text(object, key, &text, error));
    const char *problem = text ? nn_parse_fixed(text, format) : NULL;
    NN_CHECK(error, !problem, "\"%.60s\" is \"%.60s\": %s", key, text, problem);
    return NN_OK;
}

static nn_status read_table(const json_t *json, nn_fixed_table *table, nn_error *error)
{
    int size = 0;
    NN_TRY(nn_json_only_keys(json, "size|type", error));
    NN_TRY(nn_json_get_int(json, "size", 2, 1 << 24, &size, error));
    NN_CHECK(error, size > 0 && (size & (size - 1)) == 0, "\"size\" must be a power of two");
    while (1 << table->bits < size)
        table->bits++;
    return nn_json_get_fixed(json, "type", &table->entries, error);
}

static nn_status read_softmax(const json_t *json, nn_fixed_format *casts, nn_error *error)
{
    NN_TRY(nn_json_only_keys(json, "distance|exp|sum|divisor|inverse", error));
    for (int k = 0; k < NN_SOFTMAX_CASTS; k++) {
        NN_TRY(nn_json_get_fixed(json, softmax_keys[k], &casts[k], error));
        NN_CHECK(error,
                 casts[k].width != NN_FIXED_AUTO || k == NN_SOFTMAX_DISTANCE ||
                     k == NN_SOFTMAX_DIVISOR,
                 "\"%s\" cannot be \"auto\"", softmax_keys[k]);
    }
    return NN_OK;
}

static nn_status read_roles(const json_t *json, nn_fixed_layer *formats, nn_error *error)
{
    const json_t *table = json_object_get(json, "table"),
                 *softmax = json_object_get(json, "softmax");
    if (softmax && read_softmax(softmax, formats->softmax, error) != NN_OK)
        return nn_error_within(error, "\"softmax\"");
    if (table && read_table(table, &formats->table, error) != NN_OK)
        return nn_error_within(error, "\"table\"");
    for (int role = 0; role < NN_FIXED_ROLES; role++) {
        NN_TRY(nn_json_get_fixed(json, "default", &formats->role[role], error));
        NN_TRY(nn_json_get_fixed(json, role_keys[role], &formats->role[role], error));
    }
    return NN_OK;
}

static nn_status read_entry(const json_t *group, const char *name, nn_fixed_layer *formats,
                            nn_error *error)
{
    const json_t *json = json_object_get(group, name);
    for (int role = 0; json_is_string(json) && role < NN_FIXED_ROLES; role++)
        NN_TRY(nn_json_get_fixed(group, name, &formats->role[role], error));
    if (!json_is_string(json) && (nn_json_only_keys(json, ROLE_KEYS, error) != NN_OK ||
                                  read_roles(json, formats, error) != NN_OK))
        return nn_error_within(error, "\"%.60s\"", name);
    return NN_OK;
}

static nn_status read_entries(json_t *group, bool are_operators, nn_fixed_entry *entries,
                              size_t *count, nn_arena *arena, nn_error *error)
{
    const char *name;
    json_t *json;
    NN_CHECK(error, !group || json_is_object(group), "it must be a JSON object");
    json_object_foreach(group, name, json)
    {
        nn_fixed_entry *entry = &entries[(*count)++];
        *entry = (nn_fixed_entry){nn_arena_text(arena, name, strlen(name)), are_operators};
        if (!entry->name)
            return nn_out_of_memory(error);
        NN_TRY(read_entry(group, name, &entry->formats, error));
    }
    return NN_OK;
}

nn_status nn_read_fixed_section(const json_t *json, nn_fixed_rules *rules, nn_arena *arena,
                                nn_error *error)
{
    json_t *operators = json_object_get(json, "operators"),
           *layers = json_object_get(json, "layers");
    NN_TRY(nn_json_only_keys(json, ROLE_KEYS "|decimal_constants|operators|layers", error));
    *rules = (nn_fixed_rules){.is_on = true};
    NN_TRY(read_roles(json, &rules->usual, error));
    NN_TRY(nn_json_get_bool(json, "decimal_constants", &rules->decimal_constants, error));
    for (int role = 0; role < NN_FIXED_ROLES; role++)
        NN_CHECK(error, rules->usual.role[role].width != NN_FIXED_AUTO,
                 "\"%s\" can be \"auto\" only for a layer or an operator", role_keys[role]);

    nn_fixed_entry *entries;
    NN_NEW(arena, error, entries, json_object_size(operators) + json_object_size(layers));
    rules->entries = entries;
    if (read_entries(operators, true, entries, &rules->entry_count, arena, error) != NN_OK)
        return nn_error_within(error, "\"operators\"");
    if (read_entries(layers, false, entries, &rules->entry_count, arena, error) != NN_OK)
        return nn_error_within(error, "\"layers\"");
    return NN_OK;
}

static json_t *formats_json(const char *const *keys, const nn_fixed_format *formats, int count)
{
    json_t *json = json_object();
    for (int k = 0; k < count; k++)
        if (formats[k].width != 0)
            json_object_set_new(json, keys[k], json_string(nn_label_of_fixed(&formats[k]).text));
    return json;
}

static json_t *roles_json(const nn_fixed_layer *formats)
{
    json_t *json = formats_json(role_keys, formats->role, NN_FIXED_ROLES);
    json_t *softmax = formats_json(softmax_keys, formats->softmax, NN_SOFTMAX_CASTS);
    if (json_object_size(softmax) > 0)
        json_object_set(json, "softmax", softmax);
    json_decref(softmax);
    if (formats->table.bits > 0)
        json_object_set_new(json, "table",
                            json_pack("{s:i,s:s}", "size", 1 << formats->table.bits, "type",
                                      nn_label_of_fixed(&formats->table.entries).text));
    return json;
}

json_t *nn_fixed_section_json(const nn_fixed_rules *rules)
{
    if (!rules->is_on)
        return NULL;
    json_t *json = roles_json(&rules->usual), *operators = json_object(), *layers = json_object();
    for (size_t e = 0; e < rules->entry_count; e++)
        json_object_set_new(rules->entries[e].is_operator ? operators : layers,
                            rules->entries[e].name, roles_json(&rules->entries[e].formats));
    json_object_set_new(json, "decimal_constants", json_boolean(rules->decimal_constants));
    json_object_set_new(json, "operators", operators);
    json_object_set_new(json, "layers", layers);
    return json;
}
