/* Judges a back end's dumps. */
#ifndef NN_JOBS_DIFF_H
#define NN_JOBS_DIFF_H

#include "formats/config/shard_file.h"
#include "formats/dump/reader.h"
#include "jobs/job.h"
#include "report/diff.h"

typedef struct {
    const char *path;
    const nn_model *model;
    nn_diff_options options;
    nn_dump_options reading;
    const char *const *dumps; /* each is one inference, or a folder of them */
    size_t dump_count;
    const char *const *maps; /* NULL, or one for each of them, in place of `reading.map` */
    /* What the back end was fed, for dumps that lack it: one inference, or a folder of samples. */
    nn_input_request inputs;
    const char *samples;
    bool takes_any_signature; /* a generation's steps are judged whichever they go through */
} nn_diff_request;

/* The dumps are read, judged and freed one at a time. */
nn_status nn_diff_job(nn_job *job, const nn_diff_request *request, nn_diff_result *result);

/* Judges the shard's share, a run of neighbouring dumps, and writes what it found for
 * nn_diff_merge_job. `shard` comes with its kind, flags, number and count. */
nn_status nn_diff_shard_job(nn_job *job, const nn_diff_request *request, nn_shard shard,
                            FILE *stream);

#endif
