/* Runners that come with nnref: itself, and wrappers that run another on a remote device. */
#ifndef NN_JOBS_RUNNER_H
#define NN_JOBS_RUNNER_H

#include "jobs/job.h"

/* The last three arguments of a runner. */
typedef struct {
    const char *model, *in, *out;
} nn_runner_paths;

nn_status nn_runner_job(nn_job *job, const nn_model_setup *setup, nn_runner_paths paths);

typedef struct {
    const char *const
        *client; /* the command up to what the remote shell is to run, as "ssh HOST" */
    size_t client_count;
    const char *const *runner; /* on the device */
    size_t runner_count;
    nn_runner_paths paths;
} nn_remote_request;

/* `status` is the one to exit with: the remote runner's, or the client's own. */
nn_status nn_ssh_job(nn_job *job, const nn_remote_request *request, int *status);
nn_status nn_adb_job(nn_job *job, const nn_remote_request *request, int *status);

#endif
