#include "report/html_diff.h"

#include "formats/io/sha256.h"
#include "interp/cut.h"
#include "report/diff_steps.h"
#include "report/html_cause.h"
#include "report/html_errors.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_OPEN_ROWS = 40, MOST_LISTED = 8 };

typedef struct {
    FILE *stream;
    const nn_diff_result *result;
    const char *path;
    nn_arena *arena;
    nn_error *error;
} diff_sheet;

static nn_tint tint_of(nn_layer_status status)
{
    return status == NN_LAYER_FAULT       ? NN_TINT_BAD
           : status == NN_LAYER_UNCHECKED ? NN_TINT_WARNING
                                          : NN_TINT_PLAIN;
}

static void print_verdict(const diff_sheet *s)
{
    static const char *const words[] = {"PASS", "INCOMPLETE", "FAIL"};
    static const nn_tint tints[] = {NN_TINT_GOOD, NN_TINT_WARNING, NN_TINT_BAD};
    nn_html_banner(s->stream, tints[s->result->verdict], words[s->result->verdict],
                   nn_verdict_sentence(s->result).text);
    const nn_remarks *said = NULL;
    for (size_t d = 0; d < s->result->dump_count; said = &s->result->dumps[d++].warnings) {
        const nn_remarks *warnings = &s->result->dumps[d].warnings;
        for (size_t i = 0; i < warnings->count; i++)
            if (!said || i >= said->count || strcmp(said->items[i], warnings->items[i]) != 0)
                nn_html_banner(s->stream, NN_TINT_WARNING, "WARNING", warnings->items[i]);
    }
}

static void print_facts(const diff_sheet *s, const nn_model *model)
{
    const nn_diff_result *r = s->result;
    nn_html(s->stream, "<dl><dt>Model</dt><dd>%s", s->path);
    if (model->bytes)
        nn_html(s->stream, " <code class=\"dim\">SHA-256 %s</code>",
                nn_sha256(model->bytes, model->size).text);
    nn_html(s->stream, "</dd><dt>Dump%s</dt><dd>", r->dump_count == 1 ? "" : "s");
    for (size_t d = 0; d < r->dump_count && d < MOST_LISTED; d++) {
        nn_html(s->stream, "%s%s", d > 0 ? ", " : "", r->dumps[d].name);
        if (r->dumps[d].backend)
            nn_html(s->stream, " <span class=\"dim\">(%s)</span>", r->dumps[d].backend);
    }
    if (r->dump_count > MOST_LISTED)
        nn_html(s->stream, " and %zu more", r->dump_count - MOST_LISTED);

    size_t counts[NN_LAYER_FAULT + 1] = {0};
    for (size_t i = 0; i < r->layer_count; i++)
        counts[r->layers[i].status]++;
    nn_html(s->stream,
            "</dd><dt>Layers</dt><dd>%zu exact, %zu within legal rounding, %zu unchecked, %zu "
            "faulty</dd><dt>Reference</dt><dd>the profile %s",
            counts[NN_LAYER_EXACT], counts[NN_LAYER_ROUNDING] + counts[NN_LAYER_NOT_COMPUTED],
            counts[NN_LAYER_UNCHECKED], counts[NN_LAYER_FAULT], r->profile);
    if (r->precision != NN_FORMAT_F32 && nn_format_name(r->precision))
        nn_html(s->stream, " at %s", nn_format_name(r->precision));
    nn_html(s->stream, "%s</dd>", r->exact ? ", which every bit has to match" : "");
    nn_sentence device = nn_device_sentence(r);
    if (device.text[0])
        nn_html(s->stream, "<dt>Device</dt><dd>%s</dd>", device.text);
    nn_label generation = nn_generation_label(r);
    if (generation.text[0])
        nn_html(s->stream, "<dt>Generation</dt><dd>%s</dd>", generation.text);
    fputs("</dl>\n", s->stream);
}

static double distance_in(nn_distance distance, bool in_steps)
{
    return distance.is_known && distance.in_steps == in_steps ? distance.max : NAN;
}

/* Steps and shares of the peak have no common axis, so a model with both gets two plots. */
static nn_status plot_distances(const diff_sheet *s, const bool *constant, bool in_steps)
{
    const nn_diff_result *r = s->result;
    size_t count = r->layer_count;
    double *isolated, *accumulated;
    int *numbers;
    nn_tint *tints;
    const char **tips;
    NN_NEW(s->arena, s->error, isolated, count);
    NN_NEW(s->arena, s->error, accumulated, count);
    NN_NEW(s->arena, s->error, numbers, count);
    NN_NEW(s->arena, s->error, tints, count);
    NN_NEW(s->arena, s->error, tips, count);
    bool has_errors = false;
    count = 0;
    for (const nn_layer_report *report = r->layers; report < r->layers + r->layer_count; report++) {
        const nn_layer *layer = &r->graph->layers[report->layer];
        bool makes_weights =
            layer->out.count > 0 && layer->out.id[0] != NN_OMITTED && constant[layer->out.id[0]];
        if (makes_weights && report->status == NN_LAYER_EXACT)
            continue;
        size_t i = count++;
        isolated[i] = distance_in(report->isolated, in_steps);
        accumulated[i] = distance_in(report->accumulated, in_steps);
        has_errors |= isolated[i] > 0 || accumulated[i] > 0;
        numbers[i] = layer->index;
        tints[i] = tint_of(report->status);
        tips[i] = nn_arena_format(
            s->arena, "op %d %.60s: %s; isolated %s, accumulated %s", layer->index,
            layer->source_op, nn_layer_status_name(report->status),
            nn_distance_label(report->isolated).text, nn_distance_label(report->accumulated).text);
        if (!tips[i])
            return nn_out_of_memory(s->error);
    }
    if (has_errors)
        nn_html_plot(s->stream,
                     &(nn_plot){in_steps ? "Integer tensors" : "Float tensors", "op",
                                in_steps ? "largest error, steps" : "largest error / peak", count,
                                isolated, accumulated, "isolated: on the dump's own inputs",
                                "accumulated: from the model's input", tints, tips, numbers,
                                .is_wide = true, .is_logarithmic = true});
    return NN_OK;
}

static nn_status print_graph(const diff_sheet *s)
{
    bool has_errors = false;
    for (size_t i = 0; i < s->result->layer_count; i++)
        has_errors |=
            s->result->layers[i].isolated.max > 0 || s->result->layers[i].accumulated.max > 0;
    fputs("<h2>Error along the graph</h2>\n", s->stream);
    if (!has_errors)
        fputs("<p>No tensor that could be measured differs from the reference.</p>\n", s->stream);
    bool *constant;
    NN_TRY(nn_find_constants(s->result->graph, s->arena, &constant, s->error));
    NN_TRY(plot_distances(s, constant, true));
    return plot_distances(s, constant, false);
}

static void print_wrong_words(const diff_sheet *s, const nn_fault *f)
{
    int digits = (f->word_bits + 3) / 4;
    fputs("<details><summary>The first values that differ</summary>", s->stream);
    nn_html_table(s->stream, "index#|reference#|dump#|last places apart#");
    for (size_t i = 0; i < f->word_count; i++) {
        const nn_wrong_word *w = &f->words[i];
        fprintf(s->stream, "<tr class=\"n\"><td class=\"n\">%zu<td class=\"n\">0x%0*" PRIx64,
                w->index, digits, w->expected);
        if (w->is_unwritten)
            fputs("<td class=\"n\">unwritten<td>\n", s->stream);
        else
            fprintf(s->stream, "<td class=\"n\">0x%0*" PRIx64 "<td class=\"n\">%" PRIu64 "\n",
                    digits, w->actual, w->distance);
    }
    fputs("</table></details>\n", s->stream);
}

static void print_operands(const diff_sheet *s, const char *role, nn_ids ids)
{
    for (size_t k = 0; k < ids.count && k < MOST_LISTED; k++) {
        if (ids.id[k] == NN_OMITTED)
            continue;
        const nn_value *value = &s->result->graph->values[ids.id[k]];
        nn_tensor shown;
        if (nn_to_file_layout(value, &(nn_tensor){value->tensor.type, value->tensor.shape}, &shown,
                              s->arena, s->error) != NN_OK)
            continue;
        const nn_quant *quant = &value->tensor.quant;
        nn_html(s->stream, "<tr><td>%s %zu<td class=\"n\">%d<td>%s<td>", role, k, value->index,
                nn_tensor_label(&shown).text);
        if (quant->channels > 0)
            nn_html(s->stream, "%zu scales", quant->channels);
        else if (nn_is_quantized(&value->tensor))
            nn_html(s->stream, "%.9g, %d", quant->scale, (int)quant->zero_point);
        nn_html(s->stream, "<td class=\"name\">%s\n", nn_short_name(value->name, 120).text);
    }
}

static void print_reproduction(const diff_sheet *s, const nn_fault *f)
{
    const nn_layer *layers = s->result->graph->layers;
    fputs("<details><summary>The layer's operands, and how to reproduce it</summary>", s->stream);
    nn_html_table(s->stream, "operand|tensor#|type|scale, zero point|name");
    print_operands(s, "input", layers[f->layer].in);
    print_operands(s, "output", layers[f->layer].out);
    fputs("</table><p><code>nnref extract MODEL --ops ", s->stream);
    for (size_t i = 0; i < f->layer_count; i++)
        nn_html(s->stream, "%s%d", i > 0 ? "," : "", layers[f->layers[i]].index);
    fputs(" -i INPUT -o case</code> writes this part as a model of its own, with its inputs and "
          "expected outputs.</p></details>\n",
          s->stream);
}

static nn_status print_fault_section(const diff_sheet *s, const nn_fault *f,
                                     const nn_fault_group *group)
{
    const nn_diff_result *r = s->result;
    const nn_layer *layer = &r->graph->layers[f->layer];
    nn_html(s->stream, "<section id=\"fault%zu\"><h3>op %d, %s: <b class=\"bad\">%s</b></h3>\n<p>",
            (size_t)(f - r->faults), layer->index, nn_short_name(layer->source_op, 60).text,
            f->cause);
    if (r->dumps[f->dump].step.is_numbered)
        nn_html(s->stream, "From step %zu on, and here in step %zu, ", f->first_step,
                r->dumps[f->dump].step.number);
    else if (r->dump_count > 1)
        nn_html(s->stream, "In %s, ", r->dumps[f->dump].name);
    nn_html(s->stream, "%s.</p><p>", f->evidence);
    if (f->layer_count > 1)
        nn_html(s->stream, "It is the likeliest of the %zu layers between the dumped tensors. ",
                f->layer_count);
    if (f->differing > 0)
        nn_html(s->stream, "%s of %s %s differ from the reference at all. ",
                nn_grouped(f->differing).text, nn_grouped(nn_count(&f->actual)).text,
                f->in_accumulators ? "sums" : "values");
    nn_label effect = nn_effect_label(r, &f->effect);
    if (effect.text[0])
        nn_html(s->stream, "The fault %s.", effect.text);
    if (group && group->layer_count > 1)
        nn_html(s->stream, " %zu layers have this cause: %s.", group->layer_count,
                nn_group_label(r, group).text);
    fputs("</p>\n", s->stream);
    NN_TRY(nn_html_cause(s->stream, r->graph, f, s->arena, s->error));
    if (f->actual.data)
        NN_TRY(nn_html_errors(s->stream, &f->expected, &f->actual, s->arena, s->error));
    if (f->word_count > 0)
        print_wrong_words(s, f);
    print_reproduction(s, f);
    fputs("</section>\n", s->stream);
    return NN_OK;
}

static bool repeats_a_fault(const nn_diff_result *r, size_t i)
{
    for (size_t k = i; k-- > 0 && r->faults[k].layer == r->faults[i].layer;)
        if (strcmp(r->faults[k].cause, r->faults[i].cause) == 0)
            return true;
    return false;
}

static nn_status print_fault_sections(const diff_sheet *s)
{
    const nn_diff_result *r = s->result;
    size_t others = 0;
    if (r->fault_count > 0)
        fputs("<h2>Faults, the worst first</h2>\n", s->stream);
    for (size_t k = 0; k < r->group_count; k++)
        NN_TRY(print_fault_section(s, r->groups[k].worst, &r->groups[k]));
    for (size_t i = 0; i < r->fault_count; i++) {
        if (nn_leads_a_group(r, &r->faults[i]) || repeats_a_fault(r, i))
            continue;
        if (others++ == 0)
            fputs("<details><summary>The other faults of these causes; <code>--ops</code> selects "
                  "layers to plot</summary>\n",
                  s->stream);
        NN_TRY(print_fault_section(s, &r->faults[i], NULL));
    }
    if (others > 0)
        fputs("</details>\n", s->stream);
    if (r->group_count + others < r->fault_count)
        nn_html(s->stream, "<p>Other dumps repeat these faults %zu times.</p>\n",
                r->fault_count - r->group_count - others);
    return NN_OK;
}

static void print_item(const diff_sheet *s, size_t *items, const char *label, const char *text)
{
    if ((*items)++ == 0)
        fputs("<h2>Notes</h2><ul>\n", s->stream);
    nn_html(s->stream, "<li>%s%s.</li>\n", label, text);
}

static void print_remarks(const diff_sheet *s, size_t *items, const char *label,
                          const nn_remarks *remarks, const nn_remarks *said)
{
    for (size_t i = 0; i < remarks->count && i < MOST_LISTED; i++)
        if (!said || i >= said->count || strcmp(said->items[i], remarks->items[i]) != 0)
            print_item(s, items, label, remarks->items[i]);
    if (remarks->count > MOST_LISTED && (!said || said->count != remarks->count))
        nn_html(s->stream, "<li>%s%zu more.</li>\n", label, remarks->count - MOST_LISTED);
}

static void print_notes(const diff_sheet *s)
{
    const nn_diff_result *r = s->result;
    size_t items = 0;
    for (size_t d = 0; d < r->dump_count; d++) {
        const nn_dump *dump = &r->dumps[d];
        print_remarks(s, &items, "Assumed: ", &dump->assumptions, d ? &dump[-1].assumptions : NULL);
        print_remarks(s, &items, "Ignored: ", &dump->ignored, d ? &dump[-1].ignored : NULL);
        print_remarks(s, &items, "Not matched: ", &dump->unmatched, d ? &dump[-1].unmatched : NULL);
    }
    print_remarks(s, &items, "Note: ", &r->notes, NULL);
    nn_label unexercised[NN_MAX_UNEXERCISED];
    size_t count = r->verdict == NN_VERDICT_FAIL ? 0 : nn_unexercised(r, unexercised);
    for (size_t i = 0; i < count; i++)
        print_item(s, &items, "Not exercised: ", unexercised[i].text);
    if (r->other_match)
        print_item(s, &items, "Every bit is reproduced by the profile ", r->other_match);
    if (r->may_be_cpu && r->verdict != NN_VERDICT_FAIL)
        print_item(s, &items, "",
                   "This is a CPU's arithmetic: the model may have fallen back to it");
    if (r->next_cut >= 0) {
        char label[64];
        const nn_layer *cut = &r->graph->layers[r->next_cut];
        snprintf(label, sizeof label, "Next, dump the output of op %d, ", cut->index);
        print_item(s, &items, label, nn_short_name(cut->name, 120).text);
    }
    if (items > 0)
        fputs("</ul>\n", s->stream);
}

static void print_layer_row(const diff_sheet *s, const nn_layer_report *report)
{
    const nn_layer *layer = &s->result->graph->layers[report->layer];
    const nn_fault *fault = nn_fault_of(s->result, report->layer);
    const char *status = nn_layer_status_name(report->status);
    nn_html(s->stream, "<tr><td class=\"n\">%d<td>%s<td>", layer->index,
            nn_short_name(layer->source_op, 32).text);
    if (!nn_is_sound(report->status))
        nn_html(s->stream, "<b class=\"%s\">%s</b>", nn_tint_class(tint_of(report->status)),
                status);
    else
        nn_html(s->stream, "%s", status);
    if (fault)
        nn_html(s->stream, ", <a href=\"#fault%zu\">%s</a>", (size_t)(fault - s->result->faults),
                fault->cause);
    else if (report->status == NN_LAYER_ROUNDING && report->basis > NN_BY_BOUNDS)
        nn_html(s->stream, ", %s", nn_basis_name(report->basis));
    nn_html(s->stream,
            "<td class=\"n\">%s<td class=\"n\">%s<td class=\"n\">%s<td class=\"name\">%s",
            nn_distance_label(report->isolated).text, nn_distance_label(report->resolution).text,
            nn_distance_label(report->accumulated).text, nn_short_name(layer->name, 64).text);
    if (report->note)
        nn_html(s->stream, "<div class=\"dim\">%s</div>", report->note);
    fputc('\n', s->stream);
}

static void print_layer_table(const diff_sheet *s)
{
    size_t count = s->result->layer_count;
    nn_html(s->stream, "<h2>Layers</h2><details%s><summary>All %zu, in running order</summary>",
            count <= MOST_OPEN_ROWS ? " open" : "", count);
    nn_html_table(s->stream, "op#|type|status|isolated#|resolution#|accumulated#|name");
    for (size_t i = 0; i < count; i++)
        print_layer_row(s, &s->result->layers[i]);
    fputs("</table></details>\n<p class=\"dim\">Each layer is recomputed from the inputs that the "
          "back end itself gave it, so an earlier error never blames a later layer. A step is one "
          "unit of a stored integer; the peak is a tensor's largest magnitude. The resolution is "
          "the smallest error that the layer's test was certain to catch.</p>\n",
          s->stream);
}

nn_status nn_print_diff_html(FILE *stream, const nn_diff_result *result, const nn_model *model,
                             const char *path, nn_arena *arena, nn_error *error)
{
    diff_sheet s = {stream, result, path, arena, error};
    nn_html_begin(stream, "diff", path);
    print_verdict(&s);
    print_facts(&s, model);
    NN_TRY(print_fault_sections(&s));
    NN_TRY(print_graph(&s));
    print_notes(&s);
    print_layer_table(&s);
    nn_html_end(stream);
    return NN_OK;
}
