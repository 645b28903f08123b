/* `nnref check --fix`. */
#ifndef NN_JOBS_CHECK_FIX_H
#define NN_JOBS_CHECK_FIX_H

#include "jobs/job.h"
#include "report/check.h"

typedef struct {
    const char *path;
    const nn_model *model;
    const nn_check_options *options;
    const nn_check_report *report;
    const nn_inputs *given; /* one inference's, or NULL */
    const char **samples;   /* the readable ones; with neither, a random input serves */
    size_t sample_count;
    const nn_read_options *reading;
    const char *output;
} nn_fix_request;

/* Writes the repaired model, checks it, and runs it beside the original. */
nn_status nn_fix_job(nn_job *job, const nn_fix_request *request, nn_fix_outcome *outcome);

#endif
