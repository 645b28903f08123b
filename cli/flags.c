/* The values of parsed flags. */
#include "base/choices.h"
#include "cli/cli.h"
#include "interp/range.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

size_t nn_flag_count(const nn_cli *cli, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < cli->given_count; i++)
        count += strcmp(cli->given[i].flag->name, name) == 0;
    return count;
}

const char *nn_flag_at(const nn_cli *cli, const char *name, size_t k)
{
    for (size_t i = 0; i < cli->given_count; i++)
        if (strcmp(cli->given[i].flag->name, name) == 0 && k-- == 0)
            return cli->given[i].value;
    return NULL;
}

bool nn_flag_given(const nn_cli *cli, const char *name)
{
    return nn_flag_count(cli, name) > 0;
}

const char *nn_flag_text(const nn_cli *cli, const char *name)
{
    return nn_flag_at(cli, name, nn_flag_count(cli, name) - 1);
}

nn_status nn_flag_file(nn_cli *cli, const char *name, const char **path)
{
    *path = nn_flag_text(cli, name);
    return nn_job_reads(cli->job, *path);
}

nn_status nn_flag_output(nn_cli *cli, const char *what, const char **path)
{
    *path = nn_flag_text(cli, "output");
    NN_REQUIRE(cli, *path && **path, "say where to write with -o %s", what);
    NN_REQUIRE(cli, !nn_is_same_file(cli->operands[0], *path),
               "%s is the model itself, which is never changed; give -o another path", *path);
    return NN_OK;
}

nn_status nn_flag_integer(nn_cli *cli, const char *name, int64_t min, int64_t max, int64_t *value)
{
    const char *text = nn_flag_text(cli, name);
    if (!text)
        return NN_OK;
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    NN_REQUIRE(cli, end != text && !*end && errno == 0 && number >= min && number <= max,
               "--%s takes a whole number from %lld to %lld, not \"%s\"", name, (long long)min,
               (long long)max, text);
    *value = number;
    return NN_OK;
}

nn_status nn_flag_choice(nn_cli *cli, const char *name, const char *choices, int *value)
{
    const char *text = nn_flag_text(cli, name);
    if (!text)
        return NN_OK;
    int position = nn_choice_in_any_case(choices, text);
    NN_REQUIRE(cli, position >= 0, "--%s takes %s, not \"%s\"", name, choices, text);
    *value = position;
    return NN_OK;
}

nn_status nn_parse_layers(nn_cli *cli, const char *name, const char *range, const nn_graph *graph,
                          bool *chosen)
{
    char option[64];
    snprintf(option, sizeof option, "--%s", name);
    return nn_choose_layers(graph, option, range, chosen, cli->error);
}

nn_status nn_flag_layers(nn_cli *cli, const char *name, const nn_graph *graph, bool **chosen)
{
    *chosen = NULL;
    if (nn_flag_given(cli, name))
        NN_NEW(cli->arena, cli->error, *chosen, graph->layer_count);
    for (size_t k = 0; k < nn_flag_count(cli, name); k++)
        NN_TRY(nn_parse_layers(cli, name, nn_flag_at(cli, name, k), graph, *chosen));
    return NN_OK;
}
