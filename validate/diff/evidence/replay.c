#include "validate/diff/evidence/replay.h"

#include <math.h>
#include <string.h>

const nn_tensor *nn_held(const nn_replay *replay, int id)
{
    return nn_dump_tensor(replay->dump, replay->graph, id);
}

bool nn_is_dumped(const nn_replay *replay, size_t position)
{
    const nn_ids *out = &replay->graph->layers[position].out;
    for (size_t i = 0; i < out->count; i++)
        if (nn_held(replay, out->id[i]))
            return true;
    return false;
}

bool nn_layer_rounds(const nn_replay *replay, size_t position)
{
    const nn_layer *layer = &replay->graph->layers[position];
    for (size_t n = 0; n < layer->node_count; n++)
        if (replay->graph->nodes[layer->first_node + n].op->kind != NN_MOVES)
            return true;
    return false;
}

double nn_print_error(const nn_replay *replay, int id, double value)
{
    if (id == NN_OMITTED || !isfinite(value))
        return 0;
    const nn_dumped *dumped = &replay->dump->tensors[id];
    return fmax(dumped->absolute_error, dumped->relative_error * fabs(value));
}

/* How many layers before `end` read the value. */
static size_t count_readers(const nn_graph *graph, int id, size_t end)
{
    size_t readers = 0;
    for (size_t position = 0; position < end; position++)
        readers += nn_ids_have(graph->layers[position].in, id);
    return readers;
}

static bool is_shared_state(const nn_graph *graph, int id)
{
    return id != NN_OMITTED && graph->values[id].role == NN_STATE &&
           count_readers(graph, id, graph->layer_count) > 1;
}

bool nn_inherits_state(const nn_graph *graph, size_t position)
{
    const nn_ids *in = &graph->layers[position].in;
    for (size_t i = 0; i < in->count; i++)
        if (is_shared_state(graph, in->id[i]) && count_readers(graph, in->id[i], position) > 0)
            return true;
    return false;
}

static bool writes_state(const nn_replay *replay, const nn_layer *layer)
{
    const nn_node *node = nn_main_node(replay->graph, layer);
    for (size_t i = 0; i < layer->in.count; i++)
        if (is_shared_state(replay->graph, layer->in.id[i]))
            return true;
    return nn_plan_model(replay->plan)->variable_count > 0 && node && node->op->kind == NN_CONTROLS;
}

static nn_status write_state(nn_replay *replay, size_t position)
{
    const nn_layer *layer = &replay->graph->layers[position];
    for (size_t i = 0; i < layer->in.count; i++) {
        int id = layer->in.id[i];
        if (id == NN_OMITTED || nn_plan_is_constant(replay->plan, id) ||
            replay->graph->values[id].role == NN_STATE)
            continue;
        const nn_tensor *held = nn_held(replay, id);
        held = held ? held : nn_runner_tensor(replay->reference, id);
        NN_TRY(held->data ? nn_runner_set(replay->runner, id, held, replay->error) : NN_INVALID);
    }
    return nn_runner_run_layers(replay->runner, position, position + 1, replay->error);
}

nn_status nn_replay_state(nn_replay *replay, size_t position)
{
    const size_t *writers = replay->state_writers;
    size_t *done = &replay->state_written;
    if (*done > 0 && writers[*done - 1] >= position) {
        nn_runner_reset(replay->runner);
        *done = 0;
    }
    for (; *done < replay->state_writer_count && writers[*done] < position; ++*done) {
        nn_status status = write_state(replay, writers[*done]);
        if (nn_is_fatal(status))
            return status;
    }
    return NN_OK;
}

static nn_status take_input_shapes(nn_replay *replay, nn_plan_options *planning)
{
    const nn_graph *graph = replay->graph;
    nn_shape *shapes;
    NN_NEW(replay->arena, replay->error, shapes, graph->inputs.count);
    planning->input_shapes = NULL;
    for (size_t k = 0; k < graph->inputs.count; k++) {
        const nn_value *input = &graph->values[graph->inputs.id[k]];
        const nn_tensor *held = nn_held(replay, graph->inputs.id[k]);
        shapes[k] = held ? held->shape : input->tensor.shape;
        if (!nn_same_shape(&shapes[k], &input->tensor.shape) || input->open_dims)
            planning->input_shapes = shapes;
    }
    return NN_OK;
}

static void list_profiles(nn_replay *replay, const nn_profile *first)
{
    replay->profiles[replay->profile_count++] = *first;
    for (size_t i = 0; i < nn_profile_count() && replay->profile_count < NN_MAX_PROFILES; i++)
        if (strcmp(nn_profile_at(i).name, first->name) != 0 &&
            nn_profile_at(i).matrix.block_sum_count == 0) /* too slow to try unasked */
            replay->profiles[replay->profile_count++] = nn_profile_at(i);
}

nn_status nn_replay_open(const nn_model *model, const nn_dump *dump, nn_plan_options planning,
                         const nn_run_options *running, nn_replay *replay)
{
    const nn_graph *graph = replay->graph = &model->graphs[planning.graph];
    nn_arena *arena = replay->arena;
    nn_error *error = replay->error;
    NN_NEW(arena, error, replay->marks, graph->layer_count);
    NN_NEW(arena, error, replay->dump, 1);
    *replay->dump = *dump;
    replay->dump->tensors =
        nn_arena_copy(arena, dump->tensors, graph->value_count, sizeof(nn_dumped));
    if (!replay->dump->tensors)
        return nn_out_of_memory(error);

    list_profiles(replay, planning.profile);
    replay->running = *running;
    planning.keeps_all = planning.tolerant = true;
    NN_TRY(take_input_shapes(replay, &planning));
    NN_TRY(nn_plan_create(model, &planning, &replay->plan, error));
    for (size_t position = 0; position < graph->layer_count; position++)
        if (writes_state(replay, &graph->layers[position]))
            NN_APPEND(arena, error, replay->state_writers, replay->state_writer_count, position);
    NN_TRY(nn_runner_create(replay->plan, running, &replay->runner, error));
    return nn_runner_create(replay->plan, running, &replay->reference, error);
}

void nn_replay_close(nn_replay *replay)
{
    nn_runner_free(replay->reference);
    nn_runner_free(replay->runner);
    nn_plan_free(replay->plan);
}
