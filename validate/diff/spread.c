/* Judges a span whose inner tensors are not dumped. Worst-case bounds multiply from layer to layer,
 * so the span is instead run as several sound back ends might run it, with coarse rounding or with
 * none, and the dump has to be about as near to the profile's result as those are. */
#include "validate/diff/inquiry.h"

#include <math.h>

/* Each fused one goes further: it does not saturate either, and then not even the span's input. */
typedef enum { DITHERED, FUSED, FUSED_UNSATURATED, FUSED_WITH_INPUT } back_end;

typedef struct {
    double max, rms;
    double *channel_rms;
    size_t count, channels;
} deviation;

double nn_noise_at(uint64_t seed, uint64_t i)
{
    uint64_t z = (seed * 0x632be59bd9b4e019U + i + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-52 - 1;
}

static void dither(nn_estimate *e, uint64_t seed)
{
    double terms = (double)e->terms, share = 1;
    if (e->terms > 0)
        share = fmin(1, e->quantizes_input ? 2 / sqrt(terms) : (4 + sqrt(terms) / 2) / (terms + 2));
    bool has_bounds = !nn_is_vacuous(e);
    for (size_t i = 0; i < e->count; i++) {
        nn_real *x = &e->at[i];
        if (!isfinite(x->value))
            continue;
        if (e->format) {
            double rounding = nn_last_rounding(e, fabs(x->value));
            bool is_bounded = has_bounds && isfinite(x->error);
            x->value +=
                nn_noise_at(seed, i) * (rounding + (is_bounded ? share * x->error : 64 * rounding));
        } else if (nn_is_quantized(&e->like)) {
            /* An NPU's errors lean one way in each channel. */
            x->value += nn_noise_at(seed, i) * fmax(e->coarse_limit - 0.5, x->error) +
                        0.15 * nn_noise_at(~seed, i % e->channels);
        }
    }
}

static nn_status emulate_layer(const nn_trial *trial, nn_pass *pass, size_t k, back_end kind,
                               uint64_t seed, nn_arena *arena)
{
    const nn_judge *judge = trial->judge;
    nn_site site, fused;
    nn_estimate *estimates;
    NN_TRY(nn_pass_site(trial, pass, k, arena, &site));
    if (kind == FUSED_WITH_INPUT && k == 0 &&
        nn_fuse_inputs(trial, &site, (nn_fusion){.input = 0}, arena, &fused) == NN_OK)
        site = fused;
    if (kind != DITHERED)
        site.method.precision = NN_FORMAT_F32;
    bool is_plain = kind == DITHERED && !nn_layer_rounds(judge, trial->layers[k]) &&
                    !nn_has_printed_operand(trial, site.layer);
    if (is_plain || nn_estimate_printed(trial, &site, arena, &estimates) != NN_OK)
        return nn_pass_run(trial, pass, k, k + 1, &judge->profiles[0], arena);

    nn_method method = nn_trial_method(trial, k, &judge->profiles[0]);
    NN_NEW(arena, judge->error, pass->outputs[k], site.layer->out.count);
    for (size_t i = 0; i < site.layer->out.count; i++) {
        nn_estimate *e = &estimates[i];
        if (!e->at)
            continue;
        if (e->like.type == NN_F32)
            e->format = nn_precision_of(&method);
        if (kind == DITHERED)
            dither(e, seed * trial->count + k);
        if (kind == DITHERED || k == trial->count - 1) {
            NN_TRY(nn_estimate_round(e, arena, judge->error, &pass->outputs[k][i]));
            continue;
        }
        if (kind >= FUSED_UNSATURATED)
            nn_lift_saturation(&site, e);
        NN_TRY(nn_estimate_unrounded(e, arena, judge->error, &pass->outputs[k][i]));
    }
    return NN_OK;
}

/* The trial's output as such a back end gives it. Only that is kept, in `arena`. */
static nn_status emulate(const nn_trial *trial, back_end kind, uint64_t seed, nn_arena *arena,
                         nn_tensor *output)
{
    nn_arena scratch = {0};
    nn_pass pass;
    nn_status status = nn_pass_start(trial, &scratch, &pass);
    for (size_t k = 0; k < trial->count && status == NN_OK; k++)
        status = emulate_layer(trial, &pass, k, kind, seed, &scratch);
    if (status == NN_OK)
        status = nn_tensor_copy(&pass.outputs[trial->count - 1][trial->output], output, arena,
                                trial->judge->error);
    nn_arena_free(&scratch);
    return status;
}

static nn_status measure_deviation(const nn_tensor *a, const nn_tensor *b, nn_arena *arena,
                                   nn_error *error, deviation *d)
{
    *d = (deviation){.count = nn_count(a), .channels = nn_last_dim(a)};
    NN_CHECK(error, d->count > 0 && nn_count(b) == d->count, "its size depends on rounding");
    NN_NEW(arena, error, d->channel_rms, d->channels);
    for (size_t i = 0; i < d->count; i++) {
        double x = nn_stored_at(a, i), y = nn_stored_at(b, i);
        double gap = x == y || (isnan(x) && isnan(y)) ? 0 : isnan(x - y) ? INFINITY : fabs(x - y);
        d->max = gap > d->max ? gap : d->max;
        d->rms += gap * gap;
        d->channel_rms[i % d->channels] += gap * gap;
    }
    d->rms = sqrt(d->rms / (double)d->count);
    for (size_t c = 0; c < d->channels; c++)
        d->channel_rms[c] = sqrt(d->channel_rms[c] * (double)d->channels / (double)d->count);
    return NN_OK;
}

static void widen_spread(deviation *spread, const deviation *d)
{
    if (!spread->channel_rms)
        *spread = *d;
    spread->max = fmax(spread->max, d->max);
    spread->rms = fmax(spread->rms, d->rms);
    for (size_t c = 0; c < d->channels; c++)
        spread->channel_rms[c] = fmax(spread->channel_rms[c], d->channel_rms[c]);
}

/* `step` is 1 for integers, which cannot differ by less. */
static bool is_within_spread(const deviation *d, const deviation *spread, double factor,
                             double step)
{
    double chance = 1 / sqrt((double)d->count), rows = (double)d->count / (double)d->channels;
    factor *= 1 + 4 * chance;
    if (!(d->rms <= factor * spread->rms + 2 * step * chance) ||
        !(d->max <= (step > 0 ? factor : 2 * factor) * spread->max + step))
        return false;
    for (size_t c = 0; c < d->channels && rows >= 16; c++)
        if (d->channel_rms[c] > factor * (2 * spread->channel_rms[c] + spread->rms / 4) + step)
            return false;
    return true;
}

typedef struct {
    nn_trial *trial;
    const nn_tensor *expected, *actual;
    deviation spread, dump; /* both from `expected` */
    double factor, step;
    bool is_within, is_plainly_within;
    nn_arena *arena;
} spread_test;

/* Widens the spread by one more back end; or, if it is fused, also tries the dump against it. */
static nn_status add_back_end(spread_test *t, back_end kind, uint64_t seed)
{
    nn_error *error = t->trial->judge->error;
    nn_tensor output;
    deviation d;
    nn_status status = emulate(t->trial, kind, seed, t->arena, &output);
    if (status != NN_OK)
        return kind == DITHERED || nn_is_fatal(status) ? status : NN_OK;
    NN_TRY(measure_deviation(t->expected, &output, t->arena, error, &d));
    if (kind < FUSED_UNSATURATED)
        widen_spread(&t->spread, &d);
    t->is_within = t->is_within || is_within_spread(&t->dump, &t->spread, t->factor, t->step);
    if (kind == DITHERED)
        return NN_OK;
    NN_TRY(measure_deviation(&output, t->actual, t->arena, error, &d));
    t->is_within = t->is_within || is_within_spread(&d, &t->spread, t->factor, t->step);
    return NN_OK;
}

static nn_status test_spread(spread_test *t)
{
    NN_TRY(measure_deviation(t->expected, t->actual, t->arena, t->trial->judge->error, &t->dump));
    NN_TRY(add_back_end(t, DITHERED, 1));
    t->is_plainly_within =
        t->is_within && t->dump.rms <= t->spread.rms / 2 && t->dump.max <= t->spread.max;
    if (t->is_plainly_within)
        return NN_OK;
    /* A few values need more tries to show their spread. */
    uint64_t tries = t->dump.count < 4096 ? 6 : 2;
    for (uint64_t seed = 2; seed <= tries; seed++)
        NN_TRY(add_back_end(t, DITHERED, seed));
    NN_TRY(add_back_end(t, FUSED, 0));
    for (back_end kind = FUSED_UNSATURATED; kind <= FUSED_WITH_INPUT && !t->is_within; kind++)
        NN_TRY(add_back_end(t, kind, 0));
    return NN_OK;
}

static bool is_too_wide(const spread_test *t)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < t->dump.count; i++) {
        low = fmin(low, nn_stored_at(t->expected, i));
        high = fmax(high, nn_stored_at(t->expected, i));
    }
    double range = t->step > 0 ? high - low : fmax(fabs(low), fabs(high));
    if (t->step == 0 && t->spread.max <= range / 1000)
        return false;
    /* A few values, or a softmax's, show too little of the layers before them. */
    const nn_node *last =
        nn_main_node(t->trial->judge->graph, nn_trial_layer(t->trial, t->trial->count - 1));
    bool shows_little = t->dump.count < 32 || (last && last->op->family == NN_FAMILY_SOFTMAX);
    return (shows_little && !t->is_plainly_within) ||
           nn_hidden_roundings(t->trial) > NN_LONGEST_SPAN ||
           !(t->spread.max <= range / 4 + 2 * t->step);
}

/* A few decisions can tip under any rounding, or under none that was tried. */
static bool hangs_on_decisions(const nn_trial *trial, const nn_tensor *actual)
{
    for (size_t k = 0; k < trial->count && nn_count(actual) < 4096; k++) {
        const nn_node *node = nn_main_node(trial->judge->graph, nn_trial_layer(trial, k));
        if (node && (node->op->kind == NN_DECIDES || node->op->kind == NN_CONTROLS))
            return true;
    }
    return false;
}

static nn_status judge_output(nn_trial *trial, const nn_tensor *expected, nn_arena *arena)
{
    bool is_long = nn_hidden_roundings(trial) > NN_LONGEST_SPAN;
    spread_test t = {trial, expected, nn_trial_actual(trial, trial->output), .arena = arena};
    t.factor = is_long ? 3 : 1.5;
    t.step = nn_is_integer(t.actual) ? 1 : 0;
    int first = nn_trial_layer(trial, 0)->index,
        last = nn_trial_layer(trial, trial->count - 1)->index;
    if (hangs_on_decisions(trial, t.actual))
        return nn_trial_unchecked(
            trial, "op %d to op %d end in decisions that any rounding can tip", first, last);
    trial->status = NN_LAYER_FAULT;
    NN_TRY(test_spread(&t));
    if (!t.is_within)
        return NN_OK;

    nn_finding finding = {0};
    if (!t.is_plainly_within)
        NN_TRY(nn_inquire(trial, true, &finding));
    if (finding.cause)
        return NN_OK;
    if (is_too_wide(&t))
        return nn_trial_unchecked(
            trial, "between op %d and op %d, legal rounding spreads too far to show a fault", first,
            last);
    nn_trial_passes(trial, NN_BY_SPREAD);
    return NN_OK;
}

nn_status nn_judge_spread(nn_trial *trial, const nn_pass *pass, nn_arena *arena)
{
    bool found;
    NN_TRY(nn_trial_find_profile(trial, 0, NULL, &found));
    nn_trial_passes(trial, NN_BY_PROFILE);
    const nn_tensor *results = pass->outputs[trial->count - 1];
    for (size_t i = 0; !found && i < nn_trial_layer(trial, trial->count - 1)->out.count; i++) {
        const nn_tensor *actual = nn_trial_actual(trial, i);
        if (!actual || nn_same_bits(&results[i], actual) || trial->status != NN_LAYER_ROUNDING)
            continue;
        trial->output = i;
        NN_TRY(judge_output(trial, &results[i], arena));
    }
    return NN_OK;
}

static bool is_open_span(const nn_trial *trial)
{
    return trial->tested != 0 && trial->matched == 0 && nn_hidden_roundings(trial) > 0 &&
           (trial->basis == NN_BY_SPREAD || trial->status == NN_LAYER_UNCHECKED);
}

nn_status nn_question_lone_spans(nn_judge *judge)
{
    size_t open = 0, reproduced = 0;
    for (size_t t = 0; t < judge->trial_count; t++) {
        open += is_open_span(&judge->trials[t]);
        reproduced += judge->trials[t].basis == NN_BY_PROFILE;
    }
    if (open == 0 || reproduced < 4 * open)
        return NN_OK;
    judge->is_mostly_reproduced = true;
    judge->refuted = 0;
    for (size_t t = 0; t < judge->trial_count; t++) {
        nn_trial *trial = &judge->trials[t];
        nn_finding finding = {0};
        if (is_open_span(trial) && nn_is_quantized(nn_trial_actual(trial, trial->output)))
            NN_TRY(nn_inquire(trial, true, &finding));
        if (finding.cause) {
            trial->status = NN_LAYER_FAULT;
            trial->basis = NN_BY_NOTHING;
            trial->note = NULL;
        }
        if (trial->status <= NN_LAYER_ROUNDING)
            judge->refuted |= trial->tested & ~trial->matched;
    }
    return NN_OK;
}
