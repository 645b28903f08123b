/* The microkernels for AVX2. portable.c says what each primitive does. Words are pairs of int16,
 * because the instruction that multiplies bytes saturates. */
#include "kernels/fast/weighted/tiles.h"

#if NN_X86
#include <immintrin.h>

#define ISA(name) avx2_##name
#define TARGET NN_AVX2
#define LANES 8
#define DOUBLE_LANES 4
#define VECTORS 2
#define GROUP 2

typedef __m256 avx2_floats;
typedef __m256d avx2_doubles;
typedef uint32_t avx2_ints __attribute__((vector_size(32)));
typedef __m256i avx2_words;
typedef struct {
    __m256i even_factors, odd_factors, even_nudges, odd_nudges, if_negative, shifts;
} avx2_fixed;

TARGET NN_INLINE __m256i avx2_load_words(const void *from)
{
    return _mm256_loadu_si256(from);
}

TARGET NN_INLINE __m256 avx2_load_part(const float *from, size_t count)
{
    static const int32_t masks[2 * LANES] = {-1, -1, -1, -1, -1, -1, -1, -1};
    if (__builtin_constant_p(count) && count == LANES)
        return _mm256_loadu_ps(from);
    return _mm256_maskload_ps(from, avx2_load_words(masks + LANES - count));
}

/* Masked stores are slow on AMD's processors. */
TARGET NN_INLINE void avx2_store_part(float *to, __m256 values, size_t count)
{
    if (count == LANES)
        _mm256_storeu_ps(to, values);
    else
        nn_copy_few(to, &values, count * sizeof *to);
}

TARGET NN_INLINE __m256 avx2_add_multiple(__m256 sums, __m256 w, const float *x)
{
    return sums + w * *x;
}

TARGET NN_INLINE __m256 avx2_fused(__m256 sums, __m256 a, __m256 b)
{
    return _mm256_fmadd_ps(a, b, sums);
}

TARGET NN_INLINE __m256 avx2_settle(__m256 values, float low, float high)
{
    __m256 nan = _mm256_castsi256_ps(_mm256_set1_epi32(NN_CANONICAL_NAN_WORD));
    __m256 clamped =
        _mm256_min_ps(_mm256_set1_ps(high), _mm256_max_ps(_mm256_set1_ps(low), values));
    return _mm256_blendv_ps(clamped, nan, _mm256_cmp_ps(values, values, _CMP_UNORD_Q));
}

TARGET NN_INLINE __m256 avx2_through_f16(__m256 values)
{
    return _mm256_cvtph_ps(_mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

TARGET NN_INLINE __m256d avx2_add_wide_multiple(__m256d sums, __m256d w, const double *x)
{
    return sums + w * *x;
}

TARGET NN_INLINE __m256d avx2_keep_bits(const double *from, int64_t mask)
{
    return _mm256_castsi256_pd(avx2_load_words(from) & _mm256_set1_epi64x(mask));
}

TARGET NN_INLINE __m256i avx2_load_weights(const void *from)
{
    return _mm256_cvtepi8_epi16(_mm_loadu_si128(from));
}

TARGET NN_INLINE __m256i avx2_repeat_word(const unsigned char *from)
{
    int32_t word;
    memcpy(&word, from, sizeof word);
    return _mm256_set1_epi32(word);
}

/* Given intrinsics, gcc forms all of a step's products first, and spills the sums. */
TARGET NN_INLINE avx2_ints avx2_add_products(avx2_ints sums, __m256i x, __m256i w)
{
    __m256i products;
    __asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
            : "+x"(sums), "=&x"(products)
            : "x"(x), "x"(w));
    return sums;
}

TARGET NN_INLINE avx2_fixed avx2_load_fixed(const nn_vector_rescaler *q, size_t channel)
{
    size_t next = channel + 1;
    return (avx2_fixed){avx2_load_words(q->factors + channel),
                        avx2_load_words(q->factors + next),
                        avx2_load_words(q->nudges[channel % 2] + channel / 2),
                        avx2_load_words(q->nudges[next % 2] + next / 2),
                        avx2_load_words(q->if_negative + channel),
                        avx2_load_words(q->shifts + channel)};
}

TARGET NN_INLINE avx2_ints avx2_scale_fixed(const int32_t *from, const avx2_fixed *f)
{
    enum { ODD_WORDS = 0xf5, ODD_LANES = 0xaa };
    __m256i sums = avx2_load_words(from), odd_sums = _mm256_shuffle_epi32(sums, ODD_WORDS);
    __m256i even = _mm256_add_epi64(_mm256_mul_epu32(sums, f->even_factors), f->even_nudges);
    __m256i odd = _mm256_add_epi64(_mm256_mul_epu32(odd_sums, f->odd_factors), f->odd_nudges);
    __m256i high = _mm256_blend_epi32(_mm256_shuffle_epi32(even, ODD_WORDS), odd, ODD_LANES);
    high = _mm256_sub_epi32(high, _mm256_srai_epi32(sums, 31) & f->if_negative);
    return (avx2_ints)_mm256_srav_epi32(high, f->shifts);
}

TARGET NN_INLINE avx2_ints avx2_scale_float32(const int32_t *sums, const float *factors)
{
    __m256 products = _mm256_cvtepi32_ps(avx2_load_words(sums)) * _mm256_loadu_ps(factors);
    return (avx2_ints)_mm256_cvtps_epi32(products);
}

TARGET NN_INLINE void avx2_store_bytes(uint8_t *to, const avx2_ints *scaled, size_t vectors,
                                       size_t count, const nn_vector_rescaler *q)
{
    enum { MIDDLE_WORDS_SWAPPED = 0xd8 };
    __m256i halves = _mm256_packs_epi32((__m256i)scaled[0], (__m256i)scaled[vectors - 1]);
    halves = _mm256_adds_epi16(halves, _mm256_set1_epi16((short)q->zero_point));
    __m128i bytes =
        _mm_packs_epi16(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
    bytes = _mm_shuffle_epi32(bytes, MIDDLE_WORDS_SWAPPED);
    bytes = _mm_max_epi8(bytes, _mm_set1_epi8((char)q->low));
    bytes = _mm_min_epi8(bytes, _mm_set1_epi8((char)q->high)) ^ _mm_set1_epi8((char)q->flip);
    if (count == sizeof bytes)
        _mm_storeu_si128((void *)to, bytes);
    else
        nn_copy_few(to, &bytes, count);
}

#include "kernels/fast/weighted/reals.inc"
#include "kernels/fast/weighted/words.inc"

#include "kernels/fast/weighted/rescale.inc"

TARGET NN_INLINE __m256i avx2_recoded(const uint8_t *from, nn_recoding recoding)
{
    __m128i bytes = _mm_loadu_si128((const void *)from) ^ _mm_set1_epi8((char)recoding.flip);
    return _mm256_sub_epi16(_mm256_cvtepu8_epi16(bytes), _mm256_set1_epi16(recoding.zero));
}

TARGET static void avx2_recode_bytes(const nn_runs *given, nn_recoding recoding)
{
    const nn_runs runs = *given;
    if (runs.length < NN_BYTE_BLOCK) {
        nn_recode_to_pairs(&runs, recoding);
        return;
    }
    const size_t last = runs.length - NN_BYTE_BLOCK;
    for (size_t n = 0; n < runs.count; n++) {
        const uint8_t *from = (const uint8_t *)runs.from + n * runs.from_stride;
        int16_t *to = (int16_t *)runs.to + n * runs.to_stride;
        for (size_t i = 0; i < last; i += NN_BYTE_BLOCK)
            _mm256_storeu_si256((void *)(to + i), avx2_recoded(from + i, recoding));
        _mm256_storeu_si256((void *)(to + last), avx2_recoded(from + last, recoding));
    }
}

TARGET static void avx2_interleave(uint32_t *words, const uint8_t *const *lines, size_t count,
                                   nn_recoding recoding)
{
    if (count < NN_BYTE_BLOCK) {
        nn_interleave_pairs(words, lines, count, recoding);
        return;
    }
    const uint8_t *first = lines[0], *second = lines[1];
    const __m128i flip = _mm_set1_epi8((char)recoding.flip);
    const __m256i zero = _mm256_set1_epi16(recoding.zero);
    for (size_t i = 0; i < count; i += NN_BYTE_BLOCK) {
        size_t at = nn_block_start(i, count);
        __m128i a = _mm_loadu_si128((const void *)(first + at)) ^ flip;
        __m128i b = _mm_loadu_si128((const void *)(second + at)) ^ flip;
        _mm256_storeu_si256((void *)(words + at),
                            _mm256_sub_epi16(_mm256_cvtepu8_epi16(_mm_unpacklo_epi8(a, b)), zero));
        _mm256_storeu_si256((void *)(words + at + LANES),
                            _mm256_sub_epi16(_mm256_cvtepu8_epi16(_mm_unpackhi_epi8(a, b)), zero));
    }
}

void nn_use_avx2(nn_microkernels *kernels)
{
    avx2_use_reals(kernels);
    avx2_use_words(kernels);
    avx2_use_rescale(kernels);
    kernels->recode_bytes = avx2_recode_bytes;
    kernels->interleave = avx2_interleave;
}

#undef ISA
#undef TARGET
#undef LANES
#undef DOUBLE_LANES
#undef VECTORS
#undef GROUP
#endif
