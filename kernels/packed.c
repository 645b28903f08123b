#include "kernels/packed.h"

#include "kernels/access.h"

#include <math.h>
#include <string.h>

static size_t zero_point_bytes(const nn_packed *p)
{
    return (p->blocks * p->bits + 7) / 8;
}

static nn_status check_count(const nn_tensor *t, size_t rows, size_t each, const char *what,
                             nn_error *error)
{
    NN_CHECK(error, !t || (nn_count(t) % each == 0 && nn_count(t) / each == rows),
             "%s are %s, not %zu for each of %zu rows", what, nn_shape_text(&t->shape).text, each,
             rows);
    return NN_OK;
}

nn_status nn_describe_packing(nn_packed *p, size_t rows, const nn_tensor *codes,
                              const nn_tensor *scales, const nn_tensor *zeros, nn_error *error)
{
    NN_CHECK(error, p->bits == 2 || p->bits == 4 || p->bits == 8, "codes cannot have %zu bits",
             p->bits);
    NN_CHECK(error,
             p->depth > 0 && p->depth <= INT32_MAX && p->block > 0 && p->block <= INT32_MAX &&
                 p->block % (8 / p->bits) == 0,
             "rows of %zu cannot be packed in blocks of %zu", p->depth, p->block);
    NN_CHECK(error, codes->type == NN_U8, "the codes are not rows of uint8");
    p->blocks = (p->depth - 1) / p->block + 1;
    p->row_bytes = p->blocks * (p->block / (8 / p->bits));
    NN_TRY(check_count(codes, rows, p->row_bytes, "the codes", error));
    NN_TRY(check_count(scales, rows, p->blocks, "the scales", error));
    NN_TRY(check_count(zeros, rows, zeros && zeros->type == NN_U8 ? zero_point_bytes(p) : p->blocks,
                       "the zero points", error));
    p->codes = codes->data;
    p->scales = scales->data;
    p->scale_type = scales->type;
    p->zero_points = zeros ? zeros->data : NULL;
    p->zero_point_type = zeros ? zeros->type : NN_U8;
    return NN_OK;
}

static float number_at(nn_type type, const void *data, size_t i)
{
    switch (type) {
    case NN_F32: return ((const float *)data)[i];
    case NN_F16: return (float)nn_f16_value(((const uint16_t *)data)[i]);
    default: return (float)nn_real_at(&(nn_tensor){type, .data = (void *)data}, i).value;
    }
}

void nn_packed_zero_points(const nn_packed *p, size_t row, size_t count, size_t block, float *zeros)
{
    const float middle = (float)NN_BIT(p->bits - 1);
    const size_t stride = zero_point_bytes(p), bits = p->bits;
    const uint8_t *codes = p->zero_points;
    if (codes && p->zero_point_type == NN_U8)
        for (size_t n = 0; n < count; n++)
            zeros[n] = (float)(int)nn_code_at(codes + (row + n) * stride, bits, block);
    else
        for (size_t n = 0; n < count; n++)
            zeros[n] = codes ? number_at(p->zero_point_type, codes, (row + n) * p->blocks + block)
                             : middle;
    for (size_t n = 0; codes && p->is_signed && n < count; n++)
        zeros[n] += middle;
}

float nn_packed_zero_point(const nn_packed *p, size_t row, size_t block)
{
    float zero;
    nn_packed_zero_points(p, row, 1, block, &zero);
    return zero;
}

float nn_packed_scale(const nn_packed *p, size_t row, size_t block)
{
    return number_at(p->scale_type, p->scales, row * p->blocks + block);
}

enum { ROUNDED_AT_ONCE = 16 };

/* TF32 has float32's exponents, so rounding to it is a carry and a cut. NaN stays as it is. */
static void round_to_tf32(nn_rounding rounding, float *weights)
{
    const uint32_t to_even = rounding == NN_NEAREST_EVEN;
    const uint32_t carry = rounding == NN_TOWARD_ZERO ? 0 : 0x1000 - to_even;
    uint32_t words[ROUNDED_AT_ONCE];
    memcpy(words, weights, sizeof words);
    for (size_t i = 0; i < ROUNDED_AT_ONCE; i++) {
        uint32_t rounded = (words[i] + carry + (words[i] >> 13 & to_even)) & ~0x1fffU;
        words[i] = (int32_t)(words[i] & 0x7fffffffU) > 0x7f800000 ? words[i] : rounded;
    }
    memcpy(weights, words, sizeof words);
}

void nn_round_unpacked(const nn_packed *p, float *weights, size_t count)
{
    bool is_tf32 = p->format == NN_FORMAT_TF32 && !p->flushes &&
                   (p->rounding == NN_NEAREST_EVEN || p->rounding == NN_NEAREST_AWAY ||
                    p->rounding == NN_TOWARD_ZERO);
    for (; is_tf32 && count >= ROUNDED_AT_ONCE; count -= ROUNDED_AT_ONCE) {
        round_to_tf32(p->rounding, weights);
        weights += ROUNDED_AT_ONCE;
    }
    if (p->format != NN_FORMAT_UNSET)
        nn_narrow(&(nn_real_rules){.flush_subnormals = p->flushes}, p->format, p->rounding, weights,
                  weights, count);
}

static void unpack_alone(const nn_packed *p, size_t first, size_t count, float *weights)
{
    unsigned flip = p->is_signed ? NN_BIT(p->bits - 1) : 0;
    for (size_t done = 0; done < count;) {
        size_t row = (first + done) / p->depth, n = (first + done) % p->depth, block = n / p->block;
        size_t end = (block + 1) * p->block < p->depth ? (block + 1) * p->block : p->depth;
        const uint8_t *bytes = p->codes + row * p->row_bytes;
        float zero = nn_packed_zero_point(p, row, block), scale = nn_packed_scale(p, row, block);
        for (; n < end && done < count; n++) {
            float centred = (float)(nn_code_at(bytes, p->bits, n) ^ flip) - zero;
            weights[done++] = centred * scale;
        }
    }
    nn_round_unpacked(p, weights, count);
}

enum { BFP_BLOCK = 8, BFP_COLUMNS = 8 };

bool nn_suits_bfp16(const nn_packed *packed, const nn_operands *operands)
{
    return operands->block == BFP_BLOCK && operands->integer_bits == 8 &&
           operands->rounding == NN_NEAREST_EVEN && packed->depth % BFP_BLOCK == 0;
}

static void round_by_definition(nn_element_range range, float *block, size_t stride)
{
    const nn_operands bfp16 = {.integer_bits = 8, .block = BFP_BLOCK, .range = range};
    double positive = 0, negative = 0;
    for (const float *x = block; x < block + BFP_BLOCK * stride; x += stride) {
        positive = isfinite(*x) ? fmax(positive, *x) : positive;
        negative = isfinite(*x) ? fmax(negative, -*x) : negative;
    }
    int shared = nn_shared_exponent(&bfp16, positive, negative);
    for (size_t n = 0; n < BFP_BLOCK; n++)
        block[n * stride] = (float)nn_round_operand(&bfp16, block[n * stride], shared);
}

/* The same in loops that compilers vectorize; false if a block is tiny, huge or not finite. Adding
 * 1.5 x 2^17 times the shared power rounds to a 64th of it. */
static bool round_columns(nn_element_range range, float *blocks, size_t stride)
{
    int32_t words[BFP_BLOCK][BFP_COLUMNS], peak[BFP_COLUMNS] = {0}, top[BFP_COLUMNS] = {0};
    float x[BFP_BLOCK][BFP_COLUMNS], power[BFP_COLUMNS];
    const int32_t raises = range == NN_RANGE_RAISED ? 0x10000 : 0; /* 127.5 steps carry */
    const float least = range == NN_RANGE_SYMMETRIC ? -127.0F / 64 : -2;
    int32_t is_odd = 0;
    for (size_t n = 0; n < BFP_BLOCK; n++) {
        memcpy(words[n], blocks + n * stride, sizeof words[n]);
        for (size_t c = 0; c < BFP_COLUMNS; c++) {
            peak[c] = (words[n][c] & INT32_MAX) > peak[c] ? words[n][c] & INT32_MAX : peak[c];
            top[c] = words[n][c] > top[c] ? words[n][c] : top[c];
        }
    }
    for (size_t c = 0; c < BFP_COLUMNS; c++)
        is_odd |= (peak[c] != 0) & ((peak[c] < 27 << 23) | (peak[c] >= 227 << 23));
    if (is_odd)
        return false;
    for (size_t c = 0; c < BFP_COLUMNS; c++)
        peak[c] = (top[c] + raises > peak[c] ? top[c] + raises : peak[c]) & 0x7f800000;
    memcpy(power, peak, sizeof power);
    memcpy(x, words, sizeof x);
    for (size_t n = 0; n < BFP_BLOCK; n++) {
        for (size_t c = 0; c < BFP_COLUMNS; c++) {
            float low = least * power[c], high = 127.0F / 64 * power[c];
            float rounder = 0x1.8p17F * power[c], kept = x[n][c] < high ? x[n][c] : high;
            float raised = (kept > low ? kept : low) + rounder;
            x[n][c] = raised - rounder;
        }
        memcpy(blocks + n * stride, x[n], sizeof x[n]);
    }
    return true;
}

void nn_round_to_bfp16(const nn_packed *packed, float *weights, size_t terms, size_t width)
{
    for (float *row = weights; packed->is_bfp16 && row < weights + terms * width;
         row += BFP_BLOCK * width)
        for (size_t column = 0; column < width;) {
            if (column + BFP_COLUMNS <= width && round_columns(packed->range, row + column, width))
                column += BFP_COLUMNS;
            else
                round_by_definition(packed->range, row + column++, width);
        }
}

void nn_unpack_weights(const nn_packed *p, size_t first, size_t count, float *weights)
{
    if (!p->is_bfp16)
        unpack_alone(p, first, count, weights);
    for (size_t i = first; p->is_bfp16 && i < first + count;) {
        float block[BFP_BLOCK];
        unpack_alone(p, i / BFP_BLOCK * BFP_BLOCK, BFP_BLOCK, block);
        round_by_definition(p->range, block, 1);
        do
            *weights++ = block[i++ % BFP_BLOCK];
        while (i % BFP_BLOCK != 0 && i < first + count);
    }
}

nn_status nn_unpacked_copy(const nn_tensor *packed, nn_tensor *copy, nn_arena *arena,
                           nn_error *error)
{
    nn_tensor floats = {NN_F32, packed->shape};
    if (!(floats.data = nn_arena_alloc_raw(arena, nn_count(&floats), sizeof(float))))
        return nn_out_of_memory(error);
    nn_unpack_weights(packed->data, 0, nn_count(&floats), floats.data);
    *copy = floats;
    return NN_OK;
}
