/* What diff found in a cut, said of the original model. */
#ifndef NN_JOBS_HUNT_TRANSLATION_H
#define NN_JOBS_HUNT_TRANSLATION_H

#include "jobs/hunt/hunter.h"

/* Layers outside the cut become unchecked. */
nn_status nn_translate_result(const nn_hunter *h, nn_trial *trial, nn_diff_result *result);

/* One that has judged nothing yet. */
nn_status nn_empty_result(const nn_hunter *h, nn_arena *arena, nn_diff_result *result);
/* nn_diff_finish, for a result that was finished before and has been changed since. */
nn_status nn_finish_again(nn_job *job, nn_diff_result *result);

#endif
