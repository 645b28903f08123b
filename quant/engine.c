#include "quant/engine.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static double flushed(const nn_block_sum *block, double value, nn_format format)
{
    bool vanishes = block->flush_subnormals && fabs(value) < nn_smallest_normal(format);
    return vanishes ? copysign(0, value) : value;
}

static double stored(const nn_block_sum *block, double value)
{
    return nn_round(flushed(block, value, block->sum), block->sum, block->rounding);
}

static double add_in_steps(const nn_block_sum *block, double sum, const double *a, const double *b,
                           int count)
{
    double total = 0;
    for (int k = 0; k < count; k++) {
        double product = stored(block, a[k] * b[k]);
        total = k > 0 ? stored(block, nn_add_to_odd(total, product)) : product;
    }
    return stored(block, nn_add_to_odd(sum, total));
}

/* A subnormal number has the exponent of the least normal one. */
static int exponent_from(int least, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
    return exponent > least ? exponent : least;
}

static double add_aligned(const nn_block_sum *block, double sum, const double *a, const double *b,
                          int count)
{
    int least = nn_least_exponent(block->operands);
    int top = sum != 0 ? exponent_from(nn_least_exponent(block->sum), sum) : INT_MIN;
    double unaligned = sum;
    for (int k = 0; k < count; k++) {
        /* A product is not normalized: its significand is below 4. */
        int exponent = exponent_from(least, a[k]) + exponent_from(least, b[k]);
        top = a[k] != 0 && b[k] != 0 && exponent > top ? exponent : top;
        unaligned += a[k] * b[k];
    }
    if (top == INT_MIN || !isfinite(unaligned))
        return unaligned;

    double steps_in_one = ldexp(1, block->fraction_bits - top);
    int64_t steps = (int64_t)(sum * steps_in_one);
    for (int k = 0; k < count; k++)
        steps += (int64_t)(a[k] * b[k] * steps_in_one);
    double total = (double)steps / steps_in_one;
    /* Truncation alone would stop at the largest number, and hide an overflow. */
    bool overflows = exponent_from(0, total) > 1 - nn_least_exponent(block->sum);
    return overflows ? copysign(HUGE_VAL, total) : stored(block, total);
}

double nn_add_block(const nn_block_sum *block, double sum, const double *a, const double *b,
                    int count)
{
    double x[NN_MAX_BLOCK_TERMS], y[NN_MAX_BLOCK_TERMS];
    if (block->flush_subnormals) {
        for (int k = 0; k < count; k++) {
            x[k] = flushed(block, a[k], block->operands);
            y[k] = flushed(block, b[k], block->operands);
        }
        a = x, b = y;
        sum = flushed(block, sum, block->sum);
    }
    return (block->fraction_bits > 0 ? add_aligned : add_in_steps)(block, sum, a, b, count);
}
