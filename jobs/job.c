#include "jobs/job.h"

#include "formats/model/model_file.h"

nn_status nn_job_reads(nn_job *job, const char *path)
{
    if (path)
        NN_APPEND(job->arena, job->error, job->read.paths, job->read.count, path);
    return NN_OK;
}

static nn_status reads_all(nn_job *job, const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        NN_TRY(nn_job_reads(job, paths[i]));
    return NN_OK;
}

static void close_model(void *opened)
{
    nn_close_model(opened);
}

nn_status nn_job_model(nn_job *job, const char *path, const nn_model **model)
{
    nn_opened_model *opened;
    NN_NEW(job->arena, job->error, opened, 1);
    NN_TRY(nn_arena_defer(job->arena, close_model, opened, job->error));
    NN_TRY(nn_open_model(path, opened, job->error));
    *model = opened->model;
    NN_TRY(reads_all(job, opened->weight_files.paths, opened->weight_files.count));
    return nn_job_reads(job, path);
}

static void free_plan(void *plan)
{
    nn_plan_free(plan);
}

nn_status nn_job_plan(nn_job *job, const nn_model_setup *setup, const nn_plan **plan)
{
    nn_plan *made;
    if (nn_plan_create(setup->model, &setup->planning, &made, job->error) != NN_OK)
        return nn_error_within(job->error, "%s", setup->path);
    *plan = made;
    return nn_arena_defer(job->arena, free_plan, made, job->error);
}

static void free_runner(void *runner)
{
    nn_runner_free(runner);
}

nn_status nn_job_runner(nn_job *job, const nn_plan *plan, const nn_run_options *running,
                        nn_runner **runner)
{
    NN_TRY(nn_runner_create(plan, running, runner, job->error));
    return nn_arena_defer(job->arena, free_runner, *runner, job->error);
}

nn_status nn_job_inputs(nn_job *job, const nn_model_setup *setup, const nn_input_request *request,
                        nn_inputs *inputs)
{
    NN_TRY(
        nn_gather_inputs(setup->model, &setup->planning, request, job->arena, inputs, job->error));
    return reads_all(job, inputs->sources, inputs->count);
}

nn_status nn_job_inputs_and_plan(nn_job *job, const nn_model_setup *setup,
                                 const nn_input_request *request, nn_inputs *inputs,
                                 const nn_plan **plan)
{
    nn_plan *made;
    NN_TRY(nn_plan_for_inputs(setup->path, setup->model, &setup->planning, request, job->arena,
                              inputs, &made, job->error));
    *plan = made;
    NN_TRY(nn_arena_defer(job->arena, free_plan, made, job->error));
    return reads_all(job, inputs->sources, inputs->count);
}

nn_status nn_job_samples(nn_job *job, const nn_graph *graph, const char *folder,
                         const char ***paths, size_t *count)
{
    *paths = NULL;
    *count = 0;
    if (folder)
        NN_TRY(nn_list_samples(folder, graph, job->listener, paths, count, job->arena, job->error));
    return reads_all(job, *paths, *count);
}

static void release_json(void *json)
{
    json_decref(json);
}

nn_status nn_job_keeps_json(nn_job *job, json_t *json)
{
    return json ? nn_arena_defer(job->arena, release_json, json, job->error)
                : nn_out_of_memory(job->error);
}

nn_status nn_job_folder(nn_job *job, const char *path, const char *kind, nn_output **folder)
{
    NN_TRY(nn_output_folder(path, kind, &job->read, folder, job->error));
    return nn_arena_defer(job->arena, nn_output_free, *folder, job->error);
}

nn_status nn_job_file(nn_job *job, const char *path, const char *mark, nn_job_output *file)
{
    *file = (nn_job_output){0};
    if (!path)
        return NN_OK;
    NN_TRY(nn_output_file(path, mark, &job->read, &file->output, &file->stream, job->error));
    return nn_arena_defer(job->arena, nn_output_free, file->output, job->error);
}
