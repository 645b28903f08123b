/* The microkernels for 64-bit Arm, without and with the dot product instruction. portable.c says
 * what each primitive does. */
#include "kernels/fast/weighted/tiles.h"

#if NN_ARM64
#include <arm_neon.h>

#define ISA(name) neon_##name
#define TARGET
#define LANES 4
#define DOUBLE_LANES 2
#define VECTORS 4
#define GROUP 2

typedef float32x4_t neon_floats;
typedef float64x2_t neon_doubles;
typedef uint32x4_t neon_ints;
typedef int16x8_t neon_words; /* the first halves of four words, then the second halves */
typedef struct {
    uint32x4_t factors, if_negative;
    uint64x2_t low_nudges, high_nudges;
    int32x4_t left_shifts;
} neon_fixed;

NN_INLINE float32x4_t neon_load_part(const float *from, size_t count)
{
    if (count == LANES)
        return vld1q_f32(from);
    return (float32x4_t){from[0], from[count / 2], from[count - 1], 0};
}

NN_INLINE void neon_store_part(float *to, float32x4_t values, size_t count)
{
    if (count == LANES)
        vst1q_f32(to, values);
    else
        nn_copy_few(to, &values, count * sizeof *to);
}

NN_INLINE float32x4_t neon_add_multiple(float32x4_t sums, float32x4_t w, const float *x)
{
    return sums + w * *x;
}

NN_INLINE float32x4_t neon_fused(float32x4_t sums, float32x4_t a, float32x4_t b)
{
    return vfmaq_f32(sums, a, b);
}

NN_INLINE float32x4_t neon_settle(float32x4_t values, float low, float high)
{
    float32x4_t nan = vreinterpretq_f32_u32(vdupq_n_u32(NN_CANONICAL_NAN_WORD));
    float32x4_t clamped = vminq_f32(vmaxq_f32(values, vdupq_n_f32(low)), vdupq_n_f32(high));
    return vbslq_f32(vceqq_f32(values, values), clamped, nan);
}

NN_INLINE float32x4_t neon_through_f16(float32x4_t values)
{
    return vcvt_f32_f16(vcvt_f16_f32(values));
}

NN_INLINE float64x2_t neon_add_wide_multiple(float64x2_t sums, float64x2_t w, const double *x)
{
    return sums + w * *x;
}

NN_INLINE float64x2_t neon_keep_bits(const double *from, int64_t mask)
{
    return vreinterpretq_f64_s64(vreinterpretq_s64_f64(vld1q_f64(from)) & vdupq_n_s64(mask));
}

NN_INLINE int16x8_t neon_load_weights(const int8_t *from)
{
    return vmovl_s8(vtbl1_s8(vld1_s8(from), (int8x8_t){0, 2, 4, 6, 1, 3, 5, 7}));
}

NN_INLINE int16x8_t neon_load_words(const unsigned char *from)
{
    const uint8x16_t order = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
    return vreinterpretq_s16_u8(vqtbl1q_u8(vld1q_u8(from), order));
}

NN_INLINE int16x8_t neon_repeat_word(const void *from)
{
    const int16_t *halves = from;
    return vcombine_s16(vld1_dup_s16(halves), vld1_dup_s16(halves + 1));
}

NN_INLINE uint32x4_t neon_add_products(uint32x4_t sums, int16x8_t x, int16x8_t w)
{
    int32x4_t first = vmlal_s16(vreinterpretq_s32_u32(sums), vget_low_s16(x), vget_low_s16(w));
    return vreinterpretq_u32_s32(vmlal_high_s16(first, x, w));
}

NN_INLINE neon_fixed neon_load_fixed(const nn_vector_rescaler *q, size_t channel)
{
    size_t next = channel + 1;
    uint64x2_t even = vld1q_u64(q->nudges[channel % 2] + channel / 2);
    uint64x2_t odd = vld1q_u64(q->nudges[next % 2] + next / 2);
    return (neon_fixed){vld1q_u32(q->factors + channel), vld1q_u32(q->if_negative + channel),
                        vzip1q_u64(even, odd), vzip2q_u64(even, odd),
                        vnegq_s32(vreinterpretq_s32_u32(vld1q_u32(q->shifts + channel)))};
}

NN_INLINE uint32x4_t neon_scale_fixed(const int32_t *from, const neon_fixed *f)
{
    int32x4_t signed_sums = vld1q_s32(from);
    uint32x4_t sums = vreinterpretq_u32_s32(signed_sums);
    uint64x2_t first = vmlal_u32(f->low_nudges, vget_low_u32(sums), vget_low_u32(f->factors));
    uint64x2_t second = vmlal_high_u32(f->high_nudges, sums, f->factors);
    uint32x4_t high = vuzp2q_u32(vreinterpretq_u32_u64(first), vreinterpretq_u32_u64(second));
    high -= vcltzq_s32(signed_sums) & f->if_negative;
    return vreinterpretq_u32_s32(vshlq_s32(vreinterpretq_s32_u32(high), f->left_shifts));
}

NN_INLINE uint32x4_t neon_scale_float32(const int32_t *sums, const float *factors)
{
    float32x4_t products = vcvtq_f32_s32(vld1q_s32(sums)) * vld1q_f32(factors);
    return vreinterpretq_u32_s32(vcvtnq_s32_f32(products));
}

NN_INLINE void neon_store_bytes(uint8_t *to, const uint32x4_t *scaled, size_t vectors, size_t count,
                                const nn_vector_rescaler *q)
{
    int16x4_t parts[VECTORS];
    NN_EACH (v, VECTORS)
        parts[v] = vqmovn_s32(vreinterpretq_s32_u32(scaled[v < vectors ? v : 0]));
    int16x8_t zero = vdupq_n_s16((int16_t)q->zero_point);
    int8x16_t bytes = vcombine_s8(vqmovn_s16(vqaddq_s16(vcombine_s16(parts[0], parts[1]), zero)),
                                  vqmovn_s16(vqaddq_s16(vcombine_s16(parts[2], parts[3]), zero)));
    bytes = vminq_s8(vmaxq_s8(bytes, vdupq_n_s8((int8_t)q->low)), vdupq_n_s8((int8_t)q->high));
    uint8x16_t stored = vreinterpretq_u8_s8(bytes) ^ vdupq_n_u8(q->flip);
    if (count == sizeof stored)
        vst1q_u8(to, stored);
    else
        nn_copy_few(to, &stored, count);
}

#include "kernels/fast/weighted/reals.inc"
#include "kernels/fast/weighted/words.inc"

#include "kernels/fast/weighted/rescale.inc"

void nn_use_neon(nn_microkernels *kernels)
{
    neon_use_reals(kernels);
    neon_use_words(kernels);
    neon_use_rescale(kernels);
}

#undef ISA
#undef TARGET
#undef GROUP
#define ISA(name) dot_##name
#define GROUP 4
#if defined(__ARM_FEATURE_DOTPROD)
#define TARGET
#elif defined(__clang__)
#define TARGET __attribute__((target("dotprod")))
#else
#define TARGET __attribute__((target("arch=armv8.2-a+dotprod")))
#endif

typedef uint32x4_t dot_ints;
typedef uint8x16_t dot_words;

TARGET NN_INLINE uint8x16_t dot_load_words(const void *from)
{
    return vld1q_u8(from);
}

TARGET NN_INLINE uint8x16_t dot_load_weights(const int8_t *from)
{
    return dot_load_words(from);
}

TARGET NN_INLINE uint8x16_t dot_repeat_word(const unsigned char *from)
{
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return vreinterpretq_u8_u32(vdupq_n_u32(word));
}

/* Older versions of clang declare the intrinsic only if the whole file may use it. */
TARGET NN_INLINE uint32x4_t dot_add_products(uint32x4_t sums, uint8x16_t x, uint8x16_t w)
{
    __asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(x), "w"(w));
    return sums;
}

#include "kernels/fast/weighted/words.inc" /* NOLINT(readability-duplicate-include) */

static void dot_recode_bytes(const nn_runs *given, nn_recoding recoding)
{
    const nn_runs runs = *given;
    for (size_t n = 0; n < runs.count; n++) {
        const uint8_t *from = (const uint8_t *)runs.from + n * runs.from_stride;
        uint8_t *to = (uint8_t *)runs.to + n * runs.to_stride;
        for (size_t i = 0; runs.length < NN_BYTE_BLOCK && i < runs.length; i++)
            to[i] = from[i] ^ recoding.flip;
        for (size_t i = 0; runs.length >= NN_BYTE_BLOCK && i < runs.length; i += NN_BYTE_BLOCK) {
            size_t at = nn_block_start(i, runs.length);
            vst1q_u8(to + at, vld1q_u8(from + at) ^ vdupq_n_u8(recoding.flip));
        }
    }
}

static void dot_interleave(uint32_t *words, const uint8_t *const *lines, size_t count,
                           nn_recoding recoding)
{
    uint8_t *to = (uint8_t *)words;
    for (size_t i = 0; count < NN_BYTE_BLOCK && i < count * GROUP; i++)
        to[i] = lines[i % GROUP][i / GROUP] ^ recoding.flip;
    for (size_t i = 0; count >= NN_BYTE_BLOCK && i < count; i += NN_BYTE_BLOCK) {
        size_t at = nn_block_start(i, count);
        uint8x16x4_t bytes;
        NN_EACH (k, GROUP)
            bytes.val[k] = vld1q_u8(lines[k] + at) ^ vdupq_n_u8(recoding.flip);
        vst4q_u8(to + at * GROUP, bytes);
    }
}

void nn_use_neon_dot(nn_microkernels *kernels)
{
    dot_use_words(kernels);
    kernels->has_signed_words = true;
    kernels->recode_bytes = dot_recode_bytes;
    kernels->interleave = dot_interleave;
}

#undef ISA
#undef TARGET
#undef LANES
#undef DOUBLE_LANES
#undef VECTORS
#undef GROUP
#endif
