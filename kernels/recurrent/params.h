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

typedef enum { NN_FORWARDS, NN_BACKWARDS, NN_BOTH_DIRECTIONS } nn_time_direction;

typedef struct {
    enum {
        NN_GATE_SIGMOID,
        NN_GATE_TANH,
        NN_GATE_RELU,
        NN_GATE_LEAKY_RELU,   /* with a slope of alpha */
        NN_GATE_SCALED_TANH,  /* alpha * tanh(beta * x) */
        NN_GATE_AFFINE,       /* alpha * x + beta */
        NN_GATE_HARD_SIGMOID, /* the same, from 0 to 1 */
    } curve;
    float alpha, beta;
} nn_gate_function;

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

    /* The stacked forms. Each direction has functions for its gates, candidates and cell. */
    nn_time_direction direction;
    nn_gate_function functions[2][3];
    bool resets_last;   /* a GRU's reset gate multiplies the weighted state, not the state */
    bool couples_gates; /* an LSTM's forget gate is 1 less its input gate */
} nn_recurrent_params;

#endif
