/* Operators that reshape, cut, repeat and pad. */
#include "interp/onnx/general/general.h"

#include "kernels/access.h"

static nn_status lower_reshape(nn_onnx_op *o)
{
    o->params.move.zero_keeps_dim = !nn_onnx_flag(o, "allowzero", false);
    return NN_OK;
}

static nn_status lower_flatten(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0);
    nn_onnx_set_inputs(o, NN_IDS(x, nn_onnx_matrix_shape(o, x, nn_onnx_int(o, "axis", 1))));
    return NN_OK;
}

static nn_status lower_with_axes(nn_onnx_op *o)
{
    nn_onnx_set_inputs(o, NN_IDS(nn_onnx_required(o, 0), nn_onnx_attribute_or_input(o, "axes", 1)));
    return NN_OK;
}

static nn_status lower_size(nn_onnx_op *o)
{
    int shape = nn_onnx_shape_of(o, nn_onnx_required(o, 0));
    return nn_onnx_return(o, 0, nn_onnx_reduce(o, &nn_op_reduce_prod, shape, NN_OMITTED, false));
}

static bool may_run_backwards(const nn_onnx_op *o, int steps)
{
    nn_tensor listed;
    if (!nn_onnx_known(o, steps, &listed))
        return steps != NN_OMITTED;
    for (size_t k = 0; k < nn_count(&listed); k++)
        if (nn_int_at(&listed, k) < 0)
            return true;
    return false;
}

/* Unlike NumPy, ONNX starts at the first element if a backward slice starts before it. */
static int starts_within(nn_onnx_op *o, int starts, int axes)
{
    if (axes == NN_OMITTED)
        axes = nn_onnx_positions(o, nn_onnx_size_along(o, starts, 0), 0, 1);
    int sizes = nn_onnx_emit(o, &nn_op_gather, &(nn_params){.move.negative_indices = true},
                             NN_IDS(nn_onnx_shape_of(o, nn_onnx_input(o, 0)), axes));
    return NN_ONNX_EMIT(o, maximum, nn_onnx_cast(o, starts, NN_I64), NN_ONNX_EMIT(o, neg, sizes));
}

static nn_status lower_slice(nn_onnx_op *o)
{
    int starts = nn_onnx_attribute_or_input(o, "starts", 1);
    int ends = nn_onnx_attribute_or_input(o, "ends", 2);
    int axes = nn_onnx_follow_layout(o, nn_onnx_attribute_or_input(o, "axes", 3));
    if (may_run_backwards(o, nn_onnx_input(o, 4)))
        starts = starts_within(o, starts, axes);
    nn_onnx_set_inputs(o, NN_IDS(nn_onnx_input(o, 0), starts, ends, nn_onnx_input(o, 4), axes));
    return NN_OK;
}

/* All parts but the last have the size of an even share, rounded up. */
static int uneven_sizes(nn_onnx_op *o, int x, int64_t parts)
{
    int size = nn_onnx_size_along(o, x, o->params.axis), others = NN_ONNX_LIST(o, parts - 1);
    int share = NN_ONNX_EMIT(o, div, NN_ONNX_EMIT(o, add, size, others), NN_ONNX_LIST(o, parts));
    return NN_ONNX_EMIT(o, concatenation, NN_ONNX_EMIT(o, tile, share, others),
                        NN_ONNX_LIST(o, -1));
}

static nn_status lower_split(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), sizes = nn_onnx_attribute_or_input(o, "split", 1);
    int64_t parts = (int64_t)o->out.count;
    NN_ONNX_REQUIRE(o, parts > 0 && o->out.count == o->node->out.count,
                    "its last output has no name");
    o->params.axis = nn_onnx_stored_axis(o, nn_onnx_int(o, "axis", 0));
    if (nn_onnx_has(o, "num_outputs")) {
        NN_ONNX_REQUIRE(o, nn_onnx_int(o, "num_outputs", 0) == parts && sizes == NN_OMITTED,
                        "its num_outputs does not fit its outputs and inputs");
        sizes = uneven_sizes(o, x, parts);
    }
    o->op = sizes == NN_OMITTED ? &nn_op_split : &nn_op_split_v;
    nn_onnx_set_inputs(o, NN_IDS(x, sizes));
    return NN_OK;
}

static nn_status lower_expand(nn_onnx_op *o)
{
    o->params.move.ones_stretch = true;
    return NN_OK;
}

static nn_status lower_constant_of_shape(nn_onnx_op *o)
{
    int value = nn_onnx_has(o, "value") ? nn_onnx_attribute_value(o, "value")
                                        : nn_onnx_scalar(o, NN_F32, 0);
    o->result = nn_onnx_value(o, value).tensor;
    nn_onnx_set_inputs(o, NN_IDS(value, nn_onnx_required(o, 0)));
    return NN_OK;
}

/* From ONNX's list, all the beginnings and then all the ends, to a row for each stored axis. */
static int padding_rows(nn_onnx_op *o, int x, int pads, int axes)
{
    int rows = NN_ONNX_EMIT(o, transpose, NN_ONNX_EMIT(o, reshape, pads, NN_ONNX_LIST(o, 2, -1)));
    if (axes != NN_OMITTED) {
        int shape = NN_ONNX_LIST(o, nn_onnx_known_rank(o, x), 2);
        int none = NN_ONNX_EMIT(o, fill, nn_onnx_number(o, pads, 0), shape);
        axes = NN_ONNX_EMIT(o, reshape, axes, NN_ONNX_LIST(o, -1, 1));
        rows = NN_ONNX_EMIT(o, scatter_nd, none, axes, rows);
    }
    if (!o->channels_last)
        return rows;
    int64_t order[NN_MAX_RANK] = {0};
    int rank = nn_onnx_known_rank(o, x);
    for (int d = 0; d < rank; d++)
        order[nn_onnx_stored_axis(o, d)] = d;
    rows = NN_ONNX_EMIT(o, reshape, rows, NN_ONNX_LIST(o, rank, 2));
    return NN_ONNX_EMIT(o, gather, rows, nn_onnx_list(o, order, (size_t)rank));
}

static nn_status lower_pad(nn_onnx_op *o)
{
    static const nn_border borders[] = {NN_BORDER_REFLECT, NN_BORDER_EDGE, NN_BORDER_WRAP};
    int x = nn_onnx_required(o, 0), value = nn_onnx_input(o, 2);
    int mode = nn_onnx_choice(o, "mode", "constant|reflect|edge|wrap");
    int rows = padding_rows(o, x, nn_onnx_attribute_or_input(o, "pads", 1), nn_onnx_input(o, 3));
    if (nn_onnx_has(o, "value"))
        value = nn_onnx_scalar(o, nn_onnx_type(o, x), nn_onnx_float(o, "value", 0));
    o->params.move.negative_pads = true;
    if (mode > 0) {
        o->op = &nn_op_mirror_pad;
        o->params.move.border = borders[mode - 1];
    }
    nn_onnx_set_inputs(o, mode > 0 ? NN_IDS(x, rows) : NN_IDS(x, rows, value));
    return NN_OK;
}

/* Of an odd difference, the larger part is added or cropped at the end. */
static nn_status lower_center_crop_pad(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), axes = nn_onnx_attribute_value(o, "axes");
    int sizes = nn_onnx_shape_of(o, x);
    if (axes != NN_OMITTED)
        sizes = nn_onnx_emit(o, &nn_op_gather, &(nn_params){.move.negative_indices = true},
                             NN_IDS(sizes, axes));
    int growth = NN_ONNX_EMIT(o, sub, nn_onnx_cast(o, nn_onnx_required(o, 1), NN_I64), sizes);
    int before = NN_ONNX_EMIT(o, div, growth, NN_ONNX_LIST(o, 2));
    int pads = NN_ONNX_EMIT(o, concatenation, before, NN_ONNX_EMIT(o, sub, growth, before));
    o->params.move.negative_pads = true;
    nn_onnx_set_inputs(o, NN_IDS(x, padding_rows(o, x, pads, axes)));
    return NN_OK;
}

static nn_status lower_blocks(nn_onnx_op *o)
{
    o->params.move.block = nn_onnx_int(o, "blocksize", 0);
    o->params.move.channels_outermost = nn_onnx_choice(o, "mode", "DCR|CRD");
    nn_onnx_set_inputs(o, NN_IDS(nn_onnx_channels_last(o, nn_onnx_required(o, 0), 4)));
    o->channels_last = true;
    return NN_OK;
}

static nn_status lower_gather(nn_onnx_op *o)
{
    o->params.axis = nn_onnx_int(o, "axis", 0);
    o->params.move.negative_indices = true;
    return NN_OK;
}

static nn_status lower_gather_nd(nn_onnx_op *o)
{
    o->params.move.batch_dims = nn_onnx_int(o, "batch_dims", 0);
    o->params.move.negative_indices = true;
    return NN_OK;
}

static bool is_known_zero(const nn_onnx_op *o, int id)
{
    nn_tensor t;
    return nn_onnx_known(o, id, &t) && nn_count(&t) == 1 && nn_real_at(&t, 0).value == 0;
}

static nn_status lower_dropout(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), training = nn_onnx_input(o, 2);
    nn_onnx_has(o, "ratio");
    nn_onnx_has(o, "seed");
    if (training != NN_OMITTED && !is_known_zero(o, training) &&
        !is_known_zero(o, nn_onnx_input(o, 1)))
        return nn_onnx_fail(o, NN_UNSUPPORTED, "it may be in training mode, where it is random");
    if (nn_onnx_wants(o, 1)) {
        int kept = nn_onnx_scalar(o, o->opset >= 10 ? NN_BOOL : nn_onnx_type(o, x), 1);
        nn_onnx_return(o, 1, NN_ONNX_EMIT(o, fill, kept, nn_onnx_shape_of(o, x)));
    }
    return nn_onnx_return(o, 0, x);
}

enum { MOVES_IMAGES = NN_ONNX_OWN_LAYOUT | NN_ONNX_IMAGES | NN_ONNX_MOVES };

const nn_onnx_row nn_onnx_move_rows[] = {
    {"CenterCropPad", &nn_op_pad, lower_center_crop_pad},
    {"ConstantOfShape", &nn_op_fill, lower_constant_of_shape},
    {"DepthToSpace", &nn_op_depth_to_space, lower_blocks, MOVES_IMAGES},
    {"Dropout", NULL, lower_dropout, NN_ONNX_MAPS_AXES},
    {"Expand", &nn_op_broadcast_to, lower_expand, NN_ONNX_MOVES},
    {"Flatten", &nn_op_reshape, lower_flatten, NN_ONNX_MOVES},
    {"Gather", &nn_op_gather, lower_gather, NN_ONNX_MOVES},
    {"GatherND", &nn_op_gather_nd, lower_gather_nd, NN_ONNX_MOVES},
    {"Pad", &nn_op_pad, lower_pad, NN_ONNX_MAPS_AXES},
    {"Reshape", &nn_op_reshape, lower_reshape, NN_ONNX_MOVES},
    {"Size", NULL, lower_size, NN_ONNX_OWN_LAYOUT | NN_ONNX_OWN_SCALES},
    {"Slice", &nn_op_strided_slice, lower_slice, NN_ONNX_OWN_LAYOUT | NN_ONNX_MOVES},
    {"SpaceToDepth", &nn_op_space_to_depth, lower_blocks, MOVES_IMAGES},
    {"Split", NULL, lower_split, NN_ONNX_MAPS_AXES | NN_ONNX_MOVES},
    {"Squeeze", &nn_op_squeeze, lower_with_axes, NN_ONNX_MOVES},
    {"Tile", &nn_op_tile, NULL, NN_ONNX_MOVES},
    {"Unsqueeze", &nn_op_expand_dims, lower_with_axes, NN_ONNX_MOVES},
    {0},
};
