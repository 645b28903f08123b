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
#define STEPS_A V(centred)(V(load_steps)(a, i, k.from_shorts), k.a)
#define STEPS_B V(centred)(V(load_steps)(b, i, k.from_shorts), k.b)
#define EACH_PART NN_UNROLLED for (size_t part = 0; part < PARTS_OF_FLOATS; part++)
#define BYTE_A V(load_centred)(a, i, k.a)
#define BYTE_B V(load_centred)(b, i, k.b)

HELPER void V(note_doubts)(nn_doubts *doubts, size_t i, unsigned lanes)
{
    for (; NN_SELDOM(lanes); lanes >>= 1, i++)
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
TO_FLOATS(div_by_divisor, A / k.divisor)
TO_FLOATS(prelu, V(leaked)(A, B))
TO_FLOATS(maxima, V(maximum)(A, B))
TO_FLOATS(minima, -V(maximum)(-A, -B))
TO_FLOATS(squared_difference, (A - B) * (A - B))
TO_FLOATS(copy, A)
TO_FLOATS(leak, V(leaked)(A, V(all)(k.alpha)))
TO_FLOATS(hard_swish, V(clamp)(A + 3.0F, 0, 6) * A / 6.0F)
TO_FLOATS(from_f16, V(load_halves)((const uint16_t *)a + i))
TO_FLOATS(from_bf16, V(of_bits)(SHORTS(a) << 16))
TO_FLOATS(from_steps, k.offset + STEPS_A * k.factor)
TO_FLOATS(from_int32, CONVERTED((V(ints))V(bits)(A), FLOATS))
MAP(to_f16, V(store_halves)((uint16_t *)y + i, A))
MAP(to_bf16, V(store_shorts)((uint16_t *)y + i, V(bits)(A) >> 16))

HELPER FLOATS V(whole_number)(FLOATS x)
{
    FLOATS size = V(magnitude)(x);
    FLOATS rounded = V(if_less)(size, V(all)(0x1p23F), size + 0x1p23F - 0x1p23F, size);
    return V(of_bits)(V(bits)(rounded) | (V(bits)(x) & 0x80000000U));
}

HELPER FLOATS V(rounded_down)(FLOATS x)
{
    FLOATS nearest = V(whole_number)(x);
    return V(if_less)(x, nearest, nearest - 1.0F, nearest);
}

TO_FLOATS(abs, V(magnitude)(A))
TO_FLOATS(neg, -A)
TO_FLOATS(square, (A * A))
TO_FLOATS(sqrt, V(root)(A))
TO_FLOATS(rsqrt, 1.0F / V(root)(A))
TO_FLOATS(floor, V(rounded_down)(A))
TO_FLOATS(ceil, -V(rounded_down)(-A))
TO_FLOATS(round, V(whole_number)(A))

HELPER WORDS V(compared)(const nn_map_constants *k, FLOATS a, FLOATS b)
{
    const WORDS zero = {0};
    FLOATS unordered = V(of_bits)(zero + k->if_unordered);
    FLOATS rest = V(if_nan)(a, unordered, V(if_nan)(b, unordered, V(of_bits)(zero + k->if_same)));
    return V(bits)(V(if_less)(a, b, V(of_bits)(zero + k->if_below),
                              V(if_less)(b, a, V(of_bits)(zero + k->if_above), rest)));
}

MAP(compare, V(store_bytes)((uint8_t *)y + i, V(compared)(&k, A, B)))

/* Where both ends of the estimate's range round to one float32, so does the plain kernel's float64.
 * NaN is always in doubt. */
HELPER FLOATS V(round_estimate)(FLOATS x, const DOUBLES *estimate, nn_doubts *doubts, size_t i)
{
    DOUBLES nearer[PARTS_OF_FLOATS], farther[PARTS_OF_FLOATS];
    EACH_PART {
        nearer[part] = estimate[part] * (1 - 0x1p-38);
        farther[part] = estimate[part] * (1 + 0x1p-38);
    }
    FLOATS near_end = V(narrow)(nearer), far_end = V(if_nan)(x, x, V(narrow)(farther));
    V(note_doubts)(doubts, i, V(lanes_not_within)(V(magnitude)(far_end), V(magnitude)(near_end)));
    return near_end;
}

/* The plain kernel's constants are doubles. */
HELPER FLOATS V(times_double)(FLOATS x, double factor)
{
    DOUBLES wide[PARTS_OF_FLOATS];
    V(widen)(x, wide);
    EACH_PART
        wide[part] *= factor;
    return V(narrow)(wide);
}

HELPER FLOATS V(curve_argument)(FLOATS x, nn_map_kind kind)
{
    if (kind == NN_MAP_TANH_GELU)
        return V(times_double)(x + V(times_double)(x, NN_GELU_CUBIC) * x * x, NN_ROOT_TWO_OVER_PI);
    return kind == NN_MAP_GELU ? V(times_double)(x, NN_MINUS_ROOT_HALF) : x;
}

#define CURVE_BLOCK 256

HELPER void V(curve_of_floats)(const nn_map_constants *given, const void *a, void *y, size_t count,
                               nn_doubts *doubts, nn_map_kind kind)
{
    const nn_float_store store = given->store;
    const float offset = given->offset;
    DOUBLES wide[CURVE_BLOCK / LONG_LANES];
    for (size_t first = 0; first < count; first += CURVE_BLOCK) {
        size_t end = count - first < CURVE_BLOCK ? count : first + CURVE_BLOCK;
        for (size_t i = first; i < end; i += LANES)
            V(widen)(V(curve_argument)(A - offset, kind), wide + (i - first) / LONG_LANES);
        V(trace)(given, wide, (end - first) / LONG_LANES);
        for (size_t i = first; i < end; i += LANES) {
            FLOATS value = V(round_estimate)(A - offset, wide + (i - first) / LONG_LANES, doubts, i);
            if (kind == NN_MAP_TANH_GELU)
                value += 1.0F;
            if (kind != NN_MAP_CURVE)
                value *= 0.5F * A;
            V(store_result)(&store, y, i, value);
        }
    }
}

#define CURVE(name, kind)                                                                          \
    TARGET static void V(name)(const nn_map_constants *k, const void *a, const void *b, void *y,   \
                               size_t count, nn_doubts *doubts)                                    \
    {                                                                                              \
        (void)b;                                                                                   \
        V(curve_of_floats)(k, a, y, count, doubts, kind);                                          \
    }
CURVE(curve, NN_MAP_CURVE)
CURVE(gelu, NN_MAP_GELU)
CURVE(tanh_gelu, NN_MAP_TANH_GELU)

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
MAP(quantize_dynamic,
    V(store_steps)(&k, y, i, V(if_nan)((A * k.factor), V(all)(k.offset), (A * k.factor)), k.ties_away))
MAP(quantize_reciprocal, V(store_steps)(&k, y, i, (A * k.factor), false))

HELPER void V(real_values)(FLOATS steps, float scale, DOUBLES *values)
{
    V(widen)(steps, values);
    EACH_PART
        values[part] *= (double)scale;
}

/* As nn_store_real. A value too large for the rounding to work is far past the clamp. */
HELPER void V(store_values)(const nn_map_constants *k, void *y, size_t i, DOUBLES *values)
{
    EACH_PART
        values[part] = V(untied)(values[part] / (double)k->divisor, k->ties_away) + WIDE_ROUNDER -
                       WIDE_ROUNDER;
    V(store_steps)(k, y, i, V(narrow)(values), false);
}

HELPER DOUBLES V(combined)(nn_combination combination, DOUBLES a, DOUBLES b)
{
    switch (combination) {
    case NN_COMBINE_SUM: return a + b;
    case NN_COMBINE_DIFFERENCE: return a - b;
    case NN_COMBINE_PRODUCT: return a * b;
    case NN_COMBINE_LARGER: return V(either_wide)(ABOVE(a, b), a, b);
    case NN_COMBINE_SMALLER: return V(either_wide)(ABOVE(a, b), b, a);
    case NN_COMBINE_QUOTIENT: return a / b;
    default: return a;
    }
}

HELPER void V(store_combination)(const nn_map_constants *k, void *y, size_t i, FLOATS a, FLOATS b)
{
    DOUBLES first[PARTS_OF_FLOATS], second[PARTS_OF_FLOATS];
    V(real_values)(a, k->factor, first);
    V(real_values)(b, k->other_factor, second);
    EACH_PART
        first[part] = V(combined)(k->combination, first[part], second[part]);
    V(store_values)(k, y, i, first);
}

HELPER void V(store_mean)(const nn_map_constants *k, void *y, size_t i, FLOATS bits)
{
    DOUBLES means[PARTS_OF_FLOATS];
    V(twice_doubles) sums = CONVERTED((V(ints))V(bits)(bits), V(twice_doubles));
    memcpy(means, &sums, sizeof means);
    EACH_PART
        means[part] = (means[part] + k->sum_offset) * (double)k->factor / k->sum_divisor;
    V(store_values)(k, y, i, means);
}

MAP(combine_steps, V(store_combination)(&k, y, i, STEPS_A, STEPS_B))
MAP(mean_of_steps, V(store_mean)(&k, y, i, A))

HELPER void V(widen_ints)(const int32_t *from, size_t i, DOUBLES *parts)
{
    V(twice_doubles) wide = CONVERTED((V(ints))V(bits)(V(load)(from, i)), V(twice_doubles));
    memcpy(parts, &wide, sizeof wide);
}

HELPER FLOATS V(rescaled_wide)(const nn_wide_sums *k, size_t at, size_t column)
{
    DOUBLES sums[PARTS_OF_FLOATS], high[PARTS_OF_FLOATS], factors[PARTS_OF_FLOATS];
    if (k->totals)
        EACH_PART
            sums[part] = V(of_wide_bits)(V(long_at)(k->totals, at + part * LONG_LANES));
    else
        V(widen_ints)(k->low, at, sums);
    if (k->high) {
        V(widen_ints)(k->high, at, high);
        EACH_PART
            sums[part] += 256.0 * high[part];
    }
    EACH_PART {
        sums[part] += V(of_wide_bits)(V(long_at)(k->rescaler.biases, column + part * LONG_LANES));
        factors[part] = V(of_wide_bits)(V(long_at)(k->rescaler.factors, column + part * LONG_LANES));
    }
    if (k->rescaler.rounding == NN_PRODUCT_IN_FLOAT32)
        return V(narrow)(sums) * V(narrow)(factors);
    EACH_PART {
        DOUBLES product = sums[part] * factors[part];
        if (k->rescaler.rounding == NN_PRODUCT_TIES_AWAY)
            product = V(untied)(product, 1);
        DOUBLES whole = product + WIDE_ROUNDER - WIDE_ROUNDER;
        LONGS fell = ABOVE(product - whole, (DOUBLES){0} + 0x1.fffffffffffffp-2);
        sums[part] = V(either_wide)(fell, whole + 1.0, whole);
    }
    return V(narrow)(sums);
}

/* The last vector overlaps the one before it. */
TARGET static void V(rescale_wide)(const nn_wide_sums *given)
{
    if (given->columns < LANES) {
        nn_portable_loops.rescale_wide(given);
        return;
    }
    const nn_wide_sums k = *given;
    for (size_t next = 0; next < k.columns; next += LANES) {
        size_t column = next + LANES <= k.columns ? next : k.columns - LANES;
        for (size_t row = 0; row < k.rows; row++)
            V(store_steps)(&k.rescaler.store, k.y, row * k.y_stride + column,
                           V(rescaled_wide)(&k, row * k.sums_stride + column, column), false);
    }
}

/* Within the clamp, an estimate is less than 2^-21 steps off. */
TARGET static void V(curve_of_steps)(const nn_map_constants *given, const void *a, const void *b,
                                     void *y, size_t count, nn_doubts *doubts)
{
    const nn_map_constants k = *given;
    const double to_steps = 1 / (double)k.divisor;
    DOUBLES wide[CURVE_BLOCK / LONG_LANES], whole[PARTS_OF_FLOATS], rest[PARTS_OF_FLOATS];
    (void)b;
    for (size_t first = 0; first < count; first += CURVE_BLOCK) {
        size_t end = count - first < CURVE_BLOCK ? count : first + CURVE_BLOCK;
        for (size_t i = first; i < end; i += LANES)
            V(real_values)(STEPS_A, k.factor, wide + (i - first) / LONG_LANES);
        V(trace)(given, wide, (end - first) / LONG_LANES);
        for (size_t i = first; i < end; i += LANES) {
            EACH_PART {
                DOUBLES steps = wide[(i - first) / LONG_LANES + part] * to_steps;
                whole[part] = steps + WIDE_ROUNDER - WIDE_ROUNDER;
                rest[part] = steps - whole[part];
            }
            V(store_steps)(&k, y, i, V(narrow)(whole), false);
            V(note_doubts)(doubts, i,
                           V(lanes_not_within)(V(magnitude)(V(narrow)(rest)), V(all)(0.5F - 0x1p-20F)));
        }
    }
}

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
#undef STEPS_A
#undef STEPS_B
#undef EACH_PART
#undef CURVE
#undef CURVE_BLOCK
#undef BYTE_A
#undef BYTE_B
#undef ROUNDER
