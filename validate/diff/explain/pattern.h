/* The shape of an error that no known bug explains: where it lies, and what it looks like. */
#ifndef NN_VALIDATE_DIFF_EXPLAIN_PATTERN_H
#define NN_VALIDATE_DIFF_EXPLAIN_PATTERN_H

#include "validate/diff/evidence/estimate.h"

/* As in "12 of 720 values are wrong, by up to 58 steps, only in channels 16 to 19". Empty if no
 * value is beyond its bound. `call` is the layer that gave them as that output, or NULL. */
void nn_describe_errors(const nn_estimate *estimate, const nn_tensor *actual,
                        const nn_layer_call *call, size_t output, nn_arena *arena, char *text,
                        size_t size);

#endif
