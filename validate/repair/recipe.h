/* A recipe says how a quantized model is to differ from its file. All zeros changes nothing. */
#ifndef NN_VALIDATE_REPAIR_RECIPE_H
#define NN_VALIDATE_REPAIR_RECIPE_H

#include "validate/compare/remedies.h"
#include "validate/repair/study.h"

typedef enum { NN_WIDTH_KEPT, NN_WIDTH_16_BITS, NN_WIDTH_FLOAT } nn_layer_width;

typedef struct {
    bool by_channel, corrects_bias;
    nn_layer_width width;
} nn_layer_choice;

typedef struct {
    nn_bounds range;      /* the file's, unless it has a width */
    const float *factors; /* NULL, or by channel: what the float model's values are multiplied by */
} nn_value_choice;

typedef struct {
    nn_layer_choice *layers;
    nn_value_choice *values;
    double mask_depth; /* to which a mask's constants are clamped, or 0 */
} nn_recipe;

static inline bool nn_has_width(nn_bounds range)
{
    return range.high > range.low;
}

nn_status nn_new_recipe(const nn_study *s, nn_recipe *recipe, nn_arena *arena);
void nn_copy_recipe(const nn_study *s, const nn_recipe *from, nn_recipe *to);

/* Sets of values: each has the lowest id of its set in sets[id]. */
nn_status nn_new_sets(const nn_study *s, int **sets, nn_arena *arena);
void nn_join_sets(int *sets, int a, int b);

/* The values that must have one scale, with a list through each set from its lowest id. */
typedef struct {
    int *first, *next; /* by value; the last one's next is -1 */
} nn_ties;
nn_status nn_find_ties(const nn_study *s, const nn_recipe *recipe, nn_ties *ties, nn_arena *arena);
nn_status nn_list_sets(const nn_study *s, int *sets, nn_ties *lists, nn_arena *arena);

/* All but the bytes. */
nn_cost nn_cost_of(const nn_study *s, const nn_recipe *recipe);

#endif
