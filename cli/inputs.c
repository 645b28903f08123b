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

nn_status nn_cli_list_samples(nn_cli *cli, const char ***paths, size_t *count)
{
    const char *folder = nn_flag_text(cli, "inputs");
    *paths = NULL;
    *count = 0;
    return folder ? nn_list_samples(folder, &nn_cli_listener, paths, count, cli->arena, cli->error)
                  : NN_OK;
}

nn_status nn_cli_inputs(nn_cli *cli, const nn_model *model, const nn_plan_options *planning,
                        nn_inputs *inputs)
{
    nn_input_request request;
    NN_TRY(nn_cli_input_request(cli, planning, &request));
    return nn_gather_inputs(model, planning, &request, cli->arena, inputs, cli->error);
}

static void free_plan(void *plan)
{
    nn_plan_free(plan);
}

nn_status nn_cli_inputs_and_plan(nn_cli *cli, const char *path, const nn_model *model,
                                 const nn_plan_options *planning, nn_inputs *inputs,
                                 const nn_plan **plan)
{
    nn_input_request request;
    nn_plan *made;
    NN_TRY(nn_cli_input_request(cli, planning, &request));
    NN_TRY(
        nn_plan_for_inputs(path, model, planning, &request, cli->arena, inputs, &made, cli->error));
    *plan = made;
    return nn_cli_defer(cli, free_plan, made);
}

nn_status nn_cli_read_sample(nn_cli *cli, const nn_model *model, const nn_plan_options *planning,
                             const char *path, nn_arena *arena, nn_inputs *inputs)
{
    static size_t samples_read;
    nn_read_options options;
    NN_TRY(nn_cli_read_options(cli, planning, &options));
    return nn_read_sample(model, planning->graph, &options, path,
                          samples_read++ == 0 ? &nn_cli_listener : NULL, arena, inputs, cli->error);
}
