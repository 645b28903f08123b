#include "cli/model_output.h"
#include "formats/io/output.h"
#include "formats/io/sha256.h"
#include "interp/cut.h"
#include "report/json.h"
#include "report/text.h"

#include <limits.h>
#include <string.h>

#define MAP_MARK "nnref expose"

static const nn_flag flags[] = {
    {"output", "FILE", "the model to write; its map goes beside it", 'o'},
    {"ops", "RANGE", "expose only these layers, such as 3,7-12"},
    {"until", "OP", "end the model at this layer, whose result becomes the output"},
    {0},
};

static nn_status choose_cut(nn_cli *cli, const nn_graph *graph, nn_cut *cut)
{
    bool *chosen = NULL;
    int64_t until = -1;
    NN_TRY(nn_flag_layers(cli, "ops", graph, &chosen));
    NN_TRY(nn_flag_integer(cli, "until", 0, INT_MAX, &until));
    int last = until < 0 ? -1 : nn_find_layer(graph, (int)until);
    NN_REQUIRE(cli, until < 0 || last >= 0,
               "--until: the model has no op %d; `nnref info` lists them", (int)until);
    return nn_cut_to_expose(graph, chosen, last, cli->arena, cut, cli->error);
}

/* cut.tflite has cut.map.json. */
static const char *map_path_for(nn_arena *arena, const char *path, const char *extension)
{
    size_t length = strlen(path), tail = strlen(extension);
    if (length > tail && strcmp(path + length - tail, extension) == 0)
        length -= tail;
    return nn_arena_format(arena, "%.*s.map.json", (int)length, path);
}

static json_t *map_json(nn_cli *cli, const nn_model *model, const nn_cut *cut)
{
    const nn_graph *graph = &model->graphs[0];
    json_t *map = nn_json_report(), *outputs = json_array();
    for (size_t k = 0; k < cut->outputs.count; k++) {
        int id = cut->outputs.id[k];
        nn_tensor declared = graph->values[id].tensor, shown = declared;
        declared.data = NULL;
        /* Without data this cannot fail. */
        (void)nn_to_file_layout(&graph->values[id], &declared, &shown, cli->arena, cli->error);
        json_t *port = nn_port_json(graph, id, &shown, k);
        nn_json_set(port, "file", json_sprintf("out%zu.bin", k));
        nn_json_add(outputs, port);
    }
    nn_json_set(map, "written_by", json_string(MAP_MARK));
    nn_json_set(map, "model_sha256", json_string(nn_sha256(model->bytes, model->size).text));
    nn_json_set(map, "outputs", outputs);
    return map;
}

static nn_status stage(nn_cli *cli, const char *path, const char *mark, const void *bytes,
                       size_t size, nn_output **output)
{
    FILE *stream;
    NN_TRY(nn_output_file(path, mark, output, &stream, cli->error));
    NN_TRY(nn_cli_defer(cli, nn_output_free, *output));
    fwrite(bytes, 1, size, stream);
    return NN_OK;
}

static nn_status write_both(nn_cli *cli, const char *path, const nn_model_file *file,
                            const char *map_path, json_t *map)
{
    nn_output *model_output, *map_output;
    const char *text;
    NN_TRY(nn_cli_json_text(cli, map, &text));
    NN_TRY(stage(cli, path, NN_MODEL_MARK, file->bytes, file->size, &model_output));
    NN_TRY(stage(cli, map_path, MAP_MARK, text, strlen(text), &map_output));
    return nn_output_commit_all((nn_output *[]){model_output, map_output}, 2, cli->error);
}

static void print_summary(const char *original, const char *path, const char *map_path,
                          const nn_graph *exposed)
{
    nn_print_text(stdout, path);
    printf(": %zu layer%s, %zu output%s\n", exposed->layer_count,
           exposed->layer_count == 1 ? "" : "s", exposed->outputs.count,
           exposed->outputs.count == 1 ? "" : "s");
    printf("Run it on the device, and save its outputs in order as DIR/out0.bin%s. Then:\n"
           "  nnref diff ",
           exposed->outputs.count == 1 ? "" : ", out1.bin...");
    nn_print_text(stdout, original);
    fputs(" DIR -i INPUT --map ", stdout);
    nn_print_text(stdout, map_path);
    fputc('\n', stdout);
}

static nn_status expose(nn_cli *cli)
{
    const char *original = cli->operands[0], *path;
    const nn_model *model, *exposed;
    nn_cut cut;
    nn_model_file file;
    NN_TRY(nn_cli_output_path(cli, "FILE", &path));
    NN_TRY(nn_cli_load_model(cli, original, &model));
    nn_original source = nn_cli_original(cli, model, path);
    if (choose_cut(cli, &model->graphs[0], &cut) != NN_OK ||
        nn_write_cut(&source, &cut, cli->arena, &file, cli->error) != NN_OK)
        return nn_error_within(cli->error, "%s", original);
    NN_TRY(nn_cli_reload(cli, &file, &exposed));

    const char *map_path = map_path_for(cli->arena, path, file.extension);
    if (!map_path)
        return nn_out_of_memory(cli->error);
    NN_TRY(write_both(cli, path, &file, map_path, map_json(cli, model, &cut)));
    if (!nn_flag_given(cli, "json")) {
        print_summary(original, path, map_path, &exposed->graphs[0]);
        return NN_OK;
    }
    json_t *report = map_json(cli, model, &cut);
    nn_json_set(report, "model", nn_json_text(path));
    nn_json_set(report, "map", nn_json_text(map_path));
    return nn_json_print(report, stdout, cli->error);
}

const nn_command nn_command_expose = {
    .name = "expose",
    .operands = "MODEL -o FILE",
    .summary = "Write the model with its layers as outputs, or cut short",
    .details = "For SDKs that cannot dump layers. The map that is written beside FILE lets\n"
               "`nnref diff MODEL DIR --map` read out0.bin, out1.bin... against the original.",
    .min_operands = 1,
    .max_operands = 1,
    .flags = {flags, nn_json_flags},
    .run = expose,
};
