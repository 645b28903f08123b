#include "report/info.h"
#include "cli/cli.h"
#include "interp/default_shapes.h"

static nn_status describe(nn_cli *cli)
{
    nn_model_setup setup;
    NN_TRY(nn_cli_model_setup(cli, cli->operands[0], &setup));
    NN_TRY(nn_assume_batch_of_one(setup.model, &setup.planning, cli->arena, cli->error));
    nn_model_view view = {.model = setup.model, .graph = setup.planning.graph};

    /* A model that cannot run is still worth describing. */
    setup.planning.tolerant = true;
    setup.planning.isa = NN_ISA_PLAIN;
    if (nn_job_plan(cli->job, &setup, &view.plan) != NN_OK) {
        view.plan = NULL;
        view.problem = nn_arena_format(cli->arena, "%s", cli->error->message);
    }
    if (nn_flag_given(cli, "json"))
        return nn_json_print(nn_info_json(&view), stdout, cli->error);
    nn_print_info(stdout, &view);
    return NN_OK;
}

const nn_command nn_command_info = {
    .name = "info",
    .operands = "MODEL",
    .summary = "List a model's layers, types and scales",
    .min_operands = 1,
    .max_operands = 1,
    .flags = {nn_json_flags, nn_arithmetic_flags, nn_execution_flags},
    .run = describe,
};
