/* The inner loops of the fast kernels without weights. maps.inc and windows.inc hold them, written
 * once over a few vector primitives, which portable.c defines and explains. They work on whole
 * vectors: what is left over goes to the portable loops, whose vectors have one lane. */
#ifndef NN_KERNELS_FAST_UNWEIGHTED_LOOPS_H
#define NN_KERNELS_FAST_UNWEIGHTED_LOOPS_H

#include "kernels/fast/targets.h"
#include "kernels/isa.h"

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum { NN_KEEP_FLOAT32, NN_TO_BF16, NN_TO_F16 } nn_narrowing;

/* From a float32 result to what is stored: clamp, narrow, and make NaN canonical. */
typedef struct {
    float low, high;
    nn_narrowing narrowing;
    uint32_t nudge, if_odd; /* added before bfloat16 is cut off; 0 truncates */
} nn_float_store;

/* ---- Maps: each output from the same position of one or two inputs ---- */

enum { NN_MAP_CHUNK = 2048 }; /* the most elements of one call */

/* Some loops only estimate, with a known bound on their error. They list the elements that come so
 * near a rounding boundary that the bound does not decide, for the plain kernel to compute. */
typedef struct {
    size_t count;
    uint16_t at[NN_MAP_CHUNK];
} nn_doubts;

/* A stored integer less its zero point is (its bits ^ flip) - zero. */
typedef struct {
    uint32_t flip;
    float zero;
} nn_int_coding;

/* A product in output steps is `factor` times it, plus a bias that depends on its sign. */
typedef struct {
    float factor, if_negative, if_positive;
} nn_product_estimate;

typedef struct {
    nn_float_store store; /* for bytes, its bounds are in steps from the zero point */
    nn_int_coding a, b;
    uint32_t y_zero;
    bool to_shorts;
    float factor, other_factor, offset, divisor;
    nn_product_estimate product;
    float sure; /* an estimate at most this far from a whole number rounds to it */
    const uint8_t *table;
} nn_map_constants;

typedef void (*nn_map_loop)(const nn_map_constants *, const void *a, const void *b, void *y,
                            size_t count, nn_doubts *);

typedef enum {
    /* float32 to float32 */
    NN_MAP_ADD,
    NN_MAP_SUB,
    NN_MAP_MUL,
    NN_MAP_DIV,
    NN_MAP_PRELU,
    NN_MAP_MAXIMUM,
    NN_MAP_MINIMUM,
    NN_MAP_SQUARED_DIFFERENCE,
    NN_MAP_CLAMP,
    NN_MAP_LEAK, /* by `factor` */
    NN_MAP_HARD_SWISH,
    NN_MAP_LOGISTIC,
    NN_MAP_EXP,
    /* to float32 */
    NN_MAP_FROM_F16,
    NN_MAP_FROM_BF16,
    NN_MAP_FROM_BYTES, /* a * factor + offset */
    /* to 16 bits */
    NN_MAP_TO_F16, /* these two take narrowed values */
    NN_MAP_TO_BF16,
    NN_MAP_SHORT_SUM, /* (a * factor + b * other_factor) / divisor in float64, ties to even */
    /* to bytes; the first three to 16 bits if `to_shorts` */
    NN_MAP_QUANTIZE_AWAY,       /* a / factor */
    NN_MAP_QUANTIZE_EVEN,       /* a / factor */
    NN_MAP_QUANTIZE_RECIPROCAL, /* a * factor, ties to even */
    NN_MAP_BYTE_SUM,            /* a * factor + b * other_factor */
    NN_MAP_BYTE_PRODUCT,        /* by `product` */
    NN_MAP_BYTE_PRELU,          /* a * factor + offset, or where a < 0, by `product` */
    NN_MAP_LOOK_UP,             /* table[a] */
    NN_MAP_LOOK_UP_PAIRS,       /* table[256 * a + b] */
    NN_MAP_COUNT
} nn_map_kind;

/* ---- Windows: each channel of a pixel from that channel of several cells ---- */

/* Where a blended pixel's two columns lie in a row of the input, in bytes. */
typedef struct {
    size_t first, step;
    float weights[2];
} nn_blended_columns;

/* A run of pixels whose windows have one shape. Steps are in bytes. A loop rounds `depth` up to
 * whole vectors, and writes the pixels in order. */
typedef struct {
    const unsigned char *x;
    unsigned char *y;
    size_t pixels, x_step, y_step, depth;
    size_t rows, columns, row_step, column_step;

    nn_float_store store;
    float divisor;
    uint8_t flip, low, high; /* of bytes; the bounds are flipped too */
    /* For blends, which have two rows and two columns. There, `x_step` is 0, and `column_step`
     * reaches to the end of the row. */
    float row_weights[2];
    const nn_blended_columns *blended; /* for each pixel */
    uint32_t ties_down_below;          /* an integer blend's sum */
} nn_windows;

typedef void (*nn_window_loop)(const nn_windows *);

typedef enum {
    NN_WINDOW_MAX_FLOATS,
    NN_WINDOW_MEAN_FLOATS,
    NN_WINDOW_BLEND_FLOATS,
    NN_WINDOW_MAX_BYTES,
    NN_WINDOW_SUM_BYTES, /* the flipped bytes, to uint32 */
    NN_WINDOW_BLEND_BYTES_IN_FLOAT32,
    NN_WINDOW_BLEND_BYTES_BY_AREA,
    NN_WINDOW_BLEND_BYTES_IN_INTEGERS, /* the weights are multiples of 2^-11 */
    NN_WINDOW_COUNT
} nn_window_kind;

typedef struct {
    size_t lanes, byte_lanes; /* byte_lanes, a multiple, is for look-ups and the largest byte */
    nn_map_loop map[NN_MAP_COUNT];
    nn_window_loop window[NN_WINDOW_COUNT];
} nn_loops;

extern const nn_loops nn_portable_loops, nn_avx2_loops, nn_avx512_loops, nn_neon_loops;

const nn_loops *nn_loops_for(nn_isa isa);

#endif
