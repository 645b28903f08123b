/* The sets of kernels, and which of them this processor runs. Every set gives the same bits. */
#ifndef NN_KERNELS_ISA_H
#define NN_KERNELS_ISA_H

#include "base/error.h"

#include <stdbool.h>

/* Among those that one processor runs, a later one is faster. */
typedef enum {
    NN_ISA_AUTO,     /* the fastest */
    NN_ISA_PLAIN,    /* the definitions, with no fast kernels */
    NN_ISA_PORTABLE, /* fast kernels in C */
    NN_ISA_AVX2,     /* with FMA and F16C */
    NN_ISA_AVX512,   /* F, BW, DQ, VL and VNNI */
    NN_ISA_NEON,     /* 64-bit Arm */
    NN_ISA_NEON_DOT,
    NN_ISA_COUNT
} nn_isa;

#define NN_ISA_NAMES "auto|plain|portable|avx2|avx512|neon|neon-dot"

const char *nn_isa_name(nn_isa isa);
bool nn_isa_runs_here(nn_isa isa);

/* Replaces NN_ISA_AUTO by what it stands for, and refuses a set that the processor lacks. */
nn_status nn_resolve_isa(nn_isa *isa, nn_error *error);

#endif
