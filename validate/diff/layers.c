#include "validate/diff/layers.h"

static nn_layer_status status_of(const nn_inferred_span *s, const nn_finding *finding)
{
    if (finding->outcome != NN_SOUND)
        return NN_LAYER_UNCHECKED; /* until a fault names the layer */
    return s->span.matched & 1 ? NN_LAYER_EXACT : NN_LAYER_ROUNDING;
}

static void report_dumped_layer(const nn_inferred_span *s, const nn_finding *finding,
                                nn_layer_report *report)
{
    bool is_bounded = s->look.comparison == NN_HAS_BOUNDS && s->evidence.largest.is_known;
    report->is_dumped = true;
    report->isolated = is_bounded ? s->evidence.largest : s->look.from_profile;
    report->isolated.max = s->span.matched & 1 && !s->evidence.overflows ? 0 : report->isolated.max;
    report->accumulator_bits = s->look.accumulator_bits;
    report->is_constant = finding->is_unexercised;
    report->needs = s->fits ? s->needs : 0;
    report->refutes = s->refutes;
}

/* A layer in several spans is as sound as the best of them shows. */
static void report_span(const nn_inference *inference, const nn_inferred_span *s,
                        const nn_finding *finding, nn_layer_report *reports)
{
    nn_layer_status status = status_of(s, finding);
    for (size_t k = 0; k < s->span.count; k++) {
        nn_layer_report *report = &reports[s->span.layers[k]];
        bool is_last = k == s->span.count - 1;
        if (is_last)
            report_dumped_layer(s, finding, report);
        else if (report->is_dumped || nn_is_sound(report->status))
            continue;
        report->status = status;
        report->basis = s->basis;
        report->resolution = finding->resolution;
        report->note = finding->outcome == NN_FAULTY      ? "it lies in a faulty span"
                       : finding->outcome == NN_UNCHECKED ? finding->reason
                       : is_last                          ? s->note
                                                          : NULL;
        if (inference->is_not_computed[s->span.layers[k]] && finding->outcome != NN_UNCHECKED) {
            report->status = NN_LAYER_NOT_COMPUTED;
            report->note = "the device fused it into its readers and left its copy empty, so it is "
                           "judged with them";
        }
    }
}

/* Constant layers and those with no tensor to dump are judged through the layers that use them;
 * those that no output depends on cannot be wrong. */
static void cover_silent_layers(const nn_replay *replay, bool *matters, nn_layer_report *reports)
{
    const nn_graph *graph = replay->graph;
    for (size_t i = 0; i < graph->outputs.count; i++)
        matters[graph->outputs.id[i]] = true;
    for (size_t position = graph->layer_count; position-- > 0;) {
        const nn_layer *layer = &graph->layers[position];
        nn_layer_report *report = &reports[position];
        bool is_needed = layer->out.count == 0, is_silent = !layer->refusal;
        for (size_t i = 0; i < layer->out.count; i++) {
            int id = layer->out.id[i];
            if (id == NN_OMITTED)
                continue;
            is_needed = is_needed || matters[id];
            is_silent = is_silent && (nn_plan_is_constant(replay->plan, id) ||
                                      graph->values[id].tensor.type == NN_RESOURCE);
        }
        for (size_t i = 0; is_needed && i < layer->in.count; i++)
            if (layer->in.id[i] != NN_OMITTED)
                matters[layer->in.id[i]] = true;
        if (report->status == NN_LAYER_UNCHECKED && !report->is_dumped && (is_silent || !is_needed))
            *report = (nn_layer_report){.status = NN_LAYER_EXACT,
                                        .note = is_silent ? NULL : "no output depends on it"};
    }
    for (size_t i = 0; i < graph->outputs.count; i++) {
        int id = graph->outputs.id[i], position = graph->values[id].layer;
        if (position >= 0 && !nn_held(replay, id) && !nn_plan_is_constant(replay->plan, id) &&
            nn_is_sound(reports[position].status)) {
            reports[position].status = NN_LAYER_UNCHECKED;
            reports[position].note = "the dump lacks one of its outputs";
        }
    }
}

static void note_lone_accumulators(const nn_replay *replay, nn_layer_report *reports)
{
    for (size_t id = 0; replay->dump->accumulators && id < replay->graph->value_count; id++) {
        int position = replay->graph->values[id].layer;
        if (replay->dump->accumulators[id].tensor.data && position >= 0 &&
            !reports[position].is_dumped && reports[position].status == NN_LAYER_UNCHECKED)
            reports[position].note = "its accumulators are dumped, but not its output";
    }
}

nn_status nn_report_layers(const nn_inference *inference, const nn_finding *findings,
                           const nn_layer_course *courses, nn_diff_result *result)
{
    const nn_replay *replay = inference->replay;
    const nn_graph *graph = replay->graph;
    bool *matters;
    NN_NEW(replay->arena, replay->error, matters, graph->value_count);
    NN_NEW(replay->arena, replay->error, result->layers, graph->layer_count);
    nn_layer_report *reports = result->layers;
    result->layer_count = graph->layer_count;
    for (size_t position = 0; position < graph->layer_count; position++)
        reports[position] =
            (nn_layer_report){.status = NN_LAYER_UNCHECKED, .note = "the dump stops before it"};
    for (size_t i = 0; i < inference->span_count; i++)
        report_span(inference, &inference->spans[i], &findings[i], reports);
    note_lone_accumulators(replay, reports);
    cover_silent_layers(replay, matters, reports);
    for (size_t position = 0; position < graph->layer_count; position++) {
        nn_layer_report *report = &reports[position];
        report->layer = position;
        report->accumulated = courses[position].accumulated;
        report->idle_low = courses[position].idle_low;
        report->idle_high = courses[position].idle_high;
        report->is_cleared = nn_is_sound(report->status);
        report->can_be_cut =
            !nn_plan_refusal(replay->plan, position) && graph->layers[position].out.count > 0;
        if (inference->is_not_computed[position])
            report->accumulated = (nn_distance){0};
    }
    result->has_gaps =
        result->has_gaps || replay->dump->unmatched.count > 0 || inference->span_count == 0;
    return NN_OK;
}
