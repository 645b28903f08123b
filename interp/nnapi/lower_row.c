/* Runs an operation's row, and puts around its node what NNAPI's layouts and ranks call for. */
#include "interp/nnapi/lowering.h"

#include <string.h>

static nn_status prepare_one_axis(nn_setup *s)
{
    return nn_set_output(s, 0, s->in[0]->shape.rank > 0 ? s->in[0]->shape : NN_SHAPE(1));
}

static nn_status run_one_axis(const nn_call *c, size_t begin, size_t end)
{
    if (begin < end)
        nn_move(c->math, c->out[0], 0, c->in[0], 0, nn_count(c->in[0]));
    return NN_OK;
}

/* NNAPI has no tensor of rank 0. A reshape cannot say this while the rank is unknown. */
static const nn_op keep_one_axis = {
    .name = "KEEP_ONE_AXIS",
    .kind = NN_MOVES,
    .types = NN_ANY_TYPE,
    .prepare = prepare_one_axis,
    .run = run_one_axis,
};

static const nn_nnapi_row *find_nnapi_row(const char *name)
{
    static const nn_nnapi_row *const tables[] = {
        nn_nnapi_linear_rows,    nn_nnapi_spatial_rows,  nn_nnapi_elementwise_rows,
        nn_nnapi_reduce_rows,    nn_nnapi_move_rows,     nn_nnapi_lookup_rows,
        nn_nnapi_recurrent_rows, nn_nnapi_detection_rows};
    for (size_t i = 0; i < NN_LENGTH(tables); i++)
        for (const nn_nnapi_row *row = tables[i]; row->name; row++)
            if (strcmp(row->name, name) == 0)
                return row;
    return NULL;
}

static nn_status pick_tensors(const nn_nnapi_operation *operation, nn_nnapi_op *t)
{
    NN_TRY(nn_nnapi_operands(t, &t->in, t->operands));
    t->in.count = 0;
    for (size_t k = 0; k < t->operands.count; k++) {
        const nn_value *value = nn_nnapi_value(t, k);
        bool is_optional = k < 64 && (operation->optional >> k & 1);
        NN_REQUIRE(t, value || is_optional, "input %zu is omitted, but it is required", k);
        if (!value || value->tensor.shape.rank > 0 || value->claim == NN_SHAPE_IS_FREE)
            t->in.id[t->in.count++] = t->operands.id[k];
    }
    return NN_OK;
}

static nn_status add_permutation(nn_builder *b, const int32_t order[4], int from, int to)
{
    int order_id = NN_OMITTED;
    NN_TRY(nn_build_ints(b, order, 4, &order_id));
    return nn_build_node(b, &nn_op_transpose, NULL, NN_IDS(from, order_id), NN_IDS(to));
}

static bool has_position(unsigned bits, size_t k)
{
    return k < 32 && (bits >> k & 1);
}

static nn_status add_node_in_nhwc(nn_nnapi_op *t)
{
    static const int32_t to_nhwc[] = {0, 2, 3, 1}, to_nchw[] = {0, 3, 1, 2};
    nn_builder *b = t->builder;
    nn_ids in, out;
    NN_TRY(nn_nnapi_operands(t, &in, t->in));
    NN_TRY(nn_nnapi_operands(t, &out, t->out));
    for (size_t k = 0; k < in.count; k++)
        if (has_position(t->nchw_in, k)) {
            NN_TRY(nn_build_like(b, t->in.id[k], &in.id[k]));
            NN_TRY(add_permutation(b, to_nhwc, t->in.id[k], in.id[k]));
        }
    for (size_t k = 0; k < out.count; k++)
        if (has_position(t->nchw_out, k))
            NN_TRY(nn_build_like(b, t->out.id[k], &out.id[k]));
    NN_TRY(nn_build_node(b, t->op, &t->params, in, out));
    for (size_t k = 0; k < out.count; k++)
        if (has_position(t->nchw_out, k))
            NN_TRY(add_permutation(b, to_nchw, out.id[k], t->out.id[k]));
    return NN_OK;
}

static bool may_be_one_element(const nn_value *value)
{
    return value->tensor.shape.rank <= 1 && nn_count(&value->tensor) == 1;
}

nn_status nn_nnapi_lower_row(const nn_nnapi_operation *operation, nn_nnapi_op *t)
{
    const nn_nnapi_row *row = find_nnapi_row(nn_nnapi_operation_name(operation->code));
    if (!row)
        return nn_fail(t->error, NN_UNSUPPORTED, "nnref lacks this operation");
    t->op = row->op;
    NN_TRY(pick_tensors(operation, t));

    int result = t->out.id[0], bare_result = result;
    if (operation->may_lose_all_axes && may_be_one_element(nn_built_value(t->builder, result))) {
        NN_TRY(nn_build_like(t->builder, result, &bare_result));
        NN_TRY(nn_nnapi_operands(t, &t->out, NN_IDS(bare_result)));
    }

    nn_status status = row->decode ? row->decode(t) : NN_OK;
    if (t->status != NN_OK) {
        *t->error = t->reader_error;
        return t->status;
    }
    NN_TRY(status);
    if (t->op)
        NN_TRY(add_node_in_nhwc(t));
    if (bare_result == result)
        return NN_OK;
    return nn_build_node(t->builder, &keep_one_axis, NULL, NN_IDS(bare_result), NN_IDS(result));
}
