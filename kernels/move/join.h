/* What the two concatenations share, and how a front end chooses between them. */
#ifndef NN_KERNELS_MOVE_JOIN_H
#define NN_KERNELS_MOVE_JOIN_H

#include "kernels/kernel.h"

/* Whether input x needs other codes in output y. If one does, or if there is an activation, the
 * operation is CONCATENATION_RESCALED. */
bool nn_join_rescales(const nn_tensor *x, const nn_tensor *y);

/* Checks the inputs' shapes, gives the output its own, and resolves the axis. */
nn_status nn_shape_concatenation(nn_setup *s, int *axis);

#endif
