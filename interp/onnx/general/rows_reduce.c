/* Reductions, rankings and softmax. */
#include "interp/onnx/general/general.h"

#include "kernels/access.h"

#include <math.h>

/* Whether reducing a channels-last input sums in the file's order, and gives a result that is
 * channels-last too, or without kept axes in the file's layout. */
static bool reduces_as_stored(const nn_onnx_op *o, int axes)
{
    int rank = nn_onnx_rank(o, nn_onnx_input(o, 0));
    nn_tensor listed;
    uint32_t reduced = 0;
    if (rank < 3 || !nn_onnx_known(o, axes, &listed))
        return false;
    for (size_t k = 0; k < nn_count(&listed); k++)
        reduced |= NN_BIT((nn_int_at(&listed, k) % rank + rank) % rank);
    uint32_t spatial = NN_BIT(rank) - NN_BIT(2);
    if (reduced & NN_BIT(1))
        return !(reduced & spatial);
    return o->params.keep_dims || (reduced & spatial) == spatial;
}

/* Leaves the inputs as a reduction kernel takes them: x, and the axes unless it is all of them. */
static nn_status lower_reduction(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), axes = nn_onnx_attribute_or_input(o, "axes", 1);
    int64_t listed = axes == NN_OMITTED ? 0 : nn_onnx_rank(o, axes) ? nn_onnx_dim(o, axes, 0) : 1;
    bool none_is_all = !nn_onnx_flag(o, "noop_with_empty_axes", false);
    o->params.keep_dims = nn_onnx_flag(o, "keepdims", true);
    if (listed < 0 && none_is_all)
        return nn_onnx_fail(o, NN_UNSUPPORTED, "the number of its axes is not known before a run");
    if (listed == 0)
        axes = none_is_all ? NN_OMITTED : nn_onnx_list(o, NULL, 0);
    if (reduces_as_stored(o, axes))
        axes = nn_onnx_follow_layout(o, axes);
    else
        x = nn_onnx_channels_first(o, x);
    o->channels_last &= o->params.keep_dims;
    nn_onnx_set_inputs(o, NN_IDS(x, axes));
    return o->status;
}

static nn_status lower_extremum(nn_onnx_op *o)
{
    if (nn_onnx_type(o, nn_onnx_input(o, 0)) == NN_BOOL)
        o->op = o->op == &nn_op_reduce_max ? &nn_op_reduce_any : &nn_op_reduce_all;
    return lower_reduction(o);
}

static int reduced_by(nn_onnx_op *o, const nn_op *op, int x)
{
    return nn_onnx_reduce(o, op, x, nn_onnx_input(o, 1), o->params.keep_dims);
}

/* after(sum of before(x)), where either may be NULL. */
static nn_status lower_sum_between(nn_onnx_op *o, const nn_op *before, const nn_op *after)
{
    NN_TRY(lower_reduction(o));
    int x = nn_onnx_input(o, 0);
    if (after || nn_type_in(nn_onnx_type(o, x), NN_FLOATS))
        x = nn_onnx_widened(o, x);
    x = reduced_by(o, &nn_op_reduce_sum, before ? nn_onnx_emit(o, before, NULL, NN_IDS(x)) : x);
    return nn_onnx_return_narrowed(o, after ? nn_onnx_emit(o, after, NULL, NN_IDS(x)) : x);
}

static nn_status lower_l1(nn_onnx_op *o)
{
    return lower_sum_between(o, &nn_op_abs, NULL);
}

static nn_status lower_l2(nn_onnx_op *o)
{
    return lower_sum_between(o, &nn_op_square, &nn_op_sqrt);
}

static nn_status lower_sum_square(nn_onnx_op *o)
{
    return lower_sum_between(o, &nn_op_square, NULL);
}

static nn_status lower_log_sum(nn_onnx_op *o)
{
    return lower_sum_between(o, NULL, &nn_op_log);
}

/* The largest value is taken out first, unless it is infinite. */
static nn_status lower_log_sum_exp(nn_onnx_op *o)
{
    NN_TRY(lower_reduction(o));
    int x = nn_onnx_widened(o, nn_onnx_input(o, 0));
    int peak = nn_onnx_reduce(o, &nn_op_reduce_max, x, nn_onnx_input(o, 1), true);
    int size = NN_ONNX_EMIT(o, abs, peak);
    int is_finite = NN_ONNX_TEST(o, less, size, nn_onnx_number(o, x, HUGE_VAL));
    peak = nn_onnx_where(o, is_finite, peak, nn_onnx_number(o, x, 0));
    int sum = reduced_by(o, &nn_op_reduce_sum, NN_ONNX_EMIT(o, exp, NN_ONNX_EMIT(o, sub, x, peak)));
    int rest = NN_ONNX_EMIT(o, log, sum);
    return nn_onnx_return_narrowed(
        o, NN_ONNX_EMIT(o, add, rest, reduced_by(o, &nn_op_reduce_max, peak)));
}

static nn_status lower_arg_extremum(nn_onnx_op *o)
{
    o->params.axis = nn_onnx_int(o, "axis", 0);
    o->params.keep_dims = nn_onnx_flag(o, "keepdims", true);
    o->params.reduce.ties_last = nn_onnx_flag(o, "select_last_index", false);
    o->result = (nn_tensor){NN_I64};
    NN_ONNX_REQUIRE(o, o->in.count == 1, "it has %zu inputs, not 1", o->in.count);
    return NN_OK;
}

static nn_status lower_top_k(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), k = nn_onnx_attribute_or_input(o, "k", 1);
    int values = nn_onnx_temporary(o, o->result);
    int indices = nn_onnx_temporary(o, (nn_tensor){NN_I64});
    o->params.axis = nn_onnx_int(o, "axis", -1);
    o->params.reduce.smallest = !nn_onnx_flag(o, "largest", true);
    nn_onnx_flag(o, "sorted", true); /* a sorted result always serves */
    nn_onnx_emit_all(o, o->op, &o->params, NN_IDS(x, k), NN_IDS(values, indices));
    nn_onnx_return(o, 1, indices);
    return nn_onnx_return(o, 0, values);
}

/* Before opset 13, a row runs from the axis to the end of the shape. */
static nn_status lower_rowwise(nn_onnx_op *o, int (*emit)(nn_onnx_op *, int x, int axis))
{
    int x = nn_onnx_required(o, 0), axis = nn_onnx_int(o, "axis", o->opset >= 13 ? -1 : 1);
    if (o->opset >= 13 || axis == -1 || (axis >= 0 && axis == nn_onnx_rank(o, x) - 1)) {
        o->channels_last = nn_onnx_value(o, x).channels_last;
        return nn_onnx_return(o, 0, emit(o, x, nn_onnx_stored_axis(o, axis)));
    }
    x = nn_onnx_channels_first(o, x);
    int rows = emit(o, NN_ONNX_EMIT(o, reshape, x, nn_onnx_matrix_shape(o, x, axis)), -1);
    return nn_onnx_return(o, 0, NN_ONNX_EMIT(o, reshape, rows, nn_onnx_shape_of(o, x)));
}

static int emit_softmax(nn_onnx_op *o, int x, int axis)
{
    nn_params params = {.axis = axis, .beta = 1, .reduce.keeps_small_logs = true};
    return nn_onnx_emit(o, o->op, &params, NN_IDS(x));
}

static nn_status lower_softmax(nn_onnx_op *o)
{
    return lower_rowwise(o, emit_softmax);
}

static int emit_hardmax(nn_onnx_op *o, int x, int axis)
{
    nn_params params = {.axis = axis, .keep_dims = true};
    int best = nn_onnx_emit_as(o, NN_I64, &nn_op_argmax, &params, NN_IDS(x));
    int all = nn_onnx_positions(o, nn_onnx_size_along(o, x, axis), axis, nn_onnx_known_rank(o, x));
    return nn_onnx_cast(o, NN_ONNX_TEST(o, equal, best, all), nn_onnx_type(o, x));
}

static nn_status lower_hardmax(nn_onnx_op *o)
{
    return lower_rowwise(o, emit_hardmax);
}

const nn_onnx_row nn_onnx_reduce_rows[] = {
    {"ArgMax", &nn_op_argmax, lower_arg_extremum},
    {"ArgMin", &nn_op_argmin, lower_arg_extremum},
    {"Hardmax", NULL, lower_hardmax, NN_ONNX_OWN_LAYOUT},
    {"LogSoftmax", &nn_op_log_softmax, lower_softmax, NN_ONNX_OWN_LAYOUT},
    {"ReduceL1", NULL, lower_l1, NN_ONNX_OWN_LAYOUT},
    {"ReduceL2", NULL, lower_l2, NN_ONNX_OWN_LAYOUT},
    {"ReduceLogSum", NULL, lower_log_sum, NN_ONNX_OWN_LAYOUT},
    {"ReduceLogSumExp", NULL, lower_log_sum_exp, NN_ONNX_OWN_LAYOUT},
    {"ReduceMax", &nn_op_reduce_max, lower_extremum, NN_ONNX_OWN_LAYOUT},
    {"ReduceMean", &nn_op_mean, lower_reduction, NN_ONNX_OWN_LAYOUT | NN_ONNX_QUANTIZED},
    {"ReduceMin", &nn_op_reduce_min, lower_extremum, NN_ONNX_OWN_LAYOUT},
    {"ReduceProd", &nn_op_reduce_prod, lower_reduction, NN_ONNX_OWN_LAYOUT},
    {"ReduceSum", &nn_op_reduce_sum, lower_reduction, NN_ONNX_OWN_LAYOUT},
    {"ReduceSumSquare", NULL, lower_sum_square, NN_ONNX_OWN_LAYOUT},
    {"Softmax", &nn_op_softmax, lower_softmax, NN_ONNX_OWN_LAYOUT},
    {"TopK", &nn_op_topk_v2, lower_top_k},
    {0},
};
