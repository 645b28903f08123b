/* What the rows use to read an operation's operands and to arrange its node's. */
#include "interp/nnapi/graph.h"
#include "interp/nnapi/rows.h"

#include <string.h>

int nn_nnapi_id(const nn_nnapi_op *t, size_t k)
{
    return k < t->operands.count ? t->operands.id[k] : NN_OMITTED;
}

const nn_value *nn_nnapi_value(const nn_nnapi_op *t, size_t k)
{
    int id = nn_nnapi_id(t, k);
    return id == NN_OMITTED ? NULL : nn_built_value(t->builder, id);
}

/* Later failures follow from the first, which alone is kept. */
#define NOTE_FAILURE(t, ...)                                                                       \
    do {                                                                                           \
        if ((t)->status == NN_OK)                                                                  \
            (t)->status = nn_fail(&(t)->reader_error, __VA_ARGS__);                                \
    } while (0)

static double read_scalar(nn_nnapi_op *t, size_t k, unsigned types)
{
    const nn_value *value = nn_nnapi_value(t, k);
    if (!value || value->tensor.shape.rank != 0 || !nn_type_in(value->tensor.type, types))
        NOTE_FAILURE(t, NN_INVALID, "input %zu is not the scalar that it should be", k);
    else if (!value->tensor.data)
        NOTE_FAILURE(t, NN_UNSUPPORTED, "the scalar input %zu is not known until the model runs",
                     k);
    else
        return nn_real_at(&value->tensor, 0).value;
    return 0;
}

int nn_nnapi_int(nn_nnapi_op *t, size_t k)
{
    return (int)read_scalar(t, k, NN_BIT(NN_I32));
}

int nn_nnapi_int_or(nn_nnapi_op *t, size_t k, int absent)
{
    return k < t->operands.count ? nn_nnapi_int(t, k) : absent;
}

bool nn_nnapi_bool(nn_nnapi_op *t, size_t k)
{
    return k < t->operands.count && read_scalar(t, k, NN_BIT(NN_BOOL)) != 0;
}

float nn_nnapi_float(nn_nnapi_op *t, size_t k)
{
    return (float)read_scalar(t, k, NN_FLOATS);
}

void nn_nnapi_cell_activation(nn_nnapi_op *t, size_t k)
{
    enum { TANH = 4, SIGMOID = 6 };
    int code = nn_nnapi_int(t, k);
    nn_activation *activation = &t->params.activation;
    switch (code) {
    case ANEURALNETWORKS_FUSED_NONE: *activation = NN_ACTIVATION_NONE; break;
    case ANEURALNETWORKS_FUSED_RELU: *activation = NN_ACTIVATION_RELU; break;
    case ANEURALNETWORKS_FUSED_RELU1: *activation = NN_ACTIVATION_RELU1; break;
    case ANEURALNETWORKS_FUSED_RELU6: *activation = NN_ACTIVATION_RELU6; break;
    case TANH: *activation = NN_ACTIVATION_TANH; break;
    case SIGMOID: *activation = NN_ACTIVATION_SIGMOID; break;
    default: NOTE_FAILURE(t, NN_INVALID, "input %zu is %d, which is no activation", k, code);
    }
}

void nn_nnapi_fuse(nn_nnapi_op *t, size_t k)
{
    int code = nn_nnapi_int(t, k);
    if (code > ANEURALNETWORKS_FUSED_RELU6)
        NOTE_FAILURE(t, NN_INVALID, "input %zu is %d, which is no FuseCode", k, code);
    else
        nn_nnapi_cell_activation(t, k);
}

static int read_at_least(nn_nnapi_op *t, size_t k, int least, const char *what)
{
    int value = nn_nnapi_int(t, k);
    if (value >= least)
        return value;
    NOTE_FAILURE(t, NN_INVALID, "the %s in input %zu is %d, below %d", what, k, value, least);
    return least;
}

size_t nn_nnapi_window(nn_nnapi_op *t, size_t k)
{
    nn_window *window = &t->params.window;
    if (t->explicit_padding) {
        window->columns.before = read_at_least(t, k++, 0, "padding");
        window->columns.after = read_at_least(t, k++, 0, "padding");
        window->rows.before = read_at_least(t, k++, 0, "padding");
        window->rows.after = read_at_least(t, k++, 0, "padding");
    } else {
        int scheme = nn_nnapi_int(t, k);
        if (scheme == ANEURALNETWORKS_PADDING_SAME)
            window->padding = NN_PADDING_SAME;
        else if (scheme != ANEURALNETWORKS_PADDING_VALID)
            NOTE_FAILURE(t, NN_INVALID, "input %zu is %d, which is no PaddingCode", k, scheme);
        k++;
    }
    window->columns.stride = read_at_least(t, k, 1, "stride");
    window->rows.stride = read_at_least(t, k + 1, 1, "stride");
    window->columns.dilation = window->rows.dilation = 1;
    return k + 2;
}

void nn_nnapi_dilation(nn_nnapi_op *t, size_t k)
{
    if (k >= t->operands.count)
        return;
    t->params.window.columns.dilation = read_at_least(t, k, 1, "dilation");
    t->params.window.rows.dilation = read_at_least(t, k + 1, 1, "dilation");
}

#undef NOTE_FAILURE

bool nn_nnapi_layout(nn_nnapi_op *t, size_t k)
{
    bool is_nchw = nn_nnapi_bool(t, k);
    t->nchw_in |= is_nchw;
    t->nchw_out |= is_nchw;
    return is_nchw;
}

nn_status nn_nnapi_operands(nn_nnapi_op *t, nn_ids *list, nn_ids ids)
{
    int *copy = nn_arena_copy(t->builder->arena, ids.id, ids.count, sizeof *copy);
    if (!copy)
        return nn_out_of_memory(t->error);
    *list = (nn_ids){ids.count, copy};
    return NN_OK;
}

nn_status nn_nnapi_pick(nn_nnapi_op *t, nn_ids positions)
{
    NN_TRY(nn_nnapi_operands(t, &t->in, positions));
    for (size_t k = 0; k < t->in.count; k++)
        if (t->in.id[k] != NN_OMITTED)
            t->in.id[k] = nn_nnapi_id(t, (size_t)t->in.id[k]);
    return NN_OK;
}

nn_status nn_nnapi_append(nn_nnapi_op *t, int id)
{
    int *longer = NULL;
    NN_NEW(t->builder->arena, t->error, longer, t->in.count + 1);
    if (t->in.count > 0)
        memcpy(longer, t->in.id, t->in.count * sizeof *longer);
    longer[t->in.count] = id;
    t->in = (nn_ids){t->in.count + 1, longer};
    return NN_OK;
}

nn_status nn_nnapi_append_ints(nn_nnapi_op *t, const int32_t *values, size_t count)
{
    int id = NN_OMITTED;
    NN_TRY(nn_build_ints(t->builder, values, count, &id));
    return nn_nnapi_append(t, id);
}
