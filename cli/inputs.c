#include "cli/inputs.h"

const nn_flag nn_input_flags[] = {
    {"input", "[NAME=]FILE", "an input: a tensor file or an image; repeat it for each", 'i'},
    {"random", "SEED", "seeded random values for the inputs that have no file"},
    {0},
};

const nn_flag nn_sample_flags[] = {
    {"inputs", "DIR", "a folder with a file or a folder for each inference"},
    {0},
};

nn_status nn_cli_input_request(nn_cli *cli, const nn_plan_options *planning,
                               nn_input_request *request)
{
    int64_t seed = 0;
    *request = (nn_input_request){.file_count = nn_flag_count(cli, "input"),
                                  .is_random = nn_flag_given(cli, "random"),
                                  .listener = &nn_cli_listener};
    NN_TRY(nn_cli_read_options(cli, planning, &request->reading));
    NN_TRY(nn_flag_integer(cli, "random", 0, INT64_MAX, &seed));
    request->seed = (uint64_t)seed;
    NN_NEW(cli->arena, cli->error, request->files, request->file_count);
    for (size_t i = 0; i < request->file_count; i++)
        request->files[i] = nn_flag_at(cli, "input", i);
    return NN_OK;
}
