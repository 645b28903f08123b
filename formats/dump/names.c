/* Dumps without a manifest: a folder or an .npz matched by name, and a single file. */
#include "formats/dump/layout.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char *nn_path_stem(nn_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return nn_arena_text(arena, name, dot ? (size_t)(dot - name) : strlen(name));
}

const char *nn_path_name(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        name = at[0] == '/' && at[1] && at[1] != '/' ? at + 1 : name;
    return name;
}

const char *nn_path_within(nn_arena *arena, const char *folder, const char *name)
{
    const char *path =
        nn_arena_format(arena, "%s%s%s", folder, nn_ends_with(folder, "/") ? "" : "/", name);
    return path && nn_path_exists(path) ? path : NULL;
}

bool nn_ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* N for a name like "t12" with that prefix, else -1. */
static int number_after(const char *prefix, const char *name)
{
    size_t length = strlen(prefix);
    if (strncmp(name, prefix, length) != 0 || !isdigit((unsigned char)name[length]))
        return -1;
    char *end;
    long number = strtol(name + length, &end, 10);
    return *end == '\0' && number <= INT_MAX ? (int)number : -1;
}

/* How a file's name may differ from its tensor's, from the least change to the most. */
typedef enum { SAME, PUNCTUATION, ASCII_ONLY, SHORTENED, LIKENESS_COUNT } likeness;

enum { SHORTEST_CUT_NAME = 60 };

static bool is_replaced(char c, likeness how)
{
    return c != '\0' && ((unsigned char)c < 0x80 ? !isalnum((unsigned char)c) : how >= ASCII_ONLY);
}

static const char *past_replaced(const char *text, likeness how)
{
    while (is_replaced(*text, how))
        text++;
    return text;
}

/* File names make one underscore of a run of punctuation, and put one before a leading digit. */
static bool is_like(const char *file, const char *tensor, likeness how)
{
    if (how == SAME)
        return strcmp(file, tensor) == 0;
    if (how >= ASCII_ONLY && !(is_replaced(*file, how) && !*past_replaced(file, how))) {
        file = past_replaced(file, how);
        tensor = past_replaced(tensor, how);
    }
    while (*file) {
        if (is_replaced(*file, how) && is_replaced(*tensor, how)) {
            file = past_replaced(file, how);
            tensor = past_replaced(tensor, how);
        } else if (*file++ != *tensor++) {
            return false;
        }
    }
    return *tensor == '\0' || how == SHORTENED;
}

/* Finds up to two. Weights share the start of their layer's name, so they are looked at apart. */
static size_t find_like(const nn_graph *graph, const char *name, likeness how, bool is_constant,
                        int found[2])
{
    size_t count = 0;
    for (int id = 0; (size_t)id < graph->value_count && count < 2; id++) {
        const nn_value *value = &graph->values[id];
        if (value->name[0] && value->next_state_of < 0 && value->index >= 0 &&
            (value->role == NN_CONSTANT) == is_constant && is_like(name, value->name, how))
            found[count++] = id;
    }
    return count;
}

static size_t find_named(const nn_dump_reading *r, const char *name, int found[2])
{
    size_t count = 0;
    for (int how = r->mangles_names ? ASCII_ONLY : SAME; how < LIKENESS_COUNT && !count; how++)
        for (int is_constant = 0; is_constant < 2 && !count; is_constant++)
            if (how != SHORTENED || strlen(name) >= SHORTEST_CUT_NAME)
                count = find_like(r->graph, name, (likeness)how, is_constant, found);
    return count;
}

nn_status nn_dump_match_name(nn_dump_reading *r, const char *name, int *id)
{
    *id = -1;
    for (size_t i = 0; i < r->alias_count && *id < 0; i++)
        *id = strcmp(r->aliases[i].stem, name) == 0 ? r->aliases[i].id : -1;
    int found[2];
    size_t count = *id < 0 ? find_named(r, name, found) : 0;
    if (count == 0)
        return NN_OK;
    const nn_value *first = &r->graph->values[found[0]],
                   *last = &r->graph->values[found[count - 1]];
    NN_REQUIRE(r, count == 1 || first->role == NN_CONSTANT,
               "%s: the name \"%.50s\" fits both tensor %d and tensor %d (\"%.50s\" and "
               "\"%.50s\"); say which with --map and a file like {\"format\": 1, \"outputs\": "
               "[{\"file\": \"FILE\", \"index\": %d}]}",
               r->path, name, first->index, last->index, first->name, last->name, first->index);
    *id = found[0];
    return NN_OK;
}

bool nn_dump_is_derived(nn_dump_reading *r, const char *name, const char *const *suffixes)
{
    for (int found[2]; *suffixes; suffixes++) {
        const char *base = nn_ends_with(name, *suffixes)
                               ? nn_arena_text(r->arena, name, strlen(name) - strlen(*suffixes))
                               : NULL;
        if (base && find_named(r, base, found) > 0)
            return true;
    }
    return false;
}

/* N for out3, out_3, output3 and output_3, given "out"; 0 without a number; else -1. */
static int port_number(const char *side, const char *stem)
{
    if (strncmp(stem, side, strlen(side)) != 0)
        return -1;
    stem += strlen(side);
    stem += strncmp(stem, "put", 3) == 0 ? 3 : 0;
    return *stem ? number_after(*stem == '_' ? "_" : "", stem) : 0;
}

/* A file may also go by number: t12 and acc12 for tensor 12, in0 and out0 for the first input and
 * output. */
static nn_status match_file(nn_dump_reading *r, const char *stem, nn_dump_file *file)
{
    const nn_ids *outputs = &r->graph->outputs;
    NN_TRY(nn_dump_match_name(r, stem, &file->id));
    if (file->id >= 0)
        return NN_OK;
    int tensor = number_after("t", stem), sums = number_after("acc", stem),
        input = port_number("in", stem), output = port_number("out", stem);
    file->holds_sums = sums >= 0;
    if (tensor >= 0 || sums >= 0)
        file->id = nn_find_value(r->graph, file->holds_sums ? sums : tensor);
    if (input >= 0 && (size_t)input < r->graph->inputs.count) {
        file->id = r->graph->inputs.id[input];
        return nn_dump_assume(r, "inN is the model's input N (--map overrides)");
    }
    if (output < 0)
        return NN_OK;
    if (r->options->map) {
        if ((size_t)output < r->alias_count &&
            port_number("out", r->aliases[output].stem) == output)
            file->id = r->aliases[output].id;
        return NN_OK;
    }
    NN_REQUIRE(r, (size_t)output < outputs->count,
               "%s: the model has no output %d; if this comes from an exposed model, give its map "
               "with --map",
               file->path, output);
    file->id = outputs->id[output];
    return nn_dump_assume(r, "outN is the model's output N (--map overrides)");
}

/* A .pb file may name its tensor. */
static nn_status match_proto(nn_dump_reading *r, nn_dump_file *file)
{
    const char *name = "";
    if (nn_file_kind_of(file->path) == NN_FILE_PB)
        NN_TRY(nn_read_tensor_name(file->path, &name, r->arena, r->error));
    return name[0] ? nn_dump_match_name(r, name, &file->id) : NN_OK;
}

static bool is_npz(const nn_dump_reading *r)
{
    return nn_file_kind_of(r->path) == NN_FILE_NPZ && !nn_is_folder(r->path) && !r->options->tensor;
}

static nn_status find_arrays(nn_dump_reading *r)
{
    nn_named_tensor *arrays;
    size_t count;
    NN_TRY(nn_read_npz(r->path, &arrays, &count, r->arena, r->error));
    for (size_t i = 0; i < count; i++) {
        nn_dump_file file = {.path =
                                 nn_arena_format(r->arena, "%s: %.200s", r->path, arrays[i].name),
                             .array = &arrays[i].tensor,
                             .options = r->options->files};
        if (!file.path)
            return nn_out_of_memory(r->error);
        NN_TRY(match_file(r, arrays[i].name, &file));
        if (file.id < 0 && count == 1 && strcmp(arrays[i].name, "arr_0") == 0)
            return nn_file_layout.find_files(r);
        NN_TRY(file.id >= 0 ? nn_dump_add(r, file)
                            : nn_dump_skip(r, &r->dump->unmatched, arrays[i].name));
    }
    return NN_OK;
}

static bool is_bare_folder(const nn_dump_reading *r)
{
    return nn_is_folder(r->path);
}

nn_status nn_dump_add_named(nn_dump_reading *r, const char *path)
{
    nn_file_kind kind = nn_file_kind_of(path);
    nn_dump_file file = {.id = -1, .path = path, .options = r->options->files};
    const char *stem = nn_path_stem(r->arena, path);
    if (!stem)
        return nn_out_of_memory(r->error);
    bool has_numbers = kind != NN_FILE_UNKNOWN && kind != NN_FILE_IMAGE;
    NN_TRY(match_proto(r, &file));
    /* Notes, logs and pictures often lie beside the tensors. */
    if (kind == NN_FILE_TEXT && !strpbrk(stem, "0123456789"))
        NN_TRY(nn_dump_match_name(r, stem, &file.id));
    else if (has_numbers && file.id < 0)
        NN_TRY(match_file(r, stem, &file));
    if (file.id >= 0)
        return nn_dump_add(r, file);
    bool may_be_tensor = nn_is_folder(path) || (has_numbers && kind != NN_FILE_TEXT);
    return nn_dump_skip(r, may_be_tensor ? &r->dump->unmatched : &r->dump->ignored,
                        nn_path_name(path));
}

static nn_status find_named_files(nn_dump_reading *r)
{
    const char **paths;
    size_t count;
    NN_TRY(nn_list_folder(r->path, &paths, &count, r->arena, r->error));
    for (size_t i = 0; i < count; i++)
        NN_TRY(nn_dump_add_named(r, paths[i]));
    return NN_OK;
}

static nn_status choose_single_tensor(nn_dump_reading *r, nn_dump_file *file)
{
    const char *wanted = r->options->tensor, *stem = nn_path_stem(r->arena, r->path);
    if (!stem)
        return nn_out_of_memory(r->error);
    if (wanted) {
        int index = r->model->source == NN_SOURCE_ONNX ? -1 : number_after("", wanted);
        if (index >= 0)
            file->id = nn_find_value(r->graph, index);
        else
            NN_TRY(nn_dump_match_name(r, wanted, &file->id));
        NN_REQUIRE(r, file->id >= 0,
                   "--tensor: the model has no tensor \"%.80s\"; nnref info lists them", wanted);
        return NN_OK;
    }
    NN_TRY(match_proto(r, file));
    if (file->id < 0 && nn_test_data_position(r->path, "output") >= 0)
        NN_TRY(match_file(r, stem, file));
    for (size_t i = 0; file->id < 0 && i < r->alias_count; i++)
        if (r->alias_count == 1 || strcmp(r->aliases[i].stem, stem) == 0)
            file->id = r->aliases[i].id;
    size_t outputs = r->options->map ? r->alias_count : r->graph->outputs.count;
    NN_REQUIRE(r, file->id >= 0 || outputs == 1,
               "%s: the model has %zu outputs, so say which tensor this is with --tensor INDEX, or "
               "give a folder of them",
               r->path, outputs);
    file->id = file->id >= 0 ? file->id : r->graph->outputs.id[0];
    return NN_OK;
}

static nn_status find_single_file(nn_dump_reading *r)
{
    nn_dump_file file = {-1, r->options->holds_sums, r->path, .options = r->options->files};
    NN_TRY(choose_single_tensor(r, &file));
    return nn_dump_add(r, file);
}

const nn_dump_layout nn_npz_layout = {is_npz, find_arrays};
const nn_dump_layout nn_folder_layout = {is_bare_folder, find_named_files};
/* The last resort, so it recognises nothing by itself. */
const nn_dump_layout nn_file_layout = {NULL, find_single_file};
