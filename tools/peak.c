/* Prints how many billion multiply-adds a second one core can do from registers, in float32 and on
 * bytes, with the instructions of one of nnref's kernel sets: peak avx2|avx512|neon|neon-dot */
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { TURNS = 200000, TRIES = 100, SUMS = 12 };

/* Each loop runs `step` on twelve independent sums, whose register numbers stand for \r. */
#if defined(__x86_64__)
#define LOOP(name, step)                                                                           \
    static void name(long turns)                                                                   \
    {                                                                                              \
        __asm__ volatile("vzeroall\n1:\n.irp r,4,5,6,7,8,9,10,11,12,13,14,15\n" step               \
                         "\n.endr\ndec %0\njnz 1b\nvzeroupper"                                     \
                         : "+r"(turns)                                                             \
                         :                                                                         \
                         : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",   \
                           "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");  \
    }
LOOP(avx2_floats, "vfmadd231ps %%ymm0, %%ymm1, %%ymm\\r")
LOOP(avx2_bytes, "vpmaddwd %%ymm0, %%ymm1, %%ymm2\nvpaddd %%ymm2, %%ymm\\r, %%ymm\\r")
LOOP(avx512_floats, "vfmadd231ps %%zmm0, %%zmm1, %%zmm\\r")
LOOP(avx512_bytes, "vpdpbusd %%zmm0, %%zmm1, %%zmm\\r")
#elif defined(__aarch64__)
#define LOOP(name, step)                                                                           \
    static void name(long turns)                                                                   \
    {                                                                                              \
        __asm__ volatile(".arch armv8.2-a+dotprod\nmovi v0.16b, 0\n"                               \
                         "1:\n.irp r,16,17,18,19,20,21,22,23,24,25,26,27\n" step                   \
                         "\n.endr\nsubs %0, %0, 1\nbne 1b"                                         \
                         : "+r"(turns)                                                             \
                         :                                                                         \
                         : "cc", "v0", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23",     \
                           "v24", "v25", "v26", "v27");                                            \
    }
LOOP(neon_floats, "fmla v\\r\\().4s, v0.4s, v0.4s")
LOOP(neon_bytes, "smlal v\\r\\().4s, v0.4h, v0.4h")
LOOP(dot_bytes, "sdot v\\r\\().4s, v0.16b, v0.16b")
#endif

typedef struct {
    void (*run)(long turns);
    int products; /* of one step */
} loop;

static const struct {
    const char *isa;
    loop floats, bytes;
} sets[] = {
#if defined(__x86_64__)
    {"avx2", {avx2_floats, 8}, {avx2_bytes, 16}},
    {"avx512", {avx512_floats, 16}, {avx512_bytes, 64}},
#elif defined(__aarch64__)
    {"neon", {neon_floats, 4}, {neon_bytes, 4}},
    {"neon-dot", {neon_floats, 4}, {dot_bytes, 16}},
#endif
    {0},
};

static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double best_rate(loop timed)
{
    double best = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        double start = nanoseconds();
        timed.run(TURNS);
        double rate = (double)TURNS * SUMS * timed.products / (nanoseconds() - start);
        best = rate > best ? rate : best;
    }
    return best;
}

int main(int argc, char **argv)
{
    for (size_t k = 0; argc == 2 && sets[k].isa; k++) {
        if (strcmp(argv[1], sets[k].isa) == 0) {
            printf("%.1f %.1f\n", best_rate(sets[k].floats), best_rate(sets[k].bytes));
            return 0;
        }
    }
    fputs("peak: name a vector kernel set of this architecture\n", stderr);
    return 2;
}
