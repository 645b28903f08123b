/* The commands `ssh` and `adb`. */
#include "cli/runners.h"

static const nn_flag ssh_flags[] = {
    {"config", "FILE", "in place of ~/.ssh/config", 'F'},
    {"identity", "FILE", "the private key", 'i'},
    {"port", "PORT", "the port", 'p'},
    {"option", "KEY=VALUE", "as in ssh_config. Repeatable", 'o'},
    {0},
};

static const nn_flag adb_flags[] = {
    {"serial", "SERIAL", "which phone, if there are several", 's'},
    {0},
};

/* The flags have the client's own letters. `last` ends with NULL. */
static nn_status read_request(nn_cli *cli, size_t own, const char *const *last,
                              nn_remote_request *request)
{
    nn_runner_command runner;
    const char **words = NULL;
    size_t count = 0;
    NN_TRY(nn_cli_runner(cli, own, &runner));
    NN_REQUIRE(cli, runner.count > 3, "give the device's runner after --; usage: nnref %s %s",
               cli->command->name, cli->command->operands);
    NN_APPEND(cli->arena, cli->error, words, count, cli->command->name);
    for (size_t k = 0; k < cli->given_count; k++) {
        const char *letter = nn_arena_format(cli->arena, "-%c", cli->given[k].flag->letter);
        if (!letter)
            return nn_out_of_memory(cli->error);
        NN_APPEND(cli->arena, cli->error, words, count, letter);
        NN_APPEND(cli->arena, cli->error, words, count, cli->given[k].value);
    }
    for (; *last; last++)
        NN_APPEND(cli->arena, cli->error, words, count, *last);
    *request = (nn_remote_request){words, count, runner.words, runner.count - 3};
    return nn_cli_runner_paths(cli, &request->paths);
}

static nn_status ssh(nn_cli *cli)
{
    /* Nobody could answer a prompt, and a terminal would change the archive's bytes. */
    const char *last[] = {"-T", "-o", "BatchMode=yes", "--", cli->operands[0], NULL};
    nn_remote_request request;
    NN_TRY(read_request(cli, 1, last, &request));
    return nn_ssh_job(cli->job, &request, &cli->passed_status);
}

static nn_status adb(nn_cli *cli)
{
    nn_remote_request request;
    NN_TRY(read_request(cli, 0, (const char *[]){NULL}, &request));
    return nn_adb_job(cli->job, &request, &cli->passed_status);
}

const nn_command nn_command_ssh = {
    .name = "ssh",
    .operands = "HOST -- RUNNER... MODEL IN OUT",
    .summary = "Be a runner that has another run on a board, over ssh",
    .details = "The board needs sh and tar. The exit status is that of its runner, or ssh's.\n"
               "Example: nnref hunt model.onnx -i x.npy -o ticket -- nnref ssh board -- ./run.py",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .flags = {ssh_flags},
    .run = ssh,
};

const nn_command nn_command_adb = {
    .name = "adb",
    .operands = "-- RUNNER... MODEL IN OUT",
    .summary = "Be a runner that has another run on a phone, over adb",
    .details = "The exit status is that of the phone's runner, or adb's.\n"
               "Example: nnref hunt model.tflite -i cat.png -o ticket -- \\\n"
               "             nnref adb -- /data/local/tmp/nnref-nnapi --device qti-dsp",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .flags = {adb_flags},
    .run = adb,
};
