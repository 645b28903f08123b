/* Applies the rules. */
#include "interp/default_shapes.h"
#include "validate/check/rule.h"

#include <string.h>

const nn_check_rule *const nn_check_rules[] = {
#define NN_CHECK_RULE(name) &nn_check_##name,
#include "validate/check/rules.inc"
#undef NN_CHECK_RULE
};
const size_t nn_check_rule_count = NN_LENGTH(nn_check_rules);

int nn_find_check_rule(const char *slug)
{
    for (size_t r = 0; r < nn_check_rule_count; r++)
        if (strcmp(nn_check_rules[r]->slug, slug) == 0)
            return (int)r;
    return -1;
}

static nn_status apply_rule(nn_checker *c)
{
    const nn_graph_view *g = c->g;
    memset(g->marked, 0, g->graph->value_count * sizeof *g->marked);
    if (c->rule->graph && nn_rule_applies(c, c->rule, NULL))
        NN_TRY(c->rule->graph(c));
    for (size_t l = 0; c->rule->layer && l < g->graph->layer_count; l++)
        if (nn_rule_applies(c, c->rule, &g->views[l]))
            NN_TRY(c->rule->layer(c, &g->views[l]));
    for (size_t id = 0; c->rule->tensor && id < g->graph->value_count; id++)
        if (g->owner[id] >= 0 && nn_rule_applies(c, c->rule, &g->views[g->owner[id]]))
            NN_TRY(c->rule->tensor(c, &g->views[g->owner[id]], (int)id));
    return NN_OK;
}

/* A plan gives the shapes and folded weights that a file need not state. Rules do without one. */
static nn_status try_planning(nn_checker *c)
{
    nn_plan_options options = c->options.plan;
    options.precision = NN_FORMAT_F32;
    options.layer_precisions = NULL;
    options.isa = NN_ISA_PLAIN;
    options.tolerant = false;
    NN_TRY(nn_assume_batch_of_one(c->model, &options, &c->arena, c->error));
    nn_status status = nn_plan_create(c->model, &options, &c->plan, &c->plan_error);
    c->plan_error.status = status;
    if (status != NN_OK) {
        options.tolerant = true;
        status = nn_plan_create(c->model, &options, &c->plan, c->error);
    }
    if (status != NN_OK)
        c->plan = NULL;
    return status == NN_NO_MEMORY ? status : NN_OK;
}

static nn_status check_graphs(nn_checker *c)
{
    int levels = c->target ? c->target->levels : 0;
    NN_REQUIRE(c, c->options.feature_level == 0 || levels > 0,
               "a feature level needs a target that has levels, such as nnapi");
    NN_REQUIRE(c, c->options.feature_level >= 0 && c->options.feature_level <= levels,
               "the target's feature levels are 1 to %d", levels);
    NN_REQUIRE(c, c->options.plan.graph < c->model->graph_count, "the model has no graph %zu",
               c->options.plan.graph);

    NN_TRY(try_planning(c));
    NN_NEW(&c->arena, c->error, c->graphs, c->model->graph_count);
    for (size_t g = 0; g < c->model->graph_count; g++)
        NN_TRY(nn_view_graph(c, g, &c->graphs[g]));
    for (size_t r = 0; r < nn_check_rule_count; r++) {
        c->rule = nn_check_rules[r];
        for (size_t g = 0; g < c->model->graph_count; g++) {
            c->g = &c->graphs[g];
            NN_TRY(apply_rule(c));
        }
    }
    c->g = &c->graphs[c->options.plan.graph];
    return nn_make_partition(c);
}

nn_status nn_check_start(const nn_model *model, const nn_check_options *options,
                         nn_checker **checker, nn_error *error)
{
    nn_arena arena = {.allocator = options->plan.allocator};
    const nn_target *target = options->target;
    if (target && target->for_onnx && model->source == NN_SOURCE_ONNX)
        target = target->for_onnx;
    nn_checker *c;
    NN_NEW(&arena, error, c, 1);
    *c = (nn_checker){
        .model = model,
        .options = *options,
        .target = target,
        .rules = nn_check_rules,
        .rule_count = nn_check_rule_count,
        .arena = arena,
        .error = error,
        .report = {target, options->feature_level},
        .scratch = {.allocator = options->plan.allocator},
    };
    nn_status status = check_graphs(c);
    if (status != NN_OK)
        nn_check_free(c);
    *checker = status == NN_OK ? c : NULL;
    return status;
}

static nn_status conclude(nn_checker *c)
{
    const nn_graph *graph = c->g->graph;
    for (size_t l = 0; l < graph->layer_count; l++) {
        nn_ids out = graph->layers[l].out;
        for (size_t k = 0; k < out.count && nn_rule_applies(c, c->rule, &c->g->views[l]); k++)
            if (out.id[k] != NN_OMITTED && c->watches[out.id[k]].elements > 0)
                NN_TRY(c->rule->conclude(c, &c->g->views[l], out.id[k]));
    }
    return NN_OK;
}

/* Findings arrive by rule, so it is enough to sort them by severity and keep that order. */
static nn_status sort_findings(nn_checker *c)
{
    nn_finding *sorted;
    size_t count = 0;
    NN_NEW(&c->arena, c->error, sorted, c->report.finding_count);
    for (int severity = NN_SEVERITY_ERROR; severity >= NN_SEVERITY_NOTE; severity--)
        for (size_t f = 0; f < c->report.finding_count; f++)
            if ((int)c->report.findings[f].severity == severity)
                sorted[count++] = c->report.findings[f];
    c->report.findings = sorted;
    return NN_OK;
}

nn_status nn_check_finish(nn_checker *c, const nn_check_report **report, nn_error *error)
{
    c->error = error;
    for (size_t r = 0; c->report.samples > 0 && r < nn_check_rule_count; r++) {
        c->rule = nn_check_rules[r];
        if (c->rule->conclude)
            NN_TRY(conclude(c));
    }
    *report = &c->report;
    return sort_findings(c);
}

void nn_check_free(nn_checker *c)
{
    if (!c)
        return;
    if (c->runner)
        nn_runner_free(c->runner);
    if (c->sample_plan)
        nn_plan_free(c->sample_plan);
    if (c->plan)
        nn_plan_free(c->plan);
    nn_arena_free(&c->scratch);
    nn_arena arena = c->arena; /* it holds the checker too */
    nn_arena_free(&arena);
}
