/* Operators that work by positions. */
#include "interp/onnx/general/general.h"

static nn_status lower_along_axis(nn_onnx_op *o)
{
    o->params.axis = nn_onnx_int(o, "axis", 0);
    return NN_OK;
}

/* For rows whose result has the rank of input 0, whatever those of the other inputs. */
static nn_status keep_rank(nn_onnx_op *o)
{
    int y = nn_onnx_emit(o, o->op, &o->params, o->in);
    return nn_onnx_return(o, 0, nn_onnx_set_rank(o, y, nn_onnx_rank(o, nn_onnx_input(o, 0))));
}

static int ones_like(nn_onnx_op *o, int id, int one)
{
    return NN_ONNX_EMIT(o, fill, one, nn_onnx_shape_of(o, id));
}

/* The value that is there counts as one of the terms. Integers round down. */
static nn_status lower_mean_scatter(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), indices = nn_onnx_required(o, 1);
    bool is_float = nn_type_in(nn_onnx_type(o, x), NN_FLOATS);
    nn_type type = is_float ? NN_F64 : NN_I64;
    int updates = nn_onnx_cast(o, nn_onnx_required(o, 2), type), one = nn_onnx_scalar(o, type, 1);
    int sums =
        nn_onnx_emit(o, o->op, &o->params, NN_IDS(nn_onnx_cast(o, x, type), indices, updates));
    int counts = nn_onnx_emit(o, o->op, &o->params,
                              NN_IDS(ones_like(o, x, one), indices, ones_like(o, updates, one)));
    int y = nn_onnx_emit(o, is_float ? &nn_op_div : &nn_op_floor_div, NULL, NN_IDS(sums, counts));
    return nn_onnx_return_narrowed(o, nn_onnx_set_rank(o, y, nn_onnx_rank(o, x)));
}

static nn_status lower_scatter(nn_onnx_op *o, const nn_op *reducing)
{
    enum { MEAN = 5 };
    static const nn_combiner combiners[] = {NN_COMBINE_ADD, NN_COMBINE_MUL, NN_COMBINE_MAX,
                                            NN_COMBINE_MIN, NN_COMBINE_ADD};
    int reduction = nn_onnx_choice(o, "reduction", "none|add|mul|max|min|mean");
    if (reduction > 0) {
        o->op = reducing;
        o->params.move.combiner = combiners[reduction - 1];
    }
    return reduction == MEAN ? lower_mean_scatter(o) : keep_rank(o);
}

/* Writes each item's new steps into its cache, from its own position on. */
static nn_status lower_tensor_scatter(nn_onnx_op *o)
{
    int cache = nn_onnx_required(o, 0), update = nn_onnx_required(o, 1),
        first = nn_onnx_input(o, 2);
    int rank = nn_onnx_known_rank(o, cache),
        axis = nn_onnx_axis(o, nn_onnx_int(o, "axis", -2), rank);
    NN_ONNX_REQUIRE(o, axis > 0, "its axis is the batch's");
    int places = nn_onnx_positions(o, nn_onnx_size_along(o, update, axis), axis, rank);
    if (first != NN_OMITTED)
        places = NN_ONNX_EMIT(o, add, places, nn_onnx_insert_axes(o, first, 1, rank - 1));
    if (nn_onnx_choice(o, "mode", "linear|circular"))
        places = NN_ONNX_EMIT(o, floor_mod, places, nn_onnx_size_along(o, cache, axis));
    places = NN_ONNX_EMIT(o, broadcast_to, places, nn_onnx_shape_of(o, update));
    o->params.axis = axis;
    nn_onnx_set_inputs(o, NN_IDS(cache, places, update));
    return NN_OK;
}

static nn_status lower_scatter_elements(nn_onnx_op *o)
{
    o->params.axis = nn_onnx_int(o, "axis", 0);
    return lower_scatter(o, &nn_op_scatter_elements_reducing);
}

static nn_status lower_scatter_nd(nn_onnx_op *o)
{
    return lower_scatter(o, &nn_op_scatter_nd_reducing);
}

static nn_status lower_trilu(nn_onnx_op *o)
{
    o->params.move.upper = nn_onnx_flag(o, "upper", true);
    return keep_rank(o);
}

static nn_status lower_cumsum(nn_onnx_op *o)
{
    nn_onnx_required(o, 1);
    o->params.reduce.exclusive = nn_onnx_flag(o, "exclusive", false);
    o->params.reduce.reverse = nn_onnx_flag(o, "reverse", false);
    return keep_rank(o);
}

static nn_status lower_reverse_sequence(nn_onnx_op *o)
{
    o->params.axis = nn_onnx_int(o, "time_axis", 0);
    NN_ONNX_REQUIRE(o, nn_onnx_int(o, "batch_axis", 1) == !o->params.axis,
                    "its axes of time and batch are not 0 and 1");
    return NN_OK;
}

static nn_status lower_eye_like(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), k = NN_ONNX_LIST(o, nn_onnx_int(o, "k", 0));
    int one = nn_onnx_scalar(o, nn_onnx_type_attribute(o, "dtype", nn_onnx_type(o, x)), 1);
    int lower = NN_ONNX_EMIT(o, trilu, NN_ONNX_EMIT(o, fill, one, nn_onnx_shape_of(o, x)), k);
    return nn_onnx_return(
        o, 0, nn_onnx_emit(o, &nn_op_trilu, &(nn_params){.move.upper = true}, NN_IDS(lower, k)));
}

/* The inputs decide the output's length, so no precision may narrow them. */
static nn_status lower_range(nn_onnx_op *o)
{
    for (size_t k = 0; k < o->in.count; k++)
        nn_onnx_parameter(o, o->in.id[k]);
    nn_onnx_has(o, "stash_type"); /* each element is worked out afresh, and rounded once */
    return nn_onnx_return(o, 0, nn_onnx_set_rank(o, nn_onnx_emit(o, o->op, NULL, o->in), 1));
}

static int emit_non_zero(nn_onnx_op *o, int x)
{
    return nn_onnx_set_rank(o, nn_onnx_emit_as(o, NN_I64, &nn_op_non_zero, NULL, NN_IDS(x)), 2);
}

static nn_status lower_non_zero(nn_onnx_op *o)
{
    return nn_onnx_return(o, 0, emit_non_zero(o, nn_onnx_required(o, 0)));
}

static nn_status lower_compress(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), found = emit_non_zero(o, nn_onnx_required(o, 1));
    int picks = NN_ONNX_EMIT(o, gather, found, nn_onnx_scalar(o, NN_I64, 0));
    if (!nn_onnx_has(o, "axis"))
        x = NN_ONNX_EMIT(o, reshape, x, NN_ONNX_LIST(o, -1));
    return nn_onnx_return(o, 0, NN_ONNX_ALONG(o, gather, nn_onnx_int(o, "axis", 0), x, picks));
}

static nn_status lower_one_hot(nn_onnx_op *o)
{
    int axis = nn_onnx_int(o, "axis", -1), given = nn_onnx_cast(o, nn_onnx_required(o, 0), NN_I64);
    int depth = nn_onnx_cast(o, nn_onnx_parameter(o, nn_onnx_required(o, 1)), NN_I64);
    int indices = NN_ONNX_EMIT(o, expand_dims, given, NN_ONNX_LIST(o, axis));
    int forwards = nn_onnx_positions(o, depth, axis, nn_onnx_known_rank(o, indices));
    int backwards = NN_ONNX_EMIT(o, sub, forwards, depth);
    int is_hot = NN_ONNX_EMIT(o, logical_or, NN_ONNX_TEST(o, equal, indices, forwards),
                              NN_ONNX_TEST(o, equal, indices, backwards));
    return nn_onnx_return(
        o, 0, NN_ONNX_EMIT(o, gather, nn_onnx_required(o, 2), nn_onnx_cast(o, is_hot, NN_I32)));
}

const nn_onnx_row nn_onnx_index_rows[] = {
    {"Compress", NULL, lower_compress},
    {"CumSum", &nn_op_cumsum, lower_cumsum},
    {"EyeLike", NULL, lower_eye_like},
    {"GatherElements", &nn_op_gather_elements, lower_along_axis, NN_ONNX_MOVES},
    {"NonZero", NULL, lower_non_zero},
    {"OneHot", NULL, lower_one_hot},
    {"Range", &nn_op_range, lower_range},
    {"ReverseSequence", &nn_op_reverse_sequence, lower_reverse_sequence, NN_ONNX_MOVES},
    {"Scatter", &nn_op_scatter_elements, lower_scatter_elements},
    {"ScatterElements", &nn_op_scatter_elements, lower_scatter_elements},
    {"ScatterND", &nn_op_scatter_nd, lower_scatter_nd},
    {"TensorScatter", &nn_op_scatter_elements, lower_tensor_scatter},
    {"Trilu", &nn_op_trilu, lower_trilu},
    {"com.microsoft:Trilu", &nn_op_trilu, lower_trilu},
    {0},
};
