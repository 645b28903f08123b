/* The loops in AVX2. portable.c says what each primitive does. */
#include "kernels/fast/unweighted/loops.h"

#if NN_X86
#include <immintrin.h>

#define V(name) in_avx2_##name
#define TARGET NN_AVX2
#define LANES 8
#define PARTS_OF_FLOATS 2
#define LOOPS nn_avx2_loops

typedef __m256 in_avx2_floats;
typedef __m256d in_avx2_doubles;
typedef uint32_t in_avx2_words __attribute__((vector_size(32)));
typedef uint64_t in_avx2_longs __attribute__((vector_size(32)));
typedef uint8_t in_avx2_bytes __attribute__((vector_size(32)));
/* A shuffle gives 0 for a negative index, so an entry is the exclusive or of the rows up to its
 * own, in its half of the table. Each row holds its difference from the one before. */
typedef struct {
    __m256i rows[16];
} in_avx2_table;

TARGET NN_INLINE __m256 in_avx2_larger(__m256 a, __m256 b)
{
    return _mm256_max_ps(a, b);
}

TARGET NN_INLINE __m256 in_avx2_smaller(__m256 a, __m256 b)
{
    return _mm256_min_ps(a, b);
}

TARGET NN_INLINE __m256 in_avx2_if_less(__m256 a, __m256 b, __m256 yes, __m256 no)
{
    return _mm256_blendv_ps(no, yes, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

TARGET NN_INLINE __m256 in_avx2_if_nan(__m256 x, __m256 yes, __m256 no)
{
    return _mm256_blendv_ps(no, yes, _mm256_cmp_ps(x, x, _CMP_UNORD_Q));
}

TARGET NN_INLINE unsigned in_avx2_lanes_not_within(__m256 x, __m256 limit)
{
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(x, limit, _CMP_NLE_UQ));
}

TARGET NN_INLINE in_avx2_words in_avx2_truncate(__m256 x)
{
    return (in_avx2_words)_mm256_cvttps_epi32(x);
}

TARGET NN_INLINE in_avx2_words in_avx2_load_bytes(const uint8_t *from)
{
    return (in_avx2_words)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from));
}

TARGET NN_INLINE void in_avx2_store_bytes(uint8_t *to, in_avx2_words x)
{
    __m256i fours = _mm256_shuffle_epi8((__m256i)x, _mm256_set1_epi32(0x0c080400));
    _mm_storel_epi64((void *)to, _mm_unpacklo_epi32(_mm256_castsi256_si128(fours),
                                                    _mm256_extracti128_si256(fours, 1)));
}

TARGET NN_INLINE in_avx2_words in_avx2_load_shorts(const uint16_t *from)
{
    return (in_avx2_words)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from));
}

TARGET NN_INLINE void in_avx2_store_shorts(uint16_t *to, in_avx2_words x)
{
    __m256i low = (__m256i)(x & 0xffffU);
    _mm_storeu_si128((void *)to, _mm_packus_epi32(_mm256_castsi256_si128(low),
                                                  _mm256_extracti128_si256(low, 1)));
}

TARGET NN_INLINE void in_avx2_store_halves(uint16_t *to, __m256 x)
{
    _mm_storeu_si128((void *)to, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

TARGET NN_INLINE __m256 in_avx2_load_halves(const uint16_t *from)
{
    return _mm256_cvtph_ps(_mm_loadu_si128((const void *)from));
}

TARGET NN_INLINE __m256 in_avx2_through_half(__m256 x)
{
    return _mm256_cvtph_ps(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

TARGET NN_INLINE void in_avx2_widen(__m256 x, __m256d *parts)
{
    parts[0] = _mm256_cvtps_pd(_mm256_castps256_ps128(x));
    parts[1] = _mm256_cvtps_pd(_mm256_extractf128_ps(x, 1));
}

TARGET NN_INLINE __m256 in_avx2_narrow(const __m256d *parts)
{
    return _mm256_set_m128(_mm256_cvtpd_ps(parts[1]), _mm256_cvtpd_ps(parts[0]));
}

TARGET NN_INLINE __m256d in_avx2_fused(__m256d a, __m256d b, __m256d c)
{
    return _mm256_fmadd_pd(a, b, c);
}

TARGET NN_INLINE __m256 in_avx2_root(__m256 x)
{
    return _mm256_sqrt_ps(x);
}

TARGET NN_INLINE __m256 in_avx2_fused_floats(__m256 a, __m256 b, __m256 c)
{
    return _mm256_fmadd_ps(a, b, c);
}

TARGET NN_INLINE float in_avx2_fused_float(float a, float b, float c)
{
    return __builtin_fmaf(a, b, c);
}

TARGET NN_INLINE in_avx2_bytes in_avx2_larger_bytes(in_avx2_bytes a, in_avx2_bytes b)
{
    return (in_avx2_bytes)_mm256_max_epu8((__m256i)a, (__m256i)b);
}

TARGET NN_INLINE in_avx2_bytes in_avx2_smaller_bytes(in_avx2_bytes a, in_avx2_bytes b)
{
    return (in_avx2_bytes)_mm256_min_epu8((__m256i)a, (__m256i)b);
}

TARGET NN_INLINE in_avx2_table in_avx2_load_table(const uint8_t *entries)
{
    in_avx2_table table;
    for (size_t row = 0; row < 16; row++)
        table.rows[row] =
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(entries + 16 * row)));
    for (size_t row = 15; row > 0; row--)
        if (row != 8)
            table.rows[row] ^= table.rows[row - 1];
    return table;
}

TARGET NN_INLINE in_avx2_bytes in_avx2_look_up(const in_avx2_table *table, in_avx2_bytes x)
{
    __m256i index = (__m256i)(x & 0x7f), low = _mm256_setzero_si256(), high = low;
    NN_UNROLLED
    for (size_t row = 0; row < 8; row++) {
        low ^= _mm256_shuffle_epi8(table->rows[row], index);
        high ^= _mm256_shuffle_epi8(table->rows[row + 8], index);
        index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
    }
    return (in_avx2_bytes)_mm256_blendv_epi8(low, high, (__m256i)x);
}

#include "kernels/fast/unweighted/loops.inc"
#endif
