/* NNAPI's operations that lower to kernels/lookup. */
#include "interp/nnapi/rows.h"

static nn_status lower_embedding_lookup(nn_nnapi_op *t)
{
    enum { IDS, TABLE };
    return nn_nnapi_pick(t, NN_IDS(TABLE, IDS));
}

static nn_status lower_hashtable_lookup(nn_nnapi_op *t)
{
    enum { IDS, KEYS, TABLE };
    return nn_nnapi_pick(t, NN_IDS(TABLE, IDS, KEYS));
}

static nn_status lower_lsh_projection(nn_nnapi_op *t)
{
    enum { SEEDS, INPUT, WEIGHTS, KIND };
    enum { OLD_SPARSE = 1, DENSE, SPARSE };
    int kind = nn_nnapi_int(t, KIND);
    NN_REQUIRE(t, kind >= OLD_SPARSE && kind <= SPARSE, "there is no projection of kind %d", kind);
    NN_REQUIRE(t, (nn_nnapi_id(t, WEIGHTS) != NN_OMITTED) == (kind == DENSE),
               "a dense projection needs weights, and a sparse one takes none");
    t->params.lookup.projection = kind == DENSE    ? NN_PROJECTION_DENSE
                                  : kind == SPARSE ? NN_PROJECTION_SPARSE
                                                   : NN_PROJECTION_SPARSE_OVERLAID;
    nn_built_value(t->builder, nn_nnapi_id(t, SEEDS))->keeps_precision = true;
    return nn_nnapi_pick(t, NN_IDS(INPUT, SEEDS, WEIGHTS));
}

static nn_status lower_random_multinomial(nn_nnapi_op *t)
{
    enum { LOGITS, COUNT, SEEDS };
    return nn_nnapi_pick(t, NN_IDS(LOGITS, COUNT, SEEDS));
}

const nn_nnapi_row nn_nnapi_lookup_rows[] = {
    {"EMBEDDING_LOOKUP", &nn_op_embedding_lookup, lower_embedding_lookup},
    {"HASHTABLE_LOOKUP", &nn_op_hashtable_lookup, lower_hashtable_lookup},
    {"LSH_PROJECTION", &nn_op_lsh_projection, lower_lsh_projection},
    {"RANDOM_MULTINOMIAL", &nn_op_random_multinomial, lower_random_multinomial},
    {0},
};
