/* Rounds real constants to new codes. */
#ifndef NN_VALIDATE_REPAIR_ROUNDING_H
#define NN_VALIDATE_REPAIR_ROUNDING_H

#include "validate/repair/recipe.h"

/* Those that stay as they are have no data. */
typedef struct {
    nn_tensor weights, bias;
} nn_new_weights;

/* `x` has the type and scale in which the layer gets its input. */
nn_status nn_round_weights(const nn_study *s, const nn_recipe *recipe, size_t layer,
                           const nn_tensor *x, nn_new_weights *result, nn_arena *arena);

/* Gives `t`, which has its type, shape and scales, the nearest codes. */
nn_status nn_round_into(nn_tensor *t, const double *values, nn_arena *arena, nn_error *error);

#endif
