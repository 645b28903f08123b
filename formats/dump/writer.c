#include "formats/dump/writer.h"

#include "formats/io/sha256.h"
#include "formats/io/utf8.h"
#include "formats/tensor/npy.h"

#include <string.h>

struct nn_dump_writer {
    nn_output *output;
    nn_arena *arena;
    const char *prefix;
    bool goes_by_name;
    json_t *manifest;
    json_t *entries; /* by the name of their file, in the order in which they came */
};

static void release(void *object)
{
    nn_dump_writer *writer = object;
    json_decref(writer->manifest);
    json_decref(writer->entries);
}

nn_status nn_dump_note(nn_dump_writer *writer, const char *key, const char *text, nn_error *error)
{
    bool is_set = json_object_set_new(writer->manifest, key, nn_json_text(text)) == 0;
    return is_set ? NN_OK : nn_out_of_memory(error);
}

const char *nn_common_precision(const nn_plan *plan)
{
    nn_format common = NN_FORMAT_UNSET;
    for (size_t layer = 0; layer < nn_plan_graph(plan)->layer_count; layer++) {
        nn_format format = nn_plan_method(plan, layer).precision;
        if (format == NN_FORMAT_UNSET)
            format = nn_plan_profile(plan)->real.precision;
        if (layer > 0 && format != common)
            return NULL;
        common = format;
    }
    return nn_format_name(common);
}

static nn_status describe_plan(nn_dump_writer *writer, const nn_plan *plan, nn_error *error)
{
    const nn_model *model = nn_plan_model(plan);
    writer->goes_by_name = model->source == NN_SOURCE_ONNX;
    if (model->bytes)
        NN_TRY(
            nn_dump_note(writer, "model_sha256", nn_sha256(model->bytes, model->size).text, error));
    const char *profile = nn_plan_profile(plan)->name, *precision = nn_common_precision(plan);
    if (profile)
        NN_TRY(nn_dump_note(writer, "profile", profile, error));
    return precision ? nn_dump_note(writer, "precision", precision, error) : NN_OK;
}

nn_status nn_dump_start(nn_output *output, const char *subfolder, const nn_plan *plan,
                        nn_dump_writer **writer, nn_error *error)
{
    nn_arena *arena = nn_output_arena(output);
    const char *prefix = subfolder ? nn_arena_format(arena, "%s/", subfolder) : "";
    if (!prefix)
        return nn_out_of_memory(error);
    NN_NEW(arena, error, *writer, 1);
    **writer = (nn_dump_writer){output, arena, prefix, .manifest = json_pack("{si}", "format", 1),
                                .entries = json_object()};
    NN_TRY(nn_arena_defer(arena, release, *writer, error));
    return plan ? describe_plan(*writer, plan, error) : NN_OK;
}

static nn_status add_entry(nn_dump_writer *writer, size_t subgraph, const nn_value *value,
                           FILE **stream, nn_error *error)
{
    char file[64];
    if (subgraph == 0)
        snprintf(file, sizeof file, "t%d.npy", value->index);
    else
        snprintf(file, sizeof file, "s%zu_t%d.npy", subgraph, value->index);
    const char *name = value->name ? value->name : "";
    bool has_index = !writer->goes_by_name || !nn_utf8_is_valid(name);
    json_t *entry = json_pack("{so* so* so ss}", "subgraph",
                              subgraph > 0 ? json_integer((json_int_t)subgraph) : NULL, "index",
                              has_index ? json_integer(value->index) : NULL, "name",
                              nn_json_text(name), "file", file);
    const char *path = nn_arena_format(writer->arena, "%s%s", writer->prefix, file);
    if (json_object_set_new(writer->entries, file, entry) != 0 || !path)
        return nn_out_of_memory(error);
    return nn_output_add(writer->output, path, stream, error);
}

nn_status nn_dump_value(nn_dump_writer *writer, size_t subgraph, const nn_value *value,
                        const nn_tensor *tensor, nn_error *error)
{
    if (value->index < 0 || !nn_type_in(tensor->type, NN_ANY_TYPE) ||
        (!tensor->data && nn_count(tensor) > 0))
        return NN_OK;
    FILE *stream;
    NN_TRY(add_entry(writer, subgraph, value, &stream, error));

    nn_arena scratch = {0};
    nn_tensor shown;
    nn_status status = nn_to_file_layout(value, tensor, &shown, &scratch, error);
    if (status == NN_OK)
        nn_npy_write(stream, &shown);
    nn_arena_free(&scratch);
    return status;
}

static nn_status dump_ids(nn_dump_writer *writer, const nn_runner *runner, size_t graph, nn_ids ids,
                          nn_error *error)
{
    const nn_value *values = nn_plan_model(nn_runner_plan(runner))->graphs[graph].values;
    for (size_t i = 0; i < ids.count; i++)
        if (ids.id[i] != NN_OMITTED)
            NN_TRY(nn_dump_value(writer, graph, &values[ids.id[i]],
                                 nn_runner_tensor_in(runner, graph, ids.id[i]), error));
    return NN_OK;
}

nn_status nn_dump_inputs(nn_dump_writer *writer, const nn_runner *runner, nn_error *error)
{
    const nn_plan *plan = nn_runner_plan(runner);
    const nn_graph *graph = nn_plan_graph(plan);
    return dump_ids(writer, runner, (size_t)(graph - nn_plan_model(plan)->graphs), graph->inputs,
                    error);
}

nn_status nn_dump_layer(void *writer, nn_runner *runner, size_t graph, size_t layer,
                        nn_error *error)
{
    const nn_model *model = nn_plan_model(nn_runner_plan(runner));
    return dump_ids(writer, runner, graph, model->graphs[graph].layers[layer].out, error);
}

nn_status nn_dump_finish(nn_dump_writer *writer, nn_error *error)
{
    const char *name = nn_arena_format(writer->arena, "%smanifest.json", writer->prefix), *file;
    json_t *tensors = json_array(), *entry;
    if (json_object_set_new(writer->manifest, "tensors", tensors) != 0 || !name)
        return nn_out_of_memory(error);
    json_object_foreach(writer->entries, file, entry)
    {
        if (json_array_append(tensors, entry) != 0)
            return nn_out_of_memory(error);
    }
    FILE *stream;
    NN_TRY(nn_output_add(writer->output, name, &stream, error));
    if (json_dumpf(writer->manifest, stream, JSON_INDENT(1)) != 0 && !ferror(stream))
        return nn_out_of_memory(error);
    fputc('\n', stream);
    return NN_OK;
}
