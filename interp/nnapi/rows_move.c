/* NNAPI's operations that lower to kernels/move. */
#include "interp/nnapi/rows.h"
#include "kernels/move/join.h"

static const nn_tensor *tensor_of(const nn_nnapi_op *t, int id)
{
    return &nn_built_value(t->builder, id)->tensor;
}

static nn_status lower_expand_dims(nn_nnapi_op *t)
{
    return nn_nnapi_pick(t, NN_IDS(0, 1));
}

static nn_status lower_concatenation(nn_nnapi_op *t)
{
    t->params.axis = nn_nnapi_int(t, t->operands.count - 1);
    for (size_t k = 0; k < t->in.count; k++)
        if (nn_join_rescales(tensor_of(t, t->in.id[k]), tensor_of(t, t->out.id[0])))
            t->op = &nn_op_concatenation_rescaled;
    return NN_OK;
}

static nn_status lower_pack(nn_nnapi_op *t)
{
    t->params.axis = nn_nnapi_int(t, 0);
    NN_REQUIRE(t, t->params.axis >= 0, "the axis is %d, and cannot be negative", t->params.axis);
    return NN_OK;
}

static nn_status lower_split(nn_nnapi_op *t)
{
    enum { AXIS = 1, PARTS };
    t->params.axis = nn_nnapi_int(t, AXIS);
    int parts = nn_nnapi_int(t, PARTS);
    NN_REQUIRE(t, parts > 0 && (size_t)parts == t->out.count, "%d parts for %zu outputs", parts,
               t->out.count);
    return NN_OK;
}

static nn_status lower_strided_slice(nn_nnapi_op *t)
{
    enum { BEGIN_MASK = 4, END_MASK, SHRINK_MASK };
    t->params.move.slice = (nn_slice_params){
        .open_begin = (uint32_t)nn_nnapi_int(t, BEGIN_MASK),
        .open_end = (uint32_t)nn_nnapi_int(t, END_MASK),
        .shrink = (uint32_t)nn_nnapi_int(t, SHRINK_MASK),
        .strict_shrink = true,
    };
    return NN_OK;
}

static nn_status lower_gather(nn_nnapi_op *t)
{
    t->params.axis = nn_nnapi_int(t, 1);
    return NN_OK;
}

/* Appends a scalar to store in the output. For quantized data it is an int32 that holds the code.
 */
static nn_status append_element(nn_nnapi_op *t, size_t k)
{
    nn_tensor value = *tensor_of(t, t->out.id[0]);
    if (!nn_is_quantized(&value))
        return nn_nnapi_append(t, nn_nnapi_id(t, k));

    const nn_type_info *type = &nn_types[value.type];
    int code = nn_nnapi_int(t, k), id;
    NN_REQUIRE(t, code >= type->min && code <= type->max, "the value %d is no %s", code,
               type->name);
    int64_t storage;
    value.shape = (nn_shape){0};
    value.data = &storage;
    nn_store_int(&value, 0, code);
    NN_TRY(nn_build_constant(t->builder, value, &id));
    return nn_nnapi_append(t, id);
}

static nn_status lower_fill(nn_nnapi_op *t)
{
    enum { SHAPE, VALUE };
    t->in.count = 0;
    NN_TRY(append_element(t, VALUE));
    return nn_nnapi_append(t, nn_nnapi_id(t, SHAPE));
}

static nn_status lower_pad_v2(nn_nnapi_op *t)
{
    enum { VALUE = 2 };
    return append_element(t, VALUE);
}

static nn_status lower_mirror_pad(nn_nnapi_op *t)
{
    int mode = nn_nnapi_int(t, 2);
    NN_REQUIRE(t, mode == 0 || mode == 1, "there is no mirror mode %d", mode);
    t->params.move.border = mode == 0 ? NN_BORDER_REFLECT : NN_BORDER_SYMMETRIC;
    return NN_OK;
}

static nn_status lower_channel_shuffle(nn_nnapi_op *t)
{
    enum { GROUPS = 1, AXIS };
    t->params.move.groups = nn_nnapi_int(t, GROUPS);
    t->params.axis = nn_nnapi_int(t, AXIS);
    return NN_OK;
}

static nn_status lower_depth_block(nn_nnapi_op *t)
{
    enum { BLOCK = 1, LAYOUT };
    t->params.move.block = nn_nnapi_int(t, BLOCK);
    nn_nnapi_layout(t, LAYOUT);
    return NN_OK;
}

/* The layout flag follows the tensors. */
static nn_status lower_batch_block(nn_nnapi_op *t)
{
    nn_nnapi_layout(t, t->in.count);
    return NN_OK;
}

const nn_nnapi_row nn_nnapi_move_rows[] = {
    {"BATCH_TO_SPACE_ND", &nn_op_batch_to_space_nd, lower_batch_block},
    {"CHANNEL_SHUFFLE", &nn_op_channel_shuffle, lower_channel_shuffle},
    {"CONCATENATION", &nn_op_concatenation, lower_concatenation},
    {"DEPTH_TO_SPACE", &nn_op_depth_to_space, lower_depth_block},
    {"EXPAND_DIMS", &nn_op_expand_dims, lower_expand_dims},
    {"FILL", &nn_op_fill, lower_fill},
    {"GATHER", &nn_op_gather, lower_gather},
    {"MIRROR_PAD", &nn_op_mirror_pad, lower_mirror_pad},
    {"PACK", &nn_op_pack, lower_pack},
    {"PAD", &nn_op_pad},
    {"PAD_V2", &nn_op_pad, lower_pad_v2},
    {"RANK", &nn_op_rank},
    {"RESHAPE", &nn_op_reshape},
    {"REVERSE", &nn_op_reverse},
    {"SLICE", &nn_op_slice},
    {"SPACE_TO_BATCH_ND", &nn_op_space_to_batch_nd, lower_batch_block},
    {"SPACE_TO_DEPTH", &nn_op_space_to_depth, lower_depth_block},
    {"SPLIT", &nn_op_split, lower_split},
    {"SQUEEZE", &nn_op_squeeze},
    {"STRIDED_SLICE", &nn_op_strided_slice, lower_strided_slice},
    {"TILE", &nn_op_tile},
    {"TRANSPOSE", &nn_op_transpose},
    {0},
};
