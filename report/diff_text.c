/* The worst fault, the others by cause, a short table, and last the verdict. */
#include "report/diff.h"
#include "report/diff_steps.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_ROWS = 24, MOST_FAULTS = 12, MOST_NAMES = 3 };

typedef struct {
    FILE *stream;
    const nn_diff_result *result;
    const nn_diff_style *style;
} diff_page;

static const char *colour(const diff_page *p, const char *code)
{
    return p->style->has_colour ? code : "";
}

static const char *const red = "\033[1;31m", *const yellow = "\033[1;33m",
                         *const green = "\033[1;32m", *const plain = "\033[0m";

static const nn_layer *layer_of(const diff_page *p, const nn_layer_report *report)
{
    return &p->result->graph->layers[report->layer];
}

static void print_row(const diff_page *p, const char *ops, const char *type,
                      const nn_layer_report *r, const char *last)
{
    char status[32];
    bool is_weak = r->status == NN_LAYER_ROUNDING && r->basis > NN_BY_BOUNDS;
    snprintf(status, sizeof status, "%s%s%s", nn_layer_status_name(r->status), is_weak ? ", " : "",
             is_weak ? nn_basis_name(r->basis) : "");
    const char *tint = r->status == NN_LAYER_FAULT       ? red
                       : r->status == NN_LAYER_UNCHECKED ? yellow
                                                         : NULL;
    fprintf(p->stream, "%7s  %-18s %s%-23s%s %-16s %-*s%s%s\n", ops, type,
            tint ? colour(p, tint) : "", status, tint ? colour(p, plain) : "",
            nn_distance_label(r->isolated).text, *last ? 16 : 0,
            nn_distance_label(r->accumulated).text, *last ? " " : "", last);
}

static void print_layers(const diff_page *p, const nn_layer_report *first, size_t count)
{
    nn_layer_report all = *first;
    for (size_t i = 1; i < count; i++) {
        bool is_worse = first[i].status > all.status && first[i].status != NN_LAYER_NOT_COMPUTED;
        all.status = is_worse || all.status == NN_LAYER_NOT_COMPUTED ? first[i].status : all.status;
        all.basis = first[i].basis > all.basis ? first[i].basis : all.basis;
        nn_raise_distance(&all.isolated, first[i].isolated);
        nn_raise_distance(&all.accumulated, first[i].accumulated);
    }
    char ops[32], many[32];
    const nn_layer *layer = layer_of(p, first);
    snprintf(ops, sizeof ops, count > 1 ? "%d-%d" : "%d", layer->index,
             layer_of(p, &first[count - 1])->index);
    snprintf(many, sizeof many, "(%zu layers)", count);
    if (count > 1)
        print_row(p, ops, many, &all, "");
    else
        print_row(p, ops, nn_short_name(layer->source_op, 18).text, &all,
                  nn_short_name(layer->name, 32).text);
}

static bool shares_row(const nn_layer_report *a, const nn_layer_report *b)
{
    if (nn_is_sound(a->status))
        return nn_is_sound(b->status);
    return a->status == NN_LAYER_UNCHECKED && b->status == a->status;
}

static void print_table(const diff_page *p)
{
    const nn_diff_result *r = p->result;
    bool shows_all = p->style->shows_all || r->layer_count <= MOST_ROWS;
    fprintf(p->stream, "%7s  %-18s %-23s %-16s %-16s %s\n", "op", "type", "status", "isolated",
            "accumulated", "name");
    size_t rows = 0, i = 0;
    for (size_t count; i < r->layer_count && (shows_all || rows < MOST_ROWS); i += count, rows++) {
        for (count = 1; !shows_all && i + count < r->layer_count &&
                        shares_row(&r->layers[i], &r->layers[i + count]);)
            count++;
        print_layers(p, &r->layers[i], count);
    }
    if (i < r->layer_count)
        print_layers(p, &r->layers[i], r->layer_count - i);
    if (rows < r->layer_count)
        fprintf(p->stream, "%7s  A row of several layers shows their worst; --all lists each.\n",
                "");
}

static void print_words(const diff_page *p, const nn_fault *f)
{
    int digits = (f->word_bits + 3) / 4;
    fprintf(p->stream, "  %s of %s %s differ%s. The first:\n", nn_grouped(f->differing).text,
            nn_grouped(nn_count(&f->actual)).text, f->in_accumulators ? "accumulators" : "words",
            f->differing == 1 ? "s" : "");
    for (size_t i = 0; i < f->word_count; i++) {
        const nn_wrong_word *w = &f->words[i];
        fprintf(p->stream, "    index %zu: expected %0*" PRIx64 ", got ", w->index, digits,
                w->expected);
        if (w->is_unwritten)
            fprintf(p->stream, "%.*s, unwritten\n", digits, "xxxxxxxxxxxxxxxx");
        else
            fprintf(p->stream, "%0*" PRIx64 ", %" PRIu64 " last place%s away\n", digits, w->actual,
                    w->distance, w->distance == 1 ? "" : "s");
    }
}

static void print_fault(const diff_page *p, const nn_fault *f, const nn_fault_group *group)
{
    const nn_diff_result *r = p->result;
    const nn_layer *layer = &r->graph->layers[f->layer];
    if (f == r->worst_fault)
        fprintf(p->stream, "%s%s:%s ", colour(p, red), r->fault_count > 1 ? "Worst fault" : "Fault",
                colour(p, plain));
    fprintf(p->stream, "op %d (%s): %s", layer->index, nn_short_name(layer->source_op, 40).text,
            f->cause);
    const nn_step_info *step = &r->dumps[f->dump].step;
    if (step->is_numbered)
        fprintf(p->stream, ", from step %zu", f->first_step);
    else if (r->dump_count > 1)
        fprintf(p->stream, ", in %s", nn_short_name(r->dumps[f->dump].name, 80).text);
    fputs("\n  ", p->stream);
    nn_print_text(p->stream, f->evidence);
    fputs(".\n", p->stream);
    if (f->layer_count > 1)
        fprintf(p->stream,
                "  It is the likeliest of the %zu layers, from op %d to op %d, between the dumped "
                "tensors.\n",
                f->layer_count, r->graph->layers[f->layers[0]].index,
                r->graph->layers[f->layers[f->layer_count - 1]].index);
    nn_label effect = nn_effect_label(r, &f->effect);
    if (effect.text[0] && step->is_numbered)
        fprintf(p->stream, "  In step %zu it %s.\n", step->number, effect.text);
    else if (effect.text[0])
        fprintf(p->stream, "  It %s.\n", effect.text);
    if (group && group->layer_count > 1)
        fprintf(p->stream, "  %zu layers have this cause: %s.\n", group->layer_count,
                nn_group_label(r, group).text);
    if (f->word_count > 0 && (r->exact || f->in_accumulators || f->words[0].is_unwritten ||
                              f->differing <= NN_WORDS_SHOWN))
        print_words(p, f);
    fputc('\n', p->stream);
}

static void print_faults(const diff_page *p)
{
    const nn_diff_result *r = p->result;
    size_t shown = 0;
    for (; shown < r->group_count && (shown < MOST_FAULTS || p->style->shows_all); shown++)
        print_fault(p, r->groups[shown].worst, &r->groups[shown]);
    for (size_t i = 0; i < r->fault_count && p->style->shows_all; i++)
        if (!nn_leads_a_group(r, &r->faults[i]))
            print_fault(p, &r->faults[i], NULL);
    size_t count = 0;
    for (const nn_fault *f = r->faults; f && f < r->faults + r->fault_count; f++)
        count += !r->dumps[f->dump].step.is_numbered ||
                 r->dumps[f->dump].step.number == f->first_step; /* later steps repeat it */
    if (shown < count && !p->style->shows_all)
        fprintf(p->stream, "%zu more fault%s left out; --all lists each.\n\n", count - shown,
                count - shown == 1 ? " is" : "s are");
}

static void print_note(const diff_page *p, const char *label, const char *text)
{
    fprintf(p->stream, "%s: ", label);
    nn_print_text(p->stream, text);
    fputs(".\n", p->stream);
}

static void print_names(const diff_page *p, const char *label, const nn_remarks *names)
{
    size_t shown = p->style->shows_all || names->count <= MOST_NAMES ? names->count : MOST_NAMES;
    for (size_t i = 0; i < shown; i++)
        fprintf(p->stream, "%s%s", i > 0 ? ", " : label, nn_short_name(names->items[i], 60).text);
    if (shown < names->count)
        fprintf(p->stream, " and %zu more", names->count - shown);
    if (shown > 0)
        fputs(".\n", p->stream);
}

static bool has_remark(const nn_remarks *remarks, const char *text)
{
    for (size_t i = 0; i < remarks->count; i++)
        if (strcmp(remarks->items[i], text) == 0)
            return true;
    return false;
}

/* A capture's warnings come first: after a fallback to the CPU, the verdict is not about the NPU.
 */
static void print_warnings(const diff_page *p)
{
    const nn_diff_result *r = p->result;
    size_t shown = 0;
    for (size_t d = 0; d < r->dump_count; d++)
        for (size_t i = 0; i < r->dumps[d].warnings.count; i++) {
            const char *text = r->dumps[d].warnings.items[i];
            if (d > 0 && has_remark(&r->dumps[d - 1].warnings, text))
                continue;
            fprintf(p->stream, "%sWarning from the capture:%s ", colour(p, yellow),
                    colour(p, plain));
            nn_print_text(p->stream, text);
            fputc('\n', p->stream);
            shown++;
        }
    if (shown > 0)
        fputc('\n', p->stream);
}

static void print_dump_notes(const diff_page *p)
{
    const nn_diff_result *r = p->result;
    for (size_t d = 0; d < r->dump_count; d++) {
        const nn_dump *dump = &r->dumps[d];
        for (size_t i = 0; i < dump->assumptions.count; i++)
            if (d == 0 || !has_remark(&dump[-1].assumptions, dump->assumptions.items[i]))
                print_note(p, "Assumed", dump->assumptions.items[i]);
        if (d == 0 || dump->ignored.count != dump[-1].ignored.count)
            print_names(p, "Ignored: ", &dump->ignored);
        if (d == 0 || dump->unmatched.count != dump[-1].unmatched.count)
            print_names(p, "Not matched: ", &dump->unmatched);
    }
}

static void print_layer_notes(const diff_page *p)
{
    const char *last = "";
    size_t shown = 0;
    for (size_t i = 0; i < p->result->layer_count && (p->style->shows_all || shown < MOST_NAMES);
         i++) {
        const nn_layer_report *layer = &p->result->layers[i];
        if (!layer->note || strcmp(layer->note, last) == 0)
            continue;
        char label[48];
        snprintf(label, sizeof label,
                 layer->status == NN_LAYER_UNCHECKED ? "Unchecked, op %d" : "Note on op %d",
                 layer_of(p, layer)->index);
        print_note(p, label, layer->note);
        last = layer->note;
        shown++;
    }
}

static void print_advice(const diff_page *p)
{
    const nn_diff_result *r = p->result;
    nn_label unexercised[NN_MAX_UNEXERCISED];
    size_t count = r->verdict == NN_VERDICT_FAIL ? 0 : nn_unexercised(r, unexercised);
    for (size_t i = 0; i < count; i++)
        print_note(p, "Not exercised", unexercised[i].text);
    if (r->other_match)
        fprintf(p->stream,
                "The profile %s reproduces every bit: if that is the arithmetic you meant, give "
                "--profile %s.\n",
                r->other_match, r->other_match);
    else if (r->arithmetic && r->verdict != NN_VERDICT_PASS && !r->exact &&
             strcmp(r->arithmetic, "coarse") != 0)
        fprintf(p->stream, "The profile %s reproduces the sound layers bit for bit.\n",
                nn_short_name(r->arithmetic, 60).text);
    if (r->may_be_cpu && r->verdict != NN_VERDICT_FAIL)
        fputs("This is a CPU's arithmetic: if you meant to test an NPU, the model may have fallen "
              "back to the CPU.\n",
              p->stream);
    if (r->next_cut < 0)
        return;
    const nn_layer *cut = &r->graph->layers[r->next_cut];
    fprintf(p->stream,
            "Next, dump the output of op %d, \"%s\"; or cut the model there: nnref expose ",
            cut->index, nn_short_name(cut->name, 48).text);
    nn_print_path_argument(p->stream, p->style->model);
    const char *suffix = strrchr(p->style->model, '.');
    fprintf(p->stream, " --until %d -o cut%s\n", cut->index,
            suffix && strcmp(suffix, ".onnx") == 0 ? suffix : ".tflite");
}

void nn_print_diff(FILE *stream, const nn_diff_result *result, const nn_diff_style *style)
{
    static const char *const words[] = {"PASS", "INCOMPLETE", "FAIL"};
    const char *const tints[] = {green, yellow, red};
    diff_page p = {stream, result, style};
    print_warnings(&p);
    print_faults(&p);
    print_table(&p);
    fputc('\n', stream);
    print_dump_notes(&p);
    for (size_t i = 0; i < result->notes.count; i++)
        print_note(&p, "Note", result->notes.items[i]);
    print_layer_notes(&p);
    nn_sentence device = nn_device_sentence(result);
    if (device.text[0])
        print_note(&p, "Device", device.text);
    nn_label generation = nn_generation_label(result);
    if (generation.text[0])
        print_note(&p, "Generation", generation.text);
    print_advice(&p);
    fprintf(stream, "%s%s%s: ", colour(&p, tints[result->verdict]), words[result->verdict],
            colour(&p, plain));
    nn_print_text(stream, nn_verdict_sentence(result).text);
    fputc('\n', stream);
}
