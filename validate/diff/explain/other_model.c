/* A dump of another model with the same shapes is no fault of any layer. */
#include "validate/diff/explain/explain.h"

#include <string.h>

/* Whether the dumped values tell next to nothing of the right ones. */
static bool is_unrelated(const nn_fault *f)
{
    nn_correlation c = {0};
    for (size_t i = 0; i < nn_count(&f->actual) && i < nn_count(&f->expected); i++)
        nn_correlate(&c, nn_stored_at(&f->expected, i), nn_stored_at(&f->actual, i));
    return fabs(nn_correlation_of(&c)) < 0.5;
}

/* A back end's bug spares some layers, or leaves a trace of the right result. Other weights do not.
 */
nn_status nn_refuse_other_weights(const nn_inference *inference, const nn_faults *faults,
                                  nn_remarks *notes)
{
    const nn_replay *replay = inference->replay;
    size_t weighted = 0, unexplained = 0, unrelated = 0;
    for (const nn_inferred_span *s = inference->spans; s < inference->spans + inference->span_count;
         s++)
        weighted += s->look.comparison == NN_HAS_BOUNDS && nn_dumped_node(s) &&
                    nn_dumped_node(s)->op->accumulator_at;
    for (const nn_fault *f = faults->items; f && f < faults->items + faults->count; f++) {
        const nn_node *node = nn_main_node(replay->graph, &replay->graph->layers[f->layer]);
        if (!node || !node->op->accumulator_at || f->in_accumulators ||
            strcmp(f->cause, "unknown") != 0 || f->layer_count > 1)
            continue;
        unexplained++;
        unrelated += is_unrelated(f);
    }
    if (weighted < 3 || unexplained < weighted)
        return NN_OK;
    NN_CHECK(
        replay->error, 2 * unrelated <= weighted,
        "%s: all %zu layers with weights are wrong, and most give values unrelated to this "
        "model's, so it is most likely a dump of another model of the same shapes; --ops judges "
        "some of them anyway",
        replay->dump->name, weighted);
    return nn_remark(notes, replay->arena, replay->error,
                     "every layer with weights is wrong in an unknown way: check that the dump "
                     "comes from this very model, and not from another conversion of it");
}
