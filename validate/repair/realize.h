/* From a recipe to the scales and constants that a writer takes. */
#ifndef NN_VALIDATE_REPAIR_REALIZE_H
#define NN_VALIDATE_REPAIR_REALIZE_H

#include "interp/requantize.h"
#include "validate/repair/recipe.h"

nn_status nn_realize(const nn_study *s, const nn_recipe *recipe, nn_requantization *changes,
                     nn_arena *arena);

#endif
