#include "jobs/hunt/search.h"

#include "jobs/hunt/findings.h"
#include "jobs/hunt/trial.h"

#include <string.h>

/* Of so many layers in a row, one is exposed. Any two then share a model that hides both. */
enum { STAGGER = 3 };

static nn_status new_choice(nn_hunter *h, bool **layers)
{
    NN_NEW(h->job->arena, h->job->error, *layers, h->graph->layer_count);
    return NN_OK;
}

static nn_status try_layers(nn_hunter *h, const bool *layers, nn_trial **trial)
{
    NN_TRY(nn_cut_trial(h, layers, NULL, trial));
    return nn_conduct(h, *trial);
}

/* ---- A model that does not run ---- */

/* One of a kind that was not tried yet, or else any other. */
static int next_control(const nn_hunter *h, const bool *tried)
{
    int other = -1;
    for (size_t l = 0; l < h->graph->layer_count; l++) {
        bool is_new = h->is_cuttable[l] && !tried[l];
        other = is_new ? (int)l : other;
        for (size_t k = 0; k < h->graph->layer_count && is_new; k++)
            is_new = !tried[k] ||
                     strcmp(h->graph->layers[k].source_op, h->graph->layers[l].source_op) != 0;
        if (is_new)
            return (int)l;
    }
    return other;
}

/* A runner that can run nothing would have its first layer blamed. */
static nn_status find_control(nn_hunter *h)
{
    enum { MOST_CONTROLS = 3 };
    bool *tried, *alone;
    if (nn_count_layers(h, h->is_cuttable) == 1)
        return NN_FINDING(h, "the model has no other layer, to show that the runner works at all");
    NN_TRY(new_choice(h, &tried));
    NN_TRY(new_choice(h, &alone));
    for (int k = 0, l; k < MOST_CONTROLS && (l = next_control(h, tried)) >= 0; k++) {
        tried[l] = alone[l] = true;
        NN_TRY(try_layers(h, alone, &h->control));
        alone[l] = false;
        if (!h->control->trouble && h->control->answer.end == NN_RAN)
            return nn_take_cleared(h, h->control);
    }
    return nn_fail(h->job->error, NN_IO,
                   "the runner %.100s runs neither the model nor single layers of it: it %s",
                   h->runs->command.words[0], h->plain->answer.account);
}

static nn_status pursue_failure(nn_hunter *h)
{
    NN_REQUIRE(h->job, h->plain->outcome == NN_TRIAL_BROKEN, "the runner %.100s %s",
               h->runs->command.words[0], h->plain->answer.account);
    NN_TRY(find_control(h));
    return nn_pursue(h, h->plain);
}

/* ---- Faults that exposing hides ---- */

static size_t *find_depths(nn_hunter *h)
{
    const nn_graph *graph = h->graph;
    size_t *depths = nn_arena_alloc(h->job->arena, graph->layer_count, sizeof *depths);
    for (size_t l = 0; depths && l < graph->layer_count; l++)
        for (size_t k = 0; k < graph->layers[l].in.count; k++) {
            int id = graph->layers[l].in.id[k];
            int writer = id == NN_OMITTED ? -1 : graph->values[id].layer;
            if (writer >= 0 && h->is_cuttable[writer] && depths[writer] >= depths[l])
                depths[l] = depths[writer] + 1;
        }
    return depths;
}

static void add_writers(const nn_hunter *h, size_t position, bool *layers)
{
    nn_ids in = h->graph->layers[position].in;
    for (size_t k = 0; k < in.count; k++) {
        int writer = in.id[k] == NN_OMITTED ? -1 : h->graph->values[in.id[k]].layer;
        if (writer >= 0)
            layers[writer] = h->is_cuttable[writer];
    }
}

/* A device may be wrong only because a cut has made a tensor an input. The model up to the same
 * place tells: it is fed as the user's is. */
static nn_status pursue_if_in_the_model(nn_hunter *h, nn_trial *t)
{
    int id = t->fault->value;
    bool *layers;
    nn_trial *start;
    NN_TRY(new_choice(h, &layers));
    layers[h->graph->values[id].layer] = true;
    for (size_t l = h->graph->layer_count; l-- > 0;)
        if (layers[l])
            add_writers(h, l, layers);
    if (nn_count_layers(h, layers) == nn_count_layers(h, t->layers))
        return nn_pursue(h, t);
    NN_TRY(try_layers(h, layers, &start));
    bool is_absent = start->seen && start->outcome != NN_TRIAL_WRONG &&
                     nn_is_far_noisier(nn_noise_in(h, t, id), nn_noise_in(h, start, id));
    nn_drop_trial(start);
    if (!is_absent)
        return nn_pursue(h, t);
    return NN_FINDING(h, "the device is wrong on %s when cut out, and not within the model: %s",
                      t->name, t->fault->evidence);
}

/* The layer, behind those that it reads unless it is to be alone. */
static nn_status try_layer(nn_hunter *h, size_t position, bool is_alone, bool *shows_fusion)
{
    bool *layers;
    nn_trial *t;
    NN_TRY(new_choice(h, &layers));
    layers[position] = true;
    if (!is_alone)
        add_writers(h, position, layers);
    NN_TRY(try_layers(h, layers, &t));
    if (t->outcome == NN_TRIAL_WRONG)
        return pursue_if_in_the_model(h, t);
    *shows_fusion = *shows_fusion || t->result.layer_count > 0;
    NN_TRY(nn_take_cleared(h, t));
    if (h->exposed && t->outcome == NN_TRIAL_DOUBTFUL)
        NN_TRY(nn_take_doubts(h, t));
    nn_drop_trial(t);
    return NN_OK;
}

/* Marks the layers that read hidden tensors on the way to this one's output. */
static void mark_readers(const nn_hunter *h, const nn_trial *t, int position, bool *readers)
{
    const nn_layer *layer = &h->graph->layers[position];
    for (size_t k = 0; k < layer->in.count; k++) {
        int id = layer->in.id[k], writer = id == NN_OMITTED ? -1 : h->graph->values[id].layer;
        if (writer < 0 || !h->is_cuttable[writer] || t->seen[id].data)
            continue;
        readers[position] = true;
        if (!readers[writer])
            mark_readers(h, t, writer, readers);
    }
}

/* Where a trial first leaves the bits of the exposed model, the device has fused something. */
static void mark_first_fusion(const nn_hunter *h, const nn_trial *t, bool *readers)
{
    int first = -1;
    for (size_t k = 0; k < t->cut.outputs.count; k++) {
        int id = t->cut.outputs.id[k], writer = h->graph->values[id].layer;
        if (writer >= 0 && nn_noise_in(h, t, id) > 0 && (first < 0 || writer < first))
            first = writer;
    }
    if (first >= 0)
        mark_readers(h, t, first, readers);
}

/* The whole model with short runs of hidden layers, which diff can judge and the device can fuse.
 * `noise` is by value: how far sound fusion has moved it. */
static nn_status try_staggered(nn_hunter *h, double *noise, bool *readers, bool *has_run)
{
    static const char *const names[STAGGER] = {"every third layer exposed, from the first",
                                               "every third layer exposed, from the second",
                                               "every third layer exposed, from the third"};
    size_t *depths = find_depths(h), all = nn_count_layers(h, h->is_cuttable);
    bool *exposed;
    if (!depths)
        return nn_out_of_memory(h->job->error);
    NN_TRY(new_choice(h, &exposed));
    for (size_t phase = 0; phase < STAGGER && !h->smallest; phase++) {
        for (size_t l = 0; l < h->graph->layer_count; l++)
            exposed[l] = h->is_cuttable[l] && depths[l] % STAGGER == phase;
        if (nn_count_layers(h, exposed) % all == 0)
            continue;
        nn_trial *t;
        NN_TRY(nn_whole_trial(h, names[phase], exposed, &t));
        NN_TRY(nn_conduct(h, t));
        if (t->outcome == NN_TRIAL_WRONG)
            return nn_pursue(h, t);
        bool is_judged = t->outcome == NN_TRIAL_SOUND || t->outcome == NN_TRIAL_DOUBTFUL;
        *has_run = *has_run && is_judged;
        if (t->outcome == NN_TRIAL_DOUBTFUL)
            NN_TRY(nn_take_doubts(h, t));
        if (is_judged)
            mark_first_fusion(h, t, readers);
        for (size_t k = 0; is_judged && k < t->cut.outputs.count; k++)
            noise[t->cut.outputs.id[k]] =
                fmax(noise[t->cut.outputs.id[k]], nn_noise_in(h, t, t->cut.outputs.id[k]));
        nn_drop_trial(t);
    }
    return NN_OK;
}

/* The model without a last softmax or choice, which would hide most errors. */
static nn_status choose_telling_layers(nn_hunter *h, bool **layers)
{
    bool *is_read, hides = false;
    NN_NEW(h->job->arena, h->job->error, is_read, h->graph->value_count);
    NN_TRY(new_choice(h, layers));
    for (size_t l = h->graph->layer_count; l-- > 0;) {
        const nn_layer *layer = &h->graph->layers[l];
        const nn_node *node = nn_main_node(h->graph, layer);
        bool is_last = node && h->is_cuttable[l];
        for (size_t k = 0; k < layer->out.count; k++)
            is_last = is_last && (layer->out.id[k] == NN_OMITTED || !is_read[layer->out.id[k]]);
        nn_family family = node ? node->op->family : NN_FAMILY_OTHER;
        bool is_lossy = is_last && (family == NN_FAMILY_SOFTMAX || node->op->kind == NN_DECIDES);
        hides = hides || is_lossy;
        (*layers)[l] = h->is_cuttable[l] && !is_lossy &&
                       !(is_last && (family == NN_FAMILY_DEQUANTIZE ||
                                     family == NN_FAMILY_QUANTIZE || node->op->kind == NN_MOVES));
        for (size_t k = 0; (*layers)[l] && k < layer->in.count; k++)
            if (layer->in.id[k] != NN_OMITTED)
                is_read[layer->in.id[k]] = true;
    }
    if (!hides || nn_count_layers(h, *layers) == 0)
        *layers = NULL;
    return NN_OK;
}

/* Whether it is further from the exposed model than the fusion that was judged can explain. */
static bool is_unexplained(const nn_hunter *h, const nn_trial *t, const double *noise)
{
    for (size_t k = 0; t->outcome == NN_TRIAL_DOUBTFUL && k < t->cut.outputs.count; k++)
        if (!h->exposed ||
            nn_is_far_noisier(nn_noise_in(h, t, t->cut.outputs.id[k]), noise[t->cut.outputs.id[k]]))
            return true;
    return false;
}

/* The last resort takes a run for each layer, and another for one that is still unchecked. */
static nn_status try_each_layer(nn_hunter *h, bool *shows_fusion)
{
    for (int is_alone = 0; is_alone < 2; is_alone++)
        for (size_t l = 0; l < h->graph->layer_count && !h->smallest; l++)
            if (h->is_cuttable[l] &&
                (!is_alone || h->result.layers[l].status == NN_LAYER_UNCHECKED))
                NN_TRY(try_layer(h, l, is_alone, shows_fusion));
    return NN_OK;
}

static nn_status search_fused(nn_hunter *h)
{
    double *noise;
    bool *telling, *readers, is_covered = h->exposed != NULL, shows_fusion = false;
    NN_NEW(h->job->arena, h->job->error, noise, h->graph->value_count);
    NN_TRY(new_choice(h, &readers));
    if (h->exposed)
        NN_TRY(try_staggered(h, noise, readers, &is_covered));
    /* Two layers hide less than three, so a small fault shows that passed for rounding. */
    for (size_t l = 0; l < h->graph->layer_count && !h->smallest; l++)
        if (readers[l])
            NN_TRY(try_layer(h, l, false, &shows_fusion));
    if (h->smallest)
        return NN_OK;

    nn_trial *suspect = h->plain, *shorter;
    NN_TRY(choose_telling_layers(h, &telling));
    if (telling) {
        NN_TRY(try_layers(h, telling, &shorter));
        if (shorter->outcome == NN_TRIAL_WRONG ||
            (suspect->outcome != NN_TRIAL_WRONG && is_unexplained(h, shorter, noise)))
            suspect = shorter;
    }
    bool is_open = suspect->outcome == NN_TRIAL_WRONG || is_unexplained(h, suspect, noise);
    if (is_open)
        NN_TRY(nn_pursue(h, suspect));
    if (!h->smallest && (is_open || !is_covered))
        NN_TRY(try_each_layer(h, &shows_fusion));
    if (h->smallest || !is_open || shows_fusion)
        return NN_OK;
    h->result.has_gaps = true;
    return NN_FINDING(h, "exposing layers changes the device's output, yet no short cut of the "
                         "model shows a difference, so what it does to the whole is not judged");
}

/* ---- The course ---- */

static nn_status check_repeats(nn_hunter *h, nn_trial *t, bool *varies)
{
    bool is_same = true;
    if (h->takes == 1 && !t->trouble) {
        NN_TRY(nn_run_on_device(h->runs, &t->job, &t->order, &t->answer));
        if (t->answer.end != NN_HUNG)
            NN_TRY(nn_repeat(h, t, 1, &is_same));
    }
    *varies = !is_same;
    return NN_OK;
}

static nn_status try_exposed(nn_hunter *h, bool *varies)
{
    nn_trial *t;
    NN_TRY(nn_whole_trial(h, "the exposed model", h->is_cuttable, &t));
    NN_TRY(check_repeats(h, t, varies));
    if (*varies)
        return NN_OK;
    NN_TRY(nn_conduct(h, t));
    if (t->outcome != NN_TRIAL_UNUSABLE && t->outcome != NN_TRIAL_BROKEN)
        return nn_take_exposed(h, t);
    return NN_FINDING(h, "the exposed model was of no use, so only cuts were judged: %s%s",
                      t->trouble ? "" : "the runner ", t->trouble ? t->trouble : t->answer.account);
}

nn_status nn_search_model(nn_hunter *h, bool *varies)
{
    NN_TRY(nn_whole_trial(h, "the plain model", NULL, &h->plain));
    NN_TRY(check_repeats(h, h->plain, varies));
    if (*varies)
        return NN_OK;
    if (h->plain->answer.end == NN_RAN)
        NN_TRY(try_exposed(h, varies));
    if (*varies)
        return NN_OK;
    if (h->exposed && h->exposed->outcome == NN_TRIAL_WRONG)
        return nn_pursue(h, h->exposed);
    NN_TRY(nn_conduct(h, h->plain));
    NN_REQUIRE(h->job, !h->plain->trouble, "%s: %s", h->setup.path, h->plain->trouble);
    return h->plain->answer.end == NN_RAN ? search_fused(h) : pursue_failure(h);
}
