/* The dumps that a diff was given, and which of them are the steps of a generation. */
#ifndef NN_JOBS_STEPS_H
#define NN_JOBS_STEPS_H

#include "jobs/job.h"

typedef struct {
    const char *path;
    bool is_step;
    bool has_predecessor; /* the dump before it is an earlier step of its generation */
    size_t step;
    const char *map; /* if each dump has its own */
} nn_listed_dump;

/* Adds the inferences at `path`. For a model with caches, those of one folder are steps if all are
 * numbered, as 0.npz or step_0 is. */
nn_status nn_list_steps(nn_job *job, const char *path, bool has_caches, nn_listed_dump **dumps,
                        size_t *count);

#endif
