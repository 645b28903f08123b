/* TensorProto: initializers, tensor attributes and .pb files. */
#ifndef NN_INTERP_ONNX_TENSOR_PROTO_H
#define NN_INTERP_ONNX_TENSOR_PROTO_H

#include "base/tensor.h"
#include "bf16/small_floats.h"
#include "interp/data_file.h"
#include "interp/model.h"
#include "interp/onnx/protobuf.h"

typedef struct {
    const char *name;
    int64_t code;     /* the DataType */
    int stored_bits;  /* 4 or 2 if each byte of `tensor` had that many bits, else 0 */
    bool is_external; /* its data was in another file */
    nn_tensor tensor; /* NN_OPAQUE, without data, for strings and other types that nnref lacks */
} nn_onnx_data;

/* The types of 4 and 2 bits become NN_I8 and NN_U8, small floats NN_U8, and those that nnref lacks
 * NN_OPAQUE. */
nn_type nn_onnx_type_of(int64_t code);
/* 4 or 2 for the types that are packed, else 0. */
int nn_onnx_bits_of(int64_t code);
nn_small_float nn_onnx_small_float_of(int64_t code);
/* 0 if ONNX has no such type. */
int nn_onnx_packed_code_of(nn_type type, int bits, nn_small_float small_float);
int nn_onnx_code_of(nn_type type);

/* Where external data is looked for. Each file is mapped once, until the arena is freed. */
typedef struct {
    const char *model_path;
    struct nn_data_file *files; /* those that are open */
    bool copies;                /* each is read whole instead, and may then change */
    const nn_graph *original;   /* NULL, or the same file as it was read before */
} nn_onnx_folder;

/* The data may be borrowed from `message` or a mapped file. Without a folder or its path, external
 * data is refused. A folder serves one arena. */
nn_status nn_onnx_decode_tensor(nn_pb_span message, nn_onnx_folder *folder, nn_onnx_data *data,
                                nn_arena *arena, nn_error *error);

/* A terminated copy of a string field, which must hold no NUL. */
nn_status nn_onnx_copy_text(nn_pb_span field, const char **text, nn_arena *arena, nn_error *error);

/* Fails if the cursor met damage. `what` is the kind of message. */
nn_status nn_onnx_check_cursor(const nn_pb *c, const char *what, nn_error *error);

#endif
