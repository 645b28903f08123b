#include "kernels/packed.h"

#include "kernels/access.h"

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

float nn_packed_zero_point(const nn_packed *p, size_t row, size_t block)
{
    float middle = (float)NN_BIT(p->bits - 1);
    if (!p->zero_points)
        return middle;
    float zero =
        p->zero_point_type == NN_U8
            ? (float)nn_code_at((const uint8_t *)p->zero_points + row * zero_point_bytes(p),
                                p->bits, block)
            : number_at(p->zero_point_type, p->zero_points, row * p->blocks + block);
    return p->is_signed ? zero + middle : zero;
}

float nn_packed_scale(const nn_packed *p, size_t row, size_t block)
{
    return number_at(p->scale_type, p->scales, row * p->blocks + block);
}

void nn_round_unpacked(const nn_packed *p, float *weights, size_t count)
{
    if (p->format != NN_FORMAT_UNSET)
        nn_narrow(&(nn_real_rules){.flush_subnormals = p->flushes}, p->format, p->rounding, weights,
                  weights, count);
}

void nn_unpack_weights(const nn_packed *p, size_t first, size_t count, float *weights)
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
