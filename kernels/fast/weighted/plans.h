/* The plans of the fast kernels with weights. */
#ifndef NN_KERNELS_FAST_WEIGHTED_PLANS_H
#define NN_KERNELS_FAST_WEIGHTED_PLANS_H

#include "kernels/fast/fast.h"

nn_status nn_plan_depthwise_floats(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_depthwise_words(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_depthwise_dynamic_range(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_depthwise_shorts(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_depthwise_doubles(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_gemm_floats(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_gemm_words(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_gemm_dynamic_range(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_gemm_split(const nn_setup *s, nn_fast_plan *offer);
nn_status nn_plan_gemm_doubles(const nn_setup *s, nn_fast_plan *offer);

#endif
