#include "formats/config/target_file.h"

#include "formats/io/json_file.h"
#include "validate/check/check.h"

#include <string.h>

enum { MAX_LEVEL = 1000 };

static const nn_format float_formats[] = {NN_FORMAT_UNSET, NN_FORMAT_F32, NN_FORMAT_F16,
                                          NN_FORMAT_BF16};

typedef struct {
    nn_arena *arena;
    nn_error *error;
} reader;

static nn_status read_text(reader *r, const json_t *object, const char *key, const char **text)
{
    const char *borrowed = NULL;
    NN_TRY(nn_json_get_text(object, key, &borrowed, r->error));
    if (borrowed && !(*text = nn_arena_text(r->arena, borrowed, strlen(borrowed))))
        return nn_out_of_memory(r->error);
    return NN_OK;
}

/* `list` is NULL if the key is absent. */
static nn_status read_list(reader *r, const json_t *object, const char *key, const json_t **list)
{
    *list = json_object_get(object, key);
    NN_REQUIRE(r, !*list || json_is_array(*list), "\"%s\" must be a list", key);
    return NN_OK;
}

static nn_status word_at(reader *r, const json_t *list, size_t k, const char *key,
                         const char **word)
{
    *word = json_string_value(json_array_get(list, k));
    NN_REQUIRE(r, *word && **word && !strchr(*word, ' '),
               "each entry of \"%s\" must be one name in quotes", key);
    return NN_OK;
}

static nn_status read_words(reader *r, const json_t *object, const char *key, const char **words)
{
    const json_t *list;
    NN_TRY(read_list(r, object, key, &list));
    size_t size = 1;
    const char *word;
    for (size_t k = 0; k < json_array_size(list); k++) {
        NN_TRY(word_at(r, list, k, key, &word));
        size += strlen(word) + 1;
    }
    if (!list)
        return NN_OK;
    char *end;
    NN_NEW(r->arena, r->error, end, size);
    *words = end;
    for (size_t k = 0; k < json_array_size(list); k++)
        end += sprintf(end, "%s%s", k > 0 ? " " : "", json_string_value(json_array_get(list, k)));
    return NN_OK;
}

static nn_status read_types(reader *r, const json_t *object, unsigned *types)
{
    const json_t *list;
    NN_TRY(read_list(r, object, "types", &list));
    NN_REQUIRE(r, !list || json_array_size(list) > 0, "\"types\" is empty");
    *types = list ? 0 : *types;
    for (size_t k = 0; k < json_array_size(list); k++) {
        const char *name;
        NN_TRY(word_at(r, list, k, "types", &name));
        unsigned type = 0;
        while (type <= NN_RESOURCE && strcmp(nn_types[type].name, name) != 0)
            type++;
        NN_REQUIRE(r, type <= NN_RESOURCE,
                   "\"%s\" is no type; they are named like int8 and float32", name);
        *types |= NN_BIT(type);
    }
    return NN_OK;
}

static nn_status read_operators(reader *r, const json_t *row, int levels, nn_target_ops *ops)
{
    ops->types = NN_ANY_TYPE;
    NN_TRY(nn_json_only_keys(row, "names|types|level|rewrite", r->error));
    NN_TRY(read_words(r, row, "names", &ops->names));
    NN_REQUIRE(r, ops->names, "\"names\" is missing");
    NN_TRY(read_types(r, row, &ops->types));
    NN_TRY(nn_json_get_int(row, "level", 0, levels, &ops->level, r->error));
    return read_text(r, row, "rewrite", &ops->rewrite);
}

static nn_status read_limit(reader *r, const json_t *row, int levels, nn_target_limit *limit)
{
    NN_TRY(nn_json_only_keys(row, "names|measure|max|types|level|rewrite", r->error));
    NN_TRY(read_words(r, row, "names", &limit->names));
    NN_TRY(read_text(r, row, "measure", &limit->measure));
    NN_REQUIRE(r, limit->measure, "\"measure\" is missing");
    NN_REQUIRE(r, nn_find_measure(limit->measure),
               "there is no measure \"%s\"; `nnref check --list-targets` lists them",
               limit->measure);
    const json_t *max = json_object_get(row, "max");
    limit->max = json_number_value(max);
    NN_REQUIRE(r, json_is_number(max) && limit->max >= 0, "\"max\" must be a number, 0 or more");
    NN_TRY(read_types(r, row, &limit->types));
    NN_TRY(nn_json_get_int(row, "level", 0, levels, &limit->level, r->error));
    return read_text(r, row, "rewrite", &limit->rewrite);
}

static nn_status read_tables(reader *r, const json_t *root, nn_target *target)
{
    const json_t *operators, *limits;
    nn_target_ops *ops;
    nn_target_limit *rows;
    NN_TRY(read_list(r, root, "operators", &operators));
    NN_TRY(read_list(r, root, "limits", &limits));
    NN_NEW(r->arena, r->error, ops, json_array_size(operators) + 1);
    NN_NEW(r->arena, r->error, rows, json_array_size(limits) + 1);
    for (size_t k = 0; k < json_array_size(operators); k++)
        if (read_operators(r, json_array_get(operators, k), target->levels, &ops[k]) != NN_OK)
            return nn_error_within(r->error, "operators[%zu]", k);
    for (size_t k = 0; k < json_array_size(limits); k++)
        if (read_limit(r, json_array_get(limits, k), target->levels, &rows[k]) != NN_OK)
            return nn_error_within(r->error, "limits[%zu]", k);
    target->ops = operators ? ops : NULL;
    target->limits = rows;
    return NN_OK;
}

static nn_status read_rules(reader *r, const json_t *root, nn_target *target)
{
    NN_TRY(read_words(r, root, "rules", &target->rules));
    const json_t *list = json_object_get(root, "rules");
    for (size_t k = 0; k < json_array_size(list); k++) {
        const char *slug = json_string_value(json_array_get(list, k));
        NN_REQUIRE(r, nn_find_check_rule(slug) >= 0,
                   "there is no rule \"%s\"; `nnref check --list-rules` lists them", slug);
    }
    return NN_OK;
}

static nn_status read_root(reader *r, const json_t *root, nn_target *target)
{
    int format = 1, floats = 0;
    *target = (nn_target){
        .summary = "",
        .evidence = "A user's own target.",
        .rules = NN_NPU_RULES " feature-level float-on-npu",
    };
    NN_TRY(nn_json_only_keys(
        root, "format|name|summary|evidence|rules|floats|levels|onnx_only|operators|limits",
        r->error));
    NN_TRY(nn_json_get_int(root, "format", 1, 1, &format, r->error));
    NN_TRY(read_text(r, root, "name", &target->name));
    NN_REQUIRE(r, target->name, "\"name\" is missing");
    NN_TRY(read_text(r, root, "summary", &target->summary));
    NN_TRY(read_text(r, root, "evidence", &target->evidence));
    NN_TRY(read_rules(r, root, target));
    NN_TRY(nn_json_get_choice(root, "floats", "cpu|f32|f16|bf16", &floats, r->error));
    target->floats = float_formats[floats];
    NN_TRY(nn_json_get_int(root, "levels", 0, MAX_LEVEL, &target->levels, r->error));
    NN_TRY(nn_json_get_bool(root, "onnx_only", &target->onnx_only, r->error));
    return read_tables(r, root, target);
}

nn_status nn_read_target(const char *path, nn_arena *arena, const nn_target **target,
                         nn_error *error)
{
    nn_target *read;
    json_t *root;
    NN_NEW(arena, error, read, 1);
    NN_TRY(nn_json_load(path, &root, error));
    nn_status status = read_root(&(reader){arena, error}, root, read);
    json_decref(root);
    *target = read;
    return status == NN_OK ? NN_OK : nn_error_within(error, "%s", path);
}

static json_t *words_json(const char *words)
{
    json_t *list = words ? json_array() : NULL;
    for (size_t span = 0; words && *words; words += span + (words[span] == ' ')) {
        span = strcspn(words, " ");
        json_array_append_new(list, json_stringn(words, span));
    }
    return list;
}

static json_t *types_json(unsigned types)
{
    json_t *list = types ? json_array() : NULL;
    for (unsigned type = 0; type < NN_TYPE_COUNT; type++)
        if (types & NN_BIT(type))
            json_array_append_new(list, json_string(nn_types[type].name));
    return list;
}

static json_t *level_json(int level)
{
    return level > 0 ? json_integer(level) : NULL;
}

json_t *nn_target_json(const nn_target *target)
{
    json_t *operators = target->ops ? json_array() : NULL, *limits = json_array();
    for (const nn_target_ops *row = target->ops; row && row->names; row++)
        json_array_append_new(operators,
                              json_pack("{so so so* ss*}", "names", words_json(row->names), "types",
                                        types_json(row->types), "level", level_json(row->level),
                                        "rewrite", row->rewrite));
    for (const nn_target_limit *row = target->limits; row && row->measure; row++)
        json_array_append_new(
            limits, json_pack("{so* ss sf so* so* ss*}", "names", words_json(row->names), "measure",
                              row->measure, "max", row->max, "types", types_json(row->types),
                              "level", level_json(row->level), "rewrite", row->rewrite));
    return json_pack(
        "{si ss ss ss so ss si sb so* so}", "format", 1, "name", target->name, "summary",
        target->summary, "evidence", target->evidence, "rules", words_json(target->rules), "floats",
        target->floats ? nn_format_name(target->floats) : "cpu", "levels", target->levels,
        "onnx_only", target->onnx_only, "operators", operators, "limits", limits);
}
