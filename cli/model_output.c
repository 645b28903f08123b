#include "cli/model_output.h"

#include "interp/load.h"
#include "report/json.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

nn_status nn_cli_output_path(nn_cli *cli, const char *what, const char **path)
{
    *path = nn_flag_text(cli, "output");
    NN_REQUIRE(cli, *path && **path, "say where to write with -o %s", what);
    NN_REQUIRE(cli, !is_same_file(cli->operands[0], *path),
               "%s is the model itself, which is never changed; give -o another path", *path);
    return NN_OK;
}

static const char *folder_of(nn_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? nn_arena_text(arena, path, (size_t)(slash + 1 - path)) : ".";
}

nn_original nn_cli_original(nn_cli *cli, const nn_model *model, const char *output)
{
    const char *path = cli->operands[0];
    return (nn_original){
        model, path,
        output && is_same_file(folder_of(cli->arena, path), folder_of(cli->arena, output))};
}

static void free_model(void *model)
{
    nn_model_free(model);
}

nn_status nn_cli_reload(nn_cli *cli, const nn_model_file *file, const nn_model **model)
{
    nn_model *loaded;
    if (nn_model_load_at(cli->operands[0], file->bytes, file->size, NULL, &loaded, cli->error) !=
        NN_OK)
        return nn_error_within(cli->error, "the new model would not load");
    if (file->lost_fields)
        nn_cli_note("the model has fields that are newer than nnref; the new file lacks them");
    *model = loaded;
    return nn_cli_defer(cli, free_model, loaded);
}

json_t *nn_port_json(const nn_graph *graph, int id, const nn_tensor *tensor, size_t position)
{
    const nn_value *value = &graph->values[id];
    json_t *port = json_object();
    nn_json_set(port, "position", nn_json_count(position));
    if (value->index >= 0)
        nn_json_set(port, "index", json_integer(value->index));
    nn_json_set(port, "name", nn_json_text(value->name));
    if (value->layer >= 0)
        nn_json_set(port, "op", json_integer(graph->layers[value->layer].index));
    nn_json_set(port, "type", json_string(nn_types[tensor->type].name));
    nn_json_set(port, "shape", nn_json_shape(&tensor->shape));
    if (nn_is_quantized(tensor) && tensor->quant.channels == 0) {
        nn_json_set(port, "scale", nn_json_number(tensor->quant.scale));
        nn_json_set(port, "zero_point", json_integer(tensor->quant.zero_point));
    }
    return port;
}

nn_status nn_cli_json_text(nn_cli *cli, json_t *report, const char **text)
{
    char *dumped = json_dumps(report, JSON_INDENT(1));
    json_decref(report);
    *text = dumped ? nn_arena_format(cli->arena, "%s\n", dumped) : NULL;
    free(dumped);
    return *text ? NN_OK : nn_out_of_memory(cli->error);
}
