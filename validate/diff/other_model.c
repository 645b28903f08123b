/* A dump of another model with the same shapes is no fault of any layer. */
#include "validate/diff/judge.h"

#include <math.h>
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
nn_status nn_refuse_other_weights(const nn_judge *judge)
{
    const nn_diff_result *result = judge->result;
    for (size_t d = 0; d < result->dump_count; d++) {
        size_t weighted = 0, unexplained = 0, unrelated = 0;
        for (size_t t = 0; t < judge->trial_count; t++) {
            const nn_trial *trial = &judge->trials[t];
            weighted += trial->dump == &result->dumps[d] &&
                        (trial->sums_floats || trial->accumulator_bits > 0);
        }
        for (size_t i = 0; i < result->fault_count; i++) {
            const nn_fault *f = &result->faults[i];
            const nn_node *node = nn_main_node(judge->graph, &judge->graph->layers[f->layer]);
            if (f->dump != d || !node || !node->op->accumulator_at || f->in_accumulators ||
                strcmp(f->cause, "unknown") != 0 || f->layer_count > 1)
                continue;
            unexplained++;
            unrelated += is_unrelated(f);
        }
        if (weighted < 3 || unexplained < weighted)
            continue;
        NN_CHECK(judge->error, 2 * unrelated <= weighted,
                 "%s: all %zu layers with weights give values unrelated to this model's, so it is "
                 "most likely a dump of another model of the same shapes; --ops judges some of "
                 "them anyway",
                 result->dumps[d].name, weighted);
        return nn_remark(&judge->result->notes, judge->arena, judge->error,
                         "every layer with weights is wrong in an unknown way: check that the dump "
                         "comes from this very model, and not from another conversion of it");
    }
    return NN_OK;
}
