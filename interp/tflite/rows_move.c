/* TFLite operators that lower to kernels/move. */
#include "interp/tflite/rows.h"
#include "kernels/move/join.h"

/* Makes a list in the options the node's second input. */
static nn_status pass_list(nn_tflite_op *t, nn_fb_vector list)
{
    int32_t values[NN_MAX_RANK];
    int id;
    NN_REQUIRE(t, list.count <= NN_MAX_RANK, "%zu axes are more than the limit of %d", list.count,
               NN_MAX_RANK);
    for (size_t k = 0; k < list.count; k++)
        values[k] = (int32_t)nn_fb_int_at(list, k);
    NN_TRY(nn_build_ints(t->builder, values, list.count, &id));
    return nn_tflite_operands(t, &t->in, NN_IDS(nn_tflite_input_id(t, 0), id));
}

static nn_status swap_inputs(nn_tflite_op *t)
{
    NN_REQUIRE(t, t->in.count == 2, "%zu inputs, not 2", t->in.count);
    return nn_tflite_operands(t, &t->in, NN_IDS(t->in.id[1], t->in.id[0]));
}

static const nn_tensor *only_output(const nn_tflite_op *t)
{
    bool is_there = t->out.count == 1 && t->out.id[0] != NN_OMITTED;
    return is_there ? &nn_built_value(t->builder, t->out.id[0])->tensor : NULL;
}

/* The new shape is the second input if that is a vector, else the option, else the output's. */
static nn_status decode_reshape(nn_tflite_op *t)
{
    enum { NEW_SHAPE };
    const nn_value *shape = nn_tflite_input(t, 1);
    if (shape && shape->tensor.shape.rank == 1 && nn_type_in(shape->tensor.type, NN_INTEGERS))
        return NN_OK;
    nn_fb_vector option = nn_fb_list(t->options, NEW_SHAPE, sizeof(int32_t));
    bool is_old_scalar = option.count == 1 && nn_fb_int_at(option, 0) == 0;
    if (option.count > 0 && !is_old_scalar)
        return pass_list(t, option);

    const nn_tensor *y = only_output(t);
    NN_REQUIRE(t, y, "there is not exactly one output");
    int32_t dims[NN_MAX_RANK];
    int id;
    for (int d = 0; d < y->shape.rank; d++)
        dims[d] = (int32_t)y->shape.dim[d];
    NN_TRY(nn_build_ints(t->builder, dims, (size_t)y->shape.rank, &id));
    return nn_tflite_operands(t, &t->in, NN_IDS(nn_tflite_input_id(t, 0), id));
}

static nn_status decode_squeeze(nn_tflite_op *t)
{
    enum { SQUEEZE_DIMS };
    return pass_list(t, nn_fb_list(t->options, SQUEEZE_DIMS, sizeof(int32_t)));
}

static nn_status decode_concatenation(nn_tflite_op *t)
{
    enum { AXIS, ACTIVATION };
    t->params.axis = nn_fb_i32(t->options, AXIS, 0);
    NN_TRY(nn_tflite_activation(t, ACTIVATION));
    const nn_tensor *y = only_output(t);
    bool rescales = t->params.activation != NN_ACTIVATION_NONE;
    for (size_t k = 0; y && k < t->in.count; k++) {
        const nn_value *x = nn_tflite_input(t, k);
        rescales = rescales || (x && nn_join_rescales(&x->tensor, y));
    }
    if (rescales)
        t->op = &nn_op_concatenation_rescaled;
    return NN_OK;
}

/* The options of PACK, UNPACK and the splits start with the number of parts. */
static nn_status check_parts(nn_tflite_op *t, size_t count)
{
    enum { PARTS };
    int32_t parts = nn_fb_i32(t->options, PARTS, 0);
    NN_REQUIRE(t, parts >= 0 && (size_t)parts == count,
               "the options give %d parts, but there are %zu", (int)parts, count);
    return NN_OK;
}

static nn_status decode_stack(nn_tflite_op *t)
{
    enum { AXIS = 1 };
    t->params.axis = nn_fb_i32(t->options, AXIS, 0);
    return check_parts(t, t->op == &nn_op_pack ? t->in.count : t->out.count);
}

static nn_status decode_split(nn_tflite_op *t)
{
    NN_TRY(check_parts(t, t->out.count));
    return t->op == &nn_op_split ? swap_inputs(t) : NN_OK;
}

static nn_status decode_strided_slice(nn_tflite_op *t)
{
    enum { BEGIN_MASK, END_MASK, ELLIPSIS_MASK, NEW_AXIS_MASK, SHRINK_AXIS_MASK, OFFSET };
    NN_REQUIRE(t, t->in.count == 4, "%zu inputs, not 4", t->in.count);
    t->params.move.slice = (nn_slice_params){
        .open_begin = nn_fb_u32(t->options, BEGIN_MASK, 0),
        .open_end = nn_fb_u32(t->options, END_MASK, 0),
        .ellipsis = nn_fb_u32(t->options, ELLIPSIS_MASK, 0),
        .new_axis = nn_fb_u32(t->options, NEW_AXIS_MASK, 0),
        .shrink = nn_fb_u32(t->options, SHRINK_AXIS_MASK, 0),
        .end_is_offset = nn_fb_bool(t->options, OFFSET, false),
    };
    return NN_OK;
}

static nn_status decode_mirror_pad(nn_tflite_op *t)
{
    enum { MODE };
    int mode = nn_fb_i8(t->options, MODE, 0);
    NN_REQUIRE(t, mode == 0 || mode == 1, "there is no mirror mode %d", mode);
    t->params.move.border = mode == 0 ? NN_BORDER_REFLECT : NN_BORDER_SYMMETRIC;
    return NN_OK;
}

static nn_status decode_block(nn_tflite_op *t)
{
    enum { BLOCK_SIZE };
    t->params.move.block = nn_fb_i32(t->options, BLOCK_SIZE, 0);
    return NN_OK;
}

static nn_status decode_gather(nn_tflite_op *t)
{
    enum { AXIS, BATCH_DIMS };
    t->params.axis = nn_fb_i32(t->options, AXIS, 0);
    t->params.move.batch_dims = nn_fb_i32(t->options, BATCH_DIMS, 0);
    return NN_OK;
}

static nn_status decode_shape(nn_tflite_op *t)
{
    enum { OUT_TYPE };
    nn_tflite_index_type(t, OUT_TYPE, 0);
    return NN_OK;
}

static nn_status decode_bitcast(nn_tflite_op *t)
{
    NN_TRY(nn_tflite_require_operands(t, 1, 1));
    t->params.move.bits_as = nn_tflite_like(t, t->out.id[0]).type;
    return NN_OK;
}

static nn_status decode_range(nn_tflite_op *t)
{
    t->params.move.counts_in_float32 = nn_tflite_like(t, nn_tflite_input_id(t, 0)).type == NN_F32;
    return NN_OK;
}

static nn_status decode_reverse_sequence(nn_tflite_op *t)
{
    enum { SEQ_DIM, BATCH_DIM };
    NN_TRY(nn_tflite_require_operands(t, 2, 1));
    t->params.axis = nn_fb_i32(t->options, SEQ_DIM, 0);
    int batch = NN_TFLITE_LIST(t, nn_fb_i32(t->options, BATCH_DIM, 0));
    return nn_tflite_operands(t, &t->in, NN_IDS(t->in.id[0], t->in.id[1], batch));
}

static nn_status decode_zeros_like(nn_tflite_op *t)
{
    NN_TRY(nn_tflite_require_operands(t, 1, 1));
    int zero = nn_tflite_scalar(t, nn_tflite_like(t, t->out.id[0]), 0);
    return nn_tflite_operands(t, &t->in, NN_IDS(zero, NN_TFLITE_SHAPE(t, t->in.id[0])));
}

const nn_tflite_row nn_tflite_move_rows[] = {
    {"BATCH_TO_SPACE_ND", &nn_op_batch_to_space_nd},
    {"BITCAST", &nn_op_bitcast, decode_bitcast},
    {"BROADCAST_ARGS", &nn_op_broadcast_args},
    {"BROADCAST_TO", &nn_op_broadcast_to},
    {"CONCATENATION", &nn_op_concatenation, decode_concatenation},
    {"DEPTH_TO_SPACE", &nn_op_depth_to_space, decode_block},
    {"EXPAND_DIMS", &nn_op_expand_dims},
    {"FILL", &nn_op_fill, swap_inputs},
    {"GATHER", &nn_op_gather, decode_gather},
    {"GATHER_ND", &nn_op_gather_nd},
    {"MIRROR_PAD", &nn_op_mirror_pad, decode_mirror_pad},
    {"PACK", &nn_op_pack, decode_stack},
    {"PAD", &nn_op_pad},
    {"PADV2", &nn_op_pad},
    {"RANGE", &nn_op_range, decode_range},
    {"RANK", &nn_op_rank},
    {"RESHAPE", &nn_op_reshape, decode_reshape},
    {"REVERSE_SEQUENCE", &nn_op_reverse_sequence, decode_reverse_sequence},
    {"REVERSE_V2", &nn_op_reverse},
    {"SHAPE", &nn_op_shape, decode_shape},
    {"SLICE", &nn_op_slice},
    {"SPACE_TO_BATCH_ND", &nn_op_space_to_batch_nd},
    {"SPACE_TO_DEPTH", &nn_op_space_to_depth, decode_block},
    {"SPLIT", &nn_op_split, decode_split},
    {"SPLIT_V", &nn_op_split_v, decode_split},
    {"SQUEEZE", &nn_op_squeeze, decode_squeeze},
    {"STRIDED_SLICE", &nn_op_strided_slice, decode_strided_slice},
    {"TILE", &nn_op_tile},
    {"TRANSPOSE", &nn_op_transpose},
    {"UNPACK", &nn_op_unpack, decode_stack},
    {"ZEROS_LIKE", &nn_op_fill, decode_zeros_like},
    {0},
};
