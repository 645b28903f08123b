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
