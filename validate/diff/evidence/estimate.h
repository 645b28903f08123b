/* Estimating a layer's outputs for a device of a given accuracy. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_ESTIMATE_H
#define NN_VALIDATE_DIFF_EVIDENCE_ESTIMATE_H

#include "validate/diff/evidence/values.h"

/* One for each of the layer's outputs, on a device of this accuracy. `variant` may be NULL. */
nn_status nn_estimate_call(const nn_layer_call *call, const nn_variant *variant,
                           const nn_accuracy *accuracy, nn_arena *arena, nn_estimate **estimates);
/* Whether the profile's own arithmetic is too rough for any bound, so that only its bits tell. */
bool nn_needs_bits(const nn_layer_call *call);

#endif
