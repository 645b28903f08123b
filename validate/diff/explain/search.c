#include "validate/diff/explain/search.h"

#include "base/choices.h"
#include "kernels/packed.h"
#include "validate/diff/judge/judge.h"

#include <string.h>

/* Where two causes explain a fault equally well, the earlier one is named. */
static const nn_cause causes[] = {
#define NN_CAUSE(name, slug, traits, telling) {slug, nn_propose_##name, traits, telling},
#include "validate/diff/explain/causes/causes.inc"
#undef NN_CAUSE
};

/* Each candidate reruns the layers after its suspect, so long spans are only bisected. */
enum { MOST_SUSPECTS = 12 };
enum { SAMPLED_VALUES = 256, FEWEST_FOR_A_FIT = 16 };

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
    q->test_number = 0;
    q->cause->propose(q);
    q->arena = arena;
    nn_arena_free(&scratch);
}

/* Half of its rows hold wrong values. */
static view take_sample(nn_search *q, size_t worst)
{
    size_t wrong[NN_MOST_SAMPLED_ROWS] = {worst}, found = 1, seen = 0,
           stride = q->wrong_count / NN_LENGTH(wrong) + 1;
    nn_row_sample *sample = nn_arena_alloc(q->arena, 1, sizeof *sample);
    nn_tensor *actual = nn_arena_alloc(q->arena, 1, sizeof *actual);
    nn_estimate *sound = nn_arena_copy(q->arena, q->whole, 1, sizeof *sound);
    if (!sample || !actual || !sound || q->call.layer->out.count != 1 ||
        q->op->family == NN_FAMILY_RECURRENT)
        return (view){0};
    for (size_t i = 0; i < q->whole->count && found < NN_LENGTH(wrong); i++)
        if (q->is_wrong[i] && seen++ % stride == 0)
            wrong[found++] = i;
    *sample = nn_sample_rows(q->actual, SAMPLED_VALUES, wrong, found);
    nn_tensor values = {NN_SHADOW, sound->like.shape, .data = sound->at}, rows;
    if (sample->count == 0 ||
        !nn_search_allows(q, nn_take_rows(q->actual, sample, q->arena, q->error, actual)) ||
        !nn_search_allows(q, nn_take_rows(&values, sample, q->arena, q->error, &rows)))
        return (view){0};
    sound->like.shape = rows.shape;
    sound->count = nn_count(&rows);
    sound->at = rows.data;
    return (view){sound, actual, sample};
}

static bool is_flat(const nn_tensor *t)
{
    size_t count = nn_count(t), i = 1;
    while (i < count && nn_stored_at(t, i) == nn_stored_at(t, 0))
        i++;
    return count >= 8 && i == count;
}

static void propose_cause(nn_search *q, const nn_cause *cause, view whole, view sampled)
{
    q->cause = cause;
    q->rejected_count = 0;
    q->is_small = q->is_direct && !sampled.sound;
    q->has_survivor = !sampled.sound || cause->traits & NN_NEEDS_ALL;
    if (!q->has_survivor)
        propose_on(q, sampled);
    if (q->has_survivor)
        propose_on(q, whole);
}

static void propose_causes(nn_search *q, view whole, view sampled, unsigned excluded)
{
    /* Any cause that gives one value would fit a flat output, so that tells none from another. */
    bool needs_flat = is_flat(nn_span_actual(q->span, q->span->output));
    for (const nn_cause *c = causes; c < causes + NN_LENGTH(causes) && !nn_search_is_over(q); c++)
        if (!(c->traits & (excluded | q->excluded)) && (!needs_flat || c->traits & NN_MAY_BE_FLAT))
            propose_cause(q, c, whole, sampled);
}

static bool could_rival(const nn_diagnosis *d, const nn_cause *other)
{
    bool is_new = strcmp(other->slug, d->cause->slug) != 0;
    for (size_t k = 0; k < d->rival_count; k++)
        is_new = is_new && strcmp(other->slug, d->rivals[k]->slug) != 0;
    return is_new && !(other->traits & NN_RESTATES) &&
           !((other->traits | d->cause->traits) & (NN_IS_GENERAL | NN_FREES_VALUES)) &&
           (other->traits & NN_IS_FITTED) == (d->cause->traits & NN_IS_FITTED);
}

static void find_rivals(nn_search *q, view whole, view sampled)
{
    nn_diagnosis *d = q->diagnosis;
    q->seeks_rivals = true;
    for (const nn_cause *c = d->cause + 1;
         c < causes + NN_LENGTH(causes) && d->rival_count < NN_MOST_RIVALS; c++) {
        q->is_settled = false;
        if (could_rival(d, c))
            propose_cause(q, c, whole, sampled);
    }
    q->is_settled = true;
}

/* Notes how the dump lies against `whole`, and samples both. False if it fits. */
static bool find_errors(nn_search *q, view *sampled)
{
    nn_evidence evidence;
    bool *is_wrong = nn_arena_alloc_raw(q->arena, q->whole->count, sizeof *is_wrong);
    if (!is_wrong ||
        !nn_search_allows(
            q, nn_measure_residuals(q->whole, q->actual, q->accuracy, q->error, &evidence)) ||
        !nn_failed_test(&evidence.dump, q->accuracy))
        return false;
    for (size_t i = 0; i < q->whole->count; i++)
        is_wrong[i] = nn_is_outside(q->whole, i, nn_stored_at(q->actual, i));
    q->is_wrong = is_wrong;
    q->wrong_count = evidence.dump.outside;
    q->largest_error =
        fabs(nn_stored_at(q->actual, evidence.worst) - nn_clamped_at(q->whole, evidence.worst));
    q->best = evidence.squares / q->least_gain;
    *sampled = take_sample(q, evidence.worst);
    q->sample = sampled->sample;
    q->sampled_actual = sampled->actual;
    q->sampled_excess = sampled->sound ? nn_excess_squares(sampled->sound, sampled->actual)
                                       : nn_excess_squares(q->whole, q->actual);
    q->part = (nn_partial_cause){.excess = q->sampled_excess / 4};
    return true;
}

/* Takes the layer with its first bug for the sound one. */
static void search_rest(nn_search *first, const nn_estimate *part, const nn_variant *variant,
                        const char *bug)
{
    nn_search q = *first;
    view sampled;
    q.operands = variant ? *variant : q.operands;
    q.sound = q.whole = part;
    q.seeks_part = false;
    q.first_bug = bug;
    if (find_errors(&q, &sampled) && q.wrong_count >= FEWEST_FOR_A_FIT)
        propose_causes(&q, (view){part, q.actual}, sampled, NN_FREES_VALUES);
    first->status = q.status;
    first->is_settled = true;
    if (q.diagnosis->cause)
        q.diagnosis->cause = first->cause;
}

/* Whether the nodes after the main one leave each element in its place. */
static bool is_only_converted(const nn_layer_call *call)
{
    const nn_node *end =
        &call->replay->graph->nodes[call->layer->first_node + call->layer->node_count];
    for (const nn_node *node = call->node + 1; node < end; node++)
        if (nn_choice_position("QUANTIZE|QUANTIZE_LINEAR|CAST|COPY|RESHAPE", node->op->name) < 0)
            return false;
    return true;
}

/* Causes read and change weights as floats. A candidate then takes 16 bytes for each, so beyond
 * half a GiB of that they stay packed, and are only read. */
static bool unpack_weights(nn_search *q)
{
    nn_tensor *weights = &q->operands.in[1];
    if (q->accuracy->int8_blocks || q->accuracy->int8_activations)
        q->operands.unrounded = q->operands.in[0].data;
    if (weights->type != NN_PACKED || nn_count(weights) > (size_t)1 << 25)
        return true;
    if (!nn_search_allows(q, nn_unpacked_copy(weights, weights, q->arena, q->error)))
        return false;
    q->operands.unpacked = weights->data;
    return true;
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
        !nn_search_allows(q, nn_call_operands(&q->call, q->arena, &q->operands)) ||
        !unpack_weights(q))
        return false;
    q->op = q->call.node->op;
    q->reads_fed_input = reads_fed_input(span, &q->call, &q->operands);
    q->compares_bits = q->op->family == NN_FAMILY_RECURRENT || nn_needs_bits(&q->call);
    q->writes_in_place = nn_ids_have(q->call.node->out, q->call.layer->out.id[q->output]) ||
                         is_only_converted(&q->call);
    q->whole = q->sound = nn_recompute(q, NULL);
    if (q->whole)
        nn_name_axes(&q->call, q->output, q->whole->like.shape.rank, q->axis_names);
    return q->sound && q->sound->count > 0 &&
           q->sound->count == nn_count(&q->pass.outputs[q->suspect][q->output]);
}

/* A cause that is to show a fault by itself must be hard to fit by chance. In one row, as of a
 * softmax, a rounded factor is a gain too. */
static unsigned excluded_causes(const nn_search *q, bool needs_proof)
{
    bool may_fit = q->is_direct && !q->has_own_gain && q->wrong_count >= FEWEST_FOR_A_FIT &&
                   q->whole->count >= 8 * q->whole->channels;
    if (needs_proof)
        return NN_FREES_VALUES | (may_fit ? 0 : NN_IS_FITTED);
    /* Fitting away a 16-bit NPU's own gain would bring any mild fault within its bounds. */
    if (q->is_direct && q->accuracy->bias > 1 && q->largest_error < 2 * q->accuracy->steps)
        return NN_IS_FITTED;
    return q->is_direct && q->wrong_count == 1 && nn_is_exact(q->accuracy)
               ? NN_IS_FITTED | NN_FREES_VALUES
               : 0;
}

/* A cause is recomputed with one rounding where the profile may have several, so it has to beat the
 * sound layer computed that way too. */
static void try_without_a_bug(nn_search *q)
{
    nn_tensor dumped;
    nn_pass pass;
    size_t equal;
    if (!nn_search_allows(q, nn_carry_to_dump(q, q->sound, q->arena, &pass, &dumped)))
        return;
    double residual =
        nn_span_residual(&dumped, nn_span_actual(q->span, q->span->output), NULL, &equal);
    q->enough = fmin(q->enough, residual / 10);
    q->best = fmin(q->best, residual);
}

static void question_suspect(nn_search *q, bool needs_proof)
{
    view sampled = {0};
    if (!open_suspect(q))
        return;
    view whole = {q->sound, q->actual};
    if (q->is_direct && !find_errors(q, &sampled))
        return;
    if (!q->is_direct)
        try_without_a_bug(q);
    propose_causes(q, whole, sampled, excluded_causes(q, needs_proof));
    if (!q->is_direct || q->status != NN_OK)
        return;
    if (q->diagnosis->cause) {
        find_rivals(q, whole, sampled);
    } else if (q->part.cause && !needs_proof) {
        q->seeks_part = true;
        q->search_rest = search_rest;
        propose_cause(q, q->part.cause, whole, (view){0});
        q->seeks_part = q->is_settled = false;
    }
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
    if (needs_proof && nn_count(actual) - equal < NN_FEWEST_FOR_A_PROOF &&
        !(is_lone && residual >= 9))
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

static double least_gain_of(const nn_inferred_span *s, const nn_accuracy *accuracy)
{
    /* Bounds that the device has not shown must not be what makes a cause fit. */
    if (accuracy == &s->open && !s->evidence.largest.in_steps)
        return 16;
    /* A 16-bit NPU leans by whole steps, so any shift helps a little. Rounding down makes the
     * squares four times as large. */
    return s->fits && s->evidence.largest.in_steps && s->accuracy.bias > 1 ? 3 : 1;
}

/* Wide bounds blur one shift into another, so they do not overrule a fit within exact ones. */
static unsigned unable_to_beat(const nn_cause *general)
{
    return NN_IS_GENERAL | NN_IS_FITTED | (general->traits & NN_FREES_VALUES ? 0 : NN_SHIFTS_ALL);
}

nn_status nn_search_cause(const nn_inference *inference, const nn_inferred_span *s,
                          nn_diagnosis *diagnosis)
{
    const nn_layer_span *span = &s->span;
    const nn_replay *replay = span->replay;
    const nn_accuracy *accuracies[] = {!s->fits && s->widest.int8_blocks ? &s->widest : &s->exact,
                                       s->fits || nn_is_exact(&s->widest) ? NULL : &s->widest,
                                       s->fits || !s->open.name ? NULL : &s->open};
    bool is_lone = inference->is_mostly_reproduced && span->hidden_roundings > 0;
    *diagnosis = (nn_diagnosis){.layer = span->layers[span->count - 1]};
    for (size_t k = 0; k < span->count; k++)
        diagnosis->layer =
            nn_layer_rounds(replay, span->layers[k]) ? span->layers[k] : diagnosis->layer;
    for (size_t k = 0; k < NN_LENGTH(accuracies); k++) {
        /* A general cause may fit exact bounds only by taking in the device's own errors, so a
         * specific one within the device's bounds beats it, unless it gives every bit. */
        nn_diagnosis general = *diagnosis;
        if (general.cause && !(k == 1 && accuracies[k] && general.cause->traits & NN_IS_GENERAL &&
                               !general.gives_every_bit))
            break;
        diagnosis->cause = NULL;
        /* On a device that has shown wider bounds, a hidden layer is never that exact. */
        if (!accuracies[k] || (k == 0 && accuracies[1] && span->hidden_roundings > 0))
            continue;
        nn_search q = {.span = span,
                       .accuracy = accuracies[k],
                       .error = replay->error,
                       .profile = &replay->profiles[replay->leader],
                       .least_gain = least_gain_of(s, accuracies[k]),
                       .excluded = general.cause ? unable_to_beat(general.cause) : 0,
                       .has_own_gain = s->fits && s->accuracy.steps > 0,
                       /* A span in doubt does not pass either way. */
                       .needs_many_changes = s->fits && s->evidence.doubt && !is_lone,
                       .diagnosis = diagnosis};
        nn_arena arena = {0};
        nn_status status = search_span(&q, s->fits, is_lone, &arena);
        nn_arena_free(&arena);
        if (nn_is_fatal(status))
            return status;
        if (general.cause && !diagnosis->cause)
            *diagnosis = general;
    }
    return NN_OK;
}
