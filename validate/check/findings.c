/* What rules ask of the checker, and what they tell it. */
#include "validate/check/rule.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *nn_severity_name(nn_severity severity)
{
    static const char *const names[] = {"note", "warning", "error"};
    return names[severity];
}

size_t nn_count_findings(const nn_check_report *report, nn_severity least)
{
    size_t count = 0;
    for (size_t f = 0; f < report->finding_count; f++)
        count += report->findings[f].severity >= least;
    return count;
}

nn_format nn_checked_precision(const nn_checker *c, const nn_layer_view *v)
{
    const nn_plan_options *plan = &c->options.plan;
    if (v && plan->layer_precisions && c->g->index == plan->graph &&
        plan->layer_precisions[v->position])
        return plan->layer_precisions[v->position];
    if (plan->precision)
        return plan->precision;
    if (c->target && c->target->floats)
        return c->target->floats;
    return plan->profile && plan->profile->real.precision ? plan->profile->real.precision
                                                          : NN_FORMAT_F32;
}

bool nn_rule_applies(const nn_checker *c, const nn_check_rule *rule, const nn_layer_view *v)
{
    if (rule->scope == NN_FOR_FLOAT16)
        return nn_checked_precision(c, v) == NN_FORMAT_F16;
    return rule->scope == NN_FOR_ANY_TARGET ||
           (c->target && nn_words_have(c->target->rules, rule->slug));
}

bool nn_rule_is_ignored(const nn_checker *c, const nn_check_rule *rule)
{
    for (size_t r = 0; c->options.ignored && r < c->rule_count; r++)
        if (c->rules[r] == rule)
            return c->options.ignored[r];
    return false;
}

void nn_fall_back(nn_checker *c, const nn_layer_view *v, const char *reason)
{
    if (!c->g->fallbacks[v->position].layer)
        c->g->fallbacks[v->position] = (nn_fallback){v->layer, c->rule, reason};
}

/* An ignored rule still runs, because the target goes on refusing what it refuses. */
nn_status nn_add_finding(nn_checker *c, nn_severity severity, nn_placement placement,
                         const nn_layer_view *v, int id, const char *format, ...)
{
    char text[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    nn_finding finding = {
        .rule = c->rule,
        .severity = severity,
        .graph = c->g->index,
        .layer = v ? v->layer : NULL,
        .value = id == NN_OMITTED ? NULL : &c->g->graph->values[id],
        .message = nn_arena_text(&c->arena, text, strlen(text)),
    };
    if (!finding.message)
        return nn_out_of_memory(c->error);
    if (v && placement == NN_FALLS_BACK)
        nn_fall_back(c, v, finding.message);
    if (nn_rule_is_ignored(c, c->rule))
        return NN_OK;

    size_t repairs = c->report.repair_count;
    if (v && c->rule->repair)
        NN_TRY(c->rule->repair(c, v));
    finding.repairable = c->report.repair_count > repairs;
    NN_APPEND(&c->arena, c->error, c->report.findings, c->report.finding_count, finding);
    return NN_OK;
}

nn_status nn_add_repair(nn_checker *c, const nn_layer_view *v, nn_repair_kind kind, int id,
                        nn_tensor tensor)
{
    /* In ONNX, only a bias of the main graph can be replaced. */
    if (c->model->source == NN_SOURCE_ONNX && (strcmp(c->rule->slug, "bias-scale") != 0 ||
                                               c->g->index > 0 || !nn_ids_have(v->layer->in, id)))
        return NN_OK;
    nn_repair repair = {kind, c->g->index, v->position, id, tensor};
    NN_APPEND(&c->arena, c->error, c->report.repairs, c->report.repair_count, repair);
    return NN_OK;
}
