/* Equalization: multiplies each channel of some tensors by a factor, which goes into the weights
 * that make the channel, and out of those that read it. In real numbers nothing changes. */
#ifndef NN_VALIDATE_REPAIR_EQUALIZE_H
#define NN_VALIDATE_REPAIR_EQUALIZE_H

#include "validate/repair/recipe.h"

enum { NN_EQUALIZATIONS = 3 }; /* ways to weigh the tensor against the weights on either side */

/* Around the layer at `position`, or NN_EVERY_LAYER. It marks the layers that it changes. */
nn_status nn_equalize(const nn_study *s, nn_recipe *recipe, int position, int way, bool *changed,
                      nn_arena *scratch);

#endif
