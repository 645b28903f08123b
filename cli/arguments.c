#include "cli/arguments.h"

#include "base/choices.h"
#include "system/paths.h"

#include <getopt.h>
#include <string.h>

/* Flag number k of a command, or NULL after the last. */
static const nn_flag *flag_number(const nn_command *command, size_t k)
{
    for (size_t g = 0; g < NN_LENGTH(command->flags) && command->flags[g]; g++)
        for (const nn_flag *flag = command->flags[g]; flag->name; flag++)
            if (k-- == 0)
                return flag;
    return NULL;
}

enum { OPERAND = 1, FIRST_FLAG = 256, MOST_FLAGS = 128 };

/* A flag's value is a path if its help says so. What comes before the = of NAME=FILE is not. */
static nn_status read_value(nn_cli *cli, const nn_flag *flag, const char **value)
{
    const char *form = flag->value, **paths = NULL;
    size_t count = 0;
    if (!form || !(strstr(form, "FILE") || strstr(form, "DIR") || strstr(form, "MODEL")))
        return NN_OK;
    const char *mark = strchr(form, '=') ? strchr(*value, '=') : NULL;
    int kept = mark ? (int)(mark + 1 - *value) : 0;
    NN_TRY(nn_expand_typed_path(*value + kept, &paths, &count, cli->arena, cli->error));
    NN_REQUIRE(cli, count == 1, "--%s takes one path, and %s matches %zu", flag->name,
               *value + kept, count);
    *value = nn_arena_format(cli->arena, "%.*s%s", kept, *value, paths[0]);
    return *value ? NN_OK : nn_out_of_memory(cli->error);
}

/* Operands are paths, except for a host and the words of a runner. */
static nn_status add_operand(nn_cli *cli, const char *word, bool is_dashed)
{
    const char *form = cli->command->operands ? cli->command->operands : "";
    if (!strstr(form, is_dashed ? "RUNNER" : "HOST"))
        return nn_expand_typed_path(word, &cli->operands, &cli->operand_count, cli->arena,
                                    cli->error);
    NN_APPEND(cli->arena, cli->error, cli->operands, cli->operand_count, word);
    return NN_OK;
}

static bool takes_one_path(const nn_flag *flag)
{
    return flag->value && nn_choice_position("FILE|DIR|MODEL", flag->value) >= 0;
}

/* What getopt_long returned for `word`. It takes the start of a flag's name for the whole, which a
 * later flag would break, so that is refused. */
static nn_status add_flag(nn_cli *cli, int code, const char *word)
{
    const nn_command *command = cli->command;
    int named = code == '?' || code == ':' ? optopt : code;
    const nn_flag *flag;
    for (size_t k = 0; (flag = flag_number(command, k)) != NULL; k++)
        if (named == FIRST_FLAG + (int)k ? strcspn(word + 2, "=") == strlen(flag->name)
                                         : named && named == flag->letter)
            break;
    NN_REQUIRE(cli, flag, "%s has no flag %s; see `nnref %s --help`", command->name, word,
               command->name);
    NN_REQUIRE(cli, code != '?', "--%s takes no value", flag->name);
    NN_REQUIRE(cli, code != ':', "%s needs a value: %s", word, flag->value);
    const char *value = optarg;
    NN_TRY(read_value(cli, flag, &value));
    const char *earlier = takes_one_path(flag) ? nn_flag_text(cli, flag->name) : NULL;
    NN_REQUIRE(cli, !earlier || strcmp(earlier, value) == 0,
               "--%s takes one path, and is given both %s and %s", flag->name, earlier, value);
    NN_APPEND(cli->arena, cli->error, cli->given, cli->given_count, ((nn_given_flag){flag, value}));
    return NN_OK;
}

nn_status nn_parse_arguments(nn_cli *cli, int count, char **words)
{
    const nn_command *command = cli->command;
    struct option options[MOST_FLAGS + 1] = {{0}};
    char letters[2 * MOST_FLAGS + 3] = "-:"; /* operands come in order, and nothing is printed */
    const nn_flag *flag;
    for (size_t k = 0; k < MOST_FLAGS && (flag = flag_number(command, k)) != NULL; k++) {
        options[k] = (struct option){flag->name, flag->value != NULL, NULL, FIRST_FLAG + (int)k};
        if (flag->letter)
            snprintf(letters + strlen(letters), 3, "%c%s", flag->letter, flag->value ? ":" : "");
    }
    for (int at = 1, code; (code = getopt_long(count, words, letters, options, NULL)) != -1;
         at = optind)
        if (code == OPERAND)
            NN_TRY(add_operand(cli, optarg, false));
        else
            NN_TRY(add_flag(cli, code, words[at]));
    cli->dashed_count = (size_t)(count - optind);
    for (; optind < count; optind++)
        NN_TRY(add_operand(cli, words[optind], true));
    NN_REQUIRE(cli, cli->operand_count >= command->min_operands,
               "usage: nnref %s %s; see `nnref %s --help`", command->name, command->operands,
               command->name);
    NN_REQUIRE(cli, cli->operand_count <= command->max_operands,
               "unexpected argument \"%s\"; usage: nnref %s %s",
               cli->operands[command->max_operands], command->name,
               command->operands ? command->operands : "");
    return NN_OK;
}

void nn_print_help(const nn_command *command)
{
    enum { HELP_COLUMN = 30 };
    printf("usage: nnref %s %s\n\n%s\n\n", command->name,
           command->operands ? command->operands : "", command->summary);
    const nn_flag *flag;
    for (size_t k = 0; (flag = flag_number(command, k)) != NULL; k++) {
        int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
        width += printf("--%s %s", flag->name, flag->value ? flag->value : "");
        if (width >= HELP_COLUMN - 1)
            printf("\n");
        printf("%*s%s\n", width >= HELP_COLUMN - 1 ? HELP_COLUMN : HELP_COLUMN - width, "",
               flag->help);
    }
    if (command->details)
        printf("\n%s\n", command->details);
}
