/* Running IF, WHILE and variables. */
#include "interp/control.h"

#include "base/os.h"
#include "kernels/registry.h"

enum { DEFAULT_LOOP_LIMIT = 1000000 };

static nn_frame *callee(const nn_control_call *c, size_t k)
{
    return &c->runner->frames[c->node->params.control.graphs[k]];
}

static const nn_tensor *input_of(const nn_frame *frame, size_t k)
{
    return &frame->slots[frame->planned->graph->inputs.id[k]].tensor;
}

static const nn_tensor *output_of(const nn_frame *frame, size_t k)
{
    return &frame->slots[frame->planned->graph->outputs.id[k]].tensor;
}

static nn_status pass(const nn_control_call *c, nn_frame *frame, size_t k, const nn_tensor *value)
{
    return nn_assign_value(c->runner, frame, frame->planned->graph->inputs.id[k], value, c->error);
}

static nn_status call(const nn_control_call *c, nn_frame *frame)
{
    nn_status status =
        nn_run_frame(c->runner, frame, 0, frame->planned->graph->layer_count, c->error);
    return status == NN_OK ? NN_OK : nn_error_within(c->error, "subgraph %zu", frame->index);
}

nn_status nn_read_condition(const nn_control_call *c, const nn_tensor *condition, bool *holds)
{
    NN_REQUIRE(c, nn_count(condition) == 1, "its condition has %zu elements, not one",
               nn_count(condition));
    *holds = nn_int_at(condition, 0) != 0;
    return NN_OK;
}

/* A branch that calls further subgraphs counts as a turn: nesting can double the work at each
 * level. */
nn_status nn_count_turn(const nn_control_call *c)
{
    uint64_t limit =
        c->runner->options.loop_limit > 0 ? c->runner->options.loop_limit : DEFAULT_LOOP_LIMIT;
    if (++c->runner->loop_turns > limit)
        return nn_fail(c->error, NN_LIMIT, "the run is past the limit of %llu loop turns",
                       (unsigned long long)limit);
    return nn_check_progress(c->runner, c->error);
}

nn_status nn_choose_branch(const nn_control_call *c, nn_frame **branch)
{
    bool holds;
    NN_TRY(nn_read_condition(c, c->in[0], &holds));
    size_t branches = c->node->params.control.branches, chosen = holds ? 0 : 1;
    if (branches > 0) {
        uint64_t index = (uint64_t)nn_int_at(c->in[0], 0);
        chosen = index < branches ? (size_t)index : branches - 1;
    }
    *branch = callee(c, chosen);
    return NN_OK;
}

static nn_status run_if(const nn_control_call *c)
{
    nn_frame *branch;
    NN_TRY(nn_choose_branch(c, &branch));
    if (branch->planned->calls_others)
        NN_TRY(nn_count_turn(c));
    for (size_t k = 1; k < c->node->in.count; k++)
        NN_TRY(pass(c, branch, k - 1, c->in[k]));
    NN_TRY(call(c, branch));
    for (size_t k = 0; k < c->node->out.count; k++)
        NN_TRY(c->deliver(c->context, k, output_of(branch, k)));
    return NN_OK;
}

/* The loop's values live in the condition's inputs between turns, so the body may swap them. */
static nn_status run_turn(const nn_control_call *c, nn_frame *condition, nn_frame *body)
{
    size_t updated = body->planned->graph->outputs.count;
    for (size_t k = 0; k < c->node->in.count; k++)
        NN_TRY(pass(c, body, k, input_of(condition, k)));
    NN_TRY(call(c, body));
    for (size_t k = 0; k < c->node->in.count; k++)
        NN_TRY(pass(c, condition, k, k < updated ? output_of(body, k) : input_of(body, k)));
    return NN_OK;
}

static nn_status run_while(const nn_control_call *c)
{
    nn_frame *condition = callee(c, 0), *body = callee(c, 1);
    uint64_t timeout = c->runner->options.loop_timeout_ns, started = timeout > 0 ? nn_now_ns() : 0;
    for (size_t k = 0; k < c->node->in.count; k++)
        NN_TRY(pass(c, condition, k, c->in[k]));
    for (;;) {
        bool holds;
        NN_TRY(call(c, condition));
        NN_TRY(nn_read_condition(c, output_of(condition, 0), &holds));
        if (!holds)
            break;
        if (timeout > 0 && nn_now_ns() - started > timeout)
            return nn_fail(c->error, NN_TIMEOUT, "the loop outlasted its timeout of %g s",
                           (double)timeout / 1e9);
        NN_TRY(nn_count_turn(c));
        NN_TRY(run_turn(c, condition, body));
    }
    for (size_t k = 0; k < c->node->out.count; k++)
        NN_TRY(c->deliver(c->context, k, input_of(condition, k)));
    return NN_OK;
}

static nn_status run_once(const nn_control_call *c)
{
    nn_frame *frame = callee(c, 0);
    if (!frame->was_called)
        NN_TRY(call(c, frame));
    frame->was_called |= !c->runner->is_isolated;
    return NN_OK;
}

static nn_status access_variable(const nn_control_call *c)
{
    uint64_t index = nn_count(c->in[0]) == 1 ? (uint64_t)nn_int_at(c->in[0], 0) : UINT64_MAX;
    NN_REQUIRE(c, index < c->runner->plan->model->variable_count, "its handle names no variable");
    nn_slot *variable = &c->runner->variables[index];
    if (c->node->op == &nn_op_assign_variable)
        return nn_assign_variable(c->runner, variable, c->in[1], c->error);
    NN_REQUIRE(c, variable->tensor.data, "the variable is read before it is assigned");
    return c->deliver(c->context, 0, &variable->tensor);
}

nn_status nn_run_control(const nn_control_call *c)
{
    const nn_op *op = c->node->op;
    if (op == &nn_op_if)
        return run_if(c);
    if (op == &nn_op_while)
        return run_while(c);
    if (op == &nn_op_call_once)
        return run_once(c);
    if (op != &nn_op_var_handle)
        return access_variable(c);
    int32_t handle = c->node->params.control.variable;
    return c->deliver(c->context, 0, &(nn_tensor){.type = NN_RESOURCE, .data = &handle});
}
