/* From a failed trial to a fault: its cause and its effect. */
#include "validate/diff/inquiry.h"

#include <math.h>
#include <string.h>

static nn_status explain_overflow(const nn_trial *trial, nn_fault *f, nn_arena *arena)
{
    nn_trial wide = *trial;
    nn_pass pass;
    wide.precision = NN_FORMAT_F32;
    NN_TRY(nn_trial_run(&wide, &trial->judge->profiles[0], arena, &pass));
    double peak = 0, largest = nn_largest_finite(NN_FORMAT_F16);
    for (size_t k = 0; k < trial->count && peak <= largest; k++) {
        const nn_tensor *t = &pass.outputs[k][k + 1 < trial->count ? 0 : trial->output];
        for (size_t i = 0; t->type == NN_F32 && i < nn_count(t); i++)
            peak = fmax(peak, fabs(nn_real_at(t, i).value));
        f->layer = trial->layers[k];
    }
    int op = trial->judge->graph->layers[f->layer].index;
    f->cause = "float16-overflow";
    f->evidence = nn_arena_format(
        trial->judge->arena, "op %d overflows float16, whose largest value is 65,504: %s %.6g", op,
        peak > largest ? "in float32 it reaches"
                       : "an input or a weight is past it, though the result is at most",
        peak);
    return nn_tensor_copy(&pass.outputs[trial->count - 1][trial->output], &f->expected,
                          trial->judge->arena, trial->judge->error);
}

/* The estimate to describe errors by: the layer's own, or else the span's result give or take. */
static nn_status estimate_for_pattern(const nn_trial *trial, const nn_pass *pass, nn_arena *arena,
                                      nn_estimate *e)
{
    const nn_tensor *expected = &pass->outputs[trial->count - 1][trial->output];
    bool is_span = nn_hidden_roundings(trial) > 0, needs_bits = trial->judge->options->exact;
    nn_site site;
    nn_estimate *estimates;
    NN_TRY(nn_pass_site(trial, pass, trial->count - 1, arena, &site));
    if (!is_span && !needs_bits && nn_estimate_layer(trial, &site, arena, &estimates) == NN_OK) {
        *e = estimates[trial->output];
        if (!nn_needs_bits(&site, e))
            return NN_OK;
    }
    NN_TRY(nn_estimate_from(expected, expected, &site.method, arena, site.error, e));
    double peak = 0;
    for (size_t i = 0; i < e->count; i++)
        peak = isfinite(e->at[i].value) ? fmax(peak, fabs(e->at[i].value)) : peak;
    double noise = !e->format ? 1 : fmax(2 * nn_last_rounding(e, peak), peak * 0x1p-16);
    for (size_t i = 0; is_span && !needs_bits && i < e->count; i++)
        e->at[i].error = noise;
    return NN_OK;
}

static nn_status explain_by_inquiry(const nn_trial *trial, const nn_pass *pass, nn_fault *f,
                                    nn_arena *arena)
{
    nn_judge *judge = trial->judge;
    nn_finding finding;
    NN_TRY(nn_inquire(trial, false, &finding));
    f->layer = finding.layer;
    if (finding.cause) {
        f->cause = finding.cause->slug;
        f->evidence = nn_arena_format(judge->arena, "%s", finding.evidence);
        return NN_OK;
    }
    nn_estimate estimate;
    char pattern[400];
    NN_TRY(estimate_for_pattern(trial, pass, arena, &estimate));
    nn_describe_errors(&estimate, &f->actual, arena, pattern, sizeof pattern);
    f->evidence = nn_arena_format(
        judge->arena, "op %d%s fits no known bug: %s%s", judge->graph->layers[f->layer].index,
        trial->count > 1 ? ", or another layer of its span," : "", pattern,
        trial->fits_narrow_sums ? ". Errors of this size come from a float16 accumulator: if the "
                                  "device has one, declare it with --profile"
                                : "");
    return NN_OK;
}

static nn_status find_cause(const nn_trial *trial, const nn_pass *pass, nn_fault *f,
                            nn_arena *arena)
{
    nn_judge *judge = trial->judge;
    int op = judge->graph->layers[f->layer].index;
    if (trial->overflows)
        return explain_overflow(trial, f, arena);
    if (nn_count(&f->expected) != nn_count(&f->actual)) {
        f->evidence = nn_arena_format(judge->arena, "op %d gives shape %s instead of %s", op,
                                      nn_shape_text(&f->actual.shape).text,
                                      nn_shape_text(&f->expected.shape).text);
        return NN_OK;
    }
    if (!trial->is_legal)
        return explain_by_inquiry(trial, pass, f, arena);
    f->cause = "other-rounding";
    f->evidence =
        nn_arena_format(judge->arena, "op %d rounds in a legal way, but not as the profile %s does",
                        op, judge->profiles[0].name);
    return NN_OK;
}

static nn_status explain_in(nn_trial *trial, nn_arena *arena)
{
    nn_judge *judge = trial->judge;
    size_t last = trial->count - 1;
    const nn_layer *layer = nn_trial_layer(trial, last);
    const nn_dumped *dumped = &trial->dump->tensors[layer->out.id[trial->output]];
    nn_fault f = {.dump = (size_t)(trial->dump - judge->result->dumps),
                  .layer = trial->layers[last],
                  .layers = trial->layers,
                  .layer_count = trial->count,
                  .cause = "unknown",
                  .value = layer->out.id[trial->output],
                  .actual = dumped->tensor};
    nn_pass pass;
    nn_status status = trial->note
                           ? NN_UNSUPPORTED
                           : nn_trial_run(trial, &judge->profiles[judge->leader], arena, &pass);
    if (status == NN_OK)
        NN_TRY(nn_tensor_copy(&pass.outputs[last][trial->output], &f.expected, judge->arena,
                              judge->error));
    if (dumped->unwritten_count > 0) {
        f.cause = "unwritten";
        f.evidence = nn_unwritten_evidence(judge, layer->index, dumped);
    } else {
        NN_TRY(status);
        NN_TRY(find_cause(trial, &pass, &f, arena));
        if (strcmp(f.cause, "unknown") == 0) {
            nn_site site;
            NN_TRY(nn_pass_site(trial, &pass, last, arena, &site));
            NN_TRY(nn_excuse_heir(trial, &site, arena));
            if (trial->status != NN_LAYER_FAULT)
                return NN_OK;
        }
        NN_TRY(nn_measure_effect(judge, trial->dump, trial->layers[last], pass.outputs[last],
                                 &f.effect));
    }
    if (trial->overflows)
        f.effect = (nn_effect){0};
    nn_method method = nn_trial_method(trial, last, &judge->profiles[0]);
    return nn_add_fault(judge, &f, dumped, nn_precision_of(&method));
}

nn_status nn_explain_trial(nn_trial *trial)
{
    nn_arena arena = {0};
    nn_status status = explain_in(trial, &arena);
    nn_arena_free(&arena);
    return status;
}
