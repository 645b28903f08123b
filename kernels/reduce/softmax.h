/* The prepared SOFTMAX and LOG_SOFTMAX, which is their s->state. */
#ifndef NN_KERNELS_REDUCE_SOFTMAX_H
#define NN_KERNELS_REDUCE_SOFTMAX_H

#include "kernels/reduce/reduction.h"
#include "quant/table.h"

typedef struct {
    nn_rows rows;
    /* An integer kernel, for the row at `start` whose largest stored value is `peak`. */
    void (*integer_row)(const nn_call *, size_t start, int64_t peak);
    nn_multiplier to_exponent;
    /* For 8 bits, by distance from the peak. */
    int32_t exponential[256];
    float float_exponential[256];
    /* For int16. */
    nn_table exp, reciprocal;
} nn_softmax_kernel;

/* These set k->integer_row, unless LiteRT has no kernel for the types and scales. */
void nn_plan_integer_softmax(const nn_setup *s, nn_softmax_kernel *k);
void nn_plan_integer_log_softmax(const nn_setup *s, nn_softmax_kernel *k);

#endif
