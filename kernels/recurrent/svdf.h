/* SVDF's operands, and the state that its prepare leaves. */
#ifndef NN_KERNELS_RECURRENT_SVDF_H
#define NN_KERNELS_RECURRENT_SVDF_H

#include "kernels/recurrent/vector.h"

enum { NN_SVDF_INPUT, NN_SVDF_FEATURE_WEIGHTS, NN_SVDF_TIME_WEIGHTS, NN_SVDF_BIAS, NN_SVDF_STATE };

typedef struct {
    size_t filters, memory, rank, units;
    nn_multiplier to_state;
} nn_svdf;

#endif
