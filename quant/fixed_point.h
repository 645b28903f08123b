/* The 32-bit fixed-point functions of LiteRT's and gemmlowp's integer kernels, bit for bit.
 * Qm.n is an int32 with m integer and n fraction bits. */
#ifndef NN_QUANT_FIXED_POINT_H
#define NN_QUANT_FIXED_POINT_H

#include "quant/multiplier.h"

/* The position of the highest set bit, from 1; 0 for 0. */
int nn_bit_length(uint64_t a);

/* exp(a) in Q0.31, for a <= 0 with 24 to 29 fraction bits. */
int32_t nn_fixed_exp(int32_t a, int fraction_bits);

/* 1 / a for a >= 1: the result, in Q0.31, times 2^(1 - nn_bit_length(a)). */
int32_t nn_fixed_reciprocal(int64_t a);

/* 1 / sqrt(a) by five Newton steps, with double rounding as its rule. Below 1, a counts as 1. */
nn_multiplier nn_fixed_inverse_sqrt(int64_t a);

/* log(a) in Q5.26, for a >= 1 with 19 fraction bits. */
int32_t nn_fixed_log(int64_t a);

/* From Q4.27 to Q0.31; a must be above INT32_MIN. */
int32_t nn_fixed_logistic(int32_t a);
int32_t nn_fixed_tanh(int32_t a);

#endif
