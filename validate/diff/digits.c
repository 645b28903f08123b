/* Floats that were printed with few digits are known only to their last one. */
#include "validate/diff/judge.h"

#include <math.h>

double nn_print_error(const nn_dump *dump, int id, double value)
{
    const nn_dumped *dumped = &dump->tensors[id];
    return isfinite(value) ? fmax(dumped->absolute_error, dumped->relative_error * fabs(value)) : 0;
}

static bool is_printed(const nn_dump *dump, int id)
{
    return id != NN_OMITTED && nn_print_error(dump, id, 1) > 0;
}

static nn_status blur_input(const nn_trial *trial, int id, nn_arena *arena, const nn_tensor **input)
{
    nn_tensor *blurred;
    NN_NEW(arena, trial->judge->error, blurred, 1);
    *blurred = (nn_tensor){NN_SHADOW, (*input)->shape};
    NN_TRY(nn_tensor_alloc(blurred, arena, trial->judge->error));
    for (size_t i = 0, count = nn_count(blurred); i < count; i++) {
        double value = nn_real_at(*input, i).value;
        ((nn_real *)blurred->data)[i] = (nn_real){value, nn_print_error(trial->dump, id, value)};
    }
    *input = blurred;
    return NN_OK;
}

nn_status nn_estimate_printed(const nn_trial *trial, const nn_site *site, nn_arena *arena,
                              nn_estimate **estimates)
{
    const nn_layer *layer = site->layer;
    nn_site blurred = *site;
    blurred.inputs = (const nn_tensor **)nn_arena_copy(arena, (const void *)site->inputs,
                                                       layer->in.count, sizeof(nn_tensor *));
    if (!blurred.inputs)
        return nn_out_of_memory(site->error);
    for (size_t i = 0; i < layer->in.count; i++)
        if (blurred.inputs[i] && is_printed(trial->dump, layer->in.id[i]))
            NN_TRY(blur_input(trial, layer->in.id[i], arena, &blurred.inputs[i]));
    NN_TRY(nn_site_estimate(&blurred, NULL, arena, estimates));
    for (size_t k = 0; k < layer->out.count; k++) {
        nn_estimate *e = &(*estimates)[k];
        for (size_t i = 0; is_printed(trial->dump, layer->out.id[k]) && i < e->count; i++)
            e->at[i].error += nn_print_error(trial->dump, layer->out.id[k], e->at[i].value);
        /* The lost digits are no sum's rounding, and do not shrink with its length. */
        if (nn_has_printed_operand(trial, layer))
            e->terms = 0;
    }
    return NN_OK;
}

bool nn_has_printed_operand(const nn_trial *trial, const nn_layer *layer)
{
    bool found = false;
    for (size_t i = 0; i < layer->in.count; i++)
        found = found || is_printed(trial->dump, layer->in.id[i]);
    for (size_t i = 0; i < layer->out.count; i++)
        found = found || is_printed(trial->dump, layer->out.id[i]);
    return found;
}
