/* The RNN cell's block of operands. */
#ifndef NN_KERNELS_RECURRENT_RNN_H
#define NN_KERNELS_RECURRENT_RNN_H

#include "kernels/recurrent/sequence.h"

enum { NN_RNN_WEIGHTS, NN_RNN_RECURRENT_WEIGHTS, NN_RNN_BIAS, NN_RNN_STATE, NN_RNN_BLOCK_SIZE };

#endif
