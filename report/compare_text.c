/* The layers, then the ranking, and last what becomes of the outputs. */
#include "report/compare.h"

#include "report/remedies.h"

#include <math.h>

enum { MOST_ROWS = 24, MOST_RANKS = 10, MOST_SKIPPED = 5 };

static void print_layers(FILE *stream, const nn_comparison *c)
{
    static const char row[] = "%5s  %-18s %6s %6s %8s %7s %8s %13s  %s\n";
    fputs("Signal-to-noise ratios are in dB.\n", stream);
    fprintf(stream, row, "op", "type", "own", "accum.", "clipped", "range", "weights",
            "worst channel", "name");
    for (size_t i = 0; i < c->layer_count; i++) {
        const nn_compared_layer *l = &c->layers[i];
        char op[16];
        snprintf(op, sizeof op, "%d", l->op);
        fprintf(stream, row, op, nn_short_name(l->type, 18).text,
                nn_decibel_label(nn_own_snr(l)).text, nn_decibel_label(nn_accumulated_snr(l)).text,
                nn_share_label(nn_clipped_share(l)).text, nn_share_label(nn_range_used(l)).text,
                nn_decibel_label(nn_weight_snr(l)).text, nn_worst_channel_label(l).text,
                nn_short_name(l->name, 28).text);
    }
}

static void print_ranking(FILE *stream, const nn_compare_report *r, bool shows_all)
{
    static const char row[] = "%5s  %-18s %6s %8s  %-12s  %s\n";
    fprintf(stream, "%s%s\n", nn_ranking_label(r).text, r->rank_count > 0 ? ":" : ".");
    if (r->rank_count > 0)
        fprintf(stream, row, "op", "type", "own dB", "of noise", "look at", "name");
    for (size_t i = 0; i < r->rank_count && (shows_all || i < MOST_RANKS); i++) {
        const nn_compared_layer *l = r->ranks[i].layer;
        char op[16];
        snprintf(op, sizeof op, "%d", l->op);
        fprintf(stream, row, op, nn_short_name(l->type, 18).text,
                nn_decibel_label(nn_own_snr(l)).text, nn_share_label(r->ranks[i].share).text,
                nn_likely_source(l), nn_short_name(l->name, 36).text);
    }
}

static void print_skipped(FILE *stream, const nn_comparison *c, bool shows_all)
{
    size_t shown = shows_all || c->skipped_count < MOST_SKIPPED ? c->skipped_count : MOST_SKIPPED;
    for (size_t i = 0; i < shown; i++) {
        fputs("Skipped: ", stream);
        nn_print_text(stream, c->skipped[i].path);
        fputc('\n', stream);
    }
    if (shown < c->skipped_count)
        fprintf(stream, "Skipped: %zu more; --all lists them\n", c->skipped_count - shown);
}

static void print_outputs(FILE *stream, const nn_comparison *c)
{
    if (c->output_count == 0)
        fputs("No output of the one model pairs with one of the other.\n", stream);
    for (size_t k = 0; k < c->output_count; k++) {
        const nn_compared_output *o = &c->outputs[k];
        fprintf(stream, "Output \"%s\": %s", nn_short_name(o->name, 40).text,
                nn_output_label(o).text);
        if (o->sums.worst_input && c->input_count > 1)
            fprintf(stream, "; worst on %s, %.1f dB", nn_short_name(o->sums.worst_input, 60).text,
                    -10 * log10(o->sums.worst_share));
        fputs(".\n", stream);
    }
}

void nn_print_compare(FILE *stream, const nn_compare_report *report, bool shows_all)
{
    const nn_comparison *c = report->comparison;
    bool lists_layers = shows_all || c->layer_count <= MOST_ROWS;
    if (lists_layers) {
        print_layers(stream, c);
        fputc('\n', stream);
    }
    print_ranking(stream, report, shows_all);
    fputc('\n', stream);
    nn_print_advice(stream, c, shows_all);
    if (report->rank_count > 1)
        fprintf(stream, "%s.\n", nn_noisiest_label(report).text);
    print_skipped(stream, c, shows_all);
    fprintf(stream, "%s%s.\n", nn_coverage_label(c).text, lists_layers ? "" : "; --all lists them");
    print_outputs(stream, c);
    if (nn_accuracy_label(c).text[0])
        fprintf(stream, "Top-1 accuracy: %s.\n", nn_accuracy_label(c).text);
    nn_print_fix(stream, c, shows_all);
}
