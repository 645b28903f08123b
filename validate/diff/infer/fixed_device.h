/* Whether a dump of a float model is a fixed-point design's, and its formats. */
#ifndef NN_VALIDATE_DIFF_INFER_FIXED_DEVICE_H
#define NN_VALIDATE_DIFF_INFER_FIXED_DEVICE_H

#include "validate/diff/evidence/replay.h"

typedef struct {
    nn_fixed_rules rules; /* not on, unless the dump shows fixed point */
    const char **doubts;  /* by layer: why its formats do not vouch for it, or NULL */
    const char *summary;
} nn_fixed_device;

/* Whether most dumped floats lie on grids. It is quick, and runs nothing. */
bool nn_lies_on_grids(const nn_graph *graph, const nn_dump *dump);

/* The replay's plan must be in float32. All lives in its arena. */
nn_status nn_infer_fixed_device(nn_replay *replay, nn_fixed_device *device);

#endif
