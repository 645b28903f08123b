/* A bound carried through many steps soon allows anything, so each step of a sequence starts from
 * the back end's own previous output, and only the cell state carries a bound. */
#include "validate/diff/judge.h"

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

static nn_status estimate_steps(const nn_trial *trial, const nn_site *site, nn_arena *arena,
                                nn_estimate **estimates)
{
    const nn_node *node = site->node;
    const nn_ids *outputs = &site->layer->out;
    step_operands o = {node};
    nn_tensor *unused;
    NN_NEW(arena, site->error, o.in, node->op->inputs.max);
    NN_NEW(arena, site->error, unused, outputs->count);
    nn_node_edit edit = {node, copy_operands, &o, NULL};
    nn_status status = nn_run_edited_layer(site->runner, site->position, site->inputs, unused,
                                           &site->method, &edit, arena, site->error);
    if (!o.out)
        return status;
    for (size_t k = 0; k < node->out.count && nn_observed_input(node->op, k) >= 0; k++)
        o.in[nn_observed_input(node->op, k)] =
            nn_held(trial->judge->graph, trial->dump, node->out.id[k]);

    nn_operation operation = {node->op, &node->params,        o.in,
                              o.out,    node->op->inputs.max, node->out.count};
    nn_method method = site->method;
    method.goal = NN_SHADOWS;
    NN_TRY(nn_evaluate(&operation, NULL, &method, NULL, NULL, arena, site->error));
    NN_NEW(arena, site->error, *estimates, outputs->count);
    for (size_t i = 0; i < outputs->count; i++)
        for (size_t k = 0; k < node->out.count; k++)
            if (o.out[k] && node->out.id[k] == outputs->id[i])
                NN_TRY(nn_estimate_from(o.out[k],
                                        nn_plan_tensor(trial->judge->plan, outputs->id[i]), &method,
                                        arena, site->error, &(*estimates)[i]));
    return NN_OK;
}

nn_status nn_estimate_layer(const nn_trial *trial, const nn_site *site, nn_arena *arena,
                            nn_estimate **estimates)
{
    if (!site->node || site->node->op->family != NN_FAMILY_RECURRENT)
        return nn_estimate_printed(trial, site, arena, estimates);
    if (nn_is_quantized(nn_trial_actual(trial, trial->output)) ||
        nn_inherits_state(trial->judge->graph, site->position))
        return nn_fail(site->error, NN_UNSUPPORTED, "it has no bounds");
    if (nn_observed_input(site->node->op, 0) < 0 || site->layer->node_count != 1)
        return nn_site_estimate(site, NULL, arena, estimates);
    return estimate_steps(trial, site, arena, estimates);
}
