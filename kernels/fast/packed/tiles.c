#include "kernels/fast/packed/tiles.h"

#include <string.h>

enum { MOST_ROWS = 4 };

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
#define FUSED(w, x, sums) ((sums) + (w) * (x))
#if defined(__GNUC__) && (defined(__x86_64__) || NN_ARM64)
#define LANES 4
#define WIDENED(from)                                                                              \
    {                                                                                              \
        (from)[0], (from)[1]                                                                       \
    }
#else
#define LANES 1
#define WIDENED(from) (*(from))
#endif
#include "kernels/fast/packed/tiles.inc"

#if NN_X86
#include <immintrin.h>

#define TARGET NN_AVX2
#define ISA(name) packed_avx2_##name
#define LANES 8
#define VECTORS 2
#define FUSED(w, x, sums) _mm256_fmadd_pd(w, _mm256_set1_pd(x), sums)
#define WIDENED(from) _mm256_cvtps_pd(_mm_loadu_ps(from))
#include "kernels/fast/packed/tiles.inc"

#define TARGET NN_AVX512
#define ISA(name) packed_avx512_##name
#define LANES 16
#define VECTORS 4
#define FUSED(w, x, sums) _mm512_fmadd_pd(w, _mm512_set1_pd(x), sums)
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
