/* A runner's memory and state. */
#include "interp/fixed_layers.h"
#include "interp/frame.h"

#include <string.h>

void nn_drop_buffer(nn_runner *runner, nn_buffer *buffer)
{
    nn_release(&runner->arena.allocator, buffer->allocation);
    runner->buffer_bytes -= buffer->room;
    *buffer = (nn_buffer){0};
}

nn_status nn_grow_buffer(nn_runner *runner, nn_buffer *buffer, size_t bytes, nn_error *error)
{
    if (buffer->bytes && bytes <= buffer->room)
        return NN_OK;
    nn_drop_buffer(runner, buffer);
    NN_TRY(nn_check_memory(bytes, runner->plan->memory_limit, error));
    NN_TRY(nn_check_memory(runner->plan->arena_bytes + runner->buffer_bytes + bytes,
                           runner->plan->memory_limit, error));
    unsigned char *allocation = nn_allocate(&runner->arena.allocator, bytes + NN_ALIGNMENT);
    if (!allocation)
        return nn_out_of_memory(error);
    *buffer =
        (nn_buffer){allocation, allocation + (-(uintptr_t)allocation & (NN_ALIGNMENT - 1)), bytes};
    runner->buffer_bytes += bytes;
    return NN_OK;
}

nn_status nn_place_value(nn_runner *runner, nn_frame *frame, int id, const nn_shape *shape,
                         nn_error *error)
{
    const nn_planned_value *planned = &frame->planned->values[id];
    nn_slot *slot = &frame->slots[id];
    slot->tensor.shape = *shape;
    slot->tensor.data = NULL;
    size_t bytes = nn_bytes(&slot->tensor);
    if (slot->bound) {
        NN_CHECK(error, bytes <= slot->bound_room, "tensor %d takes %zu bytes, and is bound to %zu",
                 frame->planned->graph->values[id].index, bytes, slot->bound_room);
        slot->tensor.data = slot->bound;
        return NN_OK;
    }
    frame->has_overflowed |= bytes > planned->room;
    if (bytes > planned->room)
        NN_TRY(nn_grow_buffer(runner, &slot->overflow, bytes, error));
    slot->tensor.data =
        bytes > planned->room ? slot->overflow.bytes : frame->arena + planned->offset;
    return NN_OK;
}

nn_status nn_assign_value(nn_runner *runner, nn_frame *frame, int id, const nn_tensor *from,
                          nn_error *error)
{
    const nn_value *value = &frame->planned->graph->values[id];
    nn_tensor *to = &frame->slots[id].tensor;
    NN_CHECK(error, from->type == to->type, "tensor %d is %s, and is given %s", value->index,
             nn_types[to->type].name, nn_types[from->type].name);
    NN_CHECK(error, from->data || nn_bytes(from) == 0, "tensor %d is given no data", value->index);
    if (from == to)
        return NN_OK;
    NN_TRY(nn_check_claim(value, &from->shape, false, error));
    NN_TRY(nn_place_value(runner, frame, id, &from->shape, error));
    NN_CHECK(error, nn_quant_fits(to), "tensor %d has %zu scales, which do not fit the shape %s",
             value->index, to->quant.channels, nn_shape_text(&to->shape).text);
    if (nn_bytes(to) > 0)
        memmove(to->data, from->data, nn_bytes(to));
    return NN_OK;
}

nn_status nn_assign_variable(nn_runner *runner, nn_slot *variable, const nn_tensor *from,
                             nn_error *error)
{
    variable->tensor.data = NULL;
    NN_TRY(nn_grow_buffer(runner, &variable->overflow, nn_bytes(from), error));
    variable->tensor = *from;
    variable->tensor.data = variable->overflow.bytes;
    if (nn_bytes(from) > 0)
        memcpy(variable->tensor.data, from->data, nn_bytes(from));
    return NN_OK;
}

/* The most that any node of known shapes needs, so that a run has nothing to allocate. */
typedef struct {
    size_t narrowed, scratch;
} node_needs;

static node_needs needs_of(const nn_planned_graph *g, const nn_workers *workers)
{
    node_needs most = {0};
    for (size_t n = 0; n < g->graph->node_count; n++) {
        const nn_node *node = &g->graph->nodes[n];
        size_t narrowed = 0, scratch = 0;
        for (size_t k = 0; k < node->in.count; k++) {
            int id = node->in.id[k];
            if (id != NN_OMITTED && nn_needs_narrowing(g, id, g->layers[node->layer].precision))
                narrowed += g->values[id].room;
        }
        if (g->nodes[n].mode == NN_NODE_PREPARED)
            scratch = nn_scratch_bytes(&g->nodes[n].step, workers);
        most.narrowed = narrowed > most.narrowed ? narrowed : most.narrowed;
        most.scratch = scratch > most.scratch ? scratch : most.scratch;
    }
    return most;
}

size_t nn_runner_bytes(const nn_plan *plan, const nn_workers *workers)
{
    size_t bytes = sizeof(nn_runner) + plan->arena_bytes, scratch = 0;
    for (size_t index = 0; index < plan->model->graph_count; index++) {
        const nn_planned_graph *g = &plan->graphs[index];
        bytes += sizeof(nn_frame);
        if (!g->graph)
            continue;
        node_needs needs = needs_of(g, workers);
        bytes += needs.narrowed + g->graph->value_count * sizeof(nn_slot) +
                 g->most_operands * (sizeof(nn_tensor) + 2 * sizeof(nn_tensor *));
        scratch = needs.scratch > scratch ? needs.scratch : scratch;
    }
    for (size_t v = 0; v < plan->model->variable_count; v++)
        bytes += sizeof(nn_slot) + plan->variable_bytes[v];
    return bytes + scratch;
}

static nn_status open_frame(nn_runner *runner, size_t index, nn_error *error)
{
    const nn_planned_graph *g = &runner->plan->graphs[index];
    nn_frame *frame = &runner->frames[index];
    NN_NEW(&runner->arena, error, frame->slots, g->graph->value_count);
    frame->planned = g;
    frame->index = index;
    NN_NEW(&runner->arena, error, frame->in, g->most_operands);
    NN_NEW(&runner->arena, error, frame->out, g->most_operands);
    NN_NEW(&runner->arena, error, frame->narrowed_in, g->most_operands);
    frame->arena = nn_arena_alloc_raw(&runner->arena, g->arena_bytes, 1);
    if (!frame->arena)
        return nn_out_of_memory(error);
    for (size_t id = 0; id < g->graph->value_count; id++)
        frame->slots[id].tensor = g->values[id].tensor;
    node_needs needs = needs_of(g, &runner->options.workers);
    NN_TRY(nn_grow_buffer(runner, &frame->narrowed, needs.narrowed, error));
    return nn_grow_buffer(runner, &runner->scratch, needs.scratch, error);
}

static nn_status fill_runner(nn_runner *runner, nn_error *error)
{
    const nn_plan *plan = runner->plan;
    NN_NEW(&runner->arena, error, runner->frames, plan->model->graph_count);
    NN_NEW(&runner->arena, error, runner->variables, plan->model->variable_count);
    for (size_t g = 0; g < plan->model->graph_count; g++)
        if (plan->graphs[g].graph)
            NN_TRY(open_frame(runner, g, error));
    for (size_t v = 0; v < plan->model->variable_count; v++)
        NN_TRY(
            nn_grow_buffer(runner, &runner->variables[v].overflow, plan->variable_bytes[v], error));
    nn_runner_reset(runner);
    return NN_OK;
}

nn_status nn_runner_create(const nn_plan *plan, const nn_run_options *options, nn_runner **runner,
                           nn_error *error)
{
    nn_arena arena = {.allocator = plan->arena.allocator};
    NN_NEW(&arena, error, *runner, 1);
    **runner = (nn_runner){.arena = arena, .node_arena.allocator = arena.allocator, .plan = plan};
    nn_runner_configure(*runner, options);
    nn_status status = fill_runner(*runner, error);
    if (status != NN_OK) {
        nn_runner_free(*runner);
        *runner = NULL;
    }
    return status;
}

void nn_runner_free(nn_runner *runner)
{
    if (!runner)
        return;
    const nn_model *model = runner->plan->model;
    for (size_t g = 0; runner->frames && g < model->graph_count; g++) {
        nn_frame *frame = &runner->frames[g];
        for (size_t id = 0; frame->slots && id < model->graphs[g].value_count; id++)
            nn_drop_buffer(runner, &frame->slots[id].overflow);
        nn_drop_buffer(runner, &frame->narrowed);
    }
    for (size_t v = 0; runner->variables && v < model->variable_count; v++)
        nn_drop_buffer(runner, &runner->variables[v].overflow);
    nn_drop_buffer(runner, &runner->scratch);
    nn_arena_free(&runner->node_arena);
    nn_arena_free(&runner->arena);
}

const nn_plan *nn_runner_plan(const nn_runner *runner)
{
    return runner->plan;
}

void nn_runner_configure(nn_runner *runner, const nn_run_options *options)
{
    runner->options = options ? *options : (nn_run_options){0};
}

static void reset_states(nn_frame *frame)
{
    const nn_planned_graph *g = frame->planned;
    for (size_t k = 0; k < g->states.count; k++) {
        int id = g->states.id[k];
        const nn_value *value = &g->graph->values[id];
        nn_tensor *state = &frame->slots[id].tensor;
        *state = g->values[id].tensor;
        state->data = frame->arena + g->values[id].offset;
        if (value->tensor.data && nn_bytes(&value->tensor) == nn_bytes(state))
            memcpy(state->data, value->tensor.data, nn_bytes(state));
        else if (nn_quant_fits(state))
            nn_store_zeros(state, 0, nn_count(state));
    }
}

void nn_runner_reset(nn_runner *runner)
{
    for (size_t g = 0; g < runner->plan->model->graph_count; g++) {
        runner->frames[g].was_called = false;
        if (runner->frames[g].planned)
            reset_states(&runner->frames[g]);
    }
    for (size_t v = 0; v < runner->plan->model->variable_count; v++)
        runner->variables[v].tensor.data = NULL;
}

nn_status nn_runner_set(nn_runner *runner, int id, const nn_tensor *tensor, nn_error *error)
{
    nn_frame *frame = &runner->frames[runner->plan->entry];
    NN_CHECK(error, id >= 0 && (size_t)id < frame->planned->graph->value_count,
             "there is no such tensor");
    const nn_planned_value *planned = &frame->planned->values[id];
    NN_CHECK(error, !planned->is_constant, "tensor %d is a constant",
             frame->planned->graph->values[id].index);
    NN_CHECK(error, nn_shape_fits(&tensor->shape), "the shape is too large");
    NN_TRY(nn_assign_value(runner, frame, id, tensor, error));

    const nn_real_rules *rules = &runner->plan->profile.real;
    nn_tensor *stored = &frame->slots[id].tensor;
    if (stored->type == NN_F32 && planned->holds != NN_FORMAT_F32)
        nn_narrow(rules, planned->holds, rules->inputs, stored->data, stored->data,
                  nn_count(stored));
    nn_cast_fixed_input(&runner->plan->profile.fixed, frame->planned->graph, id, stored);
    return NN_OK;
}

bool nn_runner_bind(nn_runner *runner, int id, void *data, size_t room)
{
    nn_frame *frame = &runner->frames[runner->plan->entry];
    const nn_planned_value *planned = &frame->planned->values[id];
    const nn_value *value = &frame->planned->graph->values[id];
    bool is_input = value->layer < 0;
    if (planned->is_constant || value->role != NN_ACTIVATION ||
        (is_input && planned->tensor.type == NN_F32 && planned->holds != NN_FORMAT_F32) ||
        (is_input && runner->plan->profile.fixed.is_on))
        return false;
    nn_slot *slot = &frame->slots[id];
    slot->bound = data;
    slot->bound_room = room;
    slot->tensor = planned->tensor;
    slot->tensor.data = is_input && room >= nn_bytes(&planned->tensor) ? data : NULL;
    return true;
}

const nn_tensor *nn_runner_tensor(const nn_runner *runner, int id)
{
    return nn_runner_tensor_in(runner, runner->plan->entry, id);
}

const nn_tensor *nn_runner_tensor_in(const nn_runner *runner, size_t graph, int id)
{
    return &runner->frames[graph].slots[id].tensor;
}
