/* From trials and faults to a status for each layer, the verdict and the next cut. */
#include "validate/diff/judge.h"

#include <stdlib.h>

static bool is_chosen_layer(const nn_judge *judge, size_t position)
{
    return !judge->options->chosen || judge->options->chosen[position];
}

static bool is_sound_status(nn_layer_status status)
{
    return status <= NN_LAYER_ROUNDING;
}

/* A layer in several spans is as sound as the best of them shows. */
static void apply_trial(const nn_trial *trial, nn_layer_report *reports)
{
    nn_layer_status status = is_sound_status(trial->status) ? trial->status : NN_LAYER_UNCHECKED;
    for (size_t k = 0; k < trial->count; k++) {
        nn_layer_report *report = &reports[trial->layers[k]];
        bool is_last = k == trial->count - 1;
        if (is_last) {
            report->is_dumped = true;
            report->isolated = trial->isolated;
            report->accumulator_bits = trial->accumulator_bits;
        } else if (report->is_dumped || is_sound_status(report->status)) {
            continue;
        }
        report->status = status;
        report->basis = trial->basis;
        report->note = trial->status == NN_LAYER_FAULT           ? "it lies in a faulty span"
                       : is_last || status == NN_LAYER_UNCHECKED ? trial->note
                                                                 : NULL;
    }
}

/* Constant layers and those with no tensor to dump are judged through the layers that use them;
 * those that no output depends on cannot be wrong. */
static void cover_silent_layers(const nn_judge *judge, const nn_dump *dump, bool *matters,
                                nn_layer_report *reports)
{
    const nn_graph *graph = judge->graph;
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
            is_silent = is_silent && (nn_plan_is_constant(judge->plan, id) ||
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
        if (position >= 0 && !nn_held(graph, dump, id) && !nn_plan_is_constant(judge->plan, id) &&
            is_sound_status(reports[position].status)) {
            reports[position].status = NN_LAYER_UNCHECKED;
            reports[position].note = "the dump lacks one of its outputs";
        }
    }
}

static void merge_report(nn_layer_report *all, const nn_layer_report *one)
{
    if (one->status > all->status || (one->status == all->status && !all->note))
        all->note = one->note;
    all->status = one->status > all->status ? one->status : all->status;
    all->basis = one->basis > all->basis ? one->basis : all->basis;
    all->is_dumped = all->is_dumped || one->is_dumped;
    if (one->accumulator_bits > all->accumulator_bits)
        all->accumulator_bits = one->accumulator_bits;
    nn_raise_distance(&all->isolated, one->isolated);
}

static nn_status merge_dump(nn_judge *judge, const nn_dump *dump, nn_layer_report *reports,
                            bool *is_cleared, nn_arena *arena)
{
    const nn_graph *graph = judge->graph;
    nn_layer_report *own;
    bool *matters;
    NN_NEW(arena, judge->error, own, graph->layer_count);
    NN_NEW(arena, judge->error, matters, graph->value_count);
    for (size_t position = 0; position < graph->layer_count; position++)
        own[position] =
            (nn_layer_report){.status = NN_LAYER_UNCHECKED, .note = "the dump stops before it"};
    for (size_t t = 0; t < judge->trial_count; t++)
        if (judge->trials[t].dump == dump)
            apply_trial(&judge->trials[t], own);
    for (size_t id = 0; dump->accumulators && id < graph->value_count; id++) {
        int position = graph->values[id].layer;
        if (dump->accumulators[id].tensor.data && position >= 0 && !own[position].is_dumped &&
            own[position].status == NN_LAYER_UNCHECKED)
            own[position].note = "its accumulators are dumped, but not its output";
    }
    cover_silent_layers(judge, dump, matters, own);
    for (size_t position = 0; position < graph->layer_count; position++) {
        merge_report(&reports[position], &own[position]);
        is_cleared[position] = is_cleared[position] || is_sound_status(own[position].status);
    }
    return NN_OK;
}

static int by_layer_then_dump(const void *a, const void *b)
{
    const nn_fault *x = a, *y = b;
    size_t x_keys[] = {x->layer, x->dump, !x->in_accumulators, x->layers[x->layer_count - 1],
                       (size_t)x->value};
    size_t y_keys[] = {y->layer, y->dump, !y->in_accumulators, y->layers[y->layer_count - 1],
                       (size_t)y->value};
    for (size_t k = 0; k < NN_LENGTH(x_keys); k++)
        if (x_keys[k] != y_keys[k])
            return x_keys[k] < y_keys[k] ? -1 : 1;
    return 0;
}

/* A hidden layer that feeds two dumped tensors shows its fault in both. */
static void sort_faults(nn_diff_result *result)
{
    if (result->fault_count == 0)
        return;
    qsort(result->faults, result->fault_count, sizeof *result->faults, by_layer_then_dump);
    size_t kept = 1;
    for (size_t i = 1; i < result->fault_count; i++) {
        const nn_fault *before = &result->faults[kept - 1], *f = &result->faults[i];
        if (f->layer != before->layer || f->dump != before->dump || f->cause != before->cause ||
            f->layer_count == 1)
            result->faults[kept++] = *f;
    }
    result->fault_count = kept;
}

/* Halves the layers still in doubt: the first fault's, or else all that are unchecked. */
static int choose_next_cut(const nn_judge *judge, const nn_layer_report *reports,
                           const bool *is_cleared, size_t *doubtful)
{
    const nn_fault *fault = judge->result->fault_count > 0 ? judge->result->faults : NULL;
    size_t count = 0;
    for (size_t k = 0; k < (fault ? fault->layer_count : judge->graph->layer_count); k++) {
        size_t position = fault ? fault->layers[k] : k;
        if (!is_cleared[position] && !reports[position].is_dumped &&
            is_chosen_layer(judge, position) && !nn_plan_refusal(judge->plan, position) &&
            judge->graph->layers[position].out.count > 0)
            doubtful[count++] = position;
    }
    return count > 0 ? (int)doubtful[(count - 1) / 2] : -1;
}

static nn_status summarize_in(nn_judge *judge, nn_layer_report *reports, nn_arena *arena)
{
    nn_diff_result *result = judge->result;
    bool *is_cleared, has_gaps = judge->has_gaps;
    size_t *doubtful;
    NN_NEW(arena, judge->error, is_cleared, judge->graph->layer_count);
    NN_NEW(arena, judge->error, doubtful, judge->graph->layer_count);
    for (size_t d = 0; d < result->dump_count; d++) {
        nn_arena scratch = {0};
        nn_status status = merge_dump(judge, &result->dumps[d], reports, is_cleared, &scratch);
        nn_arena_free(&scratch);
        NN_TRY(status);
        has_gaps = has_gaps || result->dumps[d].unmatched.count > 0;
    }
    sort_faults(result);
    for (size_t i = 0; i < result->fault_count; i++) {
        nn_layer_report *report = &reports[result->faults[i].layer];
        report->status = NN_LAYER_FAULT;
        report->note = NULL;
    }
    result->next_cut = choose_next_cut(judge, reports, is_cleared, doubtful);

    result->layers = reports;
    for (size_t position = 0; position < judge->graph->layer_count; position++) {
        nn_layer_report report = reports[position];
        if (!is_chosen_layer(judge, position) && report.status != NN_LAYER_FAULT)
            continue;
        report.layer = position;
        if (!is_sound_status(report.status)) {
            report.basis = NN_BY_NOTHING;
            report.idle_low = report.idle_high = false;
        }
        result->layers[result->layer_count++] = report;
        result->checked_count += report.status != NN_LAYER_UNCHECKED;
    }
    has_gaps = has_gaps || result->checked_count < result->layer_count || judge->trial_count == 0;
    result->verdict = result->fault_count > 0 ? NN_VERDICT_FAIL
                      : has_gaps              ? NN_VERDICT_INCOMPLETE
                                              : NN_VERDICT_PASS;
    return NN_OK;
}

nn_status nn_summarize(nn_judge *judge, nn_layer_report *reports)
{
    nn_arena arena = {0};
    nn_status status = summarize_in(judge, reports, &arena);
    nn_arena_free(&arena);
    return status;
}
