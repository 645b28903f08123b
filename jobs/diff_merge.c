#include "jobs/diff_merge.h"

#include "jobs/shard.h"

#include <string.h>

nn_status nn_diff_merge_job(nn_job *job, const nn_shard_set *set, const char *model,
                            nn_merged_diff *merged)
{
    nn_diff_subject subject;
    nn_shard found;
    NN_TRY(nn_read_diff_subject(set, &subject, job->arena, job->error));
    const char *path = model                               ? model
                       : nn_path_exists(subject.full_path) ? subject.full_path
                                                           : subject.model;
    NN_REQUIRE(job, model || nn_path_exists(path),
               "the shards are of the model %s, which is not there; give it as --model FILE",
               subject.full_path);
    NN_TRY(nn_job_model(job, path, &merged->model));
    NN_TRY(nn_identify_models(job, &merged->model, 1, &found));
    NN_REQUIRE(job, strcmp(found.models, set->job.models) == 0,
               "%s: it is not the model that the shards are of; give that as --model FILE", path);
    merged->path = model ? model : subject.model;
    NN_TRY(nn_merge_diff_shards(set, merged->model, &subject, &merged->result, job->arena,
                                job->error));
    return nn_diff_finish(&merged->result, subject.chosen, job->arena, job->error);
}
