/* A cursor over one Protocol Buffers message. It checks every length. Damage ends the walk and sets
 * a flag, which the caller tests once at the end. */
#ifndef NN_INTERP_ONNX_PROTOBUF_H
#define NN_INTERP_ONNX_PROTOBUF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const unsigned char *bytes;
    size_t size;
} nn_pb_span;

typedef enum { NN_PB_VARINT = 0, NN_PB_64_BITS = 1, NN_PB_BYTES = 2, NN_PB_32_BITS = 5 } nn_pb_wire;

typedef struct {
    nn_pb_span rest;
    bool damaged;

    /* The field that nn_pb_next found. */
    uint32_t number;
    nn_pb_wire wire;
    uint64_t value;     /* of a number; 0 for bytes */
    nn_pb_span payload; /* of a string, a message or a packed list; empty for a number */
    nn_pb_span whole;   /* the field with its tag, for copying */
} nn_pb;

/* for (nn_pb c = {message}; nn_pb_next(&c);) */
bool nn_pb_next(nn_pb *c);

/* The entries of a repeated number field, packed or not. */
typedef struct {
    nn_pb message;
    uint32_t number;
    nn_pb_wire wire; /* of one entry */
    nn_pb_span packed;
    uint64_t value;
} nn_pb_list;

bool nn_pb_next_entry(nn_pb_list *list);
/* How many entries are still to come. */
size_t nn_pb_count_entries(nn_pb_list list);

int64_t nn_pb_signed(uint64_t value);
float nn_pb_float(uint64_t value);

#endif
