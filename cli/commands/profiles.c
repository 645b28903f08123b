#include "cli/cli.h"
#include "formats/config/profile_file.h"
#include "report/json.h"

static nn_status show_profiles(nn_cli *cli)
{
    nn_profile profile;
    if (cli->operand_count > 0) {
        NN_TRY(nn_open_profile(cli->operands[0], &profile, cli->arena, cli->error));
        return nn_json_print(nn_profile_json(&profile), stdout, cli->error);
    }
    if (!nn_flag_given(cli, "json")) {
        for (size_t i = 0; i < nn_profile_count(); i++)
            printf("%-18s%s\n", nn_profile_at(i).name, nn_profile_at(i).summary);
        return NN_OK;
    }
    json_t *report = nn_json_report(), *list = json_array();
    for (size_t i = 0; i < nn_profile_count(); i++) {
        profile = nn_profile_at(i);
        nn_json_add(list, nn_profile_json(&profile));
    }
    nn_json_set(report, "profiles", list);
    return nn_json_print(report, stdout, cli->error);
}

const nn_command nn_command_profiles = {
    .name = "profiles",
    .operands = "[NAME|FILE]",
    .summary = "List the arithmetic profiles, or print one as JSON",
    .details =
        "The JSON is a profile file: edit it, and pass it to any command with --profile FILE.",
    .max_operands = 1,
    .flags = {nn_json_flags},
    .run = show_profiles,
};
