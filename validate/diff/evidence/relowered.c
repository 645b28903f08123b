#include "validate/diff/evidence/relowered.h"

#include "interp/load.h"

/* Reading takes time by the layer, and for ONNX, whose weights are rearranged, by the byte. The
 * budget is about a second of it, or 1,500 readings of MobileNet V2. */
static bool spend_on_reading(nn_replay *replay, const nn_model *model)
{
    replay->reading_work += 8192 * (uint64_t)replay->graph->layer_count +
                            model->size / (model->source == NN_SOURCE_ONNX ? 1 : 16);
    return replay->reading_work <= UINT64_C(1) << 30;
}

static bool is_stored_alike(const nn_graph *a, nn_ids in_a, const nn_graph *b, nn_ids in_b)
{
    for (size_t k = 0; k < in_a.count && in_a.count == in_b.count; k++) {
        if (in_a.id[k] == NN_OMITTED || in_b.id[k] == NN_OMITTED)
            continue;
        const nn_value *x = &a->values[in_a.id[k]], *y = &b->values[in_b.id[k]];
        if (x->role != NN_CONSTANT &&
            (x->channels_last != y->channels_last || x->tensor.type != y->tensor.type))
            return false;
    }
    return in_a.count == in_b.count;
}

/* No other layer is planned, so what those make, weights too, comes from the original. */
static nn_status take_inputs(const nn_layer_call *call, nn_arena *arena, nn_layer_call *other)
{
    other->inputs =
        (const nn_tensor **)nn_arena_alloc(arena, call->layer->in.count, sizeof(nn_tensor *));
    if (!other->inputs)
        return nn_out_of_memory(call->error);
    for (size_t k = 0; k < call->layer->in.count; k++) {
        int id = call->layer->in.id[k];
        if (id == NN_OMITTED || other->layer->in.id[k] == NN_OMITTED ||
            other->replay->graph->values[other->layer->in.id[k]].role == NN_CONSTANT)
            continue;
        other->inputs[k] = !call->inputs[k] && nn_plan_is_constant(call->replay->plan, id)
                               ? nn_call_planned(call, id)
                               : call->inputs[k];
    }
    return NN_OK;
}

static nn_status plan_alone(const nn_layer_call *call, size_t position, nn_arena *arena,
                            nn_relowered *r)
{
    nn_graph *graph = r->model->graphs;
    nn_dump nothing = {0};
    for (size_t k = 0; k < graph->layer_count; k++)
        if (k != position) {
            graph->layers[k].refusal = "it is not wanted";
            graph->layers[k].refusal_status = NN_UNSUPPORTED;
            graph->layers[k].node_count = 0;
        }
    NN_NEW(arena, call->error, nothing.tensors, graph->value_count);
    nn_plan_options planning = {call->method.profile, .isa = NN_ISA_PLAIN};
    return nn_replay_open(r->model, &nothing, planning, &(nn_run_options){0}, &r->replay);
}

nn_status nn_relower(const nn_layer_call *call, nn_settings *settings, nn_arena *arena,
                     nn_relowered *r)
{
    const nn_model *model = nn_plan_model(call->replay->plan);
    const nn_graph *own = call->replay->graph;
    *r = (nn_relowered){.replay = {.arena = arena, .error = call->error}};
    if ((model->source != NN_SOURCE_TFLITE && model->source != NN_SOURCE_ONNX) ||
        own != model->graphs || call->replay->state_writer_count > 0 ||
        !spend_on_reading(call->replay, model))
        return nn_fail(call->error, NN_UNSUPPORTED, "its file is not read again");
    NN_TRY(nn_model_reload(model, settings, &r->model, call->error));
    const nn_graph *graph = r->model->graphs;
    int position = nn_find_layer(graph, call->layer->index);
    const nn_layer *layer = position < 0 ? NULL : &graph->layers[position];
    if (!layer || layer->refusal || !is_stored_alike(own, call->layer->in, graph, layer->in) ||
        !is_stored_alike(own, call->layer->out, graph, layer->out))
        return nn_fail(call->error, NN_UNSUPPORTED, "it would take or give other tensors");
    NN_TRY(plan_alone(call, (size_t)position, arena, r));
    r->call = (nn_layer_call){&r->replay,
                              (size_t)position,
                              layer,
                              nn_main_node(graph, layer),
                              .method = call->method,
                              .error = call->error};
    return take_inputs(call, arena, &r->call);
}

void nn_relowered_close(nn_relowered *r)
{
    nn_replay_close(&r->replay);
    nn_model_free(r->model);
}
