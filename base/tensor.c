#include "base/tensor.h"

#include <stdio.h>
#include <string.h>

const nn_type_info nn_types[NN_TYPE_COUNT] = {
    [NN_F32] = {"float32", 4},
    [NN_F16] = {"float16", 2},
    [NN_BF16] = {"bfloat16", 2},
    [NN_F64] = {"float64", 8},
    [NN_I8] = {"int8", 1, INT8_MIN, INT8_MAX},
    [NN_U8] = {"uint8", 1, 0, UINT8_MAX},
    [NN_I16] = {"int16", 2, INT16_MIN, INT16_MAX},
    [NN_U16] = {"uint16", 2, 0, UINT16_MAX},
    [NN_I32] = {"int32", 4, INT32_MIN, INT32_MAX},
    [NN_U32] = {"uint32", 4, 0, UINT32_MAX},
    [NN_I64] = {"int64", 8, INT64_MIN, INT64_MAX},
    [NN_U64] = {"uint64", 8, 0, INT64_MAX},
    [NN_BOOL] = {"bool", 1, 0, 1},
    [NN_RESOURCE] = {"resource", 4, INT32_MIN, INT32_MAX},
    [NN_OPAQUE] = {"unsupported", 0},
    [NN_SHADOW] = {"shadow", sizeof(nn_real)},
    [NN_PACKED] = {"packed", 0},
};

bool nn_same_shape(const nn_shape *a, const nn_shape *b)
{
    if (a->rank != b->rank)
        return false;
    for (int d = 0; d < a->rank; d++)
        if (a->dim[d] != b->dim[d])
            return false;
    return true;
}

bool nn_same_quant(const nn_quant *a, const nn_quant *b)
{
    if (a->scale != b->scale || a->zero_point != b->zero_point || a->channels != b->channels)
        return false;
    for (size_t c = 0; c < a->channels; c++) {
        int32_t a_zero = a->zero_points ? a->zero_points[c] : a->zero_point;
        int32_t b_zero = b->zero_points ? b->zero_points[c] : b->zero_point;
        if (a->scales[c] != b->scales[c] || a_zero != b_zero)
            return false;
    }
    return a->channels == 0 || a->axis == b->axis;
}

bool nn_shape_fits(const nn_shape *shape)
{
    if (shape->rank < 0 || shape->rank > NN_MAX_RANK)
        return false;
    size_t room = (size_t)PTRDIFF_MAX / sizeof(nn_real);
    for (int d = 0; d < shape->rank; d++) {
        if (shape->dim[d] > room)
            return false;
        room /= shape->dim[d] > 0 ? shape->dim[d] : 1;
    }
    return true;
}

bool nn_quant_fits(const nn_tensor *t)
{
    const nn_quant *q = &t->quant;
    return q->channels == 0 ||
           (q->axis >= 0 && q->axis < t->shape.rank && t->shape.dim[q->axis] == q->channels);
}

nn_shape_label nn_shape_text(const nn_shape *shape)
{
    nn_shape_label label = {"["};
    size_t length = 1;
    for (int d = 0; d < shape->rank; d++) {
        char *end = label.text + length;
        size_t room = sizeof label.text - length;
        if (room < sizeof ",18446744073709551615,...]") {
            length += (size_t)snprintf(end, room, ",...");
            break;
        }
        length += (size_t)snprintf(end, room, "%s%zu", d > 0 ? "," : "", shape->dim[d]);
    }
    label.text[length] = ']';
    return label;
}

nn_status nn_tensor_alloc(nn_tensor *t, nn_arena *arena, nn_error *error)
{
    NN_CHECK(error, t->type != NN_PACKED, "packed weights cannot be written");
    NN_CHECK(error, nn_shape_fits(&t->shape), "the shape %s is too large",
             nn_shape_text(&t->shape).text);
    t->data = nn_arena_alloc(arena, nn_count(t), nn_types[t->type].size);
    return t->data ? NN_OK : nn_out_of_memory(error);
}

nn_status nn_tensor_copy(const nn_tensor *from, nn_tensor *to, nn_arena *arena, nn_error *error)
{
    void *data =
        from->type == NN_PACKED ? from->data : nn_arena_copy(arena, from->data, nn_bytes(from), 1);
    if (!data)
        return nn_out_of_memory(error);
    *to = *from;
    to->data = data;
    return NN_OK;
}

static void gather_permuted(const nn_tensor *from, const int *order, nn_tensor *to)
{
    size_t stride[NN_MAX_RANK], position[NN_MAX_RANK] = {0};
    size_t size = nn_types[from->type].size, count = nn_count(from), source = 0;
    for (int d = 0; d < to->shape.rank; d++)
        stride[d] = size * nn_span(&from->shape, order[d] + 1, from->shape.rank);

    for (size_t i = 0; i < count; i++) {
        memcpy((char *)to->data + i * size, (const char *)from->data + source, size);
        for (int d = to->shape.rank - 1; d >= 0; d--) {
            source += stride[d];
            if (++position[d] < to->shape.dim[d])
                break;
            source -= stride[d] * position[d];
            position[d] = 0;
        }
    }
}

nn_status nn_tensor_permute(const nn_tensor *from, const int *order, nn_tensor *to, nn_arena *arena,
                            nn_error *error)
{
    nn_tensor result = *from;
    for (int d = 0; d < from->shape.rank; d++) {
        result.shape.dim[d] = from->shape.dim[order[d]];
        if (from->quant.channels > 0 && order[d] == from->quant.axis)
            result.quant.axis = d;
    }
    if (from->data) {
        NN_TRY(nn_tensor_alloc(&result, arena, error));
        gather_permuted(from, order, &result);
    }
    *to = result;
    return NN_OK;
}
