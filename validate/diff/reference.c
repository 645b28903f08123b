/* Whole runs of the model: for the accumulated error, and for what a fault does to the outputs. */
#include "validate/diff/judge.h"

typedef struct {
    nn_judge *judge;
    const nn_dump *dump;
    bool *is_known; /* by value: the runner has it, for this run */
} whole_run;

static nn_status give_value(whole_run *r, int id, const nn_tensor *tensor)
{
    if (!tensor || nn_plan_is_constant(r->judge->plan, id))
        return NN_OK;
    nn_status status = nn_runner_set(r->judge->reference, id, tensor, r->judge->error);
    r->is_known[id] = status == NN_OK;
    return nn_is_fatal(status) ? status : NN_OK;
}

static nn_status start_whole_run(nn_judge *judge, const nn_dump *dump, nn_arena *arena,
                                 whole_run *r)
{
    const nn_graph *graph = judge->graph;
    *r = (whole_run){judge, dump};
    NN_NEW(arena, judge->error, r->is_known, graph->value_count);
    nn_runner_reset(judge->reference);
    for (int id = 0; (size_t)id < graph->value_count; id++) {
        const nn_value *value = &graph->values[id];
        r->is_known[id] = value->role != NN_ACTIVATION || nn_plan_is_constant(judge->plan, id);
        if (value->layer < 0 && value->role != NN_CONSTANT)
            NN_TRY(give_value(r, id, nn_held(graph, dump, id)));
    }
    return NN_OK;
}

static nn_status take_dumped_outputs(whole_run *r, const nn_layer *layer)
{
    for (size_t i = 0; i < layer->out.count; i++)
        NN_TRY(
            give_value(r, layer->out.id[i], nn_held(r->judge->graph, r->dump, layer->out.id[i])));
    return NN_OK;
}

/* A layer that cannot be run takes its outputs from the dump. */
static nn_status advance(whole_run *r, size_t position, bool *has_run)
{
    const nn_layer *layer = &r->judge->graph->layers[position];
    *has_run = true;
    for (size_t i = 0; i < layer->in.count; i++)
        *has_run = *has_run && (layer->in.id[i] == NN_OMITTED || r->is_known[layer->in.id[i]]);
    if (*has_run) {
        nn_status status =
            nn_runner_run_layers(r->judge->reference, position, position + 1, r->judge->error);
        if (nn_is_fatal(status))
            return status;
        *has_run = status == NN_OK;
    }
    for (size_t i = 0; *has_run && i < layer->out.count; i++)
        if (layer->out.id[i] != NN_OMITTED)
            r->is_known[layer->out.id[i]] = true;
    return *has_run ? NN_OK : take_dumped_outputs(r, layer);
}

static void note_reached_bounds(const nn_tensor *t, nn_activation activation,
                                nn_layer_report *report)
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

static nn_status accumulate_layer(whole_run *r, size_t position, nn_layer_report *report)
{
    const nn_graph *graph = r->judge->graph;
    const nn_layer *layer = &graph->layers[position];
    const nn_node *node = nn_main_node(graph, layer);
    bool has_run;
    NN_TRY(advance(r, position, &has_run));
    for (size_t i = 0; i < layer->out.count; i++) {
        int id = layer->out.id[i];
        const nn_tensor *actual = nn_held(graph, r->dump, id);
        const nn_tensor *own =
            has_run && id >= 0 ? nn_runner_tensor(r->judge->reference, id) : NULL;
        if (own && actual)
            nn_raise_distance(&report->accumulated, nn_distance_between(own, actual));
        if (node && i == 0 && (own || actual))
            note_reached_bounds(actual ? actual : own, node->params.activation, report);
    }
    return NN_OK;
}

nn_status nn_accumulate(nn_judge *judge, const nn_dump *dump, nn_layer_report *reports)
{
    size_t end = judge->graph->layer_count;
    while (end > 0 && !nn_is_dumped(judge, dump, end - 1))
        end--;
    nn_arena arena = {0};
    whole_run r;
    nn_status status = start_whole_run(judge, dump, &arena, &r);
    for (size_t position = 0; position < end && status == NN_OK; position++)
        status = accumulate_layer(&r, position, &reports[position]);
    nn_arena_free(&arena);
    return status;
}

static bool has_all_outputs(const whole_run *r, const nn_layer *layer)
{
    for (size_t i = 0; i < layer->out.count; i++)
        if (!nn_held(r->judge->graph, r->dump, layer->out.id[i]))
            return false;
    return layer->out.count > 0;
}

/* The outputs that follow from the dump up to `last`, whose own outputs may be replaced. */
static nn_status continue_from(nn_judge *judge, const nn_dump *dump, size_t last,
                               const nn_tensor *replacements, nn_arena *arena, nn_tensor **outputs)
{
    const nn_graph *graph = judge->graph;
    whole_run r;
    NN_TRY(start_whole_run(judge, dump, arena, &r));
    for (size_t position = 0; position < graph->layer_count; position++) {
        const nn_layer *layer = &graph->layers[position];
        bool has_run;
        if (position > last || !has_all_outputs(&r, layer))
            NN_TRY(advance(&r, position, &has_run));
        if (position <= last)
            NN_TRY(take_dumped_outputs(&r, layer));
        for (size_t i = 0; position == last && replacements && i < layer->out.count; i++)
            NN_TRY(
                give_value(&r, layer->out.id[i], replacements[i].data ? &replacements[i] : NULL));
    }
    NN_NEW(arena, judge->error, *outputs, graph->outputs.count);
    for (size_t i = 0; i < graph->outputs.count; i++)
        if (r.is_known[graph->outputs.id[i]])
            NN_TRY(nn_tensor_copy(nn_runner_tensor(judge->reference, graph->outputs.id[i]),
                                  &(*outputs)[i], arena, judge->error));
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

nn_status nn_measure_effect(nn_judge *judge, const nn_dump *dump, size_t layer,
                            const nn_tensor *sound, nn_effect *effect)
{
    nn_arena arena = {0};
    nn_tensor *with = NULL, *without = NULL;
    nn_status status = continue_from(judge, dump, layer, NULL, &arena, &with);
    if (status == NN_OK)
        status = continue_from(judge, dump, layer, sound, &arena, &without);
    if (status == NN_OK)
        compare_outputs(judge->graph, without, with, effect);
    nn_arena_free(&arena);
    return status;
}
