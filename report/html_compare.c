#include "report/compare.h"

#include "report/remedies.h"

#include <math.h>

enum { MOST_RANKS = 10, MOST_WEIGHT_PLOTS = 6, MOST_OPEN_ROWS = 40, MOST_SKIPPED = 100 };

/* A layer with more than this share of the outputs' noise is marked. */
static const double leading_share = 0.2;

typedef struct {
    FILE *stream;
    const nn_compare_report *report;
    const nn_comparison *comparison;
    nn_arena *arena;
    nn_error *error;
} compare_sheet;

static void print_summary(const compare_sheet *s)
{
    const nn_comparison *c = s->comparison;
    const nn_rank *first = s->report->ranks;
    char sentence[256] = "No layer adds noise to the outputs.";
    if (s->report->rank_count > 0)
        snprintf(sentence, sizeof sentence, "op %d (%.100s) causes the most noise, %.16s of it.",
                 first->layer->op, nn_short_name(first->layer->type, 40).text,
                 nn_share_label(first->share).text);
    const nn_compared_output *worst = c->outputs;
    for (size_t k = 1; k < c->output_count; k++)
        if (nn_noise_share(c->outputs[k].sums.energy) > nn_noise_share(worst->sums.energy))
            worst = &c->outputs[k];
    char headline[600] = "No outputs pair";
    if (c->output_count > 0)
        snprintf(headline, sizeof headline, "%s: %s",
                 c->output_count > 1 ? "Worst output" : "Output", nn_output_label(worst).text);
    nn_html_banner(s->stream, NN_TINT_PLAIN, headline, sentence);
    nn_html(s->stream, "<dl><dt>Float</dt><dd>%s</dd><dt>Against</dt><dd>%s</dd>", c->float_model,
            c->quant_model);
    nn_html(s->stream, "<dt>Measured</dt><dd>%s</dd>\n", nn_coverage_label(c).text);
    for (const nn_compared_output *o = c->outputs; o < c->outputs + c->output_count; o++) {
        nn_html(s->stream, "<dt>Output</dt><dd><code>%s</code> %s", nn_short_name(o->name, 60).text,
                nn_output_label(o).text);
        if (o->sums.worst_input && c->input_count > 1)
            nn_html(s->stream, "; worst on %s", o->sums.worst_input);
        fputs("</dd>\n", s->stream);
    }
    if (nn_accuracy_label(c).text[0])
        nn_html(s->stream, "<dt>Top-1 accuracy</dt><dd>%s</dd>\n", nn_accuracy_label(c).text);
    fputs("</dl>\n", s->stream);
}

/* An exact layer has no ratio to draw. */
static double drawn(double decibels)
{
    return decibels == INFINITY ? NAN : decibels;
}

static nn_status plot_layers(const compare_sheet *s)
{
    size_t count = s->comparison->layer_count;
    double *values;
    int *numbers;
    nn_tint *tints;
    const char **tips;
    NN_NEW(s->arena, s->error, values, 5 * count);
    NN_NEW(s->arena, s->error, numbers, count);
    NN_NEW(s->arena, s->error, tints, count);
    NN_NEW(s->arena, s->error, tips, count);
    double *own = values, *accumulated = own + count, *share = accumulated + count,
           *range = share + count, *clipped = range + count;
    bool has_ranges = false;
    for (size_t i = 0; i < count; i++) {
        const nn_compared_layer *l = &s->comparison->layers[i];
        const nn_rank *rank = nn_rank_of(s->report, l);
        own[i] = drawn(nn_own_snr(l));
        accumulated[i] = drawn(nn_accumulated_snr(l));
        share[i] = rank ? 100 * rank->share : 0;
        range[i] = 100 * nn_range_used(l);
        clipped[i] = 100 * nn_clipped_share(l);
        has_ranges |= l->span > 0 || clipped[i] > 0;
        numbers[i] = l->op;
        tints[i] = rank && rank->share > leading_share ? NN_TINT_WARNING : NN_TINT_PLAIN;
        tips[i] = nn_arena_format(s->arena, "op %d %.60s: own %s, accumulated %s", l->op, l->type,
                                  nn_decibel_label(nn_own_snr(l)).text,
                                  nn_decibel_label(nn_accumulated_snr(l)).text);
        if (!tips[i])
            return nn_out_of_memory(s->error);
    }
    fputs("<h2>Along the graph</h2>\n", s->stream);
    nn_html_plot(s->stream, &(nn_plot){"Signal to noise", "op", "dB; higher is better", count, own,
                                       accumulated, "own", "accumulated", tints, tips, numbers,
                                       .is_wide = true, .low_is_bad = true});
    nn_html_plot(s->stream, &(nn_plot){"Share of the noise", "op", "%", count, share,
                                       .tints = tints, .numbers = numbers, .is_wide = true});
    if (has_ranges)
        nn_html_plot(s->stream, &(nn_plot){"Ranges", "op", "%", count, range, clipped, "range used",
                                           "values clipped", .numbers = numbers, .is_wide = true});
    return NN_OK;
}

static void print_ranking(const compare_sheet *s)
{
    const nn_compare_report *r = s->report;
    if (r->rank_count == 0)
        return;
    nn_html(s->stream, "<h2>%s</h2>\n", nn_ranking_label(r).text);
    nn_html_table(s->stream, "op#|type|own dB#|of the noise#|look at|name");
    for (size_t i = 0; i < r->rank_count && i < MOST_RANKS; i++) {
        const nn_compared_layer *l = r->ranks[i].layer;
        nn_html(s->stream,
                "<tr><td class=\"n\">%d<td>%s<td class=\"n\">%s<td class=\"n\">%s"
                "<td>%s<td class=\"name\">%s\n",
                l->op, nn_short_name(l->type, 32).text, nn_decibel_label(nn_own_snr(l)).text,
                nn_share_label(r->ranks[i].share).text, nn_likely_source(l),
                nn_short_name(l->name, 34).text);
    }
    nn_html(s->stream, "</table><p>%s.</p>\n", nn_noisiest_label(r).text);
}

static nn_status plot_weights(const compare_sheet *s)
{
    size_t shown = 0;
    for (size_t i = 0; i < s->report->rank_count && shown < MOST_WEIGHT_PLOTS; i++) {
        const nn_compared_layer *l = s->report->ranks[i].layer;
        if (nn_noise_share(l->weights) == 0)
            continue;
        double *ratios;
        NN_NEW(s->arena, s->error, ratios, l->channel_count);
        for (size_t c = 0; c < l->channel_count; c++)
            ratios[c] = drawn(nn_decibels(l->channels[c]));
        char title[160];
        snprintf(title, sizeof title, "op %d, %.100s", l->op, nn_short_name(l->type, 24).text);
        if (shown++ == 0)
            fputs("<h2>Weights of the leading layers</h2><div class=\"row\">\n", s->stream);
        nn_html_plot(s->stream, &(nn_plot){title, "channel", "signal to noise, dB",
                                           l->channel_count, ratios, .low_is_bad = true});
    }
    if (shown > 0)
        fputs("</div>\n", s->stream);
    return NN_OK;
}

static void print_layers(const compare_sheet *s)
{
    const nn_comparison *c = s->comparison;
    nn_html(s->stream, "<h2>Layers</h2><details%s><summary>All %zu, in running order</summary>",
            c->layer_count <= MOST_OPEN_ROWS ? " open" : "", c->layer_count);
    nn_html_table(s->stream, "op#|type|own dB#|accumulated#|clipped#|range used#|weights dB#|"
                             "worst channel#|name");
    for (const nn_compared_layer *l = c->layers; l < c->layers + c->layer_count; l++) {
        const nn_label cells[] = {
            nn_decibel_label(nn_own_snr(l)),     nn_decibel_label(nn_accumulated_snr(l)),
            nn_share_label(nn_clipped_share(l)), nn_share_label(nn_range_used(l)),
            nn_decibel_label(nn_weight_snr(l)),  nn_worst_channel_label(l)};
        nn_html(s->stream, "<tr><td class=\"n\">%d<td>%s", l->op, nn_short_name(l->type, 32).text);
        for (size_t k = 0; k < NN_LENGTH(cells); k++)
            nn_html(s->stream, "<td class=\"n\">%s", cells[k].text);
        nn_html(s->stream, "<td class=\"name\">%s%s\n", nn_short_name(l->name, 32).text,
                l->paired_by == NN_UNPAIRED ? " (not paired)" : "");
    }
    fputs(
        "</table></details><p class=\"dim\">A layer's own ratio is against the float layer on the "
        "same inputs; the accumulated one is against a whole run of the float model.</p>\n",
        s->stream);
}

static void print_skipped(const compare_sheet *s)
{
    const nn_comparison *c = s->comparison;
    if (c->skipped_count == 0)
        return;
    fputs("<h2>Skipped inputs</h2><ul>\n", s->stream);
    for (size_t i = 0; i < c->skipped_count && i < MOST_SKIPPED; i++)
        nn_html(s->stream, "<li>%s</li>\n", c->skipped[i].reason);
    if (c->skipped_count > MOST_SKIPPED)
        nn_html(s->stream, "<li>%zu more</li>\n", c->skipped_count - MOST_SKIPPED);
    fputs("</ul>\n", s->stream);
}

nn_status nn_print_compare_html(FILE *stream, const nn_compare_report *report, nn_arena *arena,
                                nn_error *error)
{
    compare_sheet s = {stream, report, report->comparison, arena, error};
    nn_html_begin(stream, "compare", s.comparison->quant_model);
    NN_TRY(nn_print_fix_html(stream, s.comparison, arena, error));
    print_summary(&s);
    print_ranking(&s);
    nn_print_advice_html(stream, s.comparison);
    NN_TRY(plot_layers(&s));
    NN_TRY(plot_weights(&s));
    print_layers(&s);
    print_skipped(&s);
    nn_html_end(stream);
    return NN_OK;
}
