#include "jobs/export.h"

static nn_status run_once(nn_job *job, const nn_model_setup *setup, const nn_plan *plan,
                          const nn_inputs *inputs, nn_runner **runner)
{
    NN_TRY(nn_require_inputs(nn_plan_graph(plan), inputs, job->error));
    NN_TRY(nn_job_runner(job, plan, &setup->running, runner));
    NN_TRY(nn_set_inputs(*runner, inputs, job->error));
    if (nn_runner_run(*runner, job->error) != NN_OK)
        return nn_error_within(job->error, "%s", setup->path);
    return NN_OK;
}

nn_status nn_export_job(nn_job *job, const nn_export_request *request, json_t **manifest)
{
    nn_model_setup setup = request->setup;
    nn_inputs inputs;
    const nn_plan *plan;
    nn_output *folder;
    nn_runner *runner = NULL;
    *manifest = NULL;
    setup.planning.keeps_all = nn_asks_for_inputs(&request->inputs);
    NN_TRY(nn_job_inputs_and_plan(job, &setup, &request->inputs, &inputs, &plan));
    NN_TRY(nn_job_folder(job, request->folder, "export", &folder));
    if (nn_asks_for_inputs(&request->inputs))
        NN_TRY(run_once(job, &setup, plan, &inputs, &runner));
    NN_TRY(nn_export(folder, plan, runner, &request->options, manifest, job->error));
    return nn_output_commit(folder, job->error);
}

static nn_status add_sample(nn_job *job, const nn_sdk_request *request, const char *path,
                            nn_sdk_writer *writer)
{
    nn_arena scratch = {0};
    nn_inputs inputs;
    nn_status status = nn_read_sample(
        request->setup.model, request->setup.planning.graph, &request->inputs.reading, path,
        writer->count == 0 ? job->listener : NULL, &scratch, &inputs, job->error);
    if (status == NN_OK)
        status = nn_add_sdk_inputs(writer, inputs.tensors, &scratch, job->error);
    nn_arena_free(&scratch);
    return status;
}

nn_status nn_sdk_job(nn_job *job, const nn_sdk_request *request, size_t *inferences,
                     const char **usage)
{
    nn_sdk_writer writer = request->writer;
    const char **samples;
    size_t count;
    nn_inputs inputs;
    writer.model = request->setup.model;
    writer.graph = nn_entry_graph(&request->setup);
    NN_TRY(nn_job_samples(job, writer.graph, request->samples, &samples, &count));
    NN_TRY(nn_job_inputs(job, &request->setup, &request->inputs, &inputs));
    NN_REQUIRE(job, count == 0 || inputs.given_count == 0, "give either -i or --inputs, not both");
    NN_TRY(nn_job_folder(job, request->folder, "export", &writer.output));
    if (count == 0) {
        NN_TRY(nn_require_inputs(writer.graph, &inputs, job->error));
        NN_TRY(nn_add_sdk_inputs(&writer, inputs.tensors, job->arena, job->error));
    }
    for (size_t i = 0; i < count; i++) {
        NN_TRY(add_sample(job, request, samples[i], &writer));
        nn_note_progress(job->listener, "inputs", i + 1, count);
    }
    NN_TRY(nn_finish_sdk_inputs(&writer, usage, job->error));
    *inferences = writer.count;
    return nn_output_commit(writer.output, job->error);
}
