#include "kernels/move/plane.h"

#include <string.h>

enum {
    VECTOR_BYTES = 16,
    STRIP = 64,     /* columns of a transposition that are done together, to stay in the cache */
    SHORT_LOOP = 8, /* too few turns for an innermost loop */
    BAND = 256,     /* rows that take its place at a time */
};

static size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

static nn_plane part_of(nn_plane p, size_t row, size_t rows, size_t column, size_t columns)
{
    p.to += (ptrdiff_t)row * p.rows.to + (ptrdiff_t)column * p.columns.to;
    p.from += (ptrdiff_t)row * p.rows.from + (ptrdiff_t)column * p.columns.from;
    p.rows.count = rows;
    p.columns.count = columns;
    return p;
}

static inline void copy_blocks(nn_plane p, size_t bytes)
{
    for (ptrdiff_t r = 0; r < (ptrdiff_t)p.rows.count; r++)
        for (ptrdiff_t k = 0; k < (ptrdiff_t)p.columns.count; k++)
            memmove(p.to + (r * p.rows.to + k * p.columns.to),
                    p.from + (r * p.rows.from + k * p.columns.from), bytes);
}

/* Two moves of `half` bytes, which may overlap, make a block of up to twice that. */
static inline void copy_both_ends(nn_plane p, size_t bytes, size_t half)
{
    for (ptrdiff_t r = 0; r < (ptrdiff_t)p.rows.count; r++)
        for (ptrdiff_t k = 0; k < (ptrdiff_t)p.columns.count; k++) {
            unsigned char *to = p.to + (r * p.rows.to + k * p.columns.to);
            const unsigned char *from = p.from + (r * p.rows.from + k * p.columns.from);
            memmove(to, from, half);
            memmove(to + bytes - half, from + bytes - half, half);
        }
}

/* A constant size turns memmove into a load and a store. */
static void copy_in_order(nn_plane p, size_t bytes)
{
    switch (bytes) {
    case 1: copy_blocks(p, 1); break;
    case 2: copy_blocks(p, 2); break;
    case 3: copy_both_ends(p, 3, 2); break;
    case 4: copy_blocks(p, 4); break;
    case 8: copy_blocks(p, 8); break;
    case 16: copy_blocks(p, 16); break;
    default:
        if (bytes < 4 || bytes > 32)
            copy_blocks(p, bytes);
        else if (bytes > 16)
            copy_both_ends(p, bytes, 16);
        else if (bytes > 8)
            copy_both_ends(p, bytes, 8);
        else
            copy_both_ends(p, bytes, 4);
    }
}

/* Shuffling a square of 2^k by 2^k elements k times, like a pack of cards, transposes it.
 * Compilers make a few vector instructions of each shuffle. */
#define DEFINE_TRANSPOSE(name, element, shuffles)                                                  \
    static void name(nn_plane p)                                                                   \
    {                                                                                              \
        enum { SIDE = 1 << (shuffles), HALF = SIDE * SIDE / 2 };                                   \
        for (size_t r = 0; r < p.rows.count; r += SIDE)                                            \
            for (size_t c = 0; c < p.columns.count; c += SIDE) {                                   \
                nn_plane square = part_of(p, r, SIDE, c, SIDE);                                    \
                element pack[(shuffles) + 1][SIDE * SIDE];                                         \
                UNROLL for (ptrdiff_t k = 0; k < SIDE; k++)                                        \
                    memcpy(&pack[0][k * SIDE], square.from + k * p.columns.from, VECTOR_BYTES);    \
                UNROLL for (int turn = 0; turn < (shuffles); turn++) for (size_t i = 0; i < HALF;  \
                                                                          i++)                     \
                {                                                                                  \
                    pack[turn + 1][2 * i] = pack[turn][i];                                         \
                    pack[turn + 1][2 * i + 1] = pack[turn][HALF + i];                              \
                }                                                                                  \
                UNROLL for (ptrdiff_t k = 0; k < SIDE; k++)                                        \
                    memcpy(square.to + k * p.rows.to, &pack[shuffles][k * SIDE], VECTOR_BYTES);    \
            }                                                                                      \
    }

#ifdef __GNUC__
#define UNROLL _Pragma("GCC unroll 16")
#else
#define UNROLL
#endif

DEFINE_TRANSPOSE(transpose_bytes, uint8_t, 4)
DEFINE_TRANSPOSE(transpose_halves, uint16_t, 3)
DEFINE_TRANSPOSE(transpose_fours, uint32_t, 2)

/* Whole squares first, then the edges that they leave. */
static void transpose_strip(nn_plane p, size_t bytes)
{
    bool has_squares = (bytes == 1 || bytes == 2 || bytes == 4) && p.columns.to == (ptrdiff_t)bytes;
    if (!has_squares) {
        copy_in_order(p, bytes);
        return;
    }
    size_t side = VECTOR_BYTES / bytes;
    size_t rows = p.rows.count / side * side, columns = p.columns.count / side * side;
    nn_plane squares = part_of(p, 0, rows, 0, columns);
    (bytes == 1 ? transpose_bytes : bytes == 2 ? transpose_halves : transpose_fours)(squares);
    if (columns < p.columns.count)
        copy_in_order(part_of(p, 0, rows, columns, p.columns.count - columns), bytes);
    if (rows < p.rows.count)
        copy_in_order(part_of(p, rows, p.rows.count - rows, 0, p.columns.count), bytes);
}

void nn_copy_plane(nn_plane p, size_t bytes)
{
    size_t rows = p.rows.count, columns = p.columns.count;
    if (columns < SHORT_LOOP && rows > columns && bytes <= VECTOR_BYTES) {
        for (size_t r = 0; r < rows; r += BAND) {
            nn_plane band = part_of(p, r, at_most(rows - r, BAND), 0, columns);
            copy_in_order((nn_plane){band.to, band.from, band.columns, band.rows}, bytes);
        }
    } else if (p.rows.from == (ptrdiff_t)bytes) {
        for (size_t c = 0; c < columns; c += STRIP)
            transpose_strip(part_of(p, 0, rows, c, at_most(columns - c, STRIP)), bytes);
    } else {
        copy_in_order(p, bytes);
    }
}
