/* The plans of the recurrent fast kernels. */
#ifndef NN_KERNELS_FAST_RECURRENT_PLANS_H
#define NN_KERNELS_FAST_RECURRENT_PLANS_H

#include "kernels/fast/fast.h"

nn_status nn_plan_float_cells(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_stacked_cells(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_integer_cells(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_float_filters(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_integer_filters(const nn_setup *s, nn_fast_plan *offer);

#endif
