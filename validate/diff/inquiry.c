/* Puts each cause to each layer of a trial. */
#include "validate/diff/inquiry.h"

#include <math.h>

const nn_cause nn_causes[] = {
#define NN_CAUSE(name, slug, is_fitted) {slug, nn_propose_##name, is_fitted},
#include "validate/diff/causes/causes.inc"
#undef NN_CAUSE
};
const size_t nn_cause_count = NN_LENGTH(nn_causes);

/* Each hypothesis reruns the layers after its suspect, so long spans are only bisected. */
enum { MOST_SUSPECTS = 12 };

static bool reads_fed_input(const nn_trial *trial, const nn_site *site, const nn_variant *operands)
{
    for (size_t i = 0; i < site->layer->in.count; i++) {
        int id = site->layer->in.id[i];
        if (site->inputs[i] && site->inputs[i]->data == operands->in[0].data &&
            trial->judge->graph->values[id].layer < 0 && !trial->dump->tensors[id].tensor.data)
            return true;
    }
    return false;
}

static void question_suspect(nn_inquiry *q, bool needs_proof, nn_arena *arena)
{
    const nn_trial *trial = q->trial;
    bool is_last = q->suspect == trial->count - 1;
    q->arena = arena;
    q->sound = NULL;
    q->output = is_last ? trial->output : 0;
    q->actual = is_last ? nn_trial_actual(trial, trial->output) : NULL;
    if (!nn_inquiry_allows(q, nn_pass_site(trial, &q->pass, q->suspect, arena, &q->site)) ||
        !nn_inquiry_allows(q, nn_site_operands(&q->site, arena, &q->operands)))
        return;
    q->op = q->site.node->op;
    q->reads_fed_input = reads_fed_input(trial, &q->site, &q->operands);
    nn_estimate *printed = NULL;
    q->printed = nn_has_printed_operand(trial, q->site.layer) &&
                         nn_inquiry_allows(q, nn_estimate_printed(trial, &q->site, arena, &printed))
                     ? &printed[q->output]
                     : NULL;
    q->compares_bits = q->op->family == NN_FAMILY_RECURRENT;
    q->sound = nn_recompute(q, NULL);
    if (q->sound && (nn_needs_bits(&q->site, q->sound) || nn_is_vacuous(q->sound))) {
        q->compares_bits = true;
        q->sound = nn_recompute(q, NULL);
    }
    if (!q->sound || q->sound->count == 0 ||
        q->sound->count != nn_count(&q->pass.outputs[q->suspect][q->output]))
        return;
    bool may_fit = !needs_proof;
    if (q->is_direct) {
        /* A hypothesis has to do better than no bug, and a parameter needs values to show it. */
        nn_agreement a = nn_agree(q->sound, q->actual, NULL);
        if (a.is_legal)
            return;
        q->best = a.is_coarse ? 0.7 * a.squares : INFINITY;
        may_fit = may_fit && a.outside != 1;
    }
    for (size_t i = 0; i < nn_cause_count && !nn_inquiry_is_over(q); i++) {
        nn_arena scratch = {0};
        q->cause = &nn_causes[i];
        q->arena = &scratch;
        if (may_fit || !q->cause->is_fitted)
            q->cause->propose(q);
        q->arena = arena;
        nn_arena_free(&scratch);
    }
}

/* A back end that rounds properly elsewhere has to do so under the hypothesis too. */
static bool may_round_coarsely(const nn_judge *judge)
{
    size_t strict = 0;
    for (size_t t = 0; t < judge->trial_count; t++) {
        const nn_trial *trial = &judge->trials[t];
        if (trial->basis >= NN_BY_SPREAD)
            return true;
        strict += trial->basis != NN_BY_NOTHING && trial->accumulator_bits > 0;
    }
    return strict < 2;
}

static nn_status hold_inquiry(nn_inquiry *q, bool needs_proof, nn_arena *arena)
{
    const nn_trial *trial = q->trial;
    size_t last = trial->count - 1, equal;
    for (size_t k = 0; k < trial->count; k++)
        if (nn_layer_rounds(trial->judge, trial->layers[k]))
            q->finding->layer = trial->layers[k];
    NN_TRY(nn_trial_run(trial, q->profile, arena, &q->pass));
    const nn_tensor *expected = &q->pass.outputs[last][trial->output];
    const nn_tensor *actual = nn_trial_actual(trial, trial->output);
    if (nn_count(expected) != nn_count(actual))
        return NN_OK;
    double residual = nn_span_residual(expected, actual, NULL, &equal);
    /* Among so many hypotheses, one could match a few values by chance. */
    bool is_telling =
        nn_count(actual) - equal >= 16 || (trial->judge->is_mostly_reproduced && residual >= 9);
    if (needs_proof && !is_telling)
        return NN_OK;
    q->enough = residual / 10;

    for (size_t k = trial->count; k-- > 0 && !nn_inquiry_is_over(q);) {
        if (trial->count > MOST_SUSPECTS && k > 0 && k < last)
            continue;
        nn_arena scratch = {0};
        q->suspect = k;
        q->is_direct = k == last && nn_hidden_roundings(trial) == 0;
        q->best = k == last ? residual : fmin(q->best, residual);
        question_suspect(q, needs_proof, &scratch);
        nn_arena_free(&scratch);
        if (q->is_direct && q->finding->cause) {
            q->finding->layer = trial->layers[k];
            break;
        }
    }
    return q->status;
}

nn_status nn_inquire(const nn_trial *trial, bool needs_proof, nn_finding *finding)
{
    const nn_judge *judge = trial->judge;
    *finding = (nn_finding){.layer = trial->layers[trial->count - 1]};
    nn_inquiry q = {.trial = trial,
                    .error = judge->error,
                    .profile = &judge->profiles[judge->leader],
                    .accepts_coarse = !needs_proof && may_round_coarsely(judge),
                    .finding = finding};
    nn_arena arena = {0};
    nn_status status = hold_inquiry(&q, needs_proof, &arena);
    nn_arena_free(&arena);
    return nn_is_fatal(status) ? status : NN_OK;
}
