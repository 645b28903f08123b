#include "interp/onnx/protobuf.h"

#include <string.h>

static bool take_bytes(nn_pb_span *from, uint64_t size, nn_pb_span *taken)
{
    if (size > from->size)
        return false;
    *taken = (nn_pb_span){from->bytes, (size_t)size};
    *from = (nn_pb_span){from->bytes + size, from->size - (size_t)size};
    return true;
}

static bool take_varint(nn_pb_span *from, uint64_t *value)
{
    nn_pb_span byte;
    *value = 0;
    for (int shift = 0; shift < 64 && take_bytes(from, 1, &byte); shift += 7) {
        *value |= (uint64_t)(byte.bytes[0] & 0x7F) << shift;
        if (byte.bytes[0] < 0x80)
            return true;
    }
    return false;
}

static bool take_number(nn_pb_span *from, nn_pb_wire wire, uint64_t *value)
{
    if (wire == NN_PB_VARINT)
        return take_varint(from, value);
    nn_pb_span word;
    if ((wire != NN_PB_32_BITS && wire != NN_PB_64_BITS) ||
        !take_bytes(from, wire == NN_PB_32_BITS ? 4 : 8, &word))
        return false;
    *value = 0;
    for (size_t k = word.size; k-- > 0;)
        *value = *value << 8 | word.bytes[k];
    return true;
}

static bool take_field(nn_pb *c)
{
    uint64_t tag, size;
    if (!take_varint(&c->rest, &tag) || tag >> 3 == 0 || tag > UINT32_MAX)
        return false;
    c->number = (uint32_t)(tag >> 3);
    c->wire = (nn_pb_wire)(tag & 7);
    c->value = 0;
    c->payload = (nn_pb_span){c->rest.bytes, 0};
    if (c->wire != NN_PB_BYTES)
        return take_number(&c->rest, c->wire, &c->value);
    return take_varint(&c->rest, &size) && take_bytes(&c->rest, size, &c->payload);
}

bool nn_pb_next(nn_pb *c)
{
    if (c->damaged || c->rest.size == 0)
        return false;
    nn_pb_span start = c->rest;
    c->damaged = !take_field(c);
    c->whole = (nn_pb_span){start.bytes, start.size - c->rest.size};
    return !c->damaged;
}

bool nn_pb_next_entry(nn_pb_list *list)
{
    nn_pb *c = &list->message;
    while (list->packed.size == 0) {
        if (!nn_pb_next(c))
            return false;
        if (c->number != list->number)
            continue;
        if (c->wire != NN_PB_BYTES) {
            list->value = c->value;
            c->damaged = c->wire != list->wire;
            return !c->damaged;
        }
        list->packed = c->payload;
    }
    c->damaged = c->damaged || !take_number(&list->packed, list->wire, &list->value);
    return !c->damaged;
}

size_t nn_pb_count_entries(nn_pb_list list)
{
    size_t count = 0;
    while (nn_pb_next_entry(&list))
        count++;
    return count;
}

int64_t nn_pb_signed(uint64_t value)
{
    return value > INT64_MAX ? -(int64_t)~value - 1 : (int64_t)value;
}

float nn_pb_float(uint64_t value)
{
    uint32_t bits = (uint32_t)value;
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}
