/* The description of a device, as a profile holds it. */
#ifndef NN_VALIDATE_DIFF_INFER_DEVICE_H
#define NN_VALIDATE_DIFF_INFER_DEVICE_H

#include "base/arena.h"
#include "quant/accuracy.h"

/* Adds a copy of a row. One that differs from a known row only in its layers extends that. */
nn_status nn_add_accuracy(nn_device *device, const nn_accuracy *row, nn_arena *arena,
                          nn_error *error);

#endif
