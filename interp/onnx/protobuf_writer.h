/* Builds a Protocol Buffers message as a list of pieces, so that weights are copied only once.
 * Running out of memory sets a flag, which nn_pb_finish tests. */
#ifndef NN_INTERP_ONNX_PROTOBUF_WRITER_H
#define NN_INTERP_ONNX_PROTOBUF_WRITER_H

#include "base/arena.h"
#include "interp/onnx/protobuf.h"

typedef struct {
    nn_arena *arena;
    nn_pb_span *pieces;
    size_t piece_count;
    uint64_t size;
    bool failed;
} nn_pb_writer;

/* Bytes and texts are borrowed until the message is finished. */
void nn_pb_put_raw(nn_pb_writer *w, nn_pb_span bytes);
void nn_pb_put_number(nn_pb_writer *w, uint32_t number, uint64_t value);
void nn_pb_put_bytes(nn_pb_writer *w, uint32_t number, nn_pb_span bytes);
void nn_pb_put_text(nn_pb_writer *w, uint32_t number, const char *text);

/* A nested message: what is put between the two calls. */
typedef struct {
    uint32_t number;
    size_t piece;
    uint64_t start;
} nn_pb_nest;
nn_pb_nest nn_pb_open(nn_pb_writer *w, uint32_t number);
void nn_pb_close(nn_pb_writer *w, nn_pb_nest nest);

/* Refuses a message that is past the format's limit of 2 GiB. */
nn_status nn_pb_finish(const nn_pb_writer *w, nn_pb_span *message, nn_error *error);

#endif
