/* The map loops. See loops.h. */

/* Defines a loop by its statement for the vector at `i`. The constants are copied so that they
 * stay in registers, whatever the stores might alias. */
#define MAP(name, statement)                                                                       \
    TARGET static void V(name)(const nn_map_constants *given, const void *a, const void *b,        \
                               void *y, size_t count, nn_doubts *doubts)                           \
    {                                                                                              \
        const nn_map_constants k = *given;                                                         \
        (void)k, (void)b, (void)doubts;                                                            \
        for (size_t i = 0; i < count; i += LANES)                                                  \
            (statement);                                                                           \
    }
#define TO_FLOATS(name, result) MAP(name, V(store_result)(&k.store, y, i, result))
#define A V(load)(a, i)
#define B V(load)(b, i)
#define SHORTS(x) V(load_shorts)((const uint16_t *)(x) + i)
#define BYTE_A V(load_centred)(a, i, k.a)
#define BYTE_B V(load_centred)(b, i, k.b)

HELPER void V(note_doubts)(nn_doubts *doubts, size_t i, unsigned lanes)
{
    for (; lanes; lanes >>= 1, i++)
        if (lanes & 1)
            doubts->at[doubts->count++] = (uint16_t)i;
}

/* ---- Floats ---- */

HELPER FLOATS V(leaked)(FLOATS x, FLOATS slope)
{
    return V(if_less)(x, V(all)(0), x * slope, x);
}

TO_FLOATS(add, A + B)
TO_FLOATS(sub, A - B)
TO_FLOATS(mul, (A * B))
TO_FLOATS(div, A / B)
TO_FLOATS(prelu, V(leaked)(A, B))
TO_FLOATS(maxima, V(maximum)(A, B))
TO_FLOATS(minima, -V(maximum)(-A, -B))
TO_FLOATS(squared_difference, (A - B) * (A - B))
TO_FLOATS(copy, A)
TO_FLOATS(leak, V(leaked)(A, V(all)(k.factor)))
TO_FLOATS(hard_swish, V(clamp)(A + 3.0F, 0, 6) * A / 6.0F)
TO_FLOATS(from_f16, V(load_halves)((const uint16_t *)a + i))
TO_FLOATS(from_bf16, V(of_bits)(SHORTS(a) << 16))
TO_FLOATS(from_bytes, k.offset + BYTE_A * k.factor)
MAP(to_f16, V(store_halves)((uint16_t *)y + i, A))
MAP(to_bf16, V(store_shorts)((uint16_t *)y + i, V(bits)(A) >> 16))

/* e^x to a relative 2^-41, for |x| <= 110: 2^n times the series of e^r, where |r| <= ln(2) / 2.
 * The even and the odd terms are summed side by side, which halves the wait. */
HELPER DOUBLES V(estimate_exp)(DOUBLES x)
{
    static const double series[][2] = {
        {1.0 / 40320, 1.0 / 5040}, {1.0 / 720, 1.0 / 120}, {1.0 / 24, 1.0 / 6}, {0.5, 1}};
    const DOUBLES zero = {0};
    DOUBLES shifted = V(fused)(x, zero + 0x1.71547652b82fep0, zero + 0x1.8p52);
    DOUBLES r = V(fused)(shifted - 0x1.8p52, zero - 0x1.62e42fefa39efp-1, x), square = r * r;
    DOUBLES even = zero + 1.0 / 3628800, odd = zero + 1.0 / 362880;
    NN_UNROLLED
    for (size_t pair = 0; pair < sizeof series / sizeof *series; pair++) {
        even = V(fused)(even, square, zero + series[pair][0]);
        odd = V(fused)(odd, square, zero + series[pair][1]);
    }
    DOUBLES sum = V(fused)(even, square, V(fused)(odd, r, zero + 1.0));

    V(longs) n, bits;
    memcpy(&n, &shifted, sizeof n);
    memcpy(&bits, &sum, sizeof bits);
    bits += n << 52;
    memcpy(&sum, &bits, sizeof sum);
    return sum;
}

/* Where both ends of the estimate's range round to one float32, so does the plain kernel's float64.
 * NaN is always in doubt. */
HELPER FLOATS V(round_estimate)(FLOATS x, const DOUBLES *estimate, nn_doubts *doubts, size_t i)
{
    DOUBLES below[PARTS_OF_FLOATS], above[PARTS_OF_FLOATS];
    NN_UNROLLED
    for (size_t part = 0; part < PARTS_OF_FLOATS; part++) {
        below[part] = estimate[part] * (1 - 0x1p-40);
        above[part] = estimate[part] * (1 + 0x1p-40);
    }
    FLOATS low = V(narrow)(below), high = V(if_nan)(x, x, V(narrow)(above));
    V(note_doubts)(doubts, i, V(lanes_not_within)(high, low));
    return low;
}

/* Short loops over a block, because a processor overlaps too few turns of one long loop. Past 110,
 * neither function's float32 changes any more. */
HELPER void V(exponentials)(const nn_map_constants *given, const void *a, void *y, size_t count,
                            nn_doubts *doubts, bool is_logistic)
{
    enum { BLOCK = 256 };
    const nn_map_constants k = *given;
    DOUBLES wide[BLOCK / LANES * PARTS_OF_FLOATS];
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t end = count - first < BLOCK ? count : first + BLOCK, parts = 0;
        for (size_t i = first; i < end; i += LANES, parts += PARTS_OF_FLOATS)
            V(widen)(V(clamp)(is_logistic ? -A : A, -110, 110), wide + parts);
        for (size_t part = 0; part < parts; part++)
            wide[part] = V(estimate_exp)(wide[part]);
        for (size_t part = 0; is_logistic && part < parts; part++)
            wide[part] = 1.0 / (1.0 + wide[part]);
        for (size_t i = first, part = 0; i < end; i += LANES, part += PARTS_OF_FLOATS)
            V(store_result)(&k.store, y, i, V(round_estimate)(A, wide + part, doubts, i));
    }
}

TARGET static void V(logistic)(const nn_map_constants *k, const void *a, const void *b, void *y,
                               size_t count, nn_doubts *doubts)
{
    (void)b;
    V(exponentials)(k, a, y, count, doubts, true);
}

TARGET static void V(exp)(const nn_map_constants *k, const void *a, const void *b, void *y,
                          size_t count, nn_doubts *doubts)
{
    (void)b;
    V(exponentials)(k, a, y, count, doubts, false);
}

/* ---- Integers ---- */

/* Adding this rounds a small float to the nearest whole number, ties to even, and leaves that
 * number in the last bits. */
#define ROUNDER 0x1.8p23F

HELPER void V(store_steps)(const nn_map_constants *k, void *y, size_t i, FLOATS steps, bool away)
{
    steps = V(if_nan)(steps, V(all)(0), V(clamp)(steps, k->store.low, k->store.high));
    /* Adding just under a half and truncating rounds ties away from zero. */
    FLOATS half = V(of_bits)((V(bits)(steps) & 0x80000000U) | 0x3effffffU);
    WORDS whole = away ? V(truncate)(steps + half) : V(bits)(steps + ROUNDER);
    if (k->to_shorts)
        V(store_shorts)((uint16_t *)y + i, whole + k->y_zero);
    else
        V(store_bytes)((uint8_t *)y + i, whole + k->y_zero);
}

MAP(quantize_away, V(store_steps)(&k, y, i, A / k.factor, true))
MAP(quantize_even, V(store_steps)(&k, y, i, A / k.factor, false))
MAP(quantize_reciprocal, V(store_steps)(&k, y, i, (A * k.factor), false))

/* Whole steps. A sum too large for the rounding to work is far past the clamp. */
HELPER FLOATS V(sum_in_float64)(const nn_map_constants *k, WORDS a, WORDS b)
{
    DOUBLES first[PARTS_OF_FLOATS], second[PARTS_OF_FLOATS];
    V(widen)(V(centred)(a, k->a), first);
    V(widen)(V(centred)(b, k->b), second);
    NN_UNROLLED
    for (size_t part = 0; part < PARTS_OF_FLOATS; part++) {
        DOUBLES sum = first[part] * (double)k->factor + second[part] * (double)k->other_factor;
        first[part] = sum / (double)k->divisor + 0x1.8p52 - 0x1.8p52;
    }
    return V(narrow)(first);
}

MAP(short_sum, V(store_steps)(&k, y, i, V(sum_in_float64)(&k, SHORTS(a), SHORTS(b)), false))

HELPER void V(store_estimate)(const nn_map_constants *k, void *y, size_t i, FLOATS steps,
                              nn_doubts *doubts)
{
    steps = V(clamp)(steps, k->store.low, k->store.high);
    FLOATS rounded = steps + ROUNDER, distance = V(magnitude)(steps - (rounded - ROUNDER));
    V(store_bytes)((uint8_t *)y + i, V(bits)(rounded) + k->y_zero);
    V(note_doubts)(doubts, i, V(lanes_not_within)(distance, V(all)(k->sure)));
}

HELPER FLOATS V(estimate_product)(nn_product_estimate e, FLOATS product)
{
    return product * e.factor +
           V(if_less)(product, V(all)(0), V(all)(e.if_negative), V(all)(e.if_positive));
}

HELPER FLOATS V(estimate_prelu)(const nn_map_constants *k, FLOATS x, FLOATS slope)
{
    return V(if_less)(x, V(all)(0), V(estimate_product)(k->product, x * slope),
                      x * k->factor + k->offset);
}

#define ESTIMATE(name, steps) MAP(name, V(store_estimate)(&k, y, i, steps, doubts))
ESTIMATE(byte_sum, (BYTE_A * k.factor + BYTE_B * k.other_factor))
ESTIMATE(byte_product, V(estimate_product)(k.product, (BYTE_A * BYTE_B)))
ESTIMATE(byte_prelu, V(estimate_prelu)(&k, BYTE_A, BYTE_B))

TARGET static void V(look_up_all)(const nn_map_constants *k, const void *a, const void *b, void *y,
                                  size_t count, nn_doubts *doubts)
{
    const V(table) table = V(load_table)(k->table);
    (void)b, (void)doubts;
    for (size_t i = 0; i < count; i += sizeof(BYTES)) {
        BYTES x;
        memcpy(&x, (const uint8_t *)a + i, sizeof x);
        x = V(look_up)(&table, x);
        memcpy((uint8_t *)y + i, &x, sizeof x);
    }
}

static void V(look_up_pairs)(const nn_map_constants *k, const void *a, const void *b, void *y,
                             size_t count, nn_doubts *doubts)
{
    const uint8_t *table = k->table, *first = a, *second = b;
    (void)doubts;
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)y)[i] = table[256 * first[i] + second[i]];
}

#undef MAP
#undef TO_FLOATS
#undef ESTIMATE
#undef A
#undef B
#undef SHORTS
#undef BYTE_A
#undef BYTE_B
#undef ROUNDER
