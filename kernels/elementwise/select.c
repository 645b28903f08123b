/* SELECT (condition, a, b): a where the condition holds, else b. All three broadcast. */
#include "kernels/elementwise/broadcast.h"

enum { CONDITION, IF_TRUE, IF_FALSE };

static nn_status prepare_select(nn_setup *s)
{
    const nn_tensor *a = s->in[IF_TRUE], *b = s->in[IF_FALSE];
    NN_TRY(nn_require_type(s, s->in[CONDITION], NN_BIT(NN_BOOL), "the condition"));
    NN_TRY(nn_require_same_type(s, a, b));
    NN_TRY(nn_require_same_type(s, a, s->out[0]));

    nn_shape condition = s->in[CONDITION]->shape;
    if (s->params->elementwise.condition_leads && condition.rank == 1)
        while (condition.rank < a->shape.rank)
            condition.dim[condition.rank++] = 1;

    nn_broadcaster *walk;
    NN_NEW(s->arena, s->error, walk, 1);
    s->state = walk;
    return nn_plan_broadcast(s, (const nn_shape *[]){&condition, &a->shape, &b->shape}, 3, walk);
}

static nn_status run_select(const nn_call *c, size_t begin, size_t end)
{
    nn_tensor *y = c->out[0];
    bool copies[NN_BROADCAST_OPERANDS] = {0};
    for (int k = IF_TRUE; k <= IF_FALSE; k++)
        copies[k] = y->quant.channels == 0 && nn_same_quant(&c->in[k]->quant, &y->quant);

    while (begin < end) {
        nn_stretch at = nn_stretch_from(c->state, begin, end);
        for (size_t n = 0; n < at.count; n++, begin++) {
            bool truth = nn_int_at(c->in[CONDITION], at.first[CONDITION] + n * at.step[CONDITION]);
            int k = truth ? IF_TRUE : IF_FALSE;
            size_t from = at.first[k] + n * at.step[k];
            if (copies[k])
                nn_move(c->math, y, begin, c->in[k], from, 1);
            else
                nn_store_real(c->math, y, begin, nn_real_at(c->in[k], from));
        }
    }
    return NN_OK;
}

const nn_op nn_op_select = {
    .name = "SELECT",
    .kind = NN_MOVES,
    .inputs = {3, 3},
    .types = NN_ANY_TYPE,
    .typed_input = IF_TRUE,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_select,
    .run = run_select,
};
