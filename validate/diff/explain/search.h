/* Puts each cause to each layer of a span. */
#ifndef NN_VALIDATE_DIFF_EXPLAIN_SEARCH_H
#define NN_VALIDATE_DIFF_EXPLAIN_SEARCH_H

#include "validate/diff/explain/causes/candidate.h"
#include "validate/diff/infer/inference.h"

/* A span that fits its device is not yet known to be faulty. Then a cause counts only if it fits
 * under exact arithmetic, in too many values for chance. */
nn_status nn_search_cause(const nn_inference *inference, const nn_inferred_span *s,
                          nn_diagnosis *diagnosis);

#endif
