#include "interp/onnx/tensor_proto.h"

#include "interp/onnx/schema.h"

#include <string.h>

static const struct {
    int code;
    nn_type type;
    int bits;
    nn_small_float small_float;
} onnx_types[] = {
    {ONNX_FLOAT, NN_F32},
    {ONNX_UINT8, NN_U8},
    {ONNX_INT8, NN_I8},
    {ONNX_UINT16, NN_U16},
    {ONNX_INT16, NN_I16},
    {ONNX_INT32, NN_I32},
    {ONNX_INT64, NN_I64},
    {ONNX_BOOL, NN_BOOL},
    {ONNX_FLOAT16, NN_F16},
    {ONNX_DOUBLE, NN_F64},
    {ONNX_UINT32, NN_U32},
    {ONNX_UINT64, NN_U64},
    {ONNX_BFLOAT16, NN_BF16},
    {ONNX_UINT4, NN_U8, 4},
    {ONNX_INT4, NN_I8, 4},
    {ONNX_UINT2, NN_U8, 2},
    {ONNX_INT2, NN_I8, 2},
    {ONNX_FLOAT8E4M3FN, NN_U8, 0, NN_E4M3},
    {ONNX_FLOAT8E4M3FNUZ, NN_U8, 0, NN_E4M3_FNUZ},
    {ONNX_FLOAT8E5M2, NN_U8, 0, NN_E5M2},
    {ONNX_FLOAT8E5M2FNUZ, NN_U8, 0, NN_E5M2_FNUZ},
    {ONNX_FLOAT4E2M1, NN_U8, 4, NN_E2M1},
    {ONNX_FLOAT8E8M0, NN_U8, 0, NN_E8M0},
};

nn_type nn_onnx_type_of(int64_t code)
{
    for (size_t i = 0; i < NN_LENGTH(onnx_types); i++)
        if (onnx_types[i].code == code)
            return onnx_types[i].type;
    return NN_OPAQUE;
}

int nn_onnx_bits_of(int64_t code)
{
    for (size_t i = 0; i < NN_LENGTH(onnx_types); i++)
        if (onnx_types[i].code == code)
            return onnx_types[i].bits;
    return 0;
}

nn_small_float nn_onnx_small_float_of(int64_t code)
{
    for (size_t i = 0; i < NN_LENGTH(onnx_types); i++)
        if (onnx_types[i].code == code)
            return onnx_types[i].small_float;
    return NN_NO_SMALL_FLOAT;
}

int nn_onnx_packed_code_of(nn_type type, int bits, nn_small_float small_float)
{
    for (size_t i = 0; i < NN_LENGTH(onnx_types); i++)
        if (onnx_types[i].type == type && onnx_types[i].bits == bits &&
            onnx_types[i].small_float == small_float)
            return onnx_types[i].code;
    return 0;
}

int nn_onnx_code_of(nn_type type)
{
    return nn_onnx_packed_code_of(type, 0, NN_NO_SMALL_FLOAT);
}

nn_status nn_onnx_copy_text(nn_pb_span field, const char **text, nn_arena *arena, nn_error *error)
{
    NN_CHECK(error, !memchr(field.bytes, 0, field.size),
             "the file is damaged: a name holds a NUL byte");
    *text = nn_arena_text(arena, (const char *)field.bytes, field.size);
    return *text ? NN_OK : nn_out_of_memory(error);
}

nn_status nn_onnx_check_cursor(const nn_pb *c, const char *what, nn_error *error)
{
    NN_CHECK(error, !c->damaged,
             "the file is truncated or damaged: a field of %s is cut short or "
             "malformed",
             what);
    return NN_OK;
}

typedef struct {
    nn_pb_span message, raw;
    const char *location, *offset, *length;
    nn_onnx_data *data;
    nn_arena *arena;
    nn_error *error;
} tensor_decoder;

static nn_status read_external_entry(tensor_decoder *d, nn_pb_span entry)
{
    const char *key = "", *value = "";
    nn_pb c = {entry};
    while (nn_pb_next(&c))
        if (c.number == ONNX_ENTRY_KEY || c.number == ONNX_ENTRY_VALUE)
            NN_TRY(nn_onnx_copy_text(c.payload, c.number == ONNX_ENTRY_KEY ? &key : &value,
                                     d->arena, d->error));
    if (strcmp(key, "location") == 0)
        d->location = value;
    else if (strcmp(key, "offset") == 0)
        d->offset = value;
    else if (strcmp(key, "length") == 0)
        d->length = value;
    return nn_onnx_check_cursor(&c, "a tensor", d->error);
}

static nn_status read_tensor_fields(tensor_decoder *d)
{
    nn_pb c = {d->message};
    while (nn_pb_next(&c)) {
        switch (c.number) {
        case ONNX_TENSOR_TYPE: d->data->code = nn_pb_signed(c.value); break;
        case ONNX_TENSOR_RAW: d->raw = c.payload; break;
        case ONNX_TENSOR_LOCATION: d->data->is_external = c.value == 1; break;
        case ONNX_TENSOR_EXTERNAL: NN_TRY(read_external_entry(d, c.payload)); break;
        case ONNX_TENSOR_NAME:
            NN_TRY(nn_onnx_copy_text(c.payload, &d->data->name, d->arena, d->error));
            break;
        default: break;
        }
    }
    return nn_onnx_check_cursor(&c, "a tensor", d->error);
}

static nn_status read_tensor_dims(const tensor_decoder *d)
{
    nn_shape *shape = &d->data->tensor.shape;
    nn_pb_list dims = {{d->message}, ONNX_TENSOR_DIMS, NN_PB_VARINT};
    while (nn_pb_next_entry(&dims)) {
        if (shape->rank == NN_MAX_RANK)
            return nn_fail(d->error, NN_LIMIT, "its rank is past the limit of %d", NN_MAX_RANK);
        NN_REQUIRE(d, dims.value <= SIZE_MAX / 2, "it has a dimension of %lld",
                   (long long)nn_pb_signed(dims.value));
        shape->dim[shape->rank++] = (size_t)dims.value;
    }
    if (!nn_shape_fits(shape))
        return nn_fail(d->error, NN_LIMIT, "the shape %s is past any memory limit",
                       nn_shape_text(shape).text);
    return nn_onnx_check_cursor(&dims.message, "a tensor", d->error);
}

/* A word is an element, or a byte that holds several narrow ones. */
static size_t word_count(const nn_onnx_data *data)
{
    size_t each = data->stored_bits ? 8 / (size_t)data->stored_bits : 1;
    return (nn_count(&data->tensor) + each - 1) / each;
}

static void unpack_byte(nn_tensor *t, size_t i, uint64_t word, int bits)
{
    size_t each = 8 / (size_t)bits;
    uint64_t mask = NN_BIT(bits) - 1, sign = t->type == NN_I8 ? NN_BIT(bits - 1) : 0;
    for (size_t k = each * i; k < each * (i + 1) && k < nn_count(t); k++, word >>= bits)
        ((uint8_t *)t->data)[k] = (uint8_t)(((word & mask) ^ sign) - sign);
}

static void store_word(nn_onnx_data *data, size_t i, uint64_t word)
{
    nn_tensor *t = &data->tensor;
    if (data->stored_bits) {
        unpack_byte(t, i, word, data->stored_bits);
        return;
    }
    switch (nn_types[t->type].size) {
    case 1: ((uint8_t *)t->data)[i] = (uint8_t)(t->type == NN_BOOL ? word != 0 : word); break;
    case 2: ((uint16_t *)t->data)[i] = (uint16_t)word; break;
    case 4: memcpy((uint32_t *)t->data + i, &(uint32_t){(uint32_t)word}, 4); break;
    default: memcpy((uint64_t *)t->data + i, &word, 8); break;
    }
}

static nn_status decode_raw(const tensor_decoder *d, nn_pb_span raw, bool may_borrow)
{
    nn_tensor *t = &d->data->tensor;
    size_t size = nn_types[t->type].size, words = word_count(d->data);
    NN_REQUIRE(d, raw.size == words * size, "it has %zu bytes of data, and %s %s takes %zu",
               raw.size, nn_types[t->type].name, nn_shape_text(&t->shape).text, words * size);

    bool is_little_endian = *(const unsigned char *)&(uint16_t){1} == 1;
    if (is_little_endian && !d->data->stored_bits && t->type != NN_BOOL) {
        t->data = may_borrow && (uintptr_t)raw.bytes % size == 0
                      ? (void *)raw.bytes
                      : nn_arena_copy(d->arena, raw.bytes, words, size);
        return t->data ? NN_OK : nn_out_of_memory(d->error);
    }
    NN_TRY(nn_tensor_alloc(t, d->arena, d->error));
    for (size_t i = 0; i < words; i++) {
        uint64_t word = 0;
        for (size_t k = size; k-- > 0;)
            word = word << 8 | raw.bytes[i * size + k];
        store_word(d->data, i, word);
    }
    return NN_OK;
}

static nn_pb_list typed_list(nn_pb_span message, nn_type type)
{
    switch (type) {
    case NN_F32: return (nn_pb_list){{message}, ONNX_TENSOR_FLOATS, NN_PB_32_BITS};
    case NN_F64: return (nn_pb_list){{message}, ONNX_TENSOR_DOUBLES, NN_PB_64_BITS};
    case NN_I64: return (nn_pb_list){{message}, ONNX_TENSOR_INT64S, NN_PB_VARINT};
    case NN_U32:
    case NN_U64: return (nn_pb_list){{message}, ONNX_TENSOR_UINT64S, NN_PB_VARINT};
    default: return (nn_pb_list){{message}, ONNX_TENSOR_INT32S, NN_PB_VARINT};
    }
}

static nn_status decode_list(const tensor_decoder *d)
{
    nn_tensor *t = &d->data->tensor;
    nn_pb_list list = typed_list(d->message, t->type);
    size_t count = nn_pb_count_entries(list);
    NN_REQUIRE(d, count == word_count(d->data), "it has %zu values, and the shape %s takes %zu",
               count, nn_shape_text(&t->shape).text, word_count(d->data));
    NN_TRY(nn_tensor_alloc(t, d->arena, d->error));
    for (size_t i = 0; nn_pb_next_entry(&list); i++)
        store_word(d->data, i, list.value);
    return nn_onnx_check_cursor(&list.message, "a tensor", d->error);
}

static bool stays_below(const char *location)
{
    if (strspn(location, "/\\") > 0 || strchr(location, ':'))
        return false;
    for (const char *part = location; *part; part += strspn(part, "/\\")) {
        size_t length = strcspn(part, "/\\");
        if (length == 2 && strncmp(part, "..", 2) == 0)
            return false;
        part += length;
    }
    return true;
}

/* Leaves `size` as it is if there is no text. */
static bool parse_size(const char *text, uint64_t *size)
{
    if (!text)
        return true;
    size_t digits = strspn(text, "0123456789");
    *size = 0;
    for (size_t k = 0; k < digits && k < 18; k++)
        *size = *size * 10 + (uint64_t)(text[k] - '0');
    return digits > 0 && digits <= 18 && !text[digits];
}

static nn_status decode_mapped(const tensor_decoder *d, const nn_mapping *file)
{
    uint64_t offset = 0, length = word_count(d->data) * nn_types[d->data->tensor.type].size;
    NN_REQUIRE(d, parse_size(d->offset, &offset) && parse_size(d->length, &length),
               "the offset or the length of its data in \"%s\" is not a number", d->location);
    NN_REQUIRE(d, offset <= file->size && length <= file->size - offset,
               "its data file \"%s\" is truncated: it has %zu bytes, and the tensor needs %llu",
               d->location, file->size, (unsigned long long)(offset + length));
    return decode_raw(d, (nn_pb_span){file->bytes + offset, (size_t)length}, true);
}

static size_t folder_length(const char *path)
{
    size_t length = strlen(path);
#ifdef _WIN32
    while (length > 0 && !strchr("/\\:", path[length - 1]))
#else
    while (length > 0 && path[length - 1] != '/')
#endif
        length--;
    return length;
}

static void unmap(void *mapping)
{
    nn_unmap_file(mapping);
}

static nn_status open_data_file(const tensor_decoder *d, nn_onnx_folder *folder,
                                struct nn_data_file *file)
{
    const char *path = folder->model_path;
    const char *full =
        nn_arena_format(d->arena, "%.*s%s", (int)folder_length(path), path, d->location);
    if (!full)
        return nn_out_of_memory(d->error);
    *file = (struct nn_data_file){d->location, .next = folder->files};
    if (nn_map_file(full, &file->mapping, d->error) != NN_OK)
        return nn_error_within(d->error, "its data file");
    NN_TRY(nn_arena_defer(d->arena, unmap, &file->mapping, d->error));
    folder->files = file;
    return folder->copies ? nn_copy_mapping(&file->mapping, d->error) : NN_OK;
}

static nn_status decode_external(const tensor_decoder *d, nn_onnx_folder *folder)
{
    NN_REQUIRE(d, d->location && d->location[0], "its data is external, but it names no file");
    NN_REQUIRE(d, stays_below(d->location), "its data file \"%s\" is not beside or below the model",
               d->location);
    struct nn_data_file *file = folder ? folder->files : NULL;
    while (file && strcmp(file->location, d->location) != 0)
        file = file->next;
    if (!file) {
        NN_REQUIRE(d, folder && folder->model_path,
                   "its data is in the file \"%s\", so the model has to be opened by path",
                   d->location);
        NN_NEW(d->arena, d->error, file, 1);
        NN_TRY(open_data_file(d, folder, file));
    }
    return decode_mapped(d, &file->mapping);
}

/* An embedding of 4-bit integers takes seconds to unpack. */
static bool borrow_unpacked(const nn_graph *original, nn_onnx_data *data)
{
    int id = original ? nn_find_value_named(original, data->name) : -1;
    const nn_value *value = id < 0 ? NULL : &original->values[id];
    if (value && value->role == NN_CONSTANT && !value->channels_last &&
        value->stored_bits == data->stored_bits && value->tensor.type == data->tensor.type &&
        nn_same_shape(&value->tensor.shape, &data->tensor.shape))
        data->tensor.data = value->tensor.data;
    return data->tensor.data != NULL;
}

nn_status nn_onnx_decode_tensor(nn_pb_span message, nn_onnx_folder *folder, nn_onnx_data *data,
                                nn_arena *arena, nn_error *error)
{
    tensor_decoder d = {.message = message, .data = data, .arena = arena, .error = error};
    *data = (nn_onnx_data){.name = ""};
    NN_TRY(read_tensor_fields(&d));
    NN_TRY(read_tensor_dims(&d));
    NN_CHECK(error, data->code > 0, "it has no element type");
    data->tensor.type = nn_onnx_type_of(data->code);
    data->stored_bits = nn_onnx_bits_of(data->code);
    if (data->tensor.type == NN_OPAQUE)
        return NN_OK;
    if (data->stored_bits && folder && borrow_unpacked(folder->original, data))
        return NN_OK;
    if (data->is_external)
        return decode_external(&d, folder);
    return d.raw.size > 0 ? decode_raw(&d, d.raw, true) : decode_list(&d);
}
