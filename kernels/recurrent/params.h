/* Parameters that only this folder's operations take. */
#ifndef NN_KERNELS_RECURRENT_PARAMS_H
#define NN_KERNELS_RECURRENT_PARAMS_H

#include "kernels/real.h"

/* An LSTM's gates, in the order of its operands. */
enum { NN_INPUT_GATE, NN_FORGET_GATE, NN_CELL_GATE, NN_OUTPUT_GATE, NN_GATES };

/* Dynamic range: whether and how a float vector is rounded to 8 bits to meet int8 weights. */
typedef enum {
    NN_VECTORS_AS_GIVEN,
    NN_VECTORS_SYMMETRIC,
    NN_VECTORS_ASYMMETRIC
} nn_vector_rounding;

typedef struct {
    bool time_major;    /* a sequence is [steps, batch, width], not [batch, steps, width] */
    bool merge_outputs; /* both directions share output 0, side by side */
    nn_vector_rounding vector_rounding;
    float cell_clip, projection_clip; /* 0 means none */

    /* The integer LSTM's inner scales: of each gate before layer norm, and of the output before
     * the projection. Without a hidden scale there is no integer kernel. */
    float gate_scales[NN_GATES], hidden_scale;
    int32_t hidden_zero_point;

    int rank;         /* SVDF: filters for each unit */
    bool shifts_last; /* SVDF: the state moves on after a step, as in NNAPI, not before it */
} nn_recurrent_params;

#endif
