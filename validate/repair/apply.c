#include "validate/repair/apply.h"

#include "validate/repair/equalize.h"
#include "validate/repair/ranges.h"

#include <math.h>
#include <stdlib.h>

/* A masked score this far below the lowest real one has under 1/3,000 of its weight, which is less
 * than an 8-bit softmax can show. */
static const double mask_margin = 8;
/* Swin's masks are this deep as published. */
static const double least_mask_depth = 100;

typedef struct {
    const nn_study *s;
    nn_recipe *recipe;
    nn_ties ties;
    bool *changed;
    nn_arena *scratch;
} applier;

static void set_range(applier *a, int id, nn_bounds range)
{
    if (!nn_set_range(a->s, a->recipe, &a->ties, id, range))
        return;
    for (int v = a->ties.first[id]; v >= 0; v = a->ties.next[v])
        if (a->s->graph->values[v].layer >= 0)
            a->changed[a->s->graph->values[v].layer] = true;
}

static void recalibrate(applier *a, int id, nn_remedy remedy)
{
    if (nn_is_coded(a->s, id) && !nn_is_tied_to_mask(a->s, &a->ties, id))
        set_range(a, id, nn_calibrate(a->s, a->recipe, &a->ties, id, remedy));
}

/* The mask takes the highest score below the lowest. What the softmax reads then clips there. */
static void clamp_masks(applier *a)
{
    const nn_study *s = a->s;
    double depth = 0;
    for (int id = 0; (size_t)id < s->graph->value_count; id++)
        if (s->values[id].is_masked) {
            nn_bounds scores = nn_extremes(s, a->recipe, &a->ties, id, 1);
            depth = fmax(depth, scores.high - scores.low + mask_margin);
        }
    /* Scores that are added in float were not seen. */
    a->recipe->mask_depth = depth > 0 ? fmax(depth, least_mask_depth) : 0;
    for (int id = 0; (size_t)id < s->graph->value_count; id++) {
        bool is_last = false;
        for (int v = a->ties.first[id]; s->values[id].is_masked && v >= 0; v = a->ties.next[v])
            is_last |= s->values[v].feeds_softmax;
        nn_bounds range =
            s->values[id].is_masked ? nn_extremes(s, a->recipe, &a->ties, id, 1) : (nn_bounds){0};
        range.low -= is_last ? mask_margin : a->recipe->mask_depth;
        if (s->values[id].is_masked && s->values[id].seen.count > 0)
            set_range(a, id, range);
    }
}

static bool may_widen(const applier *a, size_t layer, nn_layer_width width)
{
    const nn_studied_layer *l = &a->s->layers[layer];
    return a->recipe->layers[layer].width >= width ||
           (width == NN_WIDTH_FLOAT ? l->takes_float : l->takes_16_bits);
}

static void widen(applier *a, size_t layer, nn_layer_width width)
{
    if (a->recipe->layers[layer].width >= width || !may_widen(a, layer, width))
        return;
    a->recipe->layers[layer].width = width;
    a->changed[layer] = true;
}

/* A tensor escapes its rounding only if its readers take it as it is, and those that merely pass it
 * on hand the same task to theirs. */
static nn_status widen_from(applier *a, size_t first, nn_layer_width width)
{
    const nn_study *s = a->s;
    size_t *queue = NULL, count = 0;
    if (may_widen(a, first, width))
        NN_APPEND(a->scratch, s->error, queue, count, first);
    widen(a, first, width);
    for (size_t next = 0; next < count; next++) {
        nn_ids out = s->graph->layers[queue[next]].out;
        for (size_t k = 0; k < out.count; k++) {
            nn_layer_list readers = nn_readers_of(&s->index, out.id[k]);
            for (size_t i = 0; i < readers.count; i++) {
                size_t reader = readers.at[i];
                const nn_node *node = nn_working_node(s->graph, &s->graph->layers[reader]);
                bool passes_on =
                    node && (node->op->kind == NN_MOVES || nn_converts(s->graph, node));
                if (passes_on && a->recipe->layers[reader].width < width &&
                    may_widen(a, reader, width))
                    NN_APPEND(a->scratch, s->error, queue, count, reader);
                widen(a, reader, width);
            }
        }
    }
    return NN_OK;
}

static double width_of(nn_bounds range)
{
    return range.high - range.low;
}

/* Joins them in float, where each input can have the range that it needs. */
static nn_status keep_apart(applier *a, size_t position)
{
    const double least_ratio = 4; /* two bits */
    const nn_study *s = a->s;
    const nn_layer *layer = &s->graph->layers[position];
    int y = nn_result_of(s, position), *sets;
    nn_ties alone;
    if (!s->layers[position].is_concatenation || !may_widen(a, position, NN_WIDTH_FLOAT) ||
        a->recipe->layers[position].width == NN_WIDTH_FLOAT)
        return NN_OK;
    NN_TRY(nn_new_sets(s, &sets, a->scratch));
    NN_TRY(nn_list_sets(s, sets, &alone, a->scratch));
    bool is_uneven = false;
    for (size_t k = 0; k < layer->in.count; k++)
        is_uneven |= nn_is_coded(s, layer->in.id[k]) &&
                     least_ratio * width_of(nn_extremes(s, a->recipe, &alone, layer->in.id[k], 1)) <
                         width_of(nn_extremes(s, a->recipe, &alone, y, 1));
    if (!is_uneven)
        return NN_OK;
    NN_TRY(widen_from(a, position, NN_WIDTH_FLOAT));
    NN_TRY(nn_find_ties(s, a->recipe, &a->ties, a->scratch));
    for (size_t k = 0; k < layer->in.count; k++)
        recalibrate(a, layer->in.id[k], NN_REMEDY_RANGE_EXTREMES);
    return NN_OK;
}

static void change_weights(applier *a, size_t layer, nn_remedy remedy)
{
    const nn_weights *w = a->s->layers[layer].weights;
    nn_layer_choice *choice = &a->recipe->layers[layer];
    if (!w || !w->truth)
        return;
    bool *chosen = remedy == NN_REMEDY_BY_CHANNEL ? &choice->by_channel : &choice->corrects_bias;
    bool applies = remedy == NN_REMEDY_BY_CHANNEL
                       ? w->takes_channel_scales && w->old->quant.channels == 0
                       : w->bias && !w->is_transposed && a->s->layers[layer].keeps_channels &&
                             a->s->values[w->x].seen.channels == w->inputs;
    a->changed[layer] |= applies && !*chosen;
    *chosen |= applies;
}

/* The concatenations that a layer's result is squeezed for: its own, or those that it goes into. */
static nn_status keep_apart_after(applier *a, size_t layer)
{
    int y = nn_result_of(a->s, layer);
    NN_TRY(keep_apart(a, layer));
    for (int v = a->ties.first[y]; v >= 0; v = a->ties.next[v])
        if (a->s->graph->values[v].layer >= 0)
            NN_TRY(keep_apart(a, (size_t)a->s->graph->values[v].layer));
    return NN_OK;
}

static nn_status apply_at(applier *a, nn_treatment t, size_t layer)
{
    int y = nn_result_of(a->s, layer);
    switch (t.remedy) {
    case NN_REMEDY_BY_CHANNEL:
    case NN_REMEDY_CORRECT_BIAS: change_weights(a, layer, t.remedy); break;
    case NN_REMEDY_CONCAT_APART:
        return t.position < 0 ? keep_apart(a, layer) : keep_apart_after(a, layer);
    case NN_REMEDY_16_BITS: return widen_from(a, layer, NN_WIDTH_16_BITS);
    case NN_REMEDY_FLOAT: return widen_from(a, layer, NN_WIDTH_FLOAT);
    default:
        if (t.position >= 0 || a->ties.first[y] == y)
            recalibrate(a, y, t.remedy);
    }
    return NN_OK;
}

/* The layer that has a dynamic product's result, and its noise, is not the one with its weights. */
static size_t layer_with_weights(const nn_study *s, size_t position)
{
    for (size_t l = 0; l < position && !s->layers[position].weights; l++) {
        const nn_weights *w = s->layers[l].weights;
        if (w && w->scale_layer >= 0 && w->result_layer == position)
            return l;
    }
    return position;
}

static nn_status apply(applier *a, nn_treatment t)
{
    const nn_study *s = a->s;
    if (t.remedy == NN_REMEDY_EQUALIZE)
        return nn_equalize(s, a->recipe, t.position, t.way, a->changed, a->scratch);
    NN_TRY(nn_find_ties(s, a->recipe, &a->ties, a->scratch));
    if (t.remedy == NN_REMEDY_CLAMP_MASK) {
        if (t.position < 0)
            clamp_masks(a);
        return NN_OK;
    }
    if (t.position >= 0)
        return apply_at(a, t, layer_with_weights(s, (size_t)t.position));
    for (size_t l = 0; l < s->graph->layer_count; l++)
        if (nn_varies(s->plans.quantized, nn_result_of(s, l)))
            NN_TRY(apply_at(a, t, l));
    return NN_OK;
}

nn_status nn_apply_remedy(const nn_study *s, nn_treatment treatment, nn_recipe *recipe,
                          bool *changed)
{
    nn_arena scratch = {s->arena->allocator};
    nn_status status =
        apply(&(applier){s, recipe, .changed = changed, .scratch = &scratch}, treatment);
    nn_arena_free(&scratch);
    return status;
}

typedef struct {
    int position;
    double harm;
} ranked_layer;

static int by_falling_harm(const void *left, const void *right)
{
    const ranked_layer *a = left, *b = right;
    return a->harm != b->harm ? (a->harm < b->harm ? 1 : -1) : a->position - b->position;
}

static bool is_read_narrow(const nn_study *s, const nn_recipe *recipe, size_t layer)
{
    nn_layer_list readers = nn_readers_of(&s->index, nn_result_of(s, layer));
    bool is_narrow = recipe->layers[layer].width == NN_WIDTH_KEPT;
    for (size_t i = 0; i < readers.count; i++)
        is_narrow |= s->layers[readers.at[i]].rule != NN_SCALES_FOLLOWED &&
                     recipe->layers[readers.at[i]].width == NN_WIDTH_KEPT;
    return is_narrow;
}

/* The comparison measured what each layer's noise does to the outputs, which for other noise in the
 * same tensor is in proportion. */
nn_status nn_order_layers(const nn_study *s, const nn_recipe *recipe, bool by_rounding,
                          int **positions, size_t *count, nn_arena *arena)
{
    ranked_layer *ranked;
    *count = 0;
    NN_NEW(arena, s->error, ranked, s->graph->layer_count);
    NN_NEW(arena, s->error, *positions, s->graph->layer_count);
    for (size_t l = 0; l < s->graph->layer_count; l++) {
        double harm = nn_result_of(s, l) == NN_OMITTED ? 0 : s->layers[l].harm;
        if (harm > 0 && by_rounding)
            harm *= s->layers[l].own_noise > 0 && is_read_narrow(s, recipe, l)
                        ? nn_rounding_noise(s, recipe, nn_result_of(s, l)) / s->layers[l].own_noise
                        : 0;
        if (harm > 0)
            ranked[(*count)++] = (ranked_layer){(int)l, harm};
    }
    qsort(ranked, *count, sizeof *ranked, by_falling_harm);
    for (size_t i = 0; i < *count; i++)
        (*positions)[i] = ranked[i].position;
    return NN_OK;
}
