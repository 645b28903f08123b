/* Each remedy, as a change to a recipe. */
#ifndef NN_VALIDATE_REPAIR_APPLY_H
#define NN_VALIDATE_REPAIR_APPLY_H

#include "validate/repair/recipe.h"

typedef struct {
    nn_remedy remedy;
    int position; /* of the layer whose weights or result it is for, or NN_EVERY_LAYER */
    int way;      /* for equalization */
} nn_treatment;

/* It marks in `changed` the layers that it changes, which may be none. */
nn_status nn_apply_remedy(const nn_study *s, nn_treatment treatment, nn_recipe *recipe,
                          bool *changed);

/* The layers in the order in which a remedy is worth trying at them. For the remedies that are
 * about a layer's result, that goes by the rounding which the recipe leaves. */
nn_status nn_order_layers(const nn_study *s, const nn_recipe *recipe, bool by_rounding,
                          int **positions, size_t *count, nn_arena *arena);

#endif
