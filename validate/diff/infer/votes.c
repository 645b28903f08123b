/* Arithmetics are put, from the tightest on, to the layers that exact arithmetic does not explain.
 * One is admitted unless the other layers rule it out. */
#include "validate/diff/evidence/bits.h"
#include "validate/diff/infer/steps.h"
#include "validate/diff/judge/judge.h"

/* A device may have another kernel for some layers: HTP is exact in 1 convolution of 20. So a wider
 * bound needs this many layers that show it for each that does not. An exact arithmetic can hide no
 * bug, and needs only a majority. */
enum { SHOWING_FOR_EACH = 4 };
/* One or two layers could share a bug, so they do not widen an arithmetic. */
enum { SHOWING_TO_WIDEN = 3 };
enum { SAMPLED_VALUES = 256 };

typedef struct {
    nn_evidence evidence;
    nn_accuracy accuracy;
    bool fits, is_fused;
} attempt;

/* Each round puts every arithmetic to the layers that are still unexplained. */
typedef enum {
    AS_DUMPED,
    WITH_FUSION,
    WIDENED,     /* last, since it could also take in what fusion explains */
    UNWITNESSED, /* what no witness shows and none rules out may still explain other layers */
} round_kind;

/* One arithmetic, in the layers that must agree on it. */
typedef struct {
    nn_inference *inference;
    size_t first;        /* its first row */
    const nn_node *kind; /* NULL if it is the whole device's */
    round_kind round;
    attempt *attempts; /* by span */
} ballot;

static bool is_unexplained(const nn_inferred_span *s)
{
    return !s->fits && s->look.comparison == NN_HAS_BOUNDS && !s->look.evidence.overflows;
}

static nn_basis basis_of(const nn_accuracy *a)
{
    if (a->winograd > 0)
        return NN_BY_WINOGRAD;
    if (a->inside)
        return NN_BY_NARROW_SUMS;
    if (a->steps > 0 || a->of_range > 0 || a->input_steps > 0)
        return NN_BY_COARSE;
    if (a->int8_activations || a->int8_blocks)
        return NN_BY_OPERANDS;
    if (!nn_is_exact(a) && a->of_terms == 0)
        return NN_BY_APPROXIMATION;
    return nn_rounds_operands(&a->operands) || a->of_terms > 0 || a->inputs == NN_FORMAT_F16 ||
                   a->activations || a->input_block > 0 || a->constants
               ? NN_BY_OPERANDS
               : NN_BY_BOUNDS;
}

/* A few rows, among them the one with the largest error. */
static nn_row_sample sample_of(const nn_inferred_span *s)
{
    const nn_node *node = nn_dumped_node(s);
    if (nn_span_last(&s->span)->out.count != 1 || node->op->family == NN_FAMILY_RECURRENT)
        return (nn_row_sample){0};
    return nn_sample_rows(nn_span_actual(&s->span, 0), SAMPLED_VALUES, &s->evidence.worst, 1);
}

/* A way that cannot be computed fits nothing. */
static nn_status measure(const nn_inferred_span *s, nn_candidate candidate, nn_evidence *evidence)
{
    nn_status status = nn_evidence_under(&s->span, candidate, evidence);
    if (status != NN_OK)
        *evidence = (nn_evidence){.dump.outside = 1, .squares = INFINITY};
    return nn_is_fatal(status) ? status : NN_OK;
}

static nn_status try_candidate(const nn_inferred_span *s, const nn_fusion *fusion, attempt *a)
{
    nn_row_sample sample = sample_of(s);
    a->evidence.dump.outside = 0;
    if (sample.count > 0)
        NN_TRY(measure(s, (nn_candidate){&a->accuracy, fusion, &sample}, &a->evidence));
    if (a->evidence.dump.outside == 0)
        NN_TRY(measure(s, (nn_candidate){&a->accuracy, fusion}, &a->evidence));
    a->fits = !nn_failed_test(&a->evidence.dump, &a->accuracy);
    a->is_fused = fusion != NULL;
    return NN_OK;
}

static nn_status try_fusions(nn_inferred_span *s, attempt *a)
{
    const nn_replay *replay = s->span.replay;
    const nn_device *pinned = &replay->profiles[0].device;
    /* Rounding before or after a RESHAPE gives the same, so fusion could only hide its faults. */
    if (!nn_layer_rounds(replay, s->span.layers[s->span.count - 1]) ||
        (pinned->is_pinned && !(pinned->fuses & NN_FUSES_LAYERS)))
        return NN_OK;
    /* Wide bounds could hide the noise that a wrong fusion adds, so it has to bring the layer
     * nearer. A CONCATENATION may have exact parts beside fused ones. */
    bool must_be_nearer = nn_dumped_node(s)->op->family != NN_FAMILY_CONCATENATION;
    nn_row_sample sample = sample_of(s);
    nn_evidence plain, fused;
    nn_fusion ways[NN_MOST_FUSIONS];
    size_t count = nn_list_fusions(replay, nn_span_last(&s->span), ways);
    if (count > 0 && !s->has_tried_fusions) {
        NN_TRY(measure(s, (nn_candidate){&s->exact, NULL, &sample}, &plain));
        for (size_t k = 0; k < count; k++) {
            NN_TRY(measure(s, (nn_candidate){&s->exact, &ways[k], &sample}, &fused));
            if (!(fused.squares < (must_be_nearer ? plain.squares : INFINITY)))
                continue;
            s->fused_error =
                s->nearer_fusions ? fmin(s->fused_error, fused.largest.max) : fused.largest.max;
            s->nearer_fusions |= NN_BIT(k);
        }
    }
    s->has_tried_fusions = true;
    for (size_t k = 0; k < count && !a->fits; k++)
        if (s->nearer_fusions & NN_BIT(k))
            NN_TRY(try_candidate(s, &ways[k], a));
    return NN_OK;
}

static void take_attempt(nn_inferred_span *s, const attempt *a, nn_row_set needs)
{
    if (!a->fits || !nn_take_if_fitting(s, &a->evidence, &a->accuracy,
                                        a->is_fused ? NN_BY_FUSION : basis_of(&a->accuracy)))
        return;
    s->needs |= needs;
    s->is_fused = a->is_fused;
    s->is_suspect = !nn_is_exact(&a->accuracy) && !a->is_fused;
}

/* Nothing rules these out. A layer keeps one that brings it nearer, for the arithmetics after it.
 */
static nn_status try_own_reading(const nn_inference *inference, size_t first, nn_inferred_span *s)
{
    const nn_accuracy *row = nn_row_for(inference, first, &s->span, s->span.count - 1);
    if (!row)
        return NN_OK;
    attempt a = {.accuracy = nn_with_row(s->exact, row)};
    nn_row_sample sample = sample_of(s);
    nn_evidence before;
    NN_TRY(try_candidate(s, NULL, &a));
    if (!a.fits && !row->stores) {
        nn_evidence after;
        NN_TRY(measure(s, (nn_candidate){&s->exact, NULL, &sample}, &before));
        NN_TRY(measure(s, (nn_candidate){&a.accuracy, NULL, &sample}, &after));
        if (!(after.squares < before.squares / 2))
            return NN_OK;
    }
    s->exact = a.accuracy;
    s->span.precision = row->stores ? row->stores : s->span.precision;
    s->needs |= nn_row_bit(first);
    take_attempt(s, &a, 0);
    if (s->fits && row->stores)
        s->note = row->stores == NN_FORMAT_F16 ? "judged as float16, which its values show"
                                               : "judged as bfloat16, which its values show";
    return NN_OK;
}

static bool is_witness(const ballot *b, const nn_layer_span *span, size_t k)
{
    const nn_node *node = nn_main_node(span->replay->graph, nn_span_layer(span, k));
    return node &&
           (b->kind ? nn_are_of_a_kind(node, b->kind)
                    : b->inference->rows[b->first].witnesses & NN_BIT(node->op->family)) &&
           nn_row_for(b->inference, b->first, span, k);
}

/* Hidden layers tell only if their span is all but reproduced: no noise leaves that many bits. */
static bool is_plainly_exact(const nn_inferred_span *s)
{
    if (s->span.hidden_roundings > 0)
        return s->span.matched ||
               (s->look.equal_share > 0.9 && nn_is_float(nn_span_actual(&s->span, s->span.output)));
    return s->fits && nn_is_exact(&s->accuracy) && !s->is_fused &&
           s->look.comparison == NN_HAS_BOUNDS;
}

/* Its bounds allow for quantizing its input, and so hide any narrow sum. */
static bool has_dynamic_range(const nn_inferred_span *s)
{
    const nn_node *node = nn_dumped_node(s);
    return node && node->op->family <= NN_FAMILY_BATCH_MATMUL && !s->span.matched &&
           nn_is_float(nn_plan_tensor(s->span.replay->plan, node->in.id[0])) &&
           nn_is_integer(nn_plan_tensor(s->span.replay->plan, node->in.id[1]));
}

static nn_status would_have_changed(const ballot *b, const nn_inferred_span *s, bool *changed)
{
    const nn_arithmetic *arithmetic = &b->inference->rows[b->first];
    *changed = false;
    /* A limit in steps says nothing of a result in floats. */
    if (arithmetic->accuracy.steps > 0 && !nn_is_integer(nn_span_actual(&s->span, s->span.output)))
        return NN_OK;
    if (arithmetic->accuracy.inside && has_dynamic_range(s))
        return NN_OK;
    for (size_t k = 0; k < s->span.count && !*changed && is_plainly_exact(s); k++)
        *changed = is_witness(b, &s->span, k);
    *changed = *changed && nn_free_values(nn_span_actual(&s->span, s->span.output),
                                          arithmetic->shows_in) == arithmetic->shows_in;
    if (!*changed || !nn_is_exact(&arithmetic->accuracy) || s->span.hidden_roundings > 0)
        return NN_OK;
    nn_accuracy accuracy = nn_with_row((nn_accuracy){0}, &arithmetic->accuracy);
    nn_row_sample sample = sample_of(s);
    nn_evidence evidence;
    NN_TRY(measure(s, (nn_candidate){&accuracy, NULL, &sample}, &evidence));
    /* In a sum of thousands of terms, only the errors together show another format. */
    *changed = (evidence.dump.outside > 0 || evidence.dump.spread > 1) &&
               !(s->needs & nn_row_bit(b->first));
    return NN_OK;
}

static nn_status try_arithmetic(const ballot *b, nn_inferred_span *s, attempt *a)
{
    *a = (attempt){.accuracy = nn_with_row(
                       s->exact, nn_row_for(b->inference, b->first, &s->span, s->span.count - 1))};
    NN_TRY(try_candidate(s, NULL, a));
    /* Fusion is costly to compute, and hardly changes a bound. Twice that is safely out of reach.
     */
    const nn_distance *bound = &a->evidence.resolution;
    bool is_out_of_reach = bound->in_steps && s->fused_error > 2 * bound->max;
    bool may_fuse = b->round != AS_DUMPED && !b->inference->rows[b->first].widens;
    return may_fuse && !a->fits && !is_out_of_reach ? try_fusions(s, a) : NN_OK;
}

/* An arithmetic errs all over a layer. A few values off among exact ones are no sign of it. */
static bool errs_throughout(const ballot *b, const nn_inferred_span *s)
{
    size_t shows_in = b->inference->rows[b->first].shows_in, count = s->look.evidence.count;
    size_t outside = s->look.evidence.dump.outside;
    return shows_in < SAMPLED_VALUES || count < shows_in ||
           (outside >= 4 && 2 * shows_in * outside >= count);
}

/* A wide bound would take in a few values that are far out among right ones, but no rounding errs
 * like that. So other layers have to show it. A step and a half is the most that an 8-bit NPU's
 * softmax adds at its peak. */
static bool has_lone_errors(const ballot *b, const nn_inferred_span *s)
{
    const nn_evidence *exact = &s->look.evidence;
    const nn_accuracy *accuracy = &b->inference->rows[b->first].accuracy;
    /* A model may end in its only sigmoid, of one value. */
    if (b->inference->replay->profiles[0].device.is_pinned || nn_is_exact(accuracy) ||
        (accuracy->absolute > 0 && exact->dump.outside == exact->count))
        return false;
    /* Some of the profile's own kernels are outside exact bounds throughout. */
    bool strays_from_profile = s->look.differing < 4 && exact->dump.outside >= 4 &&
                               s->look.from_profile.max > exact->resolution.max + 1.5;
    return exact->largest.in_steps &&
           (strays_from_profile ||
            (exact->dump.outside < 4 && exact->largest.max > exact->resolution.max + 1.5));
}

/* Narrow sums are noisy in every channel: on LiteRT's GPU kernels the worst has twice the spread of
 * all. Errors that keep to a few channels are those of their weights. */
static bool keeps_to_few_channels(const attempt *a)
{
    return a->accuracy.inside && a->evidence.largest.in_steps &&
           a->evidence.dump.channel_spread > 4 * a->evidence.dump.spread;
}

/* A faulty layer still shows a rough arithmetic that explains all but a few of its many errors.
 * It stays faulty, so this cannot make a dump pass. */
static bool shows_beside_a_fault(const nn_inferred_span *s, const attempt *a)
{
    const nn_evidence *exact = &s->look.evidence, *rough = &a->evidence;
    return a->accuracy.steps > 0 && !a->accuracy.inside && rough->dump.outside > 0 &&
           8 * (double)rough->dump.outside * (double)exact->count <
               (double)exact->dump.outside * (double)rough->count;
}

typedef struct {
    size_t showing, wanting; /* layers that need it; those that may turn out to */
    size_t refuting;
    size_t narrower; /* layers that another arithmetic explains */
    size_t fused;
    size_t failing; /* and those that it does not explain either */
} tally;

/* A layer that needs one of these shows the ballot's arithmetic. */
static nn_row_set signs_of(const ballot *b)
{
    size_t before = 0;
    if (!b->inference->rows[b->first].widens)
        return nn_row_bit(b->first);
    for (size_t first = 0; first < b->first; first = nn_rows_end(b->inference, first))
        before = b->inference->rows[first].widens ? before : first;
    return nn_row_bit(b->first) | nn_row_bit(before);
}

static bool is_outvoted(const ballot *b, tally t)
{
    size_t showing = t.showing + t.wanting;
    if (b->inference->rows[b->first].widens && (showing < SHOWING_TO_WIDEN || showing < t.fused))
        return true;
    if (nn_is_exact(&b->inference->rows[b->first].accuracy))
        return t.refuting > 0 && showing <= t.refuting;
    /* On top of another, it must explain most of what is left. Or else it only takes in the mildest
     * cases of a fault that many layers have. */
    return showing < SHOWING_FOR_EACH * t.refuting || SHOWING_FOR_EACH * showing < t.narrower ||
           (t.narrower > 0 && showing < t.failing);
}

static nn_status count_against(const ballot *b, tally *t)
{
    const nn_inference *inference = b->inference;
    for (const nn_inferred_span *s = inference->spans;
         s < inference->spans + inference->span_count && !is_outvoted(b, *t); s++) {
        bool refutes;
        NN_TRY(would_have_changed(b, s, &refutes));
        t->narrower += s->fits && !(s->needs & signs_of(b)) && !nn_is_exact(&s->accuracy) &&
                       is_witness(b, &s->span, s->span.count - 1);
        t->fused += s->is_fused;
        t->refuting += refutes;
    }
    return NN_OK;
}

static nn_status count_votes(const ballot *b, bool *is_admitted)
{
    const nn_inference *inference = b->inference;
    nn_inferred_span *spans = inference->spans;
    tally t = {0};
    for (const nn_inferred_span *s = spans; s < spans + inference->span_count; s++) {
        bool votes = is_witness(b, &s->span, s->span.count - 1);
        t.wanting += votes && is_unexplained(s) && b->round != UNWITNESSED;
        t.showing +=
            (votes || inference->rows[b->first].widens) && s->fits && s->needs & signs_of(b);
    }
    bool is_shown = t.showing > 0;
    if (inference->rows[b->first].shows_in > 0)
        NN_TRY(count_against(b, &t));
    for (size_t i = 0; i < inference->span_count && t.wanting > 0 && !is_outvoted(b, t); i++) {
        if (!is_unexplained(&spans[i]) || !is_witness(b, &spans[i].span, spans[i].span.count - 1))
            continue;
        NN_TRY(try_arithmetic(b, &spans[i], &b->attempts[i]));
        t.wanting--;
        if (!b->attempts[i].fits && shows_beside_a_fault(&spans[i], &b->attempts[i]))
            is_shown = ++t.showing >= SHOWING_TO_WIDEN || is_shown;
        else
            t.failing += !b->attempts[i].fits;
        if (!b->attempts[i].fits)
            continue;
        bool is_sign = !keeps_to_few_channels(&b->attempts[i]);
        t.showing += is_sign;
        t.narrower += !is_sign;
        is_shown = is_shown ||
                   (is_sign && errs_throughout(b, &spans[i]) && !has_lone_errors(b, &spans[i]));
    }
    *is_admitted = !is_outvoted(b, t) && (is_shown || b->round == UNWITNESSED);
    return NN_OK;
}

static bool is_in_scope(const ballot *b, const nn_layer_span *span, size_t k)
{
    return b->kind ? is_witness(b, span, k) : nn_row_for(b->inference, b->first, span, k) != NULL;
}

/* Where no witness showed the device's arithmetic and several other layers did, it holds for the
 * witnesses too. */
static nn_status retry_witnesses(const ballot *b)
{
    nn_inferred_span *spans = b->inference->spans;
    size_t showing = 0;
    for (size_t i = 0; i < b->inference->span_count; i++)
        showing += spans[i].fits && spans[i].needs & nn_row_bit(b->first);
    for (size_t i = 0; i < b->inference->span_count && showing >= SHOWING_TO_WIDEN; i++) {
        if (!is_unexplained(&spans[i]) || !is_witness(b, &spans[i].span, spans[i].span.count - 1))
            continue;
        NN_TRY(try_arithmetic(b, &spans[i], &b->attempts[i]));
        take_attempt(&spans[i], &b->attempts[i], nn_row_bit(b->first));
    }
    return NN_OK;
}

static nn_status hold_ballot(const ballot *b)
{
    bool is_admitted, is_shown = false;
    nn_row_set bit = nn_row_bit(b->first);
    NN_TRY(count_votes(b, &is_admitted));
    for (size_t i = 0; is_admitted && i < b->inference->span_count; i++) {
        nn_inferred_span *s = &b->inference->spans[i];
        if (is_unexplained(s) && is_in_scope(b, &s->span, s->span.count - 1)) {
            if (!is_witness(b, &s->span, s->span.count - 1))
                NN_TRY(try_arithmetic(b, s, &b->attempts[i]));
            if (b->round != UNWITNESSED || !has_lone_errors(b, s))
                take_attempt(s, &b->attempts[i], bit);
        }
        is_shown =
            is_shown || (s->fits && s->needs & bit && is_in_scope(b, &s->span, s->span.count - 1));
    }
    /* Only a 16-bit NPU errs by so many steps that a small layer's errors look lone. */
    if (is_admitted && b->round == UNWITNESSED && b->inference->rows[b->first].accuracy.bias > 1 &&
        !b->inference->rows[b->first].widens)
        NN_TRY(retry_witnesses(b));
    is_shown = is_shown || b->inference->replay->profiles[0].device.is_pinned;
    for (size_t i = 0; i < b->inference->span_count; i++) {
        nn_inferred_span *s = &b->inference->spans[i];
        for (size_t k = 0; k < s->span.count; k++) {
            if (!is_in_scope(b, &s->span, k))
                continue;
            nn_layer_ways *ways = &b->inference->ways[s->span.layers[k]];
            ways->open = is_admitted ? ways->open | bit : ways->open & ~bit;
            ways->shown |= is_admitted && is_shown ? bit : 0;
        }
    }
    return NN_OK;
}

/* Whether the device has an arithmetic matters only to spans that are not settled. */
static bool needs_ballot(const nn_inference *inference, size_t first, const nn_inferred_span *s,
                         size_t k, round_kind round)
{
    if (s->fits || s->span.gap || (round != UNWITNESSED && !is_unexplained(s)))
        return false;
    return nn_row_for(inference, first, &s->span, k) != NULL;
}

static nn_status put_arithmetic(nn_inference *inference, size_t first, round_kind round,
                                nn_arena *arena)
{
    const nn_replay *replay = inference->replay;
    ballot b = {inference, first, .round = round};
    nn_node *kinds = NULL;
    size_t kind_count = 0;
    for (const nn_inferred_span *s = inference->spans; s < inference->spans + inference->span_count;
         s++)
        for (size_t k = 0; k < s->span.count; k++) {
            if (!needs_ballot(inference, first, s, k, round))
                continue;
            const nn_node *node = nn_main_node(replay->graph, nn_span_layer(&s->span, k));
            size_t known = 0;
            while (known < kind_count && !nn_are_of_a_kind(&kinds[known], node))
                known++;
            if (known == kind_count)
                NN_APPEND(arena, replay->error, kinds, kind_count, *node);
        }
    if (kind_count > 0)
        NN_NEW(arena, replay->error, b.attempts, inference->span_count);
    if (kind_count > 0 && inference->rows[first].witnesses)
        return hold_ballot(&b);
    for (size_t k = 0; k < kind_count; k++) {
        b.kind = &kinds[k];
        NN_TRY(hold_ballot(&b));
    }
    return NN_OK;
}

static bool is_own_reading(const nn_arithmetic *row)
{
    return row->shows_in == 0 && nn_is_exact(&row->accuracy);
}

static nn_status put_arithmetics(nn_inference *inference, round_kind round)
{
    for (size_t first = 0; first < inference->row_count; first = nn_rows_end(inference, first)) {
        const nn_arithmetic *row = &inference->rows[first];
        if (row->accuracy.is_undecided || is_own_reading(row) ||
            (round != UNWITNESSED && row->widens != (round == WIDENED)))
            continue;
        nn_arena arena = {0};
        nn_report_progress(inference->replay, "inferring", first, inference->row_count);
        nn_status status = put_arithmetic(inference, first, round, &arena);
        nn_arena_free(&arena);
        NN_TRY(status);
    }
    return NN_OK;
}

/* What the search for a cause may allow, and what the device's bounds let through. */
static nn_status note_device(const nn_inference *inference, nn_inferred_span *s)
{
    size_t last = s->span.count - 1;
    const nn_layer_ways *ways = &inference->ways[s->span.layers[last]];
    s->widest = s->exact;
    for (size_t first = 0; first < inference->row_count; first = nn_rows_end(inference, first)) {
        const nn_accuracy *row = nn_row_for(inference, first, &s->span, last);
        nn_row_set bit = nn_row_bit(first);
        if (!row)
            continue;
        if (ways->shown & bit)
            s->widest = nn_with_row(s->widest, row);
        else if (ways->open & bit && !nn_is_exact(row) && row->winograd == 0 &&
                 !(s->open.steps > 0))
            s->open = nn_with_row(s->open.name && row->steps == 0 ? s->open : s->exact, row);
        if (inference->rows[first].shows_in >= SAMPLED_VALUES && is_plainly_exact(s) &&
            !(ways->shown & bit) &&
            nn_free_values(nn_span_actual(&s->span, s->span.output),
                           inference->rows[first].shows_in) == inference->rows[first].shows_in)
            s->refutes |= bit;
    }
    nn_evidence evidence;
    if (!s->fits || s->look.comparison != NN_HAS_BOUNDS || !nn_is_exact(&s->accuracy) ||
        nn_is_exact(&s->widest))
        return NN_OK;
    NN_TRY(measure(s, (nn_candidate){&s->widest}, &evidence));
    nn_raise_distance(&s->evidence.resolution, evidence.resolution);
    return NN_OK;
}

nn_status nn_admit_arithmetics(nn_inference *inference)
{
    nn_inferred_span *spans = inference->spans, *end = spans + inference->span_count;
    NN_NEW(inference->replay->arena, inference->replay->error, inference->ways,
           inference->replay->graph->layer_count);
    for (size_t first = 0; first < inference->row_count; first = nn_rows_end(inference, first))
        for (nn_inferred_span *s = spans; s < end && is_own_reading(&inference->rows[first]); s++)
            if (is_unexplained(s) && !inference->rows[first].accuracy.is_undecided)
                NN_TRY(try_own_reading(inference, first, s));
    NN_TRY(put_arithmetics(inference, AS_DUMPED));
    for (nn_inferred_span *s = spans; s < end; s++) {
        attempt a = {.accuracy = s->exact};
        if (is_unexplained(s))
            NN_TRY(try_fusions(s, &a));
        take_attempt(s, &a, 0);
    }
    NN_TRY(put_arithmetics(inference, WITH_FUSION));
    NN_TRY(put_arithmetics(inference, WIDENED));
    NN_TRY(put_arithmetics(inference, UNWITNESSED));
    for (nn_inferred_span *s = spans; s < end; s++)
        NN_TRY(note_device(inference, s));
    return NN_OK;
}
