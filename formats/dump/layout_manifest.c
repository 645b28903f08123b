/* nnref's own layout: a folder with manifest.json. */
#include "formats/dump/index_file.h"
#include "formats/dump/layout.h"
#include "formats/tensor/json_options.h"
#include "system/paths.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

static const char *manifest_path(const nn_dump_reading *r)
{
    size_t length = strlen(r->path);
    if (nn_is_folder(r->path))
        return nn_arena_format(r->arena, "%s%smanifest.json", r->path,
                               r->path[length - 1] == '/' ? "" : "/");
    bool is_json = length > 5 && strcasecmp(r->path + length - 5, ".json") == 0;
    return is_json && nn_file_kind_of(r->path) != NN_FILE_TEXT ? r->path : NULL;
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

static nn_status read_entry(nn_index_file *m, const json_t *entry, bool holds_sums)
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
    NN_TRY(nn_index_find_value(m, entry, &name, &found.id));
    if (found.id < 0)
        return nn_dump_skip(r, &r->dump->unmatched, name);

    NN_TRY(nn_json_read_options(entry, &found.options, m->error));
    NN_TRY(keep_text(r, &found.options.column));
    NN_TRY(keep_text(r, &found.options.valid));
    NN_TRY(keep_text(r, &found.options.member));
    found.path = nn_arena_format(r->arena, "%s%s", nn_root_length(file) > 0 ? "" : m->folder, file);
    if (!found.path)
        return nn_out_of_memory(m->error);
    NN_REQUIRE(m, nn_path_exists(found.path), "its file, %s, is missing", found.path);
    return nn_dump_add(r, found);
}

static nn_status read_list(nn_index_file *m, const json_t *root, const char *key, bool holds_sums)
{
    const json_t *list = json_object_get(root, key);
    NN_REQUIRE(m, json_is_array(list) || (!list && holds_sums), "it needs a list \"%s\"", key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (read_entry(m, json_array_get(list, i), holds_sums) != NN_OK)
            return nn_error_within(m->error, "%s[%zu]", key, i);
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

/* Makes a key of each part of each "file", anywhere in the manifest. */
static void gather_listed(json_t *json, json_t *listed)
{
    const char *file = json_string_value(json_object_get(json, "file"));
    for (const char *part = file; part && *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        json_object_setn_new_nocheck(listed, part, length, json_true());
        part += length;
    }
    for (size_t i = 0; i < json_array_size(json); i++)
        gather_listed(json_array_get(json, i), listed);
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at))
        gather_listed(json_object_iter_value(at), listed);
}

static bool has_tensor_size(const nn_dump_reading *r, size_t bytes)
{
    for (size_t i = 0; i < r->file_count; i++) {
        const nn_tensor *t = &r->graph->values[r->files[i].id].tensor;
        if (bytes == nn_bytes(t) || bytes == nn_count(t) * sizeof(float))
            return true;
    }
    return false;
}

static bool is_table_of_numbers(const char *path)
{
    nn_arena scratch = {0};
    nn_array array;
    nn_error unused;
    bool is_read =
        nn_read_array(path, &(nn_tensor){NN_F64, NN_SHAPE(1)},
                      &(nn_read_options){.is_size_open = true}, &array, &scratch, &unused) == NN_OK;
    nn_arena_free(&scratch);
    return is_read && nn_count(&array.tensor) > 1;
}

/* Notes, reports, pictures and the model often lie beside the tensors, and `export` writes model.h.
 */
static bool may_be_tensor(const nn_dump_reading *r, const char *path)
{
    switch (nn_file_kind_of(path)) {
    case NN_FILE_IMAGE: return false;
    case NN_FILE_TEXT: return is_table_of_numbers(path);
    case NN_FILE_UNKNOWN:
        return nn_is_folder(path) ||
               (has_tensor_size(r, nn_file_size(path)) && !nn_ends_with(path, ".md") &&
                !nn_ends_with(path, ".json") && !nn_ends_with(path, ".log"));
    default: return strcmp(nn_path_name(path), "model.h") != 0;
    }
}

/* Such a file is never read: it may as well be left over from nnref's own run. */
static nn_status note_unlisted(nn_dump_reading *r, const char *path)
{
    const char *name = nn_path_name(path);
    nn_dump_file file;
    NN_TRY(nn_dump_match_path(r, path, &file));
    if (file.id >= 0 && r->graph->values[file.id].layer < 0)
        return nn_dump_skip(r, &r->dump->ignored, name);
    const nn_dump_file *own = file.id < 0 ? NULL : nn_dump_file_of(r, file.id, file.holds_sums);
    NN_REQUIRE(r, !own,
               "it lists %s, and not %s beside it, which is the same tensor; to judge a device's "
               "files, put them in a folder of their own",
               nn_path_name(own->path), name);
    if (file.id < 0 && !may_be_tensor(r, path))
        return NN_OK;
    const char *remark = nn_arena_format(r->arena, "%s (not in manifest.json)", name);
    return remark ? nn_dump_skip(r, &r->dump->unmatched, remark) : nn_out_of_memory(r->error);
}

/* A device's files that were copied into nnref's own dump must not leave nnref judging itself. A
 * manifest of another name may share its folder with others. */
static nn_status find_unlisted(nn_index_file *m, const json_t *root)
{
    nn_dump_reading *r = m->reading;
    const char **paths;
    size_t count;
    if (r->file_count == 0 ||
        (!nn_is_folder(r->path) && strcmp(nn_path_name(r->path), "manifest.json") != 0))
        return NN_OK;
    NN_TRY(nn_list_folder(*m->folder ? m->folder : ".", &paths, &count, r->arena, r->error));
    json_t *listed = json_object();
    nn_status status = listed ? NN_OK : nn_out_of_memory(r->error);
    gather_listed((json_t *)root, listed);
    for (size_t i = 0; i < count && status == NN_OK; i++)
        if (!json_object_get(listed, nn_path_name(paths[i])))
            status = note_unlisted(r, paths[i]);
    json_decref(listed);
    return status;
}

static nn_status read_manifest_root(nn_index_file *m, const json_t *root)
{
    static const nn_format formats[] = {NN_FORMAT_F32, NN_FORMAT_F16, NN_FORMAT_BF16};
    nn_dump_reading *r = m->reading;
    int precision = -1;
    /* With a map, the dump is the exposed model's, which keeps the original's tensors. */
    NN_TRY(nn_index_check_header(r, root, !r->options->map));
    NN_TRY(nn_json_get_choice(root, "precision", "f32|f16|bf16", &precision, m->error));
    r->dump->precision = precision < 0 ? NN_FORMAT_UNSET : formats[precision];
    r->dump->profile = json_string_value(json_object_get(root, "profile"));
    r->dump->backend = json_string_value(json_object_get(root, "backend"));
    NN_TRY(keep_text(r, &r->dump->profile));
    NN_TRY(keep_text(r, &r->dump->backend));
    NN_TRY(read_warnings(r, root));
    NN_TRY(read_list(m, root, "tensors", false));
    NN_TRY(read_list(m, root, "accumulators", true));
    NN_TRY(nn_index_check_names(m));
    return find_unlisted(m, root);
}

static nn_status find_listed_files(nn_dump_reading *r)
{
    const char *path = manifest_path(r);
    r->is_manifest = true;
    return path ? nn_read_index_file(r, path, read_manifest_root) : nn_out_of_memory(r->error);
}

static bool is_listed_folder(const char *folder, nn_arena *arena)
{
    return nn_path_within(arena, folder, "manifest.json") != NULL;
}

const nn_dump_layout nn_manifest_layout = {has_manifest, find_listed_files, is_listed_folder};
