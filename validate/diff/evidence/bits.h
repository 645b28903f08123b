/* Whether a profile gives a span's very bits, and which format a tensor's values have. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_BITS_H
#define NN_VALIDATE_DIFF_EVIDENCE_BITS_H

#include "validate/diff/evidence/products.h"
#include "validate/diff/evidence/span.h"

/* Whether it rounds to nearest, with operands and accumulators as wide as a CPU's. */
bool nn_profile_is_sound(const nn_profile *profile);
/* `products` may be NULL. */
nn_status nn_span_matches(nn_layer_span *span, size_t profile, const nn_screened *products,
                          bool *matches);
/* Tries the sound profiles outside `skipped`, the leader first, until one matches. */
nn_status nn_span_find_profile(nn_layer_span *span, uint32_t skipped, const nn_screened *products,
                               bool *found);

/* ---- precision.c ---- */

bool nn_holds_format(const nn_tensor *tensor, nn_format format);
/* The 16-bit format that all of a float32 tensor's values have, or unset. */
nn_format nn_shown_format(const nn_tensor *tensor);
/* Likewise for all that a dump computed. */
nn_format nn_shown_precision(const nn_graph *graph, const nn_dump *dump);

#endif
