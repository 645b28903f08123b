/* A layer that is fused with a faulty one reads values that nothing can recompute, and the dump
 * gives them only to half a step. Errors that this can cause are not its own. The dump has failed
 * already, so this can never make it pass. */
#include "validate/diff/judge.h"

#include <math.h>

static bool has_shown_fusion(const nn_trial *trial)
{
    const nn_judge *judge = trial->judge;
    for (size_t t = 0; t < judge->trial_count; t++)
        if (judge->trials[t].basis == NN_BY_FUSION)
            return true;
    return false;
}

/* The failed trial that made this quantized input, perhaps before a RESHAPE or the like; or NULL.
 */
static const nn_trial *faulty_source(const nn_trial *trial, const nn_site *site, size_t input)
{
    const nn_trial *source = nn_trial_behind(trial, site->layer->in.id[input]);
    while (source && source->status != NN_LAYER_FAULT && source->count == 1 &&
           !nn_layer_rounds(trial->judge, source->layers[0]) &&
           nn_trial_layer(source, 0)->in.count > 0)
        source = nn_trial_behind(trial, nn_trial_layer(source, 0)->in.id[0]);
    const nn_tensor *x = site->inputs[input];
    return source && source->status == NN_LAYER_FAULT && x && nn_is_quantized(x) ? source : NULL;
}

/* The most that an output moves when each faulty input moves by up to half a step. */
static nn_status measure_reach(const nn_trial *trial, const nn_site *site, const nn_site *fused,
                               const nn_estimate *still, nn_arena *arena, double *reach)
{
    for (size_t i = 0; i < site->layer->in.count; i++) {
        const nn_tensor *x = fused->inputs[i];
        if (!faulty_source(trial, site, i) || x->type != NN_SHADOW)
            continue;
        nn_real *values = x->data;
        for (size_t k = 0, count = nn_count(x); k < count; k++)
            values[k].value += nn_noise_at(i, k) / 2 * site->inputs[i]->quant.scale;
    }
    nn_estimate *shaken;
    NN_TRY(nn_site_estimate(fused, NULL, arena, &shaken));
    *reach = 0;
    for (size_t k = 0; k < still->count; k++)
        *reach = fmax(*reach, fabs(shaken[trial->output].at[k].value - still->at[k].value));
    return NN_OK;
}

static nn_status fits_inheritance(const nn_trial *trial, const nn_site *site, nn_fusion how,
                                  nn_arena *arena, bool *fits)
{
    nn_site fused;
    nn_estimate *estimates;
    double reach;
    NN_TRY(nn_fuse_inputs(trial, site, how, arena, &fused));
    NN_TRY(nn_site_estimate(&fused, NULL, arena, &estimates));
    nn_estimate *e = &estimates[trial->output];
    NN_TRY(measure_reach(trial, site, &fused, e, arena, &reach));
    /* The estimate and the back end's value may lie at opposite ends of a step. */
    for (size_t k = 0; k < e->count; k++)
        e->at[k].error += 2 * reach;
    *fits = nn_agree(e, nn_trial_actual(trial, trial->output), NULL).outside == 0;
    return NN_OK;
}

nn_status nn_excuse_heir(nn_trial *trial, const nn_site *site, nn_arena *arena)
{
    const nn_trial *source = NULL;
    for (size_t i = 0; !source && i < site->layer->in.count; i++)
        source = faulty_source(trial, site, i);
    if (!source || trial->judge->options->exact || nn_hidden_roundings(trial) > 0 ||
        !nn_layer_rounds(trial->judge, site->position) || !has_shown_fusion(trial))
        return NN_OK;
    nn_fusion ways[NN_MOST_FUSIONS];
    bool fits = false;
    for (size_t k = 0, count = nn_list_fusions(trial, site, ways); k < count && !fits; k++) {
        nn_status status = fits_inheritance(trial, site, ways[k], arena, &fits);
        if (nn_is_fatal(status))
            return status;
    }
    if (!fits)
        return NN_OK;
    return nn_trial_unchecked(trial,
                              "its errors may be those of the faulty op %d, if it read that "
                              "layer's result before rounding",
                              nn_trial_layer(source, source->count - 1)->index);
}
