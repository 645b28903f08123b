/* Runs a model once, and may dump its layers. */
#ifndef NN_JOBS_RUN_H
#define NN_JOBS_RUN_H

#include "formats/config/labels.h"
#include "jobs/job.h"

typedef struct {
    nn_model_setup setup;
    nn_input_request inputs;
    const char *labels, *dump; /* a file to read and a folder to write; either may be NULL */
} nn_run_request;

typedef struct {
    const nn_plan *plan;
    nn_tensor *outputs; /* in the layout of the model's file */
    nn_labels *labels;  /* NULL if none were asked for */
} nn_run_outcome;

nn_status nn_run_job(nn_job *job, const nn_run_request *request, nn_run_outcome *outcome);

#endif
