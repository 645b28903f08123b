/* Whether a recomputed layer explains the dump, and better than those before it. */
#include "validate/diff/explain/causes/candidate.h"
#include "validate/diff/judge/judge.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

nn_number_pair nn_told_apart(double first, double second)
{
    nn_number_pair pair;
    for (int digits = 5; digits <= 17; digits++) {
        snprintf(pair.first, sizeof pair.first, "%.*g", digits, first);
        snprintf(pair.second, sizeof pair.second, "%.*g", digits, second);
        if (strcmp(pair.first, pair.second) != 0)
            break;
    }
    return pair;
}

double nn_excess_squares(const nn_estimate *e, const nn_tensor *actual)
{
    double squares = 0;
    for (size_t i = 0; i < e->count; i++) {
        double y = nn_stored_at(actual, i);
        double excess = nn_is_outside(e, i, y) ? fmin(nn_excess(e, i, y), 1e100) : 0;
        squares += excess * excess;
    }
    return squares;
}

static bool has_value_outside(const nn_estimate *e, const nn_tensor *actual)
{
    for (size_t i = 0; i < e->count; i++)
        if (nn_is_outside(e, i, nn_stored_at(actual, i)))
            return true;
    return false;
}

/* A parameter that was fitted to so few values is not quite right yet. */
static bool survives_sample(const nn_search *q, const nn_estimate *e)
{
    if (q->cause->traits & NN_IS_FITTED)
        return nn_excess_squares(e, q->actual) <= q->sampled_excess / 16;
    return !has_value_outside(e, q->actual);
}

double nn_two_digits_above(double value)
{
    double unit = value > 0 ? pow(10, floor(log10(value)) - 1) : 1;
    return ceil(value / unit) * unit;
}

static bool rounds_to(const nn_estimate *e, size_t i, double actual)
{
    double value = nn_clamped_at(e, i);
    value = e->format ? nn_round(value, e->format, e->rounding) : nearbyint(value);
    return value == actual || (isnan(value) && isnan(actual));
}

/* "Match" is bit for bit: the nearest values, or those that the profile makes of the variant. */
static void record_direct(nn_search *q, const nn_estimate *e, const nn_variant *variant,
                          const nn_evidence *evidence, const char *bug)
{
    size_t judged = 0, equal = 0;
    for (size_t i = 0; i < e->count; i++) {
        judged += !isinf(e->at[i].error);
        equal += !isinf(e->at[i].error) && rounds_to(e, i, nn_stored_at(q->actual, i));
    }
    nn_variant same = variant ? *variant : q->operands;
    nn_tensor *results;
    same.profile = same.profile ? same.profile : q->profile;
    if (variant && equal < judged &&
        nn_search_allows(q, nn_call_run(&q->call, &same, q->arena, &results)) &&
        nn_same_bits(&results[q->output], q->actual))
        equal = judged;
    q->diagnosis->gives_every_bit = equal == e->count;
    char claim[64] = "match";
    if (equal < judged)
        snprintf(claim, sizeof claim, "are within %.2g %s",
                 nn_two_digits_above(evidence->largest.max),
                 evidence->largest.in_steps ? "steps" : "of the peak");
    q->diagnosis->cause = q->cause;
    snprintf(q->diagnosis->evidence, sizeof q->diagnosis->evidence,
             "op %d %s%s%s; %sall %s %svalues %s", q->call.layer->index,
             q->first_bug ? q->first_bug : "", q->first_bug ? ", and also " : "", bug,
             judged < e->count ? "" : "recomputed that way, ", nn_grouped(judged).text,
             judged < e->count ? "other " : "", claim);
}

static bool measure_fit(nn_search *q, const nn_estimate *e, nn_evidence *evidence)
{
    return !has_value_outside(e, q->actual) &&
           nn_search_allows(q,
                            nn_measure_residuals(e, q->actual, q->accuracy, q->error, evidence)) &&
           !nn_failed_test(&evidence->dump, q->accuracy);
}

bool nn_fits_dump(nn_search *q, const nn_estimate *estimate)
{
    nn_evidence evidence;
    return measure_fit(q, estimate, &evidence);
}

static void test_directly(nn_search *q, const nn_estimate *e, const nn_variant *variant,
                          const char *bug)
{
    nn_evidence evidence;
    if (!measure_fit(q, e, &evidence))
        return;
    nn_diagnosis *d = q->diagnosis;
    if (q->seeks_rivals && evidence.squares <= 1.1 * q->best) {
        d->rivals[d->rival_count++] = q->cause;
        q->is_settled = true;
    }
    /* A narrower format explains the very same errors. */
    double share = d->cause ? 0.9 : e->format != q->sound->format ? 1.001 : 1;
    /* A general cause also fits some of a device's own noise. */
    if (d->cause && q->cause->traits & ~d->cause->traits & NN_IS_GENERAL)
        share = 0.5;
    if (q->seeks_rivals || !(evidence.squares < share * q->best))
        return;
    q->best = evidence.squares;
    /* Under wide bounds a later cause may fit better. */
    q->is_settled = nn_is_exact(q->accuracy);
    record_direct(q, e, variant, &evidence, bug);
}

double nn_span_residual(const nn_tensor *expected, const nn_tensor *actual,
                        const nn_estimate *freed, size_t *equal)
{
    double squares = 0;
    *equal = 0;
    for (size_t i = 0, count = nn_count(actual); i < count; i++) {
        double a = nn_stored_at(expected, i), b = nn_stored_at(actual, i);
        if (a == b || (isnan(a) && isnan(b)) || (freed && isinf(freed->at[i].error)))
            (*equal)++;
        else
            squares += isfinite(a - b) ? (a - b) * (a - b) : 1e200;
    }
    return squares;
}

static void record_through_span(nn_search *q, const nn_estimate *e, const nn_tensor *dumped,
                                size_t equal, const char *bug)
{
    const nn_tensor *actual = nn_span_actual(q->span, q->span->output);
    nn_distance distance = nn_distance_between(dumped, actual);
    size_t count = nn_count(actual), freed = 0;
    char claim[128];
    for (size_t i = 0; q->actual && i < count; i++)
        freed += isinf(e->at[i].error) != 0;
    if (equal == count)
        snprintf(claim, sizeof claim, "all %s %s values match", nn_grouped(count - freed).text,
                 freed ? "other" : "dumped");
    else if (distance.in_steps || freed > 0)
        snprintf(claim, sizeof claim, "%s of %s %s values match", nn_grouped(equal - freed).text,
                 nn_grouped(count - freed).text, freed ? "other" : "dumped");
    else
        snprintf(claim, sizeof claim, "all %s dumped values are within %.2g of the peak",
                 nn_grouped(count).text, nn_two_digits_above(distance.max));
    q->diagnosis->cause = q->cause;
    snprintf(q->diagnosis->evidence, sizeof q->diagnosis->evidence,
             "op %d %s; recomputed that way, %s", q->call.layer->index, bug, claim);
}

/* A factor can stand in either of two layers, as a gain before a softmax does for its beta. Both
 * fits then leave only the noise of their last digits. */
static bool ties_with_a_later_layer(const nn_search *q, double residual)
{
    const nn_diagnosis *d = q->diagnosis;
    return d->cause && d->layer != q->span->layers[q->suspect] &&
           d->cause->traits & q->cause->traits & NN_IS_FITTED &&
           strcmp(d->cause->slug, q->cause->slug) != 0 &&
           fmax(residual, q->best) <= fmax(2 * fmin(residual, q->best), q->enough * 1e-7);
}

/* Whether a cause's effect narrows to a handful of a large hidden tensor's values. Those move many
 * dumped ones, all of which any cause matches that tips the same few. */
static bool acts_through_few_values(const nn_search *q, const nn_pass *changed)
{
    for (size_t k = q->suspect; k + 1 < q->span->count; k++) {
        const nn_tensor *own = q->pass.outputs[k], *other = changed->outputs[k];
        size_t count = nn_count(own), equal;
        if (!own->data || !other->data || nn_count(other) != count)
            continue;
        nn_span_residual(own, other, NULL, &equal);
        size_t moved = count - equal;
        if (moved > 0 && moved < NN_FEWEST_FOR_A_PROOF && moved * NN_FEWEST_FOR_A_PROOF < count)
            return true;
    }
    return false;
}

/* A cause must leave a tenth of the squares, and in integers no more than tipped roundings do: a
 * step in each tenth value, or in each on a coarse device. Floats leave far less. */
static void test_through_span(nn_search *q, const nn_estimate *e, nn_arena *arena, const char *bug)
{
    const nn_tensor *actual = nn_span_actual(q->span, q->span->output);
    nn_tensor dumped;
    size_t equal = 0;
    nn_pass pass;
    if (!nn_search_allows(q, nn_carry_to_dump(q, e, arena, &pass, &dumped)) ||
        (q->needs_many_changes && acts_through_few_values(q, &pass)))
        return;
    double residual = nn_span_residual(&dumped, actual, q->actual ? e : NULL, &equal);
    if (ties_with_a_later_layer(q, residual)) {
        q->diagnosis->rivals[0] = q->cause;
        q->diagnosis->rival_count = 1;
        snprintf(q->diagnosis->tie, sizeof q->diagnosis->tie, "op %d %s", q->call.layer->index,
                 bug);
        return;
    }
    /* A fitted parameter also takes up some of the noise that a cause without one leaves. */
    const nn_cause *named = q->diagnosis->cause;
    if (!(residual <
          (named && q->cause->traits & ~named->traits & NN_IS_FITTED ? 0.1 : 0.7) * q->best))
        return;
    q->best = residual;
    if (!q->diagnosis->cause)
        q->diagnosis->layer = q->span->layers[q->suspect];
    q->is_settled = residual == 0;
    bool is_close = nn_is_integer(actual) ? residual <= (nn_is_exact(q->accuracy) ? 0.1 : 1) *
                                                            (double)nn_count(actual)
                                          : residual <= q->enough / 30;
    if (residual > q->enough || !is_close)
        return;
    q->diagnosis->layer = q->span->layers[q->suspect];
    q->diagnosis->rival_count = 0;
    q->diagnosis->tie[0] = '\0';
    record_through_span(q, e, &dumped, equal, bug);
}

/* Whether it is worth trying on the whole output. */
static bool test_estimate(nn_search *q, const nn_estimate *e, const nn_variant *variant,
                          const char *bug)
{
    if (!e || nn_search_is_over(q))
        return false;
    size_t number = q->test_number++;
    if (q->seeks_part) {
        if (number == q->part.number)
            q->search_rest(q, e, variant, bug);
        return false;
    }
    if (q->is_screening || q->is_small) {
        double excess = nn_excess_squares(e, q->actual);
        if (excess < q->part.excess &&
            !(q->cause->traits & (NN_FREES_VALUES | NN_IS_FITTED | NN_NEEDS_ALL)))
            q->part = (nn_partial_cause){q->cause, number, excess};
    }
    if (q->is_screening) {
        bool survives = survives_sample(q, e);
        q->has_survivor = q->has_survivor || survives;
        return survives;
    }
    nn_arena arena = {0};
    if (q->is_direct)
        test_directly(q, e, variant, bug);
    else
        test_through_span(q, e, &arena, bug);
    nn_arena_free(&arena);
    return true;
}

void nn_test_estimate(nn_search *q, const nn_estimate *estimate, const char *format, ...)
{
    char bug[320];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(bug, sizeof bug, format, arguments);
    va_end(arguments);
    test_estimate(q, estimate, NULL, bug);
}

/* Whether most values are off, in every channel alike, and by as much as such noise is: a tenth of
 * its limit at least, where the devices measured have a quarter to a half. */
static bool is_like_noise(const nn_search *q, const nn_estimate *e, const nn_evidence *evidence)
{
    double wrong = 0, movable = 0;
    nn_correlation neighbours = {0};
    for (size_t i = 0; i < e->count; i++) {
        double y = nn_stored_at(q->actual, i), v = q->sound->at[i].value;
        movable += v > e->low && v < e->high;
        wrong += nn_is_outside(q->sound, i, y);
        if (i >= e->channels && isfinite(y - v))
            nn_correlate(&neighbours, y - nn_clamped_at(e, i),
                         nn_stored_at(q->actual, i - e->channels) -
                             nn_clamped_at(e, i - e->channels));
    }
    const nn_residuals *r = &evidence->dump;
    return wrong >= 64 && wrong >= movable / 4 && r->spread >= 0.1 &&
           r->channel_spread <= 3 * r->spread && !(nn_correlation_of(&neighbours) > 0.5);
}

void nn_claim(nn_search *q, const char *format, ...)
{
    nn_diagnosis *d = q->diagnosis;
    if (d->cause || q->first_bug || nn_search_is_over(q))
        return;
    int used = snprintf(d->evidence, sizeof d->evidence, "op %d ", q->call.layer->index);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(d->evidence + used, sizeof d->evidence - (size_t)used, format, arguments);
    va_end(arguments);
    d->cause = q->cause;
    q->is_settled = true;
}

void nn_test_noise(nn_search *q, const nn_accuracy *accuracy, const char *format, ...)
{
    char bug[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(bug, sizeof bug, format, arguments);
    va_end(arguments);

    nn_arena scratch = {0};
    nn_estimate *estimates;
    nn_evidence evidence;
    if (!nn_search_is_over(q) && !q->diagnosis->cause &&
        nn_search_allows(q, nn_estimate_call(&q->call, NULL, accuracy, &scratch, &estimates)) &&
        nn_search_allows(q, nn_measure_residuals(&estimates[q->output], q->actual, accuracy,
                                                 q->error, &evidence)) &&
        !nn_failed_test(&evidence.dump, accuracy) &&
        is_like_noise(q, &estimates[q->output], &evidence))
        nn_claim(q,
                 "errs as if it %s: its %s values have the even noise of that, of up to %.2g "
                 "of the peak",
                 bug, nn_grouped(evidence.count).text, nn_two_digits_above(evidence.largest.max));
    nn_arena_free(&scratch);
}

static bool test_variant(nn_search *q, const nn_variant *variant, const char *bug)
{
    bool is_integer = !q->sound->format, survives = false;
    if (!is_integer || !variant->profile)
        survives = test_estimate(q, nn_recompute(q, variant), variant, bug);
    if (q->sound->like.type == NN_F32 && q->sound->format != NN_FORMAT_F32 && !variant->precision &&
        !q->accuracy->inputs && q->is_direct) {
        /* The operands need not have been narrowed. */
        nn_variant wide = *variant;
        wide.precision = NN_FORMAT_F32;
        nn_estimate *e = nn_recompute(q, &wide);
        if (e)
            e->format = q->sound->format;
        survives = test_estimate(q, e, NULL, bug) || survives;
    }
    /* Some integer kernels are further from the real result than the bounds allow. */
    if (!is_integer || nn_search_is_over(q) ||
        (!variant->profile && q->sound->multipliers && nn_profile_is_sound(q->profile)))
        return survives;
    nn_variant same = *variant;
    same.profile = variant->profile ? variant->profile : q->profile;
    nn_estimate *results = nn_estimate_of_results(q, &same);
    return (results && results->count == q->sound->count && test_estimate(q, results, NULL, bug)) ||
           survives;
}

static uint64_t hash_of(const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

void nn_test_variant(nn_search *q, const nn_variant *variant, const char *format, ...)
{
    char bug[320];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(bug, sizeof bug, format, arguments);
    va_end(arguments);

    uint64_t hash = hash_of(bug);
    size_t known = 0;
    while (known < q->rejected_count && q->rejected[known] != hash)
        known++;
    if (known < q->rejected_count && !q->is_screening)
        return;
    nn_arena scratch = {0}, *arena = q->arena;
    q->arena = &scratch;
    bool survives = test_variant(q, variant, bug);
    q->arena = arena;
    nn_arena_free(&scratch);
    if (q->is_screening && !survives && q->rejected_count < NN_MOST_REJECTED &&
        !(q->cause->traits & NN_IS_FITTED))
        q->rejected[q->rejected_count++] = hash;
}
