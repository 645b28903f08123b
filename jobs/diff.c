#include "jobs/diff.h"

#include "formats/config/diff_shard_file.h"
#include "jobs/shard.h"
#include "jobs/steps.h"
#include "system/paths.h"

#include <stdlib.h>
#include <string.h>

/* With fewer, the progress is that of each dump's stages. */
enum { MANY_DUMPS = 10 };

typedef struct {
    nn_job *job;
    const nn_diff_request *request;
    bool is_shard;
    nn_inputs inputs;
    nn_listed_dump *dumps;
    const char **samples;
    size_t dump_count, sample_count;
    size_t first, at, end;  /* of the dumps that this job judges */
    size_t graph;           /* of the latest dump */
    nn_diff_result *totals; /* by graph */
    nn_written *written;    /* by the latest step */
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
    nn_caches caches;
    NN_TRY(nn_find_caches(r->model, r->reading.planning.graph, &caches, job->arena, job->error));
    for (size_t i = 0, next = 0; i < r->dump_count; i++) {
        NN_TRY(nn_list_steps(job, r->dumps[i], caches.count > 0, &d->dumps, &d->dump_count));
        for (; r->maps && next < d->dump_count; next++)
            d->dumps[next].map = r->maps[i];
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

static nn_status read_for_graph(const diffing *d, size_t number, size_t graph, nn_dump *dump,
                                nn_arena *arena)
{
    const nn_diff_request *r = d->request;
    nn_dump_options reading = r->reading;
    nn_inputs inputs = graph == reading.planning.graph ? d->inputs : (nn_inputs){0};
    reading.planning.graph = graph;
    reading.map = r->maps ? d->dumps[number].map : reading.map;
    if (d->sample_count > 0)
        NN_TRY(nn_read_sample(r->model, reading.planning.graph, &r->inputs.reading,
                              d->samples[number], number == d->first ? d->job->listener : NULL,
                              arena, &inputs, d->job->error));
    reading.planning.input_shapes = inputs.shapes;
    reading.fed = inputs.given_count > 0 ? inputs.tensors : NULL;
    NN_TRY(nn_read_dump(d->dumps[number].path, r->model, &reading, dump, arena, d->job->error));
    dump->step = (nn_step_info){d->dumps[number].is_step, d->dumps[number].step};
    return NN_OK;
}

/* A prompt and the steps after it may go through different signatures of a model. Each step is
 * that one's whose tensors it has. */
static nn_status read_dump(diffing *d, size_t number, nn_dump *dump, nn_arena *arena)
{
    const nn_model *model = d->request->model;
    size_t first = d->dumps[number].is_step ? d->graph : d->request->reading.planning.graph;
    nn_status status = read_for_graph(d, number, d->graph = first, dump, arena);
    nn_error failure = *d->job->error;
    for (size_t k = 0; k < model->signature_count && d->dumps[number].is_step; k++) {
        size_t graph = model->signatures[k].graph;
        nn_dump other;
        if (graph == first || (status == NN_OK && dump->unmatched.count == 0) ||
            read_for_graph(d, number, graph, &other, arena) != NN_OK ||
            (status == NN_OK && other.unmatched.count >= dump->unmatched.count))
            continue;
        *dump = other;
        d->graph = graph;
        status = NN_OK;
    }
    *d->job->error = failure;
    return status;
}

static void tell_stage(void *context, const char *stage, size_t done, size_t count)
{
    const diffing *d = context;
    char what[96];
    snprintf(what, sizeof what, "%s, in dump %zu of %zu", stage, d->at - d->first + 1,
             d->end - d->first);
    nn_note_progress(d->job->listener, d->end - d->first > 1 ? what : stage, done, count);
}

/* `options` is NULL for a step that is read only for what it wrote. */
static nn_status take_dump(diffing *d, size_t number, const nn_diff_options *options,
                           nn_arena *arena)
{
    const nn_diff_request *r = d->request;
    nn_dump dump;
    NN_TRY(read_dump(d, number, &dump, arena));
    d->written->has_step = d->written->has_step && d->dumps[number].has_predecessor;
    NN_REQUIRE(d->job,
               !options || !d->is_shard || !r->takes_any_signature ||
                   d->graph == options->planning.graph,
               "%s: this step goes through another signature; with --shard, give --signature and "
               "judge one at a time",
               dump.name);
    if (options && (d->graph == options->planning.graph || r->takes_any_signature)) {
        nn_diff_options own = *options;
        own.planning.graph = d->graph;
        own.before = d->written;
        NN_TRY(
            nn_diff_add(r->model, &dump, &own, &d->totals[d->graph], d->job->arena, d->job->error));
    }
    if (number + 1 == d->dump_count || !d->dumps[number + 1].has_predecessor)
        return NN_OK;
    return nn_keep_written(r->model, d->graph, &dump, d->written, d->job->error);
}

static void free_written(void *written)
{
    nn_arena_free(&((nn_written *)written)->arena);
}

static nn_status judge_share(diffing *d, size_t number, size_t shares)
{
    nn_job *job = d->job;
    nn_diff_options options = d->request->options;
    NN_NEW(job->arena, job->error, d->totals, d->request->model->graph_count);
    NN_NEW(job->arena, job->error, d->written, 1);
    NN_TRY(nn_arena_defer(job->arena, free_written, d->written, job->error));
    NN_TRY(check_model(job, d->request));
    NN_TRY(list_inferences(d));
    d->graph = options.planning.graph;
    d->first = (size_t)((uint64_t)d->dump_count * (number - 1) / shares);
    d->end = (size_t)((uint64_t)d->dump_count * number / shares);
    size_t count = d->end - d->first;
    if (count < MANY_DUMPS)
        options.progress = (nn_progress){tell_stage, d};
    for (d->at = d->first - (count > 0 && d->dumps[d->first].has_predecessor); d->at < d->end;
         d->at++) {
        if (count >= MANY_DUMPS && d->at >= d->first)
            nn_note_progress(job->listener, "dumps", d->at - d->first, count);
        nn_arena arena = {0};
        nn_status status = take_dump(d, d->at, d->at < d->first ? NULL : &options, &arena);
        nn_arena_free(&arena);
        NN_TRY(status);
    }
    nn_note_progress(job->listener, "dumps", count, count);
    return NN_OK;
}

static size_t first_bad_step(const nn_diff_result *result)
{
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < result->fault_count; i++)
        if (result->dumps[result->faults[i].dump].step.number < first)
            first = result->dumps[result->faults[i].dump].step.number;
    return first;
}

static bool tells_more(const nn_diff_result *a, const nn_diff_result *b)
{
    return first_bad_step(a) != first_bad_step(b) ? first_bad_step(a) < first_bad_step(b)
                                                  : a->dump_count > b->dump_count;
}

static const char *signature_of(const nn_model *model, const nn_graph *graph)
{
    for (size_t k = 0; k < model->signature_count; k++)
        if (&model->graphs[model->signatures[k].graph] == graph)
            return model->signatures[k].name;
    return graph->name;
}

/* A report is of one signature. The verdicts on the others become its notes. */
static nn_status note_other_signature(const diffing *d, nn_diff_result *other,
                                      nn_diff_result *result)
{
    nn_job *job = d->job;
    NN_TRY(nn_diff_finish(other, NULL, job->arena, job->error));
    result->has_gaps = result->has_gaps || other->verdict != NN_VERDICT_PASS;
    nn_sentence verdict = nn_verdict_sentence(other);
    return nn_remark(&result->notes, job->arena, job->error,
                     "this report is of the signature %.80s; from step %zu, %zu step%s through "
                     "%.80s, whose verdict is %s: %.*s",
                     signature_of(d->request->model, result->graph), other->dumps[0].step.number,
                     other->dump_count, other->dump_count == 1 ? " went" : "s went",
                     signature_of(d->request->model, other->graph), nn_verdict_name(other->verdict),
                     (int)strlen(verdict.text) - 1, verdict.text);
}

nn_status nn_diff_job(nn_job *job, const nn_diff_request *request, nn_diff_result *result)
{
    diffing d = {job, request};
    NN_REQUIRE(job, request->dump_count > 0, "there is no dump to judge");
    NN_TRY(judge_share(&d, 1, 1));
    nn_diff_result *shown = d.totals, *end = d.totals + request->model->graph_count;
    for (nn_diff_result *other = d.totals; other < end; other++)
        shown = tells_more(other, shown) ? other : shown;
    NN_REQUIRE(
        job, shown->dump_count > 0, "%s: no step goes through the signature %s", request->dumps[0],
        signature_of(request->model, &request->model->graphs[request->options.planning.graph]));
    *result = *shown;
    for (nn_diff_result *other = d.totals; other < end; other++)
        if (other != shown && other->dump_count > 0)
            NN_TRY(note_other_signature(&d, other, result));
    return nn_diff_finish(result, request->options.chosen, job->arena, job->error);
}

nn_status nn_diff_shard_job(nn_job *job, const nn_diff_request *request, nn_shard shard,
                            FILE *stream)
{
    diffing d = {job, request, .is_shard = true};
    const char **paths;
    const char *full_path = nn_real_path(job->arena, request->path);
    NN_TRY(judge_share(&d, (size_t)shard.number, (size_t)shard.count));
    NN_NEW(job->arena, job->error, paths, d.dump_count);
    for (size_t k = 0; k < d.dump_count; k++)
        paths[k] = d.dumps[k].path;
    NN_TRY(nn_identify_models(job, &request->model, 1, &shard));
    /* Dumps are often called 0, 1, 2... in every folder, so their whole paths count. */
    NN_TRY(nn_identify_inputs(job, paths, d.dump_count, true, &shard));
    NN_TRY(nn_identify_inputs(job, d.samples, d.sample_count, true, &shard));
    nn_diff_subject subject = {request->path, full_path ? full_path : request->path,
                               request->options.planning.graph, request->options.chosen};
    return nn_write_diff_shard(stream, &shard, &request->model->graphs[subject.graph], subject,
                               &d.totals[subject.graph], job->error);
}
