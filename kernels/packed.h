/* Weights of a few bits with a scale for each block of a row, left as their file has them. A tensor
 * of type NN_PACKED reads as float32 weights would, and its data is one of these. */
#ifndef NN_KERNELS_PACKED_H
#define NN_KERNELS_PACKED_H

#include "base/tensor.h"
#include "quant/operands.h"

/* weight = (code - zero point) * scale, each step in float32. */
typedef struct {
    const uint8_t *codes; /* the lowest bits of a byte first; each row starts at a byte */
    size_t bits, depth, row_bytes;
    size_t block, blocks; /* of a row, whose last block may be short */
    bool is_signed;

    nn_type scale_type; /* float32, float16 or bfloat16 */
    const void *scales; /* by row, and then by block */
    /* NULL for the middle of the range. NN_U8 is packed as the codes are, and any other type is
     * laid out as the scales are. */
    const void *zero_points;
    nn_type zero_point_type;

    nn_format format; /* unless unset, the weights are then rounded to it */
    nn_rounding rounding;
    bool flushes;
    bool is_bfp16; /* last, each 8 along a row are rounded to BFP16 with this range */
    nn_element_range range;
} nn_packed;

/* Fills in `p`, whose bits, depth, block and sign are given, for this many rows. Only the
 * operands' sizes matter, not their shapes. `zeros` may be NULL. */
nn_status nn_describe_packing(nn_packed *p, size_t rows, const nn_tensor *codes,
                              const nn_tensor *scales, const nn_tensor *zeros, nn_error *error);

static inline unsigned nn_code_at(const uint8_t *bytes, size_t bits, size_t n)
{
    return (unsigned)bytes[n * bits / 8] >> (n * bits % 8) & (NN_BIT(bits) - 1);
}

/* Of a signed code, with its top bit flipped: that is how the functions here read codes. */
float nn_packed_zero_point(const nn_packed *packed, size_t row, size_t block);
/* The same for `count` rows from `row` on. */
void nn_packed_zero_points(const nn_packed *packed, size_t row, size_t count, size_t block,
                           float *zeros);
float nn_packed_scale(const nn_packed *packed, size_t row, size_t block);

/* Weights `first` up to `first + count`, in row-major order. */
void nn_unpack_weights(const nn_packed *packed, size_t first, size_t count, float *weights);
/* Applies the `format`. */
void nn_round_unpacked(const nn_packed *packed, float *weights, size_t count);
/* Applies `is_bfp16` to `terms` rows of `width` columns. Each 8 rows are a block. */
void nn_round_to_bfp16(const nn_packed *packed, float *weights, size_t terms, size_t width);
/* Whether `is_bfp16` can stand for these operands. */
bool nn_suits_bfp16(const nn_packed *packed, const nn_operands *operands);
/* A float32 copy. */
nn_status nn_unpacked_copy(const nn_tensor *packed, nn_tensor *copy, nn_arena *arena,
                           nn_error *error);

#endif
