/* quant/fixed_point16.c without branches. No product here reaches 2^30, so none saturates. */

#define INTS V(ints)
#if LANES > 1
#define WHERE(condition) (condition)
#else
#define WHERE(condition) (-(int32_t)(condition))
#endif

HELPER INTS V(choose)(INTS mask, INTS yes, INTS no)
{
    return (mask & yes) | (~mask & no);
}

HELPER INTS V(high_half)(INTS a, INTS b)
{
    return (a * b + (1 << 14)) >> 15;
}

HELPER INTS V(at_most_one)(INTS x)
{
    return V(choose)(WHERE(x > INT16_MAX), (INTS){0} + INT16_MAX, x);
}

/* For a magnitude above 0. */
HELPER INTS V(exp_of_negated)(INTS magnitude, int fraction_bits)
{
    static const int32_t factors[] = {25520, 19875, 12055, 4435, 600, 11};
    const INTS zero = {0}, quarters = (magnitude - 1) >> (fraction_bits - 2);
    INTS x = 4096 - ((magnitude - (quarters << (fraction_bits - 2))) << (15 - fraction_bits));
    INTS square = V(high_half)(x, x);
    INTS tail = ((V(high_half)(square, square) + 2) >> 2) + V(high_half)(square, x);
    tail = (V(high_half)(tail, zero + 10923) + square + 1) >> 1;
    INTS result = V(at_most_one)(28918 + V(high_half)(zero + 28918, x + tail));
    NN_UNROLLED
    for (int bit = 0; bit < 6; bit++)
        result = V(high_half)(result, V(choose)(-(quarters >> bit & 1), zero + factors[bit], zero + 32768));
    return result & WHERE(quarters < 64);
}

HELPER INTS V(gate_value)(INTS a, bool is_tanh, int fraction_bits)
{
    const INTS zero = {0}, is_negative = WHERE(a < 0), is_zero = WHERE(a == 0);
    INTS e = V(exp_of_negated)(V(choose)(is_negative, -a, a - is_zero), fraction_bits - is_tanh);
    INTS half = (e + 32768) >> 1, x = 23130 + V(high_half)(half, zero - 15420);
    NN_UNROLLED
    for (int step = 0; step < 3; step++)
        x += 4 * V(high_half)(x, (1 << 13) - V(high_half)(half, x));
    if (is_tanh) {
        INTS magnitude = V(at_most_one)(4 * (x - (1 << 13)));
        return V(choose)(is_negative, -magnitude, magnitude) & ~is_zero;
    }
    INTS upper = V(at_most_one)(2 * x);
    return V(choose)(is_zero, zero + (1 << 14), V(choose)(is_negative, INT16_MAX - upper, upper));
}

TARGET static void V(open_gates)(int16_t *values, size_t count, bool is_tanh, int fraction_bits)
{
    uint16_t last[LANES] = {0}, *words = (uint16_t *)values;
    size_t whole = count / LANES * LANES;
    memcpy(last, words + whole, (count - whole) * sizeof *last);
    for (size_t i = 0; i < count; i += LANES) {
        uint16_t *at = i < whole ? words + i : last;
        INTS a = (INTS)(V(load_shorts)(at) ^ 0x8000U) - 0x8000;
        V(store_shorts)(at, (WORDS)V(gate_value)(a, is_tanh, fraction_bits));
    }
    memcpy(words + whole, last, (count - whole) * sizeof *last);
}

#undef INTS
#undef WHERE
