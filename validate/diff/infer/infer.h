/* The second stage of diff: one device for the whole dump, the tightest that it does not rule out.
 */
#ifndef NN_VALIDATE_DIFF_INFER_INFER_H
#define NN_VALIDATE_DIFF_INFER_INFER_H

#include "validate/diff/infer/inference.h"

/* Gathers the evidence of every span, and chooses the device. All lives in the replay's arena. */
nn_status nn_infer(nn_replay *replay, nn_inference *inference);

/* ---- profiles.c ---- */

/* The first profile, or `preferred`, that reproduces all spans that fit, or with `faults_too` all
 * that can be run; else -1. */
nn_status nn_reproducing_profile(const nn_inference *inference, const char *preferred,
                                 bool faults_too, int *profile);

#endif
