/* What the shards of one job must agree in. */
#ifndef NN_JOBS_SHARD_H
#define NN_JOBS_SHARD_H

#include "formats/config/statistics_file.h"
#include "jobs/job.h"

/* Fills in `version`, `models` and `inputs`. Only the last part of a path counts, since machines
 * may mount a folder in different places. */
nn_status nn_identify_shard(nn_job *job, const nn_model *const *models, size_t model_count,
                            const char *const *paths, size_t count, nn_shard *shard);

#endif
