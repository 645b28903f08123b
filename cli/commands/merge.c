#include "cli/compare_output.h"
#include "cli/diff_output.h"
#include "formats/config/statistics_file.h"
#include "jobs/diff_merge.h"

#include <string.h>

static const nn_flag flags[] = {
    {"model", "FILE", "the model of a diff, if it is not where the shards found it"},
    {0},
};

static nn_status merge_diff(nn_cli *cli, const nn_shard_set *set)
{
    nn_diff_outputs outputs;
    nn_merged_diff merged;
    nn_profile built_in;
    NN_TRY(nn_cli_open_diff_outputs(cli, &outputs));
    NN_TRY(nn_diff_merge_job(cli->job, set, nn_flag_text(cli, "model"), &merged));
    NN_REQUIRE(cli, !outputs.profile.output || nn_profile_find(merged.result.profile, &built_in),
               "the shards do not hold their profile, %s, which --save-profile would add to",
               merged.result.profile);
    return nn_cli_report_diff(cli, &(nn_model_setup){merged.path, merged.model}, &merged.result,
                              &outputs);
}

static nn_status merge_compare(nn_cli *cli, const nn_shard_set *set)
{
    static const char *const for_diff[] = {"model", "fail-on", "junit", "save-profile"};
    for (size_t i = 0; i < NN_LENGTH(for_diff); i++)
        NN_REQUIRE(cli, !nn_flag_given(cli, for_diff[i]),
                   "--%s goes with the shards of a diff, and these are of a compare", for_diff[i]);
    nn_comparison comparison;
    nn_compare_files files;
    NN_TRY(nn_cli_open_compare_files(cli, &files));
    NN_TRY(nn_merge_statistics(set, &comparison, cli->arena, cli->error));
    return nn_cli_report_comparison(cli, &comparison, &files);
}

static nn_status merge(nn_cli *cli)
{
    nn_shard_set set;
    NN_TRY(nn_gather_shards(cli->operands, cli->operand_count, &set, cli->arena, cli->error));
    return strcmp(set.job.kind, NN_DIFF_SHARD_MARK) == 0 ? merge_diff(cli, &set)
                                                         : merge_compare(cli, &set);
}

const nn_command nn_command_merge = {
    .name = "merge",
    .operands = "SHARD...",
    .summary = "Combine the shards of a diff or a compare into its report",
    .details = "Give every file that --shard K/N wrote, in any order.\n"
               "Example: nnref merge shard*.json --html report.html",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .flags = {nn_diff_output_flags, flags, nn_json_flags},
    .run = merge,
};
