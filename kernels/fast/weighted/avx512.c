/* The microkernels for AVX-512 with VNNI. portable.c says what each primitive does. */
#include "kernels/fast/weighted/tiles.h"

#if NN_X86
#include <immintrin.h>

#define ISA(name) avx512_##name
#define TARGET NN_AVX512
#define LANES 16
#define DOUBLE_LANES 8
#define VECTORS 4
#define GROUP 4
#define RESCALES_IN_TILE
/* Intel's loads broadcast at no cost, which is 8% faster on Ice Lake than add_multiple. */
#define BROADCASTS_FREELY (!__builtin_cpu_is("amd"))

typedef __m512 avx512_floats;
typedef __m512d avx512_doubles;
typedef uint32_t avx512_ints __attribute__((vector_size(64)));
typedef __m512i avx512_words;
typedef struct {
    __m512i even_factors, odd_factors, even_nudges, odd_nudges, if_negative, shifts;
} avx512_fixed;

/* `count` is from 1 to 64. */
NN_INLINE uint64_t avx512_first(size_t count)
{
    return UINT64_MAX >> (64 - count);
}

TARGET NN_INLINE __m512 avx512_load_part(const float *from, size_t count)
{
    return _mm512_maskz_loadu_ps((__mmask16)avx512_first(count), from);
}

TARGET NN_INLINE void avx512_store_part(float *to, __m512 values, size_t count)
{
    _mm512_mask_storeu_ps(to, (__mmask16)avx512_first(count), values);
}

/* Multiplying and adding keeps all of Zen 4's vector units busy, and a broadcast of its own would
 * take a turn on one. Each multiplication therefore reads x from memory. */
TARGET NN_INLINE __m512 avx512_add_multiple(__m512 sums, __m512 w, const float *x)
{
    __m512 products;
    __asm__("vmulps %3%{1to16%}, %2, %1\n\tvaddps %1, %0, %0"
            : "+v"(sums), "=&v"(products)
            : "v"(w), "m"(*x));
    return sums;
}

TARGET NN_INLINE __m512 avx512_fused(__m512 sums, __m512 a, __m512 b)
{
    return _mm512_fmadd_ps(a, b, sums);
}

TARGET NN_INLINE __m512 avx512_settle(__m512 values, float low, float high)
{
    __m512 nan = _mm512_castsi512_ps(_mm512_set1_epi32(NN_CANONICAL_NAN_WORD));
    return _mm512_mask_min_ps(nan, _mm512_cmp_ps_mask(values, values, _CMP_ORD_Q),
                              _mm512_set1_ps(high), _mm512_max_ps(_mm512_set1_ps(low), values));
}

TARGET NN_INLINE __m512 avx512_through_f16(__m512 values)
{
    return _mm512_cvtph_ps(_mm512_maskz_cvtps_ph(0xffff, values, _MM_FROUND_TO_NEAREST_INT));
}

TARGET NN_INLINE __m512d avx512_add_wide_multiple(__m512d sums, __m512d w, const double *x)
{
    __m512d products;
    __asm__("vmulpd %3%{1to8%}, %2, %1\n\tvaddpd %1, %0, %0"
            : "+v"(sums), "=&v"(products)
            : "v"(w), "m"(*x));
    return sums;
}

TARGET NN_INLINE __m512d avx512_keep_bits(const double *from, int64_t mask)
{
    return _mm512_castsi512_pd(_mm512_loadu_si512(from) & _mm512_set1_epi64(mask));
}

TARGET NN_INLINE __m512i avx512_load_weights(const int8_t *from)
{
    return _mm512_loadu_si512(from);
}

TARGET NN_INLINE __m512i avx512_load_words(const unsigned char *from)
{
    return _mm512_loadu_si512(from);
}

TARGET NN_INLINE __m512i avx512_repeat_word(const unsigned char *from)
{
    int32_t word;
    memcpy(&word, from, sizeof word);
    return _mm512_set1_epi32(word);
}

/* Around the intrinsic, gcc copies each sum from one register to another. */
TARGET NN_INLINE avx512_ints avx512_add_products(avx512_ints sums, __m512i x, __m512i w)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(x), "v"(w));
    return sums;
}

TARGET NN_INLINE avx512_fixed avx512_load_fixed(const nn_vector_rescaler *q, size_t channel)
{
    size_t next = channel + 1;
    return (avx512_fixed){_mm512_loadu_si512(q->factors + channel),
                          _mm512_loadu_si512(q->factors + next),
                          _mm512_loadu_si512(q->nudges[channel % 2] + channel / 2),
                          _mm512_loadu_si512(q->nudges[next % 2] + next / 2),
                          _mm512_loadu_si512(q->if_negative + channel),
                          _mm512_loadu_si512(q->shifts + channel)};
}

TARGET NN_INLINE avx512_ints avx512_scale_fixed(const int32_t *from, const avx512_fixed *f)
{
    __m512i sums = _mm512_loadu_si512(from);
    __m512i odd_sums = _mm512_shuffle_epi32(sums, _MM_PERM_DDBB);
    __m512i even = _mm512_add_epi64(_mm512_mul_epu32(sums, f->even_factors), f->even_nudges);
    __m512i odd = _mm512_add_epi64(_mm512_mul_epu32(odd_sums, f->odd_factors), f->odd_nudges);
    __m512i high = _mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
    high = _mm512_mask_sub_epi32(high, _mm512_movepi32_mask(sums), high, f->if_negative);
    return (avx512_ints)_mm512_srav_epi32(high, f->shifts);
}

TARGET NN_INLINE avx512_ints avx512_scale_float32(const int32_t *sums, const float *factors)
{
    __m512 products = _mm512_cvtepi32_ps(_mm512_loadu_si512(sums)) * _mm512_loadu_ps(factors);
    return (avx512_ints)_mm512_cvtps_epi32(products);
}

/* Packing and unpacking work within quarters of a vector. This order of words undoes that. */
TARGET NN_INLINE __m512i avx512_across_quarters(__m512i words)
{
    return _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), words);
}

TARGET NN_INLINE __m512i avx512_halves(avx512_ints first, avx512_ints second, int offset)
{
    return _mm512_adds_epi16(_mm512_packs_epi32((__m512i)first, (__m512i)second),
                             _mm512_set1_epi16((short)offset));
}

TARGET NN_INLINE __m512i avx512_clamped(__m512i bytes, const nn_vector_rescaler *q)
{
    bytes = _mm512_max_epi8(bytes, _mm512_set1_epi8((char)q->low));
    return _mm512_min_epi8(bytes, _mm512_set1_epi8((char)q->high)) ^
           _mm512_set1_epi8((char)q->flip);
}

TARGET NN_INLINE void avx512_store_bytes(uint8_t *to, const avx512_ints *scaled, size_t vectors,
                                         size_t count, const nn_vector_rescaler *q)
{
    __m512i first = avx512_halves(scaled[0], scaled[1 % vectors], q->zero_point);
    __m512i second = avx512_halves(scaled[2 % vectors], scaled[3 % vectors], q->zero_point);
    __m512i bytes = avx512_across_quarters(_mm512_packs_epi16(first, second));
    _mm512_mask_storeu_epi8(to, avx512_first(count), avx512_clamped(bytes, q));
}

TARGET NN_INLINE avx512_ints avx512_scale_split(avx512_ints sums, const nn_vector_rescaler *q,
                                                size_t channel)
{
    enum { DOWN = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC, FIRST_AND_SECOND_OR_THIRD = 0xea };
    __m512 values = _mm512_cvtepi32_ps((__m512i)sums);
    __m512i nudges = _mm512_ternarylogic_epi32((__m512i)sums, _mm512_set1_epi32((int)q->sign_mask),
                                               _mm512_loadu_si512(q->split_nudges + channel),
                                               FIRST_AND_SECOND_OR_THIRD);
    __m512 rest = _mm512_fmadd_round_ps(values, _mm512_loadu_ps(q->lowers + channel),
                                        _mm512_castsi512_ps(nudges), DOWN);
    __m512 twice = _mm512_fmadd_round_ps(values, _mm512_loadu_ps(q->uppers + channel), rest, DOWN);
    return (avx512_ints)_mm512_cvt_roundps_epi32(twice, DOWN);
}

/* The rows of a narrow panel go in twos, to fill a vector of bytes. */
TARGET NN_INLINE void avx512_rescale_tile(const nn_panel *p, avx512_ints sums[][VECTORS],
                                          size_t row, size_t rows, size_t vectors)
{
    const nn_vector_rescaler q = *p->rescaler;
    uint8_t *y = (uint8_t *)p->y + row * p->y_stride;
    uint64_t mask = avx512_first(p->columns);
    size_t together = vectors <= 2 && rows > 1 ? 2 : 1;
    NN_EACH (v, vectors)
        NN_EACH (r, rows)
            sums[r][v] = avx512_scale_split(sums[r][v], &q, p->channel + v * LANES);
    NN_EACH (k, rows / together) {
        const avx512_ints *first = sums[k * together];
        const avx512_ints *second = together == 2 ? sums[2 * k + 1] : first + 2 % vectors;
        size_t next = vectors % 2 == 0;
        int offset = 2 * q.zero_point + 1;
        __m512i low = _mm512_srai_epi16(avx512_halves(first[0], first[vectors > 1], offset), 1);
        __m512i high = _mm512_srai_epi16(avx512_halves(second[0], second[next], offset), 1);
        __m512i bytes = avx512_clamped(avx512_across_quarters(_mm512_packs_epi16(low, high)), &q);
        y += k > 0 ? together * p->y_stride : 0;
        NN_HIDE(y);
        if (vectors > 2)
            _mm512_mask_storeu_epi8(y, mask, bytes);
        else
            _mm256_mask_storeu_epi8(y, (__mmask32)mask, _mm512_castsi512_si256(bytes));
        if (together == 2)
            _mm256_mask_storeu_epi8(y + p->y_stride, (__mmask32)mask,
                                    _mm512_extracti64x4_epi64(bytes, 1));
    }
}

#include "kernels/fast/weighted/reals.inc"
#include "kernels/fast/weighted/words.inc"

#include "kernels/fast/weighted/rescale.inc"

TARGET static void avx512_recode_bytes(const nn_runs *given, nn_recoding recoding)
{
    const nn_runs runs = *given;
    __m512i flip = _mm512_set1_epi8((char)recoding.flip);
    size_t whole = (runs.length - 1) / 64 * 64;
    __mmask64 rest = avx512_first(runs.length - whole);
    for (size_t n = 0; n < runs.count; n++) {
        const uint8_t *from = (const uint8_t *)runs.from + n * runs.from_stride;
        uint8_t *to = (uint8_t *)runs.to + n * runs.to_stride;
        if (runs.length <= 16) {
            __m128i bytes = _mm_maskz_loadu_epi8((__mmask16)rest, from);
            _mm_mask_storeu_epi8(to, (__mmask16)rest, bytes ^ _mm512_castsi512_si128(flip));
            continue;
        }
        for (size_t i = 0; i < whole; i += 64)
            _mm512_storeu_si512(to + i, _mm512_loadu_si512(from + i) ^ flip);
        _mm512_mask_storeu_epi8(to + whole, rest,
                                _mm512_maskz_loadu_epi8(rest, from + whole) ^ flip);
    }
}

TARGET static void avx512_interleave(uint32_t *words, const uint8_t *const *given, size_t count,
                                     nn_recoding recoding)
{
    const uint8_t *lines[GROUP] = {given[0], given[1], given[2], given[3]};
    __m512i flip = _mm512_set1_epi8((char)recoding.flip), bytes[GROUP];
    for (size_t i = 0; i < count; i += 64) {
        __mmask64 mask = avx512_first(count - i < 64 ? count - i : 64);
        NN_EACH (k, GROUP)
            bytes[k] = avx512_across_quarters(_mm512_maskz_loadu_epi8(mask, lines[k] + i) ^ flip);
        __m512i low01 = _mm512_unpacklo_epi8(bytes[0], bytes[1]);
        __m512i high01 = _mm512_unpackhi_epi8(bytes[0], bytes[1]);
        __m512i low23 = _mm512_unpacklo_epi8(bytes[2], bytes[3]);
        __m512i high23 = _mm512_unpackhi_epi8(bytes[2], bytes[3]);
        _mm512_storeu_si512(words + i, _mm512_unpacklo_epi16(low01, low23));
        _mm512_storeu_si512(words + i + 16, _mm512_unpackhi_epi16(low01, low23));
        _mm512_storeu_si512(words + i + 32, _mm512_unpacklo_epi16(high01, high23));
        _mm512_storeu_si512(words + i + 48, _mm512_unpackhi_epi16(high01, high23));
    }
}

void nn_use_avx512(nn_microkernels *kernels)
{
    avx512_use_reals(kernels);
    avx512_use_words(kernels);
    avx512_use_rescale(kernels);
    kernels->has_split_form = true;
    kernels->recode_bytes = avx512_recode_bytes;
    kernels->interleave = avx512_interleave;
}

#undef ISA
#undef TARGET
#undef LANES
#undef DOUBLE_LANES
#undef VECTORS
#undef GROUP
#undef RESCALES_IN_TILE
#undef BROADCASTS_FREELY
#endif
