/* What the shards of one job must agree in. */
#ifndef NN_JOBS_SHARD_H
#define NN_JOBS_SHARD_H

#include "formats/config/shard_file.h"
#include "jobs/job.h"

/* Fills in `version` and `models`. */
nn_status nn_identify_models(nn_job *job, const nn_model *const *models, size_t count,
                             nn_shard *shard);
/* Adds paths to the digest in `inputs`, which starts as NULL. Unless they count `whole`, only their
 * last parts do, so that machines may mount a folder in different places. */
nn_status nn_identify_inputs(nn_job *job, const char *const *paths, size_t count, bool whole,
                             nn_shard *shard);

#endif
