/* Parameters that only this folder's operations take. */
#ifndef NN_KERNELS_REDUCE_PARAMS_H
#define NN_KERNELS_REDUCE_PARAMS_H

#include "kernels/real.h"

typedef struct {
    bool ties_last;          /* ARGMAX, ARGMIN, TOPK_V2: of equal values, the higher index wins */
    bool smallest;           /* TOPK_V2 takes the smallest values, ascending */
    int before, after;       /* LOCAL_RESPONSE_NORMALIZATION: the window's reach on either side */
    float bias;              /* and what is added to its sum */
    bool exclusive, reverse; /* CUMSUM */
    bool keeps_small_logs;   /* LOG_SOFTMAX sums the peak's 1 apart, so a log near 0 is not lost */
} nn_reduce_params;

#endif
