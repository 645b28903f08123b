/* Learns a device's arithmetic from outside, and writes it as a profile. */
#ifndef NN_JOBS_PROBE_H
#define NN_JOBS_PROBE_H

#include "jobs/device/runs.h"
#include "validate/probe/agreement.h"

typedef struct {
    nn_model_setup like;     /* whose format, types and operations are probed */
    nn_input_request inputs; /* for its shapes and indices; random where none is given */
    nn_runner_command runner;
    const char *folder;
} nn_probe_request;

nn_status nn_probe_job(nn_job *job, const nn_probe_request *request, nn_probe_result *result);

#endif
