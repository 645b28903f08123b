/* Whether a hypothesis explains the dump, and better than those before it. */
#include "validate/diff/inquiry.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static void record_finding(nn_inquiry *q, const char *bug, const char *lead, size_t matching,
                           size_t count, const char *claim)
{
    q->finding->cause = q->cause;
    snprintf(q->finding->evidence, sizeof q->finding->evidence, "op %d %s; %s%s%s%s %s",
             q->site.layer->index, bug, lead, matching == count ? "all" : nn_grouped(matching).text,
             matching == count ? " " : " of ", nn_grouped(count).text, claim);
}

static void weigh_directly(nn_inquiry *q, const nn_estimate *e, const char *bug)
{
    nn_agreement a = nn_agree(e, q->actual, NULL);
    /* A fitted parameter is never quite right, which shows at the ties. */
    bool is_close =
        a.is_coarse && (q->accepts_coarse || (q->cause->is_fitted && a.outside <= e->count / 100));
    if (!a.is_legal && !(is_close && a.squares < 0.9 * q->best))
        return;
    size_t judged = 0;
    for (size_t i = 0; i < e->count; i++)
        judged += !isinf(e->at[i].error);
    q->best = a.squares;
    q->is_settled = a.is_legal;
    if (judged < e->count)
        record_finding(q, bug, "", judged, judged, "other values match");
    else
        record_finding(q, bug, "recomputed that way, ", judged, judged,
                       a.is_legal ? "values match" : "values match to within a step");
}

double nn_span_residual(const nn_tensor *expected, const nn_tensor *actual,
                        const nn_estimate *excuses, size_t *equal)
{
    double squares = 0;
    *equal = 0;
    for (size_t i = 0, count = nn_count(actual); i < count; i++) {
        double a = nn_stored_at(expected, i), b = nn_stored_at(actual, i);
        if (a == b || (isnan(a) && isnan(b)) || (excuses && isinf(excuses->at[i].error)))
            (*equal)++;
        else
            squares += isfinite(a - b) ? (a - b) * (a - b) : 1e200;
    }
    return squares;
}

static void weigh_through_span(nn_inquiry *q, const nn_estimate *e, const char *bug)
{
    const nn_tensor *actual = nn_trial_actual(q->trial, q->trial->output);
    nn_arena arena = {0};
    nn_tensor dumped;
    size_t equal = 0, count = nn_count(actual);
    double residual = INFINITY;
    if (nn_inquiry_allows(q, nn_carry_to_dump(q, e, &arena, &dumped)))
        residual = nn_span_residual(&dumped, actual, q->actual ? e : NULL, &equal);
    nn_arena_free(&arena);
    if (!(residual < 0.7 * q->best))
        return;
    q->best = residual;
    q->finding->layer = q->trial->layers[q->suspect];
    q->is_settled = residual == 0;
    bool is_whole = nn_is_integer(actual);
    bool is_close = is_whole ? residual <= (q->accepts_coarse ? 1 : 0.1) * (double)count
                             : residual <= q->enough / 30;
    if (residual > q->enough || !is_close)
        return;
    record_finding(q, bug, "recomputed that way, ", is_whole ? equal : count, count,
                   is_whole ? "dumped values match" : "dumped values are close");
}

static void weigh_estimate(nn_inquiry *q, const nn_estimate *e, const char *bug)
{
    if (!e || nn_inquiry_is_over(q))
        return;
    if (q->is_direct)
        weigh_directly(q, e, bug);
    else
        weigh_through_span(q, e, bug);
}

void nn_weigh(nn_inquiry *q, const nn_estimate *estimate, const char *format, ...)
{
    char bug[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(bug, sizeof bug, format, arguments);
    va_end(arguments);
    weigh_estimate(q, estimate, bug);
}

void nn_weigh_variant(nn_inquiry *q, const nn_variant *variant, const char *format, ...)
{
    char bug[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(bug, sizeof bug, format, arguments);
    va_end(arguments);

    bool is_integer = !q->sound->format;
    if (!is_integer || !variant->profile)
        weigh_estimate(q, nn_recompute(q, variant), bug);
    if (q->sound->like.type == NN_F32 && q->sound->format != NN_FORMAT_F32 && !variant->precision &&
        q->is_direct) {
        /* The operands need not have been narrowed. */
        nn_variant wide = *variant;
        wide.precision = NN_FORMAT_F32;
        nn_estimate *e = nn_recompute(q, &wide);
        if (e)
            e->format = q->sound->format;
        weigh_estimate(q, e, bug);
    }
    /* Some integer kernels are further from the real result than the bounds allow. */
    if (!is_integer || nn_inquiry_is_over(q) ||
        (!variant->profile && q->sound->multipliers && nn_profile_is_sound(q->profile)))
        return;
    nn_variant same = *variant;
    same.profile = variant->profile ? variant->profile : q->profile;
    nn_estimate *results = nn_estimate_of_results(q, &same);
    if (results && results->count == q->sound->count)
        weigh_estimate(q, results, bug);
}
