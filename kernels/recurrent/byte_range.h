/* ONNX Runtime's rounding of floats to 256 levels, over a range that takes in them all and 0. */
#ifndef NN_KERNELS_RECURRENT_BYTE_RANGE_H
#define NN_KERNELS_RECURRENT_BYTE_RANGE_H

#include "kernels/real.h"

/* All zeros is the range of no values. */
typedef struct {
    double low, high;
    double error; /* the largest among the values */
} nn_byte_range;

void nn_take_in(nn_byte_range *range, nn_real x);

nn_real nn_rounded_in(const nn_byte_range *range, nn_real x);
/* Its shadow. With `may_split`, a back end may have used a narrower range. */
nn_real nn_bounded_in(const nn_byte_range *range, nn_real x, bool may_split);

#endif
