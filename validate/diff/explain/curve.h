/* For a function of one input, the dump is a plot of the device's function. */
#ifndef NN_VALIDATE_DIFF_EXPLAIN_CURVE_H
#define NN_VALIDATE_DIFF_EXPLAIN_CURVE_H

#include "validate/diff/evidence/span.h"
#include "validate/diff/explain/fault.h"

/* Gives the fault its curve, if the span is one such function. `arena` is scratch. */
nn_status nn_trace_curve(const nn_layer_span *span, const nn_pass *pass, nn_arena *arena,
                         nn_fault *fault);

#endif
