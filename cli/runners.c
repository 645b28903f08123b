#include "cli/runners.h"

#include <stdlib.h>

const nn_flag nn_runner_flags[] = {
    {"timeout", "SECONDS", "stop a runner that takes longer for one model (default 600)"},
    {0},
};

nn_status nn_cli_runner(nn_cli *cli, size_t own, nn_runner_command *command)
{
    const char *name = cli->command->name, *limit = nn_flag_text(cli, "timeout");
    size_t before = cli->operand_count - cli->dashed_count;
    NN_REQUIRE(cli, cli->dashed_count > 0 && before >= own,
               "give the runner after --; usage: nnref %s %s", name, cli->command->operands);
    NN_REQUIRE(cli, before == own, "unexpected argument \"%s\"; usage: nnref %s %s",
               cli->operands[own], name, cli->command->operands);
    char *end = NULL;
    double seconds = limit ? strtod(limit, &end) : 600;
    NN_REQUIRE(cli, (!end || !*end) && seconds > 0 && seconds <= 1e9,
               "--timeout takes a number of seconds above 0, not \"%s\"", limit);
    *command = (nn_runner_command){cli->operands + own, cli->dashed_count, seconds};
    return NN_OK;
}

nn_status nn_cli_runner_paths(nn_cli *cli, nn_runner_paths *paths)
{
    const char **last = cli->operands + cli->operand_count - 3;
    *paths = (nn_runner_paths){last[0], last[1], last[2]};
    for (size_t k = 1; k < 3; k++)
        NN_REQUIRE(cli, nn_is_folder(last[k]), "%s: there is no such folder; usage: nnref %s %s",
                   last[k], cli->command->name, cli->command->operands);
    return NN_OK;
}
