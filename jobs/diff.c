#include "jobs/diff.h"

#include "formats/config/diff_shard_file.h"
#include "jobs/shard.h"

#include <stdlib.h>

/* With fewer, the progress is that of each dump's stages. */
enum { MANY_DUMPS = 10 };

typedef struct {
    nn_job *job;
    const nn_diff_request *request;
    nn_inputs inputs;
    const char **paths, **samples;
    size_t dump_count, sample_count;
    size_t first, at, end; /* of the dumps that this job judges */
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
                              d->samples[number], number == d->first ? d->job->listener : NULL,
                              arena, &inputs, d->job->error));
    reading.planning.input_shapes = inputs.shapes;
    reading.fed = inputs.given_count > 0 ? inputs.tensors : NULL;
    return nn_read_dump(d->paths[number], r->model, &reading, dump, arena, d->job->error);
}

static void tell_stage(void *context, const char *stage, size_t done, size_t count)
{
    const diffing *d = context;
    char what[96];
    snprintf(what, sizeof what, "%s, in dump %zu of %zu", stage, d->at - d->first + 1,
             d->end - d->first);
    nn_note_progress(d->job->listener, d->end - d->first > 1 ? what : stage, done, count);
}

static nn_status judge_share(diffing *d, size_t number, size_t shares, nn_diff_result *total)
{
    nn_job *job = d->job;
    nn_diff_options options = d->request->options;
    *total = (nn_diff_result){0};
    NN_TRY(check_model(job, d->request));
    NN_TRY(list_inferences(d));
    d->first = (size_t)((uint64_t)d->dump_count * (number - 1) / shares);
    d->end = (size_t)((uint64_t)d->dump_count * number / shares);
    size_t count = d->end - d->first;
    if (count < MANY_DUMPS)
        options.progress = (nn_progress){tell_stage, d};
    for (d->at = d->first; d->at < d->end; d->at++) {
        if (count >= MANY_DUMPS)
            nn_note_progress(job->listener, "dumps", d->at - d->first, count);
        nn_arena arena = {0};
        nn_dump dump;
        nn_status status = read_dump(d, d->at, &dump, &arena);
        if (status == NN_OK)
            status = nn_diff_add(d->request->model, &dump, &options, total, job->arena, job->error);
        nn_arena_free(&arena);
        NN_TRY(status);
    }
    nn_note_progress(job->listener, "dumps", count, count);
    return NN_OK;
}

nn_status nn_diff_job(nn_job *job, const nn_diff_request *request, nn_diff_result *result)
{
    NN_REQUIRE(job, request->dump_count > 0, "there is no dump to judge");
    NN_TRY(judge_share(&(diffing){job, request}, 1, 1, result));
    return nn_diff_finish(result, request->options.chosen, job->arena, job->error);
}

nn_status nn_diff_shard_job(nn_job *job, const nn_diff_request *request, nn_shard shard,
                            FILE *stream)
{
    diffing d = {job, request};
    nn_diff_result result;
    char *full_path = realpath(request->path, NULL);
    NN_TRY(nn_arena_defer(job->arena, free, full_path, job->error));
    NN_TRY(judge_share(&d, (size_t)shard.number, (size_t)shard.count, &result));
    NN_TRY(nn_identify_models(job, &request->model, 1, &shard));
    /* Dumps are often called 0, 1, 2... in every folder, so their whole paths count. */
    NN_TRY(nn_identify_inputs(job, d.paths, d.dump_count, true, &shard));
    NN_TRY(nn_identify_inputs(job, d.samples, d.sample_count, true, &shard));
    nn_diff_subject subject = {request->path, full_path ? full_path : request->path,
                               request->options.planning.graph, request->options.chosen};
    return nn_write_diff_shard(stream, &shard, &request->model->graphs[subject.graph], subject,
                               &result, job->error);
}
