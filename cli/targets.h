/* The flags that choose a target, for `check` and `compare`. */
#ifndef NN_CLI_TARGETS_H
#define NN_CLI_TARGETS_H

#include "cli/cli.h"
#include "validate/check/target.h"

/* A built-in target's name, or a file. */
nn_status nn_cli_find_target(nn_cli *cli, const char *name, const nn_target **target);
/* From --target and --feature-level. Without them, NULL and 0. */
nn_status nn_flag_target(nn_cli *cli, const nn_target **target, int *feature_level);

#endif
