/* From one query's scores to the weights of its keys. */
#ifndef NN_KERNELS_ATTENTION_WEIGHTS_H
#define NN_KERNELS_ATTENTION_WEIGHTS_H

#include "kernels/real.h"

/* A softmax in place, with its steps held in `type`, and rounded as the profile's engine rounds
 * probabilities. `sink`, unless NULL, is the score of a key that has no value. If every score is
 * minus infinity, every weight is 0. */
void nn_weigh_keys(const nn_math *math, nn_type type, nn_real *scores, size_t count,
                   const nn_real *sink);

#endif
