/* Makes one instruction set's nn_loops, named LOOPS, of the primitives that come before it. */

#define FLOATS V(floats)
#define WORDS V(words)
#define DOUBLES V(doubles)
#define BYTES V(bytes)
#define LONGS V(signed_longs)
#define LONG_LANES (LANES / PARTS_OF_FLOATS)
#define HELPER TARGET NN_INLINE

/* The "twice" types have a lane for each float. ABOVE has all bits set where it holds. */
#if LANES > 1
typedef int32_t V(ints) __attribute__((vector_size(4 * LANES)));
typedef int64_t V(signed_longs) __attribute__((vector_size(4 * LANES)));
typedef int64_t V(twice_longs) __attribute__((vector_size(8 * LANES)));
typedef double V(twice_doubles) __attribute__((vector_size(8 * LANES)));
typedef float V(half_floats) __attribute__((vector_size(2 * LANES)));
#define CONVERTED(x, type) __builtin_convertvector(x, type)
#define ABOVE(a, b) ((LONGS)((a) > (b)))
#else
typedef int32_t V(ints);
typedef int64_t V(signed_longs);
typedef int64_t V(twice_longs);
typedef double V(twice_doubles);
typedef float V(half_floats);
#define CONVERTED(x, type) ((type)(x))
#define ABOVE(a, b) (-(int64_t)((a) > (b)))
#endif

HELPER WORDS V(bits)(FLOATS x)
{
    WORDS bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

HELPER FLOATS V(of_bits)(WORDS bits)
{
    FLOATS x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

HELPER LONGS V(wide_bits)(DOUBLES x)
{
    LONGS bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

HELPER DOUBLES V(of_wide_bits)(LONGS bits)
{
    DOUBLES x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

HELPER LONGS V(either)(LONGS mask, LONGS yes, LONGS no)
{
    return (mask & yes) | (~mask & no);
}

HELPER DOUBLES V(either_wide)(LONGS mask, DOUBLES yes, DOUBLES no)
{
    return V(of_wide_bits)(V(either)(mask, V(wide_bits)(yes), V(wide_bits)(no)));
}

/* Adding this rounds a double below 2^51 to a whole number, ties to even, and leaves that number in
 * the last bits. */
#define WIDE_ROUNDER 0x1.8p52

/* With its last bit set, a tie is a little further from 0, and no other value passes a tie. `away`
 * is 0 or 1. Huge values are left alone, or an infinity would turn into NaN. */
HELPER DOUBLES V(untied)(DOUBLES x, int64_t away)
{
    LONGS bits = V(wide_bits)(x);
    return V(of_wide_bits)(bits | (away & ~(bits >> 62 & bits >> 61)));
}

/* Subtracting +0 keeps the sign of a zero. */
HELPER FLOATS V(all)(float value)
{
    return value - (FLOATS){0};
}

HELPER FLOATS V(load)(const void *from, size_t i)
{
    FLOATS x;
    memcpy(&x, (const float *)from + i, sizeof x);
    return x;
}

HELPER FLOATS V(magnitude)(FLOATS x)
{
    return V(of_bits)(V(bits)(x) & 0x7fffffffU);
}

/* NaN and the sign of a zero go through. */
HELPER FLOATS V(clamp)(FLOATS x, float low, float high)
{
    return V(smaller)(V(all)(high), V(larger)(V(all)(low), x));
}

/* As nn_max: NaN wins, and otherwise the first of equals. */
HELPER FLOATS V(maximum)(FLOATS a, FLOATS b)
{
    return V(if_nan)(b, b, V(larger)(b, a));
}

HELPER void V(store_result)(const nn_float_store *store, void *to, size_t i, FLOATS result)
{
    FLOATS x = V(clamp)(result, store->low, store->high);
    if (store->narrowing == NN_TO_BF16) {
        WORDS bits = V(bits)(x);
        x = V(of_bits)((bits + store->nudge + (bits >> 16 & store->if_odd)) & 0xffff0000U);
    } else if (store->narrowing == NN_TO_F16) {
        x = V(through_half)(x);
    }
    x = V(if_nan)(result, V(of_bits)((WORDS){0} + 0x7fc00000U), x);
    memcpy((float *)to + i, &x, sizeof x);
}

/* An integer in the last places of 2^23 makes that float plus the integer. */
HELPER FLOATS V(centred)(WORDS stored, nn_int_coding coding)
{
    return V(of_bits)(stored ^ (0x4b000000U | coding.flip)) - (0x1p23F + coding.zero);
}

HELPER FLOATS V(load_centred)(const void *from, size_t i, nn_int_coding coding)
{
    return V(centred)(V(load_bytes)((const uint8_t *)from + i), coding);
}

HELPER WORDS V(load_steps)(const void *from, size_t i, bool are_shorts)
{
    return are_shorts ? V(load_shorts)((const uint16_t *)from + i)
                      : V(load_bytes)((const uint8_t *)from + i);
}

#include "kernels/fast/unweighted/curves.inc"
#include "kernels/fast/unweighted/gates.inc"
#include "kernels/fast/unweighted/longs.inc"
#include "kernels/fast/unweighted/maps.inc"
#include "kernels/fast/unweighted/rows.inc"
#include "kernels/fast/unweighted/windows.inc"

const nn_loops LOOPS = {
    .lanes = LANES,
    .byte_lanes = sizeof(BYTES),
    .map =
        {
            [NN_MAP_ADD] = V(add),
            [NN_MAP_SUB] = V(sub),
            [NN_MAP_MUL] = V(mul),
            [NN_MAP_DIV] = V(div),
            [NN_MAP_PRELU] = V(prelu),
            [NN_MAP_MAXIMUM] = V(maxima),
            [NN_MAP_MINIMUM] = V(minima),
            [NN_MAP_SQUARED_DIFFERENCE] = V(squared_difference),
            [NN_MAP_DIV_BY_DIVISOR] = V(div_by_divisor),
            [NN_MAP_CLAMP] = V(copy),
            [NN_MAP_LEAK] = V(leak),
            [NN_MAP_HARD_SWISH] = V(hard_swish),
            [NN_MAP_ABS] = V(abs),
            [NN_MAP_NEG] = V(neg),
            [NN_MAP_SQUARE] = V(square),
            [NN_MAP_SQRT] = V(sqrt),
            [NN_MAP_RSQRT] = V(rsqrt),
            [NN_MAP_FLOOR] = V(floor),
            [NN_MAP_CEIL] = V(ceil),
            [NN_MAP_ROUND] = V(round),
            [NN_MAP_CURVE] = V(curve),
            [NN_MAP_GELU] = V(gelu),
            [NN_MAP_TANH_GELU] = V(tanh_gelu),
            [NN_MAP_FROM_F16] = V(from_f16),
            [NN_MAP_FROM_BF16] = V(from_bf16),
            [NN_MAP_FROM_STEPS] = V(from_steps),
            [NN_MAP_FROM_INT32] = V(from_int32),
            [NN_MAP_TO_F16] = V(to_f16),
            [NN_MAP_TO_BF16] = V(to_bf16),
            [NN_MAP_COMBINE_STEPS] = V(combine_steps),
            [NN_MAP_CURVE_OF_STEPS] = V(curve_of_steps),
            [NN_MAP_MEAN_OF_STEPS] = V(mean_of_steps),
            [NN_MAP_COMPARE] = V(compare),
            [NN_MAP_QUANTIZE_AWAY] = V(quantize_away),
            [NN_MAP_QUANTIZE_EVEN] = V(quantize_even),
            [NN_MAP_QUANTIZE_RECIPROCAL] = V(quantize_reciprocal),
            [NN_MAP_QUANTIZE_DYNAMIC] = V(quantize_dynamic),
            [NN_MAP_BYTE_SUM] = V(byte_sum),
            [NN_MAP_BYTE_PRODUCT] = V(byte_product),
            [NN_MAP_BYTE_PRELU] = V(byte_prelu),
            [NN_MAP_LOOK_UP] = V(look_up_all),
            [NN_MAP_LOOK_UP_PAIRS] = V(look_up_pairs),
        },
    .window =
        {
            [NN_WINDOW_MAX_FLOATS] = V(max_floats),
            [NN_WINDOW_MEAN_FLOATS] = V(mean_floats),
            [NN_WINDOW_BLEND_FLOATS] = V(blend_floats),
            [NN_WINDOW_MAX_BYTES] = V(max_bytes),
            [NN_WINDOW_MAX_SHORTS] = V(max_shorts),
            [NN_WINDOW_SUM_BYTES] = V(sum_bytes),
            [NN_WINDOW_SUM_SHORTS] = V(sum_shorts),
            [NN_WINDOW_BLEND_BYTES_IN_FLOAT32] = V(blend_bytes_in_float32),
            [NN_WINDOW_BLEND_BYTES_BY_AREA] = V(blend_bytes_by_area),
            [NN_WINDOW_BLEND_BYTES_IN_INTEGERS] = V(blend_bytes_in_integers),
        },
    .load_longs = V(load_longs),
    .store_longs = V(store_longs),
    .wrap_words = V(wrap_words),
    .combine_longs = V(combine_longs),
    .rescale_wide = V(rescale_wide),
    .scale_longs = V(scale_longs),
    .rank_longs = V(rank_longs),
    .weigh_steps = V(weigh_steps),
    .scale_sums = V(scale_sums),
    .find_peaks = V(find_peaks),
    .sum_rows = V(sum_rows),
    .spread = V(spread),
    .find_range = V(find_range),
    .multiply_row = V(multiply_row),
    .open_gates = V(open_gates),
};

#undef FLOATS
#undef WORDS
#undef DOUBLES
#undef BYTES
#undef LONGS
#undef LONG_LANES
#undef CONVERTED
#undef ABOVE
#undef WIDE_ROUNDER
#undef HELPER
#undef V
#undef TARGET
#undef LANES
#undef PARTS_OF_FLOATS
#undef LOOPS
