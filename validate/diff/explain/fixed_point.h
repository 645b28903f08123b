/* The faults of a fixed-point design. */
#ifndef NN_VALIDATE_DIFF_EXPLAIN_FIXED_POINT_H
#define NN_VALIDATE_DIFF_EXPLAIN_FIXED_POINT_H

#include "validate/diff/evidence/span.h"
#include "validate/diff/explain/fault.h"

/* For a span that profile 0 reproduces with an overflow. It sets the layer, the cause, the evidence
 * and the expected tensor, and makes that the span's result in `pass`. */
nn_status nn_explain_fixed_overflow(const nn_layer_span *span, const nn_pass *pass, nn_arena *arena,
                                    nn_fault *f);

/* The evidence for a span that no formats reproduce and no cause explains. */
nn_status nn_describe_fixed_misfit(const nn_layer_span *span, nn_fault *f);

#endif
