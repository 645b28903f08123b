/* TFLite operators that lower to kernels/lookup. */
#include "interp/tflite/rows.h"

static nn_status decode_embedding_lookup(nn_tflite_op *t)
{
    enum { IDS, TABLE };
    NN_TRY(nn_tflite_require_operands(t, 2, 1));
    const nn_tensor *table = &nn_tflite_input(t, TABLE)->tensor;
    if ((nn_is_integer(table) || table->type == NN_PACKED) &&
        nn_is_float(&nn_built_value(t->builder, t->out.id[0])->tensor))
        t->op = &nn_op_embedding_lookup_hybrid;
    return nn_tflite_operands(t, &t->in, NN_IDS(t->in.id[TABLE], t->in.id[IDS]));
}

static nn_status decode_hashtable_lookup(nn_tflite_op *t)
{
    enum { IDS, KEYS, TABLE };
    NN_TRY(nn_tflite_require_operands(t, 3, 2));
    return nn_tflite_operands(t, &t->in, NN_IDS(t->in.id[TABLE], t->in.id[IDS], t->in.id[KEYS]));
}

static nn_status decode_lsh_projection(nn_tflite_op *t)
{
    enum { SEEDS, INPUT, WEIGHTS };
    enum { TYPE, SPARSE = 1, DENSE };
    int type = nn_fb_i8(t->options, TYPE, 0), seeds = nn_tflite_input_id(t, SEEDS);
    NN_REQUIRE(t, type == SPARSE || type == DENSE, "there is no projection of type %d", type);
    t->params.lookup.projection = type == SPARSE ? NN_PROJECTION_SPARSE : NN_PROJECTION_DENSE;
    if (seeds != NN_OMITTED)
        nn_built_value(t->builder, seeds)->keeps_precision = true;
    return nn_tflite_operands(
        t, &t->in, NN_IDS(nn_tflite_input_id(t, INPUT), seeds, nn_tflite_input_id(t, WEIGHTS)));
}

/* The seeds are options, of which LiteRT keeps the low 32 bits. The stream goes on from one run to
 * the next. */
static nn_status decode_multinomial(nn_tflite_op *t)
{
    enum { SEED, SEED2 };
    NN_TRY(nn_tflite_require_operands(t, 2, 1));
    int64_t given[] = {nn_wrap(nn_fb_i64(t->options, SEED, 0), 32),
                       nn_wrap(nn_fb_i64(t->options, SEED2, 0), 32)};
    nn_value state = nn_new_value((nn_tensor){.type = NN_I64, .shape = NN_SHAPE(1)});
    state.role = NN_STATE;
    int seeds, position, next_position;
    NN_TRY(nn_build_constant(
        t->builder, (nn_tensor){.type = NN_I64, .shape = NN_SHAPE(2), .data = given}, &seeds));
    NN_TRY(nn_build_value(t->builder, state, &position));
    NN_TRY(nn_build_next_state(t->builder, position, &next_position));
    NN_TRY(nn_tflite_operands(t, &t->in, NN_IDS(t->in.id[0], t->in.id[1], seeds, position)));
    return nn_tflite_operands(t, &t->out, NN_IDS(t->out.id[0], next_position));
}

const nn_tflite_row nn_tflite_lookup_rows[] = {
    {"EMBEDDING_LOOKUP", &nn_op_embedding_lookup, decode_embedding_lookup},
    {"HASHTABLE_LOOKUP", &nn_op_hashtable_lookup, decode_hashtable_lookup},
    {"LSH_PROJECTION", &nn_op_lsh_projection, decode_lsh_projection},
    {"MULTINOMIAL", &nn_op_random_multinomial, decode_multinomial},
    {0},
};
