#include "validate/diff/evidence/whole_run.h"

#include "validate/diff/evidence/estimate.h"

typedef struct {
    nn_replay *replay;
    bool *is_known; /* by value: the runner has it, for this run */
    bool has_taken_outputs;
} whole_run;

static nn_status give_value(whole_run *r, int id, const nn_tensor *tensor)
{
    if (!tensor || nn_plan_is_constant(r->replay->plan, id))
        return NN_OK;
    nn_status status = nn_runner_set(r->replay->reference, id, tensor, r->replay->error);
    r->is_known[id] = status == NN_OK;
    return nn_is_fatal(status) ? status : NN_OK;
}

static nn_status start_whole_run(nn_replay *replay, nn_arena *arena, whole_run *r)
{
    const nn_graph *graph = replay->graph;
    *r = (whole_run){replay};
    NN_NEW(arena, replay->error, r->is_known, graph->value_count);
    nn_runner_reset(replay->reference);
    for (int id = 0; (size_t)id < graph->value_count; id++) {
        const nn_value *value = &graph->values[id];
        r->is_known[id] = value->role != NN_ACTIVATION || nn_plan_is_constant(replay->plan, id);
        if (value->layer < 0 && value->role != NN_CONSTANT)
            NN_TRY(give_value(r, id, nn_held(replay, id)));
    }
    return NN_OK;
}

static nn_status take_dumped_outputs(whole_run *r, const nn_layer *layer)
{
    for (size_t i = 0; i < layer->out.count; i++)
        NN_TRY(give_value(r, layer->out.id[i], nn_held(r->replay, layer->out.id[i])));
    return NN_OK;
}

/* A layer that cannot be run takes its outputs from the dump. */
static nn_status advance(whole_run *r, size_t position, bool *has_run)
{
    const nn_layer *layer = &r->replay->graph->layers[position];
    *has_run = true;
    for (size_t i = 0; i < layer->in.count; i++)
        *has_run = *has_run && (layer->in.id[i] == NN_OMITTED || r->is_known[layer->in.id[i]]);
    if (*has_run) {
        nn_status status =
            nn_runner_run_layers(r->replay->reference, position, position + 1, r->replay->error);
        if (nn_is_fatal(status))
            return status;
        *has_run = status == NN_OK;
    }
    for (size_t i = 0; *has_run && i < layer->out.count; i++)
        if (layer->out.id[i] != NN_OMITTED)
            r->is_known[layer->out.id[i]] = true;
    r->has_taken_outputs = r->has_taken_outputs || !*has_run;
    return *has_run ? NN_OK : take_dumped_outputs(r, layer);
}

static void note_reached_bounds(const nn_tensor *t, nn_activation activation,
                                nn_layer_course *report)
{
    nn_bounds bounds = nn_stored_bounds(t, activation);
    double slack = nn_is_integer(t) ? 0.5 : 0;
    for (size_t i = 0, count = nn_count(t); i < count && (report->idle_low || report->idle_high);
         i++) {
        double value = nn_stored_at(t, i);
        report->idle_low = report->idle_low && !(value <= bounds.low + slack);
        report->idle_high = report->idle_high && !(value >= bounds.high - slack);
    }
}

static nn_status accumulate_layer(whole_run *r, size_t position, nn_layer_course *report)
{
    const nn_graph *graph = r->replay->graph;
    const nn_layer *layer = &graph->layers[position];
    const nn_node *node = nn_main_node(graph, layer);
    bool has_run;
    NN_TRY(advance(r, position, &has_run));
    for (size_t i = 0; i < layer->out.count; i++) {
        int id = layer->out.id[i];
        const nn_tensor *actual = nn_held(r->replay, id);
        const nn_tensor *own =
            has_run && id >= 0 ? nn_runner_tensor(r->replay->reference, id) : NULL;
        if (own && actual)
            nn_raise_distance(&report->accumulated, nn_distance_between(own, actual));
        if (node && i == 0 && (own || actual))
            note_reached_bounds(actual ? actual : own, node->params.activation, report);
    }
    return NN_OK;
}

/* Bounds start as idle, unless the type's own range makes them redundant. */
static nn_layer_course start_course(const nn_graph *graph, const nn_layer *layer)
{
    const nn_node *node = nn_main_node(graph, layer);
    if (!node || layer->out.count == 0 || layer->out.id[0] == NN_OMITTED ||
        node->op->family == NN_FAMILY_RECURRENT)
        return (nn_layer_course){0};
    const nn_tensor *output = &graph->values[layer->out.id[0]].tensor;
    nn_bounds clamped = nn_stored_bounds(output, node->params.activation);
    nn_bounds unclamped = nn_stored_bounds(output, NN_ACTIVATION_NONE);
    return (nn_layer_course){.idle_low = clamped.low > unclamped.low + 0.5,
                             .idle_high = clamped.high < unclamped.high - 0.5};
}

/* The value that tells most of an output: before a final softmax, which hides all but the largest
 * errors, and before conversions. It stops at the layer `earliest`. */
static int telling_value(const nn_replay *replay, int id, int earliest)
{
    const nn_graph *graph = replay->graph;
    while (graph->values[id].layer > earliest) {
        const nn_layer *layer = &graph->layers[graph->values[id].layer];
        const nn_node *node = nn_main_node(graph, layer);
        if (!node || layer->in.count == 0 || layer->in.id[0] == NN_OMITTED)
            break;
        nn_family family = node->op->family;
        const nn_value *input = &graph->values[layer->in.id[0]];
        bool only_restates = family == NN_FAMILY_SOFTMAX || family == NN_FAMILY_QUANTIZE ||
                             family == NN_FAMILY_REQUANTIZE || family == NN_FAMILY_DEQUANTIZE ||
                             (node->op->kind == NN_MOVES &&
                              nn_count(&input->tensor) == nn_count(&graph->values[id].tensor));
        if (!only_restates || input->layer < 0 || input->layer < earliest)
            break;
        id = layer->in.id[0];
    }
    return id;
}

static double noise_of_dump(const whole_run *r)
{
    const nn_graph *graph = r->replay->graph;
    double noise = NAN;
    for (size_t k = 0; k < graph->outputs.count; k++) {
        int id = telling_value(r->replay, graph->outputs.id[k], -1);
        id = nn_held(r->replay, id) ? id : graph->outputs.id[k];
        const nn_tensor *actual = nn_held(r->replay, id);
        if (actual && r->is_known[id] && (nn_is_float(actual) || nn_is_quantized(actual)))
            noise = fmax(noise, nn_noise_ratio(nn_runner_tensor(r->replay->reference, id), actual));
    }
    return noise;
}

nn_status nn_accumulate(nn_replay *replay, nn_layer_course *courses, double *noise)
{
    size_t end = replay->graph->layer_count;
    while (end > 0 && !nn_is_dumped(replay, end - 1))
        end--;
    nn_arena arena = {0};
    whole_run r;
    nn_status status = start_whole_run(replay, &arena, &r);
    for (size_t position = 0; position < end && status == NN_OK; position++) {
        courses[position] = start_course(replay->graph, &replay->graph->layers[position]);
        status = accumulate_layer(&r, position, &courses[position]);
    }
    *noise = status == NN_OK ? noise_of_dump(&r) : NAN;
    int logits = replay->caches.count > 0 ? replay->caches.logits : NN_OMITTED;
    /* After a layer that could not be run, the rest only repeats the dump. */
    if (status == NN_OK && nn_held(replay, logits) && r.is_known[logits] && !r.has_taken_outputs)
        replay->dump->step.choice = nn_compare_choices(replay->graph, &replay->caches, replay->dump,
                                                       nn_runner_tensor(replay->reference, logits),
                                                       nn_held(replay, logits));
    nn_arena_free(&arena);
    return status;
}

static bool has_all_outputs(const whole_run *r, const nn_layer *layer)
{
    for (size_t i = 0; i < layer->out.count; i++)
        if (!nn_held(r->replay, layer->out.id[i]))
            return false;
    return layer->out.count > 0;
}

/* A value of the run, computed again without its last rounding where that can be done. */
static nn_status take_unrounded(const whole_run *r, int id, size_t last, nn_arena *arena,
                                nn_tensor *unrounded)
{
    nn_replay *replay = r->replay;
    int position = replay->graph->values[id].layer;
    NN_TRY(
        nn_tensor_copy(nn_runner_tensor(replay->reference, id), unrounded, arena, replay->error));
    if (position <= (int)last || !nn_is_quantized(unrounded))
        return NN_OK;
    const nn_layer *layer = &replay->graph->layers[position];
    nn_layer_call call = {replay,
                          (size_t)position,
                          layer,
                          nn_main_node(replay->graph, layer),
                          .method = nn_plan_method(replay->plan, (size_t)position),
                          .error = replay->error};
    call.inputs = (const nn_tensor **)nn_arena_alloc(arena, layer->in.count, sizeof(nn_tensor *));
    for (size_t i = 0; call.inputs && i < layer->in.count; i++)
        if (layer->in.id[i] != NN_OMITTED &&
            replay->graph->values[layer->in.id[i]].role == NN_ACTIVATION)
            call.inputs[i] = nn_runner_tensor(replay->reference, layer->in.id[i]);
    nn_estimate *estimates;
    if (!call.inputs || layer->out.count != 1 ||
        nn_estimate_call(&call, NULL, &(nn_accuracy){0}, arena, &estimates) != NN_OK)
        return NN_OK;
    return nn_estimate_unrounded(estimates, arena, replay->error, unrounded);
}

/* By value: whether a run that continues after `last` reads it. */
static nn_status find_read_values(const whole_run *r, size_t last, nn_arena *arena, bool **is_read)
{
    const nn_graph *graph = r->replay->graph;
    NN_NEW(arena, r->replay->error, *is_read, graph->value_count);
    for (size_t position = 0; position < graph->layer_count; position++) {
        const nn_layer *layer = &graph->layers[position];
        bool runs = position > last || !has_all_outputs(r, layer);
        for (size_t i = 0; runs && i < layer->in.count; i++)
            if (layer->in.id[i] != NN_OMITTED)
                (*is_read)[layer->in.id[i]] = true;
    }
    for (size_t i = 0; i < graph->outputs.count; i++)
        (*is_read)[graph->outputs.id[i]] = true;
    return NN_OK;
}

/* The outputs that follow from the dump up to `last`, whose own outputs may be replaced. After
 * them come the values that tell most of each. */
static nn_status continue_from(nn_replay *replay, size_t last, const nn_tensor *replacements,
                               nn_arena *arena, nn_tensor **outputs)
{
    const nn_graph *graph = replay->graph;
    whole_run r;
    bool *is_read;
    NN_TRY(start_whole_run(replay, arena, &r));
    NN_TRY(find_read_values(&r, last, arena, &is_read));
    for (size_t position = 0; position < graph->layer_count; position++) {
        const nn_layer *layer = &graph->layers[position];
        bool has_run, is_wanted = position == last;
        if (position > last || !has_all_outputs(&r, layer))
            NN_TRY(advance(&r, position, &has_run));
        for (size_t i = 0; i < layer->out.count; i++)
            is_wanted = is_wanted || layer->out.id[i] == NN_OMITTED || is_read[layer->out.id[i]];
        if (position <= last && is_wanted)
            NN_TRY(take_dumped_outputs(&r, layer));
        for (size_t i = 0; position == last && replacements && i < layer->out.count; i++)
            NN_TRY(
                give_value(&r, layer->out.id[i], replacements[i].data ? &replacements[i] : NULL));
    }
    NN_NEW(arena, replay->error, *outputs, 2 * graph->outputs.count);
    for (size_t i = 0; i < graph->outputs.count; i++) {
        int id = graph->outputs.id[i], telling = telling_value(replay, id, (int)last);
        if (r.is_known[id])
            NN_TRY(nn_tensor_copy(nn_runner_tensor(replay->reference, id), &(*outputs)[i], arena,
                                  replay->error));
        if (r.is_known[telling])
            NN_TRY(take_unrounded(&r, telling, last, arena, &(*outputs)[graph->outputs.count + i]));
    }
    return NN_OK;
}

static size_t top_class(const nn_tensor *t)
{
    size_t best = 0;
    for (size_t i = 1; i < nn_count(t); i++)
        best = nn_stored_at(t, i) > nn_stored_at(t, best) ? i : best;
    return best;
}

static void compare_outputs(const nn_graph *graph, const nn_tensor *sound, const nn_tensor *faulty,
                            nn_effect *effect)
{
    for (size_t k = 0; k < graph->outputs.count; k++) {
        if (!sound[k].data || !faulty[k].data)
            continue;
        nn_distance before = effect->distance;
        nn_raise_distance(&effect->distance, nn_distance_between(&sound[k], &faulty[k]));
        if (!effect->distance.is_known || (before.is_known && effect->distance.max == before.max))
            continue;
        size_t count = nn_count(&sound[k]);
        *effect = (nn_effect){effect->distance, graph->outputs.id[k], .count = count};
        for (size_t i = 0; i < count; i++)
            effect->changed += nn_stored_at(&sound[k], i) != nn_stored_at(&faulty[k], i);
        if (graph->outputs.count == 1 && count == nn_last_dim(&sound[k]) &&
            sound[k].shape.rank <= 2) {
            effect->sound_class = top_class(&sound[k]);
            effect->faulty_class = top_class(&faulty[k]);
            effect->changes_class = effect->sound_class != effect->faulty_class;
        }
    }
}

nn_status nn_measure_effect(nn_replay *replay, size_t layer, const nn_tensor *sound,
                            nn_effect *effect)
{
    nn_arena arena = {0};
    nn_tensor *with = NULL, *without = NULL;
    nn_status status = continue_from(replay, layer, NULL, &arena, &with);
    if (status == NN_OK)
        status = continue_from(replay, layer, sound, &arena, &without);
    if (status == NN_OK)
        compare_outputs(replay->graph, without, with, effect);
    for (size_t k = 0; status == NN_OK && k < replay->graph->outputs.count; k++)
        if (replay->caches.count > 0 && replay->graph->outputs.id[k] == replay->caches.logits)
            effect->choice = nn_compare_choices(replay->graph, &replay->caches, replay->dump,
                                                &without[k], &with[k]);
    for (size_t count = replay->graph->outputs.count, k = count; status == NN_OK && k < 2 * count;
         k++)
        if (with[k].data && without[k].data)
            effect->noise = fmax(effect->noise, nn_noise_ratio(&without[k], &with[k]));
    nn_arena_free(&arena);
    return status;
}
