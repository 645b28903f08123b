/* Inputs that follow a layer's weights, so that its sums grow as large as they can. */
#ifndef NN_VALIDATE_GENERATE_SUMS_H
#define NN_VALIDATE_GENERATE_SUMS_H

#include "interp/plan.h"

/* Changes `x`, the first input of a convolution or a matrix product with constant weights; any
 * other node's stays. Floats go up to `reach`. Rounds 0 to 3 give the first sum each of its
 * courses. */
nn_status nn_drive_sums(const nn_plan *plan, const nn_node *node, int round, double reach,
                        nn_tensor *x, nn_arena *arena, nn_error *error);

#endif
