#include "kernels/fast/choice.h"

#include "kernels/fast/widened.h"

static nn_status offer_to(const nn_fast *list, const nn_setup *s, nn_fast_plan *offer,
                          const nn_fast **chosen)
{
    for (const nn_fast *fast = list; fast->plan && !offer->run; fast++) {
        if (fast->op && fast->op != s->op)
            continue;
        *offer = (nn_fast_plan){.isa = offer->isa, .goal = offer->goal, .units = 1};
        NN_TRY(fast->plan(s, offer));
        *chosen = fast;
    }
    return NN_OK;
}

static nn_status offer_to_all(const nn_setup *s, nn_fast_plan *offer, const nn_fast **chosen)
{
    for (const nn_fast *const *list = nn_fast_kernels; *list; list++)
        NN_TRY(offer_to(*list, s, offer, chosen));
    return NN_OK;
}

static nn_status plan_in_float32(const nn_setup *s, nn_fast_plan *offer)
{
    const nn_fast *chosen;
    return offer_to_all(s, offer, &chosen);
}

static nn_status plan_widened(const nn_setup *s, nn_fast_plan *offer)
{
    return nn_plan_widened(s, plan_in_float32, offer);
}

static const nn_fast last_resorts[] = {{"widened to float32", NULL, plan_widened}, {0}};

const nn_fast *const nn_fast_kernels[] = {nn_weighted_kernels, nn_recurrent_kernels,
                                          nn_unweighted_kernels, last_resorts, NULL};

nn_status nn_choose_fast_kernel(const nn_setup *s, nn_isa isa, nn_step *step)
{
    NN_TRY(nn_resolve_isa(&isa, s->error));
    nn_fast_plan offer = {.isa = isa, .goal = step->goal};
    const nn_fast *chosen = NULL;
    if (isa != NN_ISA_PLAIN)
        NN_TRY(offer_to_all(s, &offer, &chosen));
    if (!offer.run)
        return NN_OK;
    step->fast = chosen;
    step->run = offer.run;
    step->fast_state = offer.state;
    step->units = offer.units;
    step->scratch_bytes = offer.scratch_bytes;
    step->stages = offer.stages;
    return NN_OK;
}
