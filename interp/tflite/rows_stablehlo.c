/* The StableHLO operators that LiteRT has kernels for, and their two relatives among its own. */
#include "interp/tflite/reader.h"
#include "interp/tflite/rows.h"
#include "interp/tflite/schema.h"

#include <string.h>

/* On booleans, sums and maxima are OR, and the rest AND. */
static nn_status decode_elementwise(nn_tflite_op *t)
{
    if (nn_tflite_like(t, nn_tflite_input_id(t, 0)).type == NN_BOOL)
        t->op =
            t->op == &nn_op_add || t->op == &nn_op_maximum ? &nn_op_logical_or : &nn_op_logical_and;
    return NN_OK;
}

static int pass_longs(nn_tflite_op *t, int slot)
{
    int64_t values[NN_MAX_RANK];
    return nn_tflite_list(t, values, nn_tflite_longs(t, slot, values, NN_MAX_RANK));
}

static nn_status read_axis_set(nn_tflite_op *t, int slot, uint32_t *set)
{
    int64_t axes[NN_MAX_RANK];
    size_t count = nn_tflite_longs(t, slot, axes, NN_MAX_RANK);
    for (size_t k = 0; k < count; k++) {
        NN_REQUIRE(t, axes[k] >= 0 && axes[k] < NN_MAX_RANK && (k == 0 || axes[k] > axes[k - 1]),
                   "a list in its options is not one of rising axes");
        *set |= NN_BIT(axes[k]);
    }
    return NN_OK;
}

/* A gather's and a scatter's options have these four fields in a row. */
static nn_status read_windows(nn_tflite_op *t, int slot, int last_operand)
{
    enum { WINDOW_AXES, FLAT_AXES, MAP, INDEX_AXIS };
    NN_TRY(read_axis_set(t, slot + WINDOW_AXES, &t->params.move.window_axes));
    NN_TRY(read_axis_set(t, slot + FLAT_AXES, &t->params.move.flat_axes));
    t->params.axis = (int)nn_clamp_int(nn_fb_i64(t->options, slot + INDEX_AXIS, 0), -1, INT32_MAX);
    return nn_tflite_operands(
        t, &t->in, NN_IDS(t->in.id[0], t->in.id[1], pass_longs(t, slot + MAP), last_operand));
}

static nn_status decode_gather(nn_tflite_op *t)
{
    enum { OFFSET_DIMS, SLICE_SIZES = 4 };
    NN_TRY(nn_tflite_require_operands(t, 2, 1));
    return read_windows(t, OFFSET_DIMS, pass_longs(t, SLICE_SIZES));
}

static nn_status find_combiner(nn_tflite_op *t, const char *name)
{
    static const struct {
        const char *name;
        nn_combiner combiner;
        bool takes_numbers;
    } known[] = {
        {"STABLEHLO_ADD", NN_COMBINE_ADD, true},     {"STABLEHLO_MULTIPLY", NN_COMBINE_MUL, true},
        {"STABLEHLO_MAXIMUM", NN_COMBINE_MAX, true}, {"STABLEHLO_MINIMUM", NN_COMBINE_MIN, true},
        {"STABLEHLO_AND", NN_COMBINE_MIN},           {"STABLEHLO_OR", NN_COMBINE_MAX}};
    bool has_booleans = nn_tflite_like(t, t->in.id[0]).type == NN_BOOL;
    for (size_t k = 0; k < NN_LENGTH(known); k++)
        if (strcmp(known[k].name, name) == 0 && (known[k].takes_numbers || has_booleans)) {
            t->params.move.combiner = known[k].combiner;
            return NN_OK;
        }
    return nn_fail(t->error, NN_UNSUPPORTED, "nnref does not have it with a body of %.60s", name);
}

static bool same_pair(nn_ids a, nn_ids b)
{
    return a.count == 2 && b.count == 2 && a.id[0] != a.id[1] && nn_ids_have(b, a.id[0]) &&
           nn_ids_have(b, a.id[1]);
}

/* The body is one operator on its two inputs or, if `replaces` is given, may be just the second. */
static nn_status read_body(nn_tflite_op *t, int slot, bool *replaces)
{
    nn_tflite_reader *r = t->reader;
    nn_fb_table body;
    nn_ids inputs, outputs, reads, writes;
    NN_TRY(nn_tflite_subgraph(r, nn_fb_i32(t->options, slot, 0), &body));
    NN_TRY(nn_tflite_ids(r, body, TFL_GRAPH_INPUTS, &inputs));
    NN_TRY(nn_tflite_ids(r, body, TFL_GRAPH_OUTPUTS, &outputs));
    NN_REQUIRE(t, inputs.count == 2 && outputs.count == 1, "its body does not join two values");
    nn_fb_vector operators = nn_fb_list(body, TFL_GRAPH_OPERATORS, 4);
    if (replaces && operators.count == 0 && outputs.id[0] == inputs.id[1]) {
        *replaces = true;
        return NN_OK;
    }
    if (operators.count != 1)
        return nn_fail(t->error, NN_UNSUPPORTED, "its body has %zu operators, and nnref takes one",
                       operators.count);
    nn_fb_table op = nn_fb_table_at(operators, 0);
    nn_layer named;
    bool is_custom;
    NN_TRY(nn_tflite_read_code(r, op, &named, &is_custom));
    NN_TRY(nn_tflite_ids(r, op, TFL_OP_INPUTS, &reads));
    NN_TRY(nn_tflite_ids(r, op, TFL_OP_OUTPUTS, &writes));
    NN_REQUIRE(t, !is_custom && same_pair(inputs, reads) && nn_ids_have(writes, outputs.id[0]),
               "its body does not join two values");
    return find_combiner(t, named.source_op);
}

static nn_status decode_scatter(nn_tflite_op *t)
{
    enum { UPDATE_WINDOW_DIMS = 1, BODY = 6 };
    bool replaces = false;
    NN_TRY(nn_tflite_require_operands(t, 3, 1));
    NN_TRY(read_body(t, BODY, &replaces));
    t->op = replaces ? &nn_op_scatter_windows : t->op;
    return read_windows(t, UPDATE_WINDOW_DIMS, t->in.id[2]);
}

static nn_status decode_pad(nn_tflite_op *t)
{
    enum { LOW, HIGH, INTERIOR };
    int64_t given[INTERIOR + 1][NN_MAX_RANK], pads[2 * NN_MAX_RANK];
    NN_TRY(nn_tflite_require_operands(t, 2, 1));
    size_t rank = nn_tflite_longs(t, LOW, given[LOW], NN_MAX_RANK);
    for (int slot = HIGH; slot <= INTERIOR; slot++)
        NN_REQUIRE(t, nn_tflite_longs(t, slot, given[slot], NN_MAX_RANK) == rank,
                   "its three lists of padding differ in length");
    for (size_t d = 0; d < rank; d++) {
        pads[2 * d] = given[LOW][d];
        pads[2 * d + 1] = given[HIGH][d];
        given[INTERIOR][d] += given[INTERIOR][d] < INT64_MAX;
    }
    int value = t->in.id[1], steps = nn_tflite_list(t, given[INTERIOR], rank);
    int spread = NN_TFLITE_EMIT(t, dilate, t->in.id[0], steps, value);
    t->params.move.negative_pads = true;
    return nn_tflite_operands(t, &t->in, NN_IDS(spread, nn_tflite_list(t, pads, 2 * rank), value));
}

/* A list that is left out has this for each of `count` entries. */
static int longs_or(nn_tflite_op *t, int slot, int64_t otherwise, size_t count)
{
    int64_t values[2 * NN_MAX_RANK];
    size_t given = nn_tflite_longs(t, slot, values, NN_LENGTH(values));
    for (size_t k = 0; given == 0 && k < count; k++)
        values[k] = otherwise;
    return nn_tflite_list(t, values, given > 0 ? given : count);
}

static nn_status decode_padded_window(nn_tflite_op *t)
{
    enum { SIZES, STRIDES, BASE_DILATIONS, WINDOW_DILATIONS, PADDING, BODY };
    NN_TRY(nn_tflite_require_operands(t, 2, 1));
    NN_TRY(read_body(t, BODY, NULL));
    size_t rank = (size_t)nn_tflite_input(t, 0)->tensor.shape.rank;
    int start = t->in.id[1], steps = longs_or(t, BASE_DILATIONS, 1, rank);
    int x = NN_TFLITE_EMIT(t, dilate, t->in.id[0], steps, start);
    int pads = longs_or(t, PADDING, 0, 2 * rank), sizes = pass_longs(t, SIZES);
    x = nn_tflite_emit(t, nn_tflite_like(t, x), &nn_op_pad,
                       &(nn_params){.move.negative_pads = true}, NN_IDS(x, pads, start));
    int strides = longs_or(t, STRIDES, 1, rank), dilations = longs_or(t, WINDOW_DILATIONS, 1, rank);
    return nn_tflite_operands(t, &t->in, NN_IDS(x, start, sizes, strides, dilations));
}

static nn_status decode_reduce_window(nn_tflite_op *t)
{
    enum { REDUCE_FUNCTION };
    static const char *const functions[] = {"STABLEHLO_ADD",     "STABLEHLO_MULTIPLY",
                                            "STABLEHLO_MINIMUM", "STABLEHLO_MAXIMUM",
                                            "STABLEHLO_AND",     "STABLEHLO_OR"};
    uint32_t code = nn_fb_u32(t->options, REDUCE_FUNCTION, 0);
    NN_TRY(nn_tflite_require_operands(t, 5, 1));
    NN_REQUIRE(t, code >= 1 && code <= NN_LENGTH(functions), "there is no reduction of code %lu",
               (unsigned long)code);
    return find_combiner(t, functions[code - 1]);
}

static nn_status decode_case(nn_tflite_op *t)
{
    enum { BRANCHES };
    nn_fb_vector branches = nn_fb_list(t->options, BRANCHES, sizeof(int32_t));
    NN_REQUIRE(t, branches.count > 0, "it has no branch");
    if (branches.count > NN_MAX_BRANCHES)
        return nn_fail(t->error, NN_LIMIT, "its %zu branches are past the limit of %d",
                       branches.count, NN_MAX_BRANCHES);
    t->params.control.branches = branches.count;
    for (size_t k = 0; k < branches.count; k++)
        t->params.control.graphs[k] = (int)nn_fb_int_at(branches, k);
    return NN_OK;
}

const nn_tflite_row nn_tflite_stablehlo_rows[] = {
    {"DILATE", &nn_op_dilate},
    {"REDUCE_WINDOW", &nn_op_reduce_window, decode_reduce_window},
    {"STABLEHLO_ADD", &nn_op_add, decode_elementwise},
    {"STABLEHLO_AND", &nn_op_bitwise_and, decode_elementwise},
    {"STABLEHLO_CASE", &nn_op_if, decode_case},
    {"STABLEHLO_GATHER", &nn_op_gather_windows, decode_gather},
    {"STABLEHLO_MAXIMUM", &nn_op_maximum, decode_elementwise},
    {"STABLEHLO_MINIMUM", &nn_op_minimum, decode_elementwise},
    {"STABLEHLO_MULTIPLY", &nn_op_mul, decode_elementwise},
    {"STABLEHLO_PAD", &nn_op_pad, decode_pad},
    {"STABLEHLO_REDUCE_WINDOW", &nn_op_reduce_window, decode_padded_window},
    {"STABLEHLO_SCATTER", &nn_op_scatter_windows_reducing, decode_scatter},
    {"STABLEHLO_SHIFT_LEFT", &nn_op_left_shift},
    {0},
};
