#include "cli/shards.h"

#include "base/choices.h"
#include "cli/inputs.h"

#include <stdlib.h>

nn_status nn_flag_shard(nn_cli *cli, const char *kind, nn_shard *shard)
{
    static const char *const reports[] = {"csv", "html", "junit", "save-profile", "fail-on"};
    const char *text = nn_flag_text(cli, "shard");
    *shard = (nn_shard){kind, .number = 1, .count = 1};
    NN_REQUIRE(cli, text || !nn_flag_given(cli, "output") || nn_flag_given(cli, "fix"),
               "-o names the file of --shard; a report goes to stdout, --csv or --html");
    if (!text)
        return NN_OK;
    char *end;
    long number = strtol(text, &end, 10), count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    NN_REQUIRE(cli, !*end && number >= 1 && number <= count && count <= NN_MAX_SHARDS,
               "--shard takes K/N with K from 1 to N, such as 3/8; not \"%s\"", text);
    for (size_t i = 0; i < NN_LENGTH(reports); i++)
        NN_REQUIRE(cli, !nn_flag_given(cli, reports[i]),
                   "a shard has no report; give --%s to `nnref merge`", reports[i]);
    shard->number = (int)number;
    shard->count = (int)count;
    return NN_OK;
}

const char *nn_with_flag(nn_cli *cli, const char *text, const char *name)
{
    for (size_t k = 0; text && k < nn_flag_count(cli, name); k++) {
        const char *value = nn_flag_at(cli, name, k);
        text = nn_arena_format(cli->arena, "%s%s--%s%s%s", text, text[0] ? " " : "", name,
                               value && value[0] ? " " : "", value ? value : "");
    }
    return text;
}

nn_status nn_flags_of_shard(nn_cli *cli, const char *own, nn_shard *shard)
{
    const char *given = "";
    for (size_t g = 0; g < NN_LENGTH(cli->command->flags) && cli->command->flags[g]; g++)
        for (const nn_flag *flag = cli->command->flags[g]; flag->name; flag++)
            if (nn_choice_position(own, flag->name) >= 0)
                given = nn_with_flag(cli, given, flag->name);
    given = nn_with_flag(cli, given, "signature");
    for (const nn_flag *flag = nn_arithmetic_flags; flag->name; flag++)
        given = nn_with_flag(cli, given, flag->name);
    for (const nn_flag *flag = nn_file_flags; flag->name; flag++)
        given = nn_with_flag(cli, given, flag->name);
    shard->flags = given;
    return given ? NN_OK : nn_out_of_memory(cli->error);
}
