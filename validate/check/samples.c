/* Runs the samples, and keeps what several rules need to know of them. Memory does not grow with
 * their number. */
#include "validate/check/rule.h"

const nn_tensor *nn_sampled(const nn_checker *c, int id)
{
    return nn_runner_tensor(c->runner, id);
}

nn_status nn_rerun(nn_checker *c, const nn_layer_view *v, const nn_method *method, int id,
                   const nn_tensor **result)
{
    const nn_layer *layer = v->layer;
    const nn_tensor **in;
    nn_tensor *out;
    NN_NEW(&c->scratch, c->error, in, layer->in.count);
    NN_NEW(&c->scratch, c->error, out, layer->out.count);
    *result = NULL;
    for (size_t k = 0; k < layer->in.count; k++) {
        int input = layer->in.id[k];
        if (input == NN_OMITTED || nn_plan_is_constant(c->sample_plan, input))
            continue;
        if (c->g->graph->values[input].role == NN_STATE)
            return NN_OK; /* the run has overwritten what the layer saw */
        in[k] = nn_sampled(c, input);
    }
    nn_status status = nn_run_layer(c->runner, v->position, in, out, method, &c->scratch, c->error);
    for (size_t k = 0; status == NN_OK && k < layer->out.count; k++)
        if (layer->out.id[k] == id && nn_count(&out[k]) == nn_count(nn_sampled(c, id)))
            *result = &out[k];
    return status == NN_INVALID || status == NN_UNSUPPORTED ? NN_OK : status;
}

const char *nn_check_refusal(const nn_checker *c)
{
    bool is_explained = nn_count_findings(&c->report, NN_SEVERITY_ERROR) > 0 ||
                        nn_count_findings(&c->report, NN_SEVERITY_WARNING) > 0;
    return c->plan_error.status != NN_OK && is_explained ? c->plan_error.message : NULL;
}

static nn_status start_sampling(nn_checker *c)
{
    nn_plan_options options = c->options.plan;
    options.precision = NN_FORMAT_F32;
    options.layer_precisions = NULL;
    options.keeps_all = true;
    NN_NEW(&c->arena, c->error, c->watches, c->g->graph->value_count);
    for (size_t id = 0; id < c->g->graph->value_count; id++)
        c->watches[id] = (nn_watch){.low = INFINITY, .high = -INFINITY};
    if (!c->sample_plan)
        NN_TRY(nn_plan_create(c->model, &options, &c->sample_plan, c->error));
    return nn_runner_create(c->sample_plan, &c->options.run, &c->runner, c->error);
}

/* FNV-1a */
static uint64_t hash_of(const nn_tensor *t)
{
    uint64_t hash = 0xcbf29ce484222325;
    const unsigned char *bytes = t->data;
    for (size_t i = 0, size = nn_bytes(t); i < size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3;
    return hash;
}

/* Returns whether the value holds numbers. */
static bool watch(nn_checker *c, int id)
{
    const nn_tensor *t = nn_sampled(c, id);
    if (!t || !t->data || !nn_type_in(t->type, NN_ANY_TYPE))
        return false;
    nn_watch *w = &c->watches[id];
    size_t count = nn_count(t);
    bool is_float = nn_is_float(t);
    for (size_t i = 0; i < count; i++) {
        double value = is_float ? nn_real_at(t, i).value : (double)nn_int_at(t, i);
        w->low = value < w->low && isfinite(value) ? value : w->low;
        w->high = value > w->high && isfinite(value) ? value : w->high;
    }
    w->elements += (double)count;
    if (!c->sample_is_noise && c->real_samples == 0)
        w->first_hash = hash_of(t);
    else if (!c->sample_is_noise && !w->varies)
        w->varies = hash_of(t) != w->first_hash;
    return count > 0;
}

static nn_status observe(nn_checker *c, const nn_layer_view *v, int id)
{
    nn_status status = NN_OK;
    for (size_t r = 0; status == NN_OK && r < c->rule_count; r++) {
        c->rule = c->rules[r];
        if (c->rule->observe && nn_rule_applies(c, c->rule, v) && !nn_rule_is_ignored(c, c->rule))
            status = c->rule->observe(c, v, id);
    }
    nn_arena_free(&c->scratch);
    return status;
}

nn_status nn_check_sample(nn_checker *c, const nn_tensor *inputs, bool is_noise, nn_error *error)
{
    const nn_graph *graph = c->g->graph;
    c->error = error;
    c->sample_is_noise = is_noise;
    if (!c->runner)
        NN_TRY(start_sampling(c));
    nn_runner_reset(c->runner);
    for (size_t k = 0; k < graph->inputs.count; k++)
        NN_TRY(nn_runner_set(c->runner, graph->inputs.id[k], &inputs[k], error));
    NN_TRY(nn_runner_run(c->runner, error));

    for (size_t k = 0; k < graph->inputs.count; k++)
        watch(c, graph->inputs.id[k]);
    for (size_t l = 0; l < graph->layer_count; l++) {
        nn_ids out = graph->layers[l].out;
        for (size_t k = 0; !c->g->views[l].makes_constants && k < out.count; k++)
            if (out.id[k] != NN_OMITTED && watch(c, out.id[k]))
                NN_TRY(observe(c, &c->g->views[l], out.id[k]));
    }
    c->report.samples++;
    c->real_samples += !is_noise;
    return NN_OK;
}
