/* Runs a graph's layers, node by node. */
#include "base/os.h"
#include "interp/control.h"
#include "interp/fixed_layers.h"

typedef struct {
    nn_runner *runner;
    nn_frame *frame;
    const nn_node *node;
    const nn_planned_node *planned;
    nn_method method;
    nn_error *error;
} turn;

/* Returns through `as_planned` whether every input has the shape that the plan expected. */
static nn_status gather_inputs(const turn *t, bool *as_planned)
{
    const nn_planned_graph *g = t->frame->planned;
    *as_planned = true;
    for (size_t k = 0; k < t->node->in.count; k++) {
        int id = t->node->in.id[k];
        t->frame->in[k] = t->planned->constants[k];
        if (id == NN_OMITTED || t->frame->in[k])
            continue;
        const nn_tensor *tensor = t->frame->in[k] = &t->frame->slots[id].tensor;
        NN_REQUIRE(t, tensor->data, "tensor %d has not been given a value",
                   g->graph->values[id].index);
        *as_planned &= nn_same_shape(&tensor->shape, &g->values[id].tensor.shape);
    }
    return NN_OK;
}

static bool reads_narrowed_copy(const turn *t, size_t k)
{
    return t->frame->in[k] && !t->planned->constants[k] &&
           nn_needs_narrowing(t->frame->planned, t->node->in.id[k], t->method.precision);
}

static nn_status narrow_inputs(const turn *t)
{
    const nn_real_rules *rules = &t->method.profile->real;
    nn_frame *frame = t->frame;
    size_t bytes = 0;
    for (size_t k = 0; k < t->node->in.count; k++)
        bytes += reads_narrowed_copy(t, k) ? nn_aligned(nn_bytes(frame->in[k])) : 0;
    NN_TRY(nn_grow_buffer(t->runner, &frame->narrowed, bytes, t->error));

    unsigned char *next = frame->narrowed.bytes;
    for (size_t k = 0; k < t->node->in.count; k++) {
        if (!reads_narrowed_copy(t, k))
            continue;
        nn_tensor *copy = &frame->narrowed_in[k];
        *copy = *frame->in[k];
        copy->data = next;
        nn_narrow(rules, t->method.precision, rules->inputs, frame->in[k]->data, copy->data,
                  nn_count(copy));
        next += nn_aligned(nn_bytes(copy));
        frame->in[k] = copy;
    }
    return NN_OK;
}

static nn_status check_output_claims(const turn *t)
{
    for (size_t k = 0; k < t->node->out.count; k++)
        if (t->frame->out[k])
            NN_TRY(nn_check_claim(&t->frame->planned->graph->values[t->node->out.id[k]],
                                  &t->frame->out[k]->shape, false, t->error));
    return NN_OK;
}

static bool is_in_place(const turn *t)
{
    const nn_frame *frame = t->frame;
    return t->planned->only_relabels && frame->in[0] && frame->out[0] &&
           frame->in[0]->data == frame->out[0]->data;
}

static nn_status run_kernel(const turn *t, bool is_prepared)
{
    const nn_node *node = t->node;
    nn_frame *frame = t->frame;
    nn_operation o = {node->op,   &node->params,  frame->in,
                      frame->out, node->in.count, node->out.count};
    for (size_t k = 0; k < node->out.count; k++) {
        int id = node->out.id[k];
        frame->out[k] = id == NN_OMITTED ? NULL : &frame->slots[id].tensor;
        if (frame->out[k])
            *frame->out[k] = frame->planned->values[id].tensor;
    }

    nn_step fresh;
    const nn_step *step = is_prepared ? &t->planned->step : &fresh;
    if (!is_prepared)
        NN_TRY(nn_prepare(&o, &t->method, &fresh, &t->runner->node_arena, t->error));
    for (size_t k = 0; k < node->out.count; k++)
        if (frame->out[k])
            NN_TRY(
                nn_place_value(t->runner, frame, node->out.id[k], &frame->out[k]->shape, t->error));

    if (!is_in_place(t)) {
        const nn_workers *workers = &t->runner->options.workers;
        nn_buffer *scratch = &t->runner->scratch;
        NN_TRY(nn_grow_buffer(t->runner, scratch, nn_scratch_bytes(step, workers), t->error));
        NN_TRY(nn_execute(&o, step, workers, scratch->bytes, t->error));
    }
    return is_prepared ? NN_OK : check_output_claims(t);
}

static nn_status advance_states(const turn *t)
{
    for (size_t k = 0; k < t->node->out.count && !t->runner->is_isolated; k++) {
        int id = t->node->out.id[k];
        int state = id == NN_OMITTED ? -1 : t->frame->planned->graph->values[id].next_state_of;
        if (state >= 0)
            NN_TRY(
                nn_assign_value(t->runner, t->frame, state, &t->frame->slots[id].tensor, t->error));
    }
    return NN_OK;
}

static nn_status store_result(void *context, size_t k, const nn_tensor *result)
{
    const turn *t = context;
    int id = t->node->out.id[k];
    return id == NN_OMITTED ? NN_OK : nn_assign_value(t->runner, t->frame, id, result, t->error);
}

static nn_status run_node(turn *t)
{
    bool as_planned;
    NN_TRY(nn_check_progress(t->runner, t->error));
    NN_TRY(gather_inputs(t, &as_planned));
    if (t->planned->mode == NN_NODE_FOLDED) {
        NN_REQUIRE(t, as_planned, "the plan was made for inputs of other shapes");
        return advance_states(t);
    }
    nn_place_fixed_node(t->frame->planned->graph, t->node, &t->method);
    if (t->method.precision != NN_FORMAT_F32)
        NN_TRY(narrow_inputs(t));
    if (t->node->op->kind == NN_CONTROLS)
        return nn_run_control(
            &(nn_control_call){t->runner, t->node, t->frame->in, store_result, t, t->error});

    nn_status status = run_kernel(t, t->planned->mode == NN_NODE_PREPARED && as_planned);
    nn_arena_free(&t->runner->node_arena);
    return status == NN_OK ? advance_states(t) : status;
}

/* Frees the tensors that outgrew their planned place, once their last reader has run. */
static void drop_finished(nn_runner *runner, nn_frame *frame, nn_ids ids, size_t layer)
{
    for (size_t k = 0; k < ids.count; k++) {
        if (ids.id[k] == NN_OMITTED || !frame->slots[ids.id[k]].overflow.bytes)
            continue;
        const nn_planned_value *planned = &frame->planned->values[ids.id[k]];
        if (!planned->is_pinned && planned->last_layer == layer) {
            nn_drop_buffer(runner, &frame->slots[ids.id[k]].overflow);
            frame->slots[ids.id[k]].tensor.data = NULL;
        }
    }
}

static nn_status run_layer(nn_runner *runner, nn_frame *frame, size_t position, nn_error *error)
{
    const nn_planned_graph *g = frame->planned;
    const nn_layer *layer = &g->graph->layers[position];
    nn_status status = NN_OK;
    if (g->layers[position].refusal)
        status =
            nn_fail(error, g->layers[position].refusal_status, "%s", g->layers[position].refusal);
    for (size_t n = layer->first_node; status == NN_OK && n < layer->first_node + layer->node_count;
         n++)
        status = run_node(&(turn){runner, frame, &g->graph->nodes[n], &g->nodes[n],
                                  nn_method_in(runner->plan, g, position), error});
    if (status != NN_OK)
        return nn_blame_layer(error, layer);

    if (runner->options.observe && !runner->is_isolated)
        NN_TRY(runner->options.observe(runner->options.context, runner, frame->index, position,
                                       error));
    for (size_t list = 0; frame->has_overflowed && list <= layer->node_count; list++) {
        drop_finished(runner, frame, nn_layer_operands(g->graph, layer, list, false), position);
        drop_finished(runner, frame, nn_layer_operands(g->graph, layer, list, true), position);
    }
    return NN_OK;
}

nn_status nn_run_frame(nn_runner *runner, nn_frame *frame, size_t first, size_t end,
                       nn_error *error)
{
    for (size_t position = first; position < end; position++)
        NN_TRY(run_layer(runner, frame, position, error));
    return NN_OK;
}

void nn_start_run(nn_runner *runner)
{
    runner->loop_turns = 0;
    runner->started_ns = runner->options.timeout_ns > 0 ? nn_now_ns() : 0;
}

nn_status nn_check_progress(const nn_runner *runner, nn_error *error)
{
    const nn_run_options *options = &runner->options;
    if (options->is_cancelled && options->is_cancelled(options->context))
        return nn_fail(error, NN_CANCELLED, "the run was cancelled");
    if (options->timeout_ns > 0 && nn_now_ns() - runner->started_ns > options->timeout_ns)
        return nn_fail(error, NN_TIMEOUT, "the run outlasted its timeout of %g s",
                       (double)options->timeout_ns / 1e9);
    return NN_OK;
}

nn_status nn_runner_run_layers(nn_runner *runner, size_t first, size_t end, nn_error *error)
{
    nn_frame *frame = &runner->frames[runner->plan->entry];
    size_t count = frame->planned->graph->layer_count;
    NN_CHECK(error, first <= end && end <= count, "layers %zu to %zu are not among the graph's %zu",
             first, end, count);
    nn_start_run(runner);
    return nn_run_frame(runner, frame, first, end, error);
}

nn_status nn_runner_run(nn_runner *runner, nn_error *error)
{
    const nn_graph *graph = nn_plan_graph(runner->plan);
    for (size_t k = 0; k < graph->inputs.count; k++)
        NN_CHECK(error, nn_runner_tensor(runner, graph->inputs.id[k])->data,
                 "input %zu has not been set", k);
    return nn_runner_run_layers(runner, 0, graph->layer_count, error);
}
