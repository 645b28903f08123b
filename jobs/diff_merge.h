/* Makes the result of a single diff from the files of its shards. */
#ifndef NN_JOBS_DIFF_MERGE_H
#define NN_JOBS_DIFF_MERGE_H

#include "formats/config/diff_shard_file.h"
#include "jobs/job.h"

typedef struct {
    const char *path; /* of the model, as the reports name it */
    const nn_model *model;
    nn_diff_result result;
} nn_merged_diff;

/* `model` is a path, or NULL for the one at which the shards found it. */
nn_status nn_diff_merge_job(nn_job *job, const nn_shard_set *set, const char *model,
                            nn_merged_diff *merged);

#endif
