/* A bound carried through many steps soon allows anything, so each step of a sequence starts from
 * the back end's own previous output, and only the cell state carries a bound. */
#include "validate/diff/evidence/recurrent.h"

#include "kernels/recurrent/sequence.h"

typedef struct {
    const nn_node *node;
    const nn_tensor **in;
    nn_tensor **out;
} step_operands;

static nn_status copy_operands(void *context, nn_params *params, const nn_tensor **in,
                               nn_tensor **out, nn_error *error)
{
    step_operands *o = context;
    (void)params;
    for (size_t i = 0; i < o->node->in.count; i++)
        o->in[i] = in[i];
    o->out = out;
    return nn_fail(error, NN_UNSUPPORTED, "only the operands were wanted");
}

static nn_status run_steps(const nn_layer_call *call, nn_arena *arena, nn_tensor **shadows)
{
    const nn_node *node = call->node;
    const nn_ids *outputs = &call->layer->out;
    step_operands o = {node};
    nn_tensor *unused;
    NN_NEW(arena, call->error, o.in, node->op->inputs.max);
    NN_NEW(arena, call->error, unused, outputs->count);
    NN_TRY(nn_replay_state(call->replay, call->position));
    nn_node_edit edit = {node, copy_operands, &o, NULL};
    nn_status status = nn_run_edited_layer(call->replay->runner, call->position, call->inputs,
                                           unused, &call->method, &edit, arena, call->error);
    if (!o.out)
        return status;
    for (size_t k = 0; k < node->out.count && nn_observed_input(node->op, k) >= 0; k++)
        o.in[nn_observed_input(node->op, k)] = nn_held(call->replay, node->out.id[k]);

    nn_operation operation = {node->op, &node->params,        o.in,
                              o.out,    node->op->inputs.max, node->out.count};
    nn_method method = call->method;
    method.goal = NN_SHADOWS;
    NN_TRY(nn_evaluate(&operation, NULL, &method, NULL, NULL, arena, call->error));
    NN_NEW(arena, call->error, *shadows, outputs->count);
    for (size_t i = 0; i < outputs->count; i++)
        for (size_t k = 0; k < node->out.count; k++)
            if (o.out[k] && node->out.id[k] == outputs->id[i])
                (*shadows)[i] = *o.out[k];
    return NN_OK;
}

nn_status nn_shadows_by_step(const nn_layer_call *call, nn_arena *arena, nn_tensor **shadows)
{
    *shadows = NULL;
    if (!call->node || call->node->op->family != NN_FAMILY_RECURRENT)
        return NN_OK;
    if (nn_storage_of(call->replay, call->position, NN_FORMAT_UNSET) <= NN_STORED_INT16 ||
        nn_inherits_state(call->replay->graph, call->position))
        return nn_fail(call->error, NN_UNSUPPORTED, "it has no bounds");
    if (nn_observed_input(call->node->op, 0) < 0 || call->layer->node_count != 1 || call->sample)
        return NN_OK;
    return run_steps(call, arena, shadows);
}
