#include "formats/tensor/proto.h"

#include "formats/io/folder.h"
#include "interp/onnx/schema.h"
#include "interp/onnx/tensor_proto.h"

nn_status nn_read_proto(const nn_reading *r, const unsigned char *bytes, size_t size)
{
    nn_onnx_data data;
    nn_pb_span message = {bytes, size};
    if (nn_onnx_decode_tensor(message, &(nn_onnx_folder){r->array->path}, &data, r->scratch,
                              r->error) != NN_OK)
        return nn_error_within(r->error, "read as an ONNX TensorProto");
    NN_REQUIRE(r, data.tensor.type != NN_OPAQUE, "it holds ONNX's type %lld, which nnref lacks",
               (long long)data.code);
    NN_REQUIRE(r, !nn_onnx_small_float_of(data.code) || r->expected->type == NN_U8,
               "it holds floats of 8 bits or fewer, and the tensor is %s",
               nn_types[r->expected->type].name);
    /* ONNX's own test data gives bfloat16 the tag of uint16. */
    if (data.tensor.type == NN_U16 && r->expected->type == NN_BF16)
        data.tensor.type = NN_BF16;
    r->array->has_shape = true;
    return nn_tensor_copy(&data.tensor, &r->array->tensor, r->arena, r->error);
}

nn_status nn_read_tensor_name(const char *path, const char **name, nn_arena *arena, nn_error *error)
{
    nn_mapping file;
    *name = "";
    if (nn_file_kind_of(path) != NN_FILE_PB || nn_is_folder(path))
        return NN_OK;
    NN_TRY(nn_open_file(path, 0, &file, error));
    for (nn_pb c = {{file.bytes, file.size}}; *name && nn_pb_next(&c);)
        if (c.number == ONNX_TENSOR_NAME)
            *name = nn_arena_text(arena, (const char *)c.payload.bytes, c.payload.size);
    nn_unmap_file(&file);
    return *name ? NN_OK : nn_out_of_memory(error);
}
