/* For programs: JSON and CSV. Figures are rounded, so that the order in which shards were added
 * does not show. */
#include "report/compare.h"

#include "formats/io/json_file.h"
#include "report/remedies.h"

#include <math.h>
#include <stdlib.h>

static json_t *figure(double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.6g", value);
    return nn_json_number(strtod(text, NULL));
}

static json_t *weights_json(const nn_compared_layer *l)
{
    if (l->channel_count == 0)
        return json_null();
    json_t *channels = json_array();
    for (size_t c = 0; c < l->channel_count; c++)
        nn_json_add(channels, figure(nn_decibels(l->channels[c])));
    return json_pack("{so so so}", "snr_db", figure(nn_weight_snr(l)), "worst_channel",
                     nn_json_count(nn_worst_channel(l)), "channel_snr_db", channels);
}

static json_t *layer_json(const nn_compared_layer *l)
{
    return json_pack("{si so so so so so so so so so so so}", "op", l->op, "type",
                     nn_json_text(l->type), "name", nn_json_text(l->name), "float_op",
                     l->float_op < 0 ? json_null() : json_integer(l->float_op), "paired_by",
                     nn_json_choice(NN_PAIRED_BY_NAMES, (int)l->paired_by), "own_snr_db",
                     figure(nn_own_snr(l)), "accumulated_snr_db", figure(nn_accumulated_snr(l)),
                     "exact", json_boolean(nn_own_snr(l) == INFINITY), "non_finite",
                     json_integer(llround(fmin(l->sums.accumulated.non_finite, 1e18))), "clipped",
                     figure(nn_clipped_share(l)), "range_used", figure(nn_range_used(l)), "weights",
                     weights_json(l));
}

static json_t *output_json(const nn_compared_output *o)
{
    const nn_output_sums *s = &o->sums;
    return json_pack("{so so so so so so}", "name", nn_json_text(o->name), "snr_db",
                     figure(nn_decibels(s->energy)), "top1_agreement",
                     figure(s->rows > 0 ? s->agreeing / s->rows : NAN), "top1_count",
                     nn_json_count((size_t)s->rows), "worst_input", nn_json_text(s->worst_input),
                     "worst_snr_db", figure(-10 * log10(s->worst_share)));
}

static json_t *accuracy_json(const nn_comparison *c)
{
    const nn_output_sums *s = c->output_count > 0 ? &c->outputs[0].sums : NULL;
    if (!s || s->labelled == 0)
        return json_null();
    return json_pack("{so so so}", "inputs", nn_json_count((size_t)s->labelled), "float",
                     figure(s->float_right / s->labelled), "quantized",
                     figure(s->right / s->labelled));
}

json_t *nn_compare_json(const nn_compare_report *report)
{
    const nn_comparison *c = report->comparison;
    json_t *root = nn_json_report(), *skipped = json_array(), *outputs = json_array(),
           *ranking = json_array(), *layers = json_array();
    for (size_t i = 0; i < c->skipped_count; i++)
        nn_json_add(skipped, json_pack("{so so}", "path", nn_json_text(c->skipped[i].path),
                                       "reason", nn_json_text(c->skipped[i].reason)));
    for (size_t k = 0; k < c->output_count; k++)
        nn_json_add(outputs, output_json(&c->outputs[k]));
    for (const nn_rank *r = report->ranks; r < report->ranks + report->rank_count; r++)
        nn_json_add(ranking, json_pack("{si so so}", "op", r->layer->op, "share", figure(r->share),
                                       "gain_db", figure(r->gain)));
    for (size_t i = 0; i < c->layer_count; i++)
        nn_json_add(layers, layer_json(&c->layers[i]));
    nn_json_set(root, "float_model", nn_json_text(c->float_model));
    nn_json_set(root, "quant_model", nn_json_text(c->quant_model));
    nn_json_set(root, "inputs", nn_json_count(c->input_count));
    nn_json_set(root, "ranked_inputs", nn_json_count(c->ranked_count));
    nn_json_set(root, "skipped", skipped);
    nn_json_set(root, "paired", nn_json_count(nn_paired_count(c)));
    nn_json_set(root, "outputs", outputs);
    nn_json_set(root, "accuracy", accuracy_json(c));
    nn_json_set(root, "ranking", ranking);
    nn_json_set(root, "advice", nn_advice_json(c->advice));
    nn_json_set(root, "fix", nn_fix_json(c));
    nn_json_set(root, "layers", layers);
    return root;
}

static void print_figure(FILE *stream, double value)
{
    fputc(',', stream);
    if (!isnan(value))
        fprintf(stream, "%.6g", value);
}

void nn_print_compare_csv(FILE *stream, const nn_compare_report *report)
{
    static const char *const paired_by[] = {"nothing", "name", "structure"};
    fputs(NN_COMPARE_CSV_MARK ",own_snr_db,accumulated_snr_db,clipped,range_used,weight_snr_db,"
                              "worst_channel,worst_channel_snr_db,rank,share\n",
          stream);
    for (size_t i = 0; i < report->comparison->layer_count; i++) {
        const nn_compared_layer *l = &report->comparison->layers[i];
        const nn_rank *rank = nn_rank_of(report, l);
        size_t worst = l->channel_count > 0 ? nn_worst_channel(l) : 0;
        fprintf(stream, "%d,", l->op);
        nn_print_csv_field(stream, l->type);
        fputc(',', stream);
        nn_print_csv_field(stream, l->name);
        print_figure(stream, l->float_op < 0 ? NAN : (double)l->float_op);
        fprintf(stream, ",%s", paired_by[l->paired_by]);
        print_figure(stream, nn_own_snr(l));
        print_figure(stream, nn_accumulated_snr(l));
        print_figure(stream, nn_clipped_share(l));
        print_figure(stream, nn_range_used(l));
        print_figure(stream, nn_weight_snr(l));
        print_figure(stream, l->channel_count > 0 ? (double)worst : NAN);
        print_figure(stream, l->channel_count > 0 ? nn_decibels(l->channels[worst]) : NAN);
        print_figure(stream, rank ? (double)(rank - report->ranks + 1) : NAN);
        print_figure(stream, rank ? rank->share : NAN);
        fputc('\n', stream);
    }
}
