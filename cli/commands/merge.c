#include "cli/compare_output.h"
#include "formats/config/statistics_file.h"

static nn_status merge(nn_cli *cli)
{
    nn_comparison comparison;
    nn_compare_files files;
    nn_shard_set set;
    NN_TRY(nn_gather_shards(cli->operands, cli->operand_count, &set, cli->arena, cli->error));
    NN_TRY(nn_cli_open_compare_files(cli, &files));
    NN_TRY(nn_merge_statistics(&set, &comparison, cli->arena, cli->error));
    return nn_cli_report_comparison(cli, &comparison, &files);
}

const nn_command nn_command_merge = {
    .name = "merge",
    .operands = "STATISTICS...",
    .summary = "Combine the shards of a compare into its report",
    .details = "Give every file that `nnref compare --shard K/N` wrote, in any order.\n"
               "Example: nnref merge shard*.json --html report.html",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .flags = {nn_compare_output_flags, nn_json_flags},
    .run = merge,
};
