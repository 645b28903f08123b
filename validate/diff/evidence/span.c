#include "validate/diff/evidence/span.h"

const nn_layer *nn_span_layer(const nn_layer_span *span, size_t k)
{
    return &span->replay->graph->layers[span->layers[k]];
}

const nn_layer *nn_span_last(const nn_layer_span *span)
{
    return nn_span_layer(span, span->count - 1);
}

const nn_tensor *nn_span_actual(const nn_layer_span *span, size_t output)
{
    return nn_held(span->replay, nn_span_last(span)->out.id[output]);
}

/* Marks the layers that make this layer's missing inputs, and notes what stands in the way. */
static void require_inputs(nn_replay *replay, size_t position, size_t *waiting, nn_error *gap)
{
    const nn_layer *layer = &replay->graph->layers[position];
    const char *refusal = layer->refusal ? layer->refusal : nn_plan_refusal(replay->plan, position);
    const nn_node *node = nn_main_node(replay->graph, layer);
    if (refusal)
        nn_error_set(gap, NN_UNSUPPORTED, "nnref cannot run op %d: %s", layer->index, refusal);
    else if (node && node->op->kind == NN_SAMPLES)
        nn_error_set(gap, NN_UNSUPPORTED, "op %d draws random values", layer->index);

    for (size_t i = 0; i < layer->in.count; i++) {
        int id = layer->in.id[i];
        if (id == NN_OMITTED)
            continue;
        const nn_value *value = &replay->graph->values[id];
        if (replay->dump->tensors[id].unwritten_count > 0)
            nn_error_set(gap, NN_UNSUPPORTED, "its input has unwritten words");
        if (nn_held(replay, id) || value->role != NN_ACTIVATION ||
            nn_plan_is_constant(replay->plan, id))
            continue;
        if (value->layer < 0) {
            nn_error_set(gap, NN_UNSUPPORTED, "the dump lacks the model's input: give it with -i");
        } else if (!replay->marks[value->layer]) {
            replay->marks[value->layer] = true;
            (*waiting)++;
        }
    }
}

nn_status nn_span_open(nn_replay *replay, size_t layer, nn_arena *arena, nn_layer_span *span)
{
    *span = (nn_layer_span){replay};
    nn_error gap = {0};
    size_t waiting = 1, first = layer;
    replay->marks[layer] = true;
    for (size_t position = layer + 1; waiting > 0 && position-- > 0;) {
        if (!replay->marks[position])
            continue;
        waiting--;
        span->count++;
        span->hidden_roundings += position != layer && nn_layer_rounds(replay, position);
        first = position;
        require_inputs(replay, position, &waiting, &gap);
    }
    span->layers = nn_arena_alloc(arena, span->count, sizeof *span->layers);
    for (size_t position = first, k = 0; position <= layer; position++) {
        if (replay->marks[position] && span->layers)
            span->layers[k++] = position;
        replay->marks[position] = false;
    }
    if (gap.status != NN_OK)
        span->gap = nn_arena_format(arena, "%s", gap.message);
    return span->layers && (gap.status == NN_OK || span->gap) ? NN_OK
                                                              : nn_out_of_memory(replay->error);
}

nn_method nn_span_method(const nn_layer_span *span, size_t k, const nn_profile *profile)
{
    nn_method method = nn_plan_method(span->replay->plan, span->layers[k]);
    method.profile = profile;
    method.fixed = profile->fixed.is_on ? method.fixed : NULL;
    if (span->precision)
        method.precision = span->precision;
    else if (!span->replay->precision_is_declared && profile->real.precision != NN_FORMAT_F32)
        method.precision = profile->real.precision;
    return method;
}

nn_status nn_pass_start(const nn_layer_span *span, nn_arena *arena, nn_pass *pass)
{
    pass->outputs = (nn_tensor **)nn_arena_alloc(arena, span->count, sizeof(nn_tensor *));
    return pass->outputs ? NN_OK : nn_out_of_memory(span->replay->error);
}

/* What an earlier layer of the pass made of the value, or NULL. */
static const nn_tensor *computed_value(const nn_layer_span *span, const nn_pass *pass, size_t k,
                                       int id)
{
    while (k-- > 0) {
        if ((int)span->layers[k] != span->replay->graph->values[id].layer)
            continue;
        const nn_ids *out = &nn_span_layer(span, k)->out;
        for (size_t i = 0; i < out->count; i++)
            if (out->id[i] == id)
                return &pass->outputs[k][i];
    }
    return NULL;
}

/* The dump has a state as the inference found it, not as an earlier layer left it. */
static bool is_written_state(const nn_replay *replay, size_t position, int id)
{
    return replay->graph->values[id].role == NN_STATE && nn_inherits_state(replay->graph, position);
}

nn_status nn_pass_call(const nn_layer_span *span, const nn_pass *pass, size_t k, nn_arena *arena,
                       nn_layer_call *call)
{
    const nn_replay *replay = span->replay;
    const nn_layer *layer = nn_span_layer(span, k);
    *call = (nn_layer_call){.replay = span->replay,
                            .position = span->layers[k],
                            .layer = layer,
                            .node = nn_main_node(replay->graph, layer),
                            .method = nn_span_method(span, k, &replay->profiles[0]),
                            .error = replay->error};
    call->inputs = (const nn_tensor **)nn_arena_alloc(arena, layer->in.count, sizeof(nn_tensor *));
    if (!call->inputs)
        return nn_out_of_memory(replay->error);
    for (size_t i = 0; i < layer->in.count; i++) {
        int id = layer->in.id[i];
        if (id == NN_OMITTED || replay->graph->values[id].role == NN_CONSTANT)
            continue;
        call->inputs[i] = is_written_state(replay, call->position, id) ? NULL : nn_held(replay, id);
        if (!call->inputs[i])
            call->inputs[i] = computed_value(span, pass, k, id);
    }
    return NN_OK;
}

nn_status nn_pass_run(const nn_layer_span *span, nn_pass *pass, size_t first, size_t end,
                      const nn_profile *profile, nn_arena *arena)
{
    nn_error *error = span->replay->error;
    for (size_t k = first; k < end; k++) {
        nn_layer_call call;
        NN_TRY(nn_pass_call(span, pass, k, arena, &call));
        NN_NEW(arena, error, pass->outputs[k], call.layer->out.count);
        nn_method method = nn_span_method(span, k, profile);
        NN_TRY(nn_replay_state(span->replay, call.position));
        NN_TRY(nn_run_layer(span->replay->runner, call.position, call.inputs, pass->outputs[k],
                            &method, arena, error));
    }
    return NN_OK;
}

nn_status nn_span_run(const nn_layer_span *span, const nn_profile *profile, nn_arena *arena,
                      nn_pass *pass)
{
    NN_TRY(nn_pass_start(span, arena, pass));
    return nn_pass_run(span, pass, 0, span->count, profile, arena);
}

nn_status nn_span_call(const nn_layer_span *span, nn_arena *arena, nn_pass *pass,
                       nn_layer_call *call)
{
    NN_TRY(nn_pass_start(span, arena, pass));
    NN_TRY(nn_pass_run(span, pass, 0, span->count - 1, &span->replay->profiles[0], arena));
    return nn_pass_call(span, pass, span->count - 1, arena, call);
}
