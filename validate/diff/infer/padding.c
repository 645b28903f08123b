/* A runtime may fold a PAD into the layers that read it, and leave its exposed copy empty. */
#include "validate/diff/infer/steps.h"

#include "kernels/registry.h"

/* All stored 0, all real 0 or all NaN. */
static bool is_empty(const nn_tensor *t)
{
    double first = nn_count(t) > 0 ? nn_stored_at(t, 0) : 1;
    for (size_t i = 0, count = nn_count(t); i < count; i++)
        if (nn_stored_at(t, i) != first && !(isnan(first) && isnan(nn_stored_at(t, i))))
            return false;
    return first == 0 || isnan(first) || (nn_count(t) > 0 && nn_real_at(t, 0).value == 0);
}

/* How far the profile is from a layer's first dumped output; NaN if that is not known. */
static double noise_of_layer(nn_replay *replay, size_t position)
{
    nn_arena arena = {0};
    nn_layer_span span;
    nn_pass pass;
    double noise = NAN;
    if (nn_span_open(replay, position, &arena, &span) == NN_OK && !span.gap &&
        nn_span_actual(&span, 0) &&
        nn_span_run(&span, &replay->profiles[0], &arena, &pass) == NN_OK)
        noise = nn_noise_ratio(nn_span_actual(&span, 0), pass.outputs[span.count - 1]);
    nn_arena_free(&arena);
    return noise;
}

/* Whether the readers' results come from the right padding, and not from the empty copy. */
static bool readers_pass_it_by(nn_replay *replay, size_t pad, int id)
{
    nn_tensor *copy = &replay->dump->tensors[id].tensor, kept = *copy;
    size_t telling = 0;
    for (size_t position = pad + 1; position < replay->graph->layer_count; position++) {
        if (!nn_ids_have(replay->graph->layers[position].in, id) || !nn_is_dumped(replay, position))
            continue;
        double from_copy = noise_of_layer(replay, position);
        copy->data = NULL;
        double recomputed = noise_of_layer(replay, position);
        *copy = kept;
        if (!(recomputed < from_copy))
            return false;
        telling++;
    }
    return telling > 0;
}

nn_status nn_find_fused_pads(nn_inference *inference)
{
    nn_replay *replay = inference->replay;
    const nn_graph *graph = replay->graph;
    const nn_device *pinned = &replay->profiles[0].device;
    NN_NEW(replay->arena, replay->error, inference->is_not_computed, graph->layer_count);
    if (pinned->is_pinned && !(pinned->fuses & NN_FUSES_PAD))
        return NN_OK;
    for (size_t position = 0; position < graph->layer_count; position++) {
        const nn_layer *layer = &graph->layers[position];
        const nn_node *node = nn_main_node(graph, layer);
        int id = layer->out.count == 1 ? layer->out.id[0] : NN_OMITTED;
        if (!node || node->op != &nn_op_pad || !nn_held(replay, id) ||
            nn_ids_have(graph->outputs, id) || !is_empty(nn_held(replay, id)) ||
            !readers_pass_it_by(replay, position, id))
            continue;
        replay->dump->tensors[id] = (nn_dumped){0};
        inference->is_not_computed[position] = true;
        inference->device.fuses |= NN_FUSES_PAD;
    }
    return NN_OK;
}
