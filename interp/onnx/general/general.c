#include "interp/onnx/general/general.h"

#include "kernels/access.h"

int nn_onnx_number(nn_onnx_op *o, int like, double value)
{
    return nn_onnx_parameter(o, nn_onnx_scalar(o, nn_onnx_type(o, like), value));
}

int nn_onnx_where(nn_onnx_op *o, int condition, int a, int b)
{
    return nn_onnx_emit_as(o, nn_onnx_type(o, a), &nn_op_select, NULL, NN_IDS(condition, a, b));
}

int nn_onnx_swish(nn_onnx_op *o, int x, float alpha)
{
    int steeper = alpha == 1 ? x : NN_ONNX_EMIT(o, mul, x, nn_onnx_number(o, x, alpha));
    nn_params params = {.elementwise.approximate = true};
    return NN_ONNX_EMIT(o, mul, x, nn_onnx_emit(o, &nn_op_logistic, &params, NN_IDS(steeper)));
}

int nn_onnx_widened(nn_onnx_op *o, int id)
{
    nn_type type = nn_onnx_type(o, id);
    return nn_onnx_cast(o, id, nn_type_in(type, NN_FLOATS) && type != NN_F64 ? NN_F32 : NN_F64);
}

nn_status nn_onnx_return_narrowed(nn_onnx_op *o, int id)
{
    return nn_onnx_return(o, 0, nn_onnx_cast(o, id, nn_onnx_type(o, nn_onnx_required(o, 0))));
}

int nn_onnx_shape_of(nn_onnx_op *o, int id)
{
    return nn_onnx_emit_as(o, NN_I64, &nn_op_shape, NULL, NN_IDS(id));
}

int nn_onnx_size_along(nn_onnx_op *o, int id, int axis)
{
    return nn_onnx_emit(o, &nn_op_gather, &(nn_params){.move.negative_indices = true},
                        NN_IDS(nn_onnx_shape_of(o, id), NN_ONNX_LIST(o, axis)));
}

static int span_between(nn_onnx_op *o, int shape, int64_t first, int64_t end)
{
    int dims = NN_ONNX_EMIT(o, strided_slice, shape, NN_ONNX_LIST(o, first), NN_ONNX_LIST(o, end));
    return nn_onnx_reduce(o, &nn_op_reduce_prod, dims, NN_OMITTED, true);
}

int nn_onnx_matrix_shape(nn_onnx_op *o, int id, int axis)
{
    int shape = nn_onnx_shape_of(o, id), rank = nn_onnx_rank(o, id);
    if (rank >= 0 && axis != rank)
        nn_onnx_axis(o, axis, rank);
    int rows = span_between(o, shape, 0, axis), columns = span_between(o, shape, axis, NN_MAX_RANK);
    return nn_onnx_reshape(o, NN_ONNX_EMIT(o, concatenation, rows, columns), NN_ONNX_LIST(o, 2));
}

int nn_onnx_reshape(nn_onnx_op *o, int id, int shape)
{
    return nn_onnx_emit(o, &nn_op_reshape, &(nn_params){.move.zero_keeps_dim = true},
                        NN_IDS(id, shape));
}

int nn_onnx_reduce(nn_onnx_op *o, const nn_op *op, int id, int axes, bool keep_dims)
{
    return nn_onnx_emit(o, op, &(nn_params){.keep_dims = keep_dims}, NN_IDS(id, axes));
}

int nn_onnx_follow_layout(nn_onnx_op *o, int axes)
{
    int x = nn_onnx_required(o, 0);
    nn_tensor listed;
    if (!nn_onnx_value(o, x).channels_last)
        return axes;
    if (!nn_onnx_known(o, axes, &listed) || nn_count(&listed) > NN_MAX_RANK) {
        o->in.id[0] = nn_onnx_channels_first(o, x);
        return axes;
    }
    int64_t stored[NN_MAX_RANK];
    o->channels_last = true;
    for (size_t k = 0; k < nn_count(&listed); k++)
        stored[k] =
            nn_onnx_stored_axis(o, (int)nn_clamp_int(nn_int_at(&listed, k), INT32_MIN, INT32_MAX));
    return nn_onnx_list(o, stored, nn_count(&listed));
}

static int count_to(nn_onnx_op *o, int size)
{
    return nn_onnx_set_rank(o, NN_ONNX_EMIT(o, range, NN_ONNX_LIST(o, 0), size, NN_ONNX_LIST(o, 1)),
                            1);
}

int nn_onnx_positions(nn_onnx_op *o, int size, int axis, int rank)
{
    int64_t shape[NN_MAX_RANK + 1] = {-1};
    int length = rank - nn_onnx_axis(o, axis, rank);
    for (int d = 1; d < length; d++)
        shape[d] = 1;
    return NN_ONNX_EMIT(o, reshape, count_to(o, size), nn_onnx_list(o, shape, (size_t)length));
}
