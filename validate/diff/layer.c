/* Judges one layer that the profile does not reproduce: by the bounds of legal arithmetic, and then
 * by the wider ones of Winograd's transforms, an NPU's coarse arithmetic and fusion. */
#include "validate/diff/inquiry.h"

#include <math.h>

typedef struct {
    nn_trial *trial;
    const nn_site *site;
    const nn_tensor *results;
    nn_arena *arena;
    double most_squares; /* that another reading's errors may add up to; 0 for any */
} hearing;

/* Over all dumped outputs. `worst` is the first one that fails. */
static nn_agreement agree_outputs(const hearing *h, const nn_estimate *estimates, size_t *worst)
{
    nn_agreement all = {.is_legal = true, .is_coarse = true};
    for (size_t k = h->site->layer->out.count; k-- > 0;) {
        const nn_tensor *actual = nn_trial_actual(h->trial, k);
        const nn_tensor *result = h->results ? &h->results[k] : NULL;
        if (!actual)
            continue;
        nn_agreement a = nn_agree(&estimates[k], actual, result);
        /* Indices and counts do not round, and can be too large for a float64 to tell apart. */
        if (result && nn_is_integer(actual) && !nn_is_quantized(actual))
            a.is_legal = a.is_coarse = nn_same_bits(result, actual);
        if (!a.is_legal && worst)
            *worst = k;
        all.is_legal = all.is_legal && a.is_legal;
        all.is_coarse = all.is_coarse && a.is_coarse;
        all.squares += a.squares;
        nn_raise_distance(&all.distance, a.distance);
    }
    return all;
}

/* For layers without a usable bound: how near they are to the profile's result. */
static nn_status judge_nearness(const hearing *h)
{
    nn_trial *trial = h->trial;
    if (!h->results)
        return NN_OK;
    const nn_tensor *actual = nn_trial_actual(trial, trial->output);
    const nn_tensor *result = &h->results[trial->output];
    nn_distance distance = trial->isolated;
    if (!distance.is_known || nn_count(actual) != nn_count(result) ||
        (nn_is_integer(actual) && !nn_is_quantized(actual)))
        return NN_OK;
    double unit = nn_unit_roundoff(nn_precision_of(&h->site->method), NN_NEAREST_EVEN);
    if (!distance.in_steps) {
        if (distance.max <= fmin(1024 * unit, 0x1p-7)) {
            nn_trial_passes(trial, NN_BY_SPREAD);
            return NN_OK;
        }
    } else if (distance.max <= 2) {
        double sum = 0, count = (double)nn_count(actual);
        for (size_t i = 0; i < nn_count(actual); i++)
            sum += nn_stored_at(actual, i) - nn_stored_at(result, i);
        if (fabs(sum) <= 0.25 * count + 2 * sqrt(count))
            nn_trial_passes(trial, NN_BY_COARSE);
        return NN_OK;
    }
    if (distance.max > (distance.in_steps ? 8 : fmin(0x1p17 * unit, 0.125)))
        return NN_OK;
    return nn_trial_unchecked(trial,
                              "it rounds too often for any bound, and no profile matches it");
}

/* Sets `basis` if the site, under the variant, agrees with the dump. */
static nn_status try_site(const hearing *h, const nn_site *site, const nn_variant *variant,
                          nn_basis if_sound, nn_basis *basis)
{
    nn_estimate *estimates;
    nn_status status = nn_site_estimate(site, variant, h->arena, &estimates);
    if (status != NN_OK)
        return nn_is_fatal(status) ? status : NN_OK;
    /* The result is still stored as the layer's precision has it. */
    for (size_t k = 0; k < site->layer->out.count; k++)
        if (estimates[k].like.type == NN_F32)
            estimates[k].format = nn_precision_of(&h->site->method);
    double inherited = if_sound == NN_BY_FUSION ? nn_fused_average_error(h->trial, site) : 0;
    for (size_t i = 0; inherited > 0 && estimates->format && i < estimates->count; i++)
        estimates->at[i].error += inherited;
    nn_agreement a = agree_outputs(h, estimates, NULL);
    bool is_near = h->most_squares == 0 || a.squares < h->most_squares;
    if (a.is_coarse && is_near && !nn_is_vacuous(&estimates[h->trial->output])) {
        *basis = if_sound;
        if (if_sound == NN_BY_FUSION)
            h->trial->isolated = a.distance;
    }
    return NN_OK;
}

static nn_status try_fusion(const hearing *h, nn_agreement plain, nn_basis *basis)
{
    /* Rounding before or after a RESHAPE gives the same, so fusion could only excuse its faults. */
    if (!nn_layer_rounds(h->trial->judge, h->site->position))
        return NN_OK;
    /* Likewise if all but a few values are exact, as in a MAXIMUM, though those few would fit. A
     * CONCATENATION may have exact parts beside fused ones. */
    bool is_telling =
        plain.distance.in_steps && h->site->node->op->family != NN_FAMILY_CONCATENATION;
    nn_fusion ways[NN_MOST_FUSIONS];
    size_t count = nn_list_fusions(h->trial, h->site, ways);
    for (size_t k = 0; k < count && !*basis; k++) {
        nn_arena scratch = {0};
        hearing own = {h->trial, h->site, h->results, &scratch, is_telling ? 2 * plain.squares : 0};
        nn_site fused;
        nn_status status = nn_fuse_inputs(h->trial, h->site, ways[k], &scratch, &fused);
        if (status == NN_OK)
            status = try_site(&own, &fused, NULL, NN_BY_FUSION, basis);
        nn_arena_free(&scratch);
        if (nn_is_fatal(status))
            return status;
    }
    return NN_OK;
}

/* Weighted layers only get a mark: whether their sums may be narrow depends on the whole dump. */
static nn_status try_narrow_sums(const hearing *h, const nn_variant *operands, nn_basis *basis)
{
    nn_format format = nn_precision_of(&h->site->method);
    nn_profile narrow = *h->site->method.profile;
    nn_variant variant = *operands;
    narrow.real.product = narrow.real.accumulator = format;
    variant.profile = &narrow;
    bool is_f16 = format == NN_FORMAT_F16;
    if (!h->trial->sums_floats)
        return is_f16 || h->site->node->op->family != NN_FAMILY_RESIZE
                   ? try_site(h, h->site, &variant, NN_BY_NARROW_SUMS, basis)
                   : NN_OK;
    nn_estimate *e;
    if (is_f16 && nn_site_estimate(h->site, &variant, h->arena, &e) == NN_OK) {
        const nn_tensor *actual = nn_trial_actual(h->trial, 0);
        double bias;
        h->trial->fits_narrow_sums = nn_agree(e, actual, NULL).outside == 0 &&
                                     nn_sum_noise(e, actual, &bias) <= 3.5 && bias <= 0.5;
    }
    return NN_OK;
}

static nn_status try_float_ways(const hearing *h, nn_estimate *estimates, nn_basis *basis)
{
    nn_variant operands;
    NN_TRY(nn_site_operands(h->site, h->arena, &operands));
    bool is_narrow = nn_precision_of(&h->site->method) != NN_FORMAT_F32;
    if (is_narrow && operands.in[0].type == NN_F32) {
        nn_variant wide = operands;
        wide.precision = NN_FORMAT_F32;
        NN_TRY(
            try_site(h, h->site, &wide, estimates[0].format ? NN_BY_BOUNDS : NN_BY_COARSE, basis));
    }
    if (!estimates[h->trial->output].format)
        return NN_OK;
    if (!*basis &&
        nn_allow_for_winograd(h->site->node->op, &operands, nn_trial_actual(h->trial, 0),
                              &estimates[0]) &&
        agree_outputs(h, estimates, NULL).is_legal)
        *basis = NN_BY_WINOGRAD;
    if (!*basis && is_narrow)
        NN_TRY(try_narrow_sums(h, &operands, basis));
    return NN_OK;
}

/* Wide bounds must not excuse a known bug. Once a dump has shown itself to be an NPU's, large
 * layers are left to the test of their means, which is sharp there. */
static nn_status pass_unless_explained(const hearing *h, nn_basis basis, size_t count)
{
    enum { LARGE = 4096, SHOWN = 3 };
    const nn_judge *judge = h->trial->judge;
    size_t alike = 0;
    for (size_t t = 0; t < judge->trial_count; t++)
        alike += judge->trials[t].basis == basis;
    nn_finding finding = {0};
    if (basis > NN_BY_BOUNDS && (count < LARGE || alike < SHOWN))
        NN_TRY(nn_inquire(h->trial, true, &finding));
    if (finding.cause)
        return NN_OK;
    nn_trial_passes(h->trial, basis);
    if (basis == NN_BY_COARSE && count < 64)
        h->trial->note = "it has so few values that a biased rounding could hide in it";
    return NN_OK;
}

static nn_status judge_by_bounds(const hearing *h, nn_estimate *estimates)
{
    nn_trial *trial = h->trial;
    nn_distance from_profile = trial->isolated;
    nn_agreement a = agree_outputs(h, estimates, &trial->output);
    const nn_estimate *e = &estimates[trial->output];
    bool is_reproduced = trial->matched != 0;
    trial->sums_floats = e->format && h->site->node->op->accumulator_at;
    if (!is_reproduced && nn_needs_bits(h->site, e))
        return NN_OK;
    if (!is_reproduced && a.is_legal && nn_is_vacuous(e))
        return judge_nearness(h);
    trial->isolated = a.distance.is_known ? a.distance : from_profile;
    if (!is_reproduced && !a.is_legal)
        NN_TRY(nn_trial_find_profile(trial, 0, NULL, &is_reproduced));
    if (is_reproduced || a.is_legal) {
        nn_trial_passes(trial, is_reproduced ? NN_BY_PROFILE : NN_BY_BOUNDS);
        return NN_OK;
    }

    nn_basis basis = a.is_coarse ? NN_BY_COARSE : NN_BY_NOTHING;
    if (!basis)
        NN_TRY(try_float_ways(h, estimates, &basis));
    if (!basis)
        NN_TRY(try_fusion(h, a, &basis));
    return basis ? pass_unless_explained(h, basis, e->count) : NN_OK;
}

static nn_status judge_at_its_precision(const hearing *h)
{
    nn_trial *trial = h->trial;
    const nn_site *site = h->site;
    bool judged = false;
    if (h->results && !trial->matched)
        NN_TRY(nn_judge_ties(trial, site, h->results, h->arena, &judged));
    if (judged)
        return NN_OK;

    nn_estimate *estimates = NULL;
    nn_status status = nn_estimate_layer(trial, site, h->arena, &estimates);
    if (status == NN_OK)
        return judge_by_bounds(h, estimates);
    if (nn_is_fatal(status) || !h->results)
        return status;
    NN_TRY(nn_trial_find_profile(trial, 0, NULL, &judged));
    if (!judged)
        return judge_nearness(h);
    nn_trial_passes(trial, NN_BY_PROFILE);
    return NN_OK;
}

nn_status nn_judge_layer(nn_trial *trial, const nn_site *site, const nn_tensor *results,
                         nn_arena *arena)
{
    hearing h = {trial, site, results, arena};
    NN_TRY(judge_at_its_precision(&h));
    if (trial->status != NN_LAYER_FAULT || trial->judge->precision_is_declared)
        return NN_OK;

    /* A device may run single layers in 16 bits. */
    nn_format shown = nn_shown_format(nn_trial_actual(trial, trial->output));
    if (!shown || shown == nn_precision_of(&site->method))
        return NN_OK;
    nn_site narrow = *site;
    narrow.method.precision = trial->precision = shown;
    h.site = &narrow;
    trial->tested = 0;
    NN_TRY(judge_at_its_precision(&h));
    if (trial->status == NN_LAYER_ROUNDING && !trial->note)
        trial->note = shown == NN_FORMAT_F16 ? "judged as float16, which its values show"
                                             : "judged as bfloat16, which its values show";
    return NN_OK;
}
