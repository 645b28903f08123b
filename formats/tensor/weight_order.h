/* The order of a weight tensor's axes, as letters: o for outputs, i for inputs, h and w for a
 * filter's rows and columns. The last letter varies fastest. */
#ifndef NN_FORMATS_TENSOR_WEIGHT_ORDER_H
#define NN_FORMATS_TENSOR_WEIGHT_ORDER_H

#include "kernels/kernel.h"

/* How the operation's input 1 is stored, or NULL if it takes no weights there. */
const char *nn_weight_axes(const nn_op *op, const nn_params *params);

typedef struct {
    char letters[5];
} nn_axes;

/* Refuses anything but the letters of "oihw", or of "oi", in some order. */
nn_status nn_check_weight_order(const char *order, nn_error *error);
/* That order for weights with these axes: a matrix ignores h and w, and for a filter "oi" means
 * "ohwi" and "io" means "hwio". */
nn_axes nn_axes_in_order(const char *axes, const char *order);

/* From one spelling of the axes to another. Axes in front of them, such as a batch, stay. */
nn_status nn_reorder_weights(const nn_tensor *from, const char *from_axes, const char *to_axes,
                             nn_tensor *to, nn_arena *arena, nn_error *error);

#endif
