/* The course of a probe: experiments, a fit, and a check on layers that the fit has not seen. */
#include "jobs/probe.h"

#include "formats/config/profile_file.h"
#include "jobs/piece.h"
#include "jobs/probe/bench.h"
#include "report/probe.h"
#include "validate/generate/inputs.h"
#include "validate/probe/fit.h"

typedef struct {
    nn_bench bench;
    nn_specimen *specimens;
    size_t specimen_count;
    nn_unit_groups own; /* layers of the user's model */
    nn_observations fitted;
} prober;

static nn_status add_specimen(prober *p, size_t layer)
{
    nn_specimen s;
    if (!nn_specimen_of(nn_runner_plan(p->bench.runner), layer, &s))
        return NN_OK;
    for (nn_specimen *known = p->specimens; known && known < p->specimens + p->specimen_count;
         known++)
        if (known->family == s.family && known->type == s.type) {
            known->is_by_channel |= s.is_by_channel && s.weight_type == known->weight_type;
            known->is_symmetric &= s.is_symmetric;
            return NN_OK;
        }
    NN_APPEND(p->bench.job->arena, p->bench.job->error, p->specimens, p->specimen_count, s);
    return NN_OK;
}

static double work_of(const nn_bench *bench, const nn_layer *layer, const nn_node *node)
{
    const nn_tensor *y = &bench->values[layer->out.id[0]];
    if (!nn_has_weights(node->op->family) || node->in.count < 2 || nn_last_dim(y) == 0)
        return (double)nn_count(y);
    const nn_tensor *w = nn_plan_tensor(nn_runner_plan(bench->runner), node->in.id[1]);
    return (double)nn_count(y) * (double)nn_count(w) / (double)nn_last_dim(y);
}

/* Of each operation and type the few that are quickest to compute. Layers with weights are known
 * from the experiments, so two are enough. */
static bool is_chosen(const nn_bench *bench, const bool *computes, size_t position)
{
    const nn_graph *graph = &bench->like.model->graphs[0];
    const nn_layer *layer = &graph->layers[position];
    const nn_node *node = nn_main_node(graph, layer);
    double work = work_of(bench, layer, node);
    size_t quicker = 0, most = nn_has_weights(node->op->family) ? 2 : 6;
    for (size_t l = 0; l < graph->layer_count && quicker < most; l++) {
        const nn_layer *other = &graph->layers[l];
        if (!computes[l] || nn_main_node(graph, other)->op != node->op ||
            bench->values[other->out.id[0]].type != bench->values[layer->out.id[0]].type)
            continue;
        double other_work = work_of(bench, other, nn_main_node(graph, other));
        quicker += other_work < work || (other_work == work && l < position);
    }
    return quicker < most;
}

static nn_status survey_model(prober *p, const nn_input_request *given)
{
    nn_bench *bench = &p->bench;
    nn_job *job = bench->job;
    const nn_graph *graph = &bench->like.model->graphs[0];
    nn_input_request request = *given;
    nn_inputs inputs;
    const nn_plan *plan;
    bool *computes;
    request.is_random = true;
    NN_TRY(nn_require_cuttable(job, &bench->like));
    NN_TRY(nn_job_inputs(job, &bench->like, &request, &inputs));
    bench->like.planning.input_shapes = inputs.shapes;
    bench->like.planning.tolerant = true;
    NN_TRY(nn_job_plan(job, &bench->like, &plan));
    NN_TRY(nn_job_runner(job, plan, &bench->like.running, &bench->runner));
    NN_TRY(nn_trace_values(job, bench->runner, inputs.tensors, &bench->values, &computes));
    nn_generator g = {bench->runner, bench->values};
    for (size_t l = 0; l < graph->layer_count; l++)
        computes[l] = computes[l] && nn_pattern_applies(&g, l, NN_MANY_SIZES) &&
                      graph->layers[l].out.id[0] != NN_OMITTED &&
                      nn_main_node(graph, &graph->layers[l])->op->kind == NN_COMPUTES;
    for (size_t l = 0; l < graph->layer_count; l++) {
        if (computes[l])
            NN_TRY(add_specimen(p, l));
        if (computes[l] && is_chosen(bench, computes, l))
            NN_TRY(nn_place_unit(job, graph, bench->values, (nn_unit){l, -1}, &p->own));
    }
    NN_REQUIRE(job, p->own.count > 0, "%s: none of its layers rounds, so there is nothing to learn",
               bench->like.path);
    return NN_OK;
}

/* Round 0 has the experiments, and later ones random layers. */
static nn_status run_round(prober *p, uint64_t round, nn_observations *observations)
{
    nn_job *job = p->bench.job;
    nn_experiments list = {.random = round << 32, .arena = job->arena, .error = job->error};
    for (const nn_specimen *s = p->specimens; s && s < p->specimens + p->specimen_count; s++)
        NN_TRY(round > 0                        ? nn_design_random(s, &list)
               : nn_type_in(s->type, NN_FLOATS) ? nn_design_float(s, &list)
                                                : nn_design_integer(s, &list));
    for (size_t k = 0; k < p->specimen_count && round > 0; k++)
        NN_TRY(nn_design_derivations(&p->specimens[k], &p->bench.result->profile, &list));
    NN_TRY(nn_run_experiments(&p->bench, list.items, list.count, observations));
    for (size_t k = 0; k < p->own.count; k++)
        NN_TRY(nn_run_own_layers(&p->bench, &p->own.groups[k], round, observations));
    return NN_OK;
}

/* A profile that fitted a family and fails on fresh layers has more to learn from them. */
static bool was_surprised(const nn_probe_result *result)
{
    for (size_t k = 0; k < result->family_count; k++)
        if (result->families[k].misses > 0 && result->families[k].earlier_misses == 0)
            return true;
    return false;
}

static nn_status learn(prober *p, nn_probe_result *result)
{
    enum { MOST_CHECKS = 5 };
    nn_job *job = p->bench.job;
    NN_TRY(run_round(p, 0, &p->fitted));
    if (p->fitted.count == 0)
        return nn_fail(job->error, NN_IO, "the runner ran nothing: %s",
                       result->notes.count > 0 ? result->notes.items[0] : "no layer has a result");
    for (uint64_t round = 1;; round++) {
        nn_observations fresh = {0};
        NN_TRY(nn_fit_float(p->fitted, &result->profile, job->arena, job->error));
        NN_TRY(nn_fit_integer(p->fitted, &result->profile, job->arena, job->error));
        NN_TRY(run_round(p, round, &fresh));
        NN_TRY(nn_measure_agreement(p->fitted, fresh, result, job->arena, job->error));
        if (round == MOST_CHECKS || !was_surprised(result) || !result->is_deterministic)
            return NN_OK;
        for (size_t k = 0; k < fresh.count; k++)
            NN_TRY(nn_add_observation(&p->fitted, fresh.items[k], job->arena, job->error));
    }
}

static nn_status write_folder(nn_job *job, nn_output *folder, const nn_probe_result *result)
{
    FILE *stream;
    NN_TRY(nn_output_add(folder, "profile.json", &stream, job->error));
    NN_TRY(nn_json_print(nn_profile_json(&result->profile), stream, job->error));
    NN_TRY(nn_output_add(folder, "report.json", &stream, job->error));
    NN_TRY(nn_json_print(nn_probe_json(result), stream, job->error));
    return nn_output_commit(folder, job->error);
}

nn_status nn_probe_job(nn_job *job, const nn_probe_request *request, nn_probe_result *result)
{
    prober p = {{job, request->like, .result = result, .takes_batches = true}};
    nn_output *folder;
    *result = (nn_probe_result){*request->like.planning.profile};
    NN_TRY(survey_model(&p, &request->inputs));
    NN_TRY(nn_job_folder(job, request->folder, "probe", &folder));
    NN_TRY(nn_open_runs(job, request->runner, request->folder, &p.bench.runs));
    nn_status status = learn(&p, result);
    if (status != NN_OK) {
        nn_forget_failed_runs(p.bench.runs);
        return status;
    }
    if (!result->is_deterministic)
        NN_TRY(nn_remark(&result->notes, job->arena, job->error,
                         "the device is not deterministic: two runs of one model differed, so no "
                         "profile can give all its bits"));
    result->profile.name = "probed";
    result->profile.summary = "The arithmetic that nnref probe found";
    result->runs = p.bench.runs->made;
    result->reused = p.bench.runs->reused;
    NN_TRY(write_folder(job, folder, result));
    nn_forget_runs(p.bench.runs);
    return NN_OK;
}
