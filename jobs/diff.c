#include "jobs/diff.h"

typedef struct {
    nn_job *job;
    const nn_diff_request *request;
    nn_inputs inputs;
    const char **paths, **samples;
    size_t dump_count, sample_count;
} diffing;

/* An operator that nnref lacks only leaves a gap, but a model that is wrong in itself is trouble.
 */
static nn_status check_model(nn_job *job, const nn_diff_request *request)
{
    const nn_graph *graph = &request->model->graphs[request->options.planning.graph];
    for (size_t i = 0; i < graph->layer_count; i++) {
        const nn_layer *layer = &graph->layers[i];
        if (!layer->refusal || (!layer->precompiled && layer->refusal_status == NN_UNSUPPORTED))
            continue;
        nn_error_set(job->error, layer->refusal_status, "%s", layer->refusal);
        nn_blame_layer(job->error, layer);
        return nn_error_within(job->error, "%s", request->path);
    }
    return NN_OK;
}

static nn_status list_inferences(diffing *d)
{
    nn_job *job = d->job;
    const nn_diff_request *r = d->request;
    NN_TRY(nn_job_inputs(job, &(nn_model_setup){r->path, r->model, r->reading.planning}, &r->inputs,
                         &d->inputs));
    for (size_t i = 0; i < r->dump_count; i++) {
        const char **paths;
        size_t count;
        NN_TRY(nn_list_dumps(r->dumps[i], &paths, &count, job->arena, job->error));
        for (size_t k = 0; k < count; k++)
            NN_APPEND(job->arena, job->error, d->paths, d->dump_count, paths[k]);
    }
    NN_TRY(nn_job_samples(job, &r->model->graphs[r->reading.planning.graph], r->samples,
                          &d->samples, &d->sample_count));
    NN_REQUIRE(job, d->sample_count == 0 || d->sample_count == d->dump_count,
               "%s: it holds %zu samples for %zu dump%s", r->samples, d->sample_count,
               d->dump_count, d->dump_count == 1 ? "" : "s");
    NN_REQUIRE(job, d->sample_count == 0 || d->inputs.given_count == 0,
               "give either -i or --inputs, not both");
    return NN_OK;
}

static nn_status read_dump(const diffing *d, size_t number, nn_dump *dump, nn_arena *arena)
{
    const nn_diff_request *r = d->request;
    nn_dump_options reading = r->reading;
    nn_inputs inputs = d->inputs;
    if (d->sample_count > 0)
        NN_TRY(nn_read_sample(r->model, reading.planning.graph, &r->inputs.reading,
                              d->samples[number], number == 0 ? d->job->listener : NULL, arena,
                              &inputs, d->job->error));
    reading.planning.input_shapes = inputs.shapes;
    reading.fed = inputs.given_count > 0 ? inputs.tensors : NULL;
    return nn_read_dump(d->paths[number], r->model, &reading, dump, arena, d->job->error);
}

nn_status nn_diff_job(nn_job *job, const nn_diff_request *request, nn_diff_result *result)
{
    diffing d = {job, request};
    nn_dump *dumps;
    NN_TRY(check_model(job, request));
    NN_TRY(list_inferences(&d));
    NN_NEW(job->arena, job->error, dumps, d.dump_count);
    for (size_t i = 0; i < d.dump_count; i++)
        NN_TRY(read_dump(&d, i, &dumps[i], job->arena));
    return nn_diff(request->model, dumps, d.dump_count, &request->options, result, job->arena,
                   job->error);
}
