#include "cli/arguments.h"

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

/* `value` is set if the word holds one, as in --name=value and -ivalue. */
static const nn_flag *find_flag(const nn_command *command, const char *word, const char **value)
{
    bool is_long = word[1] == '-';
    const char *name = word + 2;
    size_t length = strcspn(name, "=");
    *value = is_long ? (name[length] ? name + length + 1 : NULL) : (name[0] ? name : NULL);
    const nn_flag *flag;
    for (size_t k = 0; (flag = flag_number(command, k)) != NULL; k++)
        if (is_long ? strlen(flag->name) == length && strncmp(flag->name, name, length) == 0
                    : flag->letter == word[1])
            return flag;
    return NULL;
}

static nn_status parse_flag(nn_cli *cli, int count, char **words, int *at)
{
    const char *word = words[*at], *name = cli->command->name;
    nn_given_flag given;
    given.flag = find_flag(cli->command, word, &given.value);
    NN_REQUIRE(cli, given.flag, "%s has no flag %s; see `nnref %s --help`", name, word, name);
    NN_REQUIRE(cli, given.flag->value || !given.value, "--%s takes no value", given.flag->name);
    if (given.flag->value && !given.value) {
        NN_REQUIRE(cli, *at + 1 < count, "%s needs a value: %s", word, given.flag->value);
        given.value = words[++*at];
    }
    NN_APPEND(cli->arena, cli->error, cli->given, cli->given_count, given);
    return NN_OK;
}

nn_status nn_parse_arguments(nn_cli *cli, int count, char **words)
{
    const nn_command *command = cli->command;
    bool takes_flags = true;
    for (int at = 0; at < count; at++) {
        if (takes_flags && strcmp(words[at], "--") == 0)
            takes_flags = false;
        else if (takes_flags && words[at][0] == '-' && words[at][1] != '\0')
            NN_TRY(parse_flag(cli, count, words, &at));
        else
            NN_APPEND(cli->arena, cli->error, cli->operands, cli->operand_count, words[at]);
    }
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
