#include "jobs/run.h"

#include "formats/dump/writer.h"
#include "report/run.h"

static nn_status find_outputs(nn_job *job, const nn_runner *runner, nn_tensor **outputs)
{
    const nn_graph *graph = nn_plan_graph(nn_runner_plan(runner));
    NN_NEW(job->arena, job->error, *outputs, graph->outputs.count);
    for (size_t k = 0; k < graph->outputs.count; k++) {
        int id = graph->outputs.id[k];
        NN_TRY(nn_to_file_layout(&graph->values[id], nn_runner_tensor(runner, id), &(*outputs)[k],
                                 job->arena, job->error));
    }
    return NN_OK;
}

/* No layer writes an output that is a constant. */
static nn_status dump_constant_outputs(nn_job *job, nn_dump_writer *dump, const nn_runner *runner)
{
    const nn_plan *plan = nn_runner_plan(runner);
    const nn_graph *graph = nn_plan_graph(plan);
    for (size_t k = 0; k < graph->outputs.count; k++) {
        int id = graph->outputs.id[k];
        if (graph->values[id].role == NN_CONSTANT)
            NN_TRY(nn_dump_value(dump, (size_t)(graph - nn_plan_model(plan)->graphs),
                                 &graph->values[id], nn_runner_tensor(runner, id), job->error));
    }
    return NN_OK;
}

static nn_status check_labels(nn_job *job, const char *path, const nn_labels *labels,
                              const nn_tensor *outputs, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        size_t classes = nn_class_count(&outputs[k]);
        if (!nn_labels_fit(labels, classes))
            continue;
        if (classes != labels->count && classes != labels->line_count)
            nn_note(job->listener,
                    "%s: %zu labels for %zu classes, so the extra one is taken to be the first, "
                    "the background",
                    path, labels->count, classes);
        return NN_OK;
    }
    return nn_fail(job->error, NN_INVALID,
                   "%s: it has %zu labels, and the model's first output has %zu classes", path,
                   labels->count, count > 0 ? nn_class_count(&outputs[0]) : 0);
}

nn_status nn_run_job(nn_job *job, const nn_run_request *request, nn_run_outcome *outcome)
{
    nn_inputs inputs;
    *outcome = (nn_run_outcome){0};
    NN_TRY(nn_job_inputs_and_plan(job, &request->setup, &request->inputs, &inputs, &outcome->plan));
    const nn_graph *graph = nn_plan_graph(outcome->plan);
    NN_TRY(nn_require_inputs(graph, &inputs, job->error));
    if (request->labels) {
        NN_NEW(job->arena, job->error, outcome->labels, 1);
        NN_TRY(nn_job_reads(job, request->labels));
        NN_TRY(nn_read_labels(request->labels, outcome->labels, job->arena, job->error));
    }

    nn_run_options running = request->setup.running;
    nn_output *folder = NULL;
    nn_dump_writer *dump = NULL;
    if (request->dump) {
        NN_TRY(nn_job_folder(job, request->dump, "run", &folder));
        NN_TRY(nn_dump_start(folder, NULL, outcome->plan, &dump, job->error));
        running.observe = nn_dump_layer;
        running.context = dump;
    }

    nn_runner *runner;
    NN_TRY(nn_job_runner(job, outcome->plan, &running, &runner));
    NN_TRY(nn_set_inputs(runner, &inputs, job->error));
    if (dump)
        NN_TRY(nn_dump_inputs(dump, runner, job->error));
    if (nn_runner_run(runner, job->error) != NN_OK)
        return nn_error_within(job->error, "%s", request->setup.path);

    NN_TRY(find_outputs(job, runner, &outcome->outputs));
    if (request->labels)
        NN_TRY(check_labels(job, request->labels, outcome->labels, outcome->outputs,
                            graph->outputs.count));
    if (!dump)
        return NN_OK;
    NN_TRY(dump_constant_outputs(job, dump, runner));
    NN_TRY(nn_dump_finish(dump, job->error));
    return nn_output_commit(folder, job->error);
}
