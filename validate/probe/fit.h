/* The search for a profile that gives a device's bits. Every candidate is run by nnref's own
 * kernels, so the search knows no formula. */
#ifndef NN_VALIDATE_PROBE_FIT_H
#define NN_VALIDATE_PROBE_FIT_H

#include "validate/probe/observations.h"

/* Each changes its own part of the profile, and leaves the nearest that it found. */
nn_status nn_fit_integer(nn_observations all, nn_profile *profile, nn_arena *arena,
                         nn_error *error);
nn_status nn_fit_float(nn_observations all, nn_profile *profile, nn_arena *arena, nn_error *error);

#endif
