#include "jobs/hunt.h"
#include "cli/inputs.h"
#include "cli/runners.h"
#include "report/diff.h"

static const nn_flag flags[] = {
    {"output", "DIR", "the folder for the ticket, the report and the runs so far", 'o'},
    {"generate", NULL, "also give each layer inputs that reach its limits"},
    {"exact", NULL, "any bit that differs from the profile's result is a fault"},
    {"all", NULL, "list every layer and every fault"},
    {0},
};

static nn_status hunt(nn_cli *cli)
{
    nn_hunt_request request = {.is_profile_given =
                                   nn_flag_given(cli, "profile") || nn_flag_given(cli, "operands"),
                               .exact = nn_flag_given(cli, "exact"),
                               .generates = nn_flag_given(cli, "generate")};
    nn_hunt_outcome outcome;
    NN_TRY(nn_cli_runner(cli, 1, &request.runner));
    NN_TRY(nn_flag_output(cli, "DIR", &request.folder));
    NN_TRY(nn_cli_model_setup(cli, cli->operands[0], &request.setup));
    NN_TRY(nn_cli_input_request(cli, &request.setup.planning, &request.inputs));
    NN_TRY(nn_hunt_job(cli->job, &request, &outcome));
    cli->has_findings = outcome.result.verdict != NN_VERDICT_PASS;
    if (nn_flag_given(cli, "json"))
        return nn_json_print(json_incref(outcome.json), stdout, cli->error);
    nn_diff_style style = {request.setup.path, nn_flag_given(cli, "all"),
                           nn_cli_has_colour(stdout)};
    nn_print_diff(stdout, &outcome.result, &style);
    return NN_OK;
}

const nn_command nn_command_hunt = {
    .name = "hunt",
    .operands = "MODEL -o DIR -- RUNNER...",
    .summary = "Run cuts of a model on a device, down to the fewest layers that fail",
    .details =
        "RUNNER is any command that runs a model once. It is called with MODEL IN OUT added,\n"
        "reads IN/in0.npy or in0.bin..., and writes OUT/out0.npy or out0.bin...\n"
        "Example: nnref hunt model.tflite -i cat.png -o ticket -- nnref-capture --backend htp",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .flags = {flags, nn_runner_flags, nn_input_flags, nn_json_flags, nn_arithmetic_flags,
              nn_file_flags, nn_execution_flags},
    .run = hunt,
};
