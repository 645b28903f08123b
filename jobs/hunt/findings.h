/* The hunt's own result, put together from those of its trials. */
#ifndef NN_JOBS_HUNT_FINDINGS_H
#define NN_JOBS_HUNT_FINDINGS_H

#include "jobs/hunt/hunter.h"

/* From now on cuts are fed what the device gave, and are held to the arithmetic that it showed. */
nn_status nn_take_exposed(nn_hunter *h, nn_trial *exposed);
/* Adds the layers that a trial clears, and what it exercised. */
nn_status nn_take_cleared(nn_hunter *h, const nn_trial *trial);
/* Its layers that it could not judge count as unchecked, whatever others showed. */
nn_status nn_take_doubts(nn_hunter *h, const nn_trial *trial);
/* Shrinks a trial that is wrong or broken, and adds its fault. A doubtful one may turn out to have
 * none. */
nn_status nn_pursue(nn_hunter *h, nn_trial *trial);

#define NN_FINDING(h, ...)                                                                         \
    nn_remark(&(h)->result.notes, (h)->job->arena, (h)->job->error, __VA_ARGS__)

#endif
