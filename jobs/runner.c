#include "jobs/runner.h"

#include "jobs/device/scratch.h"

static nn_status list_inputs(nn_job *job, const nn_graph *graph, const char *folder,
                             nn_input_request *request)
{
    NN_NEW(job->arena, job->error, request->files, graph->inputs.count);
    for (size_t k = 0; k < graph->inputs.count; k++) {
        char npy[32], raw[32];
        snprintf(npy, sizeof npy, "in%zu.npy", k);
        snprintf(raw, sizeof raw, "in%zu.bin", k);
        const char *path = nn_path_within(job->arena, folder, npy);
        path = path ? path : nn_path_within(job->arena, folder, raw);
        NN_REQUIRE(job, path, "%s: it holds neither %s nor %s", folder, npy, raw);
        request->files[request->file_count++] = path;
    }
    return NN_OK;
}

nn_status nn_runner_job(nn_job *job, const nn_model_setup *setup, nn_runner_paths paths)
{
    const nn_graph *graph = nn_entry_graph(setup);
    nn_input_request request = {0};
    nn_inputs inputs;
    const nn_plan *plan;
    nn_runner *runner;
    NN_TRY(list_inputs(job, graph, paths.in, &request));
    NN_TRY(nn_job_inputs_and_plan(job, setup, &request, &inputs, &plan));
    NN_TRY(nn_job_runner(job, plan, &setup->running, &runner));
    NN_TRY(nn_set_inputs(runner, &inputs, job->error));
    if (nn_runner_run(runner, job->error) != NN_OK)
        return nn_error_within(job->error, "%s", setup->path);
    for (size_t k = 0; k < graph->outputs.count; k++) {
        int id = graph->outputs.id[k];
        nn_tensor shown;
        NN_TRY(nn_to_file_layout(&graph->values[id], nn_runner_tensor(runner, id), &shown,
                                 job->arena, job->error));
        if (nn_type_in(shown.type, NN_ANY_TYPE))
            NN_TRY(nn_write_numbered(job, paths.out, "out", k, false, &shown));
    }
    return NN_OK;
}
