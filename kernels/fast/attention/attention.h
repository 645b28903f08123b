/* CAUSAL_ATTENTION: its results in float32, and its shadow. */
#ifndef NN_KERNELS_FAST_ATTENTION_ATTENTION_H
#define NN_KERNELS_FAST_ATTENTION_ATTENTION_H

#include "kernels/fast/fast.h"

nn_status nn_plan_causal_attention(const nn_setup *s, nn_fast_plan *offer);

#endif
