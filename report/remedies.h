/* The parts of `compare`'s reports that are about remedies. Each prints nothing, or gives null, for
 * a comparison that has no such part. */
#ifndef NN_REPORT_REMEDIES_H
#define NN_REPORT_REMEDIES_H

#include "report/html.h"
#include "report/json.h"
#include "validate/compare/statistics.h"

/* The best first. */
void nn_sort_advice(nn_advice *advice);

void nn_print_advice(FILE *stream, const nn_comparison *c, bool shows_all);
void nn_print_fix(FILE *stream, const nn_comparison *c, bool shows_all);
json_t *nn_advice_json(const nn_advice *advice);
json_t *nn_fix_json(const nn_comparison *c);
void nn_print_advice_html(FILE *stream, const nn_comparison *c);
nn_status nn_print_fix_html(FILE *stream, const nn_comparison *c, nn_arena *arena, nn_error *error);

/* ---- Phrases that they share ---- */

const char *nn_remedy_words(nn_remedy remedy);
/* Whether a gain shows in one decimal. */
static inline bool nn_has_gained(const nn_tried_remedy *tried)
{
    return tried->gain >= 0.05;
}
/* "+1.5%", of the file */
nn_label nn_growth_label(nn_cost before, nn_cost after);
/* "12.5%" of the multiply-adds, or "-" */
nn_label nn_wide_work_label(nn_cost cost);
/* "op 4" or "every layer" */
nn_label nn_place_label(const nn_tried_remedy *tried);
/* "ops 1, 4, 7 and 3 more" */
nn_label nn_ops_label(const nn_change *change, size_t most);
nn_label nn_advice_title(const nn_advice *advice);
/* What became of the repair, in a sentence. */
nn_label nn_fix_sentence(const nn_fix *fix);
/* "float 91.0%, quantized 88.0%, repaired 90.5%, on 200 inputs" */
nn_label nn_fix_accuracy_label(const nn_fix *fix);

#endif
