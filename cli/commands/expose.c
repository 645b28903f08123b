#include "jobs/expose.h"
#include "cli/cli.h"
#include "report/json.h"
#include "report/text.h"

#include <limits.h>

static const nn_flag flags[] = {
    {"output", "FILE", "the model to write; its map goes beside it", 'o'},
    {"ops", "RANGE", "expose only these layers, such as 3,7-12"},
    {"until", "OP", "end the model at this layer, whose result becomes the output"},
    {0},
};

static nn_status choose_layers(nn_cli *cli, nn_expose_request *request)
{
    const nn_graph *graph = &request->model->graphs[0];
    bool *chosen = NULL;
    int64_t until = -1;
    NN_TRY(nn_flag_layers(cli, "ops", graph, &chosen));
    NN_TRY(nn_flag_integer(cli, "until", 0, INT_MAX, &until));
    request->layers = chosen;
    request->last = until < 0 ? -1 : nn_find_layer(graph, (int)until);
    NN_REQUIRE(cli, until < 0 || request->last >= 0,
               "--until: the model has no op %d; `nnref info` lists them", (int)until);
    return NN_OK;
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
    nn_print_path_argument(stdout, original);
    fputs(" DIR -i INPUT --map ", stdout);
    nn_print_path_argument(stdout, map_path);
    fputc('\n', stdout);
}

static nn_status expose(nn_cli *cli)
{
    nn_expose_request request = {cli->operands[0]};
    nn_expose_outcome outcome;
    NN_TRY(nn_flag_output(cli, "FILE", &request.output));
    NN_TRY(nn_job_model(cli->job, request.path, &request.model));
    if (choose_layers(cli, &request) != NN_OK)
        return nn_error_within(cli->error, "%s", request.path);
    NN_TRY(nn_expose_job(cli->job, &request, &outcome));
    if (!nn_flag_given(cli, "json")) {
        print_summary(request.path, request.output, outcome.map_path, &outcome.model->graphs[0]);
        return NN_OK;
    }
    nn_json_set(outcome.map, "model", nn_json_text(request.output));
    nn_json_set(outcome.map, "map", nn_json_text(outcome.map_path));
    return nn_json_print(json_incref(outcome.map), stdout, cli->error);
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
