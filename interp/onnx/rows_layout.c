/* Operators that have to know how their input is stored, or that only hand it on. */
#include "interp/onnx/rows.h"
#include "interp/onnx/small_floats.h"

static nn_status lower_transpose(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), order[NN_MAX_RANK];
    int rank = (int)nn_onnx_ints(o, "perm", order, NN_MAX_RANK);
    if (rank == 0) {
        rank = nn_onnx_known_rank(o, x);
        for (int d = 0; d < rank; d++)
            order[d] = rank - 1 - d;
    }
    uint32_t seen = 0;
    o->channels_last = nn_onnx_value(o, x).channels_last;
    for (int d = 0; d < rank; d++) {
        order[d] = nn_onnx_stored_axis(o, nn_onnx_axis(o, order[d], rank));
        seen |= NN_BIT(order[d]);
    }
    NN_ONNX_REQUIRE(o, seen == NN_BIT(rank) - 1, "its perm is not an order of the input's axes");
    o->channels_last = false;
    return nn_onnx_return(o, 0, nn_onnx_permute(o, x, order, rank));
}

static int clamp_position(int position, int rank)
{
    return (int)nn_clamp_int(position < 0 ? (int64_t)position + rank : position, 0, rank);
}

static nn_status lower_shape(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0);
    int shape = nn_onnx_emit_as(o, NN_I64, &nn_op_shape, NULL, NN_IDS(x));
    o->channels_last = nn_onnx_value(o, x).channels_last;
    if (!o->channels_last && !nn_onnx_has(o, "start") && !nn_onnx_has(o, "end"))
        return nn_onnx_return(o, 0, shape);

    int rank = nn_onnx_known_rank(o, x), end = clamp_position(nn_onnx_int(o, "end", rank), rank);
    int64_t axes[NN_MAX_RANK];
    size_t count = 0;
    for (int d = clamp_position(nn_onnx_int(o, "start", 0), rank); d < end; d++)
        axes[count++] = nn_onnx_stored_axis(o, d);
    o->channels_last = false;
    return nn_onnx_return(o, 0, NN_ONNX_EMIT(o, gather, shape, nn_onnx_list(o, axes, count)));
}

static nn_status lower_concat(nn_onnx_op *o)
{
    NN_ONNX_REQUIRE(o, nn_onnx_has(o, "axis"), "it has no axis");
    o->params.axis = nn_onnx_stored_axis(o, nn_onnx_int(o, "axis", 0));
    return NN_OK;
}

static nn_status return_cast(nn_onnx_op *o, nn_type type, int bits, nn_small_float small_float)
{
    int x = nn_onnx_decoded(o, nn_onnx_required(o, 0));
    if (small_float)
        return nn_onnx_return(o, 0, nn_onnx_encoded(o, small_float, x, NN_OMITTED, NN_OMITTED));
    nn_onnx_flag(o, "saturate", true); /* only for small floats */
    nn_onnx_has(o, "round_mode");
    return nn_onnx_return(o, 0, nn_onnx_cast_to_bits(o, x, type, bits));
}

static nn_status lower_cast(nn_onnx_op *o)
{
    NN_ONNX_REQUIRE(o, nn_onnx_has(o, "to"), "it names no type");
    int code = nn_onnx_int(o, "to", 0), bits = nn_onnx_bits_of(code);
    nn_small_float small_float = nn_onnx_small_float_of(code);
    nn_type type =
        bits || small_float ? nn_onnx_type_of(code) : nn_onnx_type_attribute(o, "to", NN_F32);
    return return_cast(o, type, bits, small_float);
}

static nn_status lower_cast_like(nn_onnx_op *o)
{
    nn_value like = nn_onnx_value(o, nn_onnx_required(o, 1));
    o->channels_last = nn_onnx_value(o, nn_onnx_input(o, 0)).channels_last;
    return return_cast(o, like.tensor.type, like.stored_bits, like.small_float);
}

const nn_onnx_row nn_onnx_layout_rows[] = {
    {"Cast", NULL, lower_cast, NN_ONNX_ELEMENTWISE},
    {"CastLike", NULL, lower_cast_like, NN_ONNX_OWN_LAYOUT},
    {"Concat", &nn_op_concatenation, lower_concat, NN_ONNX_MAPS_AXES | NN_ONNX_MOVES},
    {"Identity", &nn_op_copy, NULL, NN_ONNX_ELEMENTWISE | NN_ONNX_MOVES},
    {"Shape", NULL, lower_shape, NN_ONNX_OWN_LAYOUT | NN_ONNX_OWN_SCALES},
    {"Transpose", NULL, lower_transpose, NN_ONNX_OWN_LAYOUT | NN_ONNX_MOVES},
    {0},
};
