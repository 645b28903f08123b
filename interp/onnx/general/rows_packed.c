/* Codes of a few bits. */
#include "interp/onnx/general/general.h"

static nn_status lower_unpack(nn_onnx_op *o)
{
    int bits = nn_onnx_int(o, "bits", 0);
    bool has_groups = nn_onnx_has(o, "radix") || nn_onnx_has(o, "group_size");
    NN_ONNX_REQUIRE(o, has_groups ? !nn_onnx_has(o, "bits") : bits >= 1 && bits <= 8,
                    "it needs bits from 1 to 8, or else a radix and a group_size");
    o->params.axis = nn_onnx_int(o, "axis", -1);
    o->params.move.radix = has_groups ? nn_onnx_int(o, "radix", 0) : 1 << bits;
    o->params.move.group = has_groups ? nn_onnx_int(o, "group_size", 0) : 1;
    o->result = (nn_tensor){NN_U8};
    return o->status;
}

static nn_status lower_pack(nn_onnx_op *o)
{
    NN_TRY(lower_unpack(o));
    o->result.type = nn_onnx_type_attribute(o, "output_type", NN_U8);
    return NN_OK;
}

/* `count` codes from the last axis of bytes. */
static int unpacked(nn_onnx_op *o, int bytes, int bits, int count)
{
    nn_params params = {.axis = -1, .move = {.radix = 1 << bits, .group = 1}};
    int codes = nn_onnx_emit(o, &nn_op_unpack_codes, &params, NN_IDS(bytes, count));
    return nn_onnx_set_rank(o, codes, nn_onnx_rank(o, bytes));
}

/* Only the chosen rows are dequantized. Bytes hold codes of `bits` bits, about their middle. */
static nn_status lower_gather_blocks(nn_onnx_op *o)
{
    int codes = nn_onnx_required(o, 0), indices = nn_onnx_required(o, 1),
        zeros = nn_onnx_input(o, 3);
    int rank = nn_onnx_known_rank(o, codes), bits = nn_onnx_int(o, "bits", 4);
    int along = nn_onnx_axis(o, nn_onnx_int(o, "gather_axis", 0), rank);
    int blocked = nn_onnx_axis(o, nn_onnx_int(o, "quantize_axis", 1), rank);
    bool is_packed = nn_onnx_value(o, codes).stored_bits == 0;
    NN_ONNX_REQUIRE(o, bits == 2 || bits == 4 || bits == 8, "its codes have %d bits", bits);
    if (along == blocked || (is_packed && blocked != rank - 1))
        return nn_onnx_fail(o, NN_UNSUPPORTED, "nnref does not have it for these two axes");

    nn_params gather = {.axis = along, .move.negative_indices = true};
    int scales = nn_onnx_parameter(o, nn_onnx_required(o, 2));
    scales = nn_onnx_parameter(o, nn_onnx_emit(o, &nn_op_gather, &gather, NN_IDS(scales, indices)));
    codes = nn_onnx_emit(o, &nn_op_gather, &gather, NN_IDS(codes, indices));
    if (zeros != NN_OMITTED)
        zeros = nn_onnx_emit(o, &nn_op_gather, &gather, NN_IDS(zeros, indices));
    if (is_packed) {
        int bytes = nn_onnx_size_along(o, codes, -1);
        codes = unpacked(o, codes, bits, NN_ONNX_EMIT(o, mul, bytes, NN_ONNX_LIST(o, 8 / bits)));
        zeros = zeros != NN_OMITTED
                    ? unpacked(o, zeros, bits, nn_onnx_size_along(o, scales, -1))
                    : NN_ONNX_EMIT(o, fill, nn_onnx_scalar(o, NN_U8, 1 << (bits - 1)),
                                   nn_onnx_shape_of(o, scales));
    }
    o->params.axis = blocked > along ? blocked - rank : blocked;
    o->params.move.block = nn_onnx_int(o, "block_size", 128);
    o->result = (nn_tensor){nn_onnx_type(o, scales)};
    nn_onnx_set_inputs(o, NN_IDS(codes, scales, zeros));
    return NN_OK;
}

const nn_onnx_row nn_onnx_packed_rows[] = {
    {"Pack", &nn_op_pack_codes, lower_pack},
    {"Unpack", &nn_op_unpack_codes, lower_unpack},
    {"com.microsoft:GatherBlockQuantized", &nn_op_dequantize_linear, lower_gather_blocks},
    {0},
};
