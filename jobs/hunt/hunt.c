/* The course of a hunt: search, make sure of the run that decides, and write the folder. */
#include "jobs/hunt.h"

#include "jobs/hunt/findings.h"
#include "jobs/hunt/search.h"
#include "jobs/hunt/ticket.h"
#include "jobs/hunt/translation.h"
#include "jobs/hunt/trial.h"
#include "jobs/piece.h"
#include "report/html_diff.h"

/* A fault that shows in every second run then escapes one cut in sixteen. */
enum { TAKES_IF_VARYING = 4 };

static nn_status start_hunter(nn_job *job, const nn_hunt_request *request, nn_hunter *h)
{
    nn_input_request wanted = request->inputs;
    nn_inputs inputs;
    const nn_plan *plan;
    *h = (nn_hunter){job, request->setup, .graph = &request->setup.model->graphs[0], .takes = 1};
    wanted.is_random = wanted.is_random || (request->generates && wanted.file_count == 0);
    NN_TRY(nn_require_cuttable(job, &h->setup));
    NN_TRY(nn_job_inputs(job, &h->setup, &wanted, &inputs));
    NN_TRY(nn_require_inputs(h->graph, &inputs, job->error));
    h->setup.planning.input_shapes = inputs.shapes;
    h->setup.planning.tolerant = true;
    h->judging = (nn_diff_options){h->setup.planning, h->setup.running, .exact = request->exact};
    if (!request->is_profile_given)
        h->judging.planning.profile = NULL;
    NN_TRY(nn_job_plan(job, &h->setup, &plan));
    NN_TRY(nn_job_runner(job, plan, &h->setup.running, &h->runner));
    NN_TRY(nn_trace_values(job, h->runner, inputs.tensors, &h->values, &h->is_cuttable));
    NN_REQUIRE(job, nn_count_layers(h, h->is_cuttable) > 0, "%s: no layer depends on the inputs",
               h->setup.path);
    return NN_OK;
}

/* The device may have been changed since an earlier hunt left its answers. */
static nn_status check_kept_answer(nn_hunter *h, nn_trial *t, bool *is_stale)
{
    nn_device_answer now;
    if (!t || t->trouble || *is_stale)
        return NN_OK;
    NN_TRY(nn_run_afresh(h->runs, &t->job, &t->order, &now));
    *is_stale = !nn_same_answer(&t->order, &t->answer, &now);
    return NN_OK;
}

/* Failures say nothing of the layers if the device has stopped answering. */
static nn_status check_control(nn_hunter *h)
{
    nn_trial *t = h->control ? h->control : h->plain;
    if (h->smallest->outcome != NN_TRIAL_BROKEN || t->answer.end != NN_RAN)
        return NN_OK;
    for (int k = 0; k < h->takes; k++) {
        t->order.take = TAKES_IF_VARYING + k;
        NN_TRY(nn_run_afresh(h->runs, &t->job, &t->order, &t->answer));
        if (t->answer.end == NN_RAN)
            return NN_OK;
    }
    return nn_fail(h->job->error, NN_IO, "the runner %.100s no longer runs %s: it %s",
                   h->runs->command.words[0], t->name, t->answer.account);
}

static nn_status search(nn_hunter *h, bool generates, bool *is_stale, bool *varies)
{
    bool is_same = true;
    NN_TRY(nn_empty_result(h, h->job->arena, &h->result));
    NN_TRY(nn_search_model(h, varies));
    if (*varies)
        return NN_OK;
    if (generates && !h->smallest)
        NN_TRY(nn_search_generated(h));
    /* Where answers vary anyway, a fault that was seen stands. */
    if (h->runs->reused > 0 && (h->takes == 1 || !h->smallest)) {
        NN_TRY(check_kept_answer(h, h->smallest ? h->smallest : h->plain, is_stale));
        NN_TRY(check_kept_answer(h, h->smallest ? NULL : h->exposed, is_stale));
    }
    if (!h->smallest || *is_stale)
        return NN_OK;
    NN_TRY(check_control(h));
    if (h->takes == 1 && h->smallest->answer.end != NN_HUNG)
        NN_TRY(nn_repeat(h, h->smallest, 2, &is_same));
    *varies = !is_same;
    return NN_OK;
}

/* It starts again if it learns that its answers were stale, or that they vary. */
static nn_status search_until_sure(nn_hunter *h, bool generates)
{
    nn_hunter start = *h;
    for (bool is_stale = true, varies = false; is_stale || varies;) {
        *h = start;
        h->values =
            nn_arena_copy(h->job->arena, start.values, h->graph->value_count, sizeof *h->values);
        if (!h->values)
            return nn_out_of_memory(h->job->error);
        is_stale = varies = false;
        NN_TRY(search(h, generates, &is_stale, &varies));
        if (is_stale) {
            nn_note(h->job->listener, "the device no longer gives the answers that were kept, so "
                                      "the hunt starts again");
            nn_forget_runs(h->runs);
        } else if (varies) {
            nn_note(h->job->listener,
                    "two runs of one model differ, so from here each is run up "
                    "to %d times",
                    TAKES_IF_VARYING);
            start.takes = TAKES_IF_VARYING;
        }
    }
    if (h->takes == 1)
        return NN_OK;
    return NN_FINDING(h,
                      "the device is not deterministic: two runs of one model differed. Each "
                      "model was run until it failed, up to %d times, so a rarer fault may "
                      "have escaped, and the ticket may not fail every time",
                      h->takes);
}

static json_t *hunt_json(const nn_hunter *h, const char *model_name)
{
    json_t *ops = json_array();
    for (size_t l = 0; h->smallest && l < h->graph->layer_count; l++)
        if (h->smallest->layers[l])
            nn_json_add(ops, json_integer(h->graph->layers[l].index));
    return json_pack("{s:o,s:o,s:b,s:o,s:o,s:o}", "runs", nn_json_count(h->runs->made), "reused",
                     nn_json_count(h->runs->reused), "deterministic", h->takes == 1, "model",
                     nn_json_text(model_name), "ops", ops, "generated",
                     nn_json_text(h->smallest ? h->smallest->pattern : NULL));
}

static nn_status write_folder(nn_hunter *h, nn_output *folder, nn_hunt_outcome *outcome)
{
    nn_job *job = h->job;
    const char *model_name = NULL;
    FILE *stream;
    if (h->smallest) {
        const char *names = nn_name_layers(h, h->smallest->layers, job->arena);
        NN_TRY(nn_put_ticket(h, folder, &model_name));
        NN_TRY(NN_FINDING(h, "%s, the smallest model that fails, holds %s", model_name,
                          names ? names : "them"));
    }
    NN_TRY(nn_finish_again(job, &h->result));
    outcome->result = h->result;
    outcome->json = nn_diff_json(&h->result);
    NN_TRY(nn_job_keeps_json(job, outcome->json));
    nn_json_set(outcome->json, "hunt", hunt_json(h, model_name));
    NN_TRY(nn_output_add(folder, "report.json", &stream, job->error));
    NN_TRY(nn_json_print(json_incref(outcome->json), stream, job->error));
    NN_TRY(nn_output_add(folder, "report.html", &stream, job->error));
    NN_TRY(nn_print_diff_html(stream, &h->result, h->setup.model, h->setup.path, job->arena,
                              job->error));
    return nn_output_commit(folder, job->error);
}

nn_status nn_hunt_job(nn_job *job, const nn_hunt_request *request, nn_hunt_outcome *outcome)
{
    nn_hunter h;
    nn_output *folder;
    NN_TRY(start_hunter(job, request, &h));
    NN_TRY(nn_job_folder(job, request->folder, "hunt", &folder));
    NN_TRY(nn_open_runs(job, request->runner, request->folder, &h.runs));
    nn_status status = search_until_sure(&h, request->generates);
    if (status != NN_OK) {
        nn_forget_failed_runs(h.runs);
        return status;
    }
    NN_TRY(write_folder(&h, folder, outcome));
    /* Next time, no single run could show that these answers still hold. */
    if (!h.smallest || h.takes > 1)
        nn_forget_runs(h.runs);
    return NN_OK;
}
