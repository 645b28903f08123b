/* What LiteRT writes on a Qualcomm device under --qualcomm_dump_tensor_ids:
 * dumped_tensors/ID_litert_INDEX_dump.raw, and a .csv of each with "scale,zero_point". */
#include "formats/dump/layout.h"

#include "kernels/access.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* INDEX, or -1. */
static int index_in(const char *path)
{
    const char *mark = strstr(nn_path_name(path), "_litert_");
    char *end = NULL;
    long index = mark ? strtol(mark + strlen("_litert_"), &end, 10) : -1;
    return index >= 0 && index <= INT_MAX && strcmp(end, "_dump.raw") == 0 ? (int)index : -1;
}

static bool is_tensor_dump(const nn_dump_reading *r)
{
    const char **paths;
    size_t count;
    if (!nn_is_folder(r->path) || nn_list_folder(r->path, &paths, &count, r->arena, r->error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (index_in(paths[i]) >= 0 || strcmp(nn_path_name(paths[i]), "dumped_tensors") == 0)
            return true;
    return false;
}

static nn_status read_encoding(nn_dump_reading *r, const char *path, nn_quant *quant)
{
    const nn_tensor pair = {NN_F64, NN_SHAPE(2)};
    nn_array array;
    if (nn_read_tensor(path, &pair, NULL, &array, r->arena, r->error) != NN_OK)
        return nn_error_within(r->error, "expected a scale and a zero point");
    double scale = nn_real_at(&array.tensor, 0).value;
    double zero_point = nn_real_at(&array.tensor, 1).value;
    NN_REQUIRE(r,
               scale > 1e-37 && scale < 1e38 && fabs(zero_point) <= UINT16_MAX &&
                   zero_point == floor(zero_point),
               "%s: %g and %g are not a scale and a zero point", path, scale, zero_point);
    *quant = (nn_quant){(float)scale, (int32_t)zero_point};
    return NN_OK;
}

/* A zero point that is half the range away means the other signedness. */
static nn_dtype native_type(const nn_tensor *ours, int32_t zero_point)
{
    int64_t shift = (int64_t)zero_point - ours->quant.zero_point;
    return (nn_dtype){true, ours->type == NN_I8 && shift == 128      ? NN_U8
                            : ours->type == NN_U8 && shift == -128   ? NN_I8
                            : ours->type == NN_I16 && shift == 32768 ? NN_U16
                                                                     : ours->type};
}

static nn_status add_tensor(nn_dump_reading *r, const char *path)
{
    nn_dump_file file = {nn_find_value(r->graph, index_in(path)), .path = path,
                         .options = r->options->files};
    if (file.id < 0)
        return nn_dump_skip(r, &r->dump->unmatched, nn_path_name(path));
    const nn_tensor *ours = &r->graph->values[file.id].tensor;
    const char *csv = nn_arena_format(r->arena, "%.*s.csv", (int)(strlen(path) - 4), path);
    if (!csv)
        return nn_out_of_memory(r->error);
    if (nn_is_quantized(ours) && ours->quant.channels == 0 && nn_path_exists(csv)) {
        NN_TRY(read_encoding(r, csv, &file.quant));
        file.has_own_layout = true;
        if (!file.options.dtype.is_set)
            file.options.dtype = native_type(ours, file.quant.zero_point);
    }
    NN_TRY(nn_dump_assume(r, "LiteRT's Qualcomm dump, in which ID_litert_N_dump.raw is tensor N"));
    return nn_dump_add(r, file);
}

/* The graph's inputs and outputs are not dumped, so the app's own files may lie beside. */
static nn_status add_folder(nn_dump_reading *r, const char *folder)
{
    const char **paths;
    size_t count;
    NN_TRY(nn_list_folder(folder, &paths, &count, r->arena, r->error));
    for (size_t i = 0; i < count; i++) {
        const char *name = nn_path_name(paths[i]);
        if (index_in(paths[i]) >= 0)
            NN_TRY(add_tensor(r, paths[i]));
        else if (nn_ends_with(name, "_dump.raw"))
            NN_TRY(nn_dump_skip(r, &r->dump->ignored, name));
        else if (folder == r->path && strcmp(name, "dumped_tensors") == 0)
            NN_TRY(add_folder(r, paths[i]));
        else if (!nn_ends_with(name, "_dump.csv"))
            NN_TRY(nn_dump_add_named(r, paths[i]));
    }
    return NN_OK;
}

static nn_status find_dumped_tensors(nn_dump_reading *r)
{
    return add_folder(r, r->path);
}

static bool has_dumped_tensors(const char *folder, nn_arena *arena)
{
    return nn_path_within(arena, folder, "dumped_tensors") != NULL;
}

const nn_dump_layout nn_litert_layout = {is_tensor_dump, find_dumped_tensors, has_dumped_tensors};
