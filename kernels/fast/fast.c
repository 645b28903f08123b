#include "kernels/fast/fast.h"

static nn_status offer_to_twins(const nn_fast *list, const nn_setup *s, nn_isa isa, nn_step *step)
{
    for (const nn_fast *fast = list; fast->plan && !step->fast; fast++) {
        if (fast->op && fast->op != s->op)
            continue;
        nn_twin twin = {.isa = isa, .goal = step->goal, .units = 1};
        NN_TRY(fast->plan(s, &twin));
        if (!twin.run)
            continue;
        step->fast = fast;
        step->run = twin.run;
        step->twin = twin.state;
        step->units = twin.units;
        step->scratch_bytes = twin.scratch_bytes;
    }
    return NN_OK;
}

nn_status nn_choose_twin(const nn_setup *s, nn_isa isa, nn_step *step)
{
    NN_TRY(nn_resolve_isa(&isa, s->error));
    if (isa == NN_ISA_PLAIN)
        return NN_OK;
    NN_TRY(offer_to_twins(nn_weighted_twins, s, isa, step));
    return offer_to_twins(nn_unweighted_twins, s, isa, step);
}
