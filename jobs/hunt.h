/* Finds a device's fault by running cuts of a model on it, and writes the smallest that fails. */
#ifndef NN_JOBS_HUNT_H
#define NN_JOBS_HUNT_H

#include "jobs/device/runs.h"
#include "validate/diff/result.h"

typedef struct {
    nn_model_setup setup;
    bool is_profile_given, exact;
    nn_input_request inputs;
    bool generates; /* inputs for each layer, once the model's own have shown no fault */
    nn_runner_command runner;
    const char *folder;
} nn_hunt_request;

typedef struct {
    nn_diff_result result; /* of the original model */
    json_t *json;          /* diff's, with a key "hunt" */
} nn_hunt_outcome;

nn_status nn_hunt_job(nn_job *job, const nn_hunt_request *request, nn_hunt_outcome *outcome);

#endif
