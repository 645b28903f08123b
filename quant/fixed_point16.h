/* The logistic function and tanh in 16-bit fixed point, as the integer LSTMs compute them.
 * Results have 15 fraction bits. */
#ifndef NN_QUANT_FIXED_POINT16_H
#define NN_QUANT_FIXED_POINT16_H

#include "quant/multiplier.h"

enum {
    NN_GATE_FRACTION_BITS = 12,
    NN_FEWEST_TANH_FRACTION_BITS = 9,
    NN_MOST_TANH_FRACTION_BITS = 15,
};

static inline int16_t nn_saturate16(int64_t value)
{
    return (int16_t)nn_clamp_int(value, INT16_MIN, INT16_MAX);
}

/* The rounded high half of a doubled product. */
static inline int16_t nn_high_multiply16(int64_t a, int64_t b)
{
    return nn_saturate16(nn_shift_floor(a * b + (1 << 14), 15));
}

/* `a` has NN_GATE_FRACTION_BITS. */
int16_t nn_logistic16(int16_t a);
int16_t nn_tanh16(int16_t a, int fraction_bits);

#endif
