/* Writes a model's tensors for a test bench, or its inputs for a vendor's SDK. */
#ifndef NN_JOBS_EXPORT_H
#define NN_JOBS_EXPORT_H

#include "formats/dump/export.h"
#include "formats/dump/sdk_inputs.h"
#include "jobs/job.h"

typedef struct {
    nn_model_setup setup;
    nn_input_request inputs; /* without any, only the constants are written */
    nn_export_options options;
    const char *folder;
} nn_export_request;

/* The caller releases `manifest`, after a failure too. */
nn_status nn_export_job(nn_job *job, const nn_export_request *request, json_t **manifest);

typedef struct {
    nn_model_setup setup;
    nn_input_request inputs;
    const char *samples;  /* or a folder of them */
    nn_sdk_writer writer; /* its sdk, layout, dtype and padding */
    const char *folder;
} nn_sdk_request;

/* `usage` says how to hand the inferences to the SDK. */
nn_status nn_sdk_job(nn_job *job, const nn_sdk_request *request, size_t *inferences,
                     const char **usage);

#endif
