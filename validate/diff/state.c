/* State that changes within an inference: variables, and a state tensor that several layers share.
 * It is in no dump, so the layers that write it are run on the dump's own inputs. */
#include "validate/diff/judge.h"

/* How many layers before `end` read the value. */
static size_t count_readers(const nn_graph *graph, int id, size_t end)
{
    size_t readers = 0;
    for (size_t position = 0; position < end; position++)
        for (size_t i = 0; i < graph->layers[position].in.count; i++)
            readers += graph->layers[position].in.id[i] == id;
    return readers;
}

static bool is_shared_state(const nn_graph *graph, int id)
{
    return id != NN_OMITTED && graph->values[id].role == NN_STATE &&
           count_readers(graph, id, graph->layer_count) > 1;
}

nn_status nn_remember_state(nn_judge *judge, const nn_dump *dump, size_t position)
{
    const nn_ids *in = &judge->graph->layers[position].in;
    for (size_t i = 0; i < in->count; i++) {
        if (!is_shared_state(judge->graph, in->id[i]))
            continue;
        nn_carried carried = {dump, position, in->id[i]};
        NN_TRY(nn_tensor_copy(nn_runner_tensor(judge->runner, in->id[i]), &carried.tensor,
                              judge->arena, judge->error));
        NN_APPEND(judge->arena, judge->error, judge->carried, judge->carried_count, carried);
    }
    return NN_OK;
}

const nn_tensor *nn_carried_state(const nn_trial *trial, size_t position, int id)
{
    for (size_t i = 0; i < trial->judge->carried_count; i++) {
        const nn_carried *carried = &trial->judge->carried[i];
        if (carried->dump == trial->dump && carried->layer == position && carried->id == id)
            return &carried->tensor;
    }
    return NULL;
}

bool nn_inherits_state(const nn_graph *graph, size_t position)
{
    const nn_ids *in = &graph->layers[position].in;
    for (size_t i = 0; i < in->count; i++)
        if (is_shared_state(graph, in->id[i]) && count_readers(graph, in->id[i], position) > 0)
            return true;
    return false;
}

static bool passes_state_on(const nn_judge *judge, const nn_layer *layer)
{
    const nn_node *node = nn_main_node(judge->graph, layer);
    for (size_t i = 0; i < layer->in.count; i++)
        if (is_shared_state(judge->graph, layer->in.id[i]))
            return true;
    return nn_plan_model(judge->plan)->variable_count > 0 && node && node->op->kind == NN_CONTROLS;
}

nn_status nn_follow_state(nn_judge *judge, const nn_dump *dump, size_t position)
{
    const nn_layer *layer = &judge->graph->layers[position];
    if (!passes_state_on(judge, layer))
        return NN_OK;
    nn_status status = NN_OK;
    for (size_t i = 0; i < layer->in.count && status == NN_OK; i++) {
        int id = layer->in.id[i];
        if (id == NN_OMITTED || nn_plan_is_constant(judge->plan, id) ||
            judge->graph->values[id].role == NN_STATE)
            continue;
        const nn_tensor *held = nn_held(judge->graph, dump, id);
        held = held ? held : nn_runner_tensor(judge->reference, id);
        status = held->data ? nn_runner_set(judge->runner, id, held, judge->error) : NN_INVALID;
    }
    if (status == NN_OK)
        status = nn_runner_run_layers(judge->runner, position, position + 1, judge->error);
    return nn_is_fatal(status) ? status : NN_OK;
}
