/* A tensor against an estimate. */
#ifndef NN_VALIDATE_DIFF_EVIDENCE_RESIDUALS_H
#define NN_VALIDATE_DIFF_EVIDENCE_RESIDUALS_H

#include "validate/diff/evidence/estimate.h"
#include "validate/diff/evidence/record.h"

/* Fills in all but the decoys. Means and slopes are left at 0 unless `wanted` limits them. */
nn_status nn_measure_residuals(const nn_estimate *estimate, const nn_tensor *actual,
                               const nn_accuracy *wanted, nn_error *error, nn_evidence *evidence);
nn_status nn_measure_decoys(const nn_estimate *estimate, const nn_accuracy *wanted, nn_error *error,
                            nn_evidence *evidence);
/* Adds the evidence of a layer's further output. */
void nn_join_evidence(nn_evidence *all, const nn_evidence *more);

/* In -1..1, and the same on every machine. */
double nn_noise_at(uint64_t seed, uint64_t i);

#endif
