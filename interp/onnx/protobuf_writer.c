#include "interp/onnx/protobuf_writer.h"

#include <string.h>

enum { LONGEST_VARINT = 10 };

static size_t encode_varint(unsigned char *to, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        to[size++] = (unsigned char)(value | 0x80);
    to[size++] = (unsigned char)value;
    return size;
}

/* A tag, and the number or the length that follows it. */
static nn_pb_span field_head(nn_pb_writer *w, uint32_t number, nn_pb_wire wire, uint64_t value)
{
    unsigned char *bytes = nn_arena_alloc(w->arena, 2, LONGEST_VARINT);
    w->failed |= !bytes;
    if (!bytes)
        return (nn_pb_span){0};
    size_t size = encode_varint(bytes, (uint64_t)number << 3 | wire);
    return (nn_pb_span){bytes, size + encode_varint(bytes + size, value)};
}

void nn_pb_put_raw(nn_pb_writer *w, nn_pb_span bytes)
{
    nn_pb_span *pieces = nn_arena_grow(w->arena, w->pieces, w->piece_count, sizeof *pieces);
    w->failed |= !pieces;
    if (!pieces)
        return;
    w->pieces = pieces;
    w->pieces[w->piece_count++] = bytes;
    w->size += bytes.size;
}

void nn_pb_put_number(nn_pb_writer *w, uint32_t number, uint64_t value)
{
    nn_pb_put_raw(w, field_head(w, number, NN_PB_VARINT, value));
}

void nn_pb_put_bytes(nn_pb_writer *w, uint32_t number, nn_pb_span bytes)
{
    nn_pb_put_raw(w, field_head(w, number, NN_PB_BYTES, bytes.size));
    nn_pb_put_raw(w, bytes);
}

void nn_pb_put_text(nn_pb_writer *w, uint32_t number, const char *text)
{
    nn_pb_put_bytes(w, number, (nn_pb_span){(const unsigned char *)text, strlen(text)});
}

nn_pb_nest nn_pb_open(nn_pb_writer *w, uint32_t number)
{
    nn_pb_nest nest = {number, w->piece_count, w->size};
    nn_pb_put_raw(w, (nn_pb_span){0});
    return nest;
}

void nn_pb_close(nn_pb_writer *w, nn_pb_nest nest)
{
    nn_pb_span head = field_head(w, nest.number, NN_PB_BYTES, w->size - nest.start);
    if (w->failed)
        return;
    w->pieces[nest.piece] = head;
    w->size += head.size;
}

nn_status nn_pb_finish(const nn_pb_writer *w, nn_pb_span *message, nn_error *error)
{
    if (w->size > INT32_MAX)
        return nn_fail(error, NN_LIMIT, "the new file would be past ONNX's limit of 2 GiB");
    unsigned char *bytes = w->failed ? NULL : nn_arena_alloc_raw(w->arena, (size_t)w->size, 1);
    if (!bytes)
        return nn_out_of_memory(error);
    *message = (nn_pb_span){bytes, (size_t)w->size};
    for (size_t k = 0; k < w->piece_count; k++) {
        const nn_pb_span *piece = &w->pieces[k];
        if (piece->size > 0)
            memcpy(bytes, piece->bytes, piece->size);
        bytes += piece->size;
    }
    return NN_OK;
}
