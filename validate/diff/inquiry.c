#include "validate/diff/inquiry.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const nn_cause nn_causes[] = {
#define NN_CAUSE(name, slug, is_fitted) {slug, nn_propose_##name, is_fitted},
#include "validate/diff/causes/causes.inc"
#undef NN_CAUSE
};
const size_t nn_cause_count = NN_LENGTH(nn_causes);

/* Each hypothesis reruns the layers after its suspect, so long spans are only bisected. */
enum { MOST_SUSPECTS = 12 };

static bool inquiry_allows(nn_inquiry *q, nn_status status)
{
    if (nn_is_fatal(status))
        q->status = status;
    return status == NN_OK;
}

static bool inquiry_is_over(const nn_inquiry *q)
{
    return q->is_settled || q->status != NN_OK;
}

bool nn_inquiry_alloc(nn_inquiry *q, nn_tensor *tensor)
{
    return inquiry_allows(q, nn_tensor_alloc(tensor, q->arena, q->error));
}

static nn_estimate *estimate_of_results(nn_inquiry *q, const nn_variant *variant)
{
    nn_tensor *results;
    nn_estimate *e = nn_arena_alloc(q->arena, 1, sizeof *e);
    if (!e || !inquiry_allows(q, nn_site_run(&q->site, variant, q->arena, &results)))
        return NULL;
    const nn_tensor *result = &results[q->output];
    return inquiry_allows(q,
                          nn_estimate_from(result, result, &q->site.method, q->arena, q->error, e))
               ? e
               : NULL;
}

nn_estimate *nn_recompute(nn_inquiry *q, const nn_variant *variant)
{
    nn_estimate *estimates = NULL, *e = NULL;
    if (inquiry_is_over(q))
        return NULL;
    if (q->compares_bits)
        e = estimate_of_results(q, variant);
    else if (inquiry_allows(q, nn_site_estimate(&q->site, variant, q->arena, &estimates)))
        e = &estimates[q->output];
    return e && e->at && (!q->sound || e->count == q->sound->count) ? e : NULL;
}

nn_estimate *nn_copy_estimate(nn_inquiry *q, const nn_estimate *estimate)
{
    if (!estimate || inquiry_is_over(q))
        return NULL;
    nn_estimate *copy = nn_arena_copy(q->arena, estimate, 1, sizeof *copy);
    if (copy)
        copy->at = nn_arena_copy(q->arena, estimate->at, estimate->count, sizeof *copy->at);
    if (copy && copy->at)
        return copy;
    q->status = nn_out_of_memory(q->error);
    return NULL;
}

nn_estimate *nn_blend(nn_inquiry *q, const nn_estimate *from, const nn_estimate *to, double gain)
{
    nn_estimate *blend = to && isfinite(gain) ? nn_copy_estimate(q, from) : NULL;
    for (size_t i = 0; blend && i < blend->count; i++) {
        blend->at[i].value += gain * (to->at[i].value - from->at[i].value);
        if (blend->format)
            blend->at[i].error = fmax(from->at[i].error, to->at[i].error) * fmax(fabs(gain), 1);
    }
    return blend;
}

/* What the dumped tensor would be if the suspect gave this estimate. */
static nn_status carry_to_dump(nn_inquiry *q, const nn_estimate *e, nn_arena *arena,
                               nn_tensor *dumped)
{
    const nn_trial *trial = q->trial;
    nn_pass pass;
    NN_TRY(nn_pass_start(trial, arena, &pass));
    memcpy((void *)pass.outputs, (const void *)q->pass.outputs, trial->count * sizeof(nn_tensor *));
    pass.outputs[q->suspect] = nn_arena_copy(arena, q->pass.outputs[q->suspect],
                                             q->site.layer->out.count, sizeof(nn_tensor));
    if (!pass.outputs[q->suspect])
        return nn_out_of_memory(q->error);
    nn_tensor *rounded = &pass.outputs[q->suspect][q->output];
    nn_shape shape = rounded->shape;
    NN_TRY(nn_estimate_round(e, arena, q->error, rounded));
    rounded->shape = shape;
    NN_TRY(nn_pass_run(trial, &pass, q->suspect + 1, trial->count, q->profile, arena));
    *dumped = pass.outputs[trial->count - 1][trial->output];
    NN_CHECK(q->error, nn_count(dumped) == nn_count(nn_trial_actual(trial, trial->output)),
             "the sizes differ");
    return NN_OK;
}

/* The gain that puts every value within its bounds, or else the one of least squares. */
static double fit_directly(const nn_estimate *from, const nn_estimate *to, const nn_tensor *actual)
{
    double low = -INFINITY, high = INFINITY, products = 0, squares = 0;
    for (size_t i = 0; i < from->count; i++) {
        double y = nn_stored_at(actual, i), slope = to->at[i].value - from->at[i].value;
        double gap = y - from->at[i].value;
        double slack = nn_last_rounding(from, fabs(y)) + fmax(from->at[i].error, to->at[i].error);
        double below = y - slack <= from->low ? -INFINITY : gap - slack;
        double above = y + slack >= from->high ? INFINITY : gap + slack;
        if (slope == 0 || !isfinite(gap) || !isfinite(slope))
            continue;
        low = fmax(low, (slope > 0 ? below : above) / slope);
        high = fmin(high, (slope > 0 ? above : below) / slope);
        if (isfinite(below) && isfinite(above)) {
            products += gap * slope;
            squares += slope * slope;
        }
    }
    double least = squares > 0 ? products / squares : NAN;
    if (low > high || (least >= low && least <= high))
        return least;
    return isfinite(low) && isfinite(high) ? (low + high) / 2 : NAN;
}

static double fit_through_span(nn_inquiry *q, const nn_estimate *from, const nn_estimate *to)
{
    const nn_tensor *actual = nn_trial_actual(q->trial, q->trial->output);
    nn_tensor start, end;
    double gains[2] = {0, 1};
    if (!inquiry_allows(q, carry_to_dump(q, from, q->arena, &start)))
        return NAN;
    /* Secants, since the layers after the suspect need not be linear. */
    for (int turn = 0; turn < 3 && isfinite(gains[1]); turn++) {
        nn_estimate *blend = nn_blend(q, from, to, gains[1]);
        if (!blend || !inquiry_allows(q, carry_to_dump(q, blend, q->arena, &end)))
            return NAN;
        double products = 0, squares = 0;
        for (size_t i = 0, count = nn_count(actual); i < count; i++) {
            double slope = nn_stored_at(&end, i) - nn_stored_at(&start, i);
            products += slope * (nn_stored_at(actual, i) - nn_stored_at(&start, i));
            squares += slope * slope;
        }
        if (!(squares > 0))
            return turn > 0 ? gains[1] : NAN;
        double next = gains[0] + (gains[1] - gains[0]) * products / squares;
        gains[0] = gains[1];
        gains[1] = next;
        start = end;
    }
    return gains[1];
}

double nn_fit_blend(nn_inquiry *q, const nn_estimate *from, const nn_estimate *to)
{
    if (!from || !to || inquiry_is_over(q))
        return NAN;
    return q->actual ? fit_directly(from, to, q->actual) : fit_through_span(q, from, to);
}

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

/* The sum of squared differences, leaving out the elements that `excuses` does. */
static double span_residual(const nn_tensor *expected, const nn_tensor *actual,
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
    if (inquiry_allows(q, carry_to_dump(q, e, &arena, &dumped)))
        residual = span_residual(&dumped, actual, q->actual ? e : NULL, &equal);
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
    if (!e || inquiry_is_over(q))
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
    if (!is_integer || inquiry_is_over(q) ||
        (!variant->profile && q->sound->multipliers && nn_profile_is_sound(q->profile)))
        return;
    nn_variant same = *variant;
    same.profile = variant->profile ? variant->profile : q->profile;
    nn_estimate *results = estimate_of_results(q, &same);
    if (results && results->count == q->sound->count)
        weigh_estimate(q, results, bug);
}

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
    if (!inquiry_allows(q, nn_pass_site(trial, &q->pass, q->suspect, arena, &q->site)) ||
        !inquiry_allows(q, nn_site_operands(&q->site, arena, &q->operands)))
        return;
    q->op = q->site.node->op;
    q->reads_fed_input = reads_fed_input(trial, &q->site, &q->operands);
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
    for (size_t i = 0; i < nn_cause_count && !inquiry_is_over(q); i++) {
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
    double residual = span_residual(expected, actual, NULL, &equal);
    /* Among so many hypotheses, one could match a few values by chance. */
    if (needs_proof && nn_count(actual) - equal < 16)
        return NN_OK;
    q->enough = residual / 10;

    for (size_t k = trial->count; k-- > 0 && !inquiry_is_over(q);) {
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
