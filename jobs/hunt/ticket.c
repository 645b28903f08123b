#include "jobs/hunt/ticket.h"

#include "jobs/extract.h"

#include <string.h>

/* Those without data are left so. */
static nn_status show_ports(nn_trial *t, nn_ids ids, const nn_runner *runner, nn_tensor **shown)
{
    const nn_graph *graph = &t->order.model->graphs[0];
    NN_NEW(&t->arena, t->job.error, *shown, ids.count);
    for (size_t k = 0; k < ids.count; k++) {
        const nn_value *value = &graph->values[ids.id[k]];
        const nn_tensor *stored = runner ? nn_runner_tensor(runner, ids.id[k])
                                  : t->answer.end == NN_RAN
                                      ? &t->answer.dump.tensors[ids.id[k]].tensor
                                      : &value->tensor;
        NN_TRY(nn_to_file_layout(value, stored, &(*shown)[k], &t->arena, t->job.error));
    }
    return NN_OK;
}

static nn_status run_on_nnref(const nn_hunter *h, nn_trial *t, nn_runner **runner)
{
    nn_model_setup setup = {h->setup.path, t->order.model, t->order.planning, h->setup.running};
    const nn_graph *graph = &setup.model->graphs[0];
    const nn_plan *plan;
    setup.planning.keeps_all = true;
    NN_TRY(nn_job_plan(&t->job, &setup, &plan));
    NN_TRY(nn_job_runner(&t->job, plan, &setup.running, runner));
    for (size_t k = 0; k < graph->inputs.count; k++)
        NN_TRY(nn_runner_set(*runner, graph->inputs.id[k], &t->order.inputs[k], t->job.error));
    return nn_runner_run(*runner, t->job.error);
}

nn_status nn_put_ticket(nn_hunter *h, nn_output *folder, const char **model_name)
{
    nn_trial *t = h->smallest;
    const nn_graph *graph = &t->order.model->graphs[0];
    nn_error *error = h->job->error;
    nn_extracted piece = {h->setup, &t->cut, t->order.file};
    nn_extract_outcome outcome;
    nn_tensor *actual;
    nn_runner *runner = NULL;
    NN_NEW(&t->arena, error, piece.inputs, graph->inputs.count);
    for (size_t k = 0; k < graph->inputs.count; k++)
        NN_TRY(nn_to_file_layout(&graph->values[graph->inputs.id[k]], &t->order.inputs[k],
                                 &piece.inputs[k], &t->arena, error));
    NN_TRY(show_ports(t, t->order.outputs, NULL, &actual));
    /* A layer that the device refuses may be one that nnref lacks too. */
    bool has_run = run_on_nnref(h, t, &runner) == NN_OK;
    NN_TRY(show_ports(t, t->order.outputs, has_run ? runner : NULL, &piece.expected));
    for (size_t k = 0; k < t->order.outputs.count; k++) {
        piece.expected[k].data = has_run ? piece.expected[k].data : NULL;
        if (actual[k].data)
            NN_TRY(nn_put_numbered(folder, "actual", k, &actual[k], error));
    }
    NN_TRY(nn_put_extracted(h->job, &piece, folder, &outcome));
    *model_name = outcome.model_name;
    if (!t->answer.printed[0])
        return NN_OK;
    return nn_output_put(folder, "runner.log", t->answer.printed, strlen(t->answer.printed), error);
}
