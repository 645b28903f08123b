/* REDUCE_MAX, REDUCE_MIN, REDUCE_ANY and REDUCE_ALL (x, axes?; keep_dims). NaN wins. Of no values
 * at all, the largest is the lowest that the type has, and the other way round. */
#include "kernels/reduce/reduction.h"

static const bool takes_largest = true, takes_smallest = false;

static nn_status prepare_extremum(nn_setup *s)
{
    const nn_tensor *x = s->in[0], *y = s->out[0];
    nn_reduction *plan;
    NN_NEW(s->arena, s->error, plan, 1);
    s->state = plan;
    if (x->quant.channels > 0 || !nn_same_quant(&x->quant, &y->quant))
        s->lane = NN_REAL_LANE;
    return nn_plan_reduction(s, plan);
}

static int64_t integer_extremum_at(const nn_call *c, size_t i)
{
    bool largest = *(const bool *)c->op->detail;
    const nn_type_info *type = &nn_types[c->out[0]->type];
    int64_t best = largest ? type->min : type->max;
    for (nn_visit v = nn_visit_start(c->state, i); v.left > 0; nn_visit_next(&v)) {
        int64_t value = nn_int_at(c->in[0], v.at);
        if (largest ? value > best : value < best)
            best = value;
    }
    return best;
}

static nn_real real_extremum_at(const nn_call *c, size_t i)
{
    if (c->out[0]->type == NN_BOOL)
        return nn_exact((double)integer_extremum_at(c, i));
    bool largest = *(const bool *)c->op->detail;
    nn_real best = nn_exact(largest ? -INFINITY : INFINITY);
    for (nn_visit v = nn_visit_start(c->state, i); v.left > 0; nn_visit_next(&v))
        best = (largest ? nn_max : nn_min)(best, nn_real_at(c->in[0], v.at));
    return best;
}

#define EXTREMUM(label, allowed, direction)                                                        \
    {                                                                                              \
        .name = (label), .kind = NN_MOVES, .inputs = {1, 2}, .types = (allowed),                   \
        .family = NN_FAMILY_OTHER, .detail = &(direction), .prepare = prepare_extremum,            \
        .real_at = real_extremum_at, .int_at = integer_extremum_at                                 \
    }

const nn_op nn_op_reduce_max = EXTREMUM("REDUCE_MAX", NN_NUMBERS, takes_largest);
const nn_op nn_op_reduce_min = EXTREMUM("REDUCE_MIN", NN_NUMBERS, takes_smallest);
const nn_op nn_op_reduce_any = EXTREMUM("REDUCE_ANY", NN_BIT(NN_BOOL), takes_largest);
const nn_op nn_op_reduce_all = EXTREMUM("REDUCE_ALL", NN_BIT(NN_BOOL), takes_smallest);
