#include "report/run.h"
#include "cli/inputs.h"
#include "jobs/run.h"

static const nn_flag flags[] = {
    {"dump", "DIR", "write the inputs and every layer's outputs there, with a manifest"},
    {"labels", "FILE", "show the top classes by these names, one on each line or in JSON"},
    {0},
};

static nn_status report(nn_cli *cli, const nn_plan *plan, const nn_tensor *outputs,
                        const nn_labels *labels)
{
    const nn_graph *graph = nn_plan_graph(plan);
    if (!nn_flag_given(cli, "json")) {
        for (size_t k = 0; k < graph->outputs.count; k++)
            nn_print_output(stdout, &graph->values[graph->outputs.id[k]], &outputs[k], labels);
        return NN_OK;
    }
    json_t *json = nn_json_report(), *list = json_array();
    for (size_t k = 0; k < graph->outputs.count; k++)
        nn_json_add(list,
                    nn_output_json(&graph->values[graph->outputs.id[k]], &outputs[k], labels));
    nn_json_set(json, "profile", nn_json_text(nn_plan_profile(plan)->name));
    nn_json_set(json, "outputs", list);
    return nn_json_print(json, stdout, cli->error);
}

static nn_status run(nn_cli *cli)
{
    nn_run_request request = {.labels = nn_flag_text(cli, "labels"),
                              .dump = nn_flag_text(cli, "dump")};
    nn_run_outcome outcome;
    NN_TRY(nn_cli_model_setup(cli, cli->operands[0], &request.setup));
    NN_TRY(nn_cli_input_request(cli, &request.setup.planning, &request.inputs));
    NN_TRY(nn_run_job(cli->job, &request, &outcome));
    return report(cli, outcome.plan, outcome.outputs, outcome.labels);
}

const nn_command nn_command_run = {
    .name = "run",
    .operands = "MODEL",
    .summary = "Run a model, show its outputs and dump its layers",
    .details = "Example: nnref run model.tflite -i cat.png --labels labels.txt --dump reference",
    .min_operands = 1,
    .max_operands = 1,
    .flags = {nn_input_flags, flags, nn_json_flags, nn_arithmetic_flags, nn_file_flags,
              nn_execution_flags},
    .run = run,
};
