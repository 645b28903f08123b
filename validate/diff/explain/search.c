#include "validate/diff/explain/search.h"

#include "validate/diff/judge/judge.h"

/* Where two causes explain a fault equally well, the earlier one is named. */
static const nn_cause causes[] = {
#define NN_CAUSE(name, slug, traits) {slug, nn_propose_##name, traits},
#include "validate/diff/explain/causes/causes.inc"
#undef NN_CAUSE
};

/* Each candidate reruns the layers after its suspect, so long spans are only bisected. */
enum { MOST_SUSPECTS = 12 };
enum { SAMPLED_VALUES = 256 };

static bool reads_fed_input(const nn_layer_span *span, const nn_layer_call *call,
                            const nn_variant *operands)
{
    for (size_t i = 0; i < call->layer->in.count; i++) {
        int id = call->layer->in.id[i];
        if (call->inputs[i] && call->inputs[i]->data == operands->in[0].data &&
            span->replay->graph->values[id].layer < 0 &&
            !span->replay->dump->tensors[id].tensor.data)
            return true;
    }
    return false;
}

/* The suspect's output and its estimate, whole or in a sample. */
typedef struct {
    const nn_estimate *sound;
    const nn_tensor *actual;
    const nn_row_sample *sample;
} view;

static void propose_on(nn_search *q, view v)
{
    nn_arena scratch = {0}, *arena = q->arena;
    q->sound = v.sound;
    q->actual = v.actual;
    q->call.sample = v.sample;
    q->is_screening = v.sample != NULL;
    q->arena = &scratch;
    q->draft.at = NULL;
    q->cause->propose(q);
    q->arena = arena;
    nn_arena_free(&scratch);
}

/* Half of its rows hold wrong values. */
static view take_sample(nn_search *q, size_t wrong_count, size_t worst)
{
    size_t wrong[NN_MOST_SAMPLED_ROWS] = {worst}, found = 1, seen = 0;
    nn_row_sample *sample = nn_arena_alloc(q->arena, 1, sizeof *sample);
    nn_tensor *actual = nn_arena_alloc(q->arena, 1, sizeof *actual);
    if (!sample || !actual || q->call.layer->out.count != 1 || q->op->family == NN_FAMILY_RECURRENT)
        return (view){0};
    for (size_t i = 0; i < q->whole->count && found < NN_LENGTH(wrong) && wrong_count > 0; i++)
        if (nn_is_outside(q->whole, i, nn_stored_at(q->actual, i)) &&
            seen++ % (wrong_count / NN_LENGTH(wrong) + 1) == 0)
            wrong[found++] = i;
    *sample = nn_sample_rows(q->actual, SAMPLED_VALUES, wrong, found);
    if (sample->count == 0 ||
        !nn_search_allows(q, nn_take_rows(q->actual, sample, q->arena, q->error, actual)))
        return (view){0};
    q->call.sample = sample;
    q->sound = NULL;
    view v = {nn_recompute(q, NULL), actual, sample};
    q->sampled_excess = v.sound ? nn_excess_squares(v.sound, actual) : 0;
    return v;
}

static bool is_flat(const nn_tensor *t)
{
    size_t count = nn_count(t), i = 1;
    while (i < count && nn_stored_at(t, i) == nn_stored_at(t, 0))
        i++;
    return count >= 8 && i == count;
}

static void propose_causes(nn_search *q, view whole, view sampled, unsigned excluded)
{
    /* Any cause that gives one value would fit a flat output, so that tells none from another. */
    bool needs_flat = is_flat(nn_span_actual(q->span, q->span->output));
    for (size_t i = 0; i < NN_LENGTH(causes) && !nn_search_is_over(q); i++) {
        q->cause = &causes[i];
        if (q->cause->traits & excluded || (needs_flat && !(q->cause->traits & NN_MAY_BE_FLAT)))
            continue;
        q->rejected_count = 0;
        q->has_survivor = !sampled.sound || q->cause->traits & NN_NEEDS_ALL;
        if (!q->has_survivor)
            propose_on(q, sampled);
        if (q->has_survivor)
            propose_on(q, whole);
    }
}

static bool open_suspect(nn_search *q)
{
    const nn_layer_span *span = q->span;
    bool is_last = q->suspect == span->count - 1;
    q->sound = NULL;
    q->output = is_last ? span->output : 0;
    q->actual = is_last ? nn_span_actual(span, span->output) : NULL;
    q->is_direct = is_last && span->hidden_roundings == 0;
    if (!nn_search_allows(q, nn_pass_call(span, &q->pass, q->suspect, q->arena, &q->call)) ||
        !nn_search_allows(q, nn_call_operands(&q->call, q->arena, &q->operands)))
        return false;
    q->op = q->call.node->op;
    q->reads_fed_input = reads_fed_input(span, &q->call, &q->operands);
    q->compares_bits = q->op->family == NN_FAMILY_RECURRENT || nn_needs_bits(&q->call);
    q->whole = q->sound = nn_recompute(q, NULL);
    return q->sound && q->sound->count > 0 &&
           q->sound->count == nn_count(&q->pass.outputs[q->suspect][q->output]);
}

static void question_suspect(nn_search *q, bool needs_proof)
{
    if (!open_suspect(q))
        return;
    view whole = {q->sound, q->actual}, sampled = {0};
    unsigned excluded = needs_proof ? NN_IS_FITTED | NN_FREES_VALUES : 0;
    nn_evidence evidence;
    if (q->is_direct) {
        if (!nn_search_allows(
                q, nn_measure_residuals(q->sound, q->actual, q->accuracy, q->error, &evidence)) ||
            !nn_failed_test(&evidence.dump, q->accuracy))
            return;
        /* A cause has to do better than no bug, and a parameter needs values to show it. In one
         * row, as of a softmax, a rounded factor is a gain too. */
        q->best = evidence.squares;
        if (needs_proof && !q->has_own_gain && evidence.dump.outside >= 16 &&
            q->sound->count >= 8 * q->sound->channels)
            excluded = NN_FREES_VALUES;
        excluded |= evidence.dump.outside == 1 && nn_is_exact(q->accuracy)
                        ? NN_IS_FITTED | NN_FREES_VALUES
                        : 0;
        sampled = take_sample(q, evidence.dump.outside, evidence.worst);
    }
    propose_causes(q, whole, sampled, excluded);
}

static nn_status search_span(nn_search *q, bool needs_proof, bool is_lone, nn_arena *arena)
{
    const nn_layer_span *span = q->span;
    size_t last = span->count - 1, equal;
    NN_TRY(nn_span_run(span, q->profile, arena, &q->pass));
    const nn_tensor *expected = &q->pass.outputs[last][span->output];
    const nn_tensor *actual = nn_span_actual(span, span->output);
    if (nn_count(expected) != nn_count(actual))
        return NN_OK;
    double residual = nn_span_residual(expected, actual, NULL, &equal);
    /* Among so many candidates, one could match a few values by chance. */
    if (needs_proof && nn_count(actual) - equal < 16 && !(is_lone && residual >= 9))
        return NN_OK;
    q->enough = residual / 10;

    for (size_t k = span->count; k-- > 0 && !nn_search_is_over(q);) {
        if (span->count > MOST_SUSPECTS && k > 0 && k < last)
            continue;
        nn_arena scratch = {0};
        q->arena = &scratch;
        q->suspect = k;
        q->best = k == last ? residual : fmin(q->best, residual);
        question_suspect(q, needs_proof);
        nn_arena_free(&scratch);
        if (q->is_direct && q->diagnosis->cause) {
            q->diagnosis->layer = span->layers[k];
            break;
        }
    }
    return q->status;
}

nn_status nn_search_cause(const nn_inference *inference, const nn_inferred_span *s,
                          nn_diagnosis *diagnosis)
{
    const nn_layer_span *span = &s->span;
    const nn_replay *replay = span->replay;
    const nn_accuracy *accuracies[] = {&s->exact,
                                       s->fits || nn_is_exact(&s->widest) ? NULL : &s->widest,
                                       s->fits || !s->open.name ? NULL : &s->open};
    bool is_lone = inference->is_mostly_reproduced && span->hidden_roundings > 0;
    *diagnosis = (nn_diagnosis){.layer = span->layers[span->count - 1]};
    for (size_t k = 0; k < span->count; k++)
        diagnosis->layer =
            nn_layer_rounds(replay, span->layers[k]) ? span->layers[k] : diagnosis->layer;
    for (size_t k = 0; k < NN_LENGTH(accuracies) && !diagnosis->cause; k++) {
        /* On a device that has shown wider bounds, a hidden layer is never that exact. */
        if (!accuracies[k] || (k == 0 && accuracies[1] && span->hidden_roundings > 0))
            continue;
        nn_search q = {.span = span,
                       .accuracy = accuracies[k],
                       .error = replay->error,
                       .profile = &replay->profiles[replay->leader],
                       .has_own_gain = s->fits && s->accuracy.steps > 0,
                       .diagnosis = diagnosis};
        nn_arena arena = {0};
        nn_status status = search_span(&q, s->fits, is_lone, &arena);
        nn_arena_free(&arena);
        if (nn_is_fatal(status))
            return status;
    }
    return NN_OK;
}
