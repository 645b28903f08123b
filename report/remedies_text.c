#include "report/remedies.h"

#include <math.h>

enum { MOST_ROWS = 10, MOST_OPS = 4 };

static void print_row(FILE *stream, nn_remedy remedy, double gain, nn_cost before, nn_cost after,
                      const char *place)
{
    fprintf(stream, "  %-25s %+6.1f dB %8s %12s  %s\n", nn_remedy_words(remedy), gain,
            nn_growth_label(before, after).text, nn_wide_work_label(after).text, place);
}

static void print_headings(FILE *stream)
{
    fprintf(stream, "  %-25s %9s %8s %12s  %s\n", "remedy", "gain", "size", "wide mul-add",
            "where");
}

void nn_print_advice(FILE *stream, const nn_comparison *c, bool shows_all)
{
    const nn_advice *a = c->advice;
    if (!a)
        return;
    size_t gaining = 0;
    while (gaining < a->count && nn_has_gained(&a->tried[gaining]))
        gaining++;
    size_t shown = shows_all ? a->count : gaining < MOST_ROWS ? gaining : MOST_ROWS;
    nn_print_text(stream, nn_advice_title(a).text);
    fputs(shown > 0 ? ":\n" : ".\n", stream);
    if (shown > 0)
        print_headings(stream);
    for (size_t i = 0; i < shown; i++)
        print_row(stream, a->tried[i].remedy, a->tried[i].gain, a->cost, a->tried[i].cost,
                  nn_place_label(&a->tried[i]).text);
    if (gaining > 0)
        fprintf(
            stream,
            "  %zu of %zu gained. Gains do not add up; --fix -o FILE combines those that pay.\n",
            gaining, a->count);
    else if (!a->not_tried)
        fprintf(stream, "  None of the %zu gained.\n", a->count);
    fputc('\n', stream);
}

void nn_print_fix(FILE *stream, const nn_comparison *c, bool shows_all)
{
    const nn_fix *fix = c->fix;
    if (!fix)
        return;
    fputc('\n', stream);
    if (fix->not_written) {
        fprintf(stream, "%s.\n", nn_fix_sentence(fix).text);
        return;
    }
    fprintf(stream, "Changes, each on top of those above it; chosen in %zu trials on %zu inputs",
            fix->trials, fix->fitted_inputs);
    if (fix->target)
        fprintf(stream, ", for %s", nn_short_name(fix->target, 40).text);
    fputs(":\n", stream);
    print_headings(stream);
    for (const nn_change *change = fix->changes; change < fix->changes + fix->change_count;
         change++)
        print_row(stream, change->remedy, change->gain, fix->cost, change->cost,
                  nn_ops_label(change, shows_all ? SIZE_MAX : MOST_OPS).text);
    for (size_t k = 0; c->output_count > 1 && k < c->output_count; k++)
        fprintf(stream, "Output \"%s\": %.1f dB, from %.1f dB.\n",
                nn_short_name(c->outputs[k].name, 40).text, fix->outputs[k].after,
                fix->outputs[k].before);
    if (!isnan(fix->parts.after))
        fprintf(stream, "Concatenated parts, each against its own signal: %.1f dB, from %.1f dB.\n",
                fix->parts.after, fix->parts.before);
    if (fix->labelled > 0)
        fprintf(stream, "Top-1 accuracy: %s.\n", nn_fix_accuracy_label(fix).text);
    fputs("Wrote ", stream);
    nn_print_text(stream, fix->path);
    fprintf(stream, ": %s.\n", nn_fix_sentence(fix).text);
}
