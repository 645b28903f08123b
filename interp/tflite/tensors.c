/* A .tflite tensor: its type, shape, scales and data. */
#include "interp/tflite/reader.h"
#include "interp/tflite/schema.h"
#include "kernels/packed.h"

#include <string.h>

/* `bits` is set for the types that are unpacked to bytes. */
static nn_type type_of(int code, int *bits)
{
    *bits = code == TFL_INT4 || code == TFL_UINT4 ? 4 : code == TFL_INT2 ? 2 : 0;
    switch (code) {
    case TFL_COMPLEX64:
    case TFL_FLOAT32: return NN_F32;
    case TFL_FLOAT16: return NN_F16;
    case TFL_BFLOAT16: return NN_BF16;
    case TFL_COMPLEX128:
    case TFL_FLOAT64: return NN_F64;
    case TFL_INT2:
    case TFL_INT4:
    case TFL_INT8: return NN_I8;
    case TFL_UINT4:
    case TFL_UINT8: return NN_U8;
    case TFL_INT16: return NN_I16;
    case TFL_UINT16: return NN_U16;
    case TFL_INT32: return NN_I32;
    case TFL_UINT32: return NN_U32;
    case TFL_INT64: return NN_I64;
    case TFL_UINT64: return NN_U64;
    case TFL_BOOL: return NN_BOOL;
    case TFL_RESOURCE: return NN_RESOURCE;
    default: return NN_OPAQUE;
    }
}

static nn_status read_shape(const nn_tflite_reader *r, nn_fb_table table, nn_value *value)
{
    nn_fb_vector dims = nn_fb_list(table, TFL_TENSOR_SHAPE, 4);
    nn_fb_vector signature = nn_fb_list(table, TFL_TENSOR_SHAPE_SIGNATURE, 4);
    nn_shape *shape = &value->tensor.shape;
    if (dims.count + value->is_complex > NN_MAX_RANK)
        return nn_fail(r->error, NN_LIMIT, "its rank of %zu is past the limit of %d", dims.count,
                       NN_MAX_RANK);
    shape->rank = (int)dims.count;
    for (size_t d = 0; d < dims.count; d++) {
        int64_t size = nn_fb_int_at(dims, d);
        NN_REQUIRE(r, size >= 0, "its dimension %zu is %lld", d, (long long)size);
        shape->dim[d] = (size_t)size;
        if (signature.count == dims.count && nn_fb_int_at(signature, d) < 0)
            value->open_dims |= NN_BIT(d);
    }
    if (value->is_complex)
        shape->dim[shape->rank++] = 2;
    if (!nn_shape_fits(shape))
        return nn_fail(r->error, NN_LIMIT, "its shape %s is past any memory limit",
                       nn_shape_text(shape).text);

    /* Converters write ones, or nothing, for a shape that they could not work out. */
    bool is_placeholder =
        nn_count(&value->tensor) <= 1U + value->is_complex || value->open_dims != 0;
    value->claim = is_placeholder ? NN_SHAPE_IS_HINT : NN_SHAPE_FIXES_COUNT;
    return NN_OK;
}

static nn_status read_zero_point(const nn_tflite_reader *r, nn_fb_vector zeros, size_t c,
                                 int32_t *zero)
{
    int64_t value = zeros.count == 0 ? 0 : nn_fb_int_at(zeros, c < zeros.count ? c : 0);
    NN_REQUIRE(r, value >= INT32_MIN && value <= INT32_MAX, "its zero point is %lld",
               (long long)value);
    *zero = (int32_t)value;
    return NN_OK;
}

static nn_status read_channels(const nn_tflite_reader *r, nn_fb_vector scales, nn_fb_vector zeros,
                               nn_quant *quant)
{
    float *channel_scales;
    int32_t *channel_zeros = NULL;
    NN_NEW(r->builder->arena, r->error, channel_scales, scales.count);
    for (size_t c = 0; c < scales.count; c++) {
        int32_t zero;
        channel_scales[c] = nn_fb_f32_at(scales, c);
        NN_TRY(read_zero_point(r, zeros, c, &zero));
        if (zero != quant->zero_point && !channel_zeros)
            NN_NEW(r->builder->arena, r->error, channel_zeros, scales.count);
    }
    for (size_t c = 0; channel_zeros && c < scales.count; c++)
        NN_TRY(read_zero_point(r, zeros, c, &channel_zeros[c]));
    quant->channels = scales.count;
    quant->scales = channel_scales;
    quant->zero_points = channel_zeros;
    return NN_OK;
}

static nn_status read_quantization(const nn_tflite_reader *r, nn_fb_table table, nn_tensor *t)
{
    enum { CUSTOM_DETAILS = 1 };
    nn_fb_vector scales = nn_fb_list(table, TFL_QUANT_SCALE, 4);
    nn_fb_vector zeros = nn_fb_list(table, TFL_QUANT_ZERO_POINT, 8);
    if (nn_fb_u8(table, TFL_QUANT_DETAILS_TYPE, 0) > CUSTOM_DETAILS)
        t->type = NN_OPAQUE; /* by blocks or along several axes */
    if (scales.count == 0 || !nn_is_integer(t) || t->type == NN_BOOL)
        return NN_OK;

    t->quant.scale = nn_fb_f32_at(scales, 0);
    NN_TRY(read_zero_point(r, zeros, 0, &t->quant.zero_point));
    /* Some biases carry the axis of their weights. XNNPACK minds it even with one scale. */
    t->quant.axis = t->shape.rank == 1 ? 0 : nn_fb_i32(table, TFL_QUANT_AXIS, 0);
    if (scales.count == 1) {
        /* Old converters give index and shape tensors a scale of 0 for "none". */
        t->quant.has_zero_scale = t->quant.scale == 0 && nn_type_in(t->type, NN_QUANTIZED);
        return NN_OK;
    }
    return r->skips_channels ? NN_OK : read_channels(r, scales, zeros, &t->quant);
}

static nn_status find_buffer(const nn_tflite_reader *r, uint32_t index, nn_fb_vector *bytes)
{
    *bytes = (nn_fb_vector){.file = r->file};
    if (index == 0)
        return NN_OK;
    NN_REQUIRE(r, index < r->buffers.count, "it names buffer %lu, and the model has %zu",
               (unsigned long)index, r->buffers.count);
    nn_fb_table buffer = nn_fb_table_at(r->buffers, index);
    *bytes = nn_fb_list(buffer, TFL_BUFFER_DATA, 1);

    /* Large models keep their weights behind the FlatBuffer. */
    uint64_t offset = (uint64_t)nn_fb_i64(buffer, TFL_BUFFER_OFFSET, 0);
    uint64_t size = (uint64_t)nn_fb_i64(buffer, TFL_BUFFER_SIZE, 0);
    if (offset > 1) {
        NN_REQUIRE(r, offset <= r->file->size && size <= r->file->size - offset,
                   "the file is truncated: its data lies past the file's %zu bytes", r->file->size);
        *bytes = (nn_fb_vector){r->file, (size_t)offset, (size_t)size, 1};
    }
    return NN_OK;
}

/* The first element is in the lowest bits. */
static nn_status unpack(const nn_tflite_reader *r, const unsigned char *packed, int bits,
                        nn_tensor *t)
{
    size_t per_byte = 8 / (size_t)bits;
    NN_TRY(nn_tensor_alloc(t, r->builder->arena, r->error));
    for (size_t i = 0; i < nn_count(t); i++) {
        int field = packed[i / per_byte] >> (i % per_byte * (size_t)bits) & ((1 << bits) - 1);
        nn_store_int(t, i, t->type == NN_I8 ? nn_wrap(field, bits) : field);
    }
    return NN_OK;
}

static nn_status read_data(nn_tflite_reader *r, nn_fb_table table, nn_fb_vector buffer,
                           nn_value *value)
{
    nn_tensor *t = &value->tensor;
    const unsigned char *bytes = r->file->bytes + buffer.at;
    size_t size = nn_types[t->type].size, bits = (size_t)value->stored_bits;
    nn_fb_table sparsity = nn_fb_child(table, TFL_TENSOR_SPARSITY);
    if (sparsity.at != 0 && (bits > 0 || value->is_complex))
        t->type = NN_OPAQUE;
    t->data = (void *)bytes;
    if (t->type == NN_OPAQUE)
        return NN_OK;
    if (sparsity.at != 0)
        return nn_tflite_densify(r, sparsity, bytes, buffer.count / size, t);

    size_t needed = bits > 0 ? (nn_count(t) * bits + 7) / 8 : nn_bytes(t);
    NN_REQUIRE(r, buffer.count == needed, "its buffer has %zu bytes, and %s%s takes %zu",
               buffer.count, nn_types[t->type].name, nn_shape_text(&t->shape).text, needed);
    if (bits > 0)
        return unpack(r, bytes, value->stored_bits, t);
    return (uintptr_t)bytes % size == 0 ? NN_OK : nn_tensor_copy(t, t, r->builder->arena, r->error);
}

static nn_status read_value(nn_tflite_reader *r, nn_fb_table table, bool is_input, nn_value *value)
{
    nn_fb_vector buffer;
    *value = nn_new_value((nn_tensor){0});
    int code = nn_fb_i8(table, TFL_TENSOR_TYPE, TFL_FLOAT32);
    value->tensor.type = type_of(code, &value->stored_bits);
    value->is_complex = code == TFL_COMPLEX64 || code == TFL_COMPLEX128;
    NN_TRY(nn_tflite_text(r, nn_fb_list(table, TFL_TENSOR_NAME, 1), &value->name));
    NN_TRY(read_shape(r, table, value));
    NN_TRY(read_quantization(r, nn_fb_child(table, TFL_TENSOR_QUANTIZATION), &value->tensor));
    NN_TRY(find_buffer(r, nn_fb_u32(table, TFL_TENSOR_BUFFER, 0), &buffer));
    if (nn_fb_u32(table, TFL_TENSOR_EXTERNAL_BUFFER, 0) != 0)
        return nn_fail(r->error, NN_UNSUPPORTED,
                       "its data is in another file; convert the model with its weights inside");

    if (buffer.count > 0 && !is_input) {
        NN_TRY(read_data(r, table, buffer, value));
        value->role = NN_CONSTANT;
    } else if (value->stored_bits > 0) {
        value->tensor.type = NN_OPAQUE; /* only weights can be unpacked */
    }
    if (nn_fb_bool(table, TFL_TENSOR_IS_VARIABLE, false))
        value->role = NN_STATE;
    return NN_OK;
}

/* Empty if there is no such constant of one of these types. */
static nn_status read_block_operand(nn_tflite_reader *r, nn_fb_vector tensors, int32_t position,
                                    unsigned types, nn_tensor *t)
{
    nn_value value;
    NN_REQUIRE(r, position >= 0 && (size_t)position < tensors.count,
               "its blocks name tensor %d, and the graph has %zu", (int)position, tensors.count);
    NN_TRY(read_value(r, nn_fb_table_at(tensors, (size_t)position), false, &value));
    bool suits = value.role == NN_CONSTANT && nn_type_in(value.tensor.type, types);
    *t = suits ? (nn_tensor){value.tensor.type, value.tensor.shape, .data = value.tensor.data}
               : (nn_tensor){0};
    return NN_OK;
}

/* Weights with a scale for each block of a row stay packed. Other blocks stay NN_OPAQUE. */
static nn_status read_blocks(nn_tflite_reader *r, nn_fb_vector tensors, nn_fb_table table,
                             nn_value *value)
{
    enum { SCALES, ZERO_POINTS, BLOCK_SIZE, BLOCK_SHAPE };
    const unsigned floats = NN_FLOATS & ~NN_BIT(NN_F64);
    nn_fb_table blocks =
        nn_fb_child(nn_fb_child(table, TFL_TENSOR_QUANTIZATION), TFL_QUANT_DETAILS);
    nn_fb_vector block_shape = nn_fb_list(blocks, BLOCK_SHAPE, 4), buffer;
    const nn_shape *shape = &value->tensor.shape;
    int bits, zero_points = nn_fb_i32(blocks, ZERO_POINTS, 0);
    nn_type type = type_of(nn_fb_i8(table, TFL_TENSOR_TYPE, TFL_FLOAT32), &bits);
    int64_t block =
        block_shape.count == 2 ? nn_fb_int_at(block_shape, 1) : nn_fb_i32(blocks, BLOCK_SIZE, 0);
    nn_tensor scales, zeros = {0};
    NN_TRY(read_block_operand(r, tensors, nn_fb_i32(blocks, SCALES, 0), floats, &scales));
    if (zero_points >= 0)
        NN_TRY(read_block_operand(r, tensors, zero_points, floats | NN_INTEGERS | NN_BIT(NN_I8),
                                  &zeros));
    nn_packed packed = {.bits = bits > 0 ? (size_t)bits : 8, .is_signed = type == NN_I8};
    if (shape->rank != 2 || nn_count(&value->tensor) == 0 || !scales.data ||
        (zero_points >= 0 ? !zeros.data || type == NN_OPAQUE || nn_types[type].size != 1
                          : type != NN_I8) ||
        (block_shape.count > 0 && (block_shape.count != 2 || nn_fb_int_at(block_shape, 0) != 1)) ||
        block <= 0 || shape->dim[1] % (uint64_t)block != 0 ||
        (size_t)block * packed.bits % 8 != 0 ||
        (scales.shape.rank == 2 && scales.shape.dim[0] != shape->dim[0]) ||
        nn_fb_child(table, TFL_TENSOR_SPARSITY).at != 0)
        return NN_OK;

    NN_TRY(find_buffer(r, nn_fb_u32(table, TFL_TENSOR_BUFFER, 0), &buffer));
    nn_tensor codes = {NN_U8, NN_SHAPE(buffer.count), .data = (void *)(r->file->bytes + buffer.at)};
    packed.depth = shape->dim[1];
    packed.block = (size_t)block;
    NN_TRY(nn_describe_packing(&packed, shape->dim[0], &codes, &scales, zeros.data ? &zeros : NULL,
                               r->error));
    value->tensor = (nn_tensor){
        NN_PACKED, *shape, .data = nn_arena_copy(r->builder->arena, &packed, 1, sizeof packed)};
    return value->tensor.data ? NN_OK : nn_out_of_memory(r->error);
}

nn_status nn_tflite_read_tensor(nn_tflite_reader *r, nn_fb_vector tensors, size_t position,
                                int index, bool is_input)
{
    nn_fb_table table = nn_fb_table_at(tensors, position);
    nn_value value;
    int id;
    NN_TRY(read_value(r, table, is_input, &value));
    value.index = index;
    if (value.role == NN_CONSTANT && nn_fb_u8(nn_fb_child(table, TFL_TENSOR_QUANTIZATION),
                                              TFL_QUANT_DETAILS_TYPE, 0) == TFL_BLOCKWISE)
        NN_TRY(read_blocks(r, tensors, table, &value));
    return nn_build_value(r->builder, value, &id);
}
