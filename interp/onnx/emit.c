/* A row's operands, and the values and nodes that it makes. */
#include "interp/onnx/reader.h"

nn_status nn_onnx_note(nn_onnx_op *o, nn_status status)
{
    if (o->status == NN_OK)
        o->status = status;
    return o->status;
}

int nn_onnx_input(const nn_onnx_op *o, size_t k)
{
    return k < o->in.count ? o->in.id[k] : NN_OMITTED;
}

int nn_onnx_required(nn_onnx_op *o, size_t k)
{
    if (nn_onnx_input(o, k) == NN_OMITTED)
        nn_onnx_fail(o, NN_INVALID, "input %zu is missing", k);
    return nn_onnx_input(o, k);
}

void nn_onnx_set_inputs(nn_onnx_op *o, nn_ids ids)
{
    int *copy = nn_arena_copy(o->reader->scratch, ids.id, ids.count, sizeof *copy);
    if (copy)
        o->in = (nn_ids){ids.count, copy};
    else
        nn_onnx_fail(o, NN_NO_MEMORY, "out of memory");
}

bool nn_onnx_wants(const nn_onnx_op *o, size_t k)
{
    return k < o->out.count && o->node->out.at[k];
}

nn_status nn_onnx_return(nn_onnx_op *o, size_t k, int id)
{
    o->op = NULL;
    if (nn_onnx_wants(o, k))
        o->out.id[k] = id;
    return o->status;
}

nn_value nn_onnx_value(const nn_onnx_op *o, int id)
{
    return id == NN_OMITTED ? nn_new_value((nn_tensor){NN_OPAQUE})
                            : *nn_built_value(o->builder, id);
}

nn_type nn_onnx_type(const nn_onnx_op *o, int id)
{
    return nn_onnx_value(o, id).tensor.type;
}

int nn_onnx_rank(const nn_onnx_op *o, int id)
{
    nn_value value = nn_onnx_value(o, id);
    return value.claim == NN_SHAPE_FIXES_DIMS ? value.tensor.shape.rank : -1;
}

int nn_onnx_known_rank(nn_onnx_op *o, int id)
{
    if (nn_onnx_rank(o, id) >= 0)
        return nn_onnx_rank(o, id);
    if (id == NN_OMITTED)
        nn_onnx_fail(o, NN_INVALID, "an input is missing");
    nn_onnx_fail(
        o, NN_INVALID,
        "the rank of its input \"%.100s\" is not known; declare it in the graph's value_info",
        nn_onnx_value(o, id).name);
    return 0;
}

int64_t nn_onnx_dim(const nn_onnx_op *o, int id, int axis)
{
    nn_value value = nn_onnx_value(o, id);
    int rank = nn_onnx_rank(o, id);
    if (rank <= 0 || axis < -rank || axis >= rank)
        return -1;
    axis += axis < 0 ? rank : 0;
    return value.open_dims >> axis & 1 ? -1 : (int64_t)value.tensor.shape.dim[axis];
}

bool nn_onnx_known(const nn_onnx_op *o, int id, nn_tensor *tensor)
{
    *tensor = nn_onnx_value(o, id).tensor;
    return tensor->data != NULL && tensor->type != NN_OPAQUE;
}

int nn_onnx_axis(nn_onnx_op *o, int axis, int rank)
{
    if (axis >= -rank && axis < rank)
        return axis < 0 ? axis + rank : axis;
    nn_onnx_fail(o, NN_INVALID, "there is no axis %d in a tensor of rank %d", axis, rank);
    return 0;
}

int nn_onnx_constant(nn_onnx_op *o, nn_tensor tensor)
{
    int id;
    if (o->status != NN_OK || nn_onnx_note(o, nn_build_constant(o->builder, tensor, &id)) != NN_OK)
        return NN_OMITTED;
    nn_built_value(o->builder, id)->claim = NN_SHAPE_FIXES_DIMS;
    return id;
}

int nn_onnx_scalar(nn_onnx_op *o, nn_type type, double value)
{
    int id = nn_onnx_constant(o, (nn_tensor){type, .data = &(nn_real){0}});
    nn_math math = nn_math_for(&o->reader->profile, NN_FORMAT_UNSET, type, false);
    if (id != NN_OMITTED && nn_type_in(type, NN_ANY_TYPE))
        nn_store_real(&math, &nn_built_value(o->builder, id)->tensor, 0, nn_exact(value));
    return id;
}

int nn_onnx_list(nn_onnx_op *o, const int64_t *values, size_t count)
{
    return nn_onnx_constant(
        o, (nn_tensor){NN_I64, NN_SHAPE(count), .data = count ? (void *)values : &(int64_t){0}});
}

int nn_onnx_parameter(nn_onnx_op *o, int id)
{
    if (id != NN_OMITTED)
        nn_built_value(o->builder, id)->keeps_precision = true;
    return id;
}

int nn_onnx_temporary(nn_onnx_op *o, nn_tensor like)
{
    int id = NN_OMITTED;
    nn_value value = nn_new_value((nn_tensor){like.type, .quant = like.quant});
    if (o->status == NN_OK)
        nn_onnx_note(o, nn_build_value(o->builder, value, &id));
    return id;
}

void nn_onnx_emit_all(nn_onnx_op *o, const nn_op *op, const nn_params *params, nn_ids in,
                      nn_ids out)
{
    if (o->status == NN_OK &&
        nn_onnx_note(o, nn_build_node(o->builder, op, params, in, out)) == NN_OK)
        nn_onnx_note(o, nn_onnx_infer(o));
}

int nn_onnx_emit_like(nn_onnx_op *o, nn_tensor like, const nn_op *op, const nn_params *params,
                      nn_ids in)
{
    int id = nn_onnx_temporary(o, like);
    nn_onnx_emit_all(o, op, params, in, NN_IDS(id));
    return o->status == NN_OK ? id : NN_OMITTED;
}

int nn_onnx_emit_as(nn_onnx_op *o, nn_type type, const nn_op *op, const nn_params *params,
                    nn_ids in)
{
    return nn_onnx_emit_like(o, (nn_tensor){type}, op, params, in);
}

int nn_onnx_emit(nn_onnx_op *o, const nn_op *op, const nn_params *params, nn_ids in)
{
    nn_value first = nn_onnx_value(o, in.count > 0 ? in.id[0] : NN_OMITTED);
    return nn_onnx_emit_like(o, first.tensor, op, params, in);
}

int nn_onnx_set_rank(nn_onnx_op *o, int id, int rank)
{
    nn_value *value = id == NN_OMITTED ? NULL : nn_built_value(o->builder, id);
    if (!value || (nn_onnx_is_fixed(value) && value->tensor.shape.rank > 0) || value->tensor.data)
        return id;
    bool is_known = rank >= 0 && rank <= NN_MAX_RANK;
    value->claim = is_known ? NN_SHAPE_FIXES_DIMS : NN_SHAPE_IS_FREE;
    value->tensor.shape.rank = is_known ? rank : 0;
    value->open_dims = NN_BIT(value->tensor.shape.rank) - 1;
    for (int d = 0; d < value->tensor.shape.rank; d++)
        value->tensor.shape.dim[d] = 1;
    return id;
}

int nn_onnx_cast(nn_onnx_op *o, int id, nn_type type)
{
    if (id == NN_OMITTED || nn_onnx_type(o, id) == type)
        return id;
    return nn_onnx_emit_as(o, type, &nn_op_cast, NULL, NN_IDS(id));
}

int nn_onnx_set_bits(nn_onnx_op *o, int id, int bits)
{
    if (id != NN_OMITTED)
        nn_built_value(o->builder, id)->stored_bits = bits;
    return id;
}

int nn_onnx_cast_to_bits(nn_onnx_op *o, int id, nn_type type, int bits)
{
    if (bits == 0)
        return nn_onnx_emit_as(o, type, &nn_op_cast, NULL, NN_IDS(id));
    int sign = nn_onnx_scalar(o, NN_I32, type == NN_I8 ? NN_BIT(bits - 1) : 0);
    int whole = nn_onnx_cast(o, id, NN_I32);
    int low = NN_ONNX_EMIT(o, bitwise_and, whole, nn_onnx_scalar(o, NN_I32, NN_BIT(bits) - 1));
    int wrapped = NN_ONNX_EMIT(o, sub, NN_ONNX_EMIT(o, bitwise_xor, low, sign), sign);
    /* ONNX does not define a float that is out of range. Its test data has 0. */
    if (nn_type_in(nn_onnx_type(o, id), NN_FLOATS)) {
        int fits = nn_onnx_emit_as(o, NN_BOOL, &nn_op_equal, NULL, NN_IDS(wrapped, whole));
        wrapped = NN_ONNX_EMIT(o, mul, wrapped, nn_onnx_cast(o, fits, NN_I32));
    }
    return nn_onnx_set_bits(o, nn_onnx_cast(o, wrapped, type), bits);
}
