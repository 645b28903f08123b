#include "validate/diff/evidence/spread.h"

#include "validate/diff/evidence/fusion.h"
#include "validate/diff/evidence/residuals.h"

struct nn_span_target {
    nn_estimate estimate;
};

/* The largest error of a uniform noise like the device's. */
static double noise_width(const nn_estimate *e, const nn_accuracy *a, size_t i)
{
    double typical = nn_typical_at(e, i);
    /* The limit on a float32 sum is for the worst order and signs; real ones stay near 1 u B. */
    if (e->format && e->terms > 16 && !a->inside && a->winograd == 0 && a->of_terms == 0 &&
        e->typical.of_bound > 0 && e->typical.of_bound * sqrt((double)e->terms) < 2)
        typical *= 4 / sqrt((double)e->terms);
    return typical;
}

static void dither(nn_estimate *e, const nn_accuracy *a, uint64_t seed)
{
    /* Where bounds say nothing, as in a long sequence, float32 devices still agree to 14 bits. */
    double most = !e->format ? INFINITY : nn_peak_of(e) * (a->inside || a->name ? 0x1p-5 : 0x1p-14);
    if (!e->format && !nn_is_quantized(&e->like))
        return;
    for (size_t i = 0; i < e->count; i++) {
        if (!isfinite(e->at[i].value))
            continue;
        e->at[i].value += nn_noise_at(seed, i) * fmin(noise_width(e, a, i), most) +
                          (e->format ? 0 : a->bias) * nn_noise_at(~seed, i % e->channels);
    }
}

static nn_status simulate_layer(const nn_layer_span *span, nn_pass *pass, size_t k,
                                const nn_accuracy *accuracy, uint64_t seed, nn_arena *arena)
{
    nn_layer_call call;
    nn_estimate *estimates;
    NN_TRY(nn_pass_call(span, pass, k, arena, &call));
    bool is_plain =
        !nn_layer_rounds(span->replay, span->layers[k]) && !nn_has_printed_operand(&call);
    if (is_plain || nn_estimate_call(&call, NULL, accuracy, arena, &estimates) != NN_OK)
        return nn_pass_run(span, pass, k, k + 1, &span->replay->profiles[0], arena);
    NN_NEW(arena, call.error, pass->outputs[k], call.layer->out.count);
    for (size_t i = 0; i < call.layer->out.count; i++) {
        if (!estimates[i].at)
            continue;
        dither(&estimates[i], accuracy, seed * span->count + k);
        NN_TRY(nn_estimate_round(&estimates[i], arena, call.error, &pass->outputs[k][i]));
    }
    return NN_OK;
}

/* Leaves the layer's unrounded outputs in the pass, and gives its estimates. */
static nn_status run_unrounded(const nn_layer_span *span, nn_pass *pass, size_t k,
                               nn_unrounded_span target, nn_arena *arena, nn_estimate **estimates)
{
    const nn_accuracy exact = {.inputs = target >= NN_WIDE ? NN_FORMAT_F32 : NN_FORMAT_UNSET};
    nn_layer_call call, fused;
    NN_TRY(nn_pass_call(span, pass, k, arena, &call));
    if (target == NN_FUSED_INPUT && k == 0) {
        NN_TRY(nn_fuse_inputs(&call, (nn_fusion){.input = 0}, arena, &fused));
        call = fused;
    }
    NN_NEW(arena, call.error, pass->outputs[k], call.layer->out.count);
    NN_TRY(nn_estimate_call(&call, NULL, &exact, arena, estimates));
    for (size_t i = 0; i < call.layer->out.count && k + 1 < span->count; i++) {
        nn_estimate *e = &(*estimates)[i];
        if (e->at && target >= NN_UNSATURATED)
            nn_lift_saturation(&call, e);
        if (e->at)
            NN_TRY(nn_estimate_unrounded(e, arena, call.error, &pass->outputs[k][i]));
    }
    return NN_OK;
}

static nn_status compute_target(nn_spread *s, nn_unrounded_span target, nn_arena *scratch)
{
    const nn_layer_span *span = s->span;
    nn_estimate *estimates = NULL, *kept = &s->targets[target].estimate;
    nn_pass pass;
    NN_TRY(nn_pass_start(span, scratch, &pass));
    nn_status status = NN_OK;
    for (size_t k = 0; k < span->count && status == NN_OK; k++)
        status = run_unrounded(span, &pass, k, target, scratch, &estimates);
    if (nn_is_fatal(status) || (status != NN_OK && target != NN_SATURATED))
        return status;
    if (status != NN_OK || !estimates || !estimates[span->output].at) {
        /* Some layer has no unrounded form, so the profile's result has to serve. */
        nn_method method = nn_span_method(span, span->count - 1, &span->replay->profiles[0]);
        NN_TRY(nn_span_run(span, method.profile, scratch, &pass));
        const nn_tensor *result = &pass.outputs[span->count - 1][span->output];
        return nn_estimate_from(result, result, &method, &s->arena, span->replay->error, kept);
    }
    const nn_estimate *e = &estimates[span->output];
    *kept = (nn_estimate){e->like,    nn_arena_copy(&s->arena, e->at, e->count, sizeof *e->at),
                          e->count,   e->channels,
                          e->low,     e->high,
                          e->zero,    e->format,
                          e->rounding};
    return kept->at ? NN_OK : nn_out_of_memory(span->replay->error);
}

static nn_status find_target(nn_spread *s, nn_unrounded_span target, nn_estimate **estimate)
{
    *estimate = &s->targets[target].estimate;
    nn_arena scratch = {0};
    nn_status status = (*estimate)->at ? NN_OK : compute_target(s, target, &scratch);
    nn_arena_free(&scratch);
    return status;
}

static nn_status measure_deviation(nn_spread *s, const nn_estimate *e, const nn_tensor *t,
                                   nn_deviation *d)
{
    nn_error *error = s->span->replay->error;
    *d = (nn_deviation){0};
    NN_CHECK(error, e->count > 0 && nn_count(t) == e->count, "its size depends on rounding");
    NN_NEW(&s->arena, error, d->channel_rms, e->channels);
    for (size_t i = 0; i < e->count; i++) {
        double x = nn_clamped_at(e, i), y = nn_stored_at(t, i);
        double gap = x == y || isnan(x) ? 0 : isnan(x - y) ? INFINITY : fabs(x - y);
        d->max = gap > d->max ? gap : d->max;
        d->rms += gap * gap;
        d->channel_rms[i % e->channels] += gap * gap;
    }
    d->rms = sqrt(d->rms / (double)e->count);
    for (size_t c = 0; c < e->channels; c++)
        d->channel_rms[c] = sqrt(d->channel_rms[c] * (double)e->channels / (double)e->count);
    return NN_OK;
}

/* `by_layer` is NULL for the profile itself. */
static nn_status add_device(nn_spread *s, const nn_accuracy *by_layer, uint64_t seed,
                            nn_arena *scratch)
{
    const nn_layer_span *span = s->span;
    nn_estimate *target;
    nn_pass pass;
    nn_deviation d;
    NN_TRY(find_target(s, NN_SATURATED, &target));
    NN_TRY(by_layer
               ? nn_pass_start(span, scratch, &pass)
               : nn_span_run(span, &span->replay->profiles[span->replay->leader], scratch, &pass));
    for (size_t k = 0; by_layer && k < span->count; k++)
        NN_TRY(simulate_layer(span, &pass, k, &by_layer[k], seed, scratch));
    NN_TRY(measure_deviation(s, target, &pass.outputs[span->count - 1][span->output], &d));
    if (!s->sound.channel_rms)
        s->sound = d;
    s->sound.max = fmax(s->sound.max, d.max);
    s->sound.rms = fmax(s->sound.rms, d.rms);
    for (size_t c = 0; c < target->channels; c++)
        s->sound.channel_rms[c] = fmax(s->sound.channel_rms[c], d.channel_rms[c]);
    return NN_OK;
}

static nn_status add_devices(nn_spread *s, const nn_accuracy *by_layer, uint64_t count)
{
    nn_status status = NN_OK;
    for (uint64_t seed = 1; seed <= count && status == NN_OK; seed++) {
        nn_arena scratch = {0};
        status = add_device(s, by_layer, seed, &scratch);
        nn_arena_free(&scratch);
    }
    return status;
}

nn_status nn_spread_start(const nn_layer_span *span, nn_spread *spread)
{
    *spread = (nn_spread){span};
    NN_NEW(&spread->arena, span->replay->error, spread->targets, NN_UNROUNDED_COUNT);
    return add_devices(spread, NULL, 1);
}

nn_status nn_spread_widen(nn_spread *spread, const nn_accuracy *by_layer)
{
    /* A few values need more tries to show their spread. */
    return add_devices(spread, by_layer, spread->targets->estimate.count < 4096 ? 4 : 1);
}

static bool adds_nothing(const nn_layer_span *span, nn_unrounded_span target)
{
    nn_storage storage =
        nn_storage_of(span->replay, span->layers[0],
                      nn_span_method(span, 0, &span->replay->profiles[0]).precision);
    bool is_quantized = storage <= NN_STORED_INT16;
    return (target == NN_WIDE && (is_quantized || storage == NN_STORED_F32)) ||
           (target == NN_UNSATURATED && !is_quantized) ||
           (target == NN_FUSED_INPUT && storage == NN_STORED_F32);
}

static void compare_spreads(const nn_deviation *dump, const nn_deviation *sound,
                            const nn_estimate *e, nn_residuals *r)
{
    /* One value that rounds the other way is no spread. */
    double least = nn_last_rounding(e, nn_peak_of(e)) / sqrt((double)e->count);
    r->spread = dump->rms / (sound->rms + least);
    r->channel_spread = 0;
    for (size_t c = 0; c < e->channels && e->count >= 16 * e->channels; c++)
        r->channel_spread =
            fmax(r->channel_spread,
                 dump->channel_rms[c] / (sound->channel_rms[c] + sound->rms / 2 + least));
}

nn_status nn_spread_evidence(nn_spread *s, nn_unrounded_span target, const nn_accuracy *wanted,
                             nn_evidence *evidence)
{
    const nn_tensor *actual = nn_span_actual(s->span, s->span->output);
    nn_error *error = s->span->replay->error;
    nn_estimate *e;
    nn_deviation dump;
    if (adds_nothing(s->span, target))
        return nn_fail(error, NN_UNSUPPORTED, "it has no such form");
    NN_TRY(find_target(s, target, &e));
    /* The largest of many errors varies more than their mean, and most among floats of all sizes.
     */
    for (size_t i = 0; i < e->count; i++)
        e->at[i].error =
            wanted->spread * s->sound.max * (e->format ? 2 : 1) + (e->format ? 0 : 0.5);
    NN_TRY(nn_measure_residuals(e, actual, wanted, error, evidence));
    NN_TRY(nn_measure_decoys(e, wanted, error, evidence));
    NN_TRY(measure_deviation(s, e, actual, &dump));
    compare_spreads(&dump, &s->sound, e, &evidence->dump);
    evidence->output = s->span->output;
    return NN_OK;
}
