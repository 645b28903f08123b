/* Which vector code this compiler builds. Each function names its own instruction set, so one
 * binary runs on any processor of its architecture, and no file needs flags of its own. */
#ifndef NN_KERNELS_FAST_TARGETS_H
#define NN_KERNELS_FAST_TARGETS_H

/* On Windows, gcc spills wide vectors to a stack that it does not align. `make windows` has the
 * assembler turn those moves into unaligned ones, and says so with NN_WINDOWS. */
#if defined(__GNUC__) && defined(__x86_64__) && (!defined(_WIN32) || defined(NN_WINDOWS))
#define NN_X86 1
#define NN_AVX2 __attribute__((target("avx2,fma,f16c")))
#define NN_AVX512                                                                                  \
    __attribute__((target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")))
#else
#define NN_X86 0
#endif

#if defined(__GNUC__) && defined(__aarch64__) && defined(__ARM_NEON) && !defined(__AARCH64EB__)
#define NN_ARM64 1
#else
#define NN_ARM64 0
#endif

/* NN_INLINE is for a body that each caller specialises with constants. NN_UNROLLED goes before a
 * loop over a tile's registers. */
#if defined(__clang__)
#define NN_INLINE static inline __attribute__((always_inline))
#define NN_UNROLLED _Pragma("clang loop unroll(full)")
#elif defined(__GNUC__)
#define NN_INLINE static inline __attribute__((always_inline))
#define NN_UNROLLED _Pragma("GCC unroll 32")
#else
#define NN_INLINE static inline
#define NN_UNROLLED
#endif

#ifdef __GNUC__
#define NN_SELDOM(condition) __builtin_expect(!!(condition), 0)
#else
#define NN_SELDOM(condition) (condition)
#endif

#endif
