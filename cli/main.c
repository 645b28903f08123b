/* Picks the command, and turns its outcome into an exit status as diff(1) does. */
#include "cli/arguments.h"
#include "formats/io/unfinished.h"
#include "nnref.h"

#include <errno.h>
#include <string.h>

enum { EXIT_SOUND, EXIT_FINDINGS, EXIT_TROUBLE };

extern const nn_command nn_command_diff, nn_command_expose, nn_command_extract, nn_command_check,
    nn_command_compare, nn_command_merge, nn_command_run, nn_command_export, nn_command_info,
    nn_command_ops, nn_command_profiles, nn_command_bench, nn_command_hunt, nn_command_probe,
    nn_command_runner, nn_command_ssh, nn_command_adb;

/* In the order of the help. */
static const nn_command *const commands[] = {
    &nn_command_diff,     &nn_command_hunt,   &nn_command_probe,   &nn_command_expose,
    &nn_command_extract,  &nn_command_check,  &nn_command_compare, &nn_command_merge,
    &nn_command_run,      &nn_command_export, &nn_command_info,    &nn_command_ops,
    &nn_command_profiles, &nn_command_bench,  &nn_command_runner,  &nn_command_ssh,
    &nn_command_adb,
};

static void print_overview(FILE *stream)
{
    fputs("usage: nnref COMMAND [ARGUMENTS]\n\n"
          "A reference interpreter for neural networks. It finds the layer in which a back end\n"
          "goes wrong, and why.\n\n",
          stream);
    for (size_t i = 0; i < NN_LENGTH(commands); i++)
        fprintf(stream, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`nnref COMMAND --help` lists a command's flags.\n"
          "Exit status: 0 sound, 1 findings, 2 trouble.\n",
          stream);
}

static const nn_command *find_command(const char *name)
{
    for (size_t i = 0; i < NN_LENGTH(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

static bool has_word(int count, char **words, const char *word)
{
    for (int i = 0; i < count && strcmp(words[i], "--") != 0; i++)
        if (strcmp(words[i], word) == 0)
            return true;
    return false;
}

static nn_status dispatch(nn_cli *cli, int count, char **words)
{
    if (has_word(count, words, "--version")) {
        printf("nnref %s\n", nnref_version());
        return NN_OK;
    }
    bool says_help = strcmp(words[0], "help") == 0;
    cli->command = find_command(words[says_help && count > 1 ? 1 : 0]);
    if (says_help || has_word(count, words, "--help") || has_word(count, words, "-h")) {
        if (cli->command)
            nn_print_help(cli->command);
        else
            print_overview(stdout);
        return NN_OK;
    }
    NN_REQUIRE(cli, cli->command, "there is no command \"%s\"; see `nnref --help`", words[0]);
    NN_TRY(nn_parse_arguments(cli, count, words));
    return cli->command->run(cli);
}

int main(int argc, char **argv)
{
    nn_prepare_streams();
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_TROUBLE;
    }
    nn_guard_unfinished();

    nn_arena arena = {0};
    nn_error error = {0};
    nn_job job = {&arena, &error, &nn_cli_listener};
    nn_cli cli = {.arena = &arena, .error = &error, .job = &job};
    nn_status status = dispatch(&cli, argc - 1, argv + 1);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == NN_OK)
        status = nn_fail(&error, NN_IO, "cannot write the results: %s", strerror(errno));
    if (status != NN_OK)
        nn_cli_note("%s", error.message);
    if (status == NN_LIMIT && strstr(error.message, "memory limit of"))
        nn_cli_note("--max-memory raises the limit");
    if (status == NN_LIMIT && strstr(error.message, "loop turns"))
        nn_cli_note("--max-loop-turns raises the limit");

    nn_arena_free(&arena);
    if (status != NN_OK)
        return EXIT_TROUBLE;
    return cli.has_findings ? EXIT_FINDINGS : cli.passed_status;
}
