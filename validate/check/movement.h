/* How far a repaired model's outputs are from the original's. */
#ifndef NN_VALIDATE_CHECK_MOVEMENT_H
#define NN_VALIDATE_CHECK_MOVEMENT_H

#include "interp/runner.h"

/* Of one output, over all runs so far. It starts as all zeros. */
typedef struct {
    const nn_value *output;
    double elements, changed;
    double largest; /* in steps if the output is quantized */
} nn_movement;

/* Adds the last run of both to `movements`, which has an entry for each output. */
nn_status nn_add_movements(const nn_runner *before, const nn_runner *after, nn_movement *movements,
                           nn_error *error);

#endif
