/* The loops in AVX-512. portable.c says what each primitive does. */
#include "kernels/fast/unweighted/loops.h"

#if NN_X86
#include <immintrin.h>

#define V(name) in_avx512_##name
#define TARGET NN_AVX512
#define LANES 16
#define PARTS_OF_FLOATS 2
#define LOOPS nn_avx512_loops

typedef __m512 in_avx512_floats;
typedef __m512d in_avx512_doubles;
typedef uint32_t in_avx512_words __attribute__((vector_size(64)));
typedef uint64_t in_avx512_longs __attribute__((vector_size(64)));
typedef uint8_t in_avx512_bytes __attribute__((vector_size(64)));
/* Only 16-bit elements can be permuted. Element i holds entries i and i + 128. */
typedef struct {
    __m512i pairs[4];
} in_avx512_table;

TARGET NN_INLINE __m512 in_avx512_larger(__m512 a, __m512 b)
{
    return _mm512_max_ps(a, b);
}

TARGET NN_INLINE __m512 in_avx512_smaller(__m512 a, __m512 b)
{
    return _mm512_min_ps(a, b);
}

TARGET NN_INLINE __m512 in_avx512_if_less(__m512 a, __m512 b, __m512 yes, __m512 no)
{
    return _mm512_mask_mov_ps(no, _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), yes);
}

TARGET NN_INLINE __m512 in_avx512_if_nan(__m512 x, __m512 yes, __m512 no)
{
    return _mm512_mask_mov_ps(no, _mm512_cmp_ps_mask(x, x, _CMP_UNORD_Q), yes);
}

TARGET NN_INLINE unsigned in_avx512_lanes_not_within(__m512 x, __m512 limit)
{
    return _mm512_cmp_ps_mask(x, limit, _CMP_NLE_UQ);
}

TARGET NN_INLINE in_avx512_words in_avx512_truncate(__m512 x)
{
    return (in_avx512_words)_mm512_cvttps_epi32(x);
}

TARGET NN_INLINE in_avx512_words in_avx512_load_bytes(const uint8_t *from)
{
    return (in_avx512_words)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
}

TARGET NN_INLINE void in_avx512_store_bytes(uint8_t *to, in_avx512_words x)
{
    _mm_storeu_si128((void *)to, _mm512_cvtepi32_epi8((__m512i)x));
}

TARGET NN_INLINE in_avx512_words in_avx512_load_shorts(const uint16_t *from)
{
    return (in_avx512_words)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from));
}

TARGET NN_INLINE void in_avx512_store_shorts(uint16_t *to, in_avx512_words x)
{
    _mm256_storeu_si256((void *)to, _mm512_cvtepi32_epi16((__m512i)x));
}

TARGET NN_INLINE void in_avx512_store_halves(uint16_t *to, __m512 x)
{
    _mm256_storeu_si256((void *)to, _mm512_maskz_cvtps_ph(0xffff, x, _MM_FROUND_TO_NEAREST_INT));
}

TARGET NN_INLINE __m512 in_avx512_load_halves(const uint16_t *from)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)from));
}

TARGET NN_INLINE __m512 in_avx512_through_half(__m512 x)
{
    return _mm512_cvtph_ps(_mm512_maskz_cvtps_ph(0xffff, x, _MM_FROUND_TO_NEAREST_INT));
}

TARGET NN_INLINE void in_avx512_widen(__m512 x, __m512d *parts)
{
    parts[0] = _mm512_cvtps_pd(_mm512_castps512_ps256(x));
    parts[1] = _mm512_cvtps_pd(_mm512_extractf32x8_ps(x, 1));
}

TARGET NN_INLINE __m512 in_avx512_narrow(const __m512d *parts)
{
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(parts[0])),
                              _mm512_cvtpd_ps(parts[1]), 1);
}

TARGET NN_INLINE __m512d in_avx512_fused(__m512d a, __m512d b, __m512d c)
{
    return _mm512_fmadd_pd(a, b, c);
}

TARGET NN_INLINE __m512 in_avx512_root(__m512 x)
{
    return _mm512_sqrt_ps(x);
}

TARGET NN_INLINE __m512 in_avx512_fused_floats(__m512 a, __m512 b, __m512 c)
{
    return _mm512_fmadd_ps(a, b, c);
}

TARGET NN_INLINE float in_avx512_fused_float(float a, float b, float c)
{
    return __builtin_fmaf(a, b, c);
}

TARGET NN_INLINE in_avx512_bytes in_avx512_larger_bytes(in_avx512_bytes a, in_avx512_bytes b)
{
    return (in_avx512_bytes)_mm512_max_epu8((__m512i)a, (__m512i)b);
}

TARGET NN_INLINE in_avx512_bytes in_avx512_smaller_bytes(in_avx512_bytes a, in_avx512_bytes b)
{
    return (in_avx512_bytes)_mm512_min_epu8((__m512i)a, (__m512i)b);
}

TARGET NN_INLINE in_avx512_table in_avx512_load_table(const uint8_t *entries)
{
    in_avx512_table table;
    for (size_t k = 0; k < 4; k++) {
        __m512i low = _mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)(entries + 32 * k)));
        __m512i high =
            _mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)(entries + 128 + 32 * k)));
        table.pairs[k] = low | _mm512_slli_epi16(high, 8);
    }
    return table;
}

TARGET NN_INLINE __m512i in_avx512_pairs_at(const in_avx512_table *table, __m512i index)
{
    return _mm512_mask_mov_epi16(
        _mm512_permutex2var_epi16(table->pairs[0], index, table->pairs[1]),
        _mm512_test_epi16_mask(index, _mm512_set1_epi16(64)),
        _mm512_permutex2var_epi16(table->pairs[2], index, table->pairs[3]));
}

TARGET NN_INLINE in_avx512_bytes in_avx512_look_up(const in_avx512_table *table, in_avx512_bytes x)
{
    const __mmask64 odd_bytes = 0xaaaaaaaaaaaaaaaaU;
    __m512i even = in_avx512_pairs_at(table, (__m512i)x),
            odd = in_avx512_pairs_at(table, _mm512_srli_epi16((__m512i)x, 8));
    __m512i low = _mm512_mask_mov_epi8(even, odd_bytes, _mm512_slli_epi16(odd, 8));
    __m512i high = _mm512_mask_mov_epi8(_mm512_srli_epi16(even, 8), odd_bytes, odd);
    return (in_avx512_bytes)_mm512_mask_mov_epi8(low, _mm512_movepi8_mask((__m512i)x), high);
}

#include "kernels/fast/unweighted/loops.inc"
#endif
