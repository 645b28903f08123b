/* A dumped tensor may be a rounded copy, while the next layer read the value before that rounding
 * and before the type's saturation. A fused activation always applies. */
#include "validate/diff/judge.h"

void nn_lift_saturation(const nn_site *site, nn_estimate *e)
{
    if (!nn_is_quantized(&e->like) || e->like.quant.channels > 0)
        return;
    nn_bounds real = nn_activation_bounds(site->node->params.activation);
    e->low = real.low / e->like.quant.scale + e->zero;
    e->high = real.high / e->like.quant.scale + e->zero;
}

static nn_status recompute_unrounded(const nn_trial *reader, int id, nn_arena *arena,
                                     nn_tensor *unrounded)
{
    nn_judge *judge = reader->judge;
    int producer = id == NN_OMITTED ? -1 : judge->graph->values[id].layer;
    if (producer < 0 || nn_plan_is_constant(judge->plan, id))
        return nn_fail(judge->error, NN_UNSUPPORTED, "no layer computes this input");
    nn_trial trial;
    NN_TRY(nn_trial_open(judge, reader->dump, (size_t)producer, arena, &trial));
    if (trial.note)
        return nn_fail(judge->error, NN_UNSUPPORTED, "%s", trial.note);
    trial.precision = reader->precision;

    nn_pass pass;
    nn_site site;
    nn_estimate *estimates;
    NN_TRY(nn_pass_start(&trial, arena, &pass));
    NN_TRY(nn_pass_run(&trial, &pass, 0, trial.count - 1, &judge->profiles[0], arena));
    NN_TRY(nn_pass_site(&trial, &pass, trial.count - 1, arena, &site));
    NN_TRY(nn_site_estimate(&site, NULL, arena, &estimates));
    for (size_t k = 0; k < site.layer->out.count; k++)
        if (site.layer->out.id[k] == id) {
            nn_lift_saturation(&site, &estimates[k]);
            return nn_estimate_unrounded(&estimates[k], arena, judge->error, unrounded);
        }
    return nn_fail(judge->error, NN_UNSUPPORTED, "no layer computes this input");
}

nn_status nn_fuse_inputs(const nn_trial *trial, const nn_site *site, unsigned which,
                         nn_arena *arena, nn_site *fused)
{
    size_t count = site->layer->in.count;
    *fused = *site;
    fused->inputs = (const nn_tensor **)nn_arena_copy(arena, (const void *)site->inputs, count,
                                                      sizeof(nn_tensor *));
    if (!fused->inputs)
        return nn_out_of_memory(site->error);
    for (size_t i = 0; i < count && which >> i != 0; i++) {
        if (!(which & NN_BIT(i)))
            continue;
        nn_tensor *unrounded;
        NN_NEW(arena, site->error, unrounded, 1);
        NN_TRY(recompute_unrounded(trial, site->layer->in.id[i], arena, unrounded));
        fused->inputs[i] = unrounded;
    }
    return NN_OK;
}
