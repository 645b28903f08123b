#include "interp/onnx/small_floats.h"

#include <string.h>

/* Those that decode them, and those that only move them. */
static const char *const takers[] = {
    "Cast",           "CastLike",  "DequantizeLinear",
    "QuantizeLinear", "IsInf",     "IsNaN",
    "Shape",          "Size",      "If",
    "Loop",           "Scan",      "Identity",
    "Flatten",        "Reshape",   "Squeeze",
    "Unsqueeze",      "Transpose", "Pad",
    "TensorScatter",
};

nn_status nn_onnx_check_small_floats(nn_onnx_op *o)
{
    for (size_t k = 0; k < NN_LENGTH(takers); k++)
        if (strcmp(o->node->op_type, takers[k]) == 0)
            return o->status;
    for (size_t k = 0; k < o->in.count; k++)
        if (nn_onnx_value(o, o->in.id[k]).small_float)
            return nn_onnx_fail(o, NN_UNSUPPORTED,
                                "nnref does not have it for floats of 8 bits or fewer");
    return o->status;
}

int nn_onnx_decoded(nn_onnx_op *o, int id)
{
    nn_params params = {.quantizer.coding.type = nn_onnx_value(o, id).small_float};
    if (!params.quantizer.coding.type)
        return id;
    int one = nn_onnx_parameter(o, nn_onnx_scalar(o, NN_F32, 1));
    return nn_onnx_emit_as(o, NN_F32, &nn_op_dequantize_linear, &params, NN_IDS(id, one));
}

int nn_onnx_encoded(nn_onnx_op *o, nn_small_float type, int x, int scale, int zero)
{
    nn_small_coding *coding = &o->params.quantizer.coding;
    *coding = (nn_small_coding){type, !nn_onnx_flag(o, "saturate", true)};
    coding->power = (unsigned)nn_onnx_choice(o, "round_mode", "up|down|nearest");
    if (scale == NN_OMITTED)
        scale = nn_onnx_parameter(o, nn_onnx_scalar(o, NN_F64, 1));
    int id = nn_onnx_emit_as(o, NN_U8, &nn_op_quantize_linear, &o->params, NN_IDS(x, scale, zero));
    if (id != NN_OMITTED)
        nn_built_value(o->builder, id)->small_float = type;
    return nn_onnx_set_bits(o, id, type == NN_E2M1 ? 4 : 0);
}
