/* Judges a back end's dumps. */
#ifndef NN_JOBS_DIFF_H
#define NN_JOBS_DIFF_H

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
    /* What the back end was fed, for dumps that lack it: one inference, or a folder of samples. */
    nn_input_request inputs;
    const char *samples;
} nn_diff_request;

nn_status nn_diff_job(nn_job *job, const nn_diff_request *request, nn_diff_result *result);

#endif
