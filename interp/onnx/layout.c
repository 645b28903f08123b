/* The layout scheme. Convolutions, pools and resizes write channels-last, operators that do not
 * care keep that, and any other transposes what it reads, inside its own layer. */
#include "interp/onnx/reader.h"

int nn_onnx_derive_constant(nn_onnx_op *o, int from, nn_tensor tensor)
{
    nn_value value = nn_onnx_value(o, from);
    int id = NN_OMITTED;
    value.tensor = tensor;
    value.index = -1;
    value.role = NN_CONSTANT;
    value.channels_last = false;
    if (o->status == NN_OK)
        nn_onnx_note(o, nn_build_value(o->builder, value, &id));
    return id;
}

int nn_onnx_permute(nn_onnx_op *o, int id, const int *order, int rank)
{
    nn_value value = nn_onnx_value(o, id);
    nn_tensor permuted = value.tensor;
    int64_t list[NN_MAX_RANK] = {0};
    bool moves = false;
    for (int d = 0; d < rank; d++) {
        list[d] = order[d];
        moves |= order[d] != d;
        if (value.tensor.quant.channels > 0 && order[d] == value.tensor.quant.axis)
            permuted.quant.axis = d;
    }
    if (nn_onnx_rank(o, id) >= 0 && nn_onnx_rank(o, id) != rank)
        nn_onnx_fail(o, NN_INVALID, "an input has rank %d, not %d", nn_onnx_rank(o, id), rank);
    if (!moves || id == NN_OMITTED || o->status != NN_OK)
        return id;
    if (value.role != NN_CONSTANT)
        return nn_onnx_emit_like(o, permuted, &nn_op_transpose, NULL,
                                 NN_IDS(id, nn_onnx_list(o, list, (size_t)rank)));
    nn_onnx_note(o,
                 nn_tensor_permute(&value.tensor, order, &permuted, o->builder->arena, o->error));
    return nn_onnx_derive_constant(o, id, permuted);
}

int nn_onnx_insert_axes(nn_onnx_op *o, int id, int axis, int count)
{
    nn_value value = nn_onnx_value(o, id);
    nn_tensor raised = value.tensor;
    int64_t axes[NN_MAX_RANK] = {0};
    if (raised.shape.rank + count > NN_MAX_RANK)
        nn_onnx_fail(o, NN_LIMIT, "a rank is past the limit of %d", NN_MAX_RANK);
    if (count <= 0 || o->status != NN_OK)
        return id;
    raised.shape.rank += count;
    raised.quant.axis += raised.quant.channels > 0 && raised.quant.axis >= axis ? count : 0;
    for (int k = 0; k < count; k++)
        axes[k] = axis + k;
    for (int d = axis; d < raised.shape.rank; d++)
        raised.shape.dim[d] = d < axis + count ? 1 : value.tensor.shape.dim[d - count];
    if (value.role == NN_CONSTANT)
        return nn_onnx_derive_constant(o, id, raised);
    return nn_onnx_emit_like(o, raised, &nn_op_expand_dims, NULL,
                             NN_IDS(id, nn_onnx_list(o, axes, (size_t)count)));
}

int nn_onnx_raise_rank(nn_onnx_op *o, int id, int rank)
{
    return nn_onnx_insert_axes(o, id, 0, rank - nn_onnx_known_rank(o, id));
}

int nn_onnx_in_layout_of(nn_onnx_op *o, int id, int other)
{
    if (id != NN_OMITTED)
        nn_built_value(o->builder, id)->channels_last = nn_onnx_value(o, other).channels_last;
    return id;
}

static int channels_last_axis(int axis, int rank)
{
    return axis == 0 ? 0 : axis == 1 ? rank - 1 : axis - 1;
}

int nn_onnx_channels_first(nn_onnx_op *o, int id)
{
    if (!nn_onnx_value(o, id).channels_last)
        return id;
    int rank = nn_onnx_rank(o, id), order[NN_MAX_RANK];
    for (int d = 0; d < rank; d++)
        order[d] = channels_last_axis(d, rank);
    return nn_onnx_permute(o, id, order, rank);
}

int nn_onnx_channels_last(nn_onnx_op *o, int id, int rank)
{
    if (nn_onnx_value(o, id).channels_last && nn_onnx_rank(o, id) == rank)
        return id;
    int order[NN_MAX_RANK];
    for (int d = 0; d < rank; d++)
        order[channels_last_axis(d, rank)] = d;
    return nn_onnx_permute(o, id, order, rank);
}

int nn_onnx_stored_axis(nn_onnx_op *o, int axis)
{
    if (!o->channels_last)
        return axis;
    int rank = nn_onnx_known_rank(o, nn_onnx_input(o, 0));
    return channels_last_axis(nn_onnx_axis(o, axis, rank), rank);
}

/* The rank at which the inputs can all be channels-last, if one of them is so already; or 0. */
static int shared_image_rank(const nn_onnx_op *o)
{
    int highest = 0, image = 0;
    for (size_t k = 0; k < o->in.count; k++) {
        int rank = o->in.id[k] == NN_OMITTED ? 0 : nn_onnx_rank(o, o->in.id[k]);
        if (rank < 0)
            return 0;
        highest = rank > highest ? rank : highest;
        if (nn_onnx_value(o, o->in.id[k]).channels_last && rank > image)
            image = rank;
    }
    return image == highest ? image : 0;
}

/* One element broadcasts in any layout, and a list of sizes or axes has none. */
static bool has_no_layout(const nn_onnx_op *o, int id, unsigned traits)
{
    nn_value value = nn_onnx_value(o, id);
    if (traits & NN_ONNX_MAPS_AXES)
        return value.tensor.shape.rank <= 1;
    return id == NN_OMITTED || (nn_onnx_is_fixed(&value) && nn_count(&value.tensor) == 1);
}

void nn_onnx_arrange_inputs(nn_onnx_op *o, unsigned traits)
{
    if (traits & (NN_ONNX_OWN_LAYOUT | NN_ONNX_IMAGES))
        return;
    int rank = traits & (NN_ONNX_ELEMENTWISE | NN_ONNX_MAPS_AXES) ? shared_image_rank(o) : 0;
    o->channels_last = rank > 0;
    for (size_t k = 0; k < o->in.count; k++) {
        int *id = &o->in.id[k];
        if (rank == 0) {
            *id = nn_onnx_channels_first(o, *id);
        } else if (!has_no_layout(o, *id, traits)) {
            if (nn_onnx_rank(o, *id) < rank && (traits & NN_ONNX_ELEMENTWISE))
                *id = nn_onnx_raise_rank(o, nn_onnx_channels_first(o, *id), rank);
            *id = nn_onnx_channels_last(o, *id, rank);
        }
    }
}
