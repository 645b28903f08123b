/* Gives each layer inputs of its own, for many layers in one run. */
#include "jobs/hunt/search.h"

#include "base/choices.h"
#include "jobs/hunt/findings.h"
#include "jobs/hunt/trial.h"
#include "jobs/side_by_side.h"
#include "validate/generate/inputs.h"

static bool is_float16(nn_format format)
{
    return format != NN_FORMAT_UNSET && nn_exponent_bits(format) < 8;
}

static bool has_float16(const nn_hunter *h)
{
    const nn_device *device = &h->result.device;
    const nn_profile *profile = h->exposed ? &h->device : h->setup.planning.profile;
    bool found = is_float16(h->result.precision) || is_float16(profile->real.accumulator) ||
                 is_float16(profile->matrix.operands.format) || h->setup.planning.layer_precisions;
    for (const nn_accuracy *row = device->rows; row && row < device->rows + device->row_count;
         row++)
        found = found || is_float16(row->stores) || is_float16(row->inputs) ||
                is_float16(row->activations) || is_float16(row->inside) ||
                is_float16(row->operands.format);
    return found;
}

/* The layer whose output this one only clamps, as a device would within it; or -1. */
static int clamped_layer(const nn_hunter *h, const nn_layer *layer)
{
    const char *clamps = "Relu|Clip|RELU|RELU6|RELU_N1_TO_1|RELU_0_TO_1";
    if (nn_choice_position(clamps, layer->source_op) < 0 || layer->in.count == 0 ||
        layer->in.id[0] == NN_OMITTED)
        return -1;
    return h->graph->values[layer->in.id[0]].layer;
}

static nn_status group_layers(nn_hunter *h, const nn_generator *g, nn_unit_groups *groups)
{
    for (size_t l = 0; l < h->graph->layer_count; l++) {
        if (!h->is_cuttable[l] || !nn_pattern_applies(g, l, NN_MANY_SIZES))
            continue;
        NN_TRY(nn_place_unit(h->job, h->graph, h->values, (nn_unit){l, -1}, groups));
        int before = clamped_layer(h, &h->graph->layers[l]);
        if (before >= 0 && nn_pattern_applies(g, (size_t)before, NN_MANY_SIZES))
            NN_TRY(nn_place_unit(h->job, h->graph, h->values, (nn_unit){(size_t)before, (int)l},
                                 groups));
    }
    return NN_OK;
}

static void release_arena(void *arena)
{
    nn_arena_free(arena);
}

static nn_status try_pattern(nn_hunter *h, const nn_generator *g, const nn_unit *units,
                             size_t count, nn_pattern pattern, nn_trial **trial)
{
    nn_job job = {g->arena, g->error};
    bool *layers;
    nn_tensor *values = nn_arena_copy(g->arena, h->values, h->graph->value_count, sizeof *values);
    if (!values)
        return nn_out_of_memory(g->error);
    for (const nn_unit *unit = units; unit < units + count; unit++)
        NN_TRY(nn_generate(g, unit->layer,
                           nn_pattern_applies(g, unit->layer, pattern) ? pattern : NN_MANY_SIZES,
                           (uint64_t)unit->layer * NN_PATTERN_COUNT + pattern, values));
    NN_TRY(nn_layers_of_units(&job, h->graph, units, count, &layers));
    NN_TRY(nn_cut_trial(h, layers,
                        &(nn_trial){.values = values, .pattern = nn_pattern_name(pattern)}, trial));
    return nn_conduct(h, *trial);
}

static nn_status try_group(nn_hunter *h, const nn_generator *g, const nn_unit *units, size_t count);

/* Not every device takes many inputs and outputs, nor every layer on its own. */
static nn_status split_group(nn_hunter *h, const nn_generator *g, const nn_unit *units,
                             size_t count)
{
    if (count > 1) {
        NN_TRY(try_group(h, g, units, count / 2));
        return try_group(h, g, units + count / 2, count - count / 2);
    }
    nn_layer_report *report = &h->result.layers[units->layer];
    report->status = NN_LAYER_UNCHECKED;
    report->note = "it does not run on its own, so it could be given no generated inputs";
    return NN_OK;
}

static nn_status try_group(nn_hunter *h, const nn_generator *g, const nn_unit *units, size_t count)
{
    for (nn_pattern pattern = 0; pattern < NN_PATTERN_COUNT && !h->smallest; pattern++) {
        bool applies = false;
        for (size_t k = 0; k < count; k++)
            applies = applies || nn_pattern_applies(g, units[k].layer, pattern);
        if (!applies)
            continue;
        nn_trial *t;
        nn_arena_free(g->arena);
        NN_TRY(try_pattern(h, g, units, count, pattern, &t));
        /* Once the model has run, only the values can be why it does not. */
        if (t->outcome == NN_TRIAL_WRONG || (t->outcome == NN_TRIAL_BROKEN && pattern > 0))
            return nn_pursue(h, t);
        bool has_run = t->outcome == NN_TRIAL_SOUND || t->outcome == NN_TRIAL_DOUBTFUL;
        NN_TRY(nn_take_cleared(h, t));
        nn_drop_trial(t);
        if (!has_run)
            return split_group(h, g, units, count);
    }
    return NN_OK;
}

nn_status nn_search_generated(nn_hunter *h)
{
    nn_generator g = {h->runner, h->values, has_float16(h), .error = h->job->error};
    nn_unit_groups groups = {0};
    NN_NEW(h->job->arena, h->job->error, g.arena, 1);
    NN_TRY(nn_arena_defer(h->job->arena, release_arena, g.arena, h->job->error));
    NN_TRY(group_layers(h, &g, &groups));
    for (size_t k = 0; k < groups.count; k++)
        NN_TRY(try_group(h, &g, groups.groups[k].units, groups.groups[k].count));
    if (h->smallest)
        return NN_OK;
    return NN_FINDING(h, "each layer also ran on generated inputs%s",
                      g.has_float16 ? ", within the range of float16" : "");
}
