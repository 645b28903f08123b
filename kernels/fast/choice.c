#include "kernels/fast/choice.h"

static nn_status offer_to(const nn_fast *list, const nn_setup *s, nn_isa isa, nn_step *step)
{
    for (const nn_fast *fast = list; fast->plan && !step->fast; fast++) {
        if (fast->op && fast->op != s->op)
            continue;
        nn_fast_plan offer = {.isa = isa, .goal = step->goal, .units = 1};
        NN_TRY(fast->plan(s, &offer));
        if (!offer.run)
            continue;
        step->fast = fast;
        step->run = offer.run;
        step->fast_state = offer.state;
        step->units = offer.units;
        step->scratch_bytes = offer.scratch_bytes;
    }
    return NN_OK;
}

nn_status nn_choose_fast_kernel(const nn_setup *s, nn_isa isa, nn_step *step)
{
    NN_TRY(nn_resolve_isa(&isa, s->error));
    if (isa == NN_ISA_PLAIN)
        return NN_OK;
    NN_TRY(offer_to(nn_weighted_kernels, s, isa, step));
    return offer_to(nn_unweighted_kernels, s, isa, step);
}
