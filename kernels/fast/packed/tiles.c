#include "kernels/fast/packed/tiles.h"

#include "kernels/real.h"

#include <string.h>

enum { MOST_ROWS = 4, MOST_FLOAT_ROWS = 6 };

/* Up to 16 turns. clang unrolls only what has a constant bound before it is inlined. */
#define NN_EACH(i, count) NN_UNROLLED for (size_t i = 0; (i) < 16; (i)++) if ((i) < (count))
#define DEFINE_LOAD(type, name)                                                                    \
    TARGET NN_INLINE type name(const void *from)                                                   \
    {                                                                                              \
        type values;                                                                               \
        memcpy(&values, from, sizeof values);                                                      \
        return values;                                                                             \
    }

/* 128 bits are SSE2's and NEON's, which need no flag. */
#define TARGET
#define ISA(name) packed_portable_##name
#define VECTORS 2
#define TRANSPOSE NULL
#define FUSED(w, x, sums) ((sums) + (w) * (x))
#if defined(__GNUC__) && (defined(__x86_64__) || NN_ARM64)
#define LANES 4
#if NN_ARM64
#include <arm_neon.h>
#define FUSED_FLOATS(w, x, sums) vfmaq_n_f32(sums, w, x)
#else
#define FUSED_LANE(w, x, sums, n) nn_fused_float((w)[n], x, (sums)[n])
#define FUSED_FLOATS(...)                                                                          \
    ((ISA(floats)){FUSED_LANE(__VA_ARGS__, 0), FUSED_LANE(__VA_ARGS__, 1),                         \
                   FUSED_LANE(__VA_ARGS__, 2), FUSED_LANE(__VA_ARGS__, 3)})
#endif
#define WIDENED(from)                                                                              \
    {                                                                                              \
        (from)[0], (from)[1]                                                                       \
    }
#else
#define LANES 1
#define FUSED_FLOATS nn_fused_float
#define WIDENED(from) (*(from))
#endif
#include "kernels/fast/packed/tiles.inc"

#if NN_X86
#include <immintrin.h>

#define TARGET NN_AVX2
#define ISA(name) packed_avx2_##name
#define LANES 8
#define VECTORS 2
#define TRANSPOSE NULL
#define FUSED(w, x, sums) _mm256_fmadd_pd(w, _mm256_set1_pd(x), sums)
#define FUSED_FLOATS(w, x, sums) _mm256_fmadd_ps(w, _mm256_set1_ps(x), sums)
#define WIDENED(from) _mm256_cvtps_pd(_mm_loadu_ps(from))
#include "kernels/fast/packed/tiles.inc"

/* Interleaving row n with row n + 8 moves an index's top bit to its bottom, so four rounds exchange
 * rows and columns. */
NN_AVX512 static void transpose_lines(const void *from, size_t stride, void *to)
{
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    for (size_t first = 0; first < NN_WIDEST_TILE; first += 16) {
        __m512i rows[16], mixed[16];
        NN_EACH (n, 16)
            rows[n] = _mm512_loadu_si512((const char *)from + (first + n) * stride);
        NN_EACH (round, 4) {
            NN_EACH (n, 16)
                mixed[n] =
                    _mm512_permutex2var_epi32(rows[n / 2], n % 2 ? high : low, rows[n / 2 + 8]);
            NN_EACH (n, 16)
                rows[n] = mixed[n];
        }
        NN_EACH (n, 16)
            _mm512_storeu_si512((uint32_t *)to + n * NN_WIDEST_TILE + first, rows[n]);
    }
}

#define TARGET NN_AVX512
#define TRANSPOSE transpose_lines
#define ISA(name) packed_avx512_##name
#define LANES 16
#define VECTORS 4
#define FUSED(w, x, sums) _mm512_fmadd_pd(w, _mm512_set1_pd(x), sums)
#define FUSED_FLOATS(w, x, sums) _mm512_fmadd_ps(w, _mm512_set1_ps(x), sums)
#define WIDENED(from) _mm512_cvtps_pd(_mm256_loadu_ps(from))
#include "kernels/fast/packed/tiles.inc"
#endif

nn_tile_kernels nn_tile_kernels_for(nn_isa isa)
{
#if NN_X86
    if (isa == NN_ISA_AVX2 || isa == NN_ISA_AVX512)
        return isa == NN_ISA_AVX2 ? packed_avx2_kernels : packed_avx512_kernels;
#endif
    (void)isa;
    return packed_portable_kernels;
}
