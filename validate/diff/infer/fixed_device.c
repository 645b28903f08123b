#include "validate/diff/infer/fixed_device.h"

#include "validate/diff/infer/fixed_formats.h"

#include <limits.h>

typedef struct {
    nn_replay *replay;
    nn_layer_span *spans;
    nn_fixed_fit *fits;
    size_t count;
} fixed_spans;

bool nn_lies_on_grids(const nn_graph *graph, const nn_dump *dump)
{
    enum { LOOKED_AT = 1024 }; /* values of each tensor */
    size_t on = 0, off = 0;
    for (size_t id = 0; id < graph->value_count; id++) {
        nn_tensor start = dump->tensors[id].tensor;
        if (nn_is_quantized(&graph->values[id].tensor))
            return false;
        if (!start.data || graph->values[id].layer < 0)
            continue;
        start.shape = NN_SHAPE(nn_count(&start) < LOOKED_AT ? nn_count(&start) : LOOKED_AT);
        nn_fixed_grid grid = nn_fixed_grid_of(&start);
        *(grid.is_fixed ? &on : &off) += grid.nonzero > 0;
    }
    return on > 0 && on >= off;
}

static nn_status open_spans(fixed_spans *all)
{
    nn_replay *replay = all->replay;
    NN_NEW(replay->arena, replay->error, all->spans, replay->graph->layer_count);
    NN_NEW(replay->arena, replay->error, all->fits, replay->graph->layer_count);
    for (size_t position = 0; position < replay->graph->layer_count; position++) {
        const nn_ids *out = &replay->graph->layers[position].out;
        const nn_tensor *actual = out->count > 0 ? nn_held(replay, out->id[0]) : NULL;
        if (!actual || actual->type != NN_F32 || nn_count(actual) == 0)
            continue;
        NN_TRY(nn_span_open(replay, position, replay->arena, &all->spans[all->count]));
        all->count += !all->spans[all->count].gap;
    }
    return NN_OK;
}

static bool multiplies(const nn_layer_span *span)
{
    const nn_node *node = nn_main_node(span->replay->graph, nn_span_last(span));
    return node && node->op->factors;
}

/* Fixed point must give the bits of a layer that no float arithmetic gives. It is ruled out by a
 * product off any grid that is as exact as float32, and outvoted by those as exact as bfloat16. */
static bool shows_fixed_point(const fixed_spans *all)
{
    size_t shown = 0, against = 0;
    for (size_t i = 0; i < all->count; i++) {
        const nn_fixed_fit *fit = &all->fits[i];
        nn_fixed_grid grid = nn_fixed_grid_of(nn_span_actual(&all->spans[i], 0));
        bool is_float = multiplies(&all->spans[i]) && !grid.is_fixed && grid.nonzero > 0 &&
                        fit->outcome == NN_FIXED_UNEXPLAINED;
        if (is_float && fit->float_error < 0x1p-16)
            return false;
        against += is_float && fit->float_error < 0x1p-7;
        shown += fit->outcome == NN_FIXED_EXPLAINED && fit->float_error > 0x1p-20;
    }
    return shown > against;
}

static nn_status add_entry(nn_replay *replay, nn_fixed_entry *entries, size_t *count,
                           const char *name, nn_fixed_layer formats)
{
    entries[(*count)++] = (nn_fixed_entry){name, false, formats};
    return name ? NN_OK : nn_out_of_memory(replay->error);
}

static bool reads_value(const nn_layer_span *span, int id)
{
    for (size_t k = 0; k < span->count; k++)
        if (nn_ids_have(nn_span_layer(span, k)->in, id))
            return true;
    return false;
}

/* Of several entries for one name the first holds, so explained spans go first. */
static nn_status add_span(const fixed_spans *all, size_t i, bool *has_entry,
                          nn_fixed_entry *entries, size_t *count)
{
    nn_replay *replay = all->replay;
    const nn_graph *graph = replay->graph;
    const nn_layer_span *span = &all->spans[i];
    const nn_fixed_guess *guess = &all->fits[i].guess;
    for (size_t k = 0; k < span->count; k++) {
        if (has_entry[span->layers[k]])
            continue;
        has_entry[span->layers[k]] = true;
        NN_TRY(add_entry(replay, entries, count,
                         nn_arena_format(replay->arena, "#%d", nn_span_layer(span, k)->index),
                         nn_layer_of_guess(guess)));
    }
    for (size_t k = 0; k < graph->inputs.count && guess->role[NN_FIXED_INPUTS].width > 0; k++) {
        if (has_entry[graph->layer_count + k] || !reads_value(span, graph->inputs.id[k]))
            continue;
        has_entry[graph->layer_count + k] = true;
        NN_TRY(add_entry(replay, entries, count, nn_arena_format(replay->arena, "input#%zu", k),
                         (nn_fixed_layer){{[NN_FIXED_RESULT] = guess->role[NN_FIXED_INPUTS]}}));
    }
    return NN_OK;
}

/* One value serves the whole design, so it is that of the spans which only one of the two fits. */
static nn_status needs_decimals(const fixed_spans *all, bool *decimal)
{
    *decimal = false;
    for (size_t i = 0; i < all->count && !*decimal; i++) {
        const nn_fixed_fit *fit = &all->fits[i];
        if (fit->outcome >= NN_FIXED_EXPLAINED && fit->guess.decimal_constants)
            NN_TRY(nn_needs_decimal_constants(&all->spans[i], &fit->guess, decimal));
    }
    return NN_OK;
}

static const char *summarize(const fixed_spans *all)
{
    int least = INT_MAX, most = INT_MIN;
    for (size_t i = 0; i < all->count; i++) {
        nn_fixed_grid grid = nn_fixed_grid_of(nn_span_actual(&all->spans[i], 0));
        if (all->fits[i].outcome != NN_FIXED_EXPLAINED || !grid.is_fixed)
            continue;
        least = grid.fraction_bits < least ? grid.fraction_bits : least;
        most = grid.fraction_bits > most ? grid.fraction_bits : most;
    }
    nn_arena *arena = all->replay->arena;
    return least == most
               ? nn_arena_format(arena, "fixed point with %d fraction bits", most)
               : nn_arena_format(arena, "fixed point with %d to %d fraction bits", least, most);
}

static const char *doubt_of(nn_fixed_outcome outcome)
{
    if (outcome == NN_FIXED_BY_LUCK)
        return "it has too few values to prove its fixed-point formats: dump a batch, or give them "
               "with --profile";
    if (outcome == NN_FIXED_TOO_COARSE)
        return "the fixed-point formats that fit it lose as much as a bug would: if they are the "
               "design's, give them with --profile";
    return NULL;
}

static nn_status describe_design(const fixed_spans *all, nn_fixed_device *device)
{
    nn_replay *replay = all->replay;
    size_t room = replay->graph->layer_count + replay->graph->inputs.count;
    nn_fixed_entry *entries;
    bool *has_entry;
    NN_NEW(replay->arena, replay->error, entries, room);
    NN_NEW(replay->arena, replay->error, has_entry, room);
    NN_NEW(replay->arena, replay->error, device->doubts, replay->graph->layer_count);
    device->rules = (nn_fixed_rules){.is_on = true, .entries = entries};
    for (int is_explained = 1; is_explained >= 0; is_explained--)
        for (size_t i = 0; i < all->count; i++)
            if ((all->fits[i].outcome != NN_FIXED_UNEXPLAINED) == is_explained)
                NN_TRY(add_span(all, i, has_entry, entries, &device->rules.entry_count));
    for (size_t i = 0; i < all->count; i++)
        device->doubts[all->spans[i].layers[all->spans[i].count - 1]] =
            doubt_of(all->fits[i].outcome);
    NN_TRY(needs_decimals(all, &device->rules.decimal_constants));
    device->summary = summarize(all);
    return device->summary ? NN_OK : nn_out_of_memory(replay->error);
}

nn_status nn_infer_fixed_device(nn_replay *replay, nn_fixed_device *device)
{
    fixed_spans all = {replay};
    *device = (nn_fixed_device){0};
    NN_TRY(open_spans(&all));
    /* The second turn has the formats of later layers to try, and only it searches. */
    for (int turn = 0; turn < 2; turn++)
        for (size_t i = 0; i < all.count; i++) {
            nn_fixed_fit fit = all.fits[i];
            nn_report_progress(replay, "finding formats", (size_t)turn * all.count + i,
                               2 * all.count);
            if (fit.outcome == NN_FIXED_UNEXPLAINED || fit.outcome == NN_FIXED_BY_LUCK)
                NN_TRY(nn_fit_fixed_formats(&all.spans[i], all.fits, all.count, turn > 0, &fit));
            all.fits[i] = fit;
        }
    return shows_fixed_point(&all) ? describe_design(&all, device) : NN_OK;
}
