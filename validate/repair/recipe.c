#include "validate/repair/recipe.h"

#include "interp/requantize.h"

#include <string.h>

nn_status nn_new_recipe(const nn_study *s, nn_recipe *recipe, nn_arena *arena)
{
    *recipe = (nn_recipe){0};
    NN_NEW(arena, s->error, recipe->layers, s->graph->layer_count);
    NN_NEW(arena, s->error, recipe->values, s->graph->value_count);
    return NN_OK;
}

void nn_copy_recipe(const nn_study *s, const nn_recipe *from, nn_recipe *to)
{
    memcpy(to->layers, from->layers, s->graph->layer_count * sizeof *to->layers);
    memcpy(to->values, from->values, s->graph->value_count * sizeof *to->values);
    to->mask_depth = from->mask_depth;
}

nn_status nn_new_sets(const nn_study *s, int **sets, nn_arena *arena)
{
    NN_NEW(arena, s->error, *sets, s->graph->value_count);
    for (size_t id = 0; id < s->graph->value_count; id++)
        (*sets)[id] = (int)id;
    return NN_OK;
}

static int root_of(int *sets, int id)
{
    while (sets[id] != id)
        id = sets[id] = sets[sets[id]];
    return id;
}

void nn_join_sets(int *sets, int a, int b)
{
    a = root_of(sets, a);
    b = root_of(sets, b);
    sets[a > b ? a : b] = a > b ? b : a;
}

nn_status nn_list_sets(const nn_study *s, int *sets, nn_ties *lists, nn_arena *arena)
{
    lists->first = sets;
    NN_NEW(arena, s->error, lists->next, s->graph->value_count);
    for (size_t id = 0; id < s->graph->value_count; id++) {
        int first = sets[id] = sets[sets[id]];
        lists->next[id] = first == (int)id ? -1 : lists->next[first];
        if (first != (int)id)
            lists->next[first] = (int)id;
    }
    return NN_OK;
}

nn_status nn_find_ties(const nn_study *s, const nn_recipe *recipe, nn_ties *ties, nn_arena *arena)
{
    int *sets;
    NN_TRY(nn_new_sets(s, &sets, arena));
    for (size_t l = 0; l < s->graph->layer_count; l++) {
        const nn_layer *layer = &s->graph->layers[l];
        int y = nn_result_of(s, l);
        if (s->layers[l].rule != NN_SCALES_TIED || recipe->layers[l].width == NN_WIDTH_FLOAT ||
            !nn_is_coded(s, y))
            continue;
        for (size_t k = 0; k < layer->in.count + layer->out.count; k++) {
            int id = k < layer->in.count ? layer->in.id[k] : layer->out.id[k - layer->in.count];
            if (nn_is_coded(s, id) && nn_same_steps(nn_old_steps(s, id), nn_old_steps(s, y)))
                nn_join_sets(sets, id, y);
        }
    }
    return nn_list_sets(s, sets, ties, arena);
}

nn_cost nn_cost_of(const nn_study *s, const nn_recipe *recipe)
{
    nn_cost cost = {.multiply_adds = s->multiply_adds};
    for (size_t l = 0; l < s->graph->layer_count; l++)
        if (recipe->layers[l].width != NN_WIDTH_KEPT) {
            cost.wide_multiply_adds += s->layers[l].multiply_adds;
            cost.wide_layers++;
        }
    return cost;
}
