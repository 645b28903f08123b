#include "report/remedies.h"

#include <math.h>

#define HEADINGS "remedy|gain, dB#|size#|multiply-adds in 16 bits or float#|where"

enum { MOST_OPS = 12 };

static void print_row(FILE *stream, nn_remedy remedy, double gain, nn_cost before, nn_cost after,
                      const char *place)
{
    nn_html(stream, "<tr><td>%s<td class=\"n\">%s%.1f<td class=\"n\">%s<td class=\"n\">%s<td>%s\n",
            nn_remedy_words(remedy), gain < 0 ? "" : "+", gain, nn_growth_label(before, after).text,
            nn_wide_work_label(after).text, place);
}

void nn_print_advice_html(FILE *stream, const nn_comparison *c)
{
    const nn_advice *a = c->advice;
    if (!a)
        return;
    nn_html(stream, "<h2>Remedies</h2><p>%s.</p>\n", nn_advice_title(a).text);
    if (a->count == 0)
        return;
    nn_html_table(stream, HEADINGS);
    for (const nn_tried_remedy *t = a->tried; t < a->tried + a->count; t++)
        print_row(stream, t->remedy, t->gain, a->cost, t->cost, nn_place_label(t).text);
    fputs("</table>\n", stream);
}

static nn_status plot_before_and_after(FILE *stream, const nn_comparison *c, nn_arena *arena,
                                       nn_error *error)
{
    double *before, *after;
    int *numbers;
    NN_NEW(arena, error, before, c->layer_count);
    NN_NEW(arena, error, after, c->layer_count);
    NN_NEW(arena, error, numbers, c->layer_count);
    for (size_t i = 0; i < c->layer_count; i++) {
        nn_before_after snr = c->fix->layers[i];
        before[i] = snr.before == INFINITY ? NAN : snr.before;
        after[i] = snr.after == INFINITY ? NAN : snr.after;
        numbers[i] = c->layers[i].op;
    }
    nn_html_plot(stream, &(nn_plot){"Accumulated signal to noise, before and after the repair",
                                    "op of the original", "dB; higher is better", c->layer_count,
                                    before, after, "before", "after", .numbers = numbers,
                                    .is_wide = true, .low_is_bad = true});
    return NN_OK;
}

nn_status nn_print_fix_html(FILE *stream, const nn_comparison *c, nn_arena *arena, nn_error *error)
{
    const nn_fix *fix = c->fix;
    if (!fix)
        return NN_OK;
    nn_html_banner(stream, fix->path ? NN_TINT_GOOD : NN_TINT_WARNING,
                   fix->path ? "Repaired" : "Not repaired", nn_fix_sentence(fix).text);
    if (!fix->path)
        return NN_OK;
    nn_html(
        stream,
        "<dl><dt>Wrote</dt><dd>%s</dd><dt>Chosen</dt><dd>in %zu trials on %zu inputs%s%s</dd>\n",
        fix->path, fix->trials, fix->fitted_inputs, fix->target ? ", for " : "",
        fix->target ? fix->target : "");
    for (size_t k = 0; c->output_count > 1 && k < c->output_count; k++)
        nn_html(stream, "<dt>Output</dt><dd><code>%s</code> %.1f dB, from %.1f dB</dd>\n",
                nn_short_name(c->outputs[k].name, 60).text, fix->outputs[k].after,
                fix->outputs[k].before);
    if (!isnan(fix->parts.after))
        nn_html(stream,
                "<dt>Concatenated parts</dt><dd>%.1f dB, from %.1f dB, each against its own "
                "signal</dd>\n",
                fix->parts.after, fix->parts.before);
    if (fix->labelled > 0)
        nn_html(stream, "<dt>Top-1 accuracy</dt><dd>%s</dd>\n", nn_fix_accuracy_label(fix).text);
    fputs("</dl><h2>Changes, each on top of those above it</h2>\n", stream);
    nn_html_table(stream, HEADINGS);
    for (const nn_change *change = fix->changes; change < fix->changes + fix->change_count;
         change++)
        print_row(stream, change->remedy, change->gain, fix->cost, change->cost,
                  nn_ops_label(change, MOST_OPS).text);
    fputs("</table>\n", stream);
    NN_TRY(plot_before_and_after(stream, c, arena, error));
    fputs("<h2>The original</h2>\n", stream);
    return NN_OK;
}
