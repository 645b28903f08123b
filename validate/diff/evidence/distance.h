/* Two finished tensors against each other. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_DISTANCE_H
#define NN_VALIDATE_DIFF_EVIDENCE_DISTANCE_H

#include "kernels/access.h"

typedef struct {
    bool is_known;
    bool in_steps; /* otherwise a share of the tensor's largest magnitude */
    double max;
} nn_distance;

/* A stored code, or a float's value. */
static inline double nn_stored_at(const nn_tensor *t, size_t i)
{
    return nn_is_integer(t) ? (double)nn_int_at(t, i) : nn_real_at(t, i).value;
}

bool nn_same_bits(const nn_tensor *a, const nn_tensor *b);
nn_distance nn_distance_between(const nn_tensor *expected, const nn_tensor *actual);
/* Keeps the larger. Steps outrank shares. */
void nn_raise_distance(nn_distance *distance, nn_distance other);
/* The power of the difference over that of `expected`, in real values. */
double nn_noise_ratio(const nn_tensor *expected, const nn_tensor *actual);

/* Pearson's. It starts as all zeros, and is NaN if either side is constant. */
typedef struct {
    double count, x, y, xx, yy, xy;
} nn_correlation;
void nn_correlate(nn_correlation *sums, double x, double y);
double nn_correlation_of(const nn_correlation *sums);

#endif
