#include "formats/dump/names.h"

#include "formats/tensor/proto.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *value_name(const void *graph, size_t id)
{
    const nn_value *value = &((const nn_graph *)graph)->values[id];
    return value->index >= 0 ? value->name : "";
}

static const char *alias_stem(const void *aliases, size_t position)
{
    return ((const nn_dump_alias *)aliases)[position].stem;
}

nn_status nn_dump_index_names(nn_dump_reading *r)
{
    if (!r->value_names.first)
        NN_TRY(nn_index_names(&r->value_names, r->graph, r->graph->value_count, value_name,
                              r->arena, r->error));
    return nn_index_names(&r->alias_names, r->aliases, r->alias_count, alias_stem, r->arena,
                          r->error);
}

int nn_dump_value_named(const nn_dump_reading *r, const char *name)
{
    int id = nn_first_alike(&r->value_names, name, strlen(name));
    while (id >= 0 && strcmp(r->graph->values[id].name, name) != 0)
        id = r->value_names.next[id];
    return id;
}

int nn_dump_alias_of(const nn_dump_reading *r, const char *stem)
{
    int i = nn_first_alike(&r->alias_names, stem, strlen(stem));
    while (i >= 0 && strcmp(r->aliases[i].stem, stem) != 0)
        i = r->alias_names.next[i];
    return i >= 0 ? r->aliases[i].id : -1;
}

/* N for a name like "t12" with that prefix, else -1. */
static int number_after(const char *prefix, const char *name)
{
    size_t length = strlen(prefix);
    if (strncmp(name, prefix, length) != 0 || !isdigit((unsigned char)name[length]))
        return -1;
    char *end;
    long long number = strtoll(name + length, &end, 10);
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
static size_t find_like(const nn_dump_reading *r, const char *name, likeness how, bool is_constant,
                        int found[2])
{
    size_t count = 0;
    for (int id = how == SHORTENED ? 0 : nn_first_alike(&r->value_names, name, strlen(name));
         id >= 0 && (size_t)id < r->graph->value_count && count < 2;
         id = how == SHORTENED ? id + 1 : r->value_names.next[id]) {
        const nn_value *value = &r->graph->values[id];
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
                count = find_like(r, name, (likeness)how, is_constant, found);
    return count;
}

nn_status nn_dump_match_name(nn_dump_reading *r, const char *name, int *id)
{
    *id = nn_dump_alias_of(r, name);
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

nn_status nn_dump_match_stem(nn_dump_reading *r, const char *stem, nn_dump_file *file)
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

nn_status nn_dump_match_proto(nn_dump_reading *r, nn_dump_file *file)
{
    const char *name = "";
    if (nn_file_kind_of(file->path) == NN_FILE_PB)
        NN_TRY(nn_read_tensor_name(file->path, &name, r->arena, r->error));
    return name[0] ? nn_dump_match_name(r, name, &file->id) : NN_OK;
}

static bool has_numbers(nn_file_kind kind)
{
    return kind != NN_FILE_UNKNOWN && kind != NN_FILE_IMAGE;
}

nn_status nn_dump_match_path(nn_dump_reading *r, const char *path, nn_dump_file *file)
{
    nn_file_kind kind = nn_file_kind_of(path);
    const char *stem = nn_path_stem(r->arena, path);
    *file = (nn_dump_file){.id = -1, .path = path, .options = r->options->files};
    if (!stem)
        return nn_out_of_memory(r->error);
    NN_TRY(nn_dump_match_proto(r, file));
    /* Notes, logs and pictures often lie beside the tensors. */
    if (kind == NN_FILE_TEXT && !strpbrk(stem, "0123456789"))
        return nn_dump_match_name(r, stem, &file->id);
    return has_numbers(kind) && file->id < 0 ? nn_dump_match_stem(r, stem, file) : NN_OK;
}

nn_status nn_dump_add_named(nn_dump_reading *r, const char *path)
{
    nn_dump_file file;
    NN_TRY(nn_dump_match_path(r, path, &file));
    if (file.id >= 0)
        return nn_dump_add(r, file);
    nn_file_kind kind = nn_file_kind_of(path);
    bool may_be_tensor = nn_is_folder(path) || (has_numbers(kind) && kind != NN_FILE_TEXT);
    return nn_dump_skip(r, may_be_tensor ? &r->dump->unmatched : &r->dump->ignored,
                        nn_path_name(path));
}

nn_status nn_dump_note_unread(nn_dump_reading *r, const char *path)
{
    int id;
    if (nn_is_folder(path) || nn_file_kind_of(path) != NN_FILE_UNKNOWN)
        return NN_OK;
    const char *stem = nn_path_stem(r->arena, path);
    const char *remark =
        nn_arena_format(r->arena, "%s (not in a form that nnref reads)", nn_path_name(path));
    if (!stem || !remark)
        return nn_out_of_memory(r->error);
    NN_TRY(nn_dump_match_name(r, stem, &id));
    if (id < 0 && number_after("t", stem) >= 0)
        id = nn_find_value(r->graph, number_after("t", stem));
    bool is_missed = id >= 0 && r->graph->values[id].layer >= 0 && !nn_dump_file_of(r, id, false);
    return is_missed ? nn_dump_skip(r, &r->dump->unmatched, remark) : NN_OK;
}

nn_status nn_dump_match_only(nn_dump_reading *r, nn_dump_file *file)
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
    NN_TRY(nn_dump_match_proto(r, file));
    if (file->id < 0 && nn_test_data_position(r->path, "output") >= 0)
        NN_TRY(nn_dump_match_stem(r, stem, file));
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
