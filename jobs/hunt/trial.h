/* Making a trial, running it on the device and judging it. */
#ifndef NN_JOBS_HUNT_TRIAL_H
#define NN_JOBS_HUNT_TRIAL_H

#include "jobs/hunt/hunter.h"

/* The original with the outputs of these layers added. NULL gives the very file. */
nn_status nn_whole_trial(nn_hunter *h, const char *name, const bool *exposed, nn_trial **trial);
/* These layers on their own. Only what none of them reads comes out, so that the device may fuse
 * them. It is fed and exposed as `like`, or with NULL fed from the hunter's values. */
nn_status nn_cut_trial(nn_hunter *h, const bool *layers, const nn_trial *like, nn_trial **trial);
/* Frees what it holds. */
void nn_drop_trial(nn_trial *trial);

/* Runs and judges it, as often as the hunter asks for. */
nn_status nn_conduct(nn_hunter *h, nn_trial *trial);
/* Judges a cut's outputs as if its hidden tensors were those of the exposed model. That leaves its
 * last layer alone with the error, so causes with fitted parameters can be tried. No run is made.
 */
nn_status nn_fill_in_hidden(nn_hunter *h, const nn_trial *trial, nn_trial **filled);
/* Only runs it again, and tells whether the answer is the same. */
nn_status nn_repeat(nn_hunter *h, nn_trial *trial, int times, bool *is_same);

/* How far one of its outputs is from the hunter's value, as noise over signal. 0 if it has none. */
double nn_noise_in(const nn_hunter *h, const nn_trial *trial, int id);
/* Whether two such figures have different causes: three times the error. Hiding every layer adds
 * half to the noise of hiding two in three, and the power of a few values easily varies sixfold. */
static inline bool nn_is_far_noisier(double noise, double other)
{
    return noise > 9 * other;
}

size_t nn_count_layers(const nn_hunter *h, const bool *layers);
/* "op 3" or "ops 2-3,7" */
const char *nn_name_layers(const nn_hunter *h, const bool *layers, nn_arena *arena);

#endif
