#include "quant/fixed_point16.h"

/* exp(-magnitude), for a magnitude with 8 to 14 fraction bits. */
static int16_t exp_of_negated(int32_t magnitude, int fraction_bits)
{
    enum { EXP_OF_MINUS_EIGHTH = 28918, THIRD = 10923, EIGHTH = 1 << 12, FACTORS = 7 };
    /* exp(-1/4), exp(-1/2), exp(-1) and so on */
    static const int16_t factors[FACTORS] = {25520, 19875, 12055, 4435, 600, 11, 0};
    if (magnitude == 0)
        return INT16_MAX;

    /* A Taylor series around -1/8 covers the last quarter, and each whole one is a factor. */
    int32_t quarter = 1 << (fraction_bits - 2);
    int32_t quarters = (magnitude - 1) / quarter;
    if (quarters >= 1 << FACTORS)
        return 0;
    int32_t x = EIGHTH - (magnitude - quarters * quarter) * (1 << (15 - fraction_bits));
    int16_t square = nn_high_multiply16(x, x);
    int64_t tail = nn_shift_away(nn_high_multiply16(square, square), 2);
    tail = nn_high_multiply16(tail + nn_high_multiply16(square, x), THIRD);
    tail = nn_shift_away(tail + square, 1);
    int16_t result =
        nn_saturate16(EXP_OF_MINUS_EIGHTH + nn_high_multiply16(EXP_OF_MINUS_EIGHTH, x + tail));
    for (int bit = 0; bit < FACTORS; bit++)
        if (quarters >> bit & 1)
            result = nn_high_multiply16(result, factors[bit]);
    return result;
}

/* 2 / (1 + e) with 13 fraction bits, by Newton's method from the guess 48/17 - 32/17 * half. */
static int64_t two_over_one_plus(int16_t e)
{
    int32_t half = (e + 32768) / 2;
    int64_t x = 23130 + nn_high_multiply16(half, -15420);
    for (int step = 0; step < 3; step++) {
        int64_t correction = nn_high_multiply16(x, (1 << 13) - nn_high_multiply16(half, x));
        x += nn_saturate16(4 * correction);
    }
    return x;
}

int16_t nn_logistic16(int16_t a)
{
    if (a == 0)
        return 1 << 14;
    int16_t e = exp_of_negated(a < 0 ? -a : a, NN_GATE_FRACTION_BITS);
    int16_t upper = nn_saturate16(2 * two_over_one_plus(e));
    return (int16_t)(a > 0 ? upper : INT16_MAX - upper);
}

int16_t nn_tanh16(int16_t a, int fraction_bits)
{
    if (a == 0)
        return 0;
    int16_t e = exp_of_negated(a < 0 ? -a : a, fraction_bits - 1);
    int16_t magnitude = nn_saturate16(4 * (two_over_one_plus(e) - (1 << 13)));
    return (int16_t)(a > 0 ? magnitude : -magnitude);
}
