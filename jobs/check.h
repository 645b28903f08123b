/* Holds a model against the rules, on samples if there are any, and may repair it. */
#ifndef NN_JOBS_CHECK_H
#define NN_JOBS_CHECK_H

#include "jobs/job.h"
#include "report/check.h"

typedef struct {
    const char *path;
    const nn_model *model;
    nn_check_options options;
    nn_input_request inputs;
    /* Each of these may be NULL. */
    const char *samples;    /* a folder */
    const char *assignment; /* Ryzen AI's report or log */
    const char *repaired;   /* the model to write */
} nn_check_request;

nn_status nn_check_job(nn_job *job, const nn_check_request *request, nn_check_outcome *outcome);

#endif
