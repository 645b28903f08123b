#include "report/compare.h"

#include "report/remedies.h"
#include "validate/remarks.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static nn_label phrase(const char *format, ...) NN_PRINTF(1, 2);
static nn_label phrase(const char *format, ...)
{
    nn_label label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const nn_skipped_input *)a)->path, ((const nn_skipped_input *)b)->path);
}

nn_status nn_make_compare_report(nn_comparison *comparison, nn_compare_report *report,
                                 nn_arena *arena, nn_error *error)
{
    if (comparison->skipped_count > 1)
        qsort(comparison->skipped, comparison->skipped_count, sizeof *comparison->skipped, by_path);
    nn_sort_advice(comparison->advice);
    report->comparison = comparison;
    return nn_rank_layers(comparison, &report->ranks, &report->rank_count, arena, error);
}

const nn_rank *nn_rank_of(const nn_compare_report *report, const nn_compared_layer *layer)
{
    for (size_t i = 0; i < report->rank_count; i++)
        if (report->ranks[i].layer == layer)
            return &report->ranks[i];
    return NULL;
}

nn_label nn_decibel_label(double decibels)
{
    if (isfinite(decibels))
        return phrase("%.1f", decibels);
    return phrase("%s", isnan(decibels) ? "-" : decibels > 0 ? "exact" : "lost");
}

nn_label nn_share_label(double share)
{
    if (isnan(share) || share < 0.001)
        return phrase("%s", isnan(share) ? "-" : share > 0 ? "<0.1%" : "0%");
    return share < 1 && share > 0.999 ? phrase(">99.9%%") : phrase("%.1f%%", 100 * share);
}

nn_label nn_worst_channel_label(const nn_compared_layer *layer)
{
    if (layer->channel_count == 0 || nn_noise_share(layer->weights) == 0)
        return phrase("-");
    size_t worst = nn_worst_channel(layer);
    return phrase("%s (%zu)", nn_decibel_label(nn_decibels(layer->channels[worst])).text, worst);
}

nn_label nn_output_label(const nn_compared_output *output)
{
    const nn_output_sums *s = &output->sums;
    double snr = nn_decibels(s->energy);
    nn_label ratio = s->energy.non_finite > 0
                         ? phrase("%.0f values are not finite", s->energy.non_finite)
                         : phrase("%s%s", nn_decibel_label(snr).text, isfinite(snr) ? " dB" : "");
    if (s->rows == 0)
        return ratio;
    return phrase("%s; top-1 agrees in %s of %s (%s)", ratio.text,
                  nn_grouped((size_t)s->agreeing).text, nn_grouped((size_t)s->rows).text,
                  nn_share_label(s->agreeing / s->rows).text);
}

nn_label nn_accuracy_label(const nn_comparison *c)
{
    const nn_output_sums *s = c->output_count > 0 ? &c->outputs[0].sums : NULL;
    if (!s || s->labelled == 0)
        return (nn_label){""};
    return phrase("float %.1f%%, quantized %.1f%%, on %s input%s",
                  100 * s->float_right / s->labelled, 100 * s->right / s->labelled,
                  nn_grouped((size_t)s->labelled).text, s->labelled == 1 ? "" : "s");
}

nn_label nn_coverage_label(const nn_comparison *c)
{
    size_t named = 0, paired = nn_paired_count(c);
    for (size_t i = 0; i < c->layer_count; i++)
        named += c->layers[i].paired_by == NN_PAIRED_BY_NAME;
    return phrase("%s input%s%s; %zu of %zu layers paired, %zu by name and %zu by structure",
                  nn_grouped(c->input_count).text, c->input_count == 1 ? "" : "s",
                  c->skipped_count ? phrase(", %zu skipped", c->skipped_count).text : "", paired,
                  c->layer_count, named, paired - named);
}

nn_label nn_ranking_label(const nn_compare_report *report)
{
    size_t count = report->comparison->ranked_count;
    if (report->rank_count == 0)
        return phrase("No layer adds noise to the outputs");
    if (count == 0)
        return phrase("Layers by their own noise; its effect on the outputs was not measured");
    return phrase("Layers by the noise that they put into the outputs, on %zu input%s", count,
                  count == 1 ? "" : "s");
}

nn_label nn_noisiest_label(const nn_compare_report *report)
{
    const nn_compared_layer *worst = report->ranks[0].layer;
    for (size_t i = 1; i < report->rank_count; i++)
        if (nn_own_snr(report->ranks[i].layer) < nn_own_snr(worst))
            worst = report->ranks[i].layer;
    return phrase("The noisiest layer in itself is op %d (%s), %s%s", worst->op,
                  nn_short_name(worst->type, 32).text,
                  isfinite(nn_own_snr(worst)) ? nn_decibel_label(nn_own_snr(worst)).text
                                              : "whose signal is lost",
                  isfinite(nn_own_snr(worst)) ? " dB" : "");
}

const char *nn_likely_source(const nn_compared_layer *layer)
{
    const nn_layer_sums *s = &layer->sums;
    if (s->own.non_finite > 0)
        return "overflow";
    double own = nn_noise_share(s->own), weights = nn_noise_share(layer->weights);
    if (weights > own / 2)
        return "weights";
    if (nn_clipped_share(layer) > 0.001)
        return "clipping";
    return nn_range_used(layer) < 0.25 ? "unused range" : "";
}
