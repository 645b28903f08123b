/* Which float layers compute each pair's output, and from what. */
#include "validate/compare/pairs.h"
#include "validate/diff/evidence/caches.h"

typedef struct {
    nn_plan_pair plans;
    const nn_graph *floating, *quantized;
    const int *float_of;
    int *first_quantized;      /* by float value: the earliest quantized value that stands for it */
    const nn_pair **needed_by; /* by float value */
    int first_step;            /* the earliest float layer that the pair needs so far */
    nn_arena *arena;
    nn_error *error;
} tracer;

/* What stands for float value `id` as the pair's layer sees it, or -1. */
static int feed_for(const tracer *t, const nn_pair *pair, int id)
{
    nn_ids in = t->quantized->layers[pair->layer].in;
    for (size_t k = 0; k < in.count; k++)
        if (in.id[k] != NN_OMITTED && t->float_of[in.id[k]] == id)
            return in.id[k];
    return t->first_quantized[id] == pair->output.quantized ? -1 : t->first_quantized[id];
}

static nn_status need(tracer *t, nn_pair *pair, int id)
{
    int feed = feed_for(t, pair, id);
    if (feed >= 0)
        NN_APPEND(t->arena, t->error, pair->feeds, pair->feed_count, ((nn_value_pair){id, feed}));
    else
        t->needed_by[id] = pair;
    int writer = t->floating->values[id].layer;
    if (feed < 0 && writer >= 0 && writer < t->first_step)
        t->first_step = writer;
    return NN_OK;
}

/* Goes back from the float output until every path has met a value that has a partner. */
static nn_status trace_pair(tracer *t, nn_pair *pair)
{
    int last = t->floating->values[pair->output.floating].layer;
    t->first_step = last + 1;
    NN_TRY(need(t, pair, pair->output.floating));
    for (int i = last; i >= t->first_step; i--) {
        const nn_layer *layer = &t->floating->layers[i];
        bool is_step = false;
        for (size_t k = 0; k < layer->out.count; k++)
            is_step |= layer->out.id[k] != NN_OMITTED && t->needed_by[layer->out.id[k]] == pair;
        if (!is_step)
            continue;
        NN_APPEND(t->arena, t->error, pair->steps, pair->step_count, (size_t)i);
        for (size_t k = 0; k < layer->in.count; k++)
            if (nn_varies(t->plans.floating, layer->in.id[k]))
                NN_TRY(need(t, pair, layer->in.id[k]));
    }
    for (size_t i = 0, k = pair->step_count; i + 1 < k; i++) {
        size_t step = pair->steps[--k];
        pair->steps[k] = pair->steps[i];
        pair->steps[i] = step;
    }
    return NN_OK;
}

/* A class or an index has no noise to measure, so the values that it was chosen from serve. */
static int probe_for(const tracer *t, int id)
{
    while (id >= 0 && !nn_is_float(&t->floating->values[id].tensor)) {
        int writer = t->floating->values[id].layer;
        nn_ids in = writer >= 0 ? t->floating->layers[writer].in : (nn_ids){0};
        id = -1;
        for (size_t k = in.count; k-- > 0;)
            id = nn_varies(t->plans.floating, in.id[k]) ? in.id[k] : id;
    }
    return id;
}

/* Those matter only through the logits. */
static bool is_decoders_cache(const nn_caches *caches, int output)
{
    for (size_t k = 0; k < caches->count && caches->logits >= 0; k++)
        if (caches->items[k].output == output)
            return true;
    return false;
}

nn_status nn_trace_pairs(nn_plan_pair plans, const int *float_of, nn_pairing *pairing,
                         nn_arena *arena, nn_error *error)
{
    tracer t = {plans,
                nn_plan_graph(plans.floating),
                nn_plan_graph(plans.quantized),
                float_of,
                .arena = arena,
                .error = error};
    NN_NEW(arena, error, t.first_quantized, t.floating->value_count);
    NN_NEW(arena, error, t.needed_by, t.floating->value_count);
    for (size_t id = 0; id < t.floating->value_count; id++)
        t.first_quantized[id] = -1;
    for (size_t k = 0; k < pairing->input_count; k++)
        t.first_quantized[pairing->inputs[k].floating] = pairing->inputs[k].quantized;
    for (size_t i = 0; i < pairing->pair_count; i++) {
        nn_pair *pair = &pairing->pairs[i];
        if (pair->paired_by == NN_UNPAIRED)
            continue;
        NN_TRY(trace_pair(&t, pair));
        nn_ids out = t.quantized->layers[pair->layer].out;
        for (size_t k = 0; k < out.count; k++)
            if (out.id[k] != NN_OMITTED && float_of[out.id[k]] >= 0 &&
                t.first_quantized[float_of[out.id[k]]] < 0)
                t.first_quantized[float_of[out.id[k]]] = out.id[k];
    }
    const nn_model *model = nn_plan_model(plans.floating);
    nn_caches caches;
    NN_TRY(nn_find_caches(model, (size_t)(t.floating - model->graphs), &caches, arena, error));
    size_t count = pairing->output_count;
    pairing->output_count = 0;
    for (size_t k = 0; k < count; k++)
        if (!is_decoders_cache(&caches, pairing->outputs[k].floating))
            pairing->outputs[pairing->output_count++] = pairing->outputs[k];
    for (size_t k = 0; k < t.floating->outputs.count; k++) {
        if (is_decoders_cache(&caches, t.floating->outputs.id[k]))
            continue;
        int probe = probe_for(&t, t.floating->outputs.id[k]);
        if (probe >= 0)
            NN_APPEND(arena, error, pairing->probes.id, pairing->probes.count, probe);
    }
    return NN_OK;
}
