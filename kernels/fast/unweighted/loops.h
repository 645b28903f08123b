/* The inner loops of the fast kernels without weights. The .inc files hold them, written
 * once over a few vector primitives, which portable.c defines and explains. They work on whole
 * vectors: what is left over goes to the portable loops, whose vectors have one lane. */
#ifndef NN_KERNELS_FAST_UNWEIGHTED_LOOPS_H
#define NN_KERNELS_FAST_UNWEIGHTED_LOOPS_H

#include "base/tensor.h"
#include "kernels/elementwise/params.h"
#include "kernels/fast/targets.h"
#include "kernels/isa.h"
#include "quant/multiplier.h"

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

enum { NN_MAP_CHUNK = 2048 };   /* the most elements of one call */
enum { NN_WIDEST_VECTOR = 64 }; /* in bytes */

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

/* Functions that are estimated in float64, to a relative 2^-38. */
typedef enum {
    NN_CURVE_EXP,
    NN_CURVE_LOGISTIC,
    NN_CURVE_TANH,
    NN_CURVE_ERF,
    NN_CURVE_ERFC,
    NN_CURVE_LOG,
    NN_CURVE_SOFTPLUS,
    NN_CURVE_SIN,
    NN_CURVE_COS,
    NN_CURVE_ELU,         /* with `alpha` */
    NN_CURVE_POWER,       /* to `alpha` */
    NN_CURVE_WHOLE_POWER, /* the same, from 1 to NN_MOST_WHOLE_POWER */
} nn_curve;

enum { NN_MOST_WHOLE_POWER = 8 };

typedef enum {
    NN_COMBINE_FIRST,
    NN_COMBINE_SUM,
    NN_COMBINE_DIFFERENCE,
    NN_COMBINE_PRODUCT,
    NN_COMBINE_LARGER,
    NN_COMBINE_SMALLER,
    NN_COMBINE_QUOTIENT, /* this one only of doubles */
} nn_combination;

typedef struct {
    nn_float_store store; /* for bytes, its bounds are in steps from the zero point */
    nn_int_coding a, b;
    uint32_t y_zero;
    bool from_shorts, to_shorts;
    bool ties_away;
    nn_curve curve;
    nn_combination combination;
    float alpha;
    uint32_t if_below, if_same, if_above, if_unordered; /* what a comparison gives */
    double sum_offset, sum_divisor;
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
    NN_MAP_DIV_BY_DIVISOR,
    NN_MAP_CLAMP,
    NN_MAP_LEAK, /* by `alpha` */
    NN_MAP_HARD_SWISH,
    NN_MAP_ABS,
    NN_MAP_NEG,
    NN_MAP_SQUARE,
    NN_MAP_SQRT,
    NN_MAP_RSQRT,
    NN_MAP_FLOOR,
    NN_MAP_CEIL,
    NN_MAP_ROUND,
    NN_MAP_CURVE,     /* of a - offset */
    NN_MAP_GELU,      /* whose curve is erfc */
    NN_MAP_TANH_GELU, /* whose curve is tanh */
    /* to float32 */
    NN_MAP_FROM_F16,
    NN_MAP_FROM_BF16,
    NN_MAP_FROM_STEPS, /* a * factor + offset */
    NN_MAP_FROM_INT32,
    /* to 16 bits */
    NN_MAP_TO_F16, /* these two take narrowed values */
    NN_MAP_TO_BF16,
    /* The real lane of quantized tensors, in float64. `factor` and `other_factor` are the inputs'
     * scales, and `divisor` is the output's. */
    NN_MAP_COMBINE_STEPS,
    NN_MAP_CURVE_OF_STEPS,
    NN_MAP_MEAN_OF_STEPS, /* (int32 + sum_offset) * factor / sum_divisor */
    /* to bytes; the first four to 16 bits if `to_shorts` */
    NN_MAP_QUANTIZE_AWAY,       /* a / factor */
    NN_MAP_QUANTIZE_EVEN,       /* a / factor */
    NN_MAP_QUANTIZE_RECIPROCAL, /* a * factor, ties to even */
    NN_MAP_QUANTIZE_DYNAMIC,    /* a * factor, or `offset` if that is NaN */
    NN_MAP_COMPARE,             /* of floats */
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
    uint32_t flip, low, high; /* of integers; the bounds are flipped too */
    bool fuses;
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
    NN_WINDOW_MAX_SHORTS,
    NN_WINDOW_SUM_BYTES, /* the flipped bytes, to uint32 */
    NN_WINDOW_SUM_SHORTS,
    NN_WINDOW_BLEND_BYTES_IN_FLOAT32,
    NN_WINDOW_BLEND_BYTES_BY_AREA,
    NN_WINDOW_BLEND_BYTES_IN_INTEGERS, /* the weights are multiples of 2^-11 */
    NN_WINDOW_COUNT
} nn_window_kind;

/* ---- Integers of any width, as int64 ---- */

/* Arrays of int64 have room for their count, rounded up to this. */
enum { NN_LONG_RUN = 16 };

/* A stored integer becomes (it - zero) * 2^shift. A float reads as the signed integer of its bits.
 */
typedef struct {
    nn_type type;
    int64_t zero;
    int shift;
} nn_long_load;

/* Clamps, adds `zero`, and keeps the type's low bits. */
typedef struct {
    nn_type type;
    int64_t zero, low, high;
} nn_long_store;

typedef enum {
    NN_SCALE_ONE_BY_ONE,
    NN_SCALE_FIXED,
    NN_SCALE_FLOAT32,
    NN_SCALE_FLOAT64
} nn_scaling_form;

/* nn_scale for a run of channels. In fixed point it is
 *     high = (a * factor + half) >> shift, then (high + nudge - tie if it is negative) >>
 * last_shift.
 */
typedef struct {
    nn_scaling_form form;
    size_t step; /* from one channel's entry to the next: 1, or 0 if they are all alike */
    const nn_multiplier *multipliers;
    int64_t *factors, *halves, *shifts, *nudges, *ties, *last_shifts;
    int64_t most_high;
    double *reals;
} nn_scaling;

/* How values become keys, of which the largest wins. */
typedef struct {
    int64_t magnitude, infinity; /* a float's bits; 0 for integers */
    int64_t flip, of_nan;
    bool ties_last;
} nn_ranking_keys;

/* The best key so far of each column, and its row. */
typedef struct {
    int64_t *keys, *rows;
    size_t width, rows_seen;
} nn_leaders;

/* Where one step of a depthwise sum finds its operands, in bytes. */
typedef struct {
    size_t x, weights;
} nn_tap;

/* For each pixel and column, the sum over the taps of (x's bits ^ flip, less zero) * an int32
 * weight, which must not leave int32. Its taps count elements. */
typedef struct {
    const unsigned char *x, *weights;
    const nn_tap *taps;
    size_t tap_count, pixels, columns, x_stride;
    bool from_shorts;
    uint32_t flip, zero;
    int32_t *sums;
    size_t sums_stride;
} nn_depthwise_steps;

/* Dynamic range: y = (float)sum * scale * factor + bias. */
typedef struct {
    const int32_t *sums;
    const float *scales, *biases, *factors; /* of each column, each column or NULL, and each row */
    bool in_turn;                           /* otherwise scale * factor comes first */
    nn_float_store store;
    float *y;
    size_t rows, columns, sums_stride, y_stride;
} nn_scaled_sums;

/* How whole sums that doubles hold become 8 or 16 bits: (sum + bias) * factor, rounded. */
typedef struct {
    const double *biases, *factors; /* of each column */
    enum { NN_PRODUCT_IN_FLOAT32, NN_PRODUCT_TIES_AWAY, NN_PRODUCT_TIES_UP } rounding;
    nn_map_constants store; /* as for NN_MAP_QUANTIZE_EVEN */
} nn_wide_rescaler;

/* Each sum is in `totals`, or else is low + 256 * high, where `high` may be NULL. */
typedef struct {
    nn_wide_rescaler rescaler;
    const double *totals;
    const int32_t *low, *high;
    void *y;
    size_t rows, columns, sums_stride, y_stride;
} nn_wide_sums;

typedef struct {
    size_t lanes, byte_lanes; /* byte_lanes, a multiple, is for look-ups and the largest byte */
    nn_map_loop map[NN_MAP_COUNT];
    nn_window_loop window[NN_WINDOW_COUNT];

    /* The loops from here on take any count. */
    void (*load_longs)(const nn_long_load *, const void *from, int64_t *to, size_t count);
    void (*store_longs)(const nn_long_store *, const int64_t *from, void *to, size_t count);
    /* From and to at most 32 bits, wrapping. The combination is the first, a sum or a difference.
     */
    void (*wrap_words)(nn_type from, nn_type to, nn_combination, const void *a, const void *b,
                       void *y, size_t count);
    /* a becomes a combined with b, and wraps. */
    void (*combine_longs)(nn_combination, int64_t *a, const int64_t *b, size_t count);
    void (*scale_longs)(const nn_scaling *, size_t channel, int64_t *values, size_t count);
    void (*rank_longs)(const nn_ranking_keys *, const int64_t *values, size_t rows, nn_leaders *);
    void (*weigh_steps)(const nn_depthwise_steps *);
    void (*rescale_wide)(const nn_wide_sums *);
    void (*scale_sums)(const nn_scaled_sums *);

    /* Of each row: the largest or the least, or NaN if the row has one. */
    void (*find_peaks)(const float *x, size_t rows, size_t length, bool smallest, float *peaks);
    /* Of each row: the sum of a, or of a * b, in order. */
    void (*sum_rows)(const float *a, const float *b, bool fuses, size_t rows, size_t length,
                     float *sums);
    /* Repeats each of `rows` values of up to 4 bytes, and may write NN_WIDEST_VECTOR bytes more. */
    void (*spread)(const void *values, size_t size, size_t rows, size_t length, void *to);
    /* The least and the largest of 0 and the values that are not NaN. */
    nn_bounds (*find_range)(const float *x, size_t count);
    /* y = x times a matrix [terms][stride], with the columns rounded up to whole vectors. */
    void (*multiply_row)(const float *x, size_t terms, const float *matrix, size_t stride,
                         bool fuses, size_t columns, float *y);
    /* nn_tanh16 or nn_logistic16 of each, in place. */
    void (*open_gates)(int16_t *values, size_t count, bool is_tanh, int fraction_bits);
} nn_loops;

extern const nn_loops nn_portable_loops, nn_avx2_loops, nn_avx512_loops, nn_neon_loops;

const nn_loops *nn_loops_for(nn_isa isa);

#endif
