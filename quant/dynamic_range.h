/* Dynamic range: float activations are rounded to int8 under a scale that their own range gives. */
#ifndef NN_QUANT_DYNAMIC_RANGE_H
#define NN_QUANT_DYNAMIC_RANGE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    float scale, inverse;
    int32_t zero_point, lowest;
} nn_dynamic_scale;

/* For values from `low` to `high`, a range that holds 0. */
nn_dynamic_scale nn_dynamic_scale_for(double low, double high, bool symmetric);

/* The stored int8 value. */
int32_t nn_dynamic_round(const nn_dynamic_scale *scale, double value);

/* The most that any scheme moves a value of this magnitude, where the largest is `peak`. */
double nn_dynamic_error(double magnitude, double peak);

#endif
