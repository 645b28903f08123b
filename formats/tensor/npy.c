#include "formats/tensor/npy.h"

#include <stdlib.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1 };

static const char *const codes[NN_TYPE_COUNT] = {
    [NN_F32] = "f4", [NN_F16] = "f2", [NN_BF16] = "V2", [NN_F64] = "f8", [NN_I8] = "i1",
    [NN_U8] = "u1",  [NN_I16] = "i2", [NN_U16] = "u2",  [NN_I32] = "i4", [NN_U32] = "u4",
    [NN_I64] = "i8", [NN_U64] = "u8", [NN_BOOL] = "b1",
};

static bool host_is_big_endian(void)
{
    const uint16_t one = 1;
    return *(const unsigned char *)&one == 0;
}

void nn_swap_for_file(void *items, size_t count, size_t size, bool file_is_big_endian)
{
    if (file_is_big_endian == host_is_big_endian())
        return;
    for (unsigned char *item = items; count > 0; count--, item += size)
        for (size_t i = 0; i < size / 2; i++) {
            unsigned char byte = item[i];
            item[i] = item[size - 1 - i];
            item[size - 1 - i] = byte;
        }
}

bool nn_is_npy(const void *bytes, size_t size)
{
    return size >= MAGIC_SIZE && memcmp(bytes, magic, MAGIC_SIZE) == 0;
}

/* Where the key's value starts in the header, which is a Python dictionary; "" if it is missing. */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " \t") : "";
}

static nn_status parse_type(const char *at, nn_type *type, bool *is_big_endian, nn_error *error)
{
    if (*at == '[')
        return nn_fail(error, NN_UNSUPPORTED, "it holds records; save a plain array of numbers");
    NN_CHECK(error, *at == '\'' || *at == '"', "its .npy header names no type");
    const char *code = at + 1 + strspn(at + 1, "<>|=");
    *is_big_endian = at[1] == '>';
    for (int t = 0; t < NN_TYPE_COUNT; t++)
        if (codes[t] && strncmp(code, codes[t], 2) == 0 && code[2] == *at) {
            *type = (nn_type)t;
            return NN_OK;
        }
    if (*code == 'S' || *code == 'U')
        return nn_fail(error, NN_UNSUPPORTED, "it holds text; save a plain array of numbers");
    if (*code == 'O')
        return nn_fail(error, NN_UNSUPPORTED,
                       "it holds pickled Python objects; save a plain array of numbers");
    return nn_fail(error, NN_UNSUPPORTED, "its type, %.*s, is not a number type that nnref reads",
                   (int)strcspn(at + 1, "'\""), at + 1);
}

static nn_status parse_shape(const char *at, nn_shape *shape, nn_error *error)
{
    NN_CHECK(error, *at == '(', "its .npy header has no shape");
    for (at++; *(at += strspn(at, " ,L")) != ')';) {
        NN_CHECK(error, *at >= '0' && *at <= '9', "its .npy header has a broken shape");
        if (shape->rank == NN_MAX_RANK)
            return nn_fail(error, NN_LIMIT, "its rank is above the limit of %d", NN_MAX_RANK);
        char *end;
        unsigned long long size = strtoull(at, &end, 10);
        shape->dim[shape->rank++] = size < SIZE_MAX ? (size_t)size : SIZE_MAX;
        at = end;
    }
    NN_CHECK(error, nn_shape_fits(shape), "its shape is too large");
    return NN_OK;
}

static nn_status from_fortran_order(nn_tensor *tensor, nn_arena *arena, nn_error *error)
{
    nn_tensor reversed = *tensor;
    int order[NN_MAX_RANK];
    for (int d = 0; d < tensor->shape.rank; d++) {
        order[d] = tensor->shape.rank - 1 - d;
        reversed.shape.dim[d] = tensor->shape.dim[order[d]];
    }
    return nn_tensor_permute(&reversed, order, tensor, arena, error);
}

nn_status nn_npy_decode(const void *bytes, size_t size, nn_tensor *tensor, nn_arena *arena,
                        nn_error *error)
{
    const unsigned char *file = bytes;
    NN_CHECK(error, nn_is_npy(bytes, size), "it is not an .npy file");
    NN_CHECK(error, size >= 12, "it is truncated inside its header");
    NN_CHECK(error, file[6] >= 1 && file[6] <= 3, "its .npy version, %d, is unknown", file[6]);
    size_t start = file[6] == 1 ? 10 : 12, length = 0;
    for (size_t i = start; i-- > 8;)
        length = length << 8 | file[i];
    NN_CHECK(error, length <= size - start, "it is truncated inside its header");
    const char *header = nn_arena_text(arena, (const char *)file + start, length);
    if (!header)
        return nn_out_of_memory(error);

    *tensor = (nn_tensor){0};
    bool is_big_endian;
    NN_TRY(parse_type(value_of(header, "descr"), &tensor->type, &is_big_endian, error));
    NN_TRY(parse_shape(value_of(header, "shape"), &tensor->shape, error));
    size_t held = size - start - length, needed = nn_bytes(tensor);
    NN_CHECK(error, held == needed, "it %s: %s %s takes %zu bytes, and it has %zu",
             held < needed ? "is truncated" : "holds more than one array",
             nn_types[tensor->type].name, nn_shape_text(&tensor->shape).text, needed, held);

    NN_TRY(nn_tensor_alloc(tensor, arena, error));
    memcpy(tensor->data, file + start + length, needed);
    nn_swap_for_file(tensor->data, nn_count(tensor), nn_types[tensor->type].size, is_big_endian);
    if (*value_of(header, "fortran_order") == 'T')
        return from_fortran_order(tensor, arena, error);
    return NN_OK;
}

void nn_raw_write(FILE *stream, const nn_tensor *tensor)
{
    unsigned char chunk[1 << 14];
    size_t size = nn_types[tensor->type].size, total = nn_bytes(tensor);
    for (size_t done = 0; done < total; done += sizeof chunk) {
        size_t length = total - done < sizeof chunk ? total - done : sizeof chunk;
        memcpy(chunk, (const unsigned char *)tensor->data + done, length);
        nn_swap_for_file(chunk, length / size, size, false);
        fwrite(chunk, 1, length, stream);
    }
}

void nn_npy_write(FILE *stream, const nn_tensor *tensor)
{
    char header[128 + 24 * NN_MAX_RANK];
    const nn_shape *shape = &tensor->shape;
    size_t length = (size_t)snprintf(
        header, sizeof header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
        nn_types[tensor->type].size == 1 ? '|' : '<', codes[tensor->type]);
    for (int d = 0; d < shape->rank; d++)
        length += (size_t)snprintf(header + length, sizeof header - length, "%s%zu",
                                   d > 0 ? ", " : "", shape->dim[d]);
    length += (size_t)snprintf(header + length, sizeof header - length, "%s), }",
                               shape->rank == 1 ? "," : "");

    /* The data starts at a multiple of 64 bytes. */
    size_t padded = (10 + length + 1 + 63) / 64 * 64 - 10;
    fprintf(stream, "%s%c%c%c%c%-*s\n", magic, 1, 0, (int)(padded & 0xff), (int)(padded >> 8),
            (int)padded - 1, header);
    nn_raw_write(stream, tensor);
}
