/* The command line of a runner, on either side of the protocol. */
#ifndef NN_CLI_RUNNERS_H
#define NN_CLI_RUNNERS_H

#include "cli/cli.h"
#include "jobs/device/runs.h"
#include "jobs/runner.h"

extern const nn_flag nn_runner_flags[]; /* --timeout */

/* What follows --, after `own` operands of the command itself. */
nn_status nn_cli_runner(nn_cli *cli, size_t own, nn_runner_command *command);

/* The last three operands. */
nn_status nn_cli_runner_paths(nn_cli *cli, nn_runner_paths *paths);

#endif
