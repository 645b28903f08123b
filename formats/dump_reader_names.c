/* Dumps without a manifest: a folder or an .npz matched by name, and a single file. */
#include "formats/dump_reader_layout.h"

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

static bool is_punctuation(char c)
{
    return c != '\0' && (unsigned char)c < 0x80 && !isalnum((unsigned char)c);
}

/* Whether they are equal once every run of punctuation is one underscore, as file names make it. */
static bool is_same_but_for_punctuation(const char *a, const char *b)
{
    while (*a && (*a == *b || (is_punctuation(*a) && is_punctuation(*b)))) {
        bool skips = is_punctuation(*a);
        for (a++; skips && is_punctuation(*a);)
            a++;
        for (b++; skips && is_punctuation(*b);)
            b++;
    }
    return *a == '\0' && *b == '\0';
}

static nn_status match_among_values(nn_dump_reading *r, const char *name, bool is_loose, int *id)
{
    for (int other = 0; (size_t)other < r->graph->value_count; other++) {
        const nn_value *value = &r->graph->values[other];
        if (!value->name[0] || value->next_state_of >= 0 ||
            !(is_loose ? is_same_but_for_punctuation(name, value->name)
                       : strcmp(name, value->name) == 0))
            continue;
        NN_REQUIRE(r, *id < 0,
                   "%s: the name \"%.80s\" fits both tensor %d and tensor %d; name the file tN for "
                   "tensor N, or give its \"index\" in a manifest.json",
                   r->path, name, r->graph->values[*id].index, value->index);
        *id = other;
    }
    return NN_OK;
}

nn_status nn_dump_match_name(nn_dump_reading *r, const char *name, int *id)
{
    *id = -1;
    for (size_t i = 0; i < r->alias_count && *id < 0; i++)
        *id = strcmp(r->aliases[i].stem, name) == 0 ? r->aliases[i].id : -1;
    for (int is_loose = 0; is_loose < 2 && *id < 0; is_loose++)
        NN_TRY(match_among_values(r, name, is_loose, id));
    return NN_OK;
}

/* A file may also go by number: t12 and acc12 for tensor 12, out0 for the first output. */
static nn_status match_file(nn_dump_reading *r, const char *stem, nn_dump_file *file)
{
    const nn_ids *outputs = &r->graph->outputs;
    NN_TRY(nn_dump_match_name(r, stem, &file->id));
    if (file->id >= 0)
        return NN_OK;
    int tensor = number_after("t", stem), sums = number_after("acc", stem),
        output = number_after("out", stem);
    file->holds_sums = sums >= 0;
    if (tensor >= 0 || sums >= 0)
        file->id = nn_find_value(r->graph, file->holds_sums ? sums : tensor);
    if (output < 0 || r->options->map)
        return NN_OK;
    NN_REQUIRE(r, (size_t)output < outputs->count,
               "%s: the model has no output %d; if this comes from an exposed model, give its map "
               "with --map",
               file->path, output);
    file->id = outputs->id[output];
    return nn_dump_assume(r, "outN is the model's output N (--map overrides)");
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

static nn_status find_named_files(nn_dump_reading *r)
{
    const char **paths;
    size_t count;
    NN_TRY(nn_list_folder(r->path, &paths, &count, r->arena, r->error));
    for (size_t i = 0; i < count; i++) {
        nn_file_kind kind = nn_file_kind_of(paths[i]);
        nn_dump_file file = {.id = -1, .path = paths[i], .options = r->options->files};
        const char *stem = nn_path_stem(r->arena, paths[i]), *name = strrchr(paths[i], '/') + 1;
        if (!stem)
            return nn_out_of_memory(r->error);
        if (kind != NN_FILE_UNKNOWN && kind != NN_FILE_IMAGE)
            NN_TRY(match_file(r, stem, &file));
        /* Notes and pictures often lie beside the tensors. */
        bool may_be_tensor =
            nn_is_folder(paths[i]) ||
            (kind != NN_FILE_UNKNOWN && kind != NN_FILE_IMAGE && kind != NN_FILE_TEXT);
        NN_TRY(
            file.id >= 0
                ? nn_dump_add(r, file)
                : nn_dump_skip(r, may_be_tensor ? &r->dump->unmatched : &r->dump->ignored, name));
    }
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
    for (size_t i = 0; i < r->alias_count; i++)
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
