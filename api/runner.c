/* Runners, and the host's tensors on their way in and out. */
#include "api/api.h"

#include <string.h>

/* Memory that could not be bound directly, and is copied at each run. */
typedef struct {
    int id;
    void *data;
    size_t bytes;
} copied_binding;

struct nnref_runner {
    nn_arena arena;
    nn_arena shown; /* copies in the file's layout, until more layers run */
    const nnref_plan *plan;
    nnref_options options;
    nn_runner *runner;
    copied_binding *bindings;
    size_t binding_count;
    size_t layers_done; /* the position after the last layer that ran */
};

static const nn_graph *running_graph(const nnref_runner *r)
{
    return nn_plan_graph(r->plan->running);
}

static bool ask_if_cancelled(void *context)
{
    const nnref_options *options = &((nnref_runner *)context)->options;
    return options->is_cancelled(options->context);
}

static nn_status after_layer(void *context, nn_runner *runner, size_t graph, size_t position,
                             nn_error *error)
{
    (void)runner;
    nnref_runner *r = context;
    const nnref_plan *plan = r->plan;
    if (graph != plan->planning.graph)
        return NN_OK;
    r->layers_done = position + 1;
    nn_arena_free(&r->shown);
    if (!r->options.observe)
        return NN_OK;

    const nn_graph *whole = nn_plan_graph(plan->whole);
    const nn_layer *ran = &running_graph(r)->layers[position];
    size_t shown =
        plan->running == plan->whole ? position : (size_t)nn_find_layer(whole, ran->index);
    if (ran->source_op != whole->layers[shown].source_op) /* a partition */
        return NN_OK;
    return nn_public_callback_result(
        r->options.observe(r->options.context, r, &plan->layers[shown]), NULL, "the observer",
        error);
}

static nn_status make_runner(const nnref_plan *plan, const nnref_options *given,
                             nnref_runner **runner, nn_error *error)
{
    nnref_options options;
    NN_TRY(nn_public_options(given, &options, error));
    nn_arena arena = {.allocator = plan->arena.allocator}, empty = arena;
    NN_NEW(&arena, error, *runner, 1);
    **runner = (nnref_runner){arena, empty, plan, options};
    nn_run_options running = {.workers = nn_public_workers(&options),
                              .loop_limit = options.loop_limit,
                              .is_cancelled = options.is_cancelled ? ask_if_cancelled : NULL,
                              .observe = after_layer,
                              .context = *runner};
    return nn_runner_create(plan->running, &running, &(*runner)->runner, error);
}

nnref_status nnref_runner_create(const nnref_plan *plan, const nnref_options *options,
                                 nnref_runner **runner, nnref_error *error)
{
    nn_error cause;
    *runner = NULL;
    nn_status status = make_runner(plan, options, runner, &cause);
    if (status != NN_OK) {
        nnref_runner_free(*runner);
        *runner = NULL;
    }
    return nn_public_result(status, &cause, error);
}

void nnref_runner_free(nnref_runner *runner)
{
    if (!runner)
        return;
    nn_runner_free(runner->runner);
    nn_arena_free(&runner->shown);
    nn_arena_free(&runner->arena);
}

static nn_status find_tensor(const nnref_runner *r, int index, int *id, nn_error *error)
{
    *id = nn_find_value(running_graph(r), index);
    NN_CHECK(error, *id >= 0, "there is no tensor %d", index);
    return NN_OK;
}

static nn_status check_planned_size(const nnref_runner *r, int id, size_t bytes, nn_error *error)
{
    const nnref_tensor *planned = &r->plan->tensors[id];
    NN_CHECK(error, planned->shape.rank >= 0,
             "the plan has no shape for tensor %d; give it `input_shapes`", planned->index);
    NN_CHECK(error, bytes == planned->bytes, "tensor %d takes %zu bytes, not %zu", planned->index,
             planned->bytes, bytes);
    return NN_OK;
}

static nn_status copy_in(nnref_runner *r, int id, const void *data, size_t bytes, nn_error *error)
{
    NN_TRY(check_planned_size(r, id, bytes, error));
    nn_tensor shown = {nn_plan_tensor(r->plan->whole, id)->type, .data = (void *)data}, stored;
    NN_TRY(nn_public_take_shape(&r->plan->tensors[id].shape, &shown.shape, error));
    NN_TRY(nn_from_file_layout(&running_graph(r)->values[id], &shown, &stored, &r->shown, error));
    return nn_runner_set(r->runner, id, &stored, error);
}

nnref_status nnref_set(nnref_runner *runner, int index, const void *data, size_t bytes,
                       nnref_error *error)
{
    nn_error cause;
    int id;
    nn_status status = find_tensor(runner, index, &id, &cause);
    return nn_public_result(status == NN_OK ? copy_in(runner, id, data, bytes, &cause) : status,
                            &cause, error);
}

static nn_status show(nnref_runner *r, int id, nnref_tensor *tensor, nn_error *error)
{
    const nn_value *value = &running_graph(r)->values[id];
    const nn_tensor *stored = nn_runner_tensor(r->runner, id);
    NN_CHECK(error, stored->data, "tensor %d has no value yet", value->index);
    NN_CHECK(error, nn_plan_keeps(r->plan->running, id, r->layers_done),
             "the memory of tensor %d is in other use; plan with `keep_all` to read it",
             value->index);
    nn_tensor shown;
    NN_TRY(nn_to_file_layout(value, stored, &shown, &r->shown, error));
    *tensor = nn_public_show_tensor(&shown, value);
    return NN_OK;
}

nnref_status nnref_get(nnref_runner *runner, int index, nnref_tensor *tensor, nnref_error *error)
{
    nn_error cause;
    int id;
    nn_status status = find_tensor(runner, index, &id, &cause);
    return nn_public_result(status == NN_OK ? show(runner, id, tensor, &cause) : status, &cause,
                            error);
}

static nn_status bind_memory(nnref_runner *r, int index, void *data, size_t bytes, nn_error *error)
{
    const nn_graph *graph = running_graph(r);
    int id;
    NN_TRY(find_tensor(r, index, &id, error));
    const nn_value *value = &graph->values[id];
    bool is_input = nn_ids_have(graph->inputs, id);
    NN_CHECK(error, is_input || nn_ids_have(graph->outputs, id), "tensor %d is no input or output",
             index);
    NN_CHECK(error,
             value->tensor.type < NN_RESOURCE &&
                 (uintptr_t)data % nn_types[value->tensor.type].size == 0,
             "the memory for tensor %d is not aligned for its type", index);
    if (data && is_input)
        NN_TRY(check_planned_size(r, id, bytes, error));
    if (!value->channels_last && nn_runner_bind(r->runner, id, data, bytes))
        return NN_OK;

    size_t k = 0;
    while (k < r->binding_count && r->bindings[k].id != id)
        k++;
    if (k == r->binding_count)
        NN_APPEND(&r->arena, error, r->bindings, r->binding_count, (copied_binding){id});
    r->bindings[k] = (copied_binding){id, data, bytes};
    return NN_OK;
}

nnref_status nnref_bind(nnref_runner *runner, int index, void *data, size_t bytes,
                        nnref_error *error)
{
    nn_error cause;
    return nn_public_result(bind_memory(runner, index, data, bytes, &cause), &cause, error);
}

static nn_status copy_out(nnref_runner *r, const copied_binding *binding, nn_error *error)
{
    nnref_tensor result;
    NN_TRY(show(r, binding->id, &result, error));
    NN_CHECK(error, result.bytes <= binding->bytes,
             "tensor %d takes %zu bytes, and is bound to %zu", result.index, result.bytes,
             binding->bytes);
    memcpy(binding->data, result.data, result.bytes);
    return NN_OK;
}

static nn_status run_range(nnref_runner *r, size_t first, size_t end, nn_error *error)
{
    const nn_graph *graph = running_graph(r);
    for (const copied_binding *b = r->bindings; b && b < r->bindings + r->binding_count; b++)
        if (b->data && nn_ids_have(graph->inputs, b->id))
            NN_TRY(copy_in(r, b->id, b->data, b->bytes, error));
    NN_TRY(nn_runner_run_layers(r->runner, first, end, error));
    for (const copied_binding *b = r->bindings; b && b < r->bindings + r->binding_count; b++) {
        int writer = graph->values[b->id].layer;
        bool is_due = writer < 0 || ((size_t)writer >= first && (size_t)writer < end);
        if (b->data && is_due && !nn_ids_have(graph->inputs, b->id))
            NN_TRY(copy_out(r, b, error));
    }
    return NN_OK;
}

nnref_status nnref_run(nnref_runner *runner, nnref_error *error)
{
    nn_error cause;
    return nn_public_result(run_range(runner, 0, running_graph(runner)->layer_count, &cause),
                            &cause, error);
}

nnref_status nnref_run_layers(nnref_runner *runner, size_t first, size_t end, nnref_error *error)
{
    nn_error cause;
    nn_status status =
        runner->plan->running == runner->plan->whole
            ? run_range(runner, first, end, &cause)
            : nn_fail(&cause, NN_INVALID, "a plan with an accelerator runs only as a whole");
    return nn_public_result(status, &cause, error);
}

void nnref_reset(nnref_runner *runner)
{
    nn_runner_reset(runner->runner);
}
