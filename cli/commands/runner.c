#include "cli/runners.h"

static nn_status runner(nn_cli *cli)
{
    nn_runner_paths paths;
    nn_model_setup setup;
    NN_TRY(nn_cli_runner_paths(cli, &paths));
    NN_TRY(nn_cli_model_setup(cli, paths.model, &setup));
    return nn_runner_job(cli->job, &setup, paths);
}

const nn_command nn_command_runner = {
    .name = "runner",
    .operands = "MODEL IN OUT",
    .summary = "Be the device for hunt or probe, under a profile",
    .details =
        "Example: nnref hunt model.tflite --random 1 -o ticket -- nnref runner --profile npu.json",
    .min_operands = 3,
    .max_operands = 3,
    .flags = {nn_arithmetic_flags, nn_execution_flags},
    .run = runner,
};
