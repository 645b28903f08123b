/* The values that stand for a file's tensors. */
#include "interp/onnx/reader.h"

#include <string.h>

nn_value nn_onnx_declared_value(const nn_onnx_tensor *t, nn_type otherwise)
{
    const nn_onnx_declaration *declared = &t->declared;
    nn_value value = nn_new_value(
        (nn_tensor){declared->code ? nn_onnx_type_of(declared->code) : otherwise, declared->shape});
    value.claim = declared->has_shape ? NN_SHAPE_FIXES_DIMS : NN_SHAPE_IS_FREE;
    value.open_dims = declared->open_dims;
    value.stored_bits = nn_onnx_bits_of(declared->code);
    value.small_float = nn_onnx_small_float_of(declared->code);
    return value;
}

nn_status nn_onnx_name_value(nn_onnx_reader *r, nn_onnx_tensor *t, int id)
{
    nn_value *value = nn_built_value(r->builder, id);
    value->name = nn_arena_text(r->builder->arena, t->name, strlen(t->name));
    value->index = t->index;
    t->id = id;
    return value->name ? NN_OK : nn_out_of_memory(r->error);
}

nn_status nn_onnx_build_data(nn_onnx_reader *r, nn_pb_span message, int *id)
{
    nn_onnx_data data;
    NN_TRY(nn_onnx_decode_tensor(message, &r->folder, &data, r->builder->arena, r->error));
    nn_value value = nn_new_value(data.tensor);
    value.role = NN_CONSTANT;
    value.claim = NN_SHAPE_FIXES_DIMS;
    value.stored_bits = data.stored_bits;
    value.small_float = nn_onnx_small_float_of(data.code);
    return nn_build_value(r->builder, value, id);
}
