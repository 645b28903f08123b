/* What the loop templates (*.inc) share. A file that includes one first defines:
 *
 *     ISA(name)   its own spelling of a name, for the primitives that it supplies too
 *     TARGET      the attribute of its functions
 *     LANES, DOUBLE_LANES, VECTORS
 *
 * Vector types take C's arithmetic operators, so plain scalars serve as vectors of one lane. */
#ifndef NN_KERNELS_FAST_WEIGHTED_TILES_H
#define NN_KERNELS_FAST_WEIGHTED_TILES_H

#include "kernels/fast/weighted/microkernels.h"

#include <math.h>
#include <string.h>

#define NN_CANONICAL_NAN_WORD 0x7fc00000

#ifdef __GNUC__
#define NN_PREFETCH(address) __builtin_prefetch((const void *)(address), 0, 2)
/* Keeps the compiler from working out every address of a tile ahead, into spilled registers. */
#define NN_HIDE(pointer) __asm__("" : "+r"(pointer))
#else
#define NN_PREFETCH(address) (void)(address)
#define NN_HIDE(pointer) (void)(pointer)
#endif

/* On Arm, gcc would load every row's input before the first product, and spill sums to make room.
 */
#if NN_ARM64 && !defined(__clang__)
#define NN_IN_PAIRS(row)                                                                           \
    do {                                                                                           \
        if ((row) % 2 == 1)                                                                        \
            __asm__ volatile("");                                                                  \
    } while (0)
#else
#define NN_IN_PAIRS(row) (void)(row)
#endif

/* Unrolled tiles take the sanitizers minutes to compile. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !defined(__OPTIMIZE__)
#define NN_TILE_UNROLLED
#else
#define NN_TILE_UNROLLED NN_UNROLLED
#endif
/* Up to NN_TILE_ROWS turns. clang unrolls only what has a constant bound before it is inlined. */
#define NN_EACH(index, count)                                                                      \
    NN_TILE_UNROLLED for (size_t index = 0; (index) < NN_TILE_ROWS;                                \
                          (index)++) if ((index) < (count))

/* Calls function(..., vectors) with the constant number of vectors that hold `columns`. */
#define NN_WITH_VECTORS(columns, lanes, function, ...)                                             \
    do {                                                                                           \
        if ((columns) <= (lanes))                                                                  \
            function(__VA_ARGS__, 1);                                                              \
        else if (VECTORS == 2 || (columns) <= 2 * (size_t)(lanes))                                 \
            function(__VA_ARGS__, 2);                                                              \
        else if ((columns) <= 3 * (size_t)(lanes))                                                 \
            function(__VA_ARGS__, VECTORS - 1);                                                    \
        else                                                                                       \
            function(__VA_ARGS__, VECTORS);                                                        \
    } while (0)

/* Defines ISA(name), which covers a panel with tiles whose sums stay in registers. Small tiles wait
 * for each addition, so three rows or more that are left go in a tile that overlaps the last. */
#define NN_DEFINE_TILED(name, tile, lanes)                                                         \
    TARGET NN_INLINE void ISA(name##_rows)(const nn_panel *p, size_t vectors)                      \
    {                                                                                              \
        size_t row = 0;                                                                            \
        for (; p->rows >= NN_TILE_ROWS && row + 3 <= p->rows; row += NN_TILE_ROWS)                 \
            ISA(tile)(p, nn_smaller(row, p->rows - NN_TILE_ROWS), NN_TILE_ROWS, vectors);          \
        for (; row + 2 <= p->rows; row += 2)                                                       \
            ISA(tile)(p, row, 2, vectors);                                                         \
        if (row < p->rows)                                                                         \
            ISA(tile)(p, row, 1, vectors);                                                         \
    }                                                                                              \
    TARGET static void ISA(name)(const nn_panel *given)                                            \
    {                                                                                              \
        const nn_panel p = *given; /* which no store can change */                                 \
        NN_WITH_VECTORS(p.columns, lanes, ISA(name##_rows), &p);                                   \
    }

static inline const unsigned char *nn_row_of(const nn_panel *p, size_t row)
{
    return (const unsigned char *)p->x + row * p->x_stride;
}

/* Each tile fetches its share of the weights ahead, so that memory works while the sums do. */
enum { NN_AHEAD_PER_STEP = 32, NN_FETCHING_TILES = 8 };

static inline uintptr_t nn_ahead_of(const nn_panel *p, size_t row)
{
    return p->ahead + row / NN_TILE_ROWS % NN_FETCHING_TILES * p->steps * NN_AHEAD_PER_STEP;
}

/* Copies fewer than 32 bytes without a call, which would spill a tile's registers. */
NN_INLINE void nn_copy_few(void *to, const void *from, size_t bytes)
{
    size_t done = 0;
    NN_EACH (k, 5) {
        size_t piece = (size_t)16 >> k;
        if (bytes & piece)
            memcpy((char *)to + done, (const char *)from + done, piece);
        done += bytes & piece;
    }
}

/* The loops below go in blocks of a fixed length, which compilers turn into the vectors of the
 * function that they are inlined into. The last block overlaps the one before it. */
enum { NN_BYTE_BLOCK = 16 };

NN_INLINE size_t nn_block_start(size_t i, size_t count)
{
    return i + NN_BYTE_BLOCK <= count ? i : count - NN_BYTE_BLOCK;
}

NN_INLINE int16_t nn_recoded(uint8_t byte, nn_recoding recoding)
{
    return (int16_t)((uint8_t)(byte ^ recoding.flip) - recoding.zero);
}

NN_INLINE void nn_recode_run(int16_t *restrict to, const uint8_t *restrict from, size_t count,
                             nn_recoding recoding)
{
    for (size_t i = 0; i < count; i++)
        to[i] = nn_recoded(from[i], recoding);
}

NN_INLINE void nn_recode_to_pairs(const nn_runs *given, nn_recoding recoding)
{
    const nn_runs runs = *given;
    const size_t half = NN_BYTE_BLOCK / 2, length = runs.length;
    for (size_t n = 0; n < runs.count; n++) {
        const uint8_t *from = (const uint8_t *)runs.from + n * runs.from_stride;
        int16_t *to = (int16_t *)runs.to + n * runs.to_stride;
        if (length >= NN_BYTE_BLOCK) {
            for (size_t i = 0; i < length; i += NN_BYTE_BLOCK) {
                size_t at = nn_block_start(i, length);
                nn_recode_run(to + at, from + at, NN_BYTE_BLOCK, recoding);
            }
        } else if (length >= half) {
            nn_recode_run(to, from, half, recoding);
            nn_recode_run(to + length - half, from + length - half, half, recoding);
        } else {
            nn_recode_run(to, from, length, recoding);
        }
    }
}

NN_INLINE void nn_pair_run(int16_t *restrict to, const uint8_t *restrict first,
                           const uint8_t *restrict second, size_t count, nn_recoding recoding)
{
    for (size_t i = 0; i < count; i++) {
        to[2 * i] = nn_recoded(first[i], recoding);
        to[2 * i + 1] = nn_recoded(second[i], recoding);
    }
}

NN_INLINE void nn_interleave_pairs(void *words, const uint8_t *const *lines, size_t count,
                                   nn_recoding recoding)
{
    const uint8_t *first = lines[0], *second = lines[1];
    if (count < NN_BYTE_BLOCK) {
        nn_pair_run(words, first, second, count, recoding);
        return;
    }
    for (size_t i = 0; i < count; i += NN_BYTE_BLOCK) {
        size_t at = nn_block_start(i, count);
        nn_pair_run((int16_t *)words + 2 * at, first + at, second + at, NN_BYTE_BLOCK, recoding);
    }
}

#endif
