/* The loops over integers. See loops.h. They take >> of a negative number to round down. */

HELPER LONGS V(long_at)(const void *from, size_t i)
{
    LONGS x;
    memcpy(&x, (const int64_t *)from + i, sizeof x);
    return x;
}

HELPER void V(put_longs)(void *to, size_t i, LONGS x)
{
    memcpy((int64_t *)to + i, &x, sizeof x);
}

/* These wrap, so that it does not matter what an array's spare room holds. */
#define WRAPPED(a, operator, b) ((LONGS)((V(longs))(a) operator(V(longs))(b)))

HELPER LONGS V(shifted_up)(LONGS x, int shift)
{
    return (LONGS)((V(longs))x << shift);
}

HELPER LONGS V(long_clamp)(LONGS x, int64_t low, int64_t high)
{
    const LONGS least = (LONGS){0} + low, most = (LONGS){0} + high;
    x = V(either)(ABOVE(least, x), least, x);
    return V(either)(ABOVE(x, most), most, x);
}

HELPER void V(load_sized)(nn_long_load k, const void *from, int64_t *to, size_t count, size_t size)
{
    const bool is_signed = nn_types[k.type].min < 0 || nn_type_in(k.type, NN_FLOATS);
    const uint32_t sign = !is_signed ? 0 : size == 1 ? 0x80 : 0x8000;
    const int64_t kept = k.type == NN_U32 ? (int64_t)UINT32_MAX : -1;
    for (size_t i = 0; i < count; i += LANES) {
        LONGS parts[PARTS_OF_FLOATS];
        if (size == 8) {
            memcpy(parts, (const int64_t *)from + i, sizeof parts);
        } else {
            WORDS x = size == 4 ? V(bits)(V(load)(from, i))
                                : (V(load_steps)(from, i, size == 2) ^ sign) - sign;
            x = size == 1 && k.type == NN_BOOL ? (x + 255) >> 8 : x;
            V(twice_longs) wide = CONVERTED((V(ints))x, V(twice_longs));
            memcpy(parts, &wide, sizeof parts);
        }
        NN_UNROLLED
        for (size_t part = 0; part < PARTS_OF_FLOATS; part++)
            V(put_longs)(to, i + part * LONG_LANES,
                         V(shifted_up)((parts[part] & kept) - k.zero, k.shift));
    }
}

HELPER void V(store_sized)(nn_long_store k, const int64_t *from, void *to, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i += LANES) {
        LONGS parts[PARTS_OF_FLOATS];
        V(twice_longs) wide;
        NN_UNROLLED
        for (size_t part = 0; part < PARTS_OF_FLOATS; part++)
            parts[part] =
                V(long_clamp)(V(long_at)(from, i + part * LONG_LANES), k.low, k.high) + k.zero;
        memcpy(&wide, parts, sizeof wide);
        WORDS x = (WORDS)CONVERTED(wide, V(ints));
        if (size == 8)
            memcpy((int64_t *)to + i, parts, sizeof parts);
        else if (size == 4)
            memcpy((uint32_t *)to + i, &x, sizeof x);
        else if (size == 2)
            V(store_shorts)((uint16_t *)to + i, x);
        else
            V(store_bytes)((uint8_t *)to + i, x);
    }
}

#define WITH_SIZE(size, function, ...)                                                             \
    ((size) == 1   ? function(__VA_ARGS__, 1)                                                      \
     : (size) == 2 ? function(__VA_ARGS__, 2)                                                      \
     : (size) == 4 ? function(__VA_ARGS__, 4)                                                      \
                   : function(__VA_ARGS__, 8))

TARGET static void V(load_longs)(const nn_long_load *k, const void *from, int64_t *to, size_t count)
{
    size_t size = nn_types[k->type].size, whole = count / LANES * LANES;
    WITH_SIZE(size, V(load_sized), *k, from, to, whole);
    if (whole < count)
        nn_portable_loops.load_longs(k, (const char *)from + whole * size, to + whole,
                                     count - whole);
}

TARGET static void V(store_longs)(const nn_long_store *k, const int64_t *from, void *to,
                                  size_t count)
{
    size_t size = nn_types[k->type].size, whole = count / LANES * LANES;
    WITH_SIZE(size, V(store_sized), *k, from, to, whole);
    if (whole < count)
        nn_portable_loops.store_longs(k, from + whole, (char *)to + whole * size, count - whole);
}

HELPER WORDS V(word_at)(const void *from, size_t i, size_t size, uint32_t sign)
{
    if (size == 4)
        return V(bits)(V(load)(from, i));
    return (V(load_steps)(from, i, size == 2) ^ sign) - sign;
}

/* The last vector overlaps the one before it. */
TARGET static void V(wrap_words)(nn_type from, nn_type to, nn_combination how, const void *a, const void *b, void *y, size_t count)
{
    const size_t size = nn_types[from].size, y_size = nn_types[to].size;
    const uint32_t sign = (uint32_t)-nn_types[from].min;
    if (count > 0 && count < LANES) {
        nn_portable_loops.wrap_words(from, to, how, a, b, y, count);
        return;
    }
    for (size_t next = 0; next < count; next += LANES) {
        size_t i = next + LANES <= count ? next : count - LANES;
        WORDS x = V(word_at)(a, i, size, sign);
        if (how == NN_COMBINE_SUM)
            x += V(word_at)(b, i, size, sign);
        else if (how == NN_COMBINE_DIFFERENCE)
            x -= V(word_at)(b, i, size, sign);
        if (y_size == 4)
            memcpy((uint32_t *)y + i, &x, sizeof x);
        else if (y_size == 2)
            V(store_shorts)((uint16_t *)y + i, x);
        else
            V(store_bytes)((uint8_t *)y + i, x);
    }
}

#define COMBINE(combination, result)                                                               \
    case combination:                                                                              \
        for (size_t i = 0; i < count; i += LONG_LANES) {                                           \
            LONGS p = V(long_at)(a, i), q = V(long_at)(b, i);                                      \
            V(put_longs)(a, i, result);                                                            \
        }                                                                                          \
        break

TARGET static void V(combine_longs)(nn_combination combination, int64_t *a, const int64_t *b,
                                    size_t count)
{
    switch (combination) {
        COMBINE(NN_COMBINE_SUM, WRAPPED(p, +, q));
        COMBINE(NN_COMBINE_DIFFERENCE, WRAPPED(p, -, q));
        COMBINE(NN_COMBINE_PRODUCT, WRAPPED(p, *, q));
        COMBINE(NN_COMBINE_LARGER, V(either)(ABOVE(p, q), p, q));
        COMBINE(NN_COMBINE_SMALLER, V(either)(ABOVE(p, q), q, p));
    default: break;
    }
}

HELPER LONGS V(scale_fixed)(const nn_scaling *k, size_t at, LONGS x)
{
    LONGS product = WRAPPED(WRAPPED(x, *, V(long_at)(k->factors, at)), +, V(long_at)(k->halves, at));
    LONGS high = V(long_clamp)(product >> V(long_at)(k->shifts, at), -k->most_high - 1, k->most_high);
    LONGS nudge = V(long_at)(k->nudges, at) - (high >> 63 & V(long_at)(k->ties, at));
    return (high + nudge) >> V(long_at)(k->last_shifts, at);
}

HELPER LONGS V(scale_real)(const nn_scaling *k, size_t at, LONGS x, bool in_float32)
{
    const DOUBLES rounder = (DOUBLES){0} + WIDE_ROUNDER;
    DOUBLES value = V(of_wide_bits)(WRAPPED(x, +, V(wide_bits)(rounder))) - rounder;
    DOUBLES factor = V(of_wide_bits)(V(long_at)(k->reals, at));
    if (in_float32) {
        V(half_floats) product = CONVERTED(value, V(half_floats)) * CONVERTED(factor, V(half_floats));
        value = CONVERTED(product, DOUBLES);
    } else {
        value = V(untied)(value * factor, 1);
    }
    return WRAPPED(V(wide_bits)(value + rounder), -, V(wide_bits)(rounder));
}

#define SCALE(form, result)                                                                        \
    case form:                                                                                     \
        for (size_t i = 0, at = channel * k.step; i < count;                                       \
             i += LONG_LANES, at += LONG_LANES * k.step)                                           \
            V(put_longs)(values, i, result);                                                       \
        break

TARGET static void V(scale_longs)(const nn_scaling *given, size_t channel, int64_t *values,
                                  size_t count)
{
    const nn_scaling k = *given;
    switch (k.form) {
        SCALE(NN_SCALE_FIXED, V(scale_fixed)(&k, at, V(long_at)(values, i)));
        SCALE(NN_SCALE_FLOAT32, V(scale_real)(&k, at, V(long_at)(values, i), true));
        SCALE(NN_SCALE_FLOAT64, V(scale_real)(&k, at, V(long_at)(values, i), false));
    default:
        for (size_t i = 0; i < count; i++)
            values[i] = nn_scale(values[i], &k.multipliers[(channel + i) * k.step]);
    }
}

HELPER LONGS V(key_of)(const nn_ranking_keys *k, LONGS x)
{
    const LONGS zero = {0}, size = x & k->magnitude;
    if (k->magnitude == 0)
        return x ^ k->flip;
    return V(either)(ABOVE(size, zero + k->infinity), zero + k->of_nan,
                     V(either)(ABOVE(zero, x), -size, size) ^ k->flip);
}

TARGET static void V(rank_longs)(const nn_ranking_keys *given, const int64_t *values, size_t rows,
                                 nn_leaders *leaders)
{
    const nn_ranking_keys k = *given;
    const nn_leaders l = *leaders;
    for (size_t column = 0; column < l.width; column += LONG_LANES) {
        LONGS best = V(long_at)(l.keys, column), best_row = V(long_at)(l.rows, column);
        LONGS at = (LONGS){0} + (int64_t)l.rows_seen;
        for (size_t row = 0; row < rows; row++, at += 1) {
            LONGS key = V(key_of)(&k, V(long_at)(values, row * l.width + column));
            LONGS wins = k.ties_last ? ~ABOVE(best, key) : ABOVE(key, best);
            best_row = V(either)(wins, at, best_row);
            best = V(either)(ABOVE(key, best), key, best);
        }
        V(put_longs)(l.keys, column, best);
        V(put_longs)(l.rows, column, best_row);
    }
    leaders->rows_seen += rows;
}

/* The last vector overlaps the one before it. */
HELPER void V(weigh_sized)(nn_depthwise_steps k, size_t size)
{
    for (size_t pixel = 0; pixel < k.pixels; pixel++)
        for (size_t next = 0; next < k.columns; next += LANES) {
            size_t column = next + LANES <= k.columns ? next : k.columns - LANES;
            WORDS sum = {0};
            for (const nn_tap *tap = k.taps; tap < k.taps + k.tap_count; tap++) {
                WORDS x = V(load_steps)(k.x + pixel * k.x_stride + tap->x * size, column, size == 2);
                sum += ((x ^ k.flip) - k.zero) *
                       V(bits)(V(load)(k.weights + tap->weights * sizeof(int32_t), column));
            }
            memcpy(k.sums + pixel * k.sums_stride + column, &sum, sizeof sum);
        }
}

TARGET static void V(weigh_steps)(const nn_depthwise_steps *k)
{
    if (k->columns < LANES)
        nn_portable_loops.weigh_steps(k);
    else if (k->from_shorts)
        V(weigh_sized)(*k, 2);
    else
        V(weigh_sized)(*k, 1);
}

/* The last vector overlaps the one before it. */
TARGET static void V(scale_sums)(const nn_scaled_sums *given)
{
    const nn_scaled_sums k = *given;
    if (k.columns < LANES) {
        nn_portable_loops.scale_sums(given);
        return;
    }
    for (size_t row = 0; row < k.rows; row++)
        for (size_t next = 0; next < k.columns; next += LANES) {
            size_t column = next + LANES <= k.columns ? next : k.columns - LANES;
            V(ints) whole = (V(ints))V(bits)(V(load)(k.sums + row * k.sums_stride, column));
            FLOATS sum = CONVERTED(whole, FLOATS), scale = V(load)(k.scales, column);
            if (k.in_turn)
                sum = sum * scale * k.factors[row];
            else
                sum *= scale * k.factors[row];
            if (k.biases)
                sum += V(load)(k.biases, column);
            V(store_result)(&k.store, k.y + row * k.y_stride, column, sum);
        }
}

#undef WRAPPED
#undef WITH_SIZE
#undef COMBINE
#undef SCALE
