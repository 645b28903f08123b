/* A matrix engine: how convolutions and matrix products of floats take their operands and add. */
#ifndef NN_QUANT_ENGINE_H
#define NN_QUANT_ENGINE_H

#include "quant/operands.h"

/* Aligned terms are added exactly in float64: 44 fraction bits, 2 before the point, and 7 for the
 * carries of 64 products and the running sum. */
enum { NN_MAX_BLOCK_TERMS = 64, NN_MAX_ALIGNED_BITS = 44, NN_MAX_BLOCK_SUMS = 8 };

/* One instruction: it adds `terms` products to the running sum. */
typedef struct {
    nn_format operands;
    int terms; /* 0 if the products are added as the profile's order says */
    /* Kept below the largest exponent among the exact products and the sum. With 0 nothing is
     * aligned: each product and each addition is rounded, and the running sum is added last. */
    int fraction_bits;
    nn_format sum;
    nn_rounding rounding;
    bool flush_subnormals;
} nn_block_sum;

/* Each run of `terms` products is summed apart, and rounded to `partial` before it is added. */
typedef struct {
    int terms; /* 0 for no split */
    nn_format partial;
} nn_split_sum;

/* What a profile says. All zeros is no engine. */
typedef struct {
    nn_operands operands;
    nn_format probabilities; /* of attention, before they meet the values; may be unset */
    nn_split_sum split;
    int winograd;    /* the side of a tile of outputs: 2 or 4, or 0 for none */
    unsigned except; /* a bit for each family that does not use the engine */
    int block_sum_count;
    nn_block_sum block_sums[NN_MAX_BLOCK_SUMS]; /* one for each format of operands */
} nn_matrix_rules;

/* What holds for one layer. */
typedef struct {
    nn_operands operands;
    nn_format probabilities;
    nn_split_sum split;
    nn_block_sum block;
} nn_engine;

/* The running sum after a block of `count` products, whose operands are of the block's format. */
double nn_add_block(const nn_block_sum *block, double sum, const double *a, const double *b,
                    int count);

#endif
