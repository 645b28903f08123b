/* Operations on tensors that are stored as float16 or bfloat16 compute in float32. So a float32
 * kernel serves them, between widening the inputs and narrowing the outputs. */
#ifndef NN_KERNELS_FAST_WIDENED_H
#define NN_KERNELS_FAST_WIDENED_H

#include "kernels/fast/fast.h"

nn_status nn_plan_widened(const nn_setup *s,
                          nn_status (*plan_in_float32)(const nn_setup *, nn_fast_plan *),
                          nn_fast_plan *offer);

#endif
