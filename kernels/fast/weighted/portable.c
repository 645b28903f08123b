/* The microkernels in plain C: vectors of one lane. */
#include "kernels/fast/weighted/tiles.h"

#define ISA(name) portable_##name
#define TARGET
#define LANES 1
#define DOUBLE_LANES 1
#define VECTORS 2
#define GROUP 2

typedef float portable_floats;
typedef double portable_doubles;
typedef uint32_t portable_ints;
typedef struct {
    int16_t first, second;
} portable_words;
typedef struct {
    uint32_t factor, if_negative, shift;
    uint64_t nudge;
} portable_fixed;

/* Of `count` floats, from 1 to a whole vector. */
NN_INLINE float portable_load_part(const float *from, size_t count)
{
    (void)count;
    return *from;
}

NN_INLINE void portable_store_part(float *to, float value, size_t count)
{
    (void)count;
    *to = value;
}

NN_INLINE float portable_add_multiple(float sums, float w, const float *x)
{
    return sums + w * *x;
}

/* sums + a * b, rounded once. */
NN_INLINE float portable_fused(float sums, float a, float b)
{
    return nn_fused_float(a, b, sums);
}

/* Clamps, and makes NaN canonical. */
NN_INLINE float portable_settle(float value, float low, float high)
{
    const uint32_t word = NN_CANONICAL_NAN_WORD;
    if (isnan(value))
        memcpy(&value, &word, sizeof value);
    return value < low ? low : value > high ? high : value;
}

NN_INLINE float portable_through_f16(float value)
{
    return isnan(value) ? value : (float)nn_round(value, NN_FORMAT_F16, NN_NEAREST_EVEN);
}

NN_INLINE double portable_add_wide_multiple(double sums, double w, const double *x)
{
    return sums + w * *x;
}

NN_INLINE double portable_keep_bits(const double *from, int64_t mask)
{
    return mask < 0 ? *from : fabs(*from);
}

NN_INLINE portable_words portable_load_weights(const int8_t *from)
{
    return (portable_words){from[0], from[1]};
}

NN_INLINE portable_words portable_load_words(const unsigned char *from)
{
    portable_words word;
    memcpy(&word, from, sizeof word);
    return word;
}

NN_INLINE portable_words portable_repeat_word(const unsigned char *from)
{
    return portable_load_words(from);
}

/* Unsigned, since the slack may hold anything. */
NN_INLINE uint32_t portable_add_products(uint32_t sum, portable_words x, portable_words w)
{
    return sum + (uint32_t)x.first * (uint32_t)w.first + (uint32_t)x.second * (uint32_t)w.second;
}

NN_INLINE portable_fixed portable_load_fixed(const nn_vector_rescaler *q, size_t channel)
{
    return (portable_fixed){q->factors[channel], q->if_negative[channel], q->shifts[channel],
                            q->nudges[channel % 2][channel / 2]};
}

NN_INLINE uint32_t portable_scale_fixed(const int32_t *sum, const portable_fixed *f)
{
    uint32_t high = (uint32_t)(((uint64_t)(uint32_t)*sum * f->factor + f->nudge) >> 32);
    high -= *sum < 0 ? f->if_negative : 0;
    return ((high ^ 0x80000000U) >> f->shift) - (0x80000000U >> f->shift);
}

NN_INLINE uint32_t portable_scale_float32(const int32_t *sum, const float *factor)
{
    float product = (float)*sum * *factor;
    return (uint32_t)llrintf(product);
}

/* Adds the zero point, clamps, and stores `count` bytes. */
NN_INLINE void portable_store_bytes(uint8_t *to, const uint32_t *scaled, size_t vectors,
                                    size_t count, const nn_vector_rescaler *q)
{
    (void)count;
    for (size_t v = 0; v < vectors; v++) {
        int32_t value;
        memcpy(&value, &scaled[v], sizeof value);
        to[v] = (uint8_t)nn_clamp_int((int64_t)value + q->zero_point, q->low, q->high) ^ q->flip;
    }
}

#include "kernels/fast/weighted/reals.inc"
#include "kernels/fast/weighted/words.inc"

#include "kernels/fast/weighted/rescale.inc"

static void portable_recode_bytes(const nn_runs *runs, nn_recoding recoding)
{
    nn_recode_to_pairs(runs, recoding);
}

static void portable_interleave(uint32_t *words, const uint8_t *const *lines, size_t count,
                                nn_recoding recoding)
{
    nn_interleave_pairs(words, lines, count, recoding);
}

nn_microkernels nn_microkernels_for(nn_isa isa)
{
    nn_microkernels kernels = {.recode_bytes = portable_recode_bytes,
                               .interleave = portable_interleave};
    portable_use_reals(&kernels);
    portable_use_words(&kernels);
    portable_use_rescale(&kernels);
#if NN_X86
    if (isa == NN_ISA_AVX2)
        nn_use_avx2(&kernels);
    if (isa == NN_ISA_AVX512)
        nn_use_avx512(&kernels);
#elif NN_ARM64
    if (isa == NN_ISA_NEON || isa == NN_ISA_NEON_DOT)
        nn_use_neon(&kernels);
    if (isa == NN_ISA_NEON_DOT)
        nn_use_neon_dot(&kernels);
#else
    (void)isa;
#endif
    return kernels;
}

#undef ISA
#undef TARGET
#undef LANES
#undef DOUBLE_LANES
#undef VECTORS
#undef GROUP
