/* The interpolated tables that LiteRT's int16 kernels use in place of functions. */
#ifndef NN_QUANT_TABLE_H
#define NN_QUANT_TABLE_H

#include "quant/multiplier.h"

#include <stdbool.h>

enum { NN_TABLE_SEGMENTS = 512 };

typedef struct {
    int16_t knot[NN_TABLE_SEGMENTS + 1];
} nn_table;

/* A function from int16 inputs to int16 outputs with a zero point of 0. */
typedef struct {
    double (*function)(const void *context, double x);
    const void *context;
    float input_scale, output_scale;
    int32_t input_zero_point;
    bool in_float32; /* every step of the sampling is rounded to it */
} nn_table_source;

/* Each knot is moved by half the error at the middle of its segment. */
void nn_table_fill(nn_table *table, const nn_table_source *s);

/* x saturates to int16. */
int64_t nn_table_at(const nn_table *table, int64_t x);

/* These take x * 3 * 2^12, and give 15 fraction bits. */
int64_t nn_table_logistic(int64_t a);
int64_t nn_table_tanh(int64_t a);

#endif
