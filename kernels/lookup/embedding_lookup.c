/* EMBEDDING_LOOKUP (table, ids): y[k] = table[ids[k]]. An id out of range fails the run.
 * EMBEDDING_LOOKUP_HYBRID gives the real values of a quantized table's rows, as floats. */
#include "kernels/move/boxes.h"
#include "kernels/move/gather.h"

enum { TABLE, IDS };

static nn_status plan_rows(nn_setup *s)
{
    int rank = s->in[TABLE]->shape.rank;
    NN_REQUIRE(s, rank >= 2, "the table has rank %d, not 2 or more", rank);
    NN_TRY(nn_require_rank(s, s->in[IDS], 1, "the list of ids"));
    return nn_plan_gather(s, 0, 0);
}

static nn_status prepare(nn_setup *s)
{
    NN_TRY(nn_require_same_type(s, s->in[TABLE], s->out[0]));
    return plan_rows(s);
}

static nn_status prepare_hybrid(nn_setup *s)
{
    NN_TRY(nn_require_type(s, s->out[0], NN_FLOATS, "the output"));
    return plan_rows(s);
}

/* Old converters stored symmetric int8 weights as uint8 with a zero point of 0. */
static nn_status run_hybrid(const nn_call *c, size_t begin, size_t end)
{
    nn_tensor table = *c->in[TABLE];
    if (table.type == NN_U8 && table.quant.zero_point == 0 && !table.quant.zero_points)
        table.type = NN_I8;
    nn_call call = *c;
    call.in = (const nn_tensor *[]){&table, c->in[IDS]};
    return nn_run_gather(&call, begin, end);
}

const nn_op nn_op_embedding_lookup = {
    .name = "EMBEDDING_LOOKUP",
    .inputs = {.min = 2, .max = 2},
    .prepare = prepare,
    .run = nn_run_gather,
    NN_MOVES_CODES,
};

const nn_op nn_op_embedding_lookup_hybrid = {
    .name = "EMBEDDING_LOOKUP_HYBRID",
    .family = NN_FAMILY_OTHER,
    .inputs = {.min = 2, .max = 2},
    .types = NN_BIT(NN_I8) | NN_BIT(NN_U8) | NN_BIT(NN_PACKED),
    .packed_inputs = NN_BIT(TABLE),
    .quantized_note = "each code's real value, rounded once to a float; as in LiteRT, uint8 with a "
                      "zero point of 0 is read as int8",
    .prepare = prepare_hybrid,
    .run = run_hybrid,
};
