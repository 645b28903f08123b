#include "cli/targets.h"

#include "formats/config/target_file.h"

#include <limits.h>

nn_status nn_cli_find_target(nn_cli *cli, const char *name, const nn_target **target)
{
    *target = nn_find_target(name);
    if (*target)
        return NN_OK;
    NN_REQUIRE(cli, nn_path_exists(name),
               "\"%s\" is neither a target nor a file; `nnref check --list-targets` lists the "
               "targets",
               name);
    NN_TRY(nn_job_reads(cli->job, name));
    return nn_read_target(name, cli->arena, target, cli->error);
}

nn_status nn_flag_target(nn_cli *cli, const nn_target **target, int *feature_level)
{
    int64_t level = 0;
    *target = NULL;
    if (nn_flag_given(cli, "target"))
        NN_TRY(nn_cli_find_target(cli, nn_flag_text(cli, "target"), target));
    NN_TRY(nn_flag_integer(cli, "feature-level", 1, INT_MAX, &level));
    *feature_level = (int)level;
    return NN_OK;
}
