/* FULLY_CONNECTED on packed weights, which stay packed: its results in float32, and its shadow. */
#ifndef NN_KERNELS_FAST_PACKED_PRODUCT_H
#define NN_KERNELS_FAST_PACKED_PRODUCT_H

#include "kernels/fast/fast.h"

nn_status nn_plan_packed_product(const nn_setup *s, nn_fast_plan *offer);

#endif
