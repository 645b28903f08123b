/* The flags of the commands whose work can be split into shards. */
#ifndef NN_CLI_SHARDS_H
#define NN_CLI_SHARDS_H

#include "cli/cli.h"
#include "jobs/shard.h"

/* --shard K/N; 1/1 without it. It refuses the flags that do not go with what was given. */
nn_status nn_flag_shard(nn_cli *cli, const char *kind, nn_shard *shard);
/* Fills in shard->flags with those that bear on the result: the command's `own`, which is like
 * "ops|exact", and those of the arithmetic and of reading files. */
nn_status nn_flags_of_shard(nn_cli *cli, const char *own, nn_shard *shard);

/* Appends " --name value" for each time that the flag was given. NULL stays NULL. */
const char *nn_with_flag(nn_cli *cli, const char *text, const char *name);

#endif
