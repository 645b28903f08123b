#include "formats/tensor/safetensors.h"

#include "formats/io/json_file.h"
#include "formats/tensor/npy.h"
#include "formats/tensor/words.h"

#include <string.h>

enum { LENGTH_BYTES = 8 };

static nn_status read_entry(const json_t *entry, size_t start, size_t room, nn_member *member,
                            nn_arena *arena, nn_error *error)
{
    const json_t *shape = json_object_get(entry, "shape"),
                 *offsets = json_object_get(entry, "data_offsets"),
                 *first = json_array_get(offsets, 0), *end = json_array_get(offsets, 1);
    const char *type = json_string_value(json_object_get(entry, "dtype"));
    NN_CHECK(error, type && json_is_array(shape) && json_array_size(offsets) == 2,
             "it needs \"dtype\", \"shape\" and \"data_offsets\"");
    if (json_array_size(shape) > NN_MAX_RANK)
        return nn_fail(error, NN_LIMIT, "its rank is above the limit of %d", NN_MAX_RANK);
    for (size_t d = 0; d < json_array_size(shape); d++) {
        NN_CHECK(error, nn_json_is_whole(json_array_get(shape, d), 0, UINT32_MAX),
                 "its shape is broken");
        member->shape.dim[member->shape.rank++] =
            (size_t)json_number_value(json_array_get(shape, d));
    }
    NN_CHECK(error, nn_shape_fits(&member->shape), "its shape is too large");
    NN_CHECK(error,
             nn_json_is_whole(first, 0, (double)room) &&
                 nn_json_is_whole(end, json_number_value(first), (double)room),
             "its bytes lie beyond the end, so the safetensors file is truncated or damaged");
    member->place = start + (size_t)json_number_value(first);
    member->size = (size_t)(json_number_value(end) - json_number_value(first));
    member->type = nn_arena_format(arena, "%s", type);
    return member->name && member->type ? NN_OK : nn_out_of_memory(error);
}

static nn_status read_header(json_t *header, size_t start, size_t room, nn_member **members,
                             size_t *count, nn_arena *arena, nn_error *error)
{
    for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at)) {
        const char *name = json_object_iter_key(at);
        nn_member member = {nn_arena_format(arena, "%s", name)};
        if (strcmp(name, "__metadata__") == 0)
            continue;
        if (read_entry(json_object_iter_value(at), start, room, &member, arena, error) != NN_OK)
            return nn_error_within(error, "array \"%.100s\"", name);
        NN_APPEND(arena, error, *members, *count, member);
    }
    return NN_OK;
}

nn_status nn_list_safetensors(const nn_mapping *file, nn_member **members, size_t *count,
                              nn_arena *arena, nn_error *error)
{
    uint64_t length = 0;
    NN_CHECK(error, file->size > LENGTH_BYTES && file->bytes[LENGTH_BYTES] == '{',
             "it is not a safetensors file");
    for (size_t i = LENGTH_BYTES; i-- > 0;)
        length = length << 8 | file->bytes[i];
    NN_CHECK(error, length <= file->size - LENGTH_BYTES,
             "it is truncated inside its safetensors header");
    json_t *header;
    if (nn_json_parse(file->bytes + LENGTH_BYTES, (size_t)length, &header, error) != NN_OK)
        return nn_error_within(error, "its safetensors header");
    size_t start = LENGTH_BYTES + (size_t)length;
    nn_status status = read_header(header, start, file->size - start, members, count, arena, error);
    json_decref(header);
    return status;
}

static bool parse_type(const char *name, nn_dtype *dtype)
{
    static const char *const names[][2] = {
        {"F64", "f64"},    {"F32", "f32"},      {"F16", "f16"},     {"BF16", "bf16"},
        {"I64", "int64"},  {"I32", "int32"},    {"I16", "int16"},   {"I8", "int8"},
        {"U64", "uint64"}, {"U32", "uint32"},   {"U16", "uint16"},  {"U8", "uint8"},
        {"BOOL", "bool"},  {"F8_E4M3", "e4m3"}, {"F8_E5M2", "e5m2"}};
    for (size_t i = 0; i < NN_LENGTH(names); i++)
        if (strcmp(name, names[i][0]) == 0)
            return nn_dtype_parse(names[i][1], dtype);
    return false;
}

nn_status nn_read_safetensor(const nn_mapping *file, const nn_member *member, nn_tensor *tensor,
                             nn_arena *arena, nn_error *error)
{
    nn_dtype dtype;
    if (!parse_type(member->type, &dtype))
        return nn_fail(error, NN_UNSUPPORTED, "nnref lacks its safetensors type, %.20s",
                       member->type);
    *tensor = (nn_tensor){dtype.type, member->shape};
    size_t count = nn_count(tensor), size = (size_t)nn_dtype_bits(dtype) / 8;
    NN_CHECK(error, count * size == member->size, "%s %s takes %zu bytes, and it has %zu",
             member->type, nn_shape_text(&member->shape).text, count * size, member->size);
    NN_TRY(nn_tensor_alloc(tensor, arena, error));
    const unsigned char *bytes = file->bytes + member->place;
    if (dtype.format != NN_FORMAT_UNSET) {
        for (size_t i = 0; i < count; i++)
            nn_store_word(tensor, i, dtype, bytes[i]);
        return NN_OK;
    }
    memcpy(tensor->data, bytes, member->size);
    nn_swap_for_file(tensor->data, count, size, false);
    return NN_OK;
}
