#include "interp/onnx/general/attention.h"

#include <math.h>
#include <string.h>

enum { BATCH, HEADS, STEPS, SIZE };

static int with_sizes(nn_onnx_op *o, int id, nn_ids sizes)
{
    int shape = nn_onnx_emit(o, &nn_op_concatenation, NULL, sizes);
    return nn_onnx_set_rank(o, NN_ONNX_EMIT(o, reshape, id, shape), (int)sizes.count);
}

int nn_onnx_split_heads(nn_onnx_op *o, int id, int heads)
{
    if (heads <= 0)
        nn_onnx_fail(o, NN_INVALID, "an input of rank 3 cannot have %d heads", heads);
    int count = NN_ONNX_LIST(o, heads);
    int size = NN_ONNX_EMIT(o, div, nn_onnx_size_along(o, id, -1), count);
    id = with_sizes(
        o, id, NN_IDS(nn_onnx_size_along(o, id, 0), nn_onnx_size_along(o, id, 1), count, size));
    return nn_onnx_permute(o, id, (int[]){0, 2, 1, 3}, 4);
}

int nn_onnx_join_heads(nn_onnx_op *o, int id)
{
    int width =
        NN_ONNX_EMIT(o, mul, nn_onnx_size_along(o, id, HEADS), nn_onnx_size_along(o, id, SIZE));
    nn_ids sizes =
        NN_IDS(nn_onnx_size_along(o, id, BATCH), nn_onnx_size_along(o, id, STEPS), width);
    return with_sizes(o, nn_onnx_permute(o, id, (int[]){0, 2, 1, 3}, 4), sizes);
}

int nn_onnx_behind_past(nn_onnx_op *o, int past, int id)
{
    if (past == NN_OMITTED)
        return id;
    return nn_onnx_set_rank(o, NN_ONNX_ALONG(o, concatenation, STEPS, past, id), 4);
}

int nn_onnx_score_scale(nn_onnx_op *o, int queries)
{
    float scale = nn_onnx_float(o, "scale", 0);
    if (scale != 0 || (nn_onnx_has(o, "scale") && strcmp(o->node->domain, "com.microsoft") != 0))
        return nn_onnx_number(o, queries, scale);
    if (nn_onnx_dim(o, queries, SIZE) > 0)
        return nn_onnx_number(o, queries, 1 / sqrt((double)nn_onnx_dim(o, queries, SIZE)));
    int size = nn_onnx_cast(o, nn_onnx_size_along(o, queries, SIZE), NN_F64);
    return nn_onnx_cast(o, NN_ONNX_EMIT(o, rsqrt, size), nn_onnx_type(o, queries));
}

/* The heads of a group become one taller matrix, so the shared operand is not repeated. */
static int grouped_product(nn_onnx_op *o, int rows, int shared, bool transposes)
{
    nn_params params = {.linear.transpose_w = transposes};
    int64_t heads = nn_onnx_dim(o, rows, HEADS);
    if (heads >= 0 && heads == nn_onnx_dim(o, shared, HEADS))
        return nn_onnx_emit(o, &nn_op_batch_matmul, &params, NN_IDS(rows, shared));

    int size[4], groups = nn_onnx_size_along(o, shared, HEADS);
    for (int d = 0; d < 4; d++)
        size[d] = nn_onnx_size_along(o, rows, d);
    int height = NN_ONNX_EMIT(o, mul, NN_ONNX_EMIT(o, div, size[HEADS], groups), size[STEPS]);
    rows = with_sizes(o, rows, NN_IDS(size[BATCH], groups, height, size[SIZE]));
    int y = nn_onnx_emit(o, &nn_op_batch_matmul, &params, NN_IDS(rows, shared));
    size[SIZE] = nn_onnx_size_along(o, y, SIZE);
    return with_sizes(o, y, (nn_ids){4, size});
}

int nn_onnx_scores(nn_onnx_op *o, int queries, int keys)
{
    return grouped_product(o, queries, keys, true);
}

int nn_onnx_weighted_values(nn_onnx_op *o, int weights, int values)
{
    return grouped_product(o, weights, values, false);
}

int nn_onnx_key_positions(nn_onnx_op *o, int scores)
{
    return nn_onnx_positions(o, nn_onnx_size_along(o, scores, -1), -1, 4);
}

int nn_onnx_query_positions(nn_onnx_op *o, int scores, int first)
{
    int positions = nn_onnx_positions(o, nn_onnx_size_along(o, scores, STEPS), STEPS, 4);
    return first == NN_OMITTED ? positions
                               : NN_ONNX_EMIT(o, add, positions, nn_onnx_for_each_item(o, first));
}

int nn_onnx_for_each_item(nn_onnx_op *o, int list)
{
    return NN_ONNX_EMIT(o, reshape, nn_onnx_cast(o, list, NN_I64), NN_ONNX_LIST(o, -1, 1, 1, 1));
}

int nn_onnx_hide_keys(nn_onnx_op *o, int scores, int is_seen)
{
    int hidden = nn_onnx_number(o, scores, -HUGE_VAL);
    return nn_onnx_set_rank(o, nn_onnx_where(o, is_seen, scores, hidden), 4);
}
