#include "report/check.h"

#include "report/text.h"

#include <string.h>

enum { SHOWN = 5, NAME_WIDTH = 48 };

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void print_layer(FILE *stream, const nn_layer *layer)
{
    fprintf(stream, "op %d %s", layer->index, nn_short_name(layer->source_op, NAME_WIDTH).text);
    if (*layer->name)
        fprintf(stream, " \"%s\"", nn_short_name(layer->name, NAME_WIDTH).text);
}

static void print_finding(FILE *stream, const nn_finding *finding)
{
    fputs("  ", stream);
    if (finding->graph > 0)
        fprintf(stream, "subgraph %zu, ", finding->graph);
    if (finding->layer) {
        print_layer(stream, finding->layer);
        if (finding->value && finding->value->index >= 0)
            fprintf(stream, ", tensor %d", finding->value->index);
        fputs(": ", stream);
    }
    nn_print_text(stream, finding->message);
    fputc('\n', stream);
}

static void print_group(FILE *stream, const nn_finding *group, size_t count, nn_check_style style)
{
    static const char *const colours[] = {"\033[1;36m", "\033[1;33m", "\033[1;31m"};
    const nn_check_rule *rule = group->rule;
    fprintf(stream, "%s%s%s %s", style.colour ? colours[group->severity] : "",
            nn_severity_name(group->severity), style.colour ? "\033[0m" : "", rule->slug);
    if (count > 1)
        fprintf(stream, ", %zu times", count);
    fputc('\n', stream);

    size_t shown = style.all || count <= SHOWN + 1 ? count : SHOWN, repairable = 0;
    for (size_t f = 0; f < count; f++) {
        if (f < shown)
            print_finding(stream, &group[f]);
        repairable += group[f].repairable;
    }
    if (shown < count)
        fprintf(stream, "  and %zu more, which --all lists\n", count - shown);
    nn_print_wrapped(stream, "  harm: ", rule->harm);
    nn_print_wrapped(stream, "  fix:  ", rule->fix);
    if (repairable > 0)
        fprintf(stream, "        --fix repairs %zu of %zu.\n", repairable, count);
    fputc('\n', stream);
}

static void print_partition(FILE *stream, const nn_partition *p, nn_check_style style)
{
    fprintf(stream, "  NPU: %zu of %zu layers in %zu part%s, with %zu hand-over%s", p->npu_layers,
            p->npu_layers + p->fallback_count, p->npu_parts, plural(p->npu_parts), p->hand_overs,
            plural(p->hand_overs));
    if (p->multiply_adds > 0)
        fprintf(stream, "; %.1f%% of %.0f multiply-adds",
                100 * p->npu_multiply_adds / p->multiply_adds, p->multiply_adds);
    fputc('\n', stream);
    size_t shown = style.all || p->fallback_count <= 2 * SHOWN + 1 ? p->fallback_count : 2 * SHOWN;
    for (size_t k = 0; k < shown; k++) {
        const nn_fallback *fallback = &p->fallbacks[k];
        fprintf(stream, "  CPU: op %d %s (%s): ", fallback->layer->index,
                nn_short_name(fallback->layer->source_op, NAME_WIDTH).text, fallback->rule->slug);
        nn_print_text(stream, fallback->reason);
        fputc('\n', stream);
    }
    if (shown < p->fallback_count)
        fprintf(stream, "  CPU: %zu more, which --all lists\n", p->fallback_count - shown);
}

static void print_target(FILE *stream, const nn_check_report *report, nn_check_style style)
{
    fprintf(stream, "target %s", nn_short_name(report->target->name, NAME_WIDTH).text);
    if (report->feature_level > 0)
        fprintf(stream, ", feature level %d", report->feature_level);
    fputc('\n', stream);
    if (report->partition)
        print_partition(stream, report->partition, style);
    nn_print_wrapped(stream, "  ", report->target->evidence);
    fputc('\n', stream);
}

static void print_totals(FILE *stream, const nn_check_outcome *outcome)
{
    const nn_check_report *report = outcome->report;
    size_t errors = nn_count_findings(report, NN_SEVERITY_ERROR);
    size_t warnings = nn_count_findings(report, NN_SEVERITY_WARNING) - errors;
    size_t notes = report->finding_count - errors - warnings;
    fprintf(stream, "%zu error%s, %zu warning%s, %zu note%s", errors, plural(errors), warnings,
            plural(warnings), notes, plural(notes));
    if (report->samples > 0)
        fprintf(stream, " on %zu sample%s", report->samples, plural(report->samples));
    if (outcome->skipped_count > 0)
        fprintf(stream, "; %zu skipped as unreadable", outcome->skipped_count);
    fputc('\n', stream);
    if (outcome->unsampled)
        nn_print_wrapped(stream, "The samples were not run: ", outcome->unsampled);
}

static void print_movement(FILE *stream, size_t position, const nn_movement *m)
{
    fprintf(stream, "  output %zu \"%s\": ", position,
            nn_short_name(m->output->name, NAME_WIDTH).text);
    if (m->changed == 0) {
        fputs("unchanged\n", stream);
        return;
    }
    const char *unit = m->largest == 1 ? " step" : " steps";
    fprintf(stream, "%.0f of %.0f values moved, by up to %g%s\n", m->changed, m->elements,
            m->largest, nn_is_quantized(&m->output->tensor) ? unit : "");
}

static void print_fix(FILE *stream, const nn_check_report *report, const nn_fix_outcome *fix)
{
    if (!fix->path) {
        fputs("\nNothing here has a mechanical repair, so no file was written.\n", stream);
        return;
    }
    size_t repaired = 0;
    for (size_t f = 0; f < report->finding_count; f++)
        repaired += report->findings[f].repairable;
    fprintf(stream, "\nRepaired %zu finding%s in ", repaired, plural(repaired));
    nn_print_text(stream, fix->path);
    fprintf(stream, ", where the static rules find %zu error%s and %zu warning%s.\n",
            fix->errors_left, plural(fix->errors_left), fix->warnings_left,
            plural(fix->warnings_left));
    if (fix->unmeasured) {
        nn_print_wrapped(stream, "The outputs were not compared: ", fix->unmeasured);
        return;
    }
    if (fix->on_noise)
        fputs("Against the original, on a random input (--inputs gives real ones):\n", stream);
    else
        fprintf(stream, "Against the original, on %zu sample%s:\n", fix->runs, plural(fix->runs));
    for (size_t k = 0; k < fix->output_count; k++)
        print_movement(stream, k, &fix->movements[k]);
}

void nn_print_check(FILE *stream, const nn_check_outcome *outcome, nn_check_style style)
{
    const nn_check_report *report = outcome->report;
    const nn_finding *findings = report->findings;
    for (size_t first = 0, end = 0; first < report->finding_count; first = end) {
        while (end < report->finding_count && findings[end].rule == findings[first].rule &&
               findings[end].severity == findings[first].severity)
            end++;
        print_group(stream, &findings[first], end - first, style);
    }
    if (report->target)
        print_target(stream, report, style);
    if (outcome->assignment)
        nn_print_assignment(stream, outcome->assignment, style);
    print_totals(stream, outcome);
    if (outcome->fix)
        print_fix(stream, report, outcome->fix);
}

void nn_print_wrapped(FILE *stream, const char *label, const char *text)
{
    enum { WIDTH = 100 };
    size_t indent = strlen(label), column = indent;
    fputs(label, stream);
    while (*text) {
        char word[256] = {0};
        size_t span = strcspn(text, " ");
        span = span < sizeof word ? span : sizeof word - 1;
        memcpy(word, text, span);
        if (column > indent && column + 1 + span > WIDTH) {
            fprintf(stream, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            fputc(' ', stream);
            column++;
        }
        nn_print_text(stream, word);
        column += span;
        text += span + (text[span] == ' ');
    }
    fputc('\n', stream);
}
