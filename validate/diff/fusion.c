/* A dumped tensor may be a rounded copy, while the next layer read the value before that rounding
 * and before the type's saturation. A fused activation always applies. */
#include "validate/diff/judge.h"

#include <math.h>

void nn_lift_saturation(const nn_site *site, nn_estimate *e)
{
    if (!nn_is_quantized(&e->like) || e->like.quant.channels > 0)
        return;
    nn_bounds real = nn_activation_bounds(site->node->params.activation);
    e->low = real.low / e->like.quant.scale + e->zero;
    e->high = real.high / e->like.quant.scale + e->zero;
}

/* Each link of a chain recomputes all before it, and may have two inputs. */
enum { LONGEST_CHAIN = 8 };

static nn_status fuse_chain(const nn_trial *trial, const nn_site *site, nn_fusion how, int links,
                            nn_arena *arena, nn_site *fused);

static bool is_rounded_result(const nn_judge *judge, int id)
{
    return id != NN_OMITTED && judge->graph->values[id].layer >= 0 &&
           nn_is_quantized(&judge->graph->values[id].tensor) &&
           !nn_plan_is_constant(judge->plan, id);
}

/* How an earlier layer was judged, or NULL. */
static const nn_trial *trial_of(const nn_trial *reader, int position)
{
    for (size_t t = 0; t < reader->judge->trial_count; t++) {
        const nn_trial *trial = &reader->judge->trials[t];
        if (trial->basis != NN_BY_NOTHING && trial->dump == reader->dump &&
            trial->layers[trial->count - 1] == (size_t)position)
            return trial;
    }
    return NULL;
}

/* The dumped copy says where the back end's own value lay, which is not the estimate if the layer
 * is faulty. A clamped copy bounds it on one side only. */
static void keep_near_copy(const nn_tensor *copy, nn_estimate *e)
{
    if (!copy || !nn_is_quantized(copy) || nn_count(copy) != e->count)
        return;
    for (size_t i = 0; i < e->count; i++) {
        double code = nn_stored_at(copy, i), *value = &e->at[i].value;
        if (code > e->low && *value < code - 0.5)
            *value = code - 0.5;
        if (code<e->high && * value> code + 0.5)
            *value = code + 0.5;
    }
}

/* A back end that computes in float16 holds the value in that, in place of the integer. */
static void allow_for_float16(const nn_site *site, nn_tensor *unrounded)
{
    if (nn_precision_of(&site->method) != NN_FORMAT_F16)
        return;
    nn_real *values = unrounded->data;
    for (size_t i = 0, count = nn_count(unrounded); i < count; i++)
        values[i].error = 0x1p-10 * fabs(values[i].value);
}

static nn_status recompute_unrounded(const nn_trial *reader, int id, int depth, int links,
                                     nn_arena *arena, nn_tensor *unrounded)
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
    nn_site dumped = site;
    const nn_trial *judged = trial_of(reader, producer);
    bool is_link = judged && judged->basis == NN_BY_FUSION && links < LONGEST_CHAIN;
    nn_fusion how = is_link ? judged->fusion : (nn_fusion){0};
    if (depth > how.depth && links < LONGEST_CHAIN)
        how.depth = depth;
    NN_TRY(fuse_chain(&trial, &dumped, how, links + 1, arena, &site));
    NN_TRY(nn_site_estimate(&site, NULL, arena, &estimates));
    for (size_t k = 0; k < site.layer->out.count; k++)
        if (site.layer->out.id[k] == id) {
            keep_near_copy(nn_held(judge->graph, reader->dump, id), &estimates[k]);
            nn_lift_saturation(&site, &estimates[k]);
            NN_TRY(nn_estimate_unrounded(&estimates[k], arena, judge->error, unrounded));
            if (links == 1 && nn_is_quantized(&estimates[k].like))
                allow_for_float16(&site, unrounded);
            return NN_OK;
        }
    return nn_fail(judge->error, NN_UNSUPPORTED, "no layer computes this input");
}

static nn_status fuse_chain(const nn_trial *trial, const nn_site *site, nn_fusion how, int links,
                            nn_arena *arena, nn_site *fused)
{
    size_t count = site->layer->in.count;
    *fused = *site;
    fused->inputs = (const nn_tensor **)nn_arena_copy(arena, (const void *)site->inputs, count,
                                                      sizeof(nn_tensor *));
    if (!fused->inputs)
        return nn_out_of_memory(site->error);
    for (size_t i = 0; i < count; i++) {
        int id = site->layer->in.id[i];
        if (how.depth > 0 ? !is_rounded_result(trial->judge, id) : i > 1 || !(how.inputs >> i & 1))
            continue;
        nn_tensor *unrounded;
        NN_NEW(arena, site->error, unrounded, 1);
        NN_TRY(recompute_unrounded(trial, id, how.depth - 1, links, arena, unrounded));
        fused->inputs[i] = unrounded;
    }
    return NN_OK;
}

nn_status nn_fuse_inputs(const nn_trial *trial, const nn_site *site, nn_fusion how, nn_arena *arena,
                         nn_site *fused)
{
    return fuse_chain(trial, site, how, 1, arena, fused);
}

double nn_fused_average_error(const nn_trial *trial, const nn_site *site)
{
    nn_family family = site->node->op->family;
    if (family != NN_FAMILY_AVERAGE_POOL && family != NN_FAMILY_MEAN)
        return 0;
    const nn_value *input = &trial->judge->graph->values[site->layer->in.id[0]];
    const nn_trial *source = trial_of(trial, input->layer);
    bool is_coarse = source && (source->basis == NN_BY_COARSE || source->basis == NN_BY_FUSION);
    return is_coarse && nn_is_quantized(&input->tensor) ? 0.25 * input->tensor.quant.scale : 0;
}
