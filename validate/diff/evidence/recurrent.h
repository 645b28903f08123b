/* Bounds for a recurrent layer, which would grow without end over a whole sequence. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_RECURRENT_H
#define NN_VALIDATE_DIFF_EVIDENCE_RECURRENT_H

#include "validate/diff/evidence/values.h"

/* The shadows of a sequence, each step from the dump's step before it. NN_UNSUPPORTED for integer
 * recurrent layers, which round many times over. NULL if the layer is no such sequence. */
nn_status nn_shadows_by_step(const nn_layer_call *call, nn_arena *arena, nn_tensor **shadows);

#endif
