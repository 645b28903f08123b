/* The products and the attention of language models. */
#include "interp/onnx/general/general.h"

#include "interp/onnx/reader.h"
#include "kernels/linear/equation.h"
#include "kernels/packed.h"

static nn_status lower_einsum(nn_onnx_op *o)
{
    int ranks[NN_EINSUM_OPERANDS] = {0};
    for (size_t k = 0; k < o->in.count && k < NN_EINSUM_OPERANDS; k++)
        ranks[k] = nn_onnx_known_rank(o, o->in.id[k]);
    const char *text = nn_arena_format(o->builder->arena, "%s", nn_onnx_text(o, "equation", ""));
    nn_equation equation;
    NN_TRY(o->status);
    NN_TRY(text ? nn_parse_equation(text, ranks, o->in.count, &equation, o->error)
                : nn_out_of_memory(o->error));
    int y = nn_onnx_emit(o, o->op, &(nn_params){.linear.equation = text}, o->in);
    return nn_onnx_return(o, 0, nn_onnx_set_rank(o, y, equation.out.rank));
}

/* Level 4 lets a back end round the input to blocks of int8. Levels 2 and 3, float16 and bfloat16,
 * are formats that any device may have for its operands. nnref itself rounds at no level. */
static int allow_for_accuracy_level(nn_onnx_op *o, int x, int block)
{
    enum { INT8 = 4 };
    if (nn_onnx_int(o, "accuracy_level", 0) < INT8)
        return x;
    return nn_onnx_emit(o, &nn_op_allow_rounding, &(nn_params){.linear.block = block}, NN_IDS(x));
}

enum { FACTOR, CODES, SCALES, ZERO_POINTS, GROUP_INDICES, BIAS };

static bool is_constant_of(const nn_onnx_op *o, size_t k, unsigned types, nn_tensor *tensor)
{
    return nn_onnx_known(o, nn_onnx_input(o, k), tensor) && nn_type_in(tensor->type, types) &&
           nn_onnx_value(o, nn_onnx_input(o, k)).role == NN_CONSTANT;
}

/* The weights as the file has them, or NN_OMITTED if they are not constants of the usual types. */
static int packed_weights(nn_onnx_op *o, const nn_linear_params *p, int columns)
{
    const unsigned floats = NN_FLOATS & ~NN_BIT(NN_F64);
    bool has_zeros = nn_onnx_input(o, ZERO_POINTS) != NN_OMITTED;
    nn_tensor codes, scales, zeros;
    nn_packed packed = {
        .bits = (size_t)p->bits, .depth = (size_t)p->depth, .block = (size_t)p->block};
    if (p->bits <= 0 || p->depth <= 0 || p->block <= 0 ||
        !is_constant_of(o, CODES, NN_BIT(NN_U8), &codes) ||
        !is_constant_of(o, SCALES, floats, &scales) ||
        (has_zeros && !is_constant_of(o, ZERO_POINTS, floats | NN_BIT(NN_U8), &zeros)) ||
        nn_onnx_note(o, nn_describe_packing(&packed, (size_t)columns, &codes, &scales,
                                            has_zeros ? &zeros : NULL, o->error)) != NN_OK)
        return NN_OMITTED;
    nn_tensor weights = {NN_PACKED, NN_SHAPE((size_t)columns, packed.depth),
                         .data = nn_arena_copy(o->builder->arena, &packed, 1, sizeof packed)};
    if (!weights.data)
        nn_onnx_note(o, nn_out_of_memory(o->error));
    return nn_onnx_derive_constant(o, nn_onnx_input(o, CODES), weights);
}

static int computed_weights(nn_onnx_op *o, const nn_params *packing, int columns, nn_type type)
{
    int codes = nn_onnx_required(o, CODES);
    if (nn_onnx_rank(o, codes) < 2 || nn_onnx_dim(o, codes, 0) != columns)
        codes = NN_ONNX_EMIT(o, reshape, codes, NN_ONNX_LIST(o, columns, -1));
    int scales = nn_onnx_widened(o, nn_onnx_required(o, SCALES));
    int weights = nn_onnx_emit_as(o, type, &nn_op_dequantize_blocks, packing,
                                  NN_IDS(codes, nn_onnx_parameter(o, scales),
                                         nn_onnx_parameter(o, nn_onnx_input(o, ZERO_POINTS))));
    return nn_onnx_set_rank(o, weights, 2);
}

static nn_status lower_matmul_n_bits(nn_onnx_op *o)
{
    nn_params packing = {.linear = {.bits = nn_onnx_int(o, "bits", 4),
                                    .block = nn_onnx_int(o, "block_size", 0),
                                    .depth = nn_onnx_int(o, "K", 0)}};
    int columns = nn_onnx_int(o, "N", 0);
    if (nn_onnx_input(o, GROUP_INDICES) != NN_OMITTED)
        return nn_onnx_fail(o, NN_UNSUPPORTED, "nnref does not take its input g_idx");
    if (nn_onnx_int(o, "weight_prepacked", 0))
        return nn_onnx_fail(o, NN_UNSUPPORTED, "its weights are prepacked for one kind of GPU");
    NN_ONNX_REQUIRE(o, columns > 0, "its N is %d", columns);

    int x = nn_onnx_widened(o, nn_onnx_required(o, FACTOR));
    int weights = packed_weights(o, &packing.linear, columns);
    if (weights == NN_OMITTED)
        weights = computed_weights(o, &packing, columns, nn_onnx_type(o, x));
    int bias = nn_onnx_widened(o, nn_onnx_input(o, BIAS));
    x = allow_for_accuracy_level(o, x, packing.linear.block);
    return nn_onnx_return_narrowed(o, nn_onnx_emit(o, &nn_op_fully_connected,
                                                   &(nn_params){.keep_dims = true},
                                                   NN_IDS(x, weights, bias)));
}

/* Every group's product is worked out, which takes less memory than a copy of the chosen weights
 * for each row, and then the chosen ones are picked. */
static nn_status lower_grouped_matmul(nn_onnx_op *o)
{
    int groups = nn_onnx_required(o, 2), bias = nn_onnx_widened(o, nn_onnx_input(o, 3));
    o->params.linear.transpose_w = nn_onnx_int(o, "transB", 0);
    int all = nn_onnx_emit(o, &nn_op_batch_matmul, &o->params,
                           NN_IDS(nn_onnx_widened(o, nn_onnx_required(o, 0)),
                                  nn_onnx_widened(o, nn_onnx_required(o, 1))));
    int y = nn_onnx_emit(o, &nn_op_gather, &(nn_params){.axis = 1, .move.batch_dims = 1},
                         NN_IDS(nn_onnx_permute(o, all, (int[]){1, 0, 2}, 3), groups));
    if (bias != NN_OMITTED)
        y = NN_ONNX_EMIT(o, add, y, NN_ONNX_EMIT(o, gather, bias, groups));
    return nn_onnx_return_narrowed(o, y);
}

static nn_status lower_rotary_embedding(nn_onnx_op *o)
{
    o->params.attention = (nn_attention_params){
        .heads = nn_onnx_int(o, "num_heads", 0),
        .rotated = nn_onnx_int(o, "rotary_embedding_dim", 0),
        .interleaved = nn_onnx_flag(o, "interleaved", false),
    };
    return NN_OK;
}

static nn_status lower_contrib_rotary_embedding(nn_onnx_op *o)
{
    if (nn_onnx_float(o, "scale", 1) != 1 || nn_onnx_int(o, "is_packed_batching", 0))
        return nn_onnx_fail(o, NN_UNSUPPORTED, "nnref has neither its scale nor packed batches");
    nn_onnx_set_inputs(o, NN_IDS(nn_onnx_required(o, 0), nn_onnx_required(o, 2),
                                 nn_onnx_required(o, 3), nn_onnx_required(o, 1)));
    NN_TRY(lower_rotary_embedding(o));
    o->params.attention.takes_wide_tables = true;
    return NN_OK;
}

/* GroupQueryAttention's inputs. Its outputs are in the order of the first three. */
enum {
    QUERY,
    KEY,
    VALUE,
    PAST_KEY,
    PAST_VALUE,
    LAST_POSITIONS,
    TOTAL_LENGTH,
    COSINES,
    SINES,
    POSITIONS,
    ATTENTION_BIAS,
    HEAD_SINKS,
    ATTENTION_INPUTS
};

/* Without a key, input 0 holds all three side by side. */
static void unpack_heads(nn_onnx_op *o, const int *heads, int *parts)
{
    for (size_t k = QUERY; k <= VALUE; k++)
        parts[k] = nn_onnx_input(o, k);
    if (parts[KEY] != NN_OMITTED)
        return;
    int packed = nn_onnx_required(o, QUERY), counts = NN_ONNX_LIST(o, heads[0], heads[1], heads[2]);
    int size = NN_ONNX_EMIT(o, div, nn_onnx_size_along(o, packed, -1),
                            nn_onnx_reduce(o, &nn_op_reduce_sum, counts, NN_OMITTED, true));
    int sizes = NN_ONNX_EMIT(o, mul, size, counts);
    for (size_t k = QUERY; k <= VALUE; k++)
        parts[k] = nn_onnx_temporary(o, o->result);
    nn_onnx_emit_all(o, &nn_op_split_v, &(nn_params){.axis = -1}, NN_IDS(packed, sizes),
                     (nn_ids){3, parts});
}

/* Where there is no past, ONNX Runtime counts on from the very first of the given positions. */
static int counted_in_prompt(nn_onnx_op *o, int given, int steps)
{
    int total = nn_onnx_cast(o, nn_onnx_required(o, TOTAL_LENGTH), NN_I64);
    int first = NN_ONNX_EMIT(o, gather_nd, given, NN_ONNX_LIST(o, 0, 0));
    int counted = NN_ONNX_EMIT(o, add, first, nn_onnx_positions(o, steps, 1, 2));
    return nn_onnx_where(o, NN_ONNX_TEST(o, equal, steps, total), counted, given);
}

static void rotate_heads(nn_onnx_op *o, const int *heads, int lengths, int *parts)
{
    nn_params params = {.attention = {.rotated = NN_AS_WIDE_AS_TABLES,
                                      .interleaved = nn_onnx_flag(o, "rotary_interleaved", false)}};
    int positions = nn_onnx_input(o, POSITIONS);
    if (!nn_onnx_flag(o, "do_rotary", false))
        return;
    if (positions == NN_OMITTED) {
        int past = NN_ONNX_EMIT(o, sub, lengths, nn_onnx_size_along(o, parts[QUERY], 1));
        positions = NN_ONNX_EMIT(o, maximum, past, NN_ONNX_LIST(o, 0));
    } else {
        positions = counted_in_prompt(o, positions, nn_onnx_size_along(o, parts[QUERY], 1));
    }
    for (size_t k = QUERY; k <= KEY; k++) {
        params.attention.heads = heads[k];
        parts[k] = nn_onnx_emit(
            o, &nn_op_rotary_embedding, &params,
            NN_IDS(parts[k], nn_onnx_required(o, COSINES), nn_onnx_required(o, SINES), positions));
    }
}

static nn_status refuse_extensions(nn_onnx_op *o)
{
    /* These serve only the inputs and the output that are refused. */
    static const char *const idle[] = {"qk_output", "qk_norm_epsilon", "q_norm_epsilon",
                                       "k_norm_epsilon", "kv_cache_bit_width"};
    for (size_t k = 0; k < NN_LENGTH(idle); k++)
        nn_onnx_has(o, idle[k]);
    nn_onnx_choice(o, "k_quant_type", "NONE");
    nn_onnx_choice(o, "v_quant_type", "NONE");
    if (nn_onnx_int(o, "sliding_window_cache", 0))
        nn_onnx_fail(o, NN_UNSUPPORTED, "nnref does not have its sliding_window_cache");
    if (o->in.count > ATTENTION_INPUTS)
        nn_onnx_fail(o, NN_UNSUPPORTED, "nnref takes no input after its head_sink");
    return o->status;
}

static nn_status lower_group_query_attention(nn_onnx_op *o)
{
    int shared = nn_onnx_int(o, "kv_num_heads", 0), parts[3];
    int heads[] = {nn_onnx_int(o, "num_heads", 0), shared, shared};
    nn_params params = {.attention = {.heads = heads[QUERY],
                                      .window = nn_onnx_int(o, "local_window_size", -1),
                                      .scale = nn_onnx_float(o, "scale", 0),
                                      .cap = nn_onnx_float(o, "softcap", 0)}};
    NN_TRY(refuse_extensions(o));
    params.attention.sees_later = !nn_onnx_flag(o, "causal", true);
    NN_ONNX_REQUIRE(o, params.attention.window != 0, "its local_window_size is 0");
    NN_ONNX_REQUIRE(o, params.attention.window < 0 || !params.attention.sees_later,
                    "it has a local_window_size, and is not causal");
    int sinks = nn_onnx_input(o, HEAD_SINKS);
    if (nn_onnx_int(o, "smooth_softmax", 0) == 1 && sinks == NN_OMITTED)
        sinks = NN_ONNX_EMIT(o, fill, nn_onnx_scalar(o, NN_F32, 0), NN_ONNX_LIST(o, heads[QUERY]));

    int last = nn_onnx_cast(o, nn_onnx_required(o, LAST_POSITIONS), NN_I64);
    int lengths = NN_ONNX_EMIT(o, add, NN_ONNX_EMIT(o, reshape, last, NN_ONNX_LIST(o, -1)),
                               NN_ONNX_LIST(o, 1));
    unpack_heads(o, heads, parts);
    rotate_heads(o, heads, lengths, parts);
    for (size_t k = KEY; k <= VALUE; k++) {
        int cache = nn_onnx_emit(o, &nn_op_append_to_cache, &(nn_params){.attention.heads = shared},
                                 NN_IDS(parts[k], lengths, nn_onnx_required(o, TOTAL_LENGTH),
                                        nn_onnx_input(o, k - KEY + PAST_KEY)));
        parts[k] = nn_onnx_set_rank(o, cache, 4);
        nn_onnx_return(o, k, cache);
    }
    int y = nn_onnx_emit(o, &nn_op_causal_attention, &params,
                         NN_IDS(parts[QUERY], lengths, parts[KEY], parts[VALUE],
                                nn_onnx_input(o, ATTENTION_BIAS), sinks));
    return nn_onnx_return(o, 0, nn_onnx_set_rank(o, y, 3));
}

const nn_onnx_row nn_onnx_language_rows[] = {
    {"Einsum", &nn_op_einsum, lower_einsum},
    {"GroupedMatMul", NULL, lower_grouped_matmul},
    {"RotaryEmbedding", &nn_op_rotary_embedding, lower_rotary_embedding},
    {"com.microsoft:GroupQueryAttention", NULL, lower_group_query_attention},
    {"com.microsoft:MatMulNBits", NULL, lower_matmul_n_bits},
    {"com.microsoft:RotaryEmbedding", &nn_op_rotary_embedding, lower_contrib_rotary_embedding},
    {0},
};
