#include "jobs/hunt/findings.h"

#include "jobs/hunt/shrink.h"
#include "jobs/hunt/trial.h"

#include <string.h>

nn_status nn_take_exposed(nn_hunter *h, nn_trial *exposed)
{
    const nn_diff_result *from = &exposed->result;
    nn_remarks notes = h->result.notes;
    memcpy(h->result.layers, from->layers, from->layer_count * sizeof *from->layers);
    nn_layer_report *layers = h->result.layers;
    nn_dump *dump = h->result.dumps;
    dump->assumptions = from->dumps->assumptions;
    NN_TRY(nn_merge_remarks(&dump->warnings, &from->dumps->warnings, h->job->arena, h->job->error));
    h->result = *from;
    h->result.dumps = dump;
    h->result.layers = layers;
    h->result.notes = notes;
    h->result.faults = NULL;
    h->result.fault_count = 0;
    for (size_t i = 0; i < from->fault_count; i++)
        NN_APPEND(h->job->arena, h->job->error, h->result.faults, h->result.fault_count,
                  from->faults[i]);
    h->exposed = exposed;
    h->device = nn_profile_of_device(from, h->judging.planning.profile);
    for (size_t k = 0; k < exposed->cut.outputs.count; k++) {
        int id = exposed->cut.outputs.id[k], writer = h->graph->values[id].layer;
        if (exposed->seen[id].data && writer >= 0 && layers[writer].status != NN_LAYER_NOT_COMPUTED)
            h->values[id] = exposed->seen[id];
    }
    return nn_merge_remarks(&h->result.notes, &from->notes, h->job->arena, h->job->error);
}

static nn_status take_layer(nn_hunter *h, const nn_layer_report *from)
{
    nn_layer_report *to = &h->result.layers[from->layer];
    *to = *from;
    if (from->note && !(to->note = nn_arena_format(h->job->arena, "%s", from->note)))
        return nn_out_of_memory(h->job->error);
    return NN_OK;
}

nn_status nn_take_cleared(nn_hunter *h, const nn_trial *t)
{
    for (size_t l = 0; l < t->result.layer_count; l++) {
        const nn_layer_report *from = &t->result.layers[l];
        nn_layer_report *to = &h->result.layers[l];
        if (!t->layers[l] || !nn_is_sound(from->status))
            continue;
        /* Other inputs say nothing of what the device did with the user's. */
        if (to->status == NN_LAYER_UNCHECKED && !t->pattern)
            NN_TRY(take_layer(h, from));
        to->idle_low = to->idle_low && from->idle_low;
        to->idle_high = to->idle_high && from->idle_high;
        to->is_constant = to->is_constant && from->is_constant;
        if (from->accumulator_bits > to->accumulator_bits)
            to->accumulator_bits = from->accumulator_bits;
    }
    return nn_merge_remarks(&h->result.dumps->warnings, &t->answer.dump.warnings, h->job->arena,
                            h->job->error);
}

nn_status nn_take_doubts(nn_hunter *h, const nn_trial *t)
{
    for (size_t l = 0; l < t->result.layer_count; l++)
        if (t->layers[l] && t->result.layers[l].status == NN_LAYER_UNCHECKED)
            NN_TRY(take_layer(h, &t->result.layers[l]));
    return NN_OK;
}

static nn_status describe_failure(nn_hunter *h, const nn_trial *t, nn_fault *f)
{
    static const char *const causes[] = {
        [NN_REFUSED] = "refusal", [NN_CRASHED] = "crash", [NN_HUNG] = "hang"};
    *f = (nn_fault){.cause = causes[t->answer.end], .value = t->cut.outputs.id[0]};
    for (size_t l = 0; l < h->graph->layer_count; l++)
        if (t->layers[l])
            NN_APPEND(h->job->arena, h->job->error, f->layers, f->layer_count, l);
    NN_REQUIRE(h->job, f->layers, "no layer depends on the inputs");
    f->layer = f->layers[f->layer_count - 1];
    f->evidence = nn_arena_format(h->job->arena, "op %d does not run%s%s: the runner %s",
                                  h->graph->layers[f->layer].index,
                                  f->layer_count > 1 ? " in a model of " : "",
                                  f->layer_count > 1 ? t->name : "", t->answer.account);
    return f->evidence ? NN_OK : nn_out_of_memory(h->job->error);
}

/* What exposing the layers changes in the device's own outputs. */
static nn_effect effect_of_fusion(const nn_hunter *h)
{
    nn_effect effect = {0};
    for (size_t k = 0; h->exposed && h->plain->seen && k < h->graph->outputs.count; k++) {
        int id = h->graph->outputs.id[k];
        const nn_tensor *sound = &h->exposed->seen[id], *faulty = &h->plain->seen[id];
        if (!sound->data || !faulty->data || nn_count(sound) != nn_count(faulty))
            continue;
        nn_distance distance = nn_distance_between(sound, faulty);
        if (effect.distance.is_known && distance.max <= effect.distance.max)
            continue;
        effect = (nn_effect){distance, id, .count = nn_count(sound)};
        for (size_t i = 0; i < effect.count; i++)
            effect.changed += nn_stored_at(sound, i) != nn_stored_at(faulty, i);
    }
    return effect;
}

static nn_status note_other_places(nn_hunter *h, const nn_trial *first, const nn_fault *shown)
{
    bool *others;
    NN_NEW(h->job->arena, h->job->error, others, h->graph->layer_count);
    for (size_t i = 0; first->result.faults && i < first->result.fault_count; i++)
        others[first->result.faults[i].layer] = &first->result.faults[i] != first->fault;
    others[shown->layer] = false;
    if (nn_count_layers(h, others) == 0)
        return NN_OK;
    const char *names = nn_name_layers(h, others, h->job->arena);
    return names ? NN_FINDING(h, "the run that showed it also had faults at %s", names)
                 : nn_out_of_memory(h->job->error);
}

static bool has_cause(const nn_fault *f)
{
    return f && strcmp(f->cause, "unknown") != 0;
}

static nn_status explain_by_last_layer(nn_hunter *h, const nn_trial *t, nn_fault *f)
{
    nn_trial *filled;
    NN_TRY(nn_fill_in_hidden(h, t, &filled));
    if (!has_cause(filled->fault) || filled->fault->value != f->value)
        return NN_OK;
    nn_fault span = *f;
    *f = *filled->fault;
    f->layers = span.layers;
    f->layer_count = span.layer_count;
    return NN_OK;
}

static nn_status add_fault(nn_hunter *h, const nn_trial *first, const nn_trial *t)
{
    const nn_fault *larger = first->fault;
    /* The cut hides no other layer's noise, so it has the better say. */
    bool takes_larger =
        !t->fault || (!has_cause(t->fault) && has_cause(larger) && t->layers[larger->layer]);
    nn_fault f;
    if (t->outcome == NN_TRIAL_BROKEN)
        NN_TRY(describe_failure(h, t, &f));
    else
        f = takes_larger ? *larger : *t->fault;
    if (t->outcome == NN_TRIAL_WRONG && !has_cause(&f) && f.layer_count > 1 && h->exposed &&
        !t->pattern)
        NN_TRY(explain_by_last_layer(h, t, &f));
    if (t->pattern)
        f.evidence =
            nn_arena_format(h->job->arena, "%s, on inputs made for %s", f.evidence, t->pattern);
    else if (t->outcome == NN_TRIAL_WRONG)
        f.effect = effect_of_fusion(h);
    if (!f.evidence)
        return nn_out_of_memory(h->job->error);
    NN_APPEND(h->job->arena, h->job->error, h->result.faults, h->result.fault_count, f);
    for (size_t l = 0; l < t->result.layer_count; l++)
        if (t->layers[l] && !nn_is_sound(t->result.layers[l].status) && l == f.layer)
            NN_TRY(take_layer(h, &t->result.layers[l]));
    h->result.arithmetic = NULL;
    if (h->exposed && t->outcome == NN_TRIAL_WRONG && !t->pattern)
        NN_TRY(NN_FINDING(h,
                          "with every layer exposed the device shows no fault, so it is wrong "
                          "only %s",
                          nn_count_layers(h, t->layers) > 1 ? "where it may fuse these layers"
                                                            : "in some models"));
    return note_other_places(h, first, &f);
}

/* The exposed model's own report stands, as it has every fault and their effects. */
static nn_status confirm_fault(nn_hunter *h, const nn_trial *t)
{
    nn_fault *f = &h->result.faults[h->exposed->fault - h->exposed->result.faults];
    if (!has_cause(f) && has_cause(t->fault)) {
        nn_effect effect = f->effect;
        *f = *t->fault;
        f->effect = effect;
    }
    if (nn_count_layers(h, t->layers) == 1 || f->layer_count > 1)
        return NN_OK;
    return NN_FINDING(h,
                      "op %d is not wrong on its own, so the ticket has the layers that it "
                      "takes, each with its output exposed",
                      h->graph->layers[f->layer].index);
}

nn_status nn_pursue(nn_hunter *h, nn_trial *trial)
{
    nn_trial *smallest;
    NN_TRY(nn_shrink(h, trial, &smallest));
    if (smallest->outcome < NN_TRIAL_WRONG)
        return NN_OK;
    h->smallest = smallest;
    return trial == h->exposed ? confirm_fault(h, smallest) : add_fault(h, trial, smallest);
}
