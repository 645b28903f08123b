/* The steps of nn_infer, in their order. */
#ifndef NN_VALIDATE_DIFF_INFER_STEPS_H
#define NN_VALIDATE_DIFF_INFER_STEPS_H

#include "validate/diff/infer/inference.h"

/* padding.c: takes the empty copies of fused PADs out of the dump. */
nn_status nn_find_fused_pads(nn_inference *inference);
/* votes.c: admits the arithmetics that layers with bounds need, and that others do not rule out. */
nn_status nn_admit_arithmetics(nn_inference *inference);
/* unbounded.c: holds hidden layers, and those without bounds, to that device. */
nn_status nn_hold_unbounded(nn_inference *inference);
/* inherited.c: doubts the errors of layers that are fused with a faulty one. */
nn_status nn_doubt_inherited_errors(nn_inference *inference);
/* device.c: writes down the device that the spans needed. */
nn_status nn_describe_device(nn_inference *inference);

#endif
