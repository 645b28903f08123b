#include "jobs/check.h"

#include "jobs/check_fix.h"

typedef struct {
    nn_job *job;
    const nn_check_request *request;
    nn_check_outcome *outcome;
    nn_checker *checker;
    nn_inputs given;      /* without tensors if none were asked for */
    const char **samples; /* those that were run */
    size_t sample_count;
} checking;

static nn_status read_assignment(const checking *c)
{
    nn_job *job = c->job;
    const nn_model *model = c->request->model;
    nn_assignment *assignment;
    NN_REQUIRE(job, model->source == NN_SOURCE_ONNX,
               "--assignment is about an .onnx model; name the one that the provider ran");
    NN_NEW(job->arena, job->error, assignment, 1);
    c->outcome->assignment = assignment;
    return nn_read_assignment(c->request->assignment, &model->graphs[0], assignment, job->arena,
                              job->error);
}

/* An unreadable sample is skipped. */
static nn_status run_sample(checking *c, const char *path, nn_arena *arena)
{
    nn_job *job = c->job;
    const nn_check_request *r = c->request;
    nn_inputs inputs;
    nn_status status =
        nn_read_sample(r->model, r->options.plan.graph, &r->inputs.reading, path,
                       c->sample_count == 0 ? job->listener : NULL, arena, &inputs, job->error);
    if (status == NN_NO_MEMORY)
        return status;
    if (status != NN_OK) {
        nn_skipped_sample skipped = {path, nn_arena_format(job->arena, "%s", job->error->message)};
        if (!skipped.reason)
            return nn_out_of_memory(job->error);
        nn_note(job->listener, "skipped: %s", skipped.reason);
        NN_APPEND(job->arena, job->error, c->outcome->skipped, c->outcome->skipped_count, skipped);
        return NN_OK;
    }
    if (nn_check_sample(c->checker, inputs.tensors, false, job->error) != NN_OK)
        return nn_error_within(job->error, "%s, on %s", r->path, path);
    NN_APPEND(job->arena, job->error, c->samples, c->sample_count, path);
    return NN_OK;
}

static nn_status run_folder(checking *c)
{
    const char **paths;
    size_t count;
    NN_TRY(nn_job_samples(c->job, &c->request->model->graphs[c->request->options.plan.graph],
                          c->request->samples, &paths, &count));
    for (size_t k = 0; k < count; k++) {
        nn_arena arena = {0};
        nn_status status = run_sample(c, paths[k], &arena);
        nn_arena_free(&arena);
        NN_TRY(status);
        nn_note_progress(c->job->listener, "inputs", k + 1, count);
    }
    NN_REQUIRE(c->job, count == 0 || c->sample_count > 0, "%s: none of its %zu files can be read",
               c->request->samples, count);
    return NN_OK;
}

static nn_status run_given_input(checking *c)
{
    nn_job *job = c->job;
    const nn_check_request *r = c->request;
    nn_model_setup setup = {r->path, r->model, r->options.plan};
    NN_TRY(nn_job_inputs(job, &setup, &r->inputs, &c->given));
    NN_TRY(nn_require_inputs(nn_entry_graph(&setup), &c->given, job->error));
    if (nn_check_sample(c->checker, c->given.tensors, r->inputs.is_random, job->error) != NN_OK)
        return nn_error_within(job->error, "%s", r->path);
    return NN_OK;
}

static nn_status run_samples(checking *c)
{
    c->outcome->unsampled = nn_check_refusal(c->checker);
    if (c->outcome->unsampled)
        return NN_OK;
    if (nn_asks_for_inputs(&c->request->inputs))
        NN_TRY(run_given_input(c));
    return run_folder(c);
}

static nn_status repair(const checking *c)
{
    const nn_check_request *r = c->request;
    nn_fix_request request = {.path = r->path,
                              .model = r->model,
                              .options = &r->options,
                              .report = c->outcome->report,
                              .given = c->given.tensors ? &c->given : NULL,
                              .samples = c->samples,
                              .sample_count = c->sample_count,
                              .reading = &r->inputs.reading,
                              .output = r->repaired};
    nn_fix_outcome *fix;
    NN_NEW(c->job->arena, c->job->error, fix, 1);
    c->outcome->fix = fix;
    return nn_fix_job(c->job, &request, fix);
}

static void free_checker(void *checker)
{
    nn_check_free(checker);
}

nn_status nn_check_job(nn_job *job, const nn_check_request *request, nn_check_outcome *outcome)
{
    checking c = {job, request, outcome};
    *outcome = (nn_check_outcome){0};
    if (request->assignment)
        NN_TRY(read_assignment(&c));
    NN_TRY(nn_check_start(request->model, &request->options, &c.checker, job->error));
    NN_TRY(nn_arena_defer(job->arena, free_checker, c.checker, job->error));
    if (request->samples || nn_asks_for_inputs(&request->inputs))
        NN_TRY(run_samples(&c));
    NN_TRY(nn_check_finish(c.checker, &outcome->report, job->error));
    return request->repaired ? repair(&c) : NN_OK;
}
