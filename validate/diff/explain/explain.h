/* The last stage of diff: the cause of each fault, with its proof, or else the error's shape. It
 * can find a fault in a layer that fits only wide bounds, and never clears one. */
#ifndef NN_VALIDATE_DIFF_EXPLAIN_EXPLAIN_H
#define NN_VALIDATE_DIFF_EXPLAIN_EXPLAIN_H

#include "validate/diff/explain/fault.h"
#include "validate/diff/infer/inference.h"

/* Each of these adds to the faults, in the replay's arena. */

/* `reason` is the judge's. With NULL the span is faulty only in that every bit has to match. */
nn_status nn_explain_fault(const nn_inference *inference, const nn_inferred_span *s,
                           const char *reason, nn_faults *faults);
/* Adds a fault only if a cause fits the span far better than its device does. */
nn_status nn_explain_suspect(const nn_inference *inference, const nn_inferred_span *s,
                             nn_faults *faults);

/* accumulators.c. NN_INVALID or NN_UNSUPPORTED if the layer's dumped sums cannot be judged. */
nn_status nn_check_accumulators(nn_replay *replay, size_t position, bool needs_bits,
                                nn_faults *faults);
/* inputs.c: the dump's input k against the one that the user fed, if `chosen` has its reader. */
nn_status nn_check_input(nn_replay *replay, size_t k, const bool *chosen, nn_faults *faults,
                         nn_remarks *notes);

/* other_model.c: fails if the faults are those of a dump of another model. */
nn_status nn_refuse_other_weights(const nn_inference *inference, const nn_faults *faults,
                                  nn_remarks *notes);

#endif
