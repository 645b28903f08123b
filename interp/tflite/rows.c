/* What rows use to read their operands, and to add the nodes that come before their last. */
#include "interp/tflite/rows.h"

int nn_tflite_input_id(const nn_tflite_op *t, size_t k)
{
    return k < t->in.count ? t->in.id[k] : NN_OMITTED;
}

const nn_value *nn_tflite_input(const nn_tflite_op *t, size_t k)
{
    int id = nn_tflite_input_id(t, k);
    return id == NN_OMITTED ? NULL : nn_built_value(t->builder, id);
}

nn_status nn_tflite_require_operands(nn_tflite_op *t, size_t inputs, size_t outputs)
{
    NN_REQUIRE(t, t->in.count == inputs && t->out.count == outputs,
               "it has %zu inputs and %zu outputs, not %zu and %zu", t->in.count, t->out.count,
               inputs, outputs);
    for (size_t k = 0; k < inputs; k++)
        NN_REQUIRE(t, t->in.id[k] != NN_OMITTED, "input %zu is missing", k);
    return NN_OK;
}

nn_status nn_tflite_operands(nn_tflite_op *t, nn_ids *list, nn_ids ids)
{
    int *copy = nn_arena_copy(t->builder->arena, ids.id, ids.count, sizeof *copy);
    if (!copy)
        return nn_out_of_memory(t->error);
    *list = (nn_ids){ids.count, copy};
    return NN_OK;
}

nn_status nn_tflite_activation(nn_tflite_op *t, int slot)
{
    static const nn_activation by_code[] = {NN_ACTIVATION_NONE, NN_ACTIVATION_RELU,
                                            NN_ACTIVATION_RELU1, NN_ACTIVATION_RELU6,
                                            NN_ACTIVATION_TANH};
    int code = nn_fb_u8(t->options, slot, 0);
    if ((size_t)code >= NN_LENGTH(by_code))
        return nn_fail(t->error, NN_UNSUPPORTED, "its fused activation has the unknown code %d",
                       code);
    t->params.activation = by_code[code];
    return NN_OK;
}

nn_tensor nn_tflite_like(const nn_tflite_op *t, int id)
{
    if (id == NN_OMITTED)
        return (nn_tensor){NN_OPAQUE};
    const nn_tensor *other = &nn_built_value(t->builder, id)->tensor;
    return (nn_tensor){other->type, .quant = other->quant};
}

int nn_tflite_temporary(nn_tflite_op *t, nn_tensor like)
{
    int id = NN_OMITTED;
    if (t->status == NN_OK)
        t->status = nn_build_value(t->builder, nn_new_value(like), &id);
    return id;
}

int nn_tflite_emit(nn_tflite_op *t, nn_tensor like, const nn_op *op, const nn_params *params,
                   nn_ids in)
{
    int id = nn_tflite_temporary(t, like);
    if (t->status == NN_OK)
        t->status = nn_build_node(t->builder, op, params, in, NN_IDS(id));
    return id;
}

int nn_tflite_emit_plain(nn_tflite_op *t, const nn_op *op, nn_ids in)
{
    return nn_tflite_emit(t, nn_tflite_like(t, in.id[0]), op, NULL, in);
}

int nn_tflite_constant(nn_tflite_op *t, nn_tensor tensor)
{
    int id = NN_OMITTED;
    if (t->status == NN_OK)
        t->status = nn_build_constant(t->builder, tensor, &id);
    return id;
}

int nn_tflite_list(nn_tflite_op *t, const int64_t *values, size_t count)
{
    return nn_tflite_constant(t, (nn_tensor){NN_I64, NN_SHAPE(count), .data = (void *)values});
}

int nn_tflite_scalar(nn_tflite_op *t, nn_tensor like, int value)
{
    nn_real room = {0};
    like.data = &room;
    like.quant = (nn_quant){like.quant.scale, like.quant.zero_point};
    if (nn_type_in(like.type, NN_ANY_TYPE))
        nn_store_real(&(nn_math){.rules.precision = NN_FORMAT_F32}, &like, 0, nn_exact(value));
    return nn_tflite_constant(t, like);
}

size_t nn_tflite_longs(nn_tflite_op *t, int slot, int64_t *values, size_t capacity)
{
    nn_fb_vector list = nn_fb_list(t->options, slot, sizeof *values);
    if (list.count > capacity && t->status == NN_OK)
        t->status =
            nn_fail(t->error, NN_LIMIT, "an option lists %zu numbers, past the limit of %zu",
                    list.count, capacity);
    size_t count = list.count > capacity ? 0 : list.count;
    for (size_t k = 0; k < count; k++)
        values[k] = nn_fb_int_at(list, k);
    return count;
}

void nn_tflite_index_type(nn_tflite_op *t, int slot, size_t output)
{
    enum { INT32 = 2, INT64 = 4 };
    int code = nn_fb_i8(t->options, slot, 0);
    nn_value *y = output < t->out.count ? nn_built_value(t->builder, t->out.id[output]) : NULL;
    if (y && y->role == NN_ACTIVATION && (code == INT32 || code == INT64))
        y->tensor.type = code == INT32 ? NN_I32 : NN_I64;
}

nn_status nn_tflite_apply_row(nn_tflite_op *t, const nn_tflite_row *row)
{
    t->op = row->op;
    nn_status status = row->decode ? row->decode(t) : NN_OK;
    NN_TRY(t->status);
    NN_TRY(status);
    return t->op ? nn_build_node(t->builder, t->op, &t->params, t->in, t->out) : NN_OK;
}
