/* One ONNX TensorProto in a .pb file. */
#ifndef NN_FORMATS_TENSOR_PROTO_H
#define NN_FORMATS_TENSOR_PROTO_H

#include "formats/tensor/reading.h"

nn_status nn_read_proto(const nn_reading *r, const unsigned char *bytes, size_t size);

/* The name that a .pb file gives its tensor; "" if it gives none, and for other files. */
nn_status nn_read_tensor_name(const char *path, const char **name, nn_arena *arena,
                              nn_error *error);

#endif
