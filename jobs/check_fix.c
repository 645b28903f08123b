#include "jobs/check_fix.h"

#include "jobs/new_model.h"

#include <string.h>

enum { BEFORE, AFTER, SIDES };

typedef struct {
    nn_job *job;
    const nn_fix_request *request;
    const nn_graph *graph;
    nn_runner *runners[SIDES];
    nn_movement *movements;
} comparison;

static nn_status count_what_is_left(nn_job *job, const nn_model *repaired,
                                    const nn_check_options *options, nn_fix_outcome *outcome)
{
    nn_checker *checker;
    const nn_check_report *report;
    NN_TRY(nn_check_start(repaired, options, &checker, job->error));
    nn_status status = nn_check_finish(checker, &report, job->error);
    if (status == NN_OK) {
        outcome->errors_left = nn_count_findings(report, NN_SEVERITY_ERROR);
        outcome->warnings_left =
            nn_count_findings(report, NN_SEVERITY_WARNING) - outcome->errors_left;
    }
    nn_check_free(checker);
    return status;
}

static nn_status read_inputs(comparison *c, size_t sample, nn_arena *arena, nn_inputs *inputs)
{
    const nn_fix_request *r = c->request;
    if (sample < r->sample_count)
        return nn_read_sample(r->model, r->options->plan.graph, r->reading, r->samples[sample],
                              NULL, arena, inputs, c->job->error);
    if (r->given) {
        *inputs = *r->given;
        return NN_OK;
    }
    inputs->count = c->graph->inputs.count;
    NN_NEW(arena, c->job->error, inputs->tensors, inputs->count);
    for (size_t k = 0; k < inputs->count; k++) {
        inputs->tensors[k] = c->graph->values[c->graph->inputs.id[k]].tensor;
        NN_TRY(nn_random_tensor(&inputs->tensors[k], k, arena, c->job->error));
    }
    return NN_OK;
}

static nn_status run_both(comparison *c, size_t sample, nn_arena *arena)
{
    nn_inputs inputs = {0};
    NN_TRY(read_inputs(c, sample, arena, &inputs));
    for (int side = 0; side < SIDES; side++) {
        nn_runner_reset(c->runners[side]);
        nn_ids ids = nn_plan_graph(nn_runner_plan(c->runners[side]))->inputs;
        for (size_t k = 0; k < ids.count; k++)
            NN_TRY(nn_runner_set(c->runners[side], ids.id[k], &inputs.tensors[k], c->job->error));
        NN_TRY(nn_runner_run(c->runners[side], c->job->error));
    }
    return nn_add_movements(c->runners[BEFORE], c->runners[AFTER], c->movements, c->job->error);
}

static nn_status compare(nn_job *job, const nn_fix_request *r, const nn_model *repaired,
                         nn_fix_outcome *outcome)
{
    comparison c = {job, r, &r->model->graphs[r->options->plan.graph]};
    for (int side = 0; side < SIDES; side++) {
        const nn_plan *plan;
        nn_model_setup setup = {side == BEFORE ? r->path : r->output,
                                side == BEFORE ? r->model : repaired, r->options->plan};
        NN_TRY(nn_job_plan(job, &setup, &plan));
        NN_TRY(nn_job_runner(job, plan, &r->options->run, &c.runners[side]));
    }
    NN_NEW(job->arena, job->error, c.movements, c.graph->outputs.count);
    outcome->on_noise = r->sample_count == 0 && !r->given;
    outcome->runs = r->sample_count + (r->given || outcome->on_noise);
    for (size_t sample = 0; sample < outcome->runs; sample++) {
        nn_arena arena = {0};
        nn_status status = run_both(&c, sample, &arena);
        nn_arena_free(&arena);
        NN_TRY(status);
    }
    outcome->movements = c.movements;
    outcome->output_count = c.graph->outputs.count;
    return NN_OK;
}

nn_status nn_fix_job(nn_job *job, const nn_fix_request *request, nn_fix_outcome *outcome)
{
    const nn_check_report *report = request->report;
    const nn_model *repaired;
    nn_model_file file;
    *outcome = (nn_fix_outcome){0};
    if (report->repair_count == 0)
        return NN_OK;
    nn_original original = nn_original_at(job, request->path, request->model, request->output);
    if (nn_write_repaired(&original, report->repairs, report->repair_count, job->arena, &file,
                          job->error) != NN_OK)
        return nn_error_within(job->error, "%s", request->path);
    NN_TRY(nn_reload(job, &original, &file, &repaired));
    NN_TRY(count_what_is_left(job, repaired, request->options, outcome));

    /* A defect may keep the original from running at all. That is no reason to withhold the cure.
     */
    nn_status status = compare(job, request, repaired, outcome);
    if (status == NN_NO_MEMORY)
        return status;
    if (status != NN_OK) {
        outcome->unmeasured =
            nn_arena_text(job->arena, job->error->message, strlen(job->error->message));
        if (!outcome->unmeasured)
            return nn_out_of_memory(job->error);
    }
    nn_job_output written;
    outcome->path = request->output;
    NN_TRY(nn_job_file(job, request->output, NN_MODEL_MARK, &written));
    fwrite(file.bytes, 1, file.size, written.stream);
    return nn_output_commit(written.output, job->error);
}
