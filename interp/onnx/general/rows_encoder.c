/* What ONNX Runtime's transformer optimizer and its quantizer write for BERT and its kin. */
#include "interp/onnx/general/attention.h"

#include "interp/onnx/scales.h"

enum { QUERY, KEY, VALUE, PARTS };

typedef struct {
    int part[PARTS]; /* [batch, heads, steps, size] */
    int past[PARTS]; /* of the keys and the values */
    int mask, bias;
} attention_operands;

static int slice_of(nn_onnx_op *o, int id, int axis, int first, int end)
{
    return NN_ONNX_EMIT(o, strided_slice, id, first, end, NN_OMITTED, NN_ONNX_LIST(o, axis));
}

static int entry_of(nn_onnx_op *o, int id, int axis, int index)
{
    return NN_ONNX_ALONG(o, gather, axis, id, nn_onnx_scalar(o, NN_I64, index));
}

/* A list holds where each item's keys end, and then perhaps where they start. */
static int keys_within(nn_onnx_op *o, int scores, int list)
{
    int batch = nn_onnx_size_along(o, scores, 0), keys = nn_onnx_key_positions(o, scores);
    int zeros = NN_ONNX_EMIT(o, fill, nn_onnx_number(o, list, 0), batch);
    int both = NN_ONNX_EMIT(o, concatenation, list, zeros);
    /* The reshape fails for a list of any other length. */
    int rows = NN_ONNX_EMIT(o, minimum, NN_ONNX_EMIT(o, div, nn_onnx_size_along(o, both, 0), batch),
                            NN_ONNX_LIST(o, 3));
    both = NN_ONNX_EMIT(o, reshape, both, NN_ONNX_EMIT(o, concatenation, rows, batch));
    int ends = nn_onnx_for_each_item(o, entry_of(o, both, 0, 0));
    int starts = nn_onnx_for_each_item(o, entry_of(o, both, 0, 1));
    return NN_ONNX_EMIT(o, logical_and, NN_ONNX_TEST(o, less, keys, ends),
                        NN_ONNX_TEST(o, greater_equal, keys, starts));
}

/* Padding is not hidden for good: its scores are only lowered. */
static int lower_padding(nn_onnx_op *o, int scores, int mask, float penalty)
{
    int rank = nn_onnx_known_rank(o, mask), is_seen;
    if (rank < 1 || rank > 3)
        nn_onnx_fail(o, NN_UNSUPPORTED, "nnref takes masks of rank 1 to 3, not %d", rank);
    if (rank == 1) {
        is_seen = keys_within(o, scores, mask);
    } else {
        mask = nn_onnx_insert_axes(o, mask, 1, 4 - rank);
        is_seen = NN_ONNX_TEST(o, greater, mask, nn_onnx_number(o, mask, 0));
    }
    int lowered = NN_ONNX_EMIT(o, add, scores, nn_onnx_number(o, scores, penalty));
    return nn_onnx_set_rank(o, nn_onnx_where(o, is_seen, scores, lowered), 4);
}

/* Returns output 0, and leaves the keys and the values behind their past. */
static nn_status attend(nn_onnx_op *o, attention_operands *a, bool is_causal, nn_type type)
{
    float penalty = nn_onnx_float(o, "mask_filter_value", -10000);
    for (int k = KEY; k <= VALUE; k++)
        a->part[k] = nn_onnx_behind_past(o, nn_onnx_widened(o, a->past[k]), a->part[k]);
    int scores = NN_ONNX_EMIT(o, mul, nn_onnx_scores(o, a->part[QUERY], a->part[KEY]),
                              nn_onnx_score_scale(o, a->part[QUERY]));
    if (a->bias != NN_OMITTED)
        scores = NN_ONNX_EMIT(o, add, scores, nn_onnx_widened(o, a->bias));
    if (a->mask != NN_OMITTED)
        scores = lower_padding(o, scores, a->mask, penalty);
    if (is_causal) {
        /* The last query sees every key, even where there are more keys than queries. */
        int first =
            a->past[KEY] == NN_OMITTED ? NN_OMITTED : nn_onnx_size_along(o, a->past[KEY], 2);
        int is_earlier = NN_ONNX_TEST(o, less_equal, nn_onnx_key_positions(o, scores),
                                      nn_onnx_query_positions(o, scores, first));
        int last = NN_ONNX_EMIT(o, sub, nn_onnx_size_along(o, scores, 2), NN_ONNX_LIST(o, 1));
        int is_last = NN_ONNX_TEST(o, equal, nn_onnx_query_positions(o, scores, NN_OMITTED), last);
        scores = nn_onnx_hide_keys(o, scores, NN_ONNX_EMIT(o, logical_or, is_earlier, is_last));
    }
    int y = nn_onnx_weighted_values(o, NN_ONNX_EMIT(o, attention_weights, scores), a->part[VALUE]);
    for (int k = KEY; k <= VALUE; k++)
        a->part[k] = nn_onnx_wants(o, 1) ? nn_onnx_cast(o, a->part[k], type) : NN_OMITTED;
    return nn_onnx_return(o, 0, nn_onnx_cast(o, nn_onnx_join_heads(o, y), type));
}

/* `projected` has the queries, keys and values side by side, and `past` is [2, batch, ...]. */
static nn_status attend_packed(nn_onnx_op *o, int projected, int past, attention_operands a,
                               nn_type type)
{
    int heads = nn_onnx_int(o, "num_heads", 0), given[PARTS] = {0};
    if (nn_onnx_flag(o, "do_rotary", false) || nn_onnx_int(o, "past_present_share_buffer", 0))
        return nn_onnx_fail(o, NN_UNSUPPORTED, "nnref has neither do_rotary nor a shared buffer");
    nn_onnx_has(o, "rotary_embedding_dim");
    int sizes = nn_onnx_ints(o, "qkv_hidden_sizes", given, PARTS) == 0
                    ? NN_OMITTED
                    : NN_ONNX_LIST(o, given[QUERY], given[KEY], given[VALUE]);
    for (int k = 0; k < PARTS; k++)
        a.part[k] = nn_onnx_temporary(o, (nn_tensor){nn_onnx_type(o, projected)});
    nn_onnx_emit_all(o, sizes == NN_OMITTED ? &nn_op_split : &nn_op_split_v,
                     &(nn_params){.axis = -1}, NN_IDS(projected, sizes), (nn_ids){PARTS, a.part});
    for (int k = 0; k < PARTS; k++) {
        a.part[k] = nn_onnx_split_heads(o, a.part[k], heads);
        a.past[k] = past == NN_OMITTED || k == QUERY ? NN_OMITTED : entry_of(o, past, 0, k - KEY);
    }
    NN_TRY(attend(o, &a, nn_onnx_flag(o, "unidirectional", false), type));
    if (!nn_onnx_wants(o, 1))
        return NN_OK;
    return nn_onnx_return(o, 1, NN_ONNX_EMIT(o, pack, a.part[KEY], a.part[VALUE]));
}

static nn_status lower_self_attention(nn_onnx_op *o)
{
    enum { INPUT, WEIGHTS, BIAS, MASK, PAST, SCORE_BIAS };
    int x = nn_onnx_required(o, INPUT);
    int projected = NN_ONNX_EMIT(o, batch_matmul, nn_onnx_widened(o, x),
                                 nn_onnx_widened(o, nn_onnx_required(o, WEIGHTS)),
                                 nn_onnx_widened(o, nn_onnx_input(o, BIAS)));
    attention_operands a = {.mask = nn_onnx_input(o, MASK), .bias = nn_onnx_input(o, SCORE_BIAS)};
    return attend_packed(o, projected, nn_onnx_input(o, PAST), a, nn_onnx_type(o, x));
}

static nn_status lower_quantized_attention(nn_onnx_op *o)
{
    enum { INPUT, WEIGHTS, BIAS, INPUT_SCALE, WEIGHT_SCALE, MASK, INPUT_ZERO, WEIGHT_ZERO, PAST };
    NN_ONNX_REQUIRE(o, nn_onnx_wants(o, 0), "its output has no name");
    attention_operands a = {.mask = nn_onnx_input(o, MASK), .bias = NN_OMITTED};
    int past = nn_onnx_input(o, PAST);
    nn_onnx_set_inputs(o, NN_IDS(nn_onnx_input(o, INPUT), nn_onnx_input(o, WEIGHTS),
                                 nn_onnx_input(o, INPUT_SCALE), nn_onnx_input(o, WEIGHT_SCALE),
                                 nn_onnx_input(o, INPUT_ZERO), nn_onnx_input(o, WEIGHT_ZERO),
                                 nn_onnx_input(o, BIAS)));
    NN_TRY(nn_onnx_lower_matmul_to_float(o));
    return attend_packed(o, o->out.id[0], past, a, NN_F32);
}

/* Keys and values of rank 4 were projected in an earlier step, bias and all. */
static void project_parts(nn_onnx_op *o, int bias, attention_operands *a)
{
    int heads = nn_onnx_int(o, "num_heads", 0), first = NN_ONNX_LIST(o, 0);
    for (size_t k = 0; k < PARTS; k++) {
        int x = nn_onnx_widened(o, nn_onnx_input(o, k));
        int rank = x == NN_OMITTED ? 5 : nn_onnx_known_rank(o, x);
        if (rank != 3 && (rank != 4 || k == QUERY))
            nn_onnx_fail(o, NN_UNSUPPORTED, "nnref does not take packed queries, keys or values");
        if (rank == 3 && bias != NN_OMITTED) {
            int end = NN_ONNX_EMIT(o, add, first, nn_onnx_size_along(o, x, -1));
            x = NN_ONNX_EMIT(o, add, x, slice_of(o, bias, 0, first, end));
            first = end;
        }
        a->part[k] = rank == 3 ? nn_onnx_split_heads(o, x, heads) : x;
    }
}

static nn_status lower_multi_head_attention(nn_onnx_op *o)
{
    enum { BIAS = PARTS, MASK, SCORE_BIAS, PAST_KEY, PAST_VALUE, INPUTS };
    if (o->in.count > INPUTS)
        return nn_onnx_fail(o, NN_UNSUPPORTED, "nnref has neither a shared buffer nor beams");
    attention_operands a = {
        .past = {NN_OMITTED, nn_onnx_input(o, PAST_KEY), nn_onnx_input(o, PAST_VALUE)},
        .mask = nn_onnx_input(o, MASK),
        .bias = nn_onnx_input(o, SCORE_BIAS)};
    project_parts(o, nn_onnx_widened(o, nn_onnx_input(o, BIAS)), &a);
    attend(o, &a, nn_onnx_flag(o, "unidirectional", false),
           nn_onnx_type(o, nn_onnx_input(o, QUERY)));
    nn_onnx_return(o, KEY, a.part[KEY]);
    return nn_onnx_return(o, VALUE, a.part[VALUE]);
}

/* The inputs of both embeddings, and after them the quantized one's scales and zero points. */
enum { WORDS, SEGMENTS, WORD_TABLE, PLACE_TABLE, SEGMENT_TABLE, GAMMA, BETA, WORD_MASK, REST };

/* The rows of a table, or without `rows` all of it, as floats. */
static int looked_up(nn_onnx_op *o, size_t k, int rows)
{
    enum { TABLES = BETA + 1 - WORD_TABLE };
    int id = nn_onnx_required(o, k);
    id = rows == NN_OMITTED ? id : NN_ONNX_EMIT(o, gather, id, rows);
    if (nn_type_in(nn_onnx_type(o, id), NN_FLOATS))
        return nn_onnx_widened(o, id);
    size_t scale = REST + k - WORD_TABLE;
    return nn_onnx_emit_as(o, NN_F32, &nn_op_dequantize_linear, NULL,
                           NN_IDS(id, nn_onnx_parameter(o, nn_onnx_required(o, scale)),
                                  nn_onnx_required(o, scale + TABLES)));
}

static int count_of_words(nn_onnx_op *o, int words, int mask)
{
    if (mask == NN_OMITTED)
        return NN_ONNX_EMIT(o, fill, nn_onnx_scalar(o, NN_I32, 0), nn_onnx_size_along(o, words, 0));
    int is_word = NN_ONNX_TEST(o, equal, mask, nn_onnx_number(o, mask, 1));
    return nn_onnx_reduce(o, &nn_op_reduce_sum, nn_onnx_cast(o, is_word, NN_I32),
                          NN_ONNX_LIST(o, 1), false);
}

static nn_status lower_embedding(nn_onnx_op *o)
{
    int words = nn_onnx_required(o, WORDS), segments = nn_onnx_input(o, SEGMENTS);
    nn_type type = nn_onnx_type(o, nn_onnx_required(o, WORD_TABLE));
    int places = nn_type_in(type, NN_FLOATS) ? nn_onnx_input(o, REST) : NN_OMITTED;
    type = nn_type_in(type, NN_FLOATS) ? type : NN_F32;
    nn_onnx_has(o, "mask_index_type"); /* only for inferring shapes */
    if (places == NN_OMITTED)
        places = nn_onnx_positions(o, nn_onnx_size_along(o, words, 1), 1, 2);
    int sum = looked_up(o, WORD_TABLE, words);
    sum = NN_ONNX_EMIT(o, add, sum, looked_up(o, PLACE_TABLE, places));
    if (segments != NN_OMITTED)
        sum = NN_ONNX_EMIT(o, add, sum, looked_up(o, SEGMENT_TABLE, segments));

    nn_params params = {.axis = -1, .epsilon = nn_onnx_float(o, "epsilon", 1e-12F)};
    int gamma = looked_up(o, GAMMA, NN_OMITTED), beta = looked_up(o, BETA, NN_OMITTED);
    if (nn_onnx_wants(o, 1))
        nn_onnx_return(o, 1, count_of_words(o, words, nn_onnx_input(o, WORD_MASK)));
    if (nn_onnx_wants(o, 2))
        nn_onnx_return(o, 2, nn_onnx_cast(o, sum, type));
    int y = nn_onnx_emit(o, &nn_op_layer_normalization, &params, NN_IDS(sum, gamma, beta));
    return nn_onnx_return(o, 0, nn_onnx_cast(o, y, type));
}

const nn_onnx_row nn_onnx_encoder_rows[] = {
    {"com.microsoft:Attention", NULL, lower_self_attention},
    {"com.microsoft:EmbedLayerNormalization", NULL, lower_embedding},
    {"com.microsoft:MultiHeadAttention", NULL, lower_multi_head_attention},
    {"com.microsoft:QAttention", NULL, lower_quantized_attention, NN_ONNX_OWN_SCALES},
    {"com.microsoft:QEmbedLayerNormalization", NULL, lower_embedding},
    {0},
};
