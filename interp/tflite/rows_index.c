/* TFLite operators that find places in a tensor, or write to them. */
#include "interp/tflite/rows.h"

/* How long these are follows from the data, whatever the file declares. */
static void free_output_shapes(nn_tflite_op *t)
{
    for (size_t k = 0; k < t->out.count; k++)
        nn_built_value(t->builder, t->out.id[k])->claim = NN_SHAPE_IS_HINT;
}

static nn_status decode_where(nn_tflite_op *t)
{
    NN_TRY(nn_tflite_require_operands(t, 1, 1));
    free_output_shapes(t);
    int columns = nn_tflite_emit(t, nn_tflite_like(t, t->out.id[0]), t->op, NULL, t->in);
    t->op = &nn_op_transpose;
    return nn_tflite_operands(t, &t->in, NN_IDS(columns, NN_TFLITE_LIST(t, 1, 0)));
}

static nn_status decode_unique(nn_tflite_op *t)
{
    enum { INDEX_TYPE };
    NN_TRY(nn_tflite_require_operands(t, 1, 2));
    NN_REQUIRE(t, nn_tflite_input(t, 0)->tensor.shape.rank <= 1, "its input is no vector");
    free_output_shapes(t);
    nn_tflite_index_type(t, INDEX_TYPE, 1);
    return nn_tflite_operands(t, &t->out, NN_IDS(t->out.id[0], NN_OMITTED, t->out.id[1]));
}

static nn_status decode_one_hot(nn_tflite_op *t)
{
    enum { AXIS };
    t->params.axis = nn_fb_i32(t->options, AXIS, 0);
    return NN_OK;
}

/* Updates of one place add up, which for booleans is OR. */
static nn_status decode_scatter_nd(nn_tflite_op *t)
{
    enum { INDICES, UPDATES, SHAPE };
    NN_TRY(nn_tflite_require_operands(t, 3, 1));
    const int *in = t->in.id;
    int zero = nn_tflite_scalar(t, nn_tflite_like(t, t->out.id[0]), 0);
    int zeros = NN_TFLITE_EMIT(t, fill, zero, in[SHAPE]);
    return nn_tflite_operands(t, &t->in, NN_IDS(zeros, in[INDICES], in[UPDATES]));
}

/* Indices of rank 0 or 1 name places in a vector, and one value may serve them all. */
static nn_status decode_sparse_to_dense(nn_tflite_op *t)
{
    enum { INDICES, SHAPE, VALUES, DEFAULT };
    NN_TRY(nn_tflite_require_operands(t, 4, 1));
    const int *in = t->in.id;
    int places = in[INDICES];
    if (nn_tflite_input(t, INDICES)->tensor.shape.rank < 2)
        places = NN_TFLITE_EMIT(t, reshape, places, NN_TFLITE_LIST(t, -1, 1));
    int count = NN_TFLITE_SHAPE(t, places);
    count = NN_TFLITE_EMIT(t, gather, count, NN_TFLITE_LIST(t, 0));
    int values = NN_TFLITE_EMIT(t, broadcast_to, in[VALUES], count);
    int background = NN_TFLITE_EMIT(t, fill, in[DEFAULT], in[SHAPE]);
    return nn_tflite_operands(t, &t->in, NN_IDS(background, places, values));
}

static nn_status decode_segment_sum(nn_tflite_op *t)
{
    NN_TRY(nn_tflite_require_operands(t, 2, 1));
    free_output_shapes(t);
    return NN_OK;
}

#define DECODE_SEGMENTS(name, how)                                                                 \
    static nn_status decode_unsorted_##name(nn_tflite_op *t)                                       \
    {                                                                                              \
        t->params.move.combiner = how;                                                             \
        return nn_tflite_require_operands(t, 3, 1);                                                \
    }

DECODE_SEGMENTS(max, NN_COMBINE_MAX)
DECODE_SEGMENTS(min, NN_COMBINE_MIN)
DECODE_SEGMENTS(prod, NN_COMBINE_MUL)
DECODE_SEGMENTS(sum, NN_COMBINE_ADD)

const nn_tflite_row nn_tflite_index_rows[] = {
    {"DYNAMIC_UPDATE_SLICE", &nn_op_dynamic_update_slice},
    {"MATRIX_DIAG", &nn_op_matrix_diag},
    {"MATRIX_SET_DIAG", &nn_op_matrix_set_diag},
    {"ONE_HOT", &nn_op_one_hot, decode_one_hot},
    {"SCATTER_ND", &nn_op_scatter_nd_reducing, decode_scatter_nd},
    {"SEGMENT_SUM", &nn_op_reduce_segments, decode_segment_sum},
    {"SPARSE_TO_DENSE", &nn_op_scatter_nd, decode_sparse_to_dense},
    {"UNIQUE", &nn_op_unique, decode_unique},
    {"UNSORTED_SEGMENT_MAX", &nn_op_reduce_segments, decode_unsorted_max},
    {"UNSORTED_SEGMENT_MIN", &nn_op_reduce_segments, decode_unsorted_min},
    {"UNSORTED_SEGMENT_PROD", &nn_op_reduce_segments, decode_unsorted_prod},
    {"UNSORTED_SEGMENT_SUM", &nn_op_reduce_segments, decode_unsorted_sum},
    {"WHERE", &nn_op_non_zero, decode_where},
    {0},
};
