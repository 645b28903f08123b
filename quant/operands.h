/* The formats in which a matrix engine takes its operands, whatever the tensors store. */
#ifndef NN_QUANT_OPERANDS_H
#define NN_QUANT_OPERANDS_H

#include "bf16/format.h"

enum { NN_MAX_OPERAND_BLOCK = 1024 };

/* Which integers a block's elements use, for 8 bits. */
typedef enum {
    NN_RANGE_SYMMETRIC, /* clamped to -127..127 */
    NN_RANGE_FULL,      /* clamped to -128..127 */
    NN_RANGE_RAISED,    /* the block takes the next exponent if a value would round to 128 */
} nn_element_range;

/* All zeros leaves operands as they are stored. */
typedef struct {
    nn_format format; /* of an element; unset if that is an integer */
    int integer_bits; /* with the sign; only in a block */
    int block;        /* neighbours along the sum that share a power of two; 0 for none */
    nn_element_range range;
    nn_rounding rounding;
    bool saturates; /* past the format's range; in a block, elements always do */
} nn_operands;

#define NN_OPERAND_NAMES                                                                           \
    "f16|bf16|tf32|e4m3|e5m2|bfp16|bfp16-full|bfp16-raised|"                                       \
    "mxint8|mxfp8-e4m3|mxfp8-e5m2|mxfp6-e3m2|mxfp6-e2m3|mxfp4"

static inline bool nn_rounds_operands(const nn_operands *operands)
{
    return operands->format != NN_FORMAT_UNSET || operands->integer_bits > 0;
}

/* Sets the element and the block to those of one of NN_OPERAND_NAMES, or of any format up to f32.
 * False for any other name. */
bool nn_parse_operands(const char *name, nn_operands *operands);
/* What nn_parse_operands takes for them; an empty text if there is no such name. */
nn_format_label nn_label_of_operands(const nn_operands *operands);

/* The exponent of the power of two that a block shares, from the largest finite magnitudes of its
 * positive and its negative values. */
int nn_shared_exponent(const nn_operands *operands, double positive, double negative);
/* What the engine sees of a value. `shared` is 0 without a block. NaN passes through. */
double nn_round_operand(const nn_operands *operands, double value, int shared);

#endif
