/* Widening an estimate by what a device's arithmetic can lose. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_ALLOWANCE_H
#define NN_VALIDATE_DIFF_EVIDENCE_ALLOWANCE_H

#include "validate/diff/evidence/values.h"

/* ---- allowance.c: integer kernels, in steps beyond the half step ---- */

/* For each channel: what rounding twice can add, and a sum of dequantized terms in float32. */
nn_status nn_sum_allowances(const nn_sums *s, nn_arena *arena, nn_error *error, double **steps);

/* What is added by a multiplier of 16 bits or of float32, at a result of `steps` from zero. The
 * float32 part is TOSA's INEXACT_ROUND. */
static inline double nn_multiplier_error(double steps, double zero)
{
    /* Beyond this, every type has long been clamped. */
    double size = fabs(steps) < 0x1p17 ? fabs(steps) : 0x1p17;
    return (4 * size + fabs(zero)) * 0x1p-24 + size * 0x1p-15;
}

typedef struct {
    double fixed, of_result;
} nn_allowance;

/* What CPU kernels of the layer's operation need, for an output like this one. */
nn_allowance nn_kernel_allowance(const nn_layer_call *call, const nn_variant *operands,
                                 const nn_tensor *output);

/* ---- sums.c: layers that are one sum ---- */

/* The weights of one output channel, as element positions: false if the layer has none. */
bool nn_weights_of_channel(const nn_op *op, const nn_tensor *weights, size_t channel,
                           nn_strip *strip, size_t *count);
/* The terms of each output, or 0 if the layer is no sum. `count` is the whole output's. */
size_t nn_count_terms(const nn_op *op, const nn_variant *operands, size_t count);
bool nn_suits_winograd(const nn_replay *replay, const nn_node *node);
/* The sum of the terms' magnitudes, while the estimate has the bounds of float32. */
double nn_magnitude_at(const nn_estimate *estimate, size_t i);
/* Widens the bounds of a layer with weights, some of whose inputs are off by `doubt`. */
void nn_bound_input_steps(const nn_op *op, const nn_variant *operands, double doubt,
                          nn_estimate *estimate);
/* Turns the bounds of float32 into those of the accuracy, and says what is typical. */
nn_status nn_bound_sums(const nn_op *op, const nn_variant *operands, const nn_accuracy *accuracy,
                        nn_arena *arena, nn_error *error, nn_estimate *estimate);

#endif
