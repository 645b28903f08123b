/* Parameters that only this folder's operations take. */
#ifndef NN_KERNELS_ATTENTION_PARAMS_H
#define NN_KERNELS_ATTENTION_PARAMS_H

#include "kernels/real.h"

enum { NN_AS_WIDE_AS_TABLES = -1 };

typedef struct {
    int heads;        /* that the last axis of input 0 holds, side by side */
    int rotated;      /* values of each head: 0 for all, or NN_AS_WIDE_AS_TABLES */
    bool interleaved; /* a pair is two neighbours, not one value from each half */
    bool takes_wide_tables;
    int window;      /* if positive, a query sees only that many keys, its own the last */
    int ahead;       /* keys after its own that a query sees; no model has any, but a device may */
    float scale;     /* of the scores; 0 means 1 / sqrt(head size) */
    float cap;       /* if positive, a score s becomes cap * tanh(s / cap) */
    bool sees_later; /* a query sees the keys behind its own too */
    int key_heads, value_heads; /* LINEAR_ATTENTION */
} nn_attention_params;

#endif
