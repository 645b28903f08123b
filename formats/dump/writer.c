#include "formats/dump/writer.h"

#include "formats/io/sha256.h"
#include "formats/io/utf8.h"
#include "formats/tensor/npy.h"

#include <string.h>

typedef struct {
    const char *key, *text;
} note;

typedef struct {
    size_t subgraph;
    int index;
    const char *name, *file;
} entry;

struct nn_dump_writer {
    nn_output *output;
    nn_arena *arena;
    const char *prefix;
    bool goes_by_name;
    note *notes;
    entry *entries;
    size_t note_count, entry_count;
};

nn_status nn_dump_note(nn_dump_writer *writer, const char *key, const char *text, nn_error *error)
{
    note added = {nn_utf8_clean(writer->arena, key), nn_utf8_clean(writer->arena, text)};
    if (!added.key || !added.text)
        return nn_out_of_memory(error);
    for (size_t i = 0; i < writer->note_count; i++)
        if (strcmp(writer->notes[i].key, key) == 0) {
            writer->notes[i] = added;
            return NN_OK;
        }
    NN_APPEND(writer->arena, error, writer->notes, writer->note_count, added);
    return NN_OK;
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
    **writer = (nn_dump_writer){output, arena, prefix};
    return plan ? describe_plan(*writer, plan, error) : NN_OK;
}

static nn_status find_or_add(nn_dump_writer *writer, size_t subgraph, const nn_value *value,
                             const char **file, nn_error *error)
{
    for (size_t i = 0; i < writer->entry_count; i++)
        if (writer->entries[i].index == value->index && writer->entries[i].subgraph == subgraph) {
            *file = writer->entries[i].file;
            return NN_OK;
        }
    nn_arena *arena = writer->arena;
    *file = subgraph == 0
                ? nn_arena_format(arena, "%st%d.npy", writer->prefix, value->index)
                : nn_arena_format(arena, "%ss%zu_t%d.npy", writer->prefix, subgraph, value->index);
    entry added = {subgraph, value->index,
                   nn_arena_format(arena, "%s", value->name ? value->name : ""), *file};
    if (!added.file || !added.name)
        return nn_out_of_memory(error);
    NN_APPEND(arena, error, writer->entries, writer->entry_count, added);
    return NN_OK;
}

nn_status nn_dump_value(nn_dump_writer *writer, size_t subgraph, const nn_value *value,
                        const nn_tensor *tensor, nn_error *error)
{
    if (value->index < 0 || !nn_type_in(tensor->type, NN_ANY_TYPE) ||
        (!tensor->data && nn_count(tensor) > 0))
        return NN_OK;
    const char *file;
    FILE *stream;
    NN_TRY(find_or_add(writer, subgraph, value, &file, error));
    NN_TRY(nn_output_add(writer->output, file, &stream, error));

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

static void write_entry(FILE *stream, const nn_dump_writer *writer, const entry *e)
{
    fputs("  {", stream);
    if (e->subgraph > 0)
        fprintf(stream, "\"subgraph\": %zu, ", e->subgraph);
    if (!writer->goes_by_name || !nn_utf8_is_valid(e->name))
        fprintf(stream, "\"index\": %d, ", e->index);
    fputs("\"name\": ", stream);
    nn_write_json_string(stream, e->name);
    fprintf(stream, ", \"file\": \"%s\"}", e->file + strlen(writer->prefix));
}

nn_status nn_dump_finish(nn_dump_writer *writer, nn_error *error)
{
    const char *name = nn_arena_format(writer->arena, "%smanifest.json", writer->prefix);
    if (!name)
        return nn_out_of_memory(error);
    FILE *stream;
    NN_TRY(nn_output_add(writer->output, name, &stream, error));
    fputs("{\n \"format\": 1,\n", stream);
    for (size_t i = 0; i < writer->note_count; i++) {
        fputc(' ', stream);
        nn_write_json_string(stream, writer->notes[i].key);
        fputs(": ", stream);
        nn_write_json_string(stream, writer->notes[i].text);
        fputs(",\n", stream);
    }
    fputs(" \"tensors\": [", stream);
    for (size_t i = 0; i < writer->entry_count; i++) {
        fputs(i > 0 ? ",\n" : "\n", stream);
        write_entry(stream, writer, &writer->entries[i]);
    }
    fputs("\n ]\n}\n", stream);
    return NN_OK;
}
