/* The reports of `nnref compare` and `nnref merge`. */
#ifndef NN_REPORT_COMPARE_H
#define NN_REPORT_COMPARE_H

#include "report/html.h"
#include "report/json.h"
#include "validate/compare/statistics.h"

typedef struct {
    const nn_comparison *comparison;
    nn_rank *ranks;
    size_t rank_count;
} nn_compare_report;

/* Ranks the layers, and sorts the advice, and the skipped inputs by name. */
nn_status nn_make_compare_report(nn_comparison *comparison, nn_compare_report *report,
                                 nn_arena *arena, nn_error *error);

/* Unless it `shows_all`, a long model gets only its ranking. */
void nn_print_compare(FILE *stream, const nn_compare_report *report, bool shows_all);
json_t *nn_compare_json(const nn_compare_report *report);
#define NN_COMPARE_CSV_MARK "op,type,name,float_op,paired_by"
void nn_print_compare_csv(FILE *stream, const nn_compare_report *report);
nn_status nn_print_compare_html(FILE *stream, const nn_compare_report *report, nn_arena *arena,
                                nn_error *error);

/* ---- Phrases that the reports share. They may hold a user's text, unescaped. ---- */

/* "31.4", "exact", "lost" or "-" */
nn_label nn_decibel_label(double decibels);
/* "12.5%", "<0.1%" or "-" */
nn_label nn_share_label(double share);
/* "31.4 (12)": the ratio of the worst channel of the weights, and its number. */
nn_label nn_worst_channel_label(const nn_compared_layer *layer);
/* "31.4 dB; top-1 agrees in 99 of 100 (99.0%)" */
nn_label nn_output_label(const nn_compared_output *output);
/* "float 91.0%, quantized 88.0%, on 200 inputs"; "" if no input has a label. */
nn_label nn_accuracy_label(const nn_comparison *comparison);
nn_label nn_coverage_label(const nn_comparison *comparison);
nn_label nn_ranking_label(const nn_compare_report *report);
/* Names the layer with the lowest own ratio. The ranking must not be empty. */
nn_label nn_noisiest_label(const nn_compare_report *report);
/* What stands out in a layer, as a hint at its error; or "". */
const char *nn_likely_source(const nn_compared_layer *layer);
/* NULL if the layer is not ranked. */
const nn_rank *nn_rank_of(const nn_compare_report *report, const nn_compared_layer *layer);

#endif
