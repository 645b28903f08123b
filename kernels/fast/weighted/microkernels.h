/* The inner loops of the weighted operations, for one instruction set.
 *
 * A panel is a few vectors of output channels. Vector lanes are always different outputs, so each
 * sum keeps its order. Bytes are multiplied a word at a time: a word is `group` inputs that go into
 * one sum, either four bytes or two int16 values, against as many int8 weights. */
#ifndef NN_KERNELS_FAST_WEIGHTED_MICROKERNELS_H
#define NN_KERNELS_FAST_WEIGHTED_MICROKERNELS_H

#include "kernels/fast/fast.h"
#include "kernels/fast/unweighted/loops.h"

enum {
    NN_WIDEST_PANEL = 64,
    NN_TILE_ROWS = 6,
    NN_WORD_BYTES = 4,
    NN_SLACK_BYTES = 256, /* after a staged input, which vectors may read but never use */
};

/* A vector form of nn_rescale into 8 bits, with an entry for each channel and some to spare.
 * Fixed point is the high half of (uint32)sum * factor + nudge, less `if_negative` for a negative
 * sum, shifted right.
 *
 * The split form is the same in float32, and takes half the instructions. It needs fused
 * multiply-adds that round down. Twice the result, rounded down, is
 *     sum * upper + (sum * lower + nudge, with the sum's sign where `sign_mask` has it),
 * where upper and lower split twice the multiplier. See set_split_form for why that is exact. */
typedef struct {
    uint32_t *factors, *if_negative, *shifts;
    uint64_t *nudges[2]; /* of the even and the odd channels */
    float *uppers, *lowers, *split_nudges;
    uint32_t sign_mask;
    size_t *unsplit_before; /* how many earlier channels have no split form; NULL if all lack it */
    float *floats;
    double *doubles;
    int zero_point, low, high; /* as int8 */
    uint8_t flip;              /* from int8 to the output's type */
} nn_vector_rescaler;

/* y[row][column] = bias[column] + the sum over steps of x[row][step] * weights[step][column].
 * A depthwise sum has an x for each column too, and `taps` locates its steps. */
typedef struct {
    size_t rows, columns, steps;
    const void *x;
    size_t x_stride;     /* between rows, in bytes */
    const void *weights; /* without taps, each step's are padded to whole vectors */
    const nn_tap *taps;
    const void *bias; /* float or uint32; NULL for none */
    void *y;          /* only floats stop at `columns`; other sums fill whole vectors */
    size_t y_stride;  /* in elements */
    uintptr_t ahead;  /* weights that will be needed later, to prefetch meanwhile */

    bool fuses;                               /* a product of floats goes into its sum unrounded */
    float low, high;                          /* floats are clamped, and NaN made canonical */
    nn_format precision;                      /* and then rounded, if this is f16 or bf16 */
    bool truncates;                           /* for bf16 only */
    const uint32_t *row_terms, *column_terms; /* unless NULL, bytes add their outer product */
    bool takes_magnitudes;                    /* of the weights, for doubles */

    /* Unless it is NULL, y is bytes, made from the sums by its split form from `channel` on. */
    const nn_vector_rescaler *rescaler;
    size_t channel;
} nn_panel;

/* How bytes become the inputs of words: flipped, and for int16 also less `zero`. */
typedef struct {
    uint8_t flip, zero;
} nn_recoding;

/* `count` runs of `length` elements. Strides are in elements. */
typedef struct {
    void *to;
    const void *from;
    size_t to_stride, from_stride, length, count;
} nn_runs;

typedef enum { NN_BY_FIXED_POINT, NN_BY_FLOAT32, NN_BY_FLOAT64, NN_BY_COUNT } nn_rescale_form;

/* The sums of a panel, NN_WIDEST_PANEL to a row, and where their results go. */
typedef struct {
    const int32_t *sums;
    size_t rows, columns, channel;
    size_t y_first, y_stride;
} nn_panel_sums;

typedef struct {
    size_t lanes, double_lanes, vectors; /* a panel has up to `vectors` */
    size_t group;
    bool has_split_form;
    bool has_signed_words; /* its four bytes are int8, not uint8 */

    void (*multiply_floats)(const nn_panel *);
    void (*multiply_doubles)(const nn_panel *);
    void (*multiply_words)(const nn_panel *);
    void (*depthwise_floats)(const nn_panel *); /* of any number of columns */
    void (*depthwise_words)(const nn_panel *);

    void (*copy_floats)(const nn_runs *);
    void (*recode_bytes)(const nn_runs *, nn_recoding);
    /* Word i is made of element i of each of `group` lines. It may fill part of the slack. */
    void (*interleave)(uint32_t *words, const uint8_t *const *lines, size_t count, nn_recoding);
    void (*rescale[NN_BY_COUNT])(const nn_vector_rescaler *, const nn_panel_sums *, uint8_t *y);
} nn_microkernels;

nn_microkernels nn_microkernels_for(nn_isa isa);

/* Each overrides what it does better. */
void nn_use_avx2(nn_microkernels *kernels);
void nn_use_avx512(nn_microkernels *kernels);
void nn_use_neon(nn_microkernels *kernels);
void nn_use_neon_dot(nn_microkernels *kernels);

#endif
