#include "kernels/fast/weighted/plans.h"

#include "kernels/fast/weighted/results.h"

bool nn_start_weighted(const nn_setup *s, const nn_fast_plan *offer, nn_call *c, nn_weighted *plan)
{
    const nn_linear_plan *linear = s->state;
    if ((s->op->real_at != nn_linear_real_at && s->op->run != nn_run_hybrid) ||
        linear->leftovers > 0 || linear->volume.taps > 0)
        return false;
    const nn_tensor *bias = s->in[NN_LINEAR_BIAS];
    *plan = (nn_weighted){.kernels = nn_microkernels_for(offer->isa),
                          .loops = nn_loops_for(offer->isa),
                          .goal = offer->goal,
                          .packs_late = !s->in[NN_LINEAR_WEIGHTS]->data || (bias && !bias->data)};
    *c = (nn_call){.op = s->op,
                   .params = s->params,
                   .profile = s->profile,
                   .math = s->math,
                   .in = s->in,
                   .out = s->out,
                   .state = s->state};
    return true;
}

bool nn_is_centred_within_bytes(const nn_tensor *t)
{
    const nn_type_info *type = &nn_types[t->type];
    for (size_t c = 0; c == 0 || (t->quant.zero_points && c < t->quant.channels); c++)
        if (nn_zero_point_of(t, c) < type->min || nn_zero_point_of(t, c) > type->max)
            return false;
    return t->type == NN_I8 || t->type == NN_U8;
}
