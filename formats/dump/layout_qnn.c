/* A Result_N folder of Qualcomm's qnn-net-run or snpe-net-run. */
#include "formats/dump/layout.h"

#include "formats/dump/qnn_graph.h"

#include <string.h>

enum { DEEPEST_NAME = 64 };

typedef struct {
    nn_dump_reading *r;
    nn_qnn_graph listed, converted;
    const char **paths;
    size_t path_count, prefix; /* the length of the folder's own path in those */
} result_folder;

static bool has_result_name(const char *path)
{
    const char *name = nn_path_name(path), *number = name + strlen("Result_");
    if (strncmp(name, "Result_", strlen("Result_")) != 0)
        return false;
    size_t digits = strspn(number, "0123456789");
    return digits > 0 && (!number[digits] || number[digits] == '/') && nn_is_folder(path);
}

/* A folder that was renamed still has the SDK's files in it. */
static bool is_result(const nn_dump_reading *r)
{
    const char **paths;
    size_t count;
    if (has_result_name(r->path))
        return true;
    if (!nn_is_folder(r->path) || nn_list_folder(r->path, &paths, &count, r->arena, r->error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (nn_ends_with(paths[i], "_native.raw"))
            return true;
    return r->options->net_json || nn_path_within(r->arena, r->path, "execution_metadata.yaml") ||
           nn_path_within(r->arena, r->path, "../execution_metadata.yaml");
}

static nn_status find_net_json(nn_dump_reading *r, const char *folder, const char **found)
{
    const char **paths;
    size_t count;
    NN_TRY(nn_list_folder(folder, &paths, &count, r->arena, r->error));
    for (size_t i = 0; i < count; i++) {
        if (!nn_ends_with(paths[i], "_net.json"))
            continue;
        NN_REQUIRE(r, !*found, "both %s and %s may describe this graph; choose with --net-json",
                   *found, paths[i]);
        *found = paths[i];
    }
    return NN_OK;
}

/* They lie in the folder, beside it, or with several graphs one level higher. */
static nn_status read_records(result_folder *f)
{
    static const char *const places[] = {".", "..", "../.."};
    nn_dump_reading *r = f->r;
    const char *net_json = r->options->net_json, *metadata = NULL;
    const char *above = nn_arena_text(r->arena, r->path, (size_t)(nn_path_name(r->path) - r->path));
    const char *name = above ? nn_path_name(above) : "";
    const char *graph_name = nn_arena_text(r->arena, name, strcspn(name, "/"));
    if (!graph_name)
        return nn_out_of_memory(r->error);
    for (size_t i = 0; i < NN_LENGTH(places) && !metadata; i++) {
        const char *folder = nn_path_within(r->arena, r->path, places[i]);
        metadata = folder ? nn_path_within(r->arena, folder, "execution_metadata.yaml") : NULL;
        if (folder && !net_json && (i < 2 || metadata))
            NN_TRY(find_net_json(r, folder, &net_json));
    }
    if (metadata)
        NN_TRY(nn_read_qnn_metadata(metadata, graph_name, &f->listed, r->arena, r->error));
    if (!net_json)
        return NN_OK;
    NN_TRY(nn_read_qnn_net(net_json, &f->converted, r->arena, r->error));
    const char *note = nn_arena_format(
        r->arena, "%s gives scales and layouts (--net-json overrides)", nn_path_name(net_json));
    return note ? nn_dump_assume(r, note) : nn_out_of_memory(r->error);
}

/* SNPE keeps the slashes of a name, which makes folders. */
static nn_status collect_files(result_folder *f, const char *folder, int depth)
{
    nn_dump_reading *r = f->r;
    const char **paths;
    size_t count;
    NN_REQUIRE(r, depth < DEEPEST_NAME, "%s: its folders are nested too deeply", r->path);
    NN_TRY(nn_list_folder(folder, &paths, &count, r->arena, r->error));
    for (size_t i = 0; i < count; i++)
        if (nn_is_folder(paths[i]))
            NN_TRY(collect_files(f, paths[i], depth + 1));
        else
            NN_APPEND(r->arena, r->error, f->paths, f->path_count, paths[i]);
    return NN_OK;
}

/* The converter folds an ONNX QuantizeLinear into the tensor that it reads. */
static nn_status match_tensor(nn_dump_reading *r, const char *name, int *id)
{
    *id = -1;
    if (r->model->source == NN_SOURCE_ONNX) {
        const char *quantized = nn_arena_format(r->arena, "%s_QuantizeLinear_Output", name);
        if (!quantized)
            return nn_out_of_memory(r->error);
        NN_TRY(nn_dump_match_name(r, quantized, id));
    }
    return *id < 0 ? nn_dump_match_name(r, name, id) : NN_OK;
}

static nn_status describe(const result_folder *f, const char *name, bool is_native,
                          nn_dump_file *file)
{
    const nn_qnn_tensor *converted = nn_find_qnn_tensor(&f->converted, name);
    const nn_qnn_tensor *listed = nn_find_qnn_tensor(&f->listed, name);
    const nn_qnn_tensor *known = converted ? converted : listed;
    nn_read_options *options = &file->options;
    NN_REQUIRE(f->r,
               !converted || !listed || !listed->has_shape || !converted->has_shape ||
                   nn_same_shape(&listed->shape, &converted->shape),
               "%s: execution_metadata.yaml and the _net.json give it different shapes; name this "
               "graph's with --net-json",
               file->path);
    if (known) {
        file->has_own_layout = true;
        file->has_shape = known->has_shape;
        file->shape = known->shape;
        file->to_source = options->layout ? NULL : known->to_source;
        file->quant = known->quant;
    }
    if (options->dtype.is_set)
        return NN_OK;
    if (is_native) {
        /* A back end may run a float32 graph in float16, which only the run's own record shows. */
        if (known)
            options->dtype = listed && listed->dtype.is_set ? listed->dtype : known->dtype;
        return NN_OK;
    }
    options->dtype = (nn_dtype){true, NN_F32};
    options->values = options->values ? options->values : NN_VALUES_REAL;
    return nn_dump_assume(f->r, "a Qualcomm result folder, whose NAME.raw files hold float32 "
                                "(--dtype overrides)");
}

/* It folds the DequantizeLinear before a graph's output too, so one file is both tensors. */
static nn_status add_float_output(nn_dump_reading *r, const char *name, nn_dump_file file)
{
    const nn_tensor *codes = &r->graph->values[file.id].tensor;
    int id;
    if (r->model->source != NN_SOURCE_ONNX || !nn_is_quantized(codes) || codes->quant.channels > 0)
        return NN_OK;
    NN_TRY(nn_dump_match_name(r, name, &id));
    nn_dtype *held = &file.options.dtype;
    *held = held->is_set ? *held : (nn_dtype){true, codes->type};
    if (file.quant.scale == 0 && held->type == codes->type)
        file.quant = codes->quant;
    bool can_tell = file.quant.scale != 0 || nn_type_in(held->type, NN_FLOATS);
    for (size_t k = 0; k < r->graph->outputs.count && can_tell && id != file.id; k++)
        if (r->graph->outputs.id[k] == id) {
            file.id = id;
            return nn_dump_add(r, file);
        }
    return NN_OK;
}

static nn_status add_result(const result_folder *f, const char *path)
{
    static const char *const added[] = {"_nchw", "_nhwc", "_ncf", "_nfc", "_nontrivial", NULL};
    nn_dump_reading *r = f->r;
    const char *shown = path + f->prefix;
    if (!nn_ends_with(path, ".raw"))
        return nn_dump_add_named(r, path);
    char *name = nn_arena_text(r->arena, shown, strlen(shown) - strlen(".raw"));
    if (!name)
        return nn_out_of_memory(r->error);
    nn_dump_file file = {nn_dump_alias_of(r, nn_path_name(name)), .path = path,
                         .options = r->options->files};
    bool is_native = nn_ends_with(name, "_native") && nn_dump_value_named(r, name) < 0;
    if (is_native)
        name[strlen(name) - strlen("_native")] = '\0';
    if (file.id < 0 && nn_dump_value_named(r, name) < 0 && nn_dump_is_derived(r, name, added))
        return nn_dump_skip(r, &r->dump->ignored, shown);
    if (file.id < 0)
        NN_TRY(match_tensor(r, name, &file.id));
    if (file.id < 0)
        return nn_dump_skip(r, &r->dump->unmatched, shown);
    NN_TRY(describe(f, name, is_native, &file));
    NN_TRY(nn_dump_add(r, file));
    return add_float_output(r, name, file);
}

static nn_status find_results(nn_dump_reading *r)
{
    result_folder f = {r, .prefix = strlen(r->path) + !nn_ends_with(r->path, "/")};
    NN_TRY(read_records(&f));
    NN_TRY(collect_files(&f, r->path, 0));
    r->usual_layout = NN_LAYOUT_NHWC;
    r->mangles_names = true;
    for (size_t i = 0; i < f.path_count; i++)
        r->mangles_names = r->mangles_names && !strpbrk(f.paths[i] + f.prefix, "/:;");
    for (size_t i = 0; i < f.path_count; i++)
        NN_TRY(add_result(&f, f.paths[i]));
    return NN_OK;
}

static bool is_one_result(const char *folder, nn_arena *arena)
{
    (void)arena;
    return has_result_name(folder);
}

static nn_status list_results_in(const char *folder, int depth, nn_remarks *found, nn_arena *arena,
                                 nn_error *error)
{
    const char **entries;
    size_t total;
    NN_TRY(nn_list_folder(folder, &entries, &total, arena, error));
    for (size_t i = 0; i < total; i++)
        if (has_result_name(entries[i]))
            NN_APPEND(arena, error, found->items, found->count, entries[i]);
        else if (depth > 0 && nn_is_folder(entries[i]))
            NN_TRY(list_results_in(entries[i], depth - 1, found, arena, error));
    return NN_OK;
}

/* The output folder also has logs and profiles in it, and for several graphs a level more. */
static nn_status list_results(const char *folder, nn_remarks *found, nn_arena *arena,
                              nn_error *error)
{
    int depth = nn_path_within(arena, folder, "execution_metadata.yaml") != NULL;
    return list_results_in(folder, depth, found, arena, error);
}

const nn_dump_layout nn_qnn_layout = {is_result, find_results, is_one_result, list_results};
