#include "report/check.h"

#include "report/json.h"

static json_t *index_json(int index)
{
    return index < 0 ? json_null() : json_integer(index);
}

static void describe_layer(json_t *object, const nn_layer *layer)
{
    nn_json_set(object, "op", index_json(layer ? layer->index : -1));
    nn_json_set(object, "type", nn_json_text(layer ? layer->source_op : NULL));
    nn_json_set(object, "name", nn_json_text(layer ? layer->name : NULL));
}

static json_t *finding_json(const nn_finding *finding)
{
    json_t *object = json_pack("{ss ss}", "rule", finding->rule->slug, "severity",
                               nn_severity_name(finding->severity));
    if (finding->graph > 0)
        nn_json_set(object, "subgraph", nn_json_count(finding->graph));
    describe_layer(object, finding->layer);
    nn_json_set(object, "tensor", index_json(finding->value ? finding->value->index : -1));
    nn_json_set(object, "message", nn_json_text(finding->message));
    nn_json_set(object, "harm", json_string(finding->rule->harm));
    nn_json_set(object, "fix", json_string(finding->rule->fix));
    nn_json_set(object, "repairable", json_boolean(finding->repairable));
    return object;
}

static json_t *partition_json(const nn_partition *p)
{
    json_t *fallbacks = json_array();
    for (size_t k = 0; k < p->fallback_count; k++) {
        json_t *object = json_object();
        describe_layer(object, p->fallbacks[k].layer);
        nn_json_set(object, "rule", json_string(p->fallbacks[k].rule->slug));
        nn_json_set(object, "reason", nn_json_text(p->fallbacks[k].reason));
        nn_json_add(fallbacks, object);
    }
    return json_pack("{so so so so so so}", "npu_layers", nn_json_count(p->npu_layers), "npu_parts",
                     nn_json_count(p->npu_parts), "hand_overs", nn_json_count(p->hand_overs),
                     "multiply_adds", nn_json_number(p->multiply_adds), "npu_multiply_adds",
                     nn_json_number(p->npu_multiply_adds), "cpu", fallbacks);
}

static json_t *movement_json(const nn_movement *m)
{
    return json_pack("{so so so so ss}", "name", nn_json_text(m->output->name), "elements",
                     nn_json_count((size_t)m->elements), "changed",
                     nn_json_count((size_t)m->changed), "max", nn_json_number(m->largest), "unit",
                     nn_is_quantized(&m->output->tensor) ? "steps" : "absolute");
}

static json_t *fix_json(const nn_fix_outcome *fix)
{
    json_t *object = json_pack("{so}", "file", nn_json_text(fix->path));
    if (!fix->path)
        return object;
    json_t *outputs = json_array();
    for (size_t k = 0; !fix->unmeasured && k < fix->output_count; k++)
        nn_json_add(outputs, movement_json(&fix->movements[k]));
    nn_json_set(object, "errors_left", nn_json_count(fix->errors_left));
    nn_json_set(object, "warnings_left", nn_json_count(fix->warnings_left));
    nn_json_set(object, "outputs", outputs);
    if (fix->unmeasured)
        nn_json_set(object, "not_run", nn_json_text(fix->unmeasured));
    return object;
}

static json_t *samples_json(const nn_check_outcome *outcome)
{
    json_t *skipped = json_array();
    for (size_t k = 0; k < outcome->skipped_count; k++)
        nn_json_add(skipped, json_pack("{so so}", "file", nn_json_text(outcome->skipped[k].path),
                                       "reason", nn_json_text(outcome->skipped[k].reason)));
    return json_pack("{so so so*}", "count", nn_json_count(outcome->report->samples), "skipped",
                     skipped, "not_run",
                     outcome->unsampled ? nn_json_text(outcome->unsampled) : NULL);
}

json_t *nn_check_json(const nn_check_outcome *outcome)
{
    const nn_check_report *report = outcome->report;
    json_t *root = nn_json_report(), *findings = json_array();
    for (size_t f = 0; f < report->finding_count; f++)
        nn_json_add(findings, finding_json(&report->findings[f]));
    nn_json_set(root, "findings", findings);
    if (report->target)
        nn_json_set(root, "target",
                    json_pack("{so so so}", "name", nn_json_text(report->target->name),
                              "feature_level",
                              index_json(report->feature_level ? report->feature_level : -1),
                              "evidence", nn_json_text(report->target->evidence)));
    if (report->partition)
        nn_json_set(root, "partition", partition_json(report->partition));
    if (outcome->assignment)
        nn_json_set(root, "assignment", nn_assignment_json(outcome->assignment));
    if (report->samples > 0 || outcome->unsampled)
        nn_json_set(root, "samples", samples_json(outcome));
    if (outcome->fix)
        nn_json_set(root, "fix", fix_json(outcome->fix));
    return root;
}
