/* A snapshot of Rockchip's accuracy_analysis: golden/, simulator/ and perhaps runtime/, with
 * map_name_to_file.txt, which lists the toolkit's layers in order. */
#include "formats/dump/layout.h"

#include "formats/io/text_source.h"

#include <ctype.h>
#include <string.h>

static const char *const map_name = "map_name_to_file.txt";

typedef struct {
    const char *layer, *stem;
    int id;
    bool is_exact; /* it has the tensor's name, and not one made from it */
    bool is_added;
} map_row;

typedef struct {
    map_row *at;
    size_t count;
} map_rows;

static bool is_whole_snapshot(const char *path, nn_arena *arena)
{
    return nn_path_within(arena, path, map_name) || nn_path_within(arena, path, "golden/npy") ||
           (nn_path_within(arena, path, "npy") && nn_path_within(arena, path, "../simulator"));
}

static const char *find_map(const nn_dump_reading *r)
{
    static const char *const places[] = {"map_name_to_file.txt", "../map_name_to_file.txt",
                                         "../../map_name_to_file.txt"};
    size_t reach = strncmp(nn_path_name(r->path), "npy", 3) == 0 ? 3 : 2;
    const char *map = NULL;
    for (size_t i = 0; i < reach && !map; i++)
        map = nn_path_within(r->arena, r->path, places[i]);
    return map;
}

static bool is_snapshot(const nn_dump_reading *r)
{
    return find_map(r) || is_whole_snapshot(r->path, r->arena);
}

/* A layer's name may have spaces in it; a file's has none. */
static nn_status read_rows(nn_dump_reading *r, const char *path, map_rows *rows)
{
    char *text;
    NN_TRY(nn_read_text_file(path, &text, r->arena, r->error));
    nn_plain_punctuation(text);
    for (size_t number = 1; *text; number++) {
        char *line = text + strspn(text, " \t"), *end = line + strcspn(line, "\n");
        text = *end ? end + 1 : end;
        while (end > line && isspace((unsigned char)end[-1]))
            end--;
        *end = '\0';
        if (!line[strspn(line, "-")] || *line == '#' || nn_ends_with(line, "file_name"))
            continue;
        char *file = end;
        while (file > line && !isspace((unsigned char)file[-1]))
            file--;
        NN_REQUIRE(r, file > line && (nn_ends_with(file, ".txt") || nn_ends_with(file, ".npy")),
                   "%s: line %zu is not a layer's name and a .txt file's", path, number);
        end[-4] = '\0';
        for (end = file; isspace((unsigned char)end[-1]);)
            *--end = '\0';
        NN_APPEND(r->arena, r->error, rows->at, rows->count, ((map_row){line, file, -1}));
    }
    NN_REQUIRE(r, rows->count > 0, "%s: it lists no layers", path);
    return NN_OK;
}

/* Where "__" and a number, with or without ":0", end the name; or NULL. */
static const char *serial_number(const char *name)
{
    const char *end = name + strlen(name) - (nn_ends_with(name, ":0") ? 2 : 0), *at = end;
    while (at > name && isdigit((unsigned char)at[-1]))
        at--;
    return at < end && at - name >= 2 && at[-1] == '_' && at[-2] == '_' ? at - 2 : NULL;
}

static bool is_split_activation(const char *layer)
{
    const char *serial = serial_number(layer);
    return serial && !memchr(layer, '/', (size_t)(serial - layer)) &&
           (strncmp(layer, "Relu", 4) == 0 || strncmp(layer, "Clip", 4) == 0 ||
            strncmp(layer, "Tanh", 4) == 0);
}

static nn_status match_row(nn_dump_reading *r, map_row *row)
{
    enum { CUT_LENGTH = 123 };
    static const char *const added[] = {"_int8",  "__float16", "-rs",           "_rs",
                                        "_rs_sw", "_mm",       "_2gavg_2conv0", "_pad"};
    const char *layer = row->layer, *serial = serial_number(layer);
    row->id = nn_dump_alias_of(r, row->stem);
    row->id = row->id >= 0 ? row->id : nn_dump_value_named(r, layer);
    row->is_exact = true;
    if (row->id >= 0)
        return NN_OK;
    for (size_t i = 0; i < NN_LENGTH(added); i++)
        row->is_added = row->is_added || nn_ends_with(layer, added[i]);
    size_t length = serial && serial - layer == CUT_LENGTH ? CUT_LENGTH : strlen(layer);
    if (nn_ends_with(layer, "_mm")) {
        const char *gemm = strstr(layer, "_Gemm__");
        length = gemm ? (size_t)(gemm - layer) : length - strlen("_mm");
        row->is_exact = false;
    } else if (nn_ends_with(layer, "-rs")) {
        /* The tensor with four axes. In a model of fewer, most tensors exist only so. */
        length -= strlen("-rs");
        row->is_exact = false;
    } else if (row->is_added) {
        return NN_OK;
    }
    const char *name = nn_arena_text(r->arena, layer, length);
    return name ? nn_dump_match_name(r, name, &row->id) : nn_out_of_memory(r->error);
}

static bool has_fused_activation(const nn_dump_reading *r, int id)
{
    int position = r->graph->values[id].layer;
    const nn_node *node = position < 0 ? NULL : nn_main_node(r->graph, &r->graph->layers[position]);
    return r->model->source == NN_SOURCE_TFLITE && node &&
           node->params.activation != NN_ACTIVATION_NONE;
}

static void demote(map_row *row)
{
    row->id = -1;
    row->is_added = true;
}

/* The toolkit splits a fused activation off, and leaves the tensor's name to the value before it.
 */
static nn_status move_names(nn_dump_reading *r, map_rows rows)
{
    for (size_t i = 0; i < rows.count; i++)
        for (size_t k = 0; k < rows.count && !rows.at[i].is_exact; k++)
            if ((rows.at[k].is_exact || k > i) && rows.at[k].id == rows.at[i].id)
                demote(&rows.at[i]);
    for (size_t i = 0; i < rows.count; i++) {
        size_t next = i + 1;
        while (next < rows.count && rows.at[next].id < 0 && rows.at[next].is_added)
            next++;
        if (next == rows.count || rows.at[i].id < 0 || rows.at[next].id >= 0 ||
            !has_fused_activation(r, rows.at[i].id) || !is_split_activation(rows.at[next].layer))
            continue;
        rows.at[next].id = rows.at[i].id;
        demote(&rows.at[i]);
        i = next;
        NN_TRY(nn_dump_assume(r, "a tensor with a fused activation is the row after its name in "
                                 "map_name_to_file.txt (--map overrides)"));
    }
    return NN_OK;
}

static bool was_quantized_by_toolkit(const nn_dump_reading *r, map_rows rows)
{
    for (size_t i = 0; i < rows.count; i++)
        if (rows.at[i].id < 0 && nn_ends_with(rows.at[i].layer, "_int8"))
            return !nn_is_quantized_graph(r->graph);
    return false;
}

/* Of a whole snapshot, the run that is nearest to the device and still this model's. */
static nn_status choose_run(nn_dump_reading *r, map_rows rows, const char **folder)
{
    static const char *const runs[] = {"runtime", "simulator", "golden"};
    bool is_requantized = was_quantized_by_toolkit(r, rows);
    *folder = r->path;
    if (!nn_path_within(r->arena, r->path, map_name)) {
        NN_REQUIRE(r,
                   !is_requantized ||
                       !(strstr(nn_path_name(r->path), "simulator") ||
                         strstr(nn_path_name(r->path), "runtime") ||
                         strstr(r->path, "simulator/npy") || strstr(r->path, "runtime/npy")),
                   "%s: this is another, quantized model: RKNN's toolkit made it from the float "
                   "one, and records none of its scales. Judge golden/, or convert a model that is "
                   "already quantized",
                   r->path);
        return NN_OK;
    }
    for (size_t i = 0; i < NN_LENGTH(runs); i++) {
        const char *run = nn_path_within(r->arena, r->path, runs[i]);
        bool is_other = is_requantized && i + 1 < NN_LENGTH(runs);
        if (!run)
            continue;
        const char *note =
            nn_arena_format(r->arena,
                            is_other ? "%s/ is another, quantized model, and is not judged"
                                     : "%s/ is the run to judge (give another folder to override)",
                            runs[i]);
        NN_TRY(note ? nn_dump_assume(r, note) : nn_out_of_memory(r->error));
        if (!is_other) {
            *folder = run;
            break;
        }
    }
    return NN_OK;
}

static nn_status add_row(nn_dump_reading *r, const char *folder, map_rows rows, size_t i)
{
    static const char *const forms[] = {"npy/%s.npy", "%s.npy", "%s.txt"};
    const map_row *row = &rows.at[i];
    nn_dump_file file = {row->id, .options = r->options->files, .has_own_layout = true};
    for (size_t k = 0; k < NN_LENGTH(forms) && !file.path; k++) {
        const char *name = nn_arena_format(r->arena, forms[k], row->stem);
        file.path = name ? nn_path_within(r->arena, folder, name) : NULL;
    }
    if (!file.path)
        return NN_OK;
    /* Where two layers get one file name, the later overwrites the earlier. */
    for (size_t later = i + 1; later < rows.count; later++)
        if (strcmp(rows.at[later].stem, row->stem) == 0)
            return nn_dump_skip(r, &r->dump->ignored, row->layer);
    if (row->id < 0)
        return nn_dump_skip(r, row->is_added ? &r->dump->ignored : &r->dump->unmatched, row->layer);
    file.options.values = file.options.values ? file.options.values : NN_VALUES_REAL;
    return nn_dump_add(r, file);
}

static nn_status find_snapshot_files(nn_dump_reading *r)
{
    const char *map = find_map(r), *folder;
    map_rows rows = {0};
    NN_REQUIRE(r, map,
               "%s: an RKNN snapshot needs its map_name_to_file.txt, since its files' names alone "
               "mislead",
               r->path);
    NN_TRY(read_rows(r, map, &rows));
    for (size_t i = 0; i < rows.count; i++)
        NN_TRY(match_row(r, &rows.at[i]));
    NN_TRY(move_names(r, rows));
    NN_TRY(choose_run(r, rows, &folder));
    NN_TRY(nn_dump_assume(r, "an RKNN snapshot, whose tensors are NCHW (--layout overrides)"));
    r->usual_layout = NN_LAYOUT_NCHW;
    for (size_t i = 0; i < rows.count; i++)
        NN_TRY(add_row(r, folder, rows, i));
    return NN_OK;
}

const nn_dump_layout nn_rknn_layout = {is_snapshot, find_snapshot_files, is_whole_snapshot};
