/* What the float model's tensors held, and the ranges and scales that follow from it. */
#ifndef NN_VALIDATE_REPAIR_RANGES_H
#define NN_VALIDATE_REPAIR_RANGES_H

#include "interp/runner.h"
#include "validate/repair/recipe.h"

void nn_forget_inputs(nn_study *s);
/* Takes in the float model's last run. The recipe gives the channels' factors. */
nn_status nn_observe_input(nn_study *s, const nn_recipe *recipe, const nn_runner *floating,
                           nn_arena *scratch);

/* The type and scale for a range, in the model's scheme. */
nn_tensor nn_steps_for(const nn_study *s, nn_type type, nn_bounds range, bool is_symmetric);
/* The value's own type, with the recipe's range if it has one. */
nn_tensor nn_chosen_steps(const nn_study *s, const nn_recipe *recipe, int id);
nn_bounds nn_span_of(const nn_tensor *t);

/* The rest is about the values that are tied to `id`. Ranges have no width if none of them was
 * seen. */

/* What they reached, times `headroom` where no clamp stops them. */
nn_bounds nn_extremes(const nn_study *s, const nn_recipe *recipe, const nn_ties *ties, int id,
                      double headroom);
/* `remedy` is one of the three for ranges. */
nn_bounds nn_calibrate(const nn_study *s, const nn_recipe *recipe, const nn_ties *ties, int id,
                       nn_remedy remedy);
bool nn_is_tied_to_pinned(const nn_study *s, const nn_ties *ties, int id);
bool nn_is_tied_to_mask(const nn_study *s, const nn_ties *ties, int id);
/* Returns whether their scale or zero point changes. */
bool nn_set_range(const nn_study *s, nn_recipe *recipe, const nn_ties *ties, int id,
                  nn_bounds range);

/* The mean squared error of rounding and clipping this value alone, in the float model's units. */
double nn_rounding_noise(const nn_study *s, const nn_recipe *recipe, int id);

#endif
