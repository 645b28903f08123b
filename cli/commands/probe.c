#include "jobs/probe.h"
#include "cli/inputs.h"
#include "cli/runners.h"
#include "report/probe.h"

static const nn_flag flags[] = {
    {"like", "MODEL", "probe this model's format, types and operations"},
    {"output", "DIR", "the folder for profile.json, the report and the runs so far", 'o'},
    {0},
};

static nn_status probe(nn_cli *cli)
{
    nn_probe_request request = {.folder = nn_flag_text(cli, "output")};
    nn_probe_result result;
    const char *model = nn_flag_text(cli, "like");
    NN_TRY(nn_cli_runner(cli, 0, &request.runner));
    NN_REQUIRE(cli, model, "say what to probe with --like MODEL");
    NN_REQUIRE(cli, request.folder && *request.folder, "say where to write with -o DIR");
    NN_TRY(nn_cli_model_setup(cli, model, &request.like));
    NN_TRY(nn_cli_input_request(cli, &request.like.planning, &request.inputs));
    NN_TRY(nn_probe_job(cli->job, &request, &result));
    if (nn_flag_given(cli, "json"))
        return nn_json_print(nn_probe_json(&result), stdout, cli->error);
    nn_print_probe(stdout, &result, request.folder);
    return NN_OK;
}

const nn_command nn_command_probe = {
    .name = "probe",
    .operands = "--like MODEL -o DIR -- RUNNER...",
    .summary = "Learn a device's arithmetic from small models, and write it as a profile",
    .details = "Check the vendor's licence first: some forbid reverse engineering.\n"
               "RUNNER is as for hunt. MODEL's inputs are random unless they are given.\n"
               "Example: nnref probe --like model.tflite -o npu -- nnref ssh board -- ./run",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .flags = {flags, nn_runner_flags, nn_input_flags, nn_json_flags, nn_file_flags,
              nn_execution_flags},
    .run = probe,
};
