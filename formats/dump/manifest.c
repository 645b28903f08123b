/* nnref's own layout, a folder with manifest.json, and the map that `expose` writes. */
#include "formats/dump/layout.h"

#include "formats/io/sha256.h"
#include "formats/io/utf8.h"
#include "formats/tensor/json_options.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

typedef struct {
    nn_dump_reading *reading;
    const char *folder; /* with its final slash */
    size_t named, misnamed;
    const char *their_name, *our_name; /* of the first misnamed tensor */
    nn_error *error;
} manifest;

static const char *manifest_path(const nn_dump_reading *r)
{
    size_t length = strlen(r->path);
    if (nn_is_folder(r->path))
        return nn_arena_format(r->arena, "%s%smanifest.json", r->path,
                               r->path[length - 1] == '/' ? "" : "/");
    return length > 5 && strcasecmp(r->path + length - 5, ".json") == 0 ? r->path : NULL;
}

static bool has_manifest(const nn_dump_reading *r)
{
    const char *path = manifest_path(r);
    return path && nn_path_exists(path);
}

/* A copy that outlives the JSON. */
static nn_status keep_text(nn_dump_reading *r, const char **text)
{
    if (!*text)
        return NN_OK;
    *text = nn_arena_format(r->arena, "%s", *text);
    return *text ? NN_OK : nn_out_of_memory(r->error);
}

static nn_status check_header(nn_dump_reading *r, const json_t *root, bool checks_model)
{
    int format = 0;
    const char *digest = NULL;
    NN_REQUIRE(r, json_is_object(root), "it is not a JSON object");
    NN_TRY(nn_json_get_int(root, "format", 1, INT_MAX, &format, r->error));
    NN_REQUIRE(r, format > 0, "it lacks \"format\": 1");
    NN_REQUIRE(r, format == 1, "its format is %d, and this nnref reads format 1", format);
    NN_TRY(nn_json_get_text(root, "model_sha256", &digest, r->error));
    if (!digest || !checks_model || !r->model->bytes)
        return NN_OK;
    nn_digest own = nn_sha256(r->model->bytes, r->model->size);
    NN_REQUIRE(r, strcasecmp(digest, own.text) == 0,
               "it comes from another model: its model_sha256 starts with %.12s, and this model's "
               "with %.12s",
               digest, own.text);
    return NN_OK;
}

/* By index if the entry has one, else by name. -1 for a name that the model lacks. */
static nn_status find_value(manifest *m, const json_t *entry, const char **name, int *id)
{
    nn_dump_reading *r = m->reading;
    int index = -1;
    *name = NULL;
    NN_REQUIRE(m, json_is_object(entry), "it is not an object");
    NN_TRY(nn_json_get_int(entry, "index", 0, INT_MAX, &index, m->error));
    NN_TRY(nn_json_get_text(entry, "name", name, m->error));
    NN_REQUIRE(m, index >= 0 || *name, "it has neither \"index\" nor \"name\"");
    *id = nn_find_value(r->graph, index);
    /* ONNX tensors go by name, unless JSON cannot spell it. */
    bool can_spell = *id < 0 || nn_utf8_is_valid(r->graph->values[*id].name);
    if (index < 0 || (*name && can_spell && r->model->source == NN_SOURCE_ONNX))
        return nn_dump_match_name(r, *name, id);

    NN_REQUIRE(m, *id >= 0, "the model has no tensor %d, so this comes from another model", index);
    const char *own = r->graph->values[*id].name;
    if (!*name || !**name || !*own || !can_spell)
        return NN_OK;
    m->named++;
    if (strcmp(*name, own) != 0 && m->misnamed++ == 0) {
        m->their_name = *name;
        m->our_name = own;
    }
    return NN_OK;
}

static nn_status read_entry(manifest *m, const json_t *entry, bool holds_sums)
{
    nn_dump_reading *r = m->reading;
    const char *name, *file = NULL;
    int subgraph = 0;
    nn_dump_file found = {.holds_sums = holds_sums, .options = r->options->files};
    NN_REQUIRE(m, json_is_object(entry), "it is not an object");
    NN_TRY(nn_json_get_text(entry, "file", &file, m->error));
    NN_REQUIRE(m, file && *file, "it has no \"file\"");
    NN_TRY(nn_json_get_int(entry, "subgraph", 0, INT_MAX, &subgraph, m->error));
    if ((size_t)subgraph != r->options->planning.graph)
        return nn_dump_skip(r, &r->dump->ignored, file);
    NN_TRY(find_value(m, entry, &name, &found.id));
    if (found.id < 0)
        return nn_dump_skip(r, &r->dump->unmatched, name);

    NN_TRY(nn_json_read_options(entry, &found.options, m->error));
    NN_TRY(keep_text(r, &found.options.column));
    NN_TRY(keep_text(r, &found.options.valid));
    NN_TRY(keep_text(r, &found.options.member));
    found.path = nn_arena_format(r->arena, "%s%s", file[0] == '/' ? "" : m->folder, file);
    if (!found.path)
        return nn_out_of_memory(m->error);
    NN_REQUIRE(m, nn_path_exists(found.path), "its file, %s, is missing", found.path);
    return nn_dump_add(r, found);
}

static nn_status read_list(manifest *m, const json_t *root, const char *key, bool holds_sums)
{
    const json_t *list = json_object_get(root, key);
    NN_REQUIRE(m, json_is_array(list) || (!list && holds_sums), "it needs a list \"%s\"", key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (read_entry(m, json_array_get(list, i), holds_sums) != NN_OK)
            return nn_error_within(m->error, "%s[%zu]", key, i);
    return NN_OK;
}

static nn_status check_names(const manifest *m)
{
    NN_REQUIRE(m, m->misnamed < 2 || 2 * m->misnamed <= m->named,
               "it comes from another model: %zu of its %zu names are not this model's, such as "
               "\"%.80s\" for \"%.80s\"",
               m->misnamed, m->named, m->their_name, m->our_name);
    return NN_OK;
}

static nn_status read_warnings(nn_dump_reading *r, const json_t *root)
{
    const json_t *list = json_object_get(root, "warnings");
    NN_REQUIRE(r, !list || json_is_array(list), "\"warnings\" must be a list of strings");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        NN_REQUIRE(r, text, "\"warnings\" must be a list of strings");
        NN_TRY(keep_text(r, &text));
        NN_APPEND(r->arena, r->error, r->dump->warnings.items, r->dump->warnings.count, text);
    }
    return NN_OK;
}

static nn_status read_manifest_root(manifest *m, const json_t *root)
{
    static const nn_format formats[] = {NN_FORMAT_F32, NN_FORMAT_F16, NN_FORMAT_BF16};
    nn_dump_reading *r = m->reading;
    int precision = -1;
    /* With a map, the dump is the exposed model's, which keeps the original's tensors. */
    NN_TRY(check_header(r, root, !r->options->map));
    NN_TRY(nn_json_get_choice(root, "precision", "f32|f16|bf16", &precision, m->error));
    r->dump->precision = precision < 0 ? NN_FORMAT_UNSET : formats[precision];
    r->dump->profile = json_string_value(json_object_get(root, "profile"));
    r->dump->backend = json_string_value(json_object_get(root, "backend"));
    NN_TRY(keep_text(r, &r->dump->profile));
    NN_TRY(keep_text(r, &r->dump->backend));
    NN_TRY(read_warnings(r, root));
    NN_TRY(read_list(m, root, "tensors", false));
    NN_TRY(read_list(m, root, "accumulators", true));
    return check_names(m);
}

static nn_status read_map_root(manifest *m, const json_t *root)
{
    nn_dump_reading *r = m->reading;
    NN_TRY(check_header(r, root, true));
    const json_t *outputs = json_object_get(root, "outputs");
    NN_REQUIRE(m, json_is_array(outputs), "it needs a list \"outputs\", as nnref expose writes it");
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const json_t *entry = json_array_get(outputs, i);
        const char *name, *file = json_string_value(json_object_get(entry, "file"));
        nn_dump_alias alias = {file ? nn_path_stem(r->arena, file)
                                    : nn_arena_format(r->arena, "out%zu", i)};
        if (!alias.stem)
            return nn_out_of_memory(m->error);
        if (find_value(m, entry, &name, &alias.id) != NN_OK)
            return nn_error_within(m->error, "outputs[%zu]", i);
        NN_REQUIRE(m, alias.id >= 0, "the model has no tensor \"%.80s\"", name);
        NN_APPEND(r->arena, m->error, r->aliases, r->alias_count, alias);
    }
    return check_names(m);
}

static nn_status read_json(nn_dump_reading *r, const char *path,
                           nn_status (*read_root)(manifest *, const json_t *))
{
    const char *slash = strrchr(path, '/');
    manifest m = {r, nn_arena_text(r->arena, path, slash ? (size_t)(slash + 1 - path) : 0),
                  .error = r->error};
    json_t *root;
    if (!m.folder)
        return nn_out_of_memory(r->error);
    NN_TRY(nn_json_load(path, &root, r->error));
    nn_status status = read_root(&m, root);
    json_decref(root);
    return status == NN_OK ? NN_OK : nn_error_within(r->error, "%s", path);
}

static nn_status find_listed_files(nn_dump_reading *r)
{
    const char *path = manifest_path(r);
    r->is_manifest = true;
    return path ? read_json(r, path, read_manifest_root) : nn_out_of_memory(r->error);
}

nn_status nn_dump_read_map(nn_dump_reading *r)
{
    return r->options->map ? read_json(r, r->options->map, read_map_root) : NN_OK;
}

const nn_dump_layout nn_manifest_layout = {has_manifest, find_listed_files};
