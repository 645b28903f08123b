#include "jobs/hunt/trial.h"

#include "jobs/hunt/translation.h"
#include "jobs/piece.h"

#include <stdlib.h>
#include <string.h>

size_t nn_count_layers(const nn_hunter *h, const bool *layers)
{
    size_t count = 0;
    for (size_t l = 0; l < h->graph->layer_count; l++)
        count += layers[l] && h->is_cuttable[l];
    return count;
}

typedef struct {
    int index;
    bool is_named;
} numbered_layer;

static int by_index(const void *a, const void *b)
{
    return ((const numbered_layer *)a)->index - ((const numbered_layer *)b)->index;
}

const char *nn_name_layers(const nn_hunter *h, const bool *layers, nn_arena *arena)
{
    enum { MOST_RANGES = 6 };
    numbered_layer *all = nn_arena_alloc(arena, h->graph->layer_count, sizeof *all);
    const char *name = nn_count_layers(h, layers) == 1 ? "op" : "ops";
    size_t count = 0, ranges = 0;
    if (!all)
        return NULL;
    for (size_t l = 0; l < h->graph->layer_count; l++)
        if (h->is_cuttable[l])
            all[count++] = (numbered_layer){h->graph->layers[l].index, layers[l]};
    qsort(all, count, sizeof *all, by_index);
    for (size_t first = 0, last = 0; first < count && name; first = ++last) {
        if (!all[first].is_named)
            continue;
        if (++ranges > MOST_RANGES)
            return nn_arena_format(arena, "%s...", name);
        while (last + 1 < count && all[last + 1].is_named)
            last++;
        name = nn_arena_format(arena, last > first ? "%s%s%d-%d" : "%s%s%d", name,
                               ranges > 1 ? "," : " ", all[first].index, all[last].index);
    }
    return name;
}

double nn_noise_in(const nn_hunter *h, const nn_trial *t, int id)
{
    const nn_tensor *known = &h->values[id];
    if (!t->seen || !t->seen[id].data || !known->data || nn_same_bits(&t->seen[id], known))
        return 0;
    double noise =
        nn_count(&t->seen[id]) == nn_count(known) ? nn_noise_ratio(known, &t->seen[id]) : NAN;
    return isnan(noise) ? INFINITY : noise;
}

void nn_drop_trial(nn_trial *trial)
{
    nn_arena_free(&trial->arena);
}

static void release_trial(void *trial)
{
    nn_drop_trial(trial);
}

static nn_status start_trial(nn_hunter *h, const bool *layers, nn_trial **trial)
{
    nn_trial *t;
    NN_NEW(h->job->arena, h->job->error, t, 1);
    NN_TRY(nn_arena_defer(h->job->arena, release_trial, t, h->job->error));
    t->job = (nn_job){&t->arena, h->job->error};
    t->values = h->values;
    t->layers = nn_arena_copy(&t->arena, layers, h->graph->layer_count, sizeof *layers);
    *trial = t;
    return t->layers ? NN_OK : nn_out_of_memory(h->job->error);
}

/* A model that cannot be cut or judged ends no hunt. */
static nn_status tolerate(nn_trial *t, nn_status status)
{
    if (status == NN_OK || status == NN_NO_MEMORY || status == NN_CANCELLED)
        return status;
    t->outcome = NN_TRIAL_UNUSABLE;
    t->trouble = nn_arena_format(&t->arena, "%s", t->job.error->message);
    return t->trouble ? NN_OK : nn_out_of_memory(t->job.error);
}

static nn_status expose(nn_hunter *h, const bool *exposed, nn_trial *t)
{
    const nn_model *model = h->setup.model;
    nn_device_order *order = &t->order;
    nn_tensor *inputs;
    NN_NEW(&t->arena, t->job.error, inputs, h->graph->inputs.count);
    for (size_t k = 0; k < h->graph->inputs.count; k++)
        inputs[k] = h->values[h->graph->inputs.id[k]];
    *order = (nn_device_order){.model = model, .inputs = inputs, .planning = h->setup.planning};
    if (!exposed) {
        t->cut = (nn_cut){t->layers, h->graph->inputs, h->graph->outputs};
        order->path = h->setup.path;
        order->file = (nn_model_file){(unsigned char *)model->bytes, model->size,
                                      model->source == NN_SOURCE_ONNX ? ".onnx" : ".tflite"};
    } else {
        t->exposes_all = nn_count_layers(h, exposed) == nn_count_layers(h, h->is_cuttable);
        NN_TRY(nn_cut_to_expose(h->graph, exposed, -1, &t->arena, &t->cut, t->job.error));
        NN_TRY(nn_write_cut(&(nn_original){model, h->setup.path}, &t->cut, &t->arena, &order->file,
                            t->job.error));
    }
    order->outputs = t->cut.outputs;
    return NN_OK;
}

nn_status nn_whole_trial(nn_hunter *h, const char *name, const bool *exposed, nn_trial **trial)
{
    NN_TRY(start_trial(h, h->is_cuttable, trial));
    (*trial)->name = name;
    (*trial)->is_whole = true;
    return tolerate(*trial, expose(h, exposed, *trial));
}

static nn_status cut_out(nn_hunter *h, nn_trial *t)
{
    nn_piece piece;
    NN_TRY(nn_make_piece(&t->job, &h->setup,
                         &(nn_piece_request){t->layers, t->values, t->exposes_all}, &piece));
    t->cut = piece.cut;
    t->origins = piece.origins;
    t->order = (nn_device_order){piece.file,          NULL,
                                 piece.setup.model,   piece.setup.model->graphs[0].outputs,
                                 piece.stored_inputs, piece.setup.planning};
    return NN_OK;
}

nn_status nn_cut_trial(nn_hunter *h, const bool *layers, const nn_trial *like, nn_trial **trial)
{
    NN_TRY(start_trial(h, layers, trial));
    nn_trial *t = *trial;
    if (like) {
        t->values = like->values;
        t->pattern = like->pattern;
        t->exposes_all = like->exposes_all;
    }
    t->name = nn_name_layers(h, layers, &t->arena);
    if (t->name && t->pattern)
        t->name = nn_arena_format(&t->arena, "%s on %s", t->name, t->pattern);
    return t->name ? tolerate(t, cut_out(h, t)) : nn_out_of_memory(h->job->error);
}

static nn_status note_outputs(nn_hunter *h, nn_trial *t)
{
    NN_NEW(&t->arena, t->job.error, t->seen, h->graph->value_count);
    for (size_t k = 0; k < t->cut.outputs.count; k++) {
        int own = t->order.outputs.id[k], id = t->cut.outputs.id[k];
        const nn_tensor *output = &t->answer.dump.tensors[own].tensor;
        if (output->data)
            NN_TRY(nn_restate(&t->job, &t->order.model->graphs[0].values[own], output,
                              &h->graph->values[id], &t->seen[id]));
    }
    return NN_OK;
}

static bool repeats_exposed(const nn_hunter *h, const nn_trial *t, int id)
{
    return h->exposed && h->exposed->outcome != NN_TRIAL_WRONG && !t->pattern &&
           h->exposed->seen[id].data && nn_same_bits(&t->seen[id], &h->exposed->seen[id]);
}

static nn_status diff_trial(nn_hunter *h, nn_trial *t, const nn_profile *profile,
                            nn_diff_result *result)
{
    nn_diff_options options = h->judging;
    size_t count = t->order.model->graphs[0].layer_count;
    bool *all; /* with a choice, diff does not take garbage for a dump of another model */
    NN_NEW(&t->arena, t->job.error, all, count);
    memset(all, true, count);
    options.chosen = all;
    options.planning = t->order.planning;
    options.planning.profile = profile;
    t->answer.dump.name = "the device";
    NN_TRY(nn_diff(t->order.model, &t->answer.dump, 1, &options, result, &t->arena, t->job.error));
    return t->is_whole ? NN_OK : nn_translate_result(h, t, result);
}

static bool has_cause(const nn_fault *f)
{
    return strcmp(f->cause, "unknown") != 0;
}

/* A few layers show little of the device, so they are held to what the exposed model showed. But
 * another graph or other values may bring out another sound arithmetic. */
static nn_status diff_as_the_device(nn_hunter *h, nn_trial *t)
{
    const nn_profile *given = h->judging.planning.profile;
    if (!h->exposed || h->judging.exact || (given && given->device.is_pinned))
        return diff_trial(h, t, given, &t->result);
    NN_TRY(diff_trial(h, t, &h->device, &t->result));
    bool is_settled = t->result.verdict == NN_VERDICT_PASS;
    for (size_t i = 0; i < t->result.fault_count; i++)
        is_settled = is_settled || has_cause(&t->result.faults[i]);
    if (is_settled)
        return NN_OK;
    nn_diff_result unpinned;
    NN_TRY(diff_trial(h, t, given, &unpinned));
    if (unpinned.verdict != NN_VERDICT_INCOMPLETE || t->pattern)
        t->result = unpinned;
    return NN_OK;
}

static bool is_plainer(const nn_fault *a, const nn_fault *b, bool are_apart)
{
    if (has_cause(a) != has_cause(b))
        return has_cause(a);
    return are_apart && a->differing > b->differing;
}

/* With all layers exposed that is the worst. Otherwise later ones may only follow from the first,
 * unless each layer has inputs of its own. */
static const nn_fault *fault_to_pursue(const nn_hunter *h, const nn_trial *t)
{
    const nn_fault *chosen = NULL;
    if (t->exposes_all)
        return t->result.worst_fault;
    for (size_t i = 0; i < t->result.fault_count; i++) {
        const nn_fault *f = &t->result.faults[i];
        if (!repeats_exposed(h, t, f->value) && (!chosen || is_plainer(f, chosen, t->pattern)))
            chosen = f;
    }
    return chosen;
}

static bool leaves_doubt(const nn_hunter *h, const nn_trial *t)
{
    for (size_t l = 0; l < h->graph->layer_count; l++)
        if (t->layers[l] && t->result.layers[l].status == NN_LAYER_UNCHECKED &&
            (!h->exposed || h->exposed->result.layers[l].status != NN_LAYER_UNCHECKED))
            return true;
    return false;
}

static nn_status judge(nn_hunter *h, nn_trial *t)
{
    t->fault = NULL;
    t->result = (nn_diff_result){0};
    if (t->answer.end != NN_RAN) {
        t->outcome = t->answer.end == NN_UNREADABLE ? NN_TRIAL_UNUSABLE : NN_TRIAL_BROKEN;
        return NN_OK;
    }
    NN_TRY(note_outputs(h, t));
    bool is_news = false;
    for (size_t k = 0; k < t->cut.outputs.count; k++) {
        int id = t->cut.outputs.id[k];
        is_news = is_news || (t->seen[id].data && !repeats_exposed(h, t, id));
    }
    t->outcome = NN_TRIAL_SOUND;
    if (!is_news && h->exposed)
        return NN_OK;
    NN_TRY(diff_as_the_device(h, t));
    t->fault = fault_to_pursue(h, t);
    t->outcome = t->fault             ? NN_TRIAL_WRONG
                 : leaves_doubt(h, t) ? NN_TRIAL_DOUBTFUL
                                      : NN_TRIAL_SOUND;
    return NN_OK;
}

static void tell_outcome(const nn_hunter *h, const nn_trial *t)
{
    const nn_listener *listener = h->job->listener;
    if (t->trouble)
        nn_note(listener, "%s: not tried: %s", t->name, t->trouble);
    else if (t->answer.account)
        nn_note(listener, "%s: the runner %s", t->name, t->answer.account);
    else if (t->fault)
        nn_note(listener, "%s: wrong at op %d (%s)", t->name,
                h->graph->layers[t->fault->layer].index, t->fault->cause);
    else
        nn_note(listener, "%s: %s", t->name,
                t->result.layer_count == 0     ? "the bits of the exposed model"
                : t->outcome == NN_TRIAL_SOUND ? "no fault"
                                               : "no fault shows, but one could hide");
}

nn_status nn_conduct(nn_hunter *h, nn_trial *t)
{
    for (int take = 0; take < h->takes && !t->trouble && t->outcome < NN_TRIAL_WRONG; take++) {
        nn_device_answer before = t->answer;
        t->order.take = take;
        NN_TRY(nn_run_on_device(h->runs, &t->job, &t->order, &t->answer));
        if (take == 0 || !nn_same_answer(&t->order, &before, &t->answer))
            NN_TRY(tolerate(t, judge(h, t)));
    }
    tell_outcome(h, t);
    return NN_OK;
}

nn_status nn_fill_in_hidden(nn_hunter *h, const nn_trial *t, nn_trial **filled)
{
    nn_trial like = {.values = t->values, .pattern = t->pattern, .exposes_all = true};
    NN_TRY(nn_cut_trial(h, t->layers, &like, filled));
    nn_trial *f = *filled;
    if (f->trouble)
        return NN_OK;
    const nn_graph *own = &f->order.model->graphs[0];
    nn_dump *dump = &f->answer.dump;
    NN_NEW(&f->arena, f->job.error, dump->tensors, own->value_count);
    for (size_t k = 0; k < own->inputs.count; k++)
        dump->tensors[own->inputs.id[k]].tensor = f->order.inputs[k];
    for (size_t k = 0; k < own->outputs.count; k++) {
        int id = f->cut.outputs.id[k], own_id = own->outputs.id[k];
        NN_TRY(nn_restate(&f->job, &h->graph->values[id],
                          t->seen[id].data ? &t->seen[id] : &t->values[id], &own->values[own_id],
                          &dump->tensors[own_id].tensor));
    }
    return tolerate(f, judge(h, f));
}

nn_status nn_repeat(nn_hunter *h, nn_trial *t, int times, bool *is_same)
{
    nn_device_order order = t->order;
    nn_device_answer first, second;
    NN_TRY(nn_run_on_device(h->runs, &t->job, &order, &first));
    for (*is_same = true; times > 0 && *is_same; times--) {
        order.take++;
        NN_TRY(nn_run_on_device(h->runs, &t->job, &order, &second));
        *is_same = nn_same_answer(&order, &first, &second);
    }
    return NN_OK;
}
