/* An operation's parameters by name, for graphs that users write themselves. */
#ifndef NN_INTERP_ATTRIBUTES_H
#define NN_INTERP_ATTRIBUTES_H

#include "kernels/kernel.h"

#define NN_ATTRIBUTE_NAMES                                                                         \
    "activation|axis|keep_dims|alpha|beta|epsilon|padding|stride|dilation|size|block|groups|"      \
    "resize|transpose_x|transpose_w"

/* A word, or numbers; a truth value is 0 or 1. */
typedef struct {
    const char *name, *text;
    size_t count;
    double numbers[4];
} nn_attribute;

/* Refuses an attribute that the operation would ignore, since that would hide a mistake. */
nn_status nn_params_from(const nn_op *op, const nn_attribute *attributes, size_t count,
                         nn_params *params, nn_error *error);

/* "f32", "f16" or "bf16"; unset for any other name. */
nn_format nn_precision_named(const char *name);

#endif
