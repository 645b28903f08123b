/* Dynamic range: one thread rounds the input to bytes, and the loops on integers then run. */
#ifndef NN_KERNELS_FAST_WEIGHTED_DYNAMIC_RANGE_H
#define NN_KERNELS_FAST_WEIGHTED_DYNAMIC_RANGE_H

#include "kernels/fast/weighted/results.h"
#include "quant/dynamic_range.h"

void nn_round_to_bytes(const nn_loops *loops, nn_dynamic_scale scale, bool ties_away,
                       const float *x, int8_t *y, size_t count);

/* Whether sums of bytes wrap at 32 bits, so that their order is free. */
bool nn_sums_wrap(const nn_profile *profile);

/* If so, it completes the plan's part for the results. */
bool nn_suits_dynamic_range(const nn_setup *s, nn_weighted *plan);
/* Gives the plan each channel's scale, and the offer the stage that rounds the input. */
nn_status nn_plan_dynamic_range(const nn_setup *s, nn_weighted *plan, nn_fast_plan *offer);

/* That of the inputs behind output i. */
const nn_dynamic_scale *nn_scale_behind(const nn_call *c, size_t i);
/* Stores up to NN_CHUNK_ROWS rows, each with the scale of its inputs. */
void nn_finish_dynamic_range(const nn_call *c, const nn_panel_sums *sums, const float *factors);

#endif
