/* Makes one instruction set's nn_loops, named LOOPS, of the primitives that come before it. */

#define FLOATS V(floats)
#define WORDS V(words)
#define DOUBLES V(doubles)
#define BYTES V(bytes)
#define HELPER TARGET NN_INLINE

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

#include "kernels/fast/unweighted/maps.inc"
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
            [NN_MAP_CLAMP] = V(copy),
            [NN_MAP_LEAK] = V(leak),
            [NN_MAP_HARD_SWISH] = V(hard_swish),
            [NN_MAP_LOGISTIC] = V(logistic),
            [NN_MAP_EXP] = V(exp),
            [NN_MAP_FROM_F16] = V(from_f16),
[NN_MAP_FROM_BF16] = V(from_bf16),
[NN_MAP_TO_F16] = V(to_f16),
[NN_MAP_TO_BF16] = V(to_bf16),
[NN_MAP_SHORT_SUM] = V(short_sum),
            [NN_MAP_FROM_BYTES] = V(from_bytes),
            [NN_MAP_QUANTIZE_AWAY] = V(quantize_away),
            [NN_MAP_QUANTIZE_EVEN] = V(quantize_even),
            [NN_MAP_QUANTIZE_RECIPROCAL] = V(quantize_reciprocal),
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
            [NN_WINDOW_SUM_BYTES] = V(sum_bytes),
            [NN_WINDOW_BLEND_BYTES_IN_FLOAT32] = V(blend_bytes_in_float32),
            [NN_WINDOW_BLEND_BYTES_BY_AREA] = V(blend_bytes_by_area),
            [NN_WINDOW_BLEND_BYTES_IN_INTEGERS] = V(blend_bytes_in_integers),
        },
};

#undef FLOATS
#undef WORDS
#undef DOUBLES
#undef BYTES
#undef HELPER
#undef V
#undef TARGET
#undef LANES
#undef PARTS_OF_FLOATS
#undef LOOPS
