/* ONNX's own attention, and the recurrent layers that take its place in some decoders. */
#include "interp/onnx/general/attention.h"

#include <math.h>

enum { QUERY, KEY, VALUE, MASK, PAST_KEY, PAST_VALUE, LENGTHS };

/* Keys past the end of a short mask are hidden. */
static int apply_mask(nn_onnx_op *o, int scores, int mask)
{
    bool is_bool = nn_onnx_type(o, mask) == NN_BOOL;
    int64_t keys = nn_onnx_dim(o, scores, -1);
    mask = is_bool ? mask : nn_onnx_cast(o, mask, nn_onnx_type(o, scores));
    if (nn_onnx_known_rank(o, mask) > 0 && (keys < 0 || keys != nn_onnx_dim(o, mask, -1))) {
        int lacking = NN_ONNX_EMIT(o, sub, nn_onnx_size_along(o, scores, -1),
                                   nn_onnx_size_along(o, mask, -1));
        int pads = NN_ONNX_EMIT(o, concatenation, NN_ONNX_LIST(o, 0, 0, 0, 0, 0, 0, 0), lacking);
        mask = NN_ONNX_EMIT(o, pad, nn_onnx_raise_rank(o, mask, 4), pads,
                            nn_onnx_number(o, mask, is_bool ? 0 : -HUGE_VAL));
    }
    return is_bool ? nn_onnx_hide_keys(o, scores, mask) : NN_ONNX_EMIT(o, add, scores, mask);
}

/* The new queries are the last of their sequence, where a past or the lengths tell its size. */
static int apply_windows(nn_onnx_op *o, int scores)
{
    int lengths = nn_onnx_input(o, LENGTHS), past = nn_onnx_input(o, PAST_KEY), first = NN_OMITTED;
    int left = nn_onnx_int(o, "left_window_size", -1);
    int right = nn_onnx_int(o, "right_window_size", -1);
    if (left < -1 || right < -1)
        nn_onnx_fail(o, NN_INVALID, "its window sizes are %d and %d", left, right);
    right = nn_onnx_flag(o, "is_causal", false) ? 0 : right;
    if (left < 0 && right < 0 && lengths == NN_OMITTED)
        return scores;

    int keys = nn_onnx_key_positions(o, scores);
    if (past != NN_OMITTED)
        first = nn_onnx_size_along(o, past, 2);
    if (lengths != NN_OMITTED) {
        first = NN_ONNX_EMIT(o, sub, lengths, nn_onnx_size_along(o, scores, 2));
        scores = nn_onnx_hide_keys(o, scores,
                                   NN_ONNX_TEST(o, less, keys, nn_onnx_for_each_item(o, lengths)));
    }
    int own = nn_onnx_query_positions(o, scores, first);
    if (left >= 0) {
        int earliest = NN_ONNX_EMIT(o, sub, own, NN_ONNX_LIST(o, left));
        scores = nn_onnx_hide_keys(o, scores, NN_ONNX_TEST(o, greater_equal, keys, earliest));
    }
    if (right >= 0) {
        int latest = NN_ONNX_EMIT(o, add, own, NN_ONNX_LIST(o, right));
        scores = nn_onnx_hide_keys(o, scores, NN_ONNX_TEST(o, less_equal, keys, latest));
    }
    return scores;
}

static int capped(nn_onnx_op *o, int scores, float cap)
{
    if (!(cap > 0))
        return scores;
    int limit = nn_onnx_number(o, scores, cap);
    return NN_ONNX_EMIT(o, mul, NN_ONNX_EMIT(o, tanh, NN_ONNX_EMIT(o, div, scores, limit)), limit);
}

static int with_heads(nn_onnx_op *o, size_t k, const char *attribute)
{
    int id = nn_onnx_required(o, k), rank = nn_onnx_known_rank(o, id);
    int heads = nn_onnx_int(o, attribute, 0);
    if (rank == 3)
        return nn_onnx_split_heads(o, id, heads);
    if (rank != 4)
        nn_onnx_fail(o, NN_INVALID, "input %zu has rank %d, not 3 or 4", k, rank);
    if (heads != 0 && nn_onnx_dim(o, id, 1) >= 0 && nn_onnx_dim(o, id, 1) != heads)
        nn_onnx_fail(o, NN_INVALID, "its %s is not the number of heads of input %zu", attribute, k);
    return id;
}

/* ONNX holds each step in the operands' type. Where that has 16 bits, the bounds allow for it. */
static int rounded(nn_onnx_op *o, int id, int times)
{
    nn_type type = nn_onnx_type(o, id);
    if (type != NN_F16 && type != NN_BF16)
        return id;
    nn_params params = {.beta = (float)times * (type == NN_F16 ? 0x1p-11F : 0x1p-8F),
                        .linear.block = 1};
    return nn_onnx_emit(o, &nn_op_allow_rounding, &params, NN_IDS(id));
}

/* As ONNX defines it, each operand is scaled by the root, so that 16-bit scores do not overflow. */
static int scaled_scores(nn_onnx_op *o, int queries, int keys)
{
    int scale = nn_onnx_score_scale(o, nn_onnx_widened(o, queries));
    int root = NN_ONNX_EMIT(o, sqrt, NN_ONNX_EMIT(o, abs, scale));
    root = nn_onnx_cast(o, root, nn_onnx_type(o, queries));
    int signed_root = nn_onnx_float(o, "scale", 0) < 0 ? NN_ONNX_EMIT(o, neg, root) : root;
    /* The roundings are the root's and the product's; and the sum's, the mask's and the peak's. */
    queries = rounded(o, NN_ONNX_EMIT(o, mul, queries, signed_root), 2);
    keys = rounded(o, NN_ONNX_EMIT(o, mul, keys, root), 2);
    return rounded(o, nn_onnx_scores(o, queries, keys), 3);
}

static nn_status lower_attention(nn_onnx_op *o)
{
    enum { PRODUCT, CAPPED, MASKED, WEIGHTS, STAGES };
    int stage[STAGES], shown = nn_onnx_int(o, "qk_matmul_output_mode", PRODUCT);
    int past_key = nn_onnx_input(o, PAST_KEY), past_value = nn_onnx_input(o, PAST_VALUE);
    NN_ONNX_REQUIRE(o, shown >= 0 && shown < STAGES, "its qk_matmul_output_mode is %d", shown);
    NN_ONNX_REQUIRE(o, (past_key == NN_OMITTED) == (past_value == NN_OMITTED),
                    "it has only one of past_key and past_value");
    NN_ONNX_REQUIRE(o, past_key == NN_OMITTED || nn_onnx_input(o, LENGTHS) == NN_OMITTED,
                    "it has both a past and nonpad_kv_seqlen");
    int queries = with_heads(o, QUERY, "q_num_heads");
    int keys = nn_onnx_behind_past(o, past_key, with_heads(o, KEY, "kv_num_heads"));
    int values = nn_onnx_behind_past(o, past_value, with_heads(o, VALUE, "kv_num_heads"));
    nn_type type = nn_onnx_type(o, queries);

    stage[PRODUCT] = scaled_scores(o, queries, keys);
    stage[CAPPED] = stage[MASKED] = capped(o, stage[PRODUCT], nn_onnx_float(o, "softcap", 0));
    if (nn_onnx_input(o, MASK) != NN_OMITTED)
        stage[MASKED] = apply_mask(o, stage[MASKED], nn_onnx_input(o, MASK));
    stage[MASKED] = apply_windows(o, stage[MASKED]);
    int scores =
        nn_onnx_cast(o, stage[MASKED], nn_onnx_type_attribute(o, "softmax_precision", type));
    int weights = nn_onnx_cast(o, NN_ONNX_EMIT(o, attention_weights, scores), type);
    stage[WEIGHTS] = rounded(o, weights, 3); /* the exponential, the total and the quotient */

    int y = nn_onnx_weighted_values(o, stage[WEIGHTS], nn_onnx_cast(o, values, type));
    nn_onnx_return(o, KEY, keys);
    nn_onnx_return(o, VALUE, values);
    nn_onnx_return(o, 3, stage[shown]);
    bool is_joined = nn_onnx_rank(o, nn_onnx_input(o, QUERY)) == 3;
    return nn_onnx_return(o, 0, is_joined ? nn_onnx_join_heads(o, y) : y);
}

static nn_status lower_linear_attention(nn_onnx_op *o)
{
    enum { STATE = 3, DECAY, RATE };
    enum { GATED_DELTA, GATED, DELTA, LINEAR };
    int rule = nn_onnx_choice(o, "update_rule", "gated_delta|gated|delta|linear");
    int key_heads = nn_onnx_int(o, "kv_num_heads", 0),
        value_heads = nn_onnx_int(o, "v_num_heads", 0);
    o->params.attention =
        (nn_attention_params){.heads = nn_onnx_int(o, "q_num_heads", 0),
                              .key_heads = key_heads,
                              .value_heads = value_heads ? value_heads : key_heads,
                              .scale = nn_onnx_float(o, "scale", 0)};
    nn_onnx_has(o, "chunk_size"); /* only a hint */
    NN_ONNX_REQUIRE(o,
                    (nn_onnx_input(o, DECAY) != NN_OMITTED) == (rule <= GATED) &&
                        (nn_onnx_input(o, RATE) != NN_OMITTED) == (rule % 2 == 0),
                    "its decay and beta are not those that its update_rule takes");
    int state = nn_onnx_input(o, STATE), out[3];
    nn_tensor like = state == NN_OMITTED ? o->result : nn_onnx_value(o, state).tensor;
    for (size_t k = 0; k < NN_LENGTH(out); k++)
        out[k] =
            k == 0 || nn_onnx_wants(o, k) ? nn_onnx_temporary(o, k ? like : o->result) : NN_OMITTED;
    nn_onnx_emit_all(o, o->op, &o->params, o->in, (nn_ids){NN_LENGTH(out), out});
    for (size_t k = 0; k < NN_LENGTH(out); k++)
        nn_onnx_return(o, k, nn_onnx_set_rank(o, out[k], 3 + (int)k));
    return o->status;
}

/* A depthwise convolution along the last axis of [batch, channels, steps], behind the past. */
static nn_status lower_causal_convolution(nn_onnx_op *o)
{
    int x = nn_onnx_required(o, 0), w = nn_onnx_required(o, 1), past = nn_onnx_input(o, 3);
    int dilation = nn_onnx_int(o, "dilation", 1);
    bool gates = nn_onnx_choice(o, "activation", "none|silu|swish");
    int64_t taps = nn_onnx_dim(o, w, 2);
    NN_ONNX_REQUIRE(o, taps > 0 && taps <= INT32_MAX && dilation > 0,
                    "it needs a fixed filter size and a positive dilation");
    int64_t held = (taps - 1) * dilation;
    int all = past != NN_OMITTED ? NN_ONNX_ALONG(o, concatenation, 2, past, x)
                                 : NN_ONNX_EMIT(o, pad, x, NN_ONNX_LIST(o, 0, 0, 0, 0, held, 0));
    int steps = nn_onnx_size_along(o, x, 2), last_axis = NN_ONNX_LIST(o, 2);
    nn_onnx_return(o, 1,
                   NN_ONNX_EMIT(o, strided_slice, all, steps, NN_ONNX_LIST(o, INT64_MAX),
                                NN_OMITTED, last_axis));

    /* One more step at the end leaves room for the filter even if there are no new ones. */
    nn_params params = {.window = {.padding = NN_PADDING_EXPLICIT,
                                   .rows = {.stride = 1, .dilation = 1},
                                   .columns = {.stride = 1, .dilation = dilation, .after = 1}}};
    int image = nn_onnx_channels_last(o, nn_onnx_insert_axes(o, nn_onnx_widened(o, all), 2, 1), 4);
    w = nn_onnx_permute(o, nn_onnx_insert_axes(o, w, 2, 1), (int[]){1, 2, 3, 0}, 4);
    int y =
        nn_onnx_emit(o, &nn_op_depthwise_conv_2d, &params,
                     NN_IDS(image, nn_onnx_widened(o, w), nn_onnx_widened(o, nn_onnx_input(o, 2))));
    y = NN_ONNX_EMIT(o, strided_slice, y, NN_ONNX_LIST(o, 0), steps, NN_OMITTED, last_axis);
    y = NN_ONNX_EMIT(o, squeeze, y, NN_ONNX_LIST(o, 1));
    y = nn_onnx_permute(o, gates ? nn_onnx_swish(o, y, 1) : y, (int[]){0, 2, 1}, 3);
    return nn_onnx_return_narrowed(o, y);
}

const nn_onnx_row nn_onnx_attention_rows[] = {
    {"Attention", NULL, lower_attention},
    {"CausalConvWithState", NULL, lower_causal_convolution},
    {"LinearAttention", &nn_op_linear_attention, lower_linear_attention},
    {0},
};
